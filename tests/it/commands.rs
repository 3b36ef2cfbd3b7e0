//! What `run`, `plan`, `status` and `demo` print and leave.

use serde_json::json;

use crate::harness::*;

const JOB: &str = "--split rows:limit=100";

#[test]
fn run_and_status_give_the_same_totals_as_json() {
    let sandbox = Sandbox::new(&numbered(250));
    let result = sandbox.run(JOB).arg("--json").succeeds().json();
    let expected = json!({
        "state": "complete", "portions": 3, "pending": 0, "running": 0, "done": 3, "failed": 0,
        "rows": 250, "bytes": sandbox.out.manifest()["bytes"], "failures": [],
    });
    for document in [result, sandbox.status(), sandbox.resume().arg("--json").succeeds().json()] {
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&document[key], value, "{key} in {document}");
        }
        assert_eq!(document["percent"].as_f64(), Some(100.0));
    }
}

#[test]
fn away_from_a_terminal_the_output_is_a_few_plain_lines() {
    let outcome = Sandbox::new(&numbered(250)).run("--split rows:limit=5").succeeds().says("250 rows");
    let output = format!("{}{}", outcome.stdout, outcome.stderr);
    assert!(output.lines().count() < 10 && !output.contains(['\x1b', '\r']), "{outcome}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_one_bar_that_is_redrawn_in_place() {
    let screen = Sandbox::new(&numbered(250)).run(JOB).on_terminal();
    assert!(screen.contains("/3 portions") && screen.contains("rows/s"), "{screen:?}");
    assert!(screen.contains('\r') && !screen.contains('\n'), "{screen:?}");
}

#[test]
fn plan_stores_and_prints_the_portions_and_extracts_nothing() {
    let sandbox = Sandbox::new(&numbered(250));
    let result = sandbox.plan(JOB).arg("--json").succeeds().json();
    let field =
        |name: &str| result["plan"].as_array().unwrap().iter().map(|portion| portion[name].clone()).collect::<Vec<_>>();
    assert_eq!(field("id"), [1, 2, 3]);
    assert_eq!(field("estimated_rows"), [100, 100, 50]);
    assert_eq!(field("filter"), sandbox.out.state::<String>("SELECT filter FROM portion ORDER BY id"));
    assert_eq!(sandbox.status()["state"], "planned");
    assert!(sandbox.out.stamps().is_empty());

    sandbox.plan(JOB).succeeds().says(field("label")[1].as_str().unwrap());
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn status_takes_the_folder_or_the_state_file_and_needs_no_source() {
    let sandbox = Sandbox::new(&numbered(250));
    sandbox.run(JOB).succeeds();
    std::fs::remove_file(sandbox.path("source.db")).unwrap();
    for place in ["out", "out/", "out/_apportion.db"] {
        sandbox.command(&format!("status {place}")).succeeds().says("250 rows");
    }
}

#[test]
fn the_demo_runs_a_job_that_the_user_can_run_again() {
    let sandbox = Sandbox::new("");
    let result = sandbox.command("demo tour --json").succeeds().json();
    assert_eq!(result["state"], "complete");
    assert!(result["portions"].as_u64() > Some(1), "{result}");

    let tour = sandbox.folder("tour");
    let job = tour.names().into_iter().find(|name| name.ends_with(".toml")).unwrap();
    let again = sandbox.command(&format!("run tour/{job} --json")).succeeds().json();
    assert_eq!(again["rows"], result["rows"]);
    assert_eq!(sandbox.command("demo tour --json").succeeds().json()["rows"], result["rows"]);
}

#[test]
fn every_command_has_help() {
    let sandbox = Sandbox::new("");
    for command in ["run", "plan", "resume", "status", "demo"] {
        sandbox.command("--help").succeeds().says(command);
        sandbox.command(&format!("{command} --help")).succeeds().says("--json");
    }
    sandbox.command("--version").succeeds().says(env!("CARGO_PKG_VERSION"));
}

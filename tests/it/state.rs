//! The state file, as a person at the `sqlite3` prompt meets it.

use rusqlite::Connection;

use crate::harness::*;

const JOB: &str = "--split rows:limit=100";

const PUBLIC_QUERIES: [&str; 5] = [
    "SELECT id, label, filter, status, attempts, rows, bytes, started_at, finished_at, error FROM portion",
    "SELECT portion_id, number, label, status FROM sub_portion",
    "SELECT portion_id, number, path, rows, bytes FROM package",
    "SELECT * FROM progress",
    "SELECT * FROM failures",
];

#[test]
fn the_public_tables_describe_the_output() {
    let sandbox = Sandbox::new(&numbered(250));
    sandbox.run(JOB).succeeds();
    let count = |query| sandbox.out.state::<i64>(&format!("SELECT count(*) FROM ({query})"))[0];
    assert_eq!(PUBLIC_QUERIES.map(count), [3, 0, 3, 1, 0]);
    assert_eq!(sandbox.out.state::<String>("SELECT path FROM package ORDER BY portion_id"), sandbox.out.parts());
    assert_eq!(sandbox.out.state::<i64>("SELECT rows FROM portion WHERE started_at <= finished_at"), [100, 100, 50]);
    assert_eq!(sandbox.out.state::<i64>("SELECT rows FROM progress WHERE percent = 100"), [250]);
    assert!(sandbox.out.state::<i64>("PRAGMA user_version")[0] > 0);
}

#[test]
fn a_portion_s_filter_is_a_condition_that_selects_its_rows() {
    let sandbox = Sandbox::new(&numbered(250));
    sandbox.plan(JOB).succeeds();
    let filters: Vec<String> = sandbox.out.state("SELECT filter FROM portion ORDER BY id");
    let selected = sandbox.source.numbers(&format!("SELECT n FROM t WHERE {}", filters[1]));
    assert_eq!(selected, Vec::from_iter(101..=200));
}

#[test]
fn a_status_that_does_not_exist_is_rejected_by_the_file_itself() {
    let sandbox = Sandbox::new(&numbered(10));
    sandbox.plan("").succeeds();
    let state = Connection::open(sandbox.out.join("_apportion.db")).unwrap();
    let error = state.execute("UPDATE portion SET status = 'finished'", []).unwrap_err();
    assert!(error.to_string().contains("CHECK"), "{error}");
}

#[test]
fn a_finished_state_is_one_file_that_needs_no_log() {
    let sandbox = Sandbox::new(&numbered(10));
    sandbox.run("").succeeds();
    assert_eq!(sandbox.out.names(), ["_SUCCESS", "_apportion.db", "_manifest.json", "part-0000001-0001.parquet"]);
    assert_eq!(sandbox.out.state::<String>("PRAGMA journal_mode"), ["delete"]);
}

#[test]
fn a_reader_that_stays_open_neither_stalls_nor_fails_the_run() {
    let sandbox = Sandbox::new(&numbered(1000));
    sandbox.plan(JOB).succeeds();
    let reader = Connection::open(sandbox.out.join("_apportion.db")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    let done = || reader.query_row("SELECT done FROM progress", [], |row| row.get::<_, i64>(0)).unwrap();
    assert_eq!(done(), 0);
    sandbox.resume().succeeds();
    assert_eq!(done(), 0);
    sandbox.assert_copied();
}

#[test]
fn the_state_can_be_kept_outside_the_folder() {
    let sandbox = Sandbox::new(&numbered(250));
    sandbox.plan(JOB).arg("--state=job.state").succeeds();
    sandbox.command("resume job.state").succeeds();
    sandbox.assert_copied();
    assert!(!sandbox.out.has("_apportion.db"));
    assert_eq!(sandbox.command("status job.state --json").succeeds().json()["state"], "complete");
    sandbox.run(JOB).arg("--state=another.state").gets_refused();
}

/// The system's `sqlite3` is older than the library that is built in. `tests/run` installs it.
#[cfg(feature = "test-hooks")]
#[test]
fn the_system_s_sqlite3_reads_the_state_during_a_run() {
    let sandbox = Sandbox::new(&numbered(250));
    let _running = sandbox.run(JOB).arg("--jobs=1").hook("portion:hang:2").spawn();
    sandbox.await_status(|status| status["done"] == 1);
    let script = format!("{}; PRAGMA integrity_check", PUBLIC_QUERIES.join("; "));
    let output =
        std::process::Command::new("sqlite3").arg(sandbox.out.join("_apportion.db")).arg(script).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("|done|") && text.ends_with("ok\n"), "{text}{}", String::from_utf8_lossy(&output.stderr));
}

//! `apportion report`, as Chromium shows it.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync";

/// What `tests/browser/probe.html` finds in the job's report; `None` if there is no browser and none is required.
fn shown(sandbox: &Sandbox) -> Option<Value> {
    sandbox.command("report out --output report.html").succeeds();
    sandbox.write("probe.html", include_str!("../browser/probe.html"));
    let browser = Command::new("chromium")
        .args(QUIET.split_whitespace())
        // As root it does not start otherwise.
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", sandbox.path("profile").display()))
        .args(["--allow-file-access-from-files", "--dump-dom"])
        .arg(format!("file://{}", sandbox.path("probe.html").display()))
        .output();
    if browser.is_err() && std::env::var_os("APPORTION_TEST_SERVERS").is_none() {
        return None;
    }
    let browser = browser.expect("chromium is on the PATH");
    let page = String::from_utf8_lossy(&browser.stdout);
    let found = page.split("output>").nth(1).unwrap_or_else(|| panic!("{browser:?}")).trim_end_matches("</");
    let found: Value = serde_json::from_slice(&Vec::from_iter(percent_encoding::percent_decode_str(found))).unwrap();
    assert_eq!((&found["outside"], &found["isTooWide"]), (&json!([]), &json!(false)));
    for chart in ["timeline", "rows", "throughput"] {
        let bars = found[chart]["bars"].as_array().unwrap();
        assert!(!bars.is_empty() && bars.iter().all(|bar| bar["isVisible"] == true), "{chart}: {bars:?}");
    }
    Some(found)
}

fn bars<'a>(section: &'a Value, kind: &str) -> Vec<&'a Value> {
    section["bars"].as_array().unwrap().iter().filter(|bar| bar["kind"] == kind).collect()
}

#[test]
fn failures_and_runs_are_shown_and_hostile_text_stays_text() {
    let (label, value, table) = ("</title><img src=x onerror=f()>&lt;", "<script>f()</script>", "</title><img src=y>");
    let sandbox = Sandbox::new(&format!(
        "CREATE TABLE \"{table}\"(n INTEGER PRIMARY KEY, v TEXT, q INT);
         INSERT INTO \"{table}\" VALUES (1, '0', 'n/a'), (2, '{label}', '{value}'), (3, 'c', 3)"
    ));
    let job = format!("run source.db --table '{table}' --to out --split auto:field=v,portions=3 --on-misfit fail");
    sandbox.command(&job).exits(1);
    sandbox.source.execute(&format!("UPDATE \"{table}\" SET q = 1 WHERE n = 1"));
    sandbox.resume().exits(1);

    let Some(page) = shown(&sandbox) else { return };
    assert!(page["title"].as_str().unwrap().contains(table), "{page}");
    assert!(page["summary"]["text"].as_str().unwrap().contains("2 of 3"), "{page}");
    let [open, mended] = [0, 1].map(|row| page["failures"]["table"][row].as_array().unwrap());
    assert_eq!(open[..4], ["2", label, "not done", "2"]);
    assert!(open[4].as_str().unwrap().contains(value), "{open:?}");
    assert_eq!(mended[..4], ["1", "0", "done", "1"]);
    assert_eq!(page["timeline"]["table"].as_array().unwrap().len(), 2);
    assert!(bars(&page["timeline"], "failed").iter().any(|bar| bar["tip"].as_str().unwrap().contains(label)), "{page}");
    assert_eq!(Vec::from_iter(bars(&page["rows"], "failed").iter().map(|bar| &bar["tip"])), ["portion 2 failed"]);
}

#[test]
fn among_ten_thousand_portions_one_large_and_one_failed_stand_out_on_a_small_page() {
    let (days, many) = (series(100), series(500));
    let sandbox = Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, day DATE, q INT); CREATE INDEX by_day ON t(day);
         INSERT INTO t(day, q) SELECT date('1990-01-01', ((i - 1) * 101) || ' days'), iif(i = 7, 'n/a', i) FROM {days};
         INSERT INTO t(day, q) SELECT '2001-02-03', i FROM {many}"
    ));
    sandbox.run("--split time:field=day,unit=day,from=1990-01-01,to=2017-05-18 --on-misfit fail").exits(1);
    assert_eq!(sandbox.status()["portions"], 10_000);

    let Some(page) = shown(&sandbox) else { return };
    assert!(page["elements"].as_u64() < Some(5000), "{} elements", page["elements"]);
    assert!(sandbox.path("report.html").metadata().unwrap().len() < 500_000);
    assert_eq!([bars(&page["timeline"], "failed").len(), bars(&page["rows"], "failed").len()], [1, 1]);
    let tall: Vec<_> =
        bars(&page["rows"], "done").into_iter().filter(|bar| bar["height"].as_f64() > Some(9.0)).collect();
    assert_eq!(Vec::from_iter(tall.iter().map(|bar| &bar["tip"])), ["portion 4052 (2001-02-03): 500 rows"]);
    assert_eq!(page["rows"]["table"][0][1], "2001-02-03");
}

#[test]
fn a_report_in_the_folder_disturbs_no_later_command() {
    let sandbox = Sandbox::new(&numbered(10));
    sandbox.plan("").succeeds();
    sandbox.command("report out").succeeds().says("out/_report.html");
    let page = std::fs::read_to_string(sandbox.out.join("_report.html")).unwrap();
    assert!(page.contains(">planned<") && !page.contains("NaN"), "{page}");
    for command in [sandbox.resume(), sandbox.command("verify out"), sandbox.run("--restart")] {
        command.succeeds();
    }
}

#[test]
fn a_report_overwrites_no_other_kind_of_file() {
    let sandbox = Sandbox::new(&numbered(10));
    sandbox.run("").succeeds();
    sandbox.command("report out --output source.db").gets_refused().says("not a page");
    sandbox.assert_copied();
}

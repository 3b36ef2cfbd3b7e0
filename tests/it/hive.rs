//! `--layout hive`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const BY_MONTH: &str = "--layout hive --split time:field=day,unit=month";
const BY_VALUE: &str = "--layout hive --split auto:field=v,portions=100";

/// Two rows in each of three months, and one with no date.
fn dated() -> Sandbox {
    Sandbox::new(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, day DATE, v TEXT);
         INSERT INTO t VALUES (1, '2024-01-01', 'a'), (2, '2024-01-31', 'b'), (3, '2024-02-01', 'a'),
             (4, '2024-02-29', 'a'), (5, '2024-04-01', 'b'), (6, '2024-04-30', 'b'), (7, NULL, 'a')",
    )
}

/// Column `n` in each innermost folder, which has nothing but parts.
fn partitions(sandbox: &Sandbox) -> BTreeMap<String, Vec<i64>> {
    let (mut found, mut open) = (BTreeMap::new(), vec!["out".to_owned()]);
    while let Some(path) = open.pop() {
        let folder = sandbox.folder(&path);
        let below: Vec<_> = folder.names().into_iter().filter(|name| folder.join(name).is_dir()).collect();
        if let Some(name) = path.strip_prefix("out/").filter(|_| below.is_empty()) {
            assert_eq!(folder.names(), folder.parts());
            found.insert(name.to_owned(), folder.numbers());
        }
        open.extend(below.iter().map(|name| format!("{path}/{name}")));
    }
    found
}

#[track_caller]
fn assert_by_month(sandbox: &Sandbox) {
    let expected = json!({
        "day_month=2024-01": [1, 2], "day_month=2024-02": [3, 4], "day_month=2024-04": [5, 6],
        "day_month=__HIVE_DEFAULT_PARTITION__": [7],
    });
    assert_eq!(json!(partitions(sandbox)), expected);
    assert!(sandbox.out.parts().is_empty() && !sandbox.out.names().iter().any(|name| name.ends_with(".tmp")));
    sandbox.command("verify out --source").succeeds();
}

/// DuckDB and pyarrow both read these columns so, in the order of `n`, if `tests/run` has named a Python.
#[track_caller]
fn assert_peers_see(sandbox: &Sandbox, columns: Value) {
    let Some(python) = std::env::var_os("APPORTION_TEST_PYTHON") else { return };
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/readers/read_partitions.py");
    let output = std::process::Command::new(python).arg(script).arg(sandbox.out.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut answers: BTreeMap<String, Vec<Value>> = serde_json::from_slice(&output.stdout).unwrap();
    for peer in ["duckdb", "pyarrow"] {
        let rows = answers.get_mut(peer).unwrap();
        rows.sort_by_key(|row| row["n"].as_i64());
        for (name, expected) in columns.as_object().unwrap() {
            assert_eq!(&Value::from_iter(rows.iter().map(|row| row[name].clone())), expected, "{name} in {peer}");
        }
    }
}

#[test]
fn each_split_by_period_or_value_is_a_level_and_its_column_stays_in_the_files() {
    let sandbox = dated();
    sandbox.run(&format!("{BY_MONTH} --split rows:limit=3 --split auto:field=v,portions=2")).succeeds();
    assert_eq!(partitions(&sandbox)["day_month=2024-02/v_part=a"], [3, 4]);
    for file in sandbox.out.manifest()["files"].as_array().unwrap() {
        assert!(sandbox.out.has(file["path"].as_str().unwrap()), "{file}");
    }
    // The report must not get in the readers' way.
    sandbox.command("report out").succeeds();
    let columns = json!({
        "day": ["2024-01-01", "2024-01-31", "2024-02-01", "2024-02-29", "2024-04-01", "2024-04-30", null],
        "day_month": ["2024-01", "2024-01", "2024-02", "2024-02", "2024-04", "2024-04", null],
        "v_part": ["a", "b", "a", "a", "b", "b", "a"],
    });
    assert_peers_see(&sandbox, columns);
}

#[test]
fn odd_values_come_back_from_their_folders() {
    let odd = ["a/b", "..", "a=b", "100%", "%41", "a b+c", "größe", "*?[x]", "it's", "x\ny", "NULL", "null", "A", "a"];
    let long = "é".repeat(200);
    let sandbox = Sandbox::new("CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT)");
    let values = [odd.map(Some).as_slice(), &[None, Some(""), Some(&long)]].concat();
    for value in &values {
        sandbox.source.connect().execute("INSERT INTO t(v) VALUES (?)", [value]).unwrap();
    }
    sandbox.run(BY_VALUE).succeeds();
    let found = partitions(&sandbox);
    assert_eq!((&found["v_part=a%2Fb"], &found["v_part=__HIVE_DEFAULT_PARTITION__"]), (&vec![1], &vec![15, 16]));
    let keys = [odd.map(Some).as_slice(), &[None, None, Some(&long[..60])]].concat();
    assert_peers_see(&sandbox, json!({ "v": values, "v_part": keys }));
    sandbox.command("verify out --source").succeeds();
}

#[test]
fn a_key_is_never_a_column_s_name() {
    let sandbox = Sandbox::new(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT, V_Part TEXT, v_part_ TEXT, \"_a/b\" TEXT);
         INSERT INTO t VALUES (1, 'x', 'own', 'too', 'p'), (2, 'y', 'own', 'too', 'q')",
    );
    sandbox.run(&format!("{BY_VALUE} --split auto:field=_a/b,portions=2")).succeeds();
    assert_eq!(json!(partitions(&sandbox)), json!({ "v_part__=x/a_b_part=p": [1], "v_part__=y/a_b_part=q": [2] }));
    assert_peers_see(&sandbox, json!({ "V_Part": ["own", "own"], "v_part_": ["too", "too"], "v_part__": ["x", "y"] }));
}

#[test]
fn a_value_list_has_a_level_for_each_field_and_a_folder_for_the_rest() {
    let sandbox = dated();
    sandbox.write("list.csv", "v,day\na,2024-01-01\n");
    sandbox.run("--layout hive --split csv:file=list.csv,rest=true --order-by n").succeeds();
    let expected =
        json!({ "v_part=a/day_part=2024-01-01": [1], "v_part=__REST__/day_part=__REST__": [2, 3, 4, 5, 6, 7] });
    assert_eq!(json!(partitions(&sandbox)), expected);
}

#[test]
fn a_job_with_nothing_to_name_folders_by_is_refused() {
    let sandbox = dated();
    for split in ["", "--split rows:limit=2"] {
        sandbox.run(&format!("--layout hive {split}")).gets_refused().says("periods or values");
    }
    sandbox.run_into("copy.db", &format!("{BY_MONTH} --to-table t")).gets_refused();
}

#[cfg(feature = "test-hooks")]
#[test]
fn a_killed_job_resumes_into_the_same_folders() {
    for (point, visit) in [("written", 2), ("synced", 1), ("renamed", 1), ("renamed", 3), ("committed", 1)] {
        let sandbox = dated();
        sandbox.run(BY_MONTH).killed_at(point, visit);
        sandbox.resume().succeeds();
        assert_by_month(&sandbox);
    }
}

#[test]
fn a_restart_removes_the_job_s_own_folders_and_files_only() {
    let sandbox = dated();
    sandbox.run(&format!("{BY_VALUE} --split time:field=day,unit=year")).succeeds();
    sandbox.run(BY_MONTH).gets_refused().says("--restart");
    sandbox.run(BY_MONTH).arg("--restart").succeeds();
    assert_by_month(&sandbox);

    sandbox.write("out/day_month=2024-01/notes.txt", "mine");
    sandbox.run("--restart").succeeds();
    assert_eq!(sandbox.folder("out/day_month=2024-01").names(), ["notes.txt"]);
    assert!(!sandbox.out.has("day_month=2024-02"));
}

#[test]
fn verify_finds_a_lost_folder_and_a_damaged_file_and_repairs_them() {
    let sandbox = dated();
    sandbox.run(BY_MONTH).succeeds();
    fs::remove_dir_all(sandbox.out.join("day_month=2024-01")).unwrap();
    let april = sandbox.folder("out/day_month=2024-04");
    fs::write(april.join(&april.parts()[0]), "damaged").unwrap();
    sandbox.command("verify out").exits(1).says("day_month=2024-01/part-").says("day_month=2024-04/part-");
    sandbox.command("verify out --repair").succeeds();
    assert_by_month(&sandbox);
}

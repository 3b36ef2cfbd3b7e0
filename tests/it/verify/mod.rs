//! `verify`, against the state and against the source.

mod files;
mod source;
mod tables;

use std::collections::BTreeSet;

use crate::harness::*;

/// Five portions of 100 rows, with or without a key.
const JOB: &str = "--split rows:limit=100,field=n";

fn orders(key: &str) -> String {
    format!(
        "CREATE TABLE t(n INTEGER {key}, q INT, v VARCHAR(40)); INSERT INTO t SELECT i, NULL, 'a \"b\",\n' || i FROM {};",
        series(500)
    )
}

fn extracted(options: &str) -> Sandbox {
    let sandbox = Sandbox::new(&orders("PRIMARY KEY"));
    sandbox.run(&format!("{JOB} {options}")).succeeds();
    sandbox
}

/// The portions that a failing check names.
#[track_caller]
fn wrong_portions(sandbox: &Sandbox, arguments: &str) -> Vec<u64> {
    let verdict = sandbox.command(&format!("verify {arguments} --json")).exits(1).json();
    let portions = verdict["findings"].as_array().unwrap().iter().filter_map(|finding| finding["portion"].as_u64());
    portions.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Changes a cell in portion 1, swaps two values in portion 3, and in portion 5 doubles one row in
/// place of another, if there is no key. No portion's count changes.
fn tampering(table: &str, key: &str) -> (String, Vec<u64>) {
    let changes = format!(
        "UPDATE {table} SET q = 0 WHERE n = 7; UPDATE {table} SET v = 'a \"b\",\n' || (501 - n) WHERE n IN (250, 251);"
    );
    match key {
        "" => (format!("{changes} UPDATE {table} SET n = 450, v = 'a \"b\",\n450' WHERE n = 451"), vec![1, 3, 5]),
        _ => (changes, vec![1, 3]),
    }
}

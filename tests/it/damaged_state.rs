//! A state file that is newer, damaged or edited is refused, and nothing is touched.

use std::fs;

use rusqlite::Connection;

use crate::harness::*;

const JOB: &str = "--split rows:limit=100";

fn edited(sql: &str) -> impl Fn(&Sandbox) {
    move |sandbox| {
        let state = Connection::open(sandbox.out.join("_apportion.db")).unwrap();
        state.execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
    }
}

fn overwritten(change: fn(&mut Vec<u8>)) -> impl Fn(&Sandbox) {
    move |sandbox| {
        let mut bytes = fs::read(sandbox.out.join("_apportion.db")).unwrap();
        change(&mut bytes);
        sandbox.write("out/_apportion.db", bytes);
    }
}

/// On a job that has a portion left to do.
#[track_caller]
fn assert_refused(damage: impl Fn(&Sandbox), words: &str) -> Sandbox {
    let sandbox = Sandbox::new(&numbered(500));
    sandbox.run(JOB).succeeds();
    fs::remove_file(sandbox.out.join(&sandbox.out.parts()[4])).unwrap();
    damage(&sandbox);
    let contents = || (fs::read(sandbox.out.join("_apportion.db")).unwrap(), sandbox.out.stamps());
    let before = contents();
    for command in [sandbox.run(JOB), sandbox.resume(), sandbox.command("verify out --repair")] {
        command.gets_refused().says("_apportion.db").says(words).says("help:");
        assert!(contents() == before, "something was changed");
    }
    sandbox
}

#[test]
fn a_newer_state_is_refused_even_by_restart() {
    let sandbox = assert_refused(edited("PRAGMA user_version = 2"), "newer");
    sandbox.run(JOB).arg("--restart").gets_refused().says("upgrade");
}

#[test]
fn a_state_that_sqlite_can_t_read_is_called_damaged() {
    assert_refused(overwritten(|bytes| bytes.truncate(9000)), "damaged");
    assert_refused(overwritten(|bytes| bytes[..100].fill(0)), "damaged");
    assert_refused(overwritten(|bytes| bytes[8192..].fill(0x55)), "damaged");
    assert_refused(edited("DELETE FROM job"), "damaged");
}

#[test]
fn a_state_that_has_lost_records_never_completes_and_can_be_restarted() {
    for sql in [
        "DELETE FROM portion WHERE id = 3; DELETE FROM package WHERE portion_id = 3",
        "DELETE FROM package WHERE portion_id = 3",
        "UPDATE job SET plan = '{'",
        "UPDATE job SET selection = x'01ff'",
    ] {
        let sandbox = assert_refused(edited(sql), "damaged");
        sandbox.run(JOB).arg("--restart").succeeds();
        sandbox.assert_copied();
    }
}

//! One run reads one snapshot (promise 7).

use std::collections::BTreeSet;
use std::time::Duration;

use crate::harness::*;

const JOB: &str = "--split rows:limit=50 --jobs 4";

fn in_wal_mode() -> Sandbox {
    Sandbox::new(&format!("PRAGMA journal_mode = WAL; {} UPDATE t SET v = 0", numbered(1000)))
}

/// Each commit gives every row the next number, so the rows of one snapshot all have the same.
fn beside_a_writer(sandbox: &Sandbox, command: Command, pause: Duration) -> Outcome {
    let writer = sandbox.source.connect();
    let mut running = command.spawn();
    while running.is_alive() {
        writer.execute("UPDATE t SET v = v + 1", []).unwrap();
        std::thread::sleep(pause);
    }
    let versions: BTreeSet<_> = sandbox.out.column("v").into_iter().flatten().collect();
    let outcome = running.wait();
    assert_eq!(versions.len(), 1, "the output mixes the versions {versions:?}\n{outcome}");
    let last = sandbox.source.numbers("SELECT v + 0 FROM t LIMIT 1")[0];
    assert!(!versions.contains(&last.to_string()), "nothing was committed during the run");
    outcome
}

#[test]
fn all_workers_see_one_snapshot_beside_a_writer() {
    // Many workers take longer to connect, which gives a commit the chance to fall between two.
    for pause in [0, 1].repeat(12) {
        let sandbox = in_wal_mode();
        beside_a_writer(&sandbox, sandbox.run("--split rows:limit=25 --jobs 64"), Duration::from_millis(pause))
            .exited(0);
        sandbox.assert_copied();
    }
}

#[cfg(feature = "test-hooks")]
#[test]
fn retries_and_replaced_workers_stay_in_the_snapshot() {
    let sandbox = in_wal_mode();
    let command = sandbox.run(JOB).hook("batch:panic:2,batch:panic:5,written:flake:7");
    beside_a_writer(&sandbox, command, Duration::from_millis(3)).exited(1);
    assert_eq!(sandbox.out.portions("done").len(), 18);
}

#[test]
fn rows_that_are_only_in_the_log_are_read_and_uncommitted_ones_are_not() {
    let sandbox = in_wal_mode();
    let writer = sandbox.source.connect();
    writer.execute_batch("INSERT INTO t VALUES (1001, 0); BEGIN; INSERT INTO t VALUES (1002, 0)").unwrap();
    sandbox.run(JOB).succeeds();
    sandbox.out.assert_holds(1..=1001);
}

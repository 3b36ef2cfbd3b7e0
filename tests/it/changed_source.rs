//! A source that changes between a kill and its resume (promise 8).

use crate::harness::*;

/// Leaves the first portions done and the last ones pending.
fn interrupted(sql: &str, job: &str) -> Sandbox {
    let sandbox = Sandbox::new(sql);
    let running = sandbox.run(job).arg("--jobs=1").hook("portion:hang:3").spawn();
    sandbox.await_status(|status| status["done"] == 2);
    drop(running);
    sandbox
}

fn ranked() -> String {
    format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, rank INT); CREATE INDEX by_rank ON t(rank);
             INSERT INTO t SELECT i, i FROM {}",
        series(500)
    )
}

const BY_RANK: &str = "--split rows:limit=100 --order-by rank";

#[test]
fn rows_that_swap_portions_are_neither_lost_nor_doubled() {
    let sandbox = interrupted(&ranked(), BY_RANK);
    // As many go each way, so no portion's count changes.
    sandbox.source.execute("UPDATE t SET rank = 501 - rank WHERE n <= 10 OR n > 490");
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn rows_that_move_to_values_unseen_at_planning_appear_once() {
    let sandbox = interrupted(&ranked(), BY_RANK);
    sandbox.source.execute(
        "UPDATE t SET rank = NULL WHERE n = 450; UPDATE t SET rank = -7 WHERE n = 350; UPDATE t SET rank = 9999 WHERE n = 150",
    );
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn the_recheck_redoes_only_the_portions_that_differ() {
    let sandbox = interrupted(&ranked(), BY_RANK);
    sandbox.source.execute("UPDATE t SET rank = 450 WHERE n = 150");
    sandbox.resume().succeeds();
    assert_eq!(sandbox.out.state::<i64>("SELECT attempts FROM portion WHERE id <= 2 ORDER BY id"), [1, 2]);
    sandbox.assert_copied();
}

#[test]
fn a_kill_during_the_redo_does_not_skip_the_recheck() {
    for point in ["portion", "renamed", "committed", "manifest"] {
        let sandbox = interrupted(&ranked(), BY_RANK);
        sandbox.source.execute("UPDATE t SET rank = 501 - rank WHERE n IN (1, 500)");
        sandbox.resume().killed_at(point, 1);
        sandbox.source.execute("UPDATE t SET rank = 501 - rank WHERE n IN (150, 351)");
        sandbox.resume().succeeds();
        sandbox.assert_copied();
    }
}

#[test]
fn a_keyless_table_survives_a_vacuum_that_renumbers_its_rows() {
    let sql = format!("CREATE TABLE t(n INT, v TEXT); INSERT INTO t SELECT i, 'x' FROM {}", series(200_000));
    let sandbox = interrupted(&sql, "");
    sandbox.source.execute("DELETE FROM t WHERE n <= 100; VACUUM");
    assert_eq!(sandbox.source.numbers("SELECT min(rowid) FROM t"), [1]);
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn a_split_on_the_key_keeps_its_done_portions() {
    let sandbox = interrupted(&ranked(), "--split rows:limit=100");
    let done = sandbox.out.assert_sound();
    sandbox.source.execute("UPDATE t SET rank = -rank; INSERT INTO t VALUES (9000, 0)");
    sandbox.resume().succeeds();
    sandbox.out.assert_not_redone(&done);
    sandbox.assert_copied();
}

#[test]
fn assume_unchanged_skips_the_recheck() {
    let sandbox = interrupted(&ranked(), BY_RANK);
    let done = sandbox.out.assert_sound();
    sandbox.source.execute("DELETE FROM t WHERE n = 1");
    sandbox.resume().arg("--assume-unchanged").succeeds();
    sandbox.out.assert_not_redone(&done);
    sandbox.out.assert_holds(1..=500);
}

#[test]
fn a_column_that_went_between_runs_gets_refused_by_name() {
    let sandbox = interrupted(&numbered(500), "--split rows:limit=100");
    sandbox.source.execute("ALTER TABLE t DROP COLUMN v");
    sandbox.resume().gets_refused().says("\"v\"");
    sandbox.out.assert_unfinished();
}

//! What only PostgreSQL and MySQL have: types of their own, logins, and a network that fails.

mod changes;
mod faults;
mod logins;
mod mysql;
mod postgres;
mod secrets;
mod tls;
pub mod types;

use crate::harness::*;

/// About a megabyte, whose rows change portions under [`BY_RANK`] when [`REVERSE`] runs.
fn ranked() -> String {
    format!(
        "CREATE TABLE t(n INT PRIMARY KEY, rank INT, version INT, pad TEXT); CREATE INDEX by_rank ON t(rank);
         INSERT INTO t SELECT i, i, 0, repeat('x', 1000) FROM {};",
        series(1000)
    )
}

const BY_RANK: &str = "--split rows:limit=50 --order-by rank";
const REVERSE: &str = "UPDATE t SET rank = 1001 - rank, version = version + 1;";

/// A run on [`ranked`] that the network holds up a third of the way through its rows.
fn held_midway(sandbox: &Sandbox, split: &str, options: &str) -> (Proxy, Running) {
    let database = sandbox.source.database();
    let proxy = Proxy::to(database.server.port);
    let url = database.url_at(proxy.port);
    let job = format!("'{url}?connect_timeout=2' --table t --to out {split} {options}");
    sandbox.command(&format!("plan {job}")).succeeds();
    proxy.freeze_after(350_000);
    let running = sandbox.command(&format!("run {job} --jobs 3")).spawn();
    proxy.await_frozen();
    (proxy, running)
}

fn attempts(sandbox: &Sandbox) -> i64 {
    sandbox.out.state("SELECT max(attempts) FROM portion")[0]
}

/// Plans a job on a view of one row, which from then on takes as long to read as the table `pause` says.
fn plan_slow(sandbox: &Sandbox, seconds: u32) {
    let sleep = sandbox.source.database().server.engine.either("length(pg_sleep(seconds)::text)", "sleep(seconds)");
    sandbox.source.execute(&format!(
        "CREATE TABLE pause(seconds INT); INSERT INTO pause VALUES (0);
         CREATE VIEW t AS SELECT 1 + {sleep} AS n FROM pause"
    ));
    sandbox.plan("").succeeds();
    sandbox.source.execute(&format!("UPDATE pause SET seconds = {seconds}"));
}

#[track_caller]
fn await_sleeping(database: &Database) {
    let sleeping = database.server.engine.either(
        "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
        "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep' AND db = database()",
    );
    wait_until(|| !database.query(sleeping).is_empty());
}

//! Writers that go on during a run (promises 7 and 8).

use std::collections::BTreeSet;

use super::*;

fn versions(sandbox: &Sandbox) -> BTreeSet<String> {
    sandbox.out.column("version").into_iter().flatten().collect()
}

fn beside_a_writer(sandbox: &Sandbox, options: &str) {
    let mut running = sandbox.run(options).spawn();
    wait_until(|| {
        sandbox.source.execute(&REVERSE.repeat(3));
        !running.is_alive()
    });
    running.wait().exited(0);
    sandbox.assert_copied();
}

fn a_table_that_never_stops_changing_comes_out_with_each_row_once(engine: Engine) {
    for mode in ["", "--no-snapshot"] {
        beside_a_writer(&Sandbox::on(engine, &ranked()), &format!("{BY_RANK} --jobs 4 {mode}"));
    }
}

fn rows_that_move_between_two_short_transactions_appear_once(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    let (proxy, running) = held_midway(&sandbox, BY_RANK, "--no-snapshot");
    sandbox.source.execute(REVERSE);
    proxy.thaw();
    running.wait().exited(0);
    sandbox.assert_copied();
    assert!(versions(&sandbox).contains("1"), "an old snapshot was held");
}

fn all_workers_see_one_snapshot(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    beside_a_writer(&sandbox, &format!("{BY_RANK} --jobs 8"));
    assert_eq!(versions(&sandbox).len(), 1);
    assert_eq!(attempts(&sandbox), 1);
}

fn a_worker_that_reconnects_rejoins_the_snapshot(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    let (proxy, running) = held_midway(&sandbox, BY_RANK, "--stall-timeout 1s");
    sandbox.source.execute(&format!("{REVERSE} DELETE FROM t WHERE n % 7 = 0; VACUUM t"));
    proxy.forget();
    proxy.thaw();
    running.wait().exited(0);
    sandbox.out.assert_holds(1..=1000);
    assert_eq!(versions(&sandbox), ["0".to_owned()].into());
    assert!(attempts(&sandbox) > 1);
}

test_on!([Postgres, Mysql]:
    a_table_that_never_stops_changing_comes_out_with_each_row_once,
    rows_that_move_between_two_short_transactions_appear_once,
);
test_on!([Postgres]: all_workers_see_one_snapshot, a_worker_that_reconnects_rejoins_the_snapshot);

//! Ctrl-C and its kin.

use std::time::{Duration, Instant};

use crate::harness::*;

/// The promise is one second; the rest allows for a machine that is busy with the other tests.
const PROMPTLY: Duration = Duration::from_secs(3);

/// A view that gives its first rows at once and then computes without end, until [`let_it_end`].
fn endless(first_rows: i64) -> Sandbox {
    Sandbox::new(&format!(
        "CREATE TABLE effort(steps INT); INSERT INTO effort VALUES (1e18);
         CREATE VIEW t AS
         WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < (SELECT steps FROM effort))
         SELECT n FROM s WHERE n <= {first_rows}"
    ))
}

fn let_it_end(sandbox: &Sandbox) {
    sandbox.source.execute("UPDATE effort SET steps = 30000");
}

fn await_long_query(sandbox: &Sandbox) {
    sandbox.await_status(|status| status["running"] == 1);
    std::thread::sleep(Duration::from_millis(200));
}

#[track_caller]
fn stop(running: Running, signal: Signal) -> Outcome {
    let began = Instant::now();
    running.signal(signal);
    let outcome = running.wait().exited(130);
    assert!(began.elapsed() < PROMPTLY, "stopping took {:?}", began.elapsed());
    outcome
}

#[test]
fn a_signal_stops_a_long_query_and_names_the_command_that_continues() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let sandbox = endless(20_000);
        let running = sandbox.run("").spawn();
        await_long_query(&sandbox);
        stop(running, signal).says("apportion resume");
        assert_eq!(sandbox.out.portions("pending"), [1]);
        assert_eq!(sandbox.status()["state"], "interrupted");
        assert!(sandbox.out.stamps().is_empty(), "left behind: {:?}", sandbox.out.names());

        let_it_end(&sandbox);
        sandbox.resume().succeeds();
        sandbox.assert_copied();
    }
}

#[test]
fn a_stopped_run_still_gives_its_result_as_json() {
    let sandbox = endless(20_000);
    let running = sandbox.run("--json").spawn();
    await_long_query(&sandbox);
    let result = stop(running, Signal::INT).json();
    assert_eq!((&result["state"], &result["pending"]), (&"interrupted".into(), &1.into()));
}

#[test]
fn planning_can_be_stopped() {
    let job = "--key n --split rows:limit=5000";
    let sandbox = endless(20_000);
    let running = sandbox.run(job).spawn();
    sandbox.await_status(|status| status["state"] == "planning");
    stop(running, Signal::INT);

    let_it_end(&sandbox);
    assert_eq!(sandbox.run(job).arg("--json").succeeds().json()["portions"], 4);
    sandbox.assert_copied();
}

#[cfg(target_os = "linux")]
#[test]
fn the_sample_before_planning_can_be_stopped() {
    let sandbox = endless(10);
    let running = sandbox.run("").spawn();
    // There may be no state file yet, so the sign that the query runs is the time that it has used.
    wait_until(|| running.proc_file("stat").split(' ').nth(13).unwrap().parse::<u64>().unwrap() > 20);
    stop(running, Signal::INT);

    let_it_end(&sandbox);
    sandbox.run("").succeeds();
    sandbox.assert_copied();
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    let sandbox = endless(20_000);
    let mut running = sandbox.run("").ignoring(Signal::HUP).spawn();
    await_long_query(&sandbox);
    running.signal(Signal::HUP);
    std::thread::sleep(Duration::from_millis(700));
    assert!(running.is_alive());
    assert_eq!(sandbox.status()["state"], "running");
    stop(running, Signal::TERM);
}

#[cfg(feature = "test-hooks")]
#[test]
fn a_second_ctrl_c_exits_though_the_run_is_stuck() {
    let sandbox = Sandbox::new(&numbered(300));
    let mut running = sandbox.run("--split rows:limit=50").hook("committed:hang:1").spawn();
    sandbox.await_status(|status| status["done"].as_u64() > Some(0));
    running.signal(Signal::INT);
    // Two signals that are pending together count as one.
    std::thread::sleep(Duration::from_millis(300));
    assert!(running.is_alive());
    stop(running, Signal::INT);
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[cfg(feature = "test-hooks")]
#[test]
fn ctrl_c_does_not_wait_for_a_retry() {
    let sandbox = Sandbox::new(&numbered(100));
    let running = sandbox.run("").hook("batch:flake:1+").spawn();
    sandbox.await_status(|status| status["portions"] == 1);
    // The pauses that are left would take 12 seconds.
    wait_until(|| sandbox.out.state::<i64>("SELECT attempts FROM portion") >= vec![2]);
    stop(running, Signal::INT);
    assert_eq!(sandbox.out.portions("pending"), [1]);
}

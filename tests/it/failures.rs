//! Portions that fail, and a disk that fills (promise 6).

use crate::harness::*;

const JOB: &str = "--split rows:limit=100 --jobs 1";

/// Five portions, of which the third can't be written under `--on-misfit fail`.
fn with_a_bad_row() -> Sandbox {
    let rows = series(5000);
    Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, q INT); INSERT INTO t SELECT i, iif(i = 2900, 'n/a', i) FROM {rows}"
    ))
}

const STRICT: &str = "--split rows:limit=1000 --jobs 1 --on-misfit fail";

#[test]
fn a_failed_portion_is_recorded_and_the_others_go_on() {
    let sandbox = with_a_bad_row();
    sandbox.run(STRICT).exits(1).says("portion 3").says("n/a").says("apportion resume");
    sandbox.out.assert_unfinished();
    assert_eq!(sandbox.out.portions("done"), [1, 2, 4, 5]);
    assert_eq!(sandbox.out.state::<i64>("SELECT count(*) FROM failures"), [1]);

    let status = sandbox.status();
    assert_eq!(status["state"], "failed");
    assert_eq!(status["failures"][0]["portion"], 3);
    assert_eq!(status["failures"][0]["attempts"], 1, "a permanent fault is not retried");
    assert!(status["failures"][0]["error"].as_str().unwrap().contains("n/a"));
}

#[test]
fn a_resume_runs_only_the_failed_portion() {
    let sandbox = with_a_bad_row();
    assert_eq!(sandbox.run(STRICT).arg("--json").exits(1).json()["failed"], 1);
    let done = sandbox.out.assert_sound();
    sandbox.source.execute("UPDATE t SET q = 0 WHERE n = 2900");
    sandbox.resume().succeeds();
    sandbox.out.assert_not_redone(&done);
    sandbox.assert_copied();
}

#[test]
fn without_keep_alive_the_first_failure_ends_the_run() {
    let rows = series(50_000);
    let sandbox = with_a_bad_row();
    sandbox.source.execute(&format!("INSERT INTO t SELECT 5000 + i, i FROM {rows}"));
    let result = sandbox.run(STRICT).arg("--no-keep-alive").arg("--json").exits(1).json();
    assert_eq!((&result["failed"], &result["running"]), (&1.into(), &0.into()));
    assert!(result["pending"].as_u64() > Some(25), "{result}");
}

#[test]
fn a_full_disk_ends_the_run_and_loses_nothing() {
    for format in FORMATS {
        let sandbox = Sandbox::new(&numbered(300));
        sandbox.source.execute("UPDATE t SET v = hex(randomblob(10000)) WHERE n > 200");
        let job = format!("{JOB} --format {format}");
        sandbox.run(&job).file_size_limit(500_000).exits(1).says("free some space").never_says("panicked");
        sandbox.out.assert_unfinished();
        let done = sandbox.out.assert_sound();
        assert_eq!(sandbox.out.portions("running"), [0; 0]);

        sandbox.run(&job).succeeds();
        sandbox.out.assert_not_redone(&done);
        sandbox.assert_copied();
    }
}

#[test]
fn a_disk_that_fills_under_the_state_loses_nothing() {
    // Each limit lets the state grow a little further, until the whole job fits.
    for limit in (1_000..).step_by(20_000) {
        let sandbox = Sandbox::new(&numbered(300));
        let outcome = sandbox.run(JOB).file_size_limit(limit).spawn().wait();
        if outcome.status.success() {
            assert!(limit > 50_000, "the state is too small for these steps");
            return sandbox.assert_copied();
        }
        assert!(matches!(outcome.status.code(), Some(1 | 2)), "{outcome}");
        outcome.says("space").never_says("panicked");
        let done = sandbox.out.assert_sound();
        sandbox.run(JOB).succeeds();
        sandbox.out.assert_not_redone(&done);
        sandbox.assert_copied();
    }
}

#[cfg(feature = "test-hooks")]
mod injected {
    use std::time::{Duration, Instant};

    use super::*;

    fn attempts(sandbox: &Sandbox) -> Vec<i64> {
        sandbox.out.state("SELECT attempts FROM portion ORDER BY id")
    }

    #[test]
    fn a_panic_or_fault_fails_its_portion_and_the_only_worker_is_replaced() {
        for action in ["panic", "fail"] {
            for point in ["portion", "batch", "written"] {
                let sandbox = Sandbox::new(&numbered(400));
                sandbox.run(JOB).hook(&format!("{point}:{action}:2")).exits(1).says("injected");
                sandbox.out.assert_unfinished();
                assert_eq!(sandbox.out.portions("done"), [1, 3, 4]);
                assert_eq!(attempts(&sandbox), [1, 1, 1, 1]);
                let errors: Vec<String> = sandbox.out.state("SELECT error FROM portion WHERE status = 'failed'");
                assert!(errors[0].contains(&format!("at {point}")), "{errors:?}");

                sandbox.resume().succeeds();
                sandbox.assert_copied();
            }
        }
    }

    #[test]
    fn a_run_in_which_every_portion_panics_still_ends() {
        let sandbox = Sandbox::new(&numbered(800));
        sandbox.run("--split rows:limit=100 --jobs 3").hook("batch:panic:1+").exits(1);
        assert_eq!(sandbox.out.portions("failed").len(), 8);
        assert_eq!(sandbox.out.parts(), [""; 0]);
    }

    #[test]
    fn a_passing_fault_is_retried_after_a_pause() {
        let sandbox = Sandbox::new(&numbered(300));
        let began = Instant::now();
        sandbox.run(JOB).arg("--package-rows=30").hook("written:flake:2").succeeds();
        assert!(began.elapsed() >= Duration::from_millis(900));
        assert_eq!(attempts(&sandbox), [1, 2, 1]);
        sandbox.assert_copied();
    }

    #[test]
    fn retries_end_at_their_limit() {
        for retries in [0, 1] {
            let sandbox = Sandbox::new(&numbered(100));
            sandbox.run(&format!("--retries {retries}")).hook("batch:flake:1+").exits(1).says("injected fault");
            assert_eq!(attempts(&sandbox), [retries + 1]);
            sandbox.out.assert_unfinished();
        }
    }
}

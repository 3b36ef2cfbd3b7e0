//! A portion that is cut short keeps the packages that it has committed.

use std::collections::BTreeMap;
use std::time::{Instant, SystemTime};

use super::*;

/// One portion of ten sub-portions with five rows each, and two of those to a package.
const JOB: &str = "--split auto:field=0CALDAY,portions=1 --package-rows 10 --jobs 1";

fn job(sandbox: &Sandbox, options: &str) -> Command {
    sandbox.query(&format!("{VARIABLES} {JOB} {options}"))
}

fn committed(sandbox: &Sandbox) -> BTreeMap<String, (u64, SystemTime)> {
    let paths = sandbox.out.state::<String>("SELECT path FROM package");
    sandbox.out.stamps().into_iter().filter(|(name, _)| paths.contains(name)).collect()
}

/// Kills the job while its third package is open.
fn kill_after_two_packages(sandbox: &Sandbox, options: &str) {
    let running = job(sandbox, options).hook("batch:hang:6").spawn();
    sandbox.await_status(|status| status["packages"] == 2);
    running.signal(Signal::KILL);
    assert!(running.wait().was_killed());
    assert_eq!(sandbox.out.state::<i64>("SELECT number FROM sub_portion WHERE status = 'done'"), [1, 2, 3, 4]);
}

fn what_a_package_holds_is_not_asked_for_again(engine: Engine) {
    let sandbox = sales(engine, 10);
    kill_after_two_packages(&sandbox, "--key day,type");
    let kept = committed(&sandbox);
    // From now on, a request for any of those days fails.
    sandbox.source.execute("INSERT INTO sales SELECT a.* FROM t a, t b WHERE a.day < '2005-01-05'");
    sandbox.resume().succeeds();
    sandbox.assert_copied();
    sandbox.out.assert_kept(&kept);
    assert_eq!(sandbox.out.rows_per_file(), [10; 5]);
}

fn a_row_that_moves_past_a_checkpoint_is_neither_lost_nor_doubled(engine: Engine) {
    let sandbox = sales(engine, 10);
    kill_after_two_packages(&sandbox, "");
    sandbox.source.execute("UPDATE sales SET day = '2005-01-20' WHERE n % 1000 = 11");
    sandbox.resume().succeeds().says("whose rows have changed");
    sandbox.assert_copied();
}

fn a_kill_at_any_named_point_costs_no_committed_package(engine: Engine) {
    let sandbox = sales(engine, 10);
    for (point, visit) in [("batch", 8), ("written", 3), ("written", 5), ("committed", 1), ("manifest", 1)] {
        job(&sandbox, "--restart").killed_at(point, visit);
        sandbox.out.assert_sound();
        let kept = committed(&sandbox);
        // Each sub-portion is one batch, so one more than are left would be one that is done.
        let left = sandbox.out.state::<i64>("SELECT count(*) FROM sub_portion WHERE status = 'pending'")[0];
        sandbox.resume().hook(&format!("batch:fail:{}", left + 1)).succeeds();
        sandbox.assert_copied();
        sandbox.out.assert_kept(&kept);
    }
}

test_on!([Sqlite, Postgres, Mysql]:
    what_a_package_holds_is_not_asked_for_again,
    a_row_that_moves_past_a_checkpoint_is_neither_lost_nor_doubled,
    a_kill_at_any_named_point_costs_no_committed_package,
);

#[test]
fn a_retry_and_a_later_run_go_on_from_the_checkpoint() {
    let sandbox = sales(Engine::Sqlite, 10);
    // Four batches are committed and two are lost, so six more finish the portion.
    job(&sandbox, "").hook("batch:flake:6,batch:fail:13").succeeds();
    sandbox.assert_copied();
    assert_eq!(sandbox.out.state::<i64>("SELECT attempts FROM portion"), [2]);

    job(&sandbox, "--restart").hook("batch:fail:6").exits(1);
    assert_eq!(sandbox.out.rows_per_file(), [10, 10]);
    sandbox.resume().hook("batch:fail:7").succeeds();
    sandbox.assert_copied();
}

#[test]
fn a_late_misfit_takes_the_checkpoints_of_an_unfinished_portion_with_it() {
    let sandbox = sales(Engine::Sqlite, 10);
    sandbox.write("query.sql", FRAIL.replace("AS n", "AS n, iif(min(n) = 83, 'n/a', 7) AS v"));
    kill_after_two_packages(&sandbox, "");
    sandbox.resume().killed_at("widened", 1);
    sandbox.resume().succeeds();
    sandbox.assert_copied();
    assert_eq!(sandbox.out.schema()[3], "v text");
}

#[test]
fn a_restart_or_a_lost_file_begins_an_unfinished_portion_again() {
    let sandbox = sales(Engine::Sqlite, 10);
    kill_after_two_packages(&sandbox, "");
    std::fs::remove_file(sandbox.out.join(&sandbox.out.parts()[0])).unwrap();
    sandbox.resume().succeeds().says("is missing");
    sandbox.assert_copied();

    std::fs::remove_dir_all(sandbox.out.path()).unwrap();
    kill_after_two_packages(&sandbox, "");
    job(&sandbox, "--restart --select 0CALDAY=2005-01-09").succeeds();
    sandbox.out.assert_holds(91..=95);
}

#[test]
fn a_sub_portion_too_large_for_a_package_is_committed_whole() {
    let sandbox = sales(Engine::Sqlite, 3);
    let job = || sandbox.query(&format!("{VARIABLES} --split auto:field=day,portions=1 --package-rows 1"));
    job().hook("written:fail:2").exits(1);
    assert_eq!(sandbox.out.rows_per_file(), [2, 2, 1]);
    job().succeeds();
    sandbox.assert_copied();
}

#[test]
fn kills_at_random_moments_cost_no_committed_package() {
    let sandbox = sales(Engine::Sqlite, 31);
    let job =
        || sandbox.query(&format!("{VARIABLES} --split auto:field=day,field=type,portions=3 --package-rows 4 -j 2"));
    let (mut random, mut midway) = (fastrand::Rng::with_seed(5), 0);
    for round in 0.. {
        let began = Instant::now();
        job().arg("--restart").succeeds();
        let (window, mut kept) = (began.elapsed(), Vec::new());
        std::fs::remove_dir_all(sandbox.out.path()).unwrap();
        for kill in 0.. {
            let running = job().spawn();
            std::thread::sleep(window.mul_f64(random.f64() * (0.6 + 0.1 * f64::from(kill))));
            running.signal(Signal::KILL);
            if !running.wait().never_says("rechecking").was_killed() {
                break;
            }
            sandbox.out.assert_sound();
            if !sandbox.out.parts().is_empty() {
                kept.push(committed(&sandbox));
                midway += sandbox.out.state::<i64>("SELECT count(*) FROM portion WHERE rows > 0 AND status <> 'done'")
                    [0]
                .min(1);
            }
        }
        sandbox.assert_copied();
        kept.iter().for_each(|files| sandbox.out.assert_kept(files));
        if midway >= 15 {
            return;
        }
        assert!(round < 200, "the kills keep missing the work");
    }
}

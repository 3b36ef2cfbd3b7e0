//! `kill -9` at each named point (promises 1, 3, 4 and 5).

use std::fs;

use crate::harness::*;

/// Of `numbered(300)`: six portions of three files each.
const JOB: &str = "--split rows:limit=50 --package-rows 20 --jobs 2";

fn survives_a_kill_at(point: &str, visits: &[u32]) {
    for (&visit, format) in visits.iter().zip(FORMATS.iter().cycle()) {
        let sandbox = Sandbox::new(&numbered(300));
        let job = format!("{JOB} --format {format}");
        sandbox.run(&job).killed_at(point, visit);
        assert!(!sandbox.out.has("_SUCCESS"));
        let done = sandbox.out.assert_sound();

        sandbox.run(&job).succeeds();
        sandbox.assert_copied();
        sandbox.out.assert_not_redone(&done);
    }
}

#[test]
fn a_job_survives_a_kill_once_it_is_planned() {
    survives_a_kill_at("planned", &[1]);
}

#[test]
fn a_job_survives_a_kill_as_a_portion_begins() {
    survives_a_kill_at("portion", &[1, 3, 6]);
}

#[test]
fn a_job_survives_a_kill_while_a_file_is_written() {
    survives_a_kill_at("batch", &[1, 2, 4, 6]);
}

#[test]
fn a_job_survives_a_kill_before_files_are_synced() {
    survives_a_kill_at("written", &[1, 3, 6]);
}

#[test]
fn a_job_survives_a_kill_before_files_are_renamed() {
    survives_a_kill_at("synced", &[1]);
}

#[test]
fn a_job_survives_a_kill_between_rename_and_commit() {
    survives_a_kill_at("renamed", &[1, 3, 8, 18]);
}

#[test]
fn a_job_survives_a_kill_after_a_commit() {
    survives_a_kill_at("committed", &[1]);
}

#[test]
fn a_job_survives_a_kill_between_manifest_and_success() {
    survives_a_kill_at("manifest", &[1]);
}

#[test]
fn a_kill_while_planning_leaves_no_part_of_a_plan() {
    for point in ["plan", "plan-store"] {
        let sandbox = Sandbox::new(&numbered(300));
        sandbox.run(JOB).killed_at(point, 1);
        assert_eq!(sandbox.out.state::<i64>("SELECT count(*) FROM portion"), [0]);
        assert_eq!(sandbox.status()["state"], "interrupted");
        assert_eq!(sandbox.run(JOB).arg("--json").succeeds().json()["portions"], 6);
        sandbox.assert_copied();
    }
}

#[test]
fn resume_plans_a_job_that_was_killed_while_planning() {
    let sandbox = Sandbox::new(&numbered(300));
    sandbox.run(JOB).killed_at("plan", 1);
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn a_resume_never_plans_again() {
    let sandbox = Sandbox::new(&numbered(300));
    sandbox.run(JOB).killed_at("planned", 1);
    let filters = || sandbox.out.state::<String>("SELECT filter FROM portion ORDER BY id");
    let planned = filters();
    assert_eq!(planned.len(), 6);

    sandbox.source.execute(&format!("INSERT INTO t SELECT -i, 'new' FROM {}", series(500)));
    sandbox.run(JOB).hook("plan:kill:1").succeeds();
    assert_eq!(filters(), planned);
    sandbox.assert_copied();
}

#[test]
fn no_file_has_its_name_before_it_is_synced() {
    for point in ["batch", "written", "synced"] {
        let sandbox = Sandbox::new(&numbered(300));
        sandbox.run("--package-rows 20").killed_at(point, 1);
        assert_eq!(sandbox.out.parts(), [""; 0]);
        let is_hidden = |name: &String| name.starts_with('.') && name.ends_with(".tmp");
        assert!(sandbox.out.stamps().keys().all(is_hidden), "{:?}", sandbox.out.names());
    }
}

#[test]
fn a_portion_is_not_done_before_all_its_files_have_their_names() {
    let sandbox = Sandbox::new(&numbered(50));
    sandbox.run(JOB).killed_at("renamed", 3);
    assert_eq!(sandbox.out.parts().len(), 3);
    assert_eq!(sandbox.out.portions("done"), [0; 0]);
}

#[test]
fn a_portion_that_shrank_leaves_no_file_of_its_earlier_attempt() {
    for point in ["written", "renamed"] {
        let sandbox = Sandbox::new(&numbered(50));
        sandbox.run(JOB).killed_at(point, if point == "renamed" { 3 } else { 1 });
        sandbox.source.execute("DELETE FROM t WHERE n > 10");
        sandbox.resume().succeeds();
        assert_eq!(sandbox.out.rows_per_file(), [10]);
        sandbox.assert_copied();
    }
}

#[test]
fn success_and_manifest_go_before_a_portion_is_queued_again() {
    let sandbox = Sandbox::new(&numbered(300));
    sandbox.run(JOB).succeeds();
    fs::remove_file(sandbox.out.join(&sandbox.out.parts()[4])).unwrap();
    sandbox.resume().killed_at("portion", 1);
    sandbox.out.assert_unfinished();
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn a_restart_survives_a_kill_after_each_removal() {
    let restart = "--format csv --restart";
    for step in 1.. {
        let sandbox = Sandbox::new(&numbered(300));
        sandbox.run("--split rows:limit=100").succeeds();
        let outcome = sandbox.run(restart).hook(&format!("restart:kill:{step}")).spawn().wait();
        if !outcome.was_killed() {
            assert!(step > 2, "too few steps\n{outcome}");
            break;
        }
        assert!(!sandbox.out.has("_SUCCESS"));
        assert!(sandbox.out.has("_apportion.db") || sandbox.out.parts().is_empty(), "the state must go last");
        sandbox.run(restart).succeeds();
        sandbox.assert_copied();
    }
}

#[test]
fn a_second_process_gets_refused_while_the_owner_lives_and_not_after() {
    let sandbox = Sandbox::new(&numbered(300));
    let owner = sandbox.run(JOB).hook("committed:hang:1").spawn();
    sandbox.await_status(|status| status["done"].as_u64() > Some(0));
    let done = sandbox.out.stamps().into_iter().filter(|(name, _)| name.starts_with("part-")).collect();
    for second in [sandbox.run(JOB), sandbox.run(JOB).arg("--restart"), sandbox.resume()] {
        second.gets_refused().says("another");
    }
    sandbox.out.assert_kept(&done);

    drop(owner);
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

#[test]
fn status_tells_a_live_run_from_a_dead_one() {
    let sandbox = Sandbox::new(&numbered(300));
    let owner = sandbox.run(JOB).hook("batch:hang:1").spawn();
    sandbox.await_status(|status| status["state"] == "running");
    drop(owner);
    assert_eq!(sandbox.status()["state"], "interrupted");
}

#[test]
fn status_tells_live_planning_from_dead_planning() {
    let sandbox = Sandbox::new(&numbered(300));
    sandbox.run(JOB).killed_at("plan", 1);
    assert_eq!(sandbox.status()["state"], "interrupted");
    let _owner = sandbox.run(JOB).hook("plan:hang:1").spawn();
    sandbox.await_status(|status| status["state"] == "planning");
}

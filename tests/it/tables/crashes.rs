//! Kills at each step, lost answers, and a source or target that changes before the resume.

use super::*;

const JOB: &str = "--split rows:limit=25,field=n --package-rows 10 --jobs 2";

fn a_kill_at_any_step_loses_and_doubles_nothing(engine: Engine) {
    let load = Load::new(engine, &keyless(100));
    for mode in MODES {
        let job = format!("{JOB} --if-exists {mode}");
        let loading = [("planned", 1), ("batch", 2), ("before-commit", 2), ("after-commit", 1), ("after-commit", 4)];
        let staging = [("committed", 1), ("staging-created", 1), ("before-swap", 1), ("swapped", 1)];
        for (point, visit) in loading.into_iter().chain(staging.into_iter().take(if mode == "append" { 1 } else { 4 }))
        {
            let kept = load.reset_for(mode);
            load.run(&job).killed_at(point, visit);
            match (mode, point) {
                ("append", _) => assert_eq!(load.numbers().len() % 25, 1, "part of a portion is visible"),
                (_, "swapped") => assert_eq!(load.numbers().len(), 100),
                ("replace", _) => assert_eq!(load.numbers(), [0], "{point}"),
                _ => assert!(!load.tables().contains(&"u".to_owned()), "{point}"),
            }
            let status = load.sandbox.command(&format!("resume {STATE} --json")).succeeds().json();
            assert_eq!(status["rows"], 100, "{mode} {point}");
            load.assert_holds(kept.into_iter().chain(1..=100));
        }
    }
}

fn a_resume_after_the_swap_leaves_the_table_to_its_owner(engine: Engine) {
    let load = Load::new(engine, &keyless(3));
    load.reset_for("replace");
    load.run("--if-exists replace").killed_at("swapped", 1);
    load.execute("INSERT INTO u VALUES (4, 'mine')");
    load.run("--if-exists replace").succeeds();
    load.assert_holds(1..=4);
}

fn a_job_with_no_rows_survives_a_kill_and_gives_an_empty_table(engine: Engine) {
    let load = Load::new(engine, "CREATE TABLE t(n INTEGER, v TEXT)");
    for mode in ["fail", "append"] {
        load.reset_for("fail");
        load.run(&format!("--if-exists {mode}")).killed_at("after-commit", 1);
        load.run(&format!("--if-exists {mode}")).succeeds();
        load.assert_holds([]);
    }
}

fn a_commit_whose_answer_is_lost_is_not_repeated(engine: Engine) {
    let load = Load::new(engine, &keyless(100));
    for mode in MODES {
        let kept = load.reset_for(mode);
        let run = load.run(&format!("{JOB} --if-exists {mode} --json"));
        assert_eq!(run.hook("after-commit:flake:2,before-commit:flake:4").succeeds().json()["rows"], 100);
        load.assert_holds(kept.into_iter().chain(1..=100));
    }
}

fn a_failed_portion_is_reported_though_a_lost_answer_cuts_the_pass_short(engine: Engine) {
    let load = Load::new(engine, &keyless(100));
    let run = load.run("--split rows:limit=25,field=n --jobs 1").hook("before-commit:fail:1,after-commit:flake:1");
    run.exits(1).says("3 of 4 portions done");
}

/// The server has the dead process's rows, and commits them only when the resume is under way.
fn a_commit_in_flight_is_awaited(engine: Engine) {
    let load = Load::new(engine, &keyless(3));
    let database = load.target.database();
    // By the resume the rows have gone from the source, so no ledger entry of its own waits for theirs.
    for (options, code) in [("", 0), ("--restart", 2)] {
        load.sandbox.source.execute(&format!("DROP TABLE t; {}", keyless(3)));
        load.reset_for("append");
        let proxy = Proxy::to(database.server.port);
        let job = |port: u16| {
            format!("run source.db --table t --to {} --to-table u --if-exists append", database.url_at(port))
        };
        proxy.hold_from(b"COMMIT");
        let doomed = load.sandbox.command(&job(proxy.port)).spawn();
        proxy.await_held();
        drop(doomed);

        load.sandbox.source.execute("DELETE FROM t");
        let next = load.sandbox.command(&format!("{} {options} --assume-unchanged --json", job(proxy.port))).spawn();
        let waiting = engine.either(
            "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()",
            "SELECT 1 FROM information_schema.processlist WHERE db = database() AND info LIKE '%FOR UPDATE' AND time_ms > 50",
        );
        wait_until(|| !database.query(waiting).is_empty());
        proxy.release();
        let outcome = next.wait().exited(code);
        if code == 0 {
            assert_eq!(outcome.json()["rows"], 3);
        }
        load.assert_holds(0..=3);
    }
}

fn the_checkpoints_of_an_auto_split_are_kept(engine: Engine) {
    let load = Load::new(engine, &grouped(100, 10));
    let job = "--columns n,v --split auto:field=g,portions=1 --package-rows 20";
    for mode in MODES {
        let kept = load.reset_for(mode);
        let run = || load.run(&format!("{job} --if-exists {mode} --json"));
        run().killed_at("after-commit", 2);
        run().killed_at("before-commit", 2);
        // Only two checkpoints are left, so a third commit would repeat one.
        assert_eq!(run().hook("before-commit:fail:3").succeeds().json()["rows"], 100);
        load.assert_holds(kept.into_iter().chain(1..=100));
    }
}

const MOVABLE: &str = "--split rows:limit=25,field=v --jobs 1";
const MOVE: &str = "UPDATE t SET v = 'z' WHERE n = 1";

fn rows_that_moved_before_a_resume_are_loaded_once(engine: Engine) {
    let load = Load::new(engine, &numbered(100));
    load.run(MOVABLE).killed_at("after-commit", 2);
    load.sandbox.source.execute(MOVE);
    load.run(MOVABLE).killed_at("staging-dropped", 1);
    load.run(MOVABLE).succeeds();
    load.assert_holds(1..=100);
    assert_eq!(load.texts("SELECT v FROM u WHERE n = 1"), ["z"]);
}

/// Its portions are rechecked only at the end, so until then the staging table holds a key twice.
fn rows_that_moved_in_a_source_with_no_shared_snapshot_are_loaded_once(engine: Engine) {
    if Engine::Mysql.is_installed() {
        let sql = format!("{} ALTER TABLE t MODIFY v VARCHAR(9), ADD INDEX (v)", numbered(100));
        let load = Load::from(Sandbox::on(Engine::Mysql, &sql), engine);
        load.run(MOVABLE).killed_at("after-commit", 2);
        load.sandbox.source.execute(MOVE);
        load.run(MOVABLE).succeeds().says("all are loaded again");
        load.assert_holds(1..=100);
    }
}

fn rows_that_moved_are_not_taken_out_of_the_users_table(engine: Engine) {
    let load = Load::new(engine, &numbered(100));
    let job = format!("{MOVABLE} --if-exists append");
    load.run(&job).killed_at("after-commit", 2);
    let loaded = load.numbers();
    load.sandbox.source.execute(MOVE);
    load.run(&job).exits(1).says("never deletes from your tables");
    load.assert_holds(loaded);
}

fn a_late_misfit_survives_a_kill_at_each_step(engine: Engine) {
    let load = Load::new(
        engine,
        &format!("{} ALTER TABLE t ADD x INT; UPDATE t SET x = iif(n = 2400, 'n/a', n)", keyless(2500)),
    );
    for (point, visit) in [("staging-dropped", 1), ("widened", 1), ("staging-created", 2)] {
        load.reset_for("fail");
        load.run("--split rows:limit=1000,field=n").killed_at(point, visit);
        load.run("--split rows:limit=1000,field=n").succeeds();
        load.assert_holds(1..=2500);
        assert_eq!(load.texts("SELECT x FROM u WHERE n IN (1, 2400)"), ["1", "n/a"]);
    }
}

fn a_lost_ledger_doubles_no_row(engine: Engine) {
    let load = Load::new(engine, &keyless(100));
    let interrupt = |job: &str| {
        load.run(job).killed_at("committed", 1);
        load.execute(&format!("DROP TABLE {LEDGER}"));
        load.run(job)
    };
    interrupt(JOB).succeeds();
    load.assert_holds(1..=100);

    load.reset_for("append");
    let resume = interrupt(&format!("{JOB} --if-exists append"));
    let loaded = load.numbers();
    resume.exits(1).says("could double rows");
    assert_eq!(load.numbers(), loaded);
}

fn a_restart_that_is_killed_does_not_make_the_old_job_append_again(engine: Engine) {
    let load = Load::new(engine, &keyless(100));
    load.reset_for("append");
    load.run(&format!("{JOB} --if-exists append")).killed_at("after-commit", 2);
    load.run("--if-exists replace --restart").killed_at("restart", 2);
    load.sandbox.command(&format!("resume {STATE}")).succeeds();
    load.assert_holds(0..=100);
}

fn an_unfinished_job_keeps_others_from_its_table_until_it_is_restarted(engine: Engine) {
    let load = Load::new(engine, &keyless(100));
    load.run(JOB).killed_at("after-commit", 2);
    for mode in MODES {
        load.assert_refuses(load.run(&format!("--state other.db --if-exists {mode}")), "another job");
    }
    load.run("--restart --select n=1..5").succeeds();
    load.assert_holds(1..=5);
    load.run("--state other.db --if-exists append --select n=6").succeeds();
    load.assert_holds(1..=6);
}

fn a_password_is_kept_nowhere_and_a_resume_takes_it_anew(engine: Engine) {
    const SECRET: &str = "s3cr3t";
    let load = Load::new(engine, &keyless(100));
    let database = load.target.database();
    let user = &database.name;
    database.query(&engine.either(
        format!("ALTER USER {user} PASSWORD '{SECRET}'; GRANT by_scram TO {user}"),
        format!("ALTER USER {user} IDENTIFIED BY '{SECRET}'"),
    ));
    let url = database.url().replace('@', &format!(":{SECRET}@"));
    let job = format!("source.db --table t --to {url} --to-table u {JOB}");
    let check = |line: &str, code| {
        load.sandbox.command(line).exits(code).never_says(SECRET);
        for name in load.sandbox.folder("").names() {
            let content = std::fs::read(load.sandbox.path(&name)).unwrap();
            assert!(!String::from_utf8_lossy(&content).contains(SECRET), "{name} has the password");
        }
    };
    check(&format!("plan {job} --save-job job.toml --json"), 0);
    load.sandbox.command(&format!("run {job}")).killed_at("after-commit", 2);
    check(&format!("run {}", job.replace(" --to-table", "x --to-table")), 2);
    check(&format!("run {job} --restart --columns nothing"), 2);
    check(&format!("resume {STATE}"), 1);
    check(&format!("resume {STATE} --target-url {url} --json"), 0);
    check(&format!("status {STATE} --json"), 0);
    load.assert_holds(1..=100);
    check(&format!("run {job} --restart --if-exists replace"), 0);
}

test_on!([Sqlite, Postgres, Mysql]:
    a_kill_at_any_step_loses_and_doubles_nothing,
    a_resume_after_the_swap_leaves_the_table_to_its_owner,
    a_job_with_no_rows_survives_a_kill_and_gives_an_empty_table,
    a_commit_whose_answer_is_lost_is_not_repeated,
    the_checkpoints_of_an_auto_split_are_kept,
    rows_that_moved_before_a_resume_are_loaded_once,
    rows_that_moved_in_a_source_with_no_shared_snapshot_are_loaded_once,
    rows_that_moved_are_not_taken_out_of_the_users_table,
    a_lost_ledger_doubles_no_row,
    a_restart_that_is_killed_does_not_make_the_old_job_append_again,
    an_unfinished_job_keeps_others_from_its_table_until_it_is_restarted,
);
test_on!([Postgres, Mysql]:
    a_commit_in_flight_is_awaited,
    a_late_misfit_survives_a_kill_at_each_step,
    a_password_is_kept_nowhere_and_a_resume_takes_it_anew,
);
test_on!([Sqlite]: a_failed_portion_is_reported_though_a_lost_answer_cuts_the_pass_short);

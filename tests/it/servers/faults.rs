//! Servers and networks that fail during a run.

use std::time::{Duration, Instant};

use super::*;

fn killed_connections_lose_and_double_nothing(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    let (proxy, running) = held_midway(&sandbox, BY_RANK, "");
    sandbox.source.database().kill_connections();
    sandbox.source.execute(REVERSE);
    proxy.thaw();
    running.wait().exited(0).says(engine.either("snapshot was lost", "rechecking"));
    sandbox.assert_copied();
    assert!(attempts(&sandbox) > 1);
}

fn a_connection_cut_in_mid_row_is_retried(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    let (proxy, running) = held_midway(&sandbox, "--split rows:limit=500", "");
    proxy.cut();
    proxy.thaw();
    running.wait().exited(0);
    sandbox.assert_copied();
    assert_eq!(attempts(&sandbox), 2);
}

fn a_server_restart_loses_and_doubles_nothing(engine: Engine) {
    let server = Server::private(engine);
    let sandbox = Sandbox::served_by(server.clone(), &ranked());
    let (proxy, running) = held_midway(&sandbox, BY_RANK, "");
    server.stop();
    proxy.thaw();
    // The server stays down until a retry has found it so.
    wait_until(|| sandbox.out.state::<i64>("SELECT count(*) FROM attempt WHERE error NOT NULL")[0] > 3);
    server.start("");
    sandbox.source.execute(REVERSE);
    running.wait().exited(0);
    sandbox.assert_copied();
}

fn a_connection_that_falls_silent_is_replaced(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    let (proxy, running) = held_midway(&sandbox, "--split rows:limit=50", "--stall-timeout 1s");
    proxy.forget();
    proxy.thaw();
    running.wait().exited(0);
    sandbox.assert_copied();
    assert!(attempts(&sandbox) > 1);
}

fn a_dead_network_ends_the_run_and_a_resume_finishes_it(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    let (proxy, running) = held_midway(&sandbox, "--split rows:limit=20", "--stall-timeout 1s --retries 0");
    let began = Instant::now();
    running.wait().exited(1).says("silent");
    assert!(began.elapsed() < Duration::from_secs(20), "each portion waited for itself");
    sandbox.out.assert_unfinished();
    proxy.thaw();
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

fn a_query_that_is_at_work_may_be_silent_for_longer(engine: Engine) {
    let sandbox = Sandbox::on(engine, "");
    if engine == Engine::Postgres {
        sandbox.source.database().alter_user("SET track_activities = off");
    }
    plan_slow(&sandbox, 3);
    sandbox.run("--stall-timeout 1s --retries 0").succeeds();
    sandbox.out.assert_holds([1]);
}

fn a_server_that_never_answers_or_is_not_there_is_an_error(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(1));
    let database = sandbox.source.database();
    let proxy = Proxy::to(database.server.port);
    proxy.freeze_after(0);
    let url = format!("{}?connect_timeout=1", database.url_at(proxy.port));
    sandbox.run_from(&url, "out", "--retries 0").exits(1).says("silent for 1s");
    let url = format!("{}?{}={}", database.url(), engine.either("host", "socket"), sandbox.path("none").display());
    sandbox.run_from(&url, "out", "--retries 0").exits(1).says("cannot connect");
}

fn a_statement_timeout_is_retried(engine: Engine) {
    let sandbox = Sandbox::on(engine, "");
    plan_slow(&sandbox, 100);
    sandbox.source.database().alter_user(engine.either("SET statement_timeout = '1s'", "WITH MAX_STATEMENT_TIME 1"));
    let running = sandbox.resume().spawn();
    await_sleeping(sandbox.source.database());
    sandbox.source.execute("UPDATE pause SET seconds = 0");
    // PostgreSQL's retry reads the same snapshot, with the old pause, until that is lost.
    if engine == Engine::Postgres {
        wait_until(|| attempts(&sandbox) > 1);
        sandbox.source.database().kill_connections();
    }
    running.wait().exited(0);
    sandbox.out.assert_holds([1]);
    assert!(sandbox.out.state::<String>("SELECT error FROM attempt WHERE error NOT NULL")[0].contains("time"));
}

fn workers_beyond_the_connection_limit_stand_back(engine: Engine) {
    let sandbox = Sandbox::on(engine, &ranked());
    sandbox.source.database().alter_user(engine.either("CONNECTION LIMIT 3", "WITH MAX_USER_CONNECTIONS 2"));
    sandbox.run(BY_RANK).arg("--jobs=8").succeeds();
    sandbox.assert_copied();
}

fn ctrl_c_ends_the_query_on_the_server(engine: Engine) {
    let sandbox = Sandbox::on(engine, "");
    // MariaDB's sleep() looks at the socket every five seconds, so the wait below is shorter than that.
    plan_slow(&sandbox, 1000);
    let running = sandbox.resume().spawn();
    await_sleeping(sandbox.source.database());
    let began = Instant::now();
    running.signal(Signal::INT);
    running.wait().exited(130);
    wait_until(|| sandbox.source.database().connections().is_empty());
    assert!(began.elapsed() < Duration::from_secs(4));
}

test_on!([Postgres, Mysql]:
    killed_connections_lose_and_double_nothing,
    a_connection_cut_in_mid_row_is_retried,
    a_server_restart_loses_and_doubles_nothing,
    a_connection_that_falls_silent_is_replaced,
    a_dead_network_ends_the_run_and_a_resume_finishes_it,
    a_query_that_is_at_work_may_be_silent_for_longer,
    a_server_that_never_answers_or_is_not_there_is_an_error,
    a_statement_timeout_is_retried,
    workers_beyond_the_connection_limit_stand_back,
    ctrl_c_ends_the_query_on_the_server,
);

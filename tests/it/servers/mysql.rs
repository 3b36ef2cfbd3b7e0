//! MySQL's own kinds of table, modes and limits.

use super::*;

fn other_storage_engines_and_partitions_are_read(engine: Engine) {
    for kind in ["ENGINE = MyISAM", "ENGINE = MEMORY", "PARTITION BY HASH (n) PARTITIONS 3", "WITH SYSTEM VERSIONING"] {
        let sql =
            format!("CREATE TABLE t(n INT PRIMARY KEY, g INT) {kind}; INSERT INTO t SELECT i, 0 FROM {}", series(100));
        let sandbox = Sandbox::on(engine, &(sql + "; UPDATE t SET g = n % 7"));
        for split in ["", "--split rows:limit=30", "--split rows:limit=30,field=g"] {
            sandbox.run(&format!("--restart {split}")).succeeds();
            sandbox.assert_copied();
        }
    }
}

fn a_table_may_be_named_with_its_database(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(3));
    let (url, name) = (sandbox.source.url(), &sandbox.source.database().name);
    sandbox.command(&format!("run {} --table `{name}`.T --to out", url.trim_end_matches(name.as_str()))).succeeds();
    sandbox.assert_copied();
}

fn connections_are_read_only_and_do_not_wait_for_ever_for_a_lock(engine: Engine) {
    let sandbox = Sandbox::on(engine, "");
    let query = "SELECT @@tx_read_only AS a, @@lock_wait_timeout AS b";
    sandbox.command(&format!("run {} --query '{query}' --to out", sandbox.source.url())).succeeds();
    assert_eq!(sandbox.out.rows(), [row(["1", "60"])]);
}

fn a_row_may_span_several_packets(engine: Engine) {
    // The first row is one whole packet, to the byte.
    let sql = "CREATE TABLE t(n INT PRIMARY KEY, v LONGTEXT); INSERT INTO t VALUES (1, repeat('a', 16777205)), (2, repeat('b', 17000000)), (3, 'c')";
    let sandbox = Sandbox::on(engine, sql);
    sandbox.run("").succeeds();
    let found = sandbox.out.column("v").into_iter().flatten();
    assert!(found.eq(["a".repeat(16_777_205), "b".repeat(17_000_000), "c".to_owned()]));
}

fn texts_too_long_for_the_server_to_sort_are_not_split_by(engine: Engine) {
    let rows = format!("SELECT i, repeat('a', 40000) || (i * 7 % 10) FROM {}", series(20));
    let sandbox = Sandbox::on(engine, &format!("CREATE TABLE t(n INT PRIMARY KEY, v LONGTEXT); INSERT INTO t {rows}"));
    for split in
        ["--split rows:limit=3,field=v", "--split rows:limit=3 --order-by v", "--split auto:field=v,portions=3"]
    {
        sandbox.run(split).gets_refused().says("does not sort exactly");
    }
}

fn a_zero_date_in_a_key_is_not_null(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        "CREATE TABLE t(n INT, d DATE PRIMARY KEY, z TIMESTAMP NOT NULL);
         INSERT INTO t VALUES (1, '0000-00-00', 0), (2, '2024-01-01', '2024-01-01'), (3, '2024-02-01', '2024-02-01')",
    );
    for split in ["rows:limit=1", "time:field=d,unit=month", "time:field=z,unit=month", "rows:limit=1,field=z"] {
        sandbox.run(&format!("--restart --split {split}")).succeeds();
        sandbox.assert_copied();
    }
}

fn the_server_s_modes_and_limits_change_nothing(engine: Engine) {
    let server = Server::private(engine);
    let sandbox = Sandbox::served_by(
        server.clone(),
        r"CREATE TABLE t(n INT PRIMARY KEY, k CHAR(4), d DATE);
          INSERT INTO t VALUES (1, '', '0000-00-00'), (2, 'a\\b', '2024-00-00'), (3, 'it''s', '2024-01-01'), (4, NULL, NULL)",
    );
    let expected = sandbox.source.database().query("SELECT * FROM t");
    for mode in [
        "ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH",
        "TRADITIONAL,EMPTY_STRING_IS_NULL,ONLY_FULL_GROUP_BY,HIGH_NOT_PRECEDENCE",
        "ORACLE",
    ] {
        server.execute(&format!("SET GLOBAL sql_mode = '{mode}', GLOBAL sql_select_limit = 1, GLOBAL max_join_size = 1, GLOBAL autocommit = 0"));
        for field in ["k", "d"] {
            sandbox.run(&format!("--restart --split rows:limit=1,field={field}")).succeeds();
            let mut rows = sandbox.out.rows();
            rows.sort();
            assert_eq!((&rows, sandbox.out.parts().len()), (&expected, 4), "{mode}");
        }
    }
}

fn after_a_restart_nobody_else_s_query_is_killed(engine: Engine) {
    let server = Server::private(engine);
    let sandbox = Sandbox::served_by(server.clone(), "");
    plan_slow(&sandbox, 1000);
    let database = sandbox.source.database();
    let running = sandbox.resume().arg("--retries=0").spawn();
    await_sleeping(database);
    running.signal(Signal::STOP);
    server.stop();
    // Ids begin again, so the run's old one may now be anybody's.
    server.start("");
    running.signal(Signal::CONT);
    running.wait().exited(1);
    assert_eq!(database.query("SHOW GLOBAL STATUS LIKE 'Com_kill'"), [row(["Com_kill", "0"])]);
}

test_on!([Mysql]:
    other_storage_engines_and_partitions_are_read,
    a_table_may_be_named_with_its_database,
    connections_are_read_only_and_do_not_wait_for_ever_for_a_lock,
    a_row_may_span_several_packets,
    texts_too_long_for_the_server_to_sort_are_not_split_by,
    a_zero_date_in_a_key_is_not_null,
    the_server_s_modes_and_limits_change_nothing,
    after_a_restart_nobody_else_s_query_is_killed,
);

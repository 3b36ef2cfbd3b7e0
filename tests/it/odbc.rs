//! What is particular to ODBC. The contract and the hard tables run through it too.

use std::fs;
use std::time::{Duration, Instant};

use crate::harness::*;

/// The same job by the database's own client, which is the standard for values.
fn assert_same_as_direct(engine: Engine, sql: &str, options: &str, alter: impl Fn(Command) -> Command) -> Sandbox {
    let sandbox = Sandbox::on(engine, sql);
    let Source::ByOdbc(direct) = &sandbox.source else { panic!("the source is not reached through ODBC") };
    sandbox.run_from(&direct.url(), "direct", options).succeeds();
    alter(sandbox.run(options)).succeeds();
    let expected = sandbox.folder("direct");
    assert_eq!(sandbox.out.schema(), expected.schema(), "{options}");
    assert_eq!(sandbox.out.rows_per_file(), expected.rows_per_file(), "{options}");
    let [mut rows, mut expected] = [sandbox.out.rows(), expected.rows()];
    rows.sort();
    expected.sort();
    assert!(rows == expected, "{options}: {:.900}\n{:.900}", format!("{rows:?}"), format!("{expected:?}"));
    sandbox
}

const POSTGRES_TYPES: &str = r"
    CREATE TABLE t(n int PRIMARY KEY, b bool, s smallint, i bigint, r real, f float8, p numeric(38,10), m money, d date,
                   c time, z timetz, w timestamp, a timestamptz, u uuid, v varchar(4), h char(3), y bytea);
    INSERT INTO t VALUES
      (1, true, -32768, -9223372036854775808, 1.1, 0.1::float8 + 0.2, -1234567890123456789012345678.0123456789, 12.34,
       '0001-01-01', '23:59:59.999999', '01:02:03+04', '1969-12-31 23:59:59.000001', '2024-10-27 00:30:00.5+09',
       '6f1c2a9e-0b7d-4c55-9a10-3e5d7c8b2f41', '😀😀😀😀', 'ü', '\x00ff'),
      (2, false, 0, 0, 7.038531e-26, 5e-324, 0, 0, '9999-12-31', '00:00', '00:00+00', '2024-01-01', '2024-01-01+00',
       '00000000-0000-0000-0000-000000000000', E'\\''{?', '', '');
    INSERT INTO t(n) VALUES (3)";
const SQLITE_TYPES: &str = "
    CREATE TABLE t(n INTEGER PRIMARY KEY, b BOOL, i INT, f REAL, p DECIMAL(15,2), w TIMESTAMP, v VARCHAR(1), y BLOB);
    INSERT INTO t VALUES
      (1, 1, -9223372036854775807, 0.1 + 0.2, 1234567890123.45, '1969-12-31 23:59:59.000001', 'a' || char(0) || '😀', x'00ff'),
      (2, 0, 0, -1e999, 2, '2024-01-01 00:00:00', 'X''00'' {?', x'');
    INSERT INTO t(n) VALUES (3)";

fn a_connection_stays_in_one_snapshot(engine: Engine) {
    let wal = if engine == Engine::SqliteByOdbc { "PRAGMA journal_mode = WAL;" } else { "" };
    let sandbox = Sandbox::on(engine, &format!("{wal} {}", numbered(300)));
    let running = sandbox.run("--split rows:limit=1 --jobs 1").spawn();
    wait_until(|| sandbox.out.path().exists() && !sandbox.out.parts().is_empty());
    running.signal(Signal::STOP);
    sandbox.source.execute("DELETE FROM t");
    running.signal(Signal::CONT);
    running.wait().exited(0);
    sandbox.out.assert_holds(1..=300);
}

fn every_type_is_read_and_split_as_by_the_direct_source(engine: Engine) {
    let is_sqlite = engine == Engine::SqliteByOdbc;
    let (sql, fields) = if is_sqlite { (SQLITE_TYPES, "bifpwvy") } else { (POSTGRES_TYPES, "bsirfpmdczwauvhy") };
    // A driver may convert text to the locale's encoding.
    let sandbox = assert_same_as_direct(engine, sql, "", |command| command.env("LC_ALL", "C"));
    for field in fields.chars() {
        sandbox.run(&format!("--restart --split rows:limit=1,field={field}")).succeeds();
        assert_eq!(sandbox.out.rows_per_file(), [1, 1, 1], "by {field}");
    }
}

fn long_values_are_never_cut(engine: Engine) {
    // Lengths on both sides of a buffer's end, amid short values, and of characters that a piece may end inside.
    let length = "CASE WHEN i % 700 = 0 THEN 100000 + i WHEN i % 2 = 0 THEN i % 600 ELSE 1 END";
    let (bytes, values) = match engine {
        Engine::SqliteByOdbc => {
            ("BLOB", "replace(hex(zeroblob(k)), '00', 'ü') || i, printf('%.*c', k, 'x'), randomblob(k)")
        }
        _ => ("bytea", "repeat('ü', k) || i, repeat('x', k), convert_to(repeat('y', k) || i, 'UTF8')"),
    };
    let sql = format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT, huge VARCHAR(10000000), y {bytes});
         INSERT INTO t SELECT i, {values} FROM (SELECT i, {length} AS k FROM {}) lengths",
        series(2200)
    );
    let sandbox = assert_same_as_direct(engine, &sql, "", |command| command);
    assert_eq!(sandbox.out.column("huge").iter().flatten().map(String::len).max(), Some(102_100));
    if engine == Engine::PostgresByOdbc {
        assert_same_as_direct(engine, &sql, "", as_unknown);
    }
}

/// Without the feature `test-hooks` this changes nothing.
fn as_unknown(command: Command) -> Command {
    command.env("APPORTION_ODBC_UNKNOWN", "1")
}

#[cfg(feature = "test-hooks")]
fn an_unknown_database_needs_only_standard_odbc(engine: Engine) {
    let sql = format!(
        r"CREATE TABLE t(n int PRIMARY KEY, g int, f float8, p numeric(9,2), d date, w timestamp, v varchar(20));
          INSERT INTO t SELECT i, nullif(i % 5, 0), i / 7::float8, i / 100.0, date '2024-01-01' + i % 90,
                               timestamp '2024-01-01' + i * interval '7 min 0.000001 s', 'a\%' || i % 3 FROM {}",
        series(25_000)
    );
    let list = tempfile::NamedTempFile::new().unwrap();
    fs::write(&list, "g,d\n1,2024-01-02\n3,2024-01-04\n1,2024-01-02\n").unwrap();
    let splits = [
        "--split rows:limit=10000",
        "--split time:field=w,unit=month --select v~a\\%1",
        "--split auto:field=g,field=v,portions=3 --select d<2024-01-09",
        &format!("--split csv:file={}", list.path().display()),
    ];
    for split in splits {
        assert_same_as_direct(engine, &sql, &format!("{split} --assume-unchanged"), as_unknown);
    }
    let sandbox = Sandbox::on(engine, &sql);
    as_unknown(sandbox.run("--split time:field=d,unit=month")).exits(1).says("no snapshot").says("--assume-unchanged");
    sandbox.out.assert_unfinished();
    as_unknown(sandbox.command("resume out --assume-unchanged")).succeeds();
    sandbox.assert_copied();
}

#[cfg(feature = "test-hooks")]
test_on!([PostgresByOdbc]: an_unknown_database_needs_only_standard_odbc);

fn queries_with_variables_and_cubes_are_read(engine: Engine) {
    let sql =
        format!("CREATE TABLE t(n INT, g INT, p DECIMAL(9,2)); INSERT INTO t SELECT i, i % 4, i FROM {}", series(20));
    let cube = "--characteristics g --key-figures count(*),max(n) --split auto:field=g,portions=2";
    let sandbox = assert_same_as_direct(engine, &sql, cube, |command| command);
    let query = "'SELECT g, max(n) AS n FROM t WHERE {{G}} GROUP BY g' --variable G=g --split auto:field=G,portions=2";
    sandbox.command(&format!("run '{}' --to query --query {query}", sandbox.source.url())).succeeds();
    sandbox.folder("query").assert_holds(17..=20);
}

#[cfg(target_os = "linux")]
fn memory_follows_neither_the_table_nor_its_declared_sizes(engine: Engine) {
    let [small, large] = [10_000, 100_000].map(|rows| {
        let value = if engine == Engine::SqliteByOdbc { "hex(zeroblob(500))" } else { "repeat('0', 1000)" };
        let view =
            format!("CREATE VIEW t AS SELECT i AS n, cast({value} AS varchar(10000000)) AS v FROM {}", series(rows));
        let sandbox = Sandbox::on(engine, &view);
        // The user's wish to hold whole results is overruled.
        let url = format!("{};UseDeclareFetch=0;StepAPI=0", sandbox.source.url());
        let peak = crate::memory::peak_megabytes(sandbox.run_from(&url, "out", "--memory 8MB --jobs 1"));
        assert_eq!(sandbox.out.manifest()["rows"], rows);
        peak
    });
    assert!(large < small + 30 && small < 120, "{small} MB for 10 MB of rows, {large} MB for 100 MB");
}

#[cfg(target_os = "linux")]
test_on!([SqliteByOdbc, PostgresByOdbc]: memory_follows_neither_the_table_nor_its_declared_sizes);

fn ctrl_c_ends_a_long_query_while_planning_or_extracting(engine: Engine) {
    let sandbox = Sandbox::on(engine, &format!("CREATE VIEW t AS SELECT max(i) AS n FROM {}", series(2_000_000_000)));
    for (folder, options) in [("extracting", "--cast n=int64"), ("planning", "--split auto:field=n,portions=2")] {
        let running = sandbox.run_into(folder, options).spawn();
        wait_until(|| sandbox.path(folder).exists());
        std::thread::sleep(Duration::from_millis(500));
        let began = Instant::now();
        running.signal(Signal::INT);
        running.wait().exited(130);
        assert!(began.elapsed() < Duration::from_secs(1), "{options}: {:?}", began.elapsed());
        if engine == Engine::PostgresByOdbc {
            wait_until(|| sandbox.source.database().connections().is_empty());
        }
    }
}

fn a_killed_connection_is_retried(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(3000));
    // Only the first attempt waits, and by then it has delivered rows.
    sandbox.source.execute(
        "ALTER TABLE t RENAME TO stored; CREATE TABLE pause AS SELECT 60 AS seconds;
         CREATE VIEW t AS SELECT * FROM stored WHERE n <> 2500 OR pg_sleep((SELECT seconds FROM pause)) IS NOT NULL",
    );
    let running = sandbox.run("").spawn();
    wait_until(|| {
        sandbox.source.numbers(
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
        ) == [1]
    });
    sandbox.source.execute("UPDATE pause SET seconds = 0");
    sandbox.source.database().kill_connections();
    running.wait().exited(0);
    sandbox.assert_copied();
    assert_eq!(sandbox.out.state::<i64>("SELECT attempts FROM portion"), [2]);
}

fn a_password_is_never_stored_or_shown_and_must_be_given_again(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(3));
    let user = &sandbox.source.database().name;
    sandbox.source.execute(&format!("ALTER USER {user} PASSWORD 's3cr;t}}://x.toml'; GRANT by_scram TO {user}"));
    let with = |password: &str| format!("{};{password}", sandbox.source.url());
    let url = with("PWD={s3cr;t}}://x.toml}");
    for folder in ["a", "b"] {
        sandbox
            .command(&format!("plan '{url}' --table t --to {folder} --save-job {folder}.toml --json"))
            .succeeds()
            .never_says("s3cr");
    }
    sandbox.command("resume a").exits(1).says("--source-url");
    sandbox.run_from(&with("Password=wr0ng.toml"), "a", "").exits(1).says("PWD").never_says("wr0ng");
    sandbox.run_from(&with("PWD=s3cr;t"), "a", "").gets_refused().says("braces").never_says("s3cr");
    sandbox.run_into(&format!("'{url}'"), "--to-table t").gets_refused().says("not a target").never_says("s3cr");
    sandbox.command(&format!("status '{url}'")).gets_refused().never_says("s3cr");
    sandbox.command(&format!("resume a --source-url '{url}'")).succeeds().never_says("s3cr");
    sandbox.run_from(&url.replace("PWD", "Password"), "b", "").succeeds();
    sandbox.command("plan env:SOURCE --table t --to d").env("SOURCE", &url).succeeds();
    sandbox.command("resume d").env("SOURCE", &url).succeeds();
    sandbox
        .run_from(&url.replace("Database=", "Database=other"), "a", "")
        .gets_refused()
        .says("--restart")
        .never_says("s3cr");
    for folder in ["a", "b", "d"].map(|name| sandbox.folder(name)) {
        folder.assert_holds(1..=3);
        for file in folder.names().iter().map(|name| folder.join(name)).chain([sandbox.path("a.toml")]) {
            assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("s3cr"), "{file:?}");
        }
    }
}

fn a_database_in_another_encoding_is_read_as_utf8(engine: Engine) {
    let sandbox = Sandbox::on(engine, "");
    let Database { server, name } = sandbox.source.database();
    server.execute(&format!("CREATE DATABASE latin_{name} ENCODING LATIN1 TEMPLATE template0"));
    server.query(&format!("latin_{name}"), "CREATE TABLE t AS SELECT 'Öl' AS größe; GRANT SELECT ON t TO PUBLIC");
    let url = sandbox.source.url().replace("Database=", "Database=latin_");
    for locale in ["C", "C.UTF-8"] {
        sandbox.run_from(&url, locale, "--select größe=Öl").env("LC_ALL", locale).succeeds();
        assert_eq!(sandbox.folder(locale).rows(), [row(["Öl"])]);
    }
}

fn a_table_in_two_schemas_must_be_named_with_one(engine: Engine) {
    let sandbox = Sandbox::on(engine, &(numbered(3) + "CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 7 AS n"));
    sandbox.run("").gets_refused().says("\"public.t\" or \"s.t\"");
    sandbox.command(&format!("run '{}' --table S.T --to out", sandbox.source.url())).succeeds();
    sandbox.out.assert_holds([7]);
}

fn a_dsn_is_followed_and_a_missing_one_gets_refused(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(3));
    sandbox.run_from("odbc:DSN=shop", "out", "").gets_refused().says("odbc.ini");
    sandbox.run_from("odbc:Driver=libnone.so", "out", "").gets_refused().says("install the driver");
    sandbox.write(".odbc.ini", format!("[shop]\n{}\n", sandbox.source.url()["odbc:".len()..].replace(';', "\n")));
    sandbox.run_from("odbc:DSN=shop", "out", "").env("ODBCINI", sandbox.path(".odbc.ini").to_str().unwrap()).succeeds();
    sandbox.assert_copied();
    sandbox.run_from("odbc:Driver=SQLite3;Database=none.db", "none", "").gets_refused();
    assert!(!sandbox.path("none.db").exists());
}

test_on!([SqliteByOdbc, PostgresByOdbc]:
    every_type_is_read_and_split_as_by_the_direct_source,
    queries_with_variables_and_cubes_are_read,
    ctrl_c_ends_a_long_query_while_planning_or_extracting,
    long_values_are_never_cut,
    a_connection_stays_in_one_snapshot,
);
test_on!([PostgresByOdbc]:
    a_killed_connection_is_retried,
    a_database_in_another_encoding_is_read_as_utf8,
    a_password_is_never_stored_or_shown_and_must_be_given_again,
    a_table_in_two_schemas_must_be_named_with_one,
);
test_on!([SqliteByOdbc]: a_dsn_is_followed_and_a_missing_one_gets_refused);

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn the_binary_needs_no_odbc_library_to_start() {
    // The loader then lists the libraries, and runs nothing.
    Sandbox::new("").command("").env("LD_TRACE_LOADED_OBJECTS", "1").succeeds().says("libc.so").never_says("libodbc");
}

//! Jobs that are refused before any row, and leave nothing behind.

use super::*;

fn a_table_that_does_not_suit_is_refused(engine: Engine) {
    let load = Load::new(engine, &keyless(3));
    for (table, mode, words) in [
        ("n INT, v TEXT", "fail", "already has a table"),
        ("n INT, w TEXT", "append", "no column \"v\""),
        ("n INT, v TEXT, w INT NOT NULL", "append", "needs a value for \"w\""),
        ("n DATE, v TEXT", "append", "holds numbers in the source, but dates"),
    ] {
        load.execute(&format!("DROP TABLE IF EXISTS u; CREATE TABLE u({table})"));
        load.assert_refuses(load.run(&format!("--if-exists {mode}")), words);
        assert_eq!(load.numbers(), [0; 0]);
    }
    load.execute("CREATE VIEW w AS SELECT 1 AS n, 'a' AS v");
    for mode in ["append", "replace"] {
        load.assert_refuses(load.run_into("w", &format!("--if-exists {mode}")), "not a table of its own");
    }
}

fn a_name_that_the_target_would_not_take_is_refused(engine: Engine) {
    let load = Load::new(engine, &keyless(3));
    load.assert_refuses(load.run_into(LEDGER, ""), "for itself");
    load.assert_refuses(load.run("--columns nothing"), "no column");
    if engine == Engine::Sqlite {
        return load.assert_refuses(load.run_into("sqlite_u", ""), "for itself");
    }
    let long = "x".repeat(65);
    load.assert_refuses(load.run_into(&long, ""), "takes no name like");
    load.assert_refuses(load.run_into("nowhere.u", ""), "no schema \"nowhere\"");
    load.sandbox.source.execute(&format!("ALTER TABLE t ADD {long} INT"));
    load.assert_refuses(load.run(""), "takes no name like");
}

fn columns_that_differ_only_in_case_are_refused(engine: Engine) {
    if Engine::Postgres.is_installed() {
        let load = Load::from(Sandbox::on(Engine::Postgres, "CREATE TABLE t(n INT, \"N\" INT)"), engine);
        load.assert_refuses(load.run(""), "can't tell the columns");
    }
}

fn the_source_table_is_no_target(engine: Engine) {
    let load = Load::new(engine, "");
    load.execute(&format!("{} CREATE TABLE \"t 2\"(n INT)", keyless(3)));
    let url = load.target.url();
    let run = |rest: &str| load.sandbox.command(&format!("run '{url}' --to '{url}' {rest}"));
    let by_query =
        |select: &str, table: &str| run(&format!("--query '{select}' --to-table '{table}' --if-exists append"));
    for mode in MODES {
        load.assert_refuses(
            run(&format!("--table t --to-table T --if-exists {mode}")),
            "both the source and the target",
        );
    }
    load.assert_refuses(by_query("SELECT * FROM t", "t"), "both the source and the target");
    let quote = if engine == Engine::Mysql { '`' } else { '"' };
    load.assert_refuses(by_query(&format!("SELECT * FROM {quote}t 2{quote}"), "t 2"), "both the source and the target");
    if engine == Engine::Sqlite {
        load.assert_refuses(run("--table t --to-table u"), "WAL");
        load.execute("PRAGMA journal_mode = WAL");
    }
    run("--table t --to-table u").succeeds();
    load.assert_holds(1..=3);
}

fn an_engine_with_no_transactions_is_refused(engine: Engine) {
    let load = Load::new(engine, &keyless(3));
    for storage in ["MyISAM", "Aria"] {
        load.execute(&format!("CREATE OR REPLACE TABLE u(n INT, v TEXT) ENGINE = {storage}"));
        for mode in ["append", "replace"] {
            load.assert_refuses(load.run(&format!("--if-exists {mode}")), "no transactions");
        }
    }
}

#[test]
fn options_that_do_not_go_with_the_target_are_refused() {
    let load = Load::new(Engine::Sqlite, &keyless(3));
    for (options, words) in [
        ("--to new.db", "add --to-table"),
        ("--to folder --to-table u", "needs a database"),
        ("--to folder --if-exists append", "is for tables"),
        ("--to new.db --to-table u --format csv", "has no format"),
    ] {
        load.assert_refuses(load.sandbox.command(&format!("run source.db --table t {options}")), words);
    }
}

test_on!([Sqlite, Postgres, Mysql]:
    a_table_that_does_not_suit_is_refused,
    a_name_that_the_target_would_not_take_is_refused,
    the_source_table_is_no_target,
);
test_on!([Sqlite, Mysql]: columns_that_differ_only_in_case_are_refused);
test_on!([Mysql]: an_engine_with_no_transactions_is_refused);

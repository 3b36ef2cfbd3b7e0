//! Values that a target's column would cut, round or reject.

use super::*;

/// The source's type, the target's, a value that fits, and one that does not with its text in the message.
type Narrowing = (&'static str, &'static str, &'static str, &'static str, &'static str);

/// From SQLite.
const ANYWHERE: [Narrowing; 6] = [
    ("DECIMAL(9,3)", "DECIMAL(9,2)", "1.25", "1.255", "1.255"),
    ("DECIMAL(9,2)", "DECIMAL(4,2)", "99.99", "100.25", "100.25"),
    ("REAL", "INTEGER", "2", "2.5", "2.5"),
    ("TEXT", "INTEGER", "'2'", "'two'", "two"),
    ("TIMESTAMP", "DATE", "'2024-01-01 00:00:00'", "'2024-01-01 10:00:00'", "2024-01-01 10:00:00"),
    ("INTEGER", "DOUBLE PRECISION", "3", "9007199254740993", "9007199254740993"),
];
const ON_SERVERS: [Narrowing; 9] = [
    ("TEXT", "VARCHAR(3)", "'üüü'", "'abcd'", "abcd"),
    ("TEXT", "VARCHAR(3)", "'ab '", "'abc '", "abc "),
    ("TEXT", "CHAR(3)", "'ab'", "'ab '", "ab "),
    ("INTEGER", "SMALLINT", "32767", "32768", "32768"),
    ("REAL", "FLOAT4", "0.5", "0.123456789", "0.123456789"),
    ("TIME", "TIME(1)", "'10:00:00.5'", "'10:00:00.55'", "10:00:00.55"),
    ("TIMESTAMP", "DATE", "'2024-01-01'", "'2024-01-01 00:00:00.000001'", "00.000001"),
    ("REAL", "DECIMAL(50,2)", "0.25", "1e-7", "1e-7"),
    ("TEXT", "DECIMAL(50)", "'10.0'", "'10.5'", "10.5"),
];
const IN_SQLITE: [Narrowing; 4] = [
    ("TEXT", "NUMERIC", "'1.50'", "'007'", "007"),
    ("TEXT", "UUID", "'inf'", "'1e5'", "1e5"),
    ("TEXT", "NUMERIC", "'0.1'", "'0.12345678901234567890'", "0.12345678901234567890"),
    ("TEXT", "DECIMAL(30,2)", "'1234567890123456'", "'12345678901234567890.12'", "12345678901234567890.12"),
];
const IN_POSTGRES: [Narrowing; 9] = [
    ("TEXT", "text", "'a'", "'a' || char(0)", "a\\0"),
    ("TIMESTAMP", "timestamp(0)", "'2024-01-01 10:00:01'", "'2024-01-01 10:00:00.5'", "00.5"),
    ("INTEGER", "numeric(3,-2)", "1200", "1250", "1250"),
    ("TEXT", "money", "'1.25'", "'1.255'", "1.255"),
    ("TEXT", "\"char\"", "'a'", "'ab'", "ab"),
    ("TEXT", "name", "'a'", "replace(hex(zeroblob(16)), '0', 'ü')", "üüü"),
    ("TEXT", "interval(1)", "'1.5 seconds'", "'1.55 seconds'", "1.55"),
    ("TEXT", "numeric(5,1)[]", "'{1.5}'", "'{1.5,1.55}'", "1.55"),
    ("TEXT", "uuid", "'6f1c2a9e-0b7d-4c55-9a10-3e5d7c8b2f41'", "'nonsense'", "nonsense"),
];
const IN_MYSQL: [Narrowing; 11] = [
    ("TIMESTAMP", "DATETIME", "'2024-01-01 10:00:01'", "'2024-01-01 10:00:00.5'", "00.5"),
    ("TIMESTAMPTZ", "TIMESTAMP NULL", "'2024-01-01 10:00:00Z'", "'1960-01-01 10:00:00Z'", "1960-01-01"),
    ("INTEGER", "TINYINT", "127", "128", "128"),
    ("INTEGER", "YEAR", "2024", "24", "24"),
    ("INTEGER", "BIT(2)", "3", "4", "4"),
    ("REAL", "DOUBLE", "1", "1e999", "Infinity"),
    ("REAL", "DOUBLE(7,2)", "1.25", "1.255", "1.255"),
    ("TEXT", "TEXT CHARACTER SET latin1", "'ü'", "'表'", "表"),
    ("TEXT", "ENUM('a', 'b')", "'b'", "'c'", "c"),
    ("TEXT", "ENUM('a', '7')", "'7'", "'1'", "1"),
    ("BLOB", "BINARY(2)", "x'0102'", "x'01'", "x01"),
];
/// From PostgreSQL itself, which reads its own text of odd values.
const WITHIN_POSTGRES: [Narrowing; 3] = [
    ("timestamp", "timestamp(0)", "'infinity'", "'2024-01-01 10:00:00.5'", "00.5"),
    ("text", "date", "'2024-01-01'", "'2024-01-01 10:00'", "10:00"),
    ("timestamp[]", "timestamp(0)[]", "'{2024-01-01}'", "'{\"2024-01-01 10:00:00.5\"}'", "00.5"),
];

fn assert_only_the_second_value_fails(load: &Load, narrowings: &[Narrowing]) {
    for (place, (own, wanted, fitting, other, shown)) in narrowings.iter().enumerate() {
        let fill = format!(
            "CREATE TABLE t(n INTEGER PRIMARY KEY, v {own}); INSERT INTO t VALUES (1, {fitting}), (2, {other})"
        );
        load.sandbox.source.execute(&format!("DROP TABLE IF EXISTS t; {fill}"));
        let table = format!("u{place}");
        load.execute(&format!("CREATE TABLE {table}(n INT, v {wanted})"));
        let outcome = load.run_into(&table, "--split rows:limit=1 --if-exists append --jobs 1").spawn().wait();
        assert_eq!(load.texts(&format!("SELECT n FROM {table}")), ["1"], "{own} to {wanted}\n{outcome}");
        let is_named = outcome.stderr.contains("column \"v\"") || outcome.stderr.contains("column v");
        assert!(is_named, "{outcome}");
        outcome.exited(1).says(shown).says("--cast");
    }
}

fn a_value_that_would_change_fails_its_portion(engine: Engine) {
    let own: &[&[Narrowing]] = match engine {
        Engine::Sqlite => &[&ANYWHERE, &IN_SQLITE],
        Engine::Postgres => &[&ANYWHERE, &ON_SERVERS, &IN_POSTGRES],
        _ => &[&ANYWHERE, &ON_SERVERS, &IN_MYSQL],
    };
    assert_only_the_second_value_fails(&Load::new(engine, ""), &own.concat());
}

fn a_value_that_an_insert_would_change_fails_its_portion(_: Engine) {
    assert_only_the_second_value_fails(&Load::served_by(Sandbox::new(""), server_without_files()), &IN_MYSQL);
}

fn a_value_that_its_own_engine_would_change_fails_its_portion(engine: Engine) {
    let load = Load::from(Sandbox::on(engine, ""), engine);
    assert_only_the_second_value_fails(&load, &WITHIN_POSTGRES);
    load.sandbox.source.execute("DROP TABLE t; CREATE TABLE t(v interval)");
    load.execute("CREATE TABLE u(v interval year)");
    load.assert_refuses(load.run("--if-exists append"), "interval year");
}

fn the_cast_that_a_message_names_helps(engine: Engine) {
    let (from, sql, cast, kept) = match engine {
        Engine::Postgres => (Engine::Sqlite, column_of("TEXT", "'a' || char(0)"), "--cast v=bytes", "\\x6100"),
        _ => (Engine::Postgres, column_of("float8", "'NaN'"), "--cast v=text", "NaN"),
    };
    if from.is_installed() {
        let load = Load::from(Sandbox::on(from, &sql), engine);
        load.run("").exits(1).says(cast);
        load.run(&format!("{cast} --restart")).succeeds();
        assert_eq!(load.texts("SELECT v FROM u"), [kept]);
    }
}

fn the_padding_of_a_fixed_text_is_no_loss(engine: Engine) {
    if Engine::Postgres.is_installed() {
        let load = Load::from(Sandbox::on(Engine::Postgres, &column_of("char(3)", "'a'")), engine);
        load.execute("CREATE TABLE u(n INT, v CHAR(5))");
        load.run("--if-exists append").succeeds();
        assert_eq!(load.texts("SELECT n FROM u WHERE v = 'a'"), ["1"]);
    }
}

fn decimals_of_every_length_and_scale_arrive_whole(engine: Engine) {
    let mut random = fastrand::Rng::with_seed(1);
    let scales = [0, 1, 2, 3, 4, 5, 8, 11, 20];
    let mut value = |digits: usize, scale: usize| {
        let number: String = (0..digits).map(|_| *random.choice(&['0', '0', '1', '5', '9']).unwrap()).collect();
        format!("{}0{number}e-{scale}", if random.bool() { "-" } else { "" })
    };
    let rows: Vec<String> =
        (0..390).map(|n| format!("({n}, {})", scales.map(|scale| value(n / 10, scale)).join(", "))).collect();
    let columns = scales.map(|scale| format!("s{scale} numeric(38,{scale})")).join(", ");
    let sql = format!("CREATE TABLE t(n int PRIMARY KEY, {columns}); INSERT INTO t VALUES {}", rows.join(", "));
    let load = Load::from(Sandbox::on(engine, &sql), engine);
    load.run("").succeeds();
    assert_eq!(
        load.query("SELECT * FROM u ORDER BY n"),
        super::rows(&load.sandbox.source, "SELECT * FROM t ORDER BY n")
    );
}

#[test]
fn the_row_that_breaks_a_constraint_in_sqlite_is_named_wherever_it_is_in_its_batch() {
    for clash in [1, 2, 700, 1000] {
        let load = Load::new(Engine::Sqlite, &numbered(1000));
        load.execute(&format!("CREATE TABLE u(n INT UNIQUE ON CONFLICT IGNORE, v); INSERT INTO u(n) VALUES ({clash})"));
        load.run("--if-exists append").exits(1).says(&format!("n = \"{clash}\""));
        assert_eq!(load.numbers(), [clash]);
    }
}

#[test]
fn a_fault_in_a_trigger_of_sqlite_blames_no_other_row() {
    for (step, words) in [
        ("INSERT INTO log VALUES (new.n + 1)", "UNIQUE constraint failed: log.n"),
        ("INSERT INTO log VALUES (new.n)", "UNIQUE constraint failed: log.n"),
        ("SELECT raise(ABORT, 'bad u.n, sorry') WHERE new.n = 2", "sorry"),
    ] {
        let load = Load::new(Engine::Sqlite, &numbered(3));
        load.execute("CREATE TABLE u(n INT, v); CREATE TABLE log(n UNIQUE); INSERT INTO log VALUES (3)");
        load.execute(&format!("CREATE TRIGGER logged AFTER INSERT ON u BEGIN {step}; END"));
        load.run("--if-exists append").exits(1).says(words).never_says("n = \"");
        assert!(load.numbers().is_empty());
    }
}

#[test]
fn a_table_of_sqlite_s_greatest_width_is_loaded() {
    let names: Vec<String> = (1..2000).map(|place| format!("c{place} DEFAULT {place}")).collect();
    let load =
        Load::new(Engine::Sqlite, &format!("CREATE TABLE t(n, {}); INSERT INTO t(n) VALUES (7)", names.join(",")));
    load.run("").succeeds();
    assert_eq!(load.query("SELECT * FROM u"), rows(&load.sandbox.source, "SELECT * FROM t"));
}

test_on!([Sqlite, Postgres, Mysql]: a_value_that_would_change_fails_its_portion, the_cast_that_a_message_names_helps);
test_on!([Postgres, Mysql]: the_padding_of_a_fixed_text_is_no_loss);
test_on!([Postgres]:
    a_value_that_its_own_engine_would_change_fails_its_portion,
    decimals_of_every_length_and_scale_arrive_whole,
);
test_on!([Mysql]: a_value_that_an_insert_would_change_fails_its_portion);

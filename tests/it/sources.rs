//! Tables, views and queries, and the choice of their columns and rows.

use std::fs;

use crate::harness::*;

#[test]
fn the_source_file_is_not_changed() {
    let sandbox = Sandbox::new(&numbered(100));
    let before = fs::read(sandbox.path("source.db")).unwrap();
    sandbox.run("--split rows:limit=10 --order-by v").succeeds();
    assert!(fs::read(sandbox.path("source.db")).unwrap() == before);
    assert_eq!(sandbox.folder("").names(), ["out", "source.db"]);
}

#[test]
fn columns_are_written_in_the_order_given_and_match_in_any_letter_case() {
    let sandbox = Sandbox::new("CREATE TABLE t(n INTEGER PRIMARY KEY, a, Bee); INSERT INTO t VALUES (1, 2, 3)");
    sandbox.run("--columns bee,N --format csv").succeeds();
    assert_eq!(sandbox.out.text(), "Bee,n\n3,1\n");
}

#[test]
fn a_table_is_split_by_a_key_that_is_not_written() {
    let sandbox = Sandbox::new(&numbered(3));
    sandbox.run("--columns v --split rows:limit=2 --format csv").succeeds();
    assert_eq!(sandbox.out.text(), "v\nrow 1\nrow 2\nv\nrow 3\n");
}

#[test]
fn a_condition_may_hold_an_or_and_end_in_a_comment() {
    let sandbox = Sandbox::new(&numbered(100));
    sandbox.run("--split rows:limit=2 --where 'n < 4 OR n > 98 -- both ends'").succeeds();
    sandbox.out.assert_holds([1, 2, 3, 99, 100]);
}

#[test]
fn a_view_is_split_by_a_declared_key() {
    let sandbox = Sandbox::new(&format!("CREATE VIEW t AS SELECT i AS n FROM {}", series(100)));
    assert_eq!(sandbox.run("--key n --split rows:limit=30 --json").succeeds().json()["portions"], 4);
    sandbox.assert_copied();
}

#[test]
fn a_query_may_be_written_as_at_a_prompt() {
    for query in [
        "SELECT n FROM t WHERE n <= 3;\n",
        "-- the first three\nSELECT n FROM t WHERE n <= 3 -- no more",
        "SELECT n FROM t WHERE n <= 3; -- done",
        "WITH few AS (SELECT * FROM t ORDER BY n LIMIT 3) SELECT n, ';' AS mark FROM few",
        "SELECT a.n, b.v FROM t a JOIN t b ON b.n = a.n + 7",
    ] {
        let sandbox = Sandbox::new(&numbered(10));
        sandbox
            .command("run source.db --to out --key n --split rows:limit=2")
            .arg(&format!("--query={query}"))
            .succeeds();
        sandbox.out.assert_holds(1..=3);
    }
}

#[test]
fn a_query_keeps_its_own_order_in_one_portion() {
    let sandbox = Sandbox::new(&numbered(4));
    sandbox.command("run source.db --to out --query 'SELECT n FROM t ORDER BY n DESC'").succeeds();
    assert_eq!(sandbox.out.numbers(), [4, 3, 2, 1]);
}

#[test]
fn a_query_file_is_not_needed_to_resume() {
    let sandbox = Sandbox::new(&numbered(10));
    sandbox.write("few.sql", "SELECT n, upper(v) AS loud FROM t");
    sandbox.command("plan source.db --query-file few.sql --where n=2 --to out").succeeds();
    fs::remove_file(sandbox.path("few.sql")).unwrap();
    sandbox.resume().succeeds();
    assert_eq!(sandbox.out.rows(), [row(["2", "ROW 2"])]);
}

#[test]
fn odd_names_stay_names() {
    let sandbox = Sandbox::new(
        r#"CREATE TABLE "my ""odd"" t.able"(n INT, "select" TEXT, "a,b" INT, "q""uo'te" INT, "größe ?1" INT,
                                            PRIMARY KEY ("select", "q""uo'te")) WITHOUT ROWID;
           INSERT INTO "my ""odd"" t.able" VALUES (1, 'a', 3, 1, 1), (2, 'a', 2, 2, 1), (3, 'b', 1, 1, 1)"#,
    );
    for format in FORMATS {
        let options = r#"--table 'my "odd" t.able' --order-by '"a,b"' --split rows:limit=2"#;
        sandbox.command(&format!("run source.db {options} --format {format} --to {format}")).succeeds();
        assert_eq!(sandbox.folder(format).numbers(), [3, 2, 1]);
        assert_eq!(sandbox.folder(format).tables()[0].columns, ["n", "select", "a,b", "q\"uo'te", "größe ?1"]);
    }
}

#[test]
fn odd_paths_stay_paths() {
    let sandbox = Sandbox::new(&numbered(3));
    fs::rename(sandbox.path("source.db"), sandbox.path("file:ü #1?mode=memory")).unwrap();
    sandbox.command("run 'file:ü #1?mode=memory' --table t --to 'new/a b%20?'").succeeds();
    sandbox.folder("new/a b%20?").assert_holds(1..=3);
}

#[test]
fn generated_and_added_columns_are_read() {
    let sandbox = Sandbox::new(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, twice INT AS (n * 2), thrice INT AS (n * 3) STORED);
         INSERT INTO t VALUES (5); ALTER TABLE t ADD later TEXT DEFAULT 'x'",
    );
    sandbox.run("").succeeds();
    assert_eq!(sandbox.out.rows(), [row(["5", "10", "15", "x"])]);
}

#[test]
fn a_table_of_1500_columns_is_read() {
    let columns: String = (1..1500).map(|column| format!(", c{column} INT DEFAULT {column}")).collect();
    let sandbox = Sandbox::new(&format!("CREATE TABLE t(n INTEGER PRIMARY KEY{columns}); INSERT INTO t(n) VALUES (0)"));
    sandbox.run("").succeeds();
    assert_eq!(sandbox.out.rows(), [(0..1500).map(|value| Some(value.to_string())).collect::<Row>()]);
}

#[test]
fn a_database_in_utf16_is_read() {
    let sandbox = Sandbox::new(
        "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t(k TEXT PRIMARY KEY, n INT) WITHOUT ROWID;
         INSERT INTO t VALUES ('a', 1), ('ü', 2), ('Ā', 3), ('😀', 4), ('\u{ffee}', 5)",
    );
    sandbox.run("--split rows:limit=2").succeeds();
    sandbox.assert_copied();
    assert!(sandbox.out.rows().contains(&row(["😀", "4"])));
}

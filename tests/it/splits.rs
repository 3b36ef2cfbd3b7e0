//! The default split, `rows`, and `--order-by`.

use crate::harness::*;

fn rows_per_file(sql: &str, options: &str) -> Vec<usize> {
    let sandbox = Sandbox::new(sql);
    sandbox.run(options).succeeds();
    sandbox.assert_copied();
    sandbox.out.rows_per_file()
}

/// Column `g` has ties and NULLs, and no index.
fn grouped(rows: i64) -> String {
    let rows = series(rows);
    format!("CREATE TABLE t(n INTEGER PRIMARY KEY, g INT); INSERT INTO t SELECT i, nullif(i * 7 % 5, 2) FROM {rows};")
}

#[test]
fn a_small_table_is_one_portion_by_default() {
    assert_eq!(rows_per_file(&numbered(5000), ""), [5000]);
}

#[test]
fn every_portion_but_the_last_has_exactly_the_limit() {
    assert_eq!(rows_per_file(&numbered(4900), "--split rows:limit=900"), [900, 900, 900, 900, 900, 400]);
}

#[test]
fn a_whole_multiple_of_the_limit_leaves_no_empty_portion() {
    let sandbox = Sandbox::new(&numbered(1800));
    assert_eq!(sandbox.run("--split rows:limit=900 --json").succeeds().json()["portions"], 2);
    assert_eq!(sandbox.out.rows_per_file(), [900, 900]);
}

#[test]
fn the_limit_counts_only_the_selected_rows() {
    let sandbox = Sandbox::new(&numbered(100));
    sandbox.run("--split rows:limit=20 --where 'n % 2 = 0 OR n = 1'").succeeds();
    assert_eq!(sandbox.out.rows_per_file(), [20, 20, 11]);
    sandbox.out.assert_holds((1..=100).filter(|n| n % 2 == 0 || *n == 1));
}

#[test]
fn without_a_key_the_files_roll_at_the_limit() {
    let view = format!("CREATE VIEW t AS SELECT i % 10 AS n FROM {}", series(250));
    assert_eq!(rows_per_file(&view, "--split rows:limit=100"), [100, 100, 50]);
}

#[test]
fn whole_values_are_packed_while_they_fit() {
    let sandbox = Sandbox::new(&column_of("TEXT", "'c', 'a', NULL, 'b', 'b', 'd', 'c', 'c', 'e'"));
    let portions = sandbox.portions("--split rows:limit=4,field=v");
    assert_eq!(portions, ["before c: 2 3 4 5", "from c: 1 6 7 8", "from e: 9"]);
}

#[test]
fn a_value_over_the_limit_is_cut_by_the_key() {
    let sandbox =
        Sandbox::new(&column_of("TEXT COLLATE NOCASE", "'b', 'B', 'a', 'b', 'B', 'b', 'c', NULL, NULL, NULL"));
    sandbox.run("--split rows:limit=2,field=v").succeeds();
    assert_eq!(sandbox.out.numbers_per_file(), [[8, 9], [3, 10], [1, 2], [4, 5], [6, 7]]);
}

#[test]
fn without_a_key_a_value_over_the_limit_is_one_portion_and_a_warning() {
    let sandbox = Sandbox::new(&format!("CREATE VIEW t AS SELECT i AS n, i BETWEEN 2 AND 6 AS v FROM {}", series(7)));
    sandbox.run("--split rows:limit=3,field=v").succeeds().says("alone has 5 rows").says("--key");
    assert_eq!(sandbox.out.rows_per_file(), [2, 5]);
}

#[test]
fn order_by_sorts_across_the_files_of_a_rows_split() {
    for index in ["", "CREATE INDEX by_g ON t(g)"] {
        let sandbox = Sandbox::new(&(grouped(100) + index));
        sandbox.run("--split rows:limit=15 --order-by g").succeeds();
        assert_eq!(sandbox.out.numbers(), sandbox.source.numbers("SELECT n FROM t ORDER BY g, n"));
        assert_eq!(sandbox.out.rows_per_file(), [15, 15, 15, 15, 15, 15, 10]);
    }
}

#[test]
fn order_by_sorts_a_keyless_source_across_its_files() {
    let sandbox = Sandbox::new(&format!("CREATE VIEW t AS SELECT i * 37 % 101 AS n FROM {}", series(100)));
    sandbox.run("--split rows:limit=30 --order-by n").succeeds();
    assert_eq!(sandbox.out.numbers(), Vec::from_iter(1..=100));
    assert_eq!(sandbox.out.rows_per_file(), [30, 30, 30, 10]);
}

#[test]
fn order_by_sorts_inside_each_file_of_the_default_split() {
    let sandbox = Sandbox::new(&grouped(110_000));
    sandbox.run("--order-by g").succeeds();
    sandbox.assert_copied();
    assert!(sandbox.out.parts().len() > 1);
    assert!(sandbox.out.tables().into_iter().all(|table| table.column("g").is_sorted()));
}

#[test]
fn order_by_follows_the_collation_of_a_column_that_is_not_written() {
    let sandbox = Sandbox::new(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE);
         INSERT INTO t VALUES (1, 'b'), (2, 'C'), (3, 'a'), (4, 'B'), (5, 'A')",
    );
    sandbox.run("--split rows:limit=3 --order-by name --columns n").succeeds();
    assert_eq!(sandbox.out.rows(), ["3", "5", "1", "4", "2"].map(|n| row([n])));
}

#[test]
fn random_tables_come_out_in_the_source_s_own_order() {
    const VALUES: [&str; 14] = [
        "NULL",
        "0",
        "-1",
        "1.0",
        "1.5",
        "9223372036854775807",
        "1e999",
        "''",
        "'1'",
        "'a'",
        "'A'",
        "'a '",
        "x''",
        "x'61'",
    ];
    const TYPES: [&str; 7] = ["", "INT", "REAL", "NUMERIC", "TEXT", "TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"];
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pick = |choices: &[&'static str]| *random.choice(choices).unwrap();
        let rows: Vec<_> = (1..=40).map(|n| format!("({n}, {}, {})", pick(&VALUES), pick(&VALUES))).collect();
        let (a, b, index) = (pick(&TYPES), pick(&TYPES), pick(&["", "CREATE INDEX i ON t(a, b)"]));
        let sql = format!(
            "CREATE TABLE t(n INTEGER PRIMARY KEY, a {a}, b {b}); INSERT INTO t VALUES {}; {index}",
            rows.join(",")
        );
        let sandbox = Sandbox::new(&sql);
        sandbox.run(&format!("--order-by a,b --split rows:limit={}", pick(&["3", "7", "11"]))).succeeds();
        assert_eq!(sandbox.out.numbers(), sandbox.source.numbers("SELECT n FROM t ORDER BY a, b, n"), "{sql}");
    }
}

//! Portions are disjoint and cover the table, whatever its key (promise 2).

use crate::harness::*;

/// `values` gives the columns after `n` from the row's number `i`.
fn table(definition: &str, values: &str, rows: i64) -> Sandbox {
    Sandbox::new(&format!("CREATE TABLE t{definition}; INSERT INTO t SELECT i, {values} FROM {}", series(rows)))
}

/// Under a `rows` split, and under the default split at a size that it cuts.
#[track_caller]
fn assert_covered(definition: &str, values: &str) {
    let small = table(definition, values, 100);
    small.run("--split rows:limit=7").succeeds();
    small.assert_copied();
    assert_eq!(small.out.rows_per_file(), [vec![7; 14], vec![2]].concat());

    let large = table(definition, values, 110_000);
    assert!(large.run("--columns n --json").succeeds().json()["portions"].as_u64() > Some(1));
    large.out.assert_holds(1..=110_000);
}

#[test]
fn integer_keys_at_both_extremes_are_covered() {
    let key = "iif(i % 2, 9223372036854775807 - i / 2, -9223372036854775808 + (i / 2 - 1))";
    assert_covered("(n INT, k INTEGER PRIMARY KEY)", key);
}

#[test]
fn text_keys_with_quotes_nuls_and_broken_utf8_are_covered() {
    let key =
        "printf('%06d', i / 4) || CASE i % 4 WHEN 0 THEN '''' WHEN 1 THEN char(0, 97) WHEN 2 THEN x'ff' ELSE '😀' END";
    assert_covered("(n INT, k TEXT PRIMARY KEY) WITHOUT ROWID", key);
}

#[test]
fn blob_keys_are_covered() {
    assert_covered("(n INT, k BLOB PRIMARY KEY) WITHOUT ROWID", "CAST(x'00' || i AS BLOB)");
}

#[test]
fn float_keys_that_differ_in_their_last_bit_are_covered() {
    let key = "CASE i WHEN 1 THEN -1e999 WHEN 8 THEN 1e999 ELSE 1 + i / 4503599627370496.0 END";
    assert_covered("(n INT, k REAL PRIMARY KEY) WITHOUT ROWID", key);
}

#[test]
fn keys_of_mixed_storage_classes_are_covered() {
    let key = "CASE i % 4 WHEN 0 THEN i WHEN 1 THEN i + 0.1 WHEN 2 THEN '' || i ELSE CAST(i AS BLOB) END";
    assert_covered("(n INT, k PRIMARY KEY) WITHOUT ROWID", key);
}

#[test]
fn keys_under_a_case_blind_collation_are_covered() {
    assert_covered(
        "(n INT, k TEXT COLLATE NOCASE PRIMARY KEY) WITHOUT ROWID",
        "char(65 + i % 26 + i / 26 % 2 * 32) || i",
    );
}

#[test]
fn a_key_whose_index_has_another_collation_than_its_column_is_covered() {
    let values = "iif(i % 2, 'k', 'K') || (i / 2)";
    assert_covered("(n INT, k TEXT NOT NULL COLLATE NOCASE, PRIMARY KEY (k COLLATE BINARY))", values);
}

#[test]
fn keys_of_several_columns_with_a_tied_first_one_are_covered() {
    assert_covered(
        "(n INT, a TEXT, b INT, c DATE, PRIMARY KEY (a, b, c)) WITHOUT ROWID",
        "'same', i / 3, '2024-01-0' || (i % 3 + 1)",
    );
}

#[test]
fn keys_that_descend_are_covered() {
    assert_covered("(n INT, a INT, b INT, PRIMARY KEY (a DESC, b)) WITHOUT ROWID", "i / 10, i % 10");
}

#[test]
fn keys_in_no_relation_to_the_rows_places_are_covered() {
    assert_covered("(n INT, k TEXT NOT NULL UNIQUE)", "printf('%08x', i * 2654435761 % 4294967296)");
}

#[test]
fn null_keys_land_in_exactly_one_portion() {
    assert_covered("(n INT, k TEXT PRIMARY KEY)", "iif(i % 3, 'k' || i, NULL)");
}

#[test]
fn a_table_with_no_key_is_covered() {
    assert_covered("(n INT, v TEXT)", "'same'");
}

#[test]
fn columns_that_hide_the_rowid_are_not_taken_for_it() {
    assert_covered("(n INT, rowid INT, OID TEXT)", "i % 2, NULL");
}

#[test]
fn a_table_with_neither_key_nor_rowid_is_one_portion_and_the_cure_is_named() {
    let sandbox = table("(n INT, rowid INT, oid INT, _rowid_ INT)", "1, NULL, 1", 110_000);
    sandbox.run("--columns n").succeeds().says("--key");
    assert_eq!(sandbox.status()["portions"], 1);
    sandbox.assert_copied();
}

#[test]
fn a_declared_key_with_nulls_and_ties_loses_nothing() {
    let sandbox = table("(n INT, a INT, b TEXT)", "nullif(i % 4, 0), nullif(i % 5, 0)", 200);
    sandbox.run("--key a,b --split rows:limit=7").succeeds();
    sandbox.assert_copied();
}

#[test]
fn values_that_appear_after_planning_have_a_portion() {
    let sandbox = table("(n INT, k TEXT PRIMARY KEY)", "'k' || i", 100);
    sandbox.plan("--split rows:limit=10").succeeds();
    sandbox.source.execute("INSERT INTO t VALUES (101, ''), (102, 'k55x'), (103, 'zz'), (104, NULL), (105, x'00')");
    sandbox.resume().succeeds();
    sandbox.out.assert_holds(1..=105);
}

#[test]
fn skewed_keys_give_even_default_portions() {
    let far_clusters = "CASE WHEN i <= 1000 THEN i - (1 << 62) WHEN i > 299000 THEN i << 40 ELSE i END";
    for (definition, key) in [
        ("(n INT, k INTEGER PRIMARY KEY)", far_clusters),
        ("(n INT, k INTEGER PRIMARY KEY)", "i * i * i"),
        // Here and below, the keys at both ends give no hint of the crowd between them.
        ("(n INT, k INTEGER PRIMARY KEY)", "iif(i % 1000, i, (i - 150000) << 40)"),
        (
            "(n INT, k TEXT PRIMARY KEY) WITHOUT ROWID",
            "iif(i % 100, 'customer-' || printf('%09d', i), char(33 + i / 100 % 90) || i)",
        ),
    ] {
        let sandbox = table(definition, key, 300_000);
        sandbox.run("--columns n").succeeds();
        let rows: Vec<i64> = sandbox.out.state("SELECT rows FROM portion");
        let mean = 300_000 / rows.len() as i64;
        assert_eq!(rows.iter().sum::<i64>(), 300_000);
        assert!(rows.len() >= 3 && rows.iter().all(|&rows| rows < 2 * mean), "{key}: {rows:?}");
    }
}

//! The `size` split.

use crate::harness::*;

const LIMIT: u64 = 150_000;
const TARGETS: [&str; 8] = [
    "parquet",
    "parquet --compression zstd",
    "parquet --compression none",
    "csv",
    "csv --compression gzip",
    "tsv",
    "jsonl",
    "jsonl --compression zstd",
];

/// Some columns compress well and some hardly at all.
fn orders(key: &str) -> Sandbox {
    Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER {key}, day DATE, status TEXT, price DECIMAL(9,2), note TEXT);
         INSERT INTO t SELECT i, date('2020-01-01', (i * 7919 % 1000) || ' days'), 'status ' || (i * i % 7),
             i * i * 31 % 999983 / 100.0, printf('note %x %x', i * i * 7919 % 2147483647, i * i * i % 1000000007)
         FROM {}",
        series(30_000)
    ))
}

fn assert_near_the_limit(sandbox: &Sandbox, options: &str) {
    for target in TARGETS {
        sandbox.run(&format!("--restart --format {target} --split size:limit={LIMIT}{options}")).succeeds();
        let sizes = sandbox.out.state::<u64>("SELECT bytes FROM package ORDER BY portion_id, number");
        let (last, full) = sizes.split_last().unwrap();
        let are_near = full.iter().all(|size| size.abs_diff(LIMIT) <= LIMIT * 15 / 100);
        assert!(full.len() > 1 && are_near && *last <= LIMIT * 115 / 100, "{target}: {sizes:?}");
    }
    sandbox.assert_copied();
}

#[test]
fn files_are_near_the_limit_in_every_format() {
    assert_near_the_limit(&orders("PRIMARY KEY"), "");
}

#[test]
fn files_of_whole_values_are_near_the_limit() {
    assert_near_the_limit(&orders("PRIMARY KEY"), ",field=day");
}

#[test]
fn without_a_key_files_roll_near_the_limit() {
    assert_near_the_limit(&orders(""), "");
}

#[test]
fn a_selection_of_the_first_rows_is_measured_like_a_whole_table() {
    let sandbox = orders("PRIMARY KEY");
    sandbox.source.execute(&format!("INSERT INTO t(n) SELECT 30000 + i FROM {}", series(100_000)));
    sandbox.run(&format!("--select n<=30000 --split size:limit={LIMIT}")).succeeds();
    let sizes = sandbox.out.state::<u64>("SELECT bytes FROM package ORDER BY portion_id");
    assert!(sizes[..sizes.len() - 1].iter().all(|size| size.abs_diff(LIMIT) <= LIMIT * 15 / 100), "{sizes:?}");
}

#[test]
fn a_limit_below_one_row_gives_each_row_a_file() {
    let sandbox = Sandbox::new(&numbered(3));
    sandbox.run("--split size:limit=1").succeeds();
    assert_eq!(sandbox.out.rows_per_file(), [1, 1, 1]);
}

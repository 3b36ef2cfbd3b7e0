//! Values that their column's type can't hold.

use crate::harness::*;

const ROWS: i64 = 6000;
/// Within and beyond the rows that planning samples.
const EARLY: i64 = 2;
const LATE: i64 = 5500;
const JOB: &str = "--split rows:limit=1000 --jobs 2";

fn with_misfit_at(n: i64) -> Sandbox {
    let rows = series(ROWS);
    Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, qty INT); INSERT INTO t SELECT i, iif(i = {n}, 'n/a', i) FROM {rows}"
    ))
}

#[track_caller]
fn assert_quantities(sandbox: &Sandbox, misfit: i64, written: Option<&str>) {
    sandbox.assert_copied();
    let expected = (1..=ROWS).map(|n| if n == misfit { written.map(String::from) } else { Some(n.to_string()) });
    assert!(sandbox.out.column("qty").into_iter().eq(expected));
}

#[test]
fn a_misfit_makes_its_column_text_in_every_file_with_one_message() {
    for misfit in [EARLY, LATE] {
        for format in FORMATS {
            let sandbox = with_misfit_at(misfit);
            let outcome = sandbox.run(&format!("{JOB} --format {format}")).succeeds().says("qty");
            assert_eq!(format!("{}{}", outcome.stdout, outcome.stderr).matches("n/a").count(), 1, "{outcome}");
            assert_quantities(&sandbox, misfit, Some("n/a"));
            assert_eq!(sandbox.out.schema(), ["n int64", "qty text"]);
            assert!(format != "jsonl" || sandbox.out.text().starts_with(r#"{"n":1,"qty":"1"}"#));
        }
    }
}

#[test]
fn only_a_late_misfit_in_a_typed_format_redoes_done_portions() {
    for (misfit, format, attempts) in [(EARLY, "parquet", 1), (LATE, "csv", 1), (LATE, "tsv", 1), (LATE, "jsonl", 2)] {
        let sandbox = with_misfit_at(misfit);
        sandbox.run(&format!("--split rows:limit=1000 --jobs 1 --format {format}")).succeeds();
        assert_eq!(sandbox.out.state::<i64>("SELECT attempts FROM portion WHERE id < 6"), [attempts; 5], "{format}");
    }
}

#[test]
fn late_misfits_in_several_columns_all_become_text() {
    let sandbox = with_misfit_at(LATE);
    sandbox
        .source
        .execute("ALTER TABLE t ADD day DATE DEFAULT '2024-01-31'; UPDATE t SET day = '0000-00-00' WHERE n = 4200");
    sandbox.run(JOB).succeeds().says("0000-00-00").says("n/a");
    assert_quantities(&sandbox, LATE, Some("n/a"));
    assert_eq!(sandbox.out.column("day")[4198..4200], row(["2024-01-31", "0000-00-00"]));
    assert_peers_read([&sandbox.out]);
}

#[test]
fn on_misfit_null_keeps_the_type_and_counts_the_values() {
    for misfit in [EARLY, LATE] {
        for format in ["parquet", "csv"] {
            let sandbox = with_misfit_at(misfit);
            sandbox.run(&format!("{JOB} --on-misfit null --format {format}")).succeeds().says("1 value").says("NULL");
            assert_quantities(&sandbox, misfit, None);
            assert_eq!(sandbox.out.schema(), ["n int64", "qty int64"]);
        }
    }
}

#[test]
fn on_misfit_fail_fails_only_that_portion() {
    for (misfit, portion) in [(EARLY, 1), (LATE, 6)] {
        for format in ["parquet", "csv"] {
            let sandbox = with_misfit_at(misfit);
            sandbox.run(&format!("{JOB} --on-misfit fail --format {format}")).exits(1).says("qty").says("n/a");
            assert_eq!(sandbox.out.portions("failed"), [portion]);
            assert_eq!(sandbox.out.rows().len(), 5000);
        }
    }
}

#[test]
fn no_value_is_rounded_or_cut_to_fit() {
    for (declared, value, written) in [
        ("INT", "8.5", "8.5"),
        ("INT", "x'ff00'", r"\xff00"),
        ("DECIMAL(5,2)", "1.005", "1.005"),
        ("DECIMAL(5,2)", "1000", "1000"),
        ("BOOLEAN", "2", "2"),
        ("DATE", "'2023-02-29'", "2023-02-29"),
        ("DATE", "'2024-01-01 10:00:00'", "2024-01-01 10:00:00"),
        ("DATETIME", "'2024-01-01 10:00:00+02:00'", "2024-01-01 10:00:00+02:00"),
        ("DATETIME", "'2024-01-01 10:00:00.123456789'", "2024-01-01 10:00:00.123456789"),
        ("DATETIME", "1700000000", "1700000000"),
        ("TEXT", "CAST(x'61ff' AS TEXT)", r"\x61ff"),
    ] {
        let sandbox = Sandbox::new(&format!("CREATE TABLE t(v {declared}); INSERT INTO t VALUES ({value})"));
        sandbox.run("").succeeds().says("\"v\"");
        assert_eq!(sandbox.out.column("v"), row([written]), "{declared}");
    }
}

#[cfg(feature = "test-hooks")]
#[test]
fn a_kill_while_a_column_becomes_text_never_mixes_the_schemas() {
    let sandbox = with_misfit_at(LATE);
    for point in ["widened", "portion", "renamed", "committed"] {
        sandbox.run(JOB).killed_at(point, 1);
        let tables = sandbox.out.tables();
        assert!(tables.iter().all(|table| table.types == tables[0].types), "after a kill at {point}");
    }
    sandbox.resume().succeeds();
    assert_quantities(&sandbox, LATE, Some("n/a"));
    assert_eq!(sandbox.out.schema(), ["n int64", "qty text"]);
}

//! Composites, shared scans, and what `plan` says of them.

use crate::harness::*;

const BY_MONTH: &str = "--split time:field=day,unit=month";

/// The rows go round the days from 2024-01-01 on.
fn dated(rows: i64, days: i64) -> Sandbox {
    Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, day DATE);
         INSERT INTO t SELECT i, date('2024-01-01', (i % {days}) || ' days') FROM {}",
        series(rows)
    ))
}

/// Portions, statements and scans.
fn costs(sandbox: &Sandbox, options: &str) -> [u64; 3] {
    let plan = sandbox.plan(&format!("--restart --json {options}")).succeeds().json();
    ["portions", "statements", "scans"].map(|key| plan[key].as_u64().unwrap())
}

#[test]
fn a_plan_shows_labels_estimates_and_scans_and_extracts_nothing() {
    let sandbox = dated(6000, 60);
    let shown = sandbox.plan(&format!("{BY_MONTH} --jobs 1")).succeeds().never_says("SELECT").never_says("note:");
    let lines: Vec<String> =
        shown.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[1..4], ["1 3,100 2024-01", "2 2,900 2024-02", "3 0 rest"]);
    assert_eq!(lines[4], "3 portions of about 6,000 rows, read by 1 statement in 1 scan of the source");
    assert!(sandbox.out.parts().is_empty());
}

#[test]
fn a_plan_shows_each_portion_s_sql_on_request() {
    let shown = dated(60, 60).plan(&format!("{BY_MONTH} --select n>5 --sql")).succeeds();
    shown.says(r#"WHERE "n" > 5 AND "day" >= '2024-02-01' AND "day" < '2024-03-01'"#);
}

#[test]
fn a_plan_says_when_a_split_is_uneven_or_leaves_rows_out() {
    let sandbox = dated(3300, 33);
    sandbox.plan(BY_MONTH).succeeds().says("uneven: \"2024-01\" has 94% of the rows").never_says("left out");
    let february = format!("--restart {BY_MONTH},from=2024-02,to=2024-02");
    sandbox.plan(&february).succeeds().says("left out: 3,100 rows").never_says("uneven");
}

#[test]
fn portions_share_scans_unless_an_index_serves_them() {
    let sandbox = dated(5000, 366);
    assert_eq!(costs(&sandbox, &format!("{BY_MONTH} --jobs 2")), [13, 2, 2]);
    assert_eq!(costs(&sandbox, &format!("{BY_MONTH} --jobs 2 --split rows:limit=1000")), [65, 5, 1]);
    sandbox.source.execute("CREATE INDEX by_day ON t(day)");
    assert_eq!(costs(&sandbox, BY_MONTH), [13, 13, 1]);
}

#[test]
fn a_composite_is_the_product_of_its_splits_with_the_first_outermost() {
    let sandbox = dated(6, 3);
    let portions =
        sandbox.portions("--split time:field=day,unit=day,from=2024-01-01,to=2024-01-02 --split rows:limit=3");
    let expected =
        ["2024-01-01 / before 4: 3", "2024-01-01 / from 4: 6", "2024-01-02 / before 4: 1", "2024-01-02 / from 4: 4"];
    assert_eq!(portions, expected);
    let splits = "--split rows:limit=100 --split time:field=day,unit=day,start=99,end=0";
    assert_eq!(costs(&dated(1000, 100), splits)[0], 1000);
}

#[test]
fn a_bundle_of_thousands_of_portions_needs_few_open_files() {
    let sandbox = dated(20_000, 2000);
    let options = "--split time:field=day,unit=day --format csv --jobs 1 --memory 1MB";
    assert_eq!(costs(&sandbox, options), [2001, 1, 1]);
    sandbox.run(options).open_files_limit(32).succeeds();
    sandbox.assert_copied();
    assert_eq!(sandbox.out.rows_per_file(), [10; 2000]);
}

#[test]
fn over_a_million_portions_are_refused_with_their_factors() {
    let sandbox = dated(2000, 1000);
    let composite = sandbox.run("--split rows:limit=1 --split time:field=day,unit=day").gets_refused();
    composite.says("over 1,000,000 portions: 2,000 by rows times 1,001 by day");
    sandbox.run("--split time:field=day,unit=day,from=1000,to=8999").gets_refused().says("2,921,940 by the window");
    assert!(sandbox.out.names().is_empty());
}

//! What `auto` plans, on a table and on a query with variables alike.

use std::time::{Duration, Instant};

use super::*;

/// Runs a job on both, and compares each portion's rows and sub-portions.
#[track_caller]
fn assert_plan(sandbox: &Sandbox, options: &str, rows: &[Vec<i64>], subs: &[Vec<String>], most_at_once: i64) {
    let by_variable = options.replace("=day,", "=0CALDAY,").replace("=type,", "=/DVD/DM_MATTYPE,");
    let by_variable = by_variable.replace("unit=0CALDAY", "unit=day").replace("type=", "/DVD/DM_MATTYPE=");
    for job in [sandbox.run(options), sandbox.query(&format!("{VARIABLES} {by_variable}"))] {
        job.arg("--restart").succeeds();
        sandbox.out.assert_complete();
        assert_eq!(sandbox.out.numbers_per_portion(), rows);
        assert_eq!(sandbox.sub_portions(), subs);
        assert_eq!(sandbox.out.state::<i64>("SELECT count(*) FROM sub_portion WHERE status <> 'done'"), [0]);
        assert!(sandbox.out.state::<i64>("SELECT count(DISTINCT worker) FROM attempt")[0] <= most_at_once);
    }
}

fn numbers(days: &[i64], types: &[i64]) -> Vec<i64> {
    days.iter().flat_map(|day| types.iter().map(move |kind| 10 * day + kind)).collect()
}

fn dates(days: &[i64]) -> Vec<String> {
    days.iter().map(|day| format!("2005-01-{day:02}")).collect()
}

const ALL_TYPES: &[i64] = &[1, 2, 3, 4, 5];

fn a_selection_stays_whole_in_each_sub_portion(engine: Engine) {
    let runs = [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]];
    let options = "--select type=SERVICES --select 'type=TRADING GOODS' --split auto:field=day,portions=2";
    let (rows, subs) = (runs.map(|days| numbers(&days, &[4, 5])), runs.map(|days| dates(&days)));
    assert_plan(&sales(engine, 10), options, &rows, &subs, 2);
}

fn the_field_with_the_most_values_is_cut_and_is_outermost(engine: Engine) {
    let (sandbox, runs) = (sales(engine, 10), [[1, 2], [3, 4], [5, 6], [7, 8], [9, 10]]);
    let subs =
        runs.map(|days| dates(&days).iter().flat_map(|day| TYPES.map(|name| format!("{day}, {name}"))).collect());
    for fields in ["field=day,field=type", "field=type,field=day"] {
        let rows = runs.map(|days| numbers(&days, ALL_TYPES));
        assert_plan(&sandbox, &format!("--split auto:{fields},portions=5"), &rows, &subs, 5);
    }
}

fn a_portion_of_single_values_is_not_divided(engine: Engine) {
    let options = "--split time:field=day,unit=day,from=2005-01-01,to=2005-01-03 --split auto:field=type,portions=5";
    let rows: Vec<_> = numbers(&[1, 2, 3], ALL_TYPES).into_iter().map(|n| vec![n]).collect();
    assert_plan(&sales(engine, 10), &format!("{options} --jobs 5"), &rows, &vec![vec![]; 15], 5);
}

fn runs_differ_by_one_value_at_most_with_the_longer_first(engine: Engine) {
    let days: Vec<i64> = (1..=23).collect();
    let runs = || days[..9].chunks(3).chain(days[9..].chunks(2));
    let (rows, subs): (Vec<_>, Vec<_>) = runs().map(|days| (numbers(days, ALL_TYPES), dates(days))).unzip();
    assert_plan(&sales(engine, 23), "--split auto:field=day,portions=10 --jobs 3", &rows, &subs, 3);
}

fn null_and_values_that_come_after_the_plan_have_a_home(engine: Engine) {
    let sandbox = sales(engine, 3);
    sandbox.source.execute("INSERT INTO sales VALUES (1, NULL, 'SERVICES'), (2, '2005-01-01', NULL)");
    let job = "--query-file query.sql --to out --split auto:field=day,field=type,portions=9";
    sandbox.command(&format!("plan '{}' {job} {VARIABLES}", sandbox.source.url())).succeeds();
    assert_eq!(sandbox.sub_portions().iter().map(Vec::len).collect::<Vec<_>>(), [4; 6]);
    sandbox.source.execute("INSERT INTO sales VALUES (3, '2004-01-01', 'A'), (4, '2006-01-01', 'Q'), (5, NULL, NULL)");
    sandbox.resume().succeeds();
    sandbox.out.assert_holds(sandbox.source.numbers("SELECT n FROM sales WHERE n < 1000"));
}

test_on!([Sqlite, Postgres, Mysql]:
    a_selection_stays_whole_in_each_sub_portion,
    the_field_with_the_most_values_is_cut_and_is_outermost,
    a_portion_of_single_values_is_not_divided,
    runs_differ_by_one_value_at_most_with_the_longer_first,
    null_and_values_that_come_after_the_plan_have_a_home,
);

#[test]
fn of_fields_with_as_many_values_the_first_is_cut() {
    let sandbox = sales(Engine::Sqlite, 5);
    assert_eq!(sandbox.portions("--split auto:field=type,field=day,portions=5")[3], "SERVICES: 14 24 34 44 54");
    assert_eq!(sandbox.portions("--split auto:field=day,field=type,portions=5")[3], "2005-01-04: 41 42 43 44 45");
}

#[test]
fn over_a_million_sub_portions_are_refused_before_they_are_built() {
    let sandbox = Sandbox::new(&format!("CREATE TABLE t AS SELECT i AS n, i AS a, i % 900 AS b FROM {}", series(2000)));
    let began = Instant::now();
    let refusal = sandbox.run("--split auto:field=n,field=a,field=b,portions=2").gets_refused();
    refusal.says("2,000 by n times 2,000 by a times 900 by b");
    sandbox.run("--split rows:limit=2,field=n --split auto:field=a,portions=2").gets_refused().says("over 1,000,000");
    assert!(began.elapsed() < Duration::from_secs(10));
    assert!(sandbox.out.names().is_empty());
}

//! The `time` split.

use crate::harness::*;

#[track_caller]
fn split(declared: &str, values: &str, options: &str) -> Vec<String> {
    Sandbox::new(&column_of(declared, values)).portions(&format!("--split time:field=v,{options}"))
}

#[test]
fn a_relative_window_includes_both_its_ends() {
    let days = "'2014-12-31', '2015-01-01', '2020-12-31', '2021-01-01'";
    let portions = split("DATE", days, "unit=year,start=10,end=5 --today 2025-06-15");
    assert_eq!(portions, ["2015: 2", "2016:", "2017:", "2018:", "2019:", "2020: 3"]);
    assert_eq!(split("DATE", days, "unit=day,start=0,end=-1 --today 2020-12-31"), ["2020-12-31: 3", "2021-01-01: 4"]);
}

#[test]
fn units_are_whole_calendar_units() {
    let days = "'2020-12-27', '2020-12-28', '2021-01-03', '2021-01-04', '2021-04-01'";
    for (unit, expected) in [
        ("day", &["2020-12-31:", "2021-01-01:"][..]),
        ("week", &["2020-W53: 2 3"]),
        ("month", &["2020-12: 1 2", "2021-01: 3 4"]),
        ("quarter", &["2020-Q4: 1 2", "2021-Q1: 3 4"]),
        ("year", &["2020: 1 2", "2021: 3 4 5"]),
    ] {
        assert_eq!(split("DATE", days, &format!("unit={unit},from=2020-12-31,to=2021-01-01")), expected);
    }
}

#[test]
fn a_window_s_ends_may_be_written_as_labels_are() {
    for (unit, label) in [("week", "2020-W53"), ("month", "2021-01"), ("quarter", "2021-Q1"), ("year", "2021")] {
        let portions = split("DATE", "'2021-01-03'", &format!("unit={unit},from={label},to={label}"));
        assert_eq!(portions, [format!("{label}: 1")]);
    }
}

#[test]
fn steps_count_from_the_start_and_the_last_may_be_short() {
    let days = "'2024-02-01', '2024-03-31', '2024-04-01', '2024-06-30', '2024-07-01'";
    let portions = split("DATE", days, "unit=month,step=2,from=2024-02,to=2024-06");
    assert_eq!(portions, ["2024-02..2024-03: 1 2", "2024-04..2024-05: 3", "2024-06: 4"]);
}

#[test]
fn a_window_says_what_it_left_out_and_rest_adds_that() {
    let sandbox = Sandbox::new(&column_of("DATE", "'2023-12-31', '2024-01-01', NULL, '2025-01-01'"));
    let window = "--split time:field=v,unit=year,from=2024,to=2024";
    sandbox.run(window).succeeds().says("left out: 3 rows with v outside 2024");
    assert_eq!(sandbox.out.parts(), ["part-0000001-0001-2024.parquet"]);
    assert_eq!(sandbox.portions(&format!("{window},rest=true")), ["2024: 2", "rest: 1 3 4"]);
}

#[test]
fn without_a_window_stray_dates_make_few_portions_and_the_rest_has_one() {
    let days = "'0001-01-01', '2024-01-15', '2024-03-15', '9999-12-31', NULL, 'never', '2024-13-01'";
    assert_eq!(split("DATE", days, "unit=month"), ["0001-01: 1", "2024-01: 2", "2024-03: 3", "rest: 4 5 6 7"]);
    assert_eq!(split("DATE", "NULL", "unit=month"), ["rest: 1"]);
}

#[test]
fn a_unit_that_gets_rows_after_planning_is_in_the_rest() {
    let sandbox = Sandbox::new(&column_of("DATE", "'2024-01-15', '2024-03-15'"));
    sandbox.plan("--split time:field=v,unit=month").succeeds();
    sandbox.source.execute("INSERT INTO t VALUES (3, '2024-02-15'), (4, '2024-04-01')");
    sandbox.resume().succeeds();
    assert_eq!(sandbox.out.numbers_per_portion(), [vec![1], vec![2], vec![3, 4]]);
}

#[test]
fn every_spelling_of_a_date_is_cut_at_the_same_place() {
    for (declared, values, format) in [
        ("TIMESTAMP", "'2023-12-31 23:59:59.999', '2024-01-01 00:00:00', NULL", ""),
        ("TEXT", "'2023-12-31T23:59:59Z', '2024-01-01T00:00:00Z', ''", ""),
        ("TEXT", "'2023-12', '2024-01', ''", ""),
        ("TEXT", "'20231231', '20240101', '00000000'", ""),
        ("INT", "20231231, 20240101, 0", ""),
        ("REAL", "20231231, 20240101, NULL", ""),
        ("TEXT", "'202312', '202401', '000000'", ""),
        ("INT", "202312, 202401, 0", ""),
        ("TEXT", "'2023', '2024', '0000'", ""),
        ("INT", "20231231235959, 20240101000000, 0", ""),
        ("INT", "1704067199, 1704067200, NULL", ",format=epoch"),
        ("REAL", "1704067199.5, 1704067200, NULL", ",format=epoch"),
        ("INT", "1704067199999, 1704067200000, NULL", ",format=epoch_ms"),
    ] {
        assert_eq!(
            split(declared, values, &format!("unit=year{format}")),
            ["2023: 1", "2024: 2", "rest: 3"],
            "{values}"
        );
    }
}

#[test]
fn a_zone_says_where_the_day_begins_even_when_the_clocks_change() {
    let moments = "'2024-03-30T22:59:59Z', '2024-03-30T23:00:00Z', '2024-03-31T21:59:59Z', '2024-03-31T22:00:00Z'";
    assert_eq!(split("TIMESTAMPTZ", moments, "unit=day"), ["2024-03-30: 1 2", "2024-03-31: 3 4", "rest:"]);
    let portions = split("TIMESTAMPTZ", moments, "unit=day,zone=Europe/Berlin");
    assert_eq!(portions, ["2024-03-30: 1", "2024-03-31: 2 3", "2024-04-01: 4", "rest:"]);
}

#[test]
fn what_can_t_be_cut_rightly_is_refused() {
    for (declared, values, options, words) in [
        ("TEXT", "'31.01.2024'", "unit=day", "sort as dates"),
        ("INT", "1704067200", "unit=day", "format=epoch"),
        ("TEXT", "'999999999', '1000000000'", "unit=day,format=epoch", "casts it"),
        ("TEXT", "'202401'", "unit=week", "larger unit"),
        ("TEXT", "'2024-01-31', '20240131'", "unit=year,from=2024,to=2024", "two ways"),
        ("TEXT", "'2024-01-31'", "unit=day,zone=Asia/Tokyo", "zone="),
        ("TEXT", "'2024-01-31 20:00', '2024-01-31T10:00'", "unit=day,zone=Asia/Tokyo", "spelt alike"),
        ("DATE", "NULL", "unit=day,zone=Europe/Berln", "Europe/Berlin"),
        ("DATE", "NULL", "unit=year,start=5,end=10", "start is the larger"),
        ("DATE", "NULL", "unit=day,from=01/02/2024,to=2024-12-31", "YYYY-MM-DD"),
        ("DATE", "NULL", "unit=year,start=2147483647,end=-2147483648,step=4000000000", "narrow it"),
    ] {
        let sandbox = Sandbox::new(&column_of(declared, values));
        sandbox.run(&format!("--split time:field=v,{options}")).gets_refused().says(words);
    }
}

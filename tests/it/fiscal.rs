//! The `fiscal` split, and T009B files.

use crate::harness::*;

const HEADER: &str = "PERIV,BDATJ,BUMON,BUTAG,POPER,RELJR\n";
const RETAIL_ENDS: [&str; 11] =
    ["02-25", "04-01", "04-29", "05-27", "07-01", "07-29", "08-26", "09-30", "10-28", "11-25", "12-30"];

#[track_caller]
fn split(declared: &str, values: &str, options: &str) -> Vec<String> {
    Sandbox::new(&column_of(declared, values)).portions(&format!("--split fiscal:field=v,{options}"))
}

/// The 4-5-4 year 2023, as variant Z1.
fn retail() -> String {
    let ends =
        RETAIL_ENDS.iter().zip(1..).map(|(end, period)| format!("Z1,2023,{},{period},0\n", end.replace('-', ",")));
    format!("{HEADER}Z1,2023,01,28,12,-1\n{}Z1,2023,12,31,12,0\nZ1,2024,02,03,12,-1\n", ends.collect::<String>())
}

fn with_file(days: &str, t009b: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new(&column_of("DATE", days));
    sandbox.write("t009b.csv", t009b);
    sandbox
}

fn listed(options: &str) -> String {
    format!("--split fiscal:field=v,variant=Z1,variants=t009b.csv,{options}")
}

#[test]
fn the_built_in_variants_number_their_periods_as_sap_does() {
    let calendar = ["K0", "K1", "K2", "K3", "K4"].map(|variant| [variant, "2024002", "2024010"]);
    let shifted = [["V3", "2023011", "2024007"], ["V6", "2023008", "2024004"], ["V9", "2024005", "2025001"]];
    for [variant, february, october] in calendar.into_iter().chain(shifted) {
        let portions = split("DATE", "'2024-02-29', '2024-10-01'", &format!("variant={variant},unit=period"));
        assert_eq!(portions, [format!("{february}: 1"), format!("{october}: 2"), "rest:".to_owned()]);
    }
}

#[test]
fn period_zero_goes_with_the_first_and_special_periods_with_the_last() {
    for declared in ["TEXT", "INT"] {
        let periods = "'2023011', '2023012', '2023013', '2023016', '2024000', '2024001', '2024002', '0000000'";
        let portions = split(declared, periods, "variant=K4,unit=period,from=012.2023,to=2024001");
        assert_eq!(portions, ["2023012: 2 3 4", "2024001: 5 6"]);
        assert_eq!(split(declared, periods, "variant=K4,unit=year"), ["2023: 1 2 3 4", "2024: 5 6 7", "rest: 8"]);
    }
}

#[test]
fn a_window_that_names_no_period_is_refused() {
    let sandbox = Sandbox::new(&column_of("DATE", "NULL"));
    for end in ["2024099", "2024-01", "202401"] {
        let split = format!("--split fiscal:field=v,variant=K4,from=2024001,to={end}");
        sandbox.run(&split).gets_refused().says("2024003 or 003.2024");
    }
}

#[test]
fn shifts_count_from_the_period_or_year_that_holds_today() {
    let days = "'2023-09-30', '2023-10-01', '2024-09-30', '2024-10-01'";
    let split =
        |declared, values, options| split(declared, values, &format!("variant=V9,{options} --today 2024-10-01"));
    assert_eq!(split("DATE", days, "unit=period,start=1,end=0"), ["2024012: 3", "2025001: 4"]);
    assert_eq!(split("DATE", days, "unit=year,start=1,end=1,rest=true"), ["2024: 2 3", "rest: 1 4"]);
    assert_eq!(split("INT", "2023, 2024, 2025", "unit=year,start=1,end=0"), ["2024: 2", "2025: 3"]);
}

#[test]
fn a_date_and_its_period_give_the_same_files() {
    let sandbox = Sandbox::new(&format!(
        "CREATE TABLE t AS SELECT i AS n, strftime('%Y%m%d', day) AS day, strftime('%Y0%m', day) AS period
         FROM (SELECT i, date('2022-11-01', i || ' days') AS day FROM {})",
        series(800)
    ));
    let [by_day, by_period] = ["day", "period"]
        .map(|field| sandbox.portions(&format!("--split fiscal:field={field},variant=K4,unit=period")));
    assert_eq!((by_day.len(), by_day), (28, by_period));
}

#[test]
fn a_week_calendar_ends_each_period_on_its_listed_day() {
    let ends = RETAIL_ENDS.map(|end| format!("'2023-{end}', date('2023-{end}','+1 day')")).join(", ");
    let sandbox = with_file(&format!("'2023-01-29', {ends}, '2024-02-03', '2023-01-28', '2024-02-04'"), retail());
    let expected: Vec<_> =
        (1..=12).map(|period| format!("2023{period:03}: {} {}", 2 * period - 1, 2 * period)).collect();
    assert_eq!(sandbox.portions(&listed("unit=period,from=2023001,to=2023012")), expected);
    assert_eq!(sandbox.portions(&listed("unit=year,from=2023,to=2023,rest=true"))[1], "rest: 25 26");
}

#[test]
fn rows_for_every_year_hold_in_leap_years_and_across_new_year() {
    let t009b = format!("{HEADER}Z1,0000,02,29,002,-1\nZ1,0000,08,15,001,0\nZ1,0000,12,31,002,0\n");
    let sandbox = with_file("'2023-02-28', '2023-03-01', '2023-08-16', '2024-02-29', '2024-03-01'", t009b);
    assert_eq!(
        sandbox.portions(&listed("unit=period")),
        ["2022002: 1", "2023001: 2", "2023002: 3 4", "2024001: 5", "rest:"]
    );
}

#[test]
fn a_year_that_the_file_lacks_is_an_error() {
    let sandbox = with_file("'2023-06-01', '2025-06-01'", retail());
    sandbox.run(&listed("unit=period")).gets_refused().says("the year 2025");
    for (unit, partial) in [("period", "2022012"), ("period", "2024001"), ("year", "2022"), ("year", "2024")] {
        let window = format!("unit={unit},from={partial},to={partial}");
        sandbox.run(&listed(&window)).gets_refused().says(&format!("does not cover all of {partial}"));
    }
}

#[test]
fn the_days_of_a_missing_year_go_to_neither_neighbour() {
    let halves = |year| format!("Z1,{year},6,30,1,0\nZ1,{year},12,31,2,0\n");
    let days = "'2020-12-31', '2021-01-01', '2021-12-31', '2022-01-01'";
    let sandbox = with_file(days, format!("{HEADER}{}{}", halves(2020), halves(2022)));
    assert_eq!(sandbox.portions(&listed("unit=period,from=2020002,to=2020002")), ["2020002: 1"]);
    assert_eq!(sandbox.portions(&listed("unit=period,from=2022001,to=2022001")), ["2022001: 4"]);
    assert_eq!(sandbox.portions(&listed("unit=year,from=2022,to=2022")), ["2022: 4"]);
    for period in ["2019002", "2021001", "2021002", "2023001"] {
        sandbox.run(&listed(&format!("unit=period,from={period},to={period} --restart"))).gets_refused().says(period);
    }
}

#[test]
fn a_shortened_year_has_empty_last_periods() {
    let t009b = format!("{HEADER}Z1,2023,6,30,1,0\nZ1,2023,12,31,1,+1\nZ1,2024,6,30,2,0\nZ1,2024,12,31,1,+1\n");
    let sandbox = with_file("'2023-06-30', '2023-07-01', '2024-06-30'", t009b);
    let portions = sandbox.portions(&listed("unit=period,from=2023,to=2024"));
    assert_eq!(portions, ["2023001: 1", "2023002:", "2024001: 2", "2024002: 3"]);
}

#[test]
fn exports_from_sap_and_spreadsheets_are_read_like_a_clean_file() {
    let clean = retail();
    let framed: String =
        clean.lines().map(|line| format!("| 100 |{} |\n{:-<40}\n", line.replace(',', " | "), "")).collect();
    let windows =
        format!("\u{feff}Table T009B\r\n\r\n{}", clean.to_lowercase().replace(',', "\t").replace('\n', "\r\n"));
    for bytes in [
        framed.replace("-1", "1-").into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("{clean};;\n{clean}").replace(',', ";").replace(";0\n", ";\n").replace("2023", "2.023").into_bytes(),
    ] {
        let sandbox = with_file("'2023-01-29', '2024-02-03'", bytes);
        assert_eq!(sandbox.portions(&listed("unit=period")), ["2023001: 1", "2023012: 2", "rest:"]);
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_cause() {
    for (right, wrong, words) in [
        ("RELJR", "SHIFT", "no column RELJR"),
        ("2023,04,01", "2023,13,01", "line 4: BUMON is \"13\""),
        ("01,28,12,-1", "01,28,12,0", "period 2023012 ends before 2023001"),
        ("Z1", "Z2", "choose from Z2"),
    ] {
        with_file("NULL", retail().replace(right, wrong)).run(&listed("unit=year")).gets_refused().says(words);
    }
}

//! `--select`, and SAP's range rows.

use crate::harness::*;

#[track_caller]
fn assert_selects(sandbox: &Sandbox, conditions: &[&str], expected: &[i64]) {
    let command = conditions.iter().fold(sandbox.run("--restart"), |command, own| command.arg("--select").arg(own));
    command.succeeds();
    assert_eq!(sandbox.out.numbers(), expected, "{conditions:?}");
}

#[test]
fn each_form_of_condition_selects_its_rows_and_exclusions_keep_null() {
    let sandbox = Sandbox::new(&column_of("INT", "10, 20, 30, 40, NULL"));
    for (condition, expected) in [
        ("v=20", &[2][..]),
        ("V == 20", &[2]),
        ("v=20..30", &[2, 3]),
        ("v>30", &[4]),
        ("v>=30", &[3, 4]),
        ("v<20", &[1]),
        ("v<=20", &[1, 2]),
        ("v=", &[5]),
        ("v!=20", &[1, 3, 4, 5]),
        ("v!=20..30", &[1, 4, 5]),
        ("v!~2*", &[1, 3, 4, 5]),
    ] {
        assert_selects(&sandbox, &[condition], expected);
    }
}

#[test]
fn inclusions_of_a_field_are_alternatives_and_fields_are_anded() {
    let sandbox = Sandbox::new(&column_of("INT", "10, 20, 30, 40, 50"));
    assert_selects(&sandbox, &["v=10", "n<5", "v>=30", "v!=40"], &[1, 3]);
}

#[test]
fn a_pattern_has_sap_s_wildcards_and_minds_letter_case() {
    let sandbox =
        Sandbox::new(&column_of("TEXT COLLATE NOCASE", "'ab', 'Ab', 'a%', 'a_', 'a*', 'a', 'aéc', 'a#', '[a]?'"));
    for (condition, expected) in [
        ("v~a*", &[1, 3, 4, 5, 6, 7, 8][..]),
        ("v~+b", &[1, 2]),
        ("v~a+c", &[7]),
        ("v~a%", &[3]),
        ("v~a_", &[4]),
        ("v~a#*", &[5]),
        ("v~a##", &[8]),
        ("v~[a]?", &[9]),
    ] {
        assert_selects(&sandbox, &[condition], expected);
    }
}

#[test]
fn every_option_of_a_range_row_includes_and_excludes() {
    let sandbox = Sandbox::new(&column_of("TEXT", "'a', 'b', 'c', 'd', NULL"));
    for (option, matching) in [
        ("'EQ'", &[2][..]),
        ("'NE'", &[1, 3, 4]),
        ("'GT'", &[3, 4]),
        ("'GE'", &[2, 3, 4]),
        ("'LT'", &[1]),
        ("'LE'", &[1, 2]),
        ("'BT', high = 'c'", &[2, 3]),
        ("'NB', high = 'c'", &[1, 4]),
        ("'CP'", &[2]),
        ("'NP'", &[1, 3, 4]),
    ] {
        for sign in ["I", "E"] {
            let row = format!("{{ field = 'v', sign = '{sign}', low = 'b', option = {option} }}");
            sandbox.write("job.toml", format!("[source]\nurl = 'source.db'\ntable = 't'\nselect = [{row}]"));
            sandbox.command("run job.toml --to out --restart").succeeds();
            sandbox.out.assert_holds((1..=5).filter(|n| matching.contains(n) == (sign == "I")));
        }
    }
}

#[test]
fn a_date_stands_for_its_whole_day_in_the_column_s_own_spelling() {
    for (declared, values) in [
        ("DATE", "'2024-01-30', '2024-01-31', '2024-01-31', '2024-02-01'"),
        ("DATETIME", "'2024-01-30', '2024-01-31', '2024-01-31', '2024-02-01'"),
        ("TEXT", "'2024-01-30T23:59:59', '2024-01-31T00:00:00', '2024-01-31T23:59:59', '2024-02-01T00:00:00'"),
        ("TEXT", "'20240130', '20240131', '20240131', '20240201'"),
        ("REAL", "20240130, 20240131, 20240131, 20240201"),
        ("INT", "20240130235959, 20240131000000, 20240131235959, 20240201000000"),
    ] {
        let sandbox = Sandbox::new(&column_of(declared, values));
        assert_selects(&sandbox, &["v=31.01.2024"], &[2, 3]);
        assert_selects(&sandbox, &["v<=2024-01-31"], &[1, 2, 3]);
        assert_selects(&sandbox, &["v>20240131"], &[4]);
    }
}

#[test]
fn a_date_is_not_compared_with_a_column_of_seconds() {
    let sandbox = Sandbox::new(&column_of("DATETIME", "1700000000, 1710000000"));
    sandbox.run("--select v>=2024-01-01").gets_refused().says("2024-01-01");
    assert_selects(&sandbox, &["v>=1704067200"], &[2]);
}

#[test]
fn a_computed_column_of_whole_numbers_is_compared_with_a_fraction() {
    let sandbox = Sandbox::new(&format!("CREATE VIEW t AS SELECT i AS n, i * 2 AS v FROM {}", series(3)));
    assert_selects(&sandbox, &["v>2.5"], &[2, 3]);
}

#[test]
fn text_in_a_blob_column_is_found_as_text() {
    let sandbox = Sandbox::new(&column_of("BLOB", "'a', x'62', 'c'"));
    assert_selects(&sandbox, &["v=a", "v=\\x62"], &[1, 2]);
}

#[test]
fn a_bad_condition_is_refused_with_its_cause() {
    let sandbox = Sandbox::new(&column_of("DATE", "'2024-01-31'"));
    for (condition, words) in [
        ("v", "F=a..b"),
        ("n=1..", "both ends"),
        ("w=1", "no column \"w\""),
        ("n=one", "\"one\""),
        ("v=01/02/2024", "day or the month first"),
    ] {
        sandbox.run(&format!("--select {condition}")).gets_refused().says(words);
    }
}

#[test]
fn the_selection_is_anded_with_a_split_on_the_same_field() {
    let sandbox = Sandbox::new(&column_of("INT", "2009, 2010, 2012, 2013, 2020, 2021, NULL"));
    let portions = sandbox.portions("--select v=2010..2020 --select v!=2012 --split time:field=v,unit=year");
    assert_eq!(portions, ["2010: 2", "2013: 4", "2020: 5", "rest:"]);
}

//! The `csv` split.

use std::fs;

use crate::harness::*;

const LIST: &str = "--split csv:file=list.csv";

const GOODS: &str = "
    CREATE TABLE t(n INTEGER PRIMARY KEY, name TEXT, amount INT, price DECIMAL(8,2), day DATE);
    INSERT INTO t VALUES (1, 'Äpfel', 1200, 1234.5, '2024-01-31'), (2, '007', -3, 0.25, '2024-02-01'),
        (3, 'Äpfel', 1200, 1234.5, '2024-01-02'), (4, '7', -3, 0.25, '2024-02-01')";

fn listing(sql: &str, list: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new(sql);
    sandbox.write("list.csv", list);
    sandbox
}

#[track_caller]
fn split(declared: &str, values: &str, list: &str, options: &str) -> Vec<String> {
    listing(&column_of(declared, values), list).portions(&format!("{LIST}{options}"))
}

#[test]
fn each_row_is_a_portion_in_the_list_s_order_and_rest_adds_the_others() {
    let sandbox = listing(GOODS, "NAME,day\nÄpfel,2024-01-31\n007,2024-02-01");
    assert_eq!(sandbox.portions(LIST), ["Äpfel, 2024-01-31: 1", "007, 2024-02-01: 2"]);
    assert_eq!(sandbox.portions(&format!("{LIST},field=Name,rest=true")), ["Äpfel: 1 3", "007: 2", "rest: 4"]);
}

#[test]
fn an_empty_cell_selects_null_and_the_empty_string() {
    assert_eq!(split("TEXT", "'a', NULL, '', ' '", "v\n\"\"\n\na\n", ""), ["empty: 2 3", "a: 1"]);
    assert_eq!(split("INT", "0, NULL", "n,v\n1,\n2,", ",rest=true"), ["1, empty:", "2, empty: 2", "rest: 1"]);
}

#[test]
fn rows_that_the_source_holds_equal_make_one_portion() {
    let (fruit, list) = ("'kiwi', 'KIWI', 'fig'", "v\nkiwi\nfig\nKIWI\nfig");
    assert_eq!(split("TEXT COLLATE NOCASE", fruit, list, ""), ["kiwi: 1 2", "fig: 3"]);
    assert_eq!(split("TEXT", fruit, list, ""), ["kiwi: 1", "fig: 3", "KIWI: 2"]);
    assert_eq!(split("INT", "7, 10", "v\n007\n10\n7.0", ""), ["7: 1", "10: 2"]);
}

#[test]
fn numbers_are_merged_in_a_column_whose_first_rows_are_all_text() {
    let sandbox = listing(&column_of("STRING", &("'a', ".repeat(300) + "7, 10")), "v\n007\n10\n7");
    assert_eq!(sandbox.portions(LIST), ["7: 301", "10: 302"]);
}

#[test]
fn a_value_may_be_spelt_like_its_heading() {
    assert_eq!(split("TEXT", "'u', 'v'", "v\nu\nv", ""), ["u: 1", "v: 2"]);
}

#[test]
fn dates_and_times_are_spelt_as_the_column_spells_them() {
    for (declared, value, cell) in [
        ("DATETIME", "'2024-01-31'", "31.01.2024 00:00"),
        ("DATETIME", "'2024-01-31 00:00:00'", "2024-01-31"),
        ("TEXT", "'2024-01-31T08:05:00'", "1/31/2024 8:05"),
        ("TEXT", "'20240131'", "31-Jan-2024"),
        ("INT", "20240131080500", "31.01.2024 08:05"),
    ] {
        let portions = split(declared, value, &format!("v\n{cell}"), "");
        assert_eq!(portions, [format!("{}: 1", value.trim_matches('\''))]);
    }
}

#[test]
fn a_list_from_a_spreadsheet_gives_the_plan_of_a_clean_one() {
    let clean = "name,amount,price,day\nÄpfel,1200,1234.5,2024-01-31\n007,-3,0.25,2024-02-01\n";
    let unicode_text = format!("\u{feff}{}", clean.replace(',', "\t").replace('\n', "\r\n"));
    let others = [
        clean,
        "\u{feff}Wanted goods;;;\r\n;;;\r\nNAME;Amount;PRICE;Day\r\nÄpfel;1.200;1.234,50;31.01.2024\r\n;;;\r\n007;3-;0,25;1.2.2024",
        "sep=,\n name , amount , price , day \n\n \"Äpfel\" ,\"1,200\",\"1,234.50\",1/31/2024\n=\"007\", -3 , .25 ,2/1/2024\n\n",
        ",name,amount,price,day\r0,Äpfel,1200.0,1234.5,2024-01-31 00:00:00\r1,007,-3.0,0.25,2024-02-01 00:00:00\r",
    ];
    let utf16: Vec<u8> = unicode_text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in others.map(Vec::from).into_iter().chain([utf16]) {
        let portions = listing(GOODS, &list).portions(LIST);
        let expected = ["Äpfel, 1200, 1234.5, 2024-01-31: 1", "007, -3, 0.25, 2024-02-01: 2"];
        assert_eq!(portions, expected, "{}", String::from_utf8_lossy(&list));
    }
}

#[test]
fn one_column_may_hold_commas_without_quotes() {
    assert_eq!(split("REAL", "1.5, 2", "v\n1,5\n2", ""), ["1.5: 1", "2.0: 2"]);
}

#[test]
fn what_is_ambiguous_names_its_line_and_the_option_that_settles_it() {
    for (list, option, expected) in [
        (&b"day\n\n01/02/2024"[..], "dates=dmy", "2024-02-01: 2 4"),
        (b"day\n\n01/02/2024", "dates=mdy", "2024-01-02: 3"),
        (b"amount\r\n\r\n1.000", "decimal=comma", "1000:"),
        (b"name\n\n\xc4pfel", "encoding=windows-1252", "Äpfel: 1 3"),
    ] {
        let sandbox = listing(GOODS, list);
        sandbox.run(LIST).gets_refused().says("list.csv, line 3").says(option);
        assert_eq!(sandbox.portions(&format!("{LIST},{option}")), [expected]);
    }
}

#[test]
fn a_faulty_list_is_refused_with_its_cause() {
    for (list, words) in [
        ("name,amount\na,1\nb,many", "line 3: column \"amount\": \"many\""),
        ("day\n2024-02-30", "line 2: column \"day\": \"2024-02-30\""),
        ("price\n0.125", "\"0.125\""),
        ("nmae,day\na,2024-01-31", "did you mean \"name\""),
        ("name,remark\na,b", "field=F"),
        ("name,amount\na,b,1", "line 2: it has a value under no heading"),
        ("name\n", "lists no values"),
        ("", "is empty"),
    ] {
        listing(GOODS, list).run(LIST).gets_refused().says(words);
    }
}

#[test]
fn the_summary_names_a_value_that_matches_nothing() {
    let sandbox = listing(&column_of("TEXT", "'007', '12'"), "v\n7\n12");
    sandbox.run(LIST).succeeds().says("no row matched \"7\" of list.csv").says("left out");
}

#[test]
fn the_list_may_go_away_but_not_change() {
    let sandbox = listing(GOODS, "name\n007");
    sandbox.plan(LIST).succeeds();
    sandbox.write("list.csv", "name\n7");
    sandbox.run(LIST).gets_refused().says("list.csv has changed").says("--restart");
    fs::remove_file(sandbox.path("list.csv")).unwrap();
    sandbox.run(LIST).succeeds();
    sandbox.out.assert_holds([2]);
}

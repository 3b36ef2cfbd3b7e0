//! Declared types and `--cast`.

use arrow_schema::{DataType, TimeUnit};

use crate::harness::*;

const TYPED: &str = "
    CREATE TABLE t(n BIGINT, f DOUBLE, d DECIMAL(15,2), wide NUMERIC(30,4), day DATE, at DATETIME, clock TIME,
                   yes BOOLEAN, name VARCHAR(3), raw BLOB);
    INSERT INTO t VALUES
        (-9223372036854775808, 7, 0.1, 9223372036854775807, '0001-01-01', '1969-12-31 23:59:59', '00:00:00', 0, 'longer', x''),
        (9223372036854775807, 0.30000000000000004, -1234567890123.45, -0.0001, '9999-12-31', '2024-02-29T12:00:00.123456',
         '23:59:59.999999', 1, '007', x'00ff'),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)";

fn one_column(declared: &str, values: &str) -> Sandbox {
    Sandbox::new(&format!("CREATE TABLE t(v {declared}); INSERT INTO t VALUES ({})", values.replace(", ", "), (")))
}

#[test]
fn declared_types_become_exact_parquet_types() {
    let sandbox = Sandbox::new(TYPED);
    sandbox.run("").succeeds();
    let schema = "n int64, f float64, d decimal(15,2), wide decimal(30,4), day date, at timestamp, clock time, yes bool, \
                  name text, raw bytes";
    assert_eq!(sandbox.out.schema().join(", "), schema);
    assert_eq!(sandbox.out.tables()[0].types[5], DataType::Timestamp(TimeUnit::Microsecond, None));
    for (column, [first, second]) in [
        ("n", ["-9223372036854775808", "9223372036854775807"]),
        ("f", ["7.0", "0.30000000000000004"]),
        ("d", ["0.10", "-1234567890123.45"]),
        ("wide", ["9223372036854775807.0000", "-0.0001"]),
        ("day", ["0001-01-01", "9999-12-31"]),
        ("at", ["1969-12-31 23:59:59", "2024-02-29 12:00:00.123456"]),
        ("clock", ["00:00:00", "23:59:59.999999"]),
        ("yes", ["false", "true"]),
        ("name", ["longer", "007"]),
        ("raw", [r"\x", r"\x00ff"]),
    ] {
        assert_eq!(sandbox.out.column(column), row([first, second, "NULL"]));
    }
    assert_peers_read([&sandbox.out]);
}

#[test]
fn text_formats_keep_the_stored_text_of_dates_and_times() {
    let sandbox = Sandbox::new(TYPED);
    sandbox.run("--format csv --columns day,at,clock --where yes").succeeds();
    assert_eq!(sandbox.out.text(), "day,at,clock\n9999-12-31,2024-02-29T12:00:00.123456,23:59:59.999999\n");
}

#[test]
fn jsonl_writes_numbers_with_all_their_digits_and_bytes_as_hex() {
    let sandbox = Sandbox::new(TYPED);
    sandbox.run("--format jsonl --columns n,f,d,wide,raw --where 'NOT yes'").succeeds();
    let expected = r#"{"n":-9223372036854775808,"f":7.0,"d":0.10,"wide":9223372036854775807.0000,"raw":"\\x"}"#;
    assert_eq!(sandbox.out.text().trim_end(), expected);
}

#[test]
fn floats_read_back_to_the_same_bits_in_every_format() {
    let sandbox = one_column("REAL", "7, 0.1, 5e-324, 1.7976931348623157e308, 1e999, -1e999");
    for format in FORMATS {
        sandbox.run_into(format, &format!("--format {format}")).succeeds();
        let floats: Vec<f64> =
            sandbox.folder(format).column("v").iter().flatten().map(|v| v.parse().unwrap()).collect();
        assert_eq!(floats, [7.0, 0.1, 5e-324, f64::MAX, f64::INFINITY, f64::NEG_INFINITY], "{format}");
    }
    assert!(sandbox.folder("csv").text().ends_with("\nInfinity\n-Infinity\n"));
}

#[test]
fn a_column_with_no_type_takes_that_of_its_values() {
    for (values, kind, written) in [
        ("NULL, 1", "v int64", ["NULL", "1"]),
        ("1, 2.5", "v float64", ["1.0", "2.5"]),
        ("9007199254740993, 2.5", "v text", ["9007199254740993", "2.5"]),
        ("1, 'x'", "v text", ["1", "x"]),
        ("x'01', NULL", "v bytes", [r"\x01", "NULL"]),
        ("NULL, NULL", "v text", ["NULL", "NULL"]),
    ] {
        let sandbox = one_column("", values);
        sandbox.run("").succeeds();
        assert_eq!((sandbox.out.schema(), sandbox.out.column("v")), (vec![kind.to_owned()], row(written)));
    }
}

#[test]
fn a_cast_converts_what_it_can_hold_exactly() {
    for (declared, value, kind, written) in [
        ("TEXT", "'007'", "int64", "7"),
        ("TEXT", "'12.5'", "decimal(6,3)", "12.500"),
        ("TEXT", "'2024-02-29'", "date", "2024-02-29"),
        ("TEXT", "'2024-02-29 01:02:03'", "timestamp", "2024-02-29 01:02:03"),
        ("INT", "42", "text", "42"),
        ("INT", "42", "float64", "42.0"),
        ("INT", "1", "bool", "true"),
        ("REAL", "3.0", "int64", "3"),
    ] {
        let sandbox = one_column(declared, value);
        sandbox.run(&format!("--cast v={kind}")).succeeds();
        assert_eq!((sandbox.out.schema(), sandbox.out.column("v")), (vec![format!("v {kind}")], row([written])));
    }
}

#[test]
fn a_cast_never_rounds() {
    for (value, kind) in
        [("1.5", "int64"), ("0.125", "decimal(6,2)"), ("3000000000", "int32"), ("9007199254740993", "float64")]
    {
        let sandbox = one_column("", value);
        sandbox.run(&format!("--cast v={kind} --on-misfit fail")).exits(1).says(value);
        assert_eq!(sandbox.out.parts(), [""; 0]);
    }
}

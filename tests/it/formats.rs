//! File formats, compression, and the options for plain text.

use std::fs::File;

use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::harness::*;

const AWKWARD: &str = r#"CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT);
    INSERT INTO t VALUES (1, NULL), (2, ''), (3, 'a,b'), (4, 'say "hi"'), (5, 'a' || char(10) || 'b'),
                         (6, 'a' || char(9, 13) || 'b'), (7, '\N'), (8, ' ü€😀 ')"#;

fn text_of(sql: &str, options: &str) -> String {
    let sandbox = Sandbox::new(sql);
    sandbox.run(options).succeeds();
    sandbox.out.text()
}

#[test]
fn every_format_and_compression_keeps_awkward_text() {
    let sandbox = Sandbox::new(AWKWARD);
    let mut kinds = ["snappy", "zstd", "none"].map(|compression| ("parquet", compression, "")).to_vec();
    for format in ["csv", "tsv", "jsonl"] {
        kinds.extend([(format, "none", ""), (format, "gzip", ".gz"), (format, "zstd", ".zst")]);
    }
    let mut folders = Vec::new();
    for (format, compression, suffix) in kinds {
        let to = format!("{format}-{compression}");
        sandbox
            .run_into(&to, &format!("--format {format} --compression {compression} --split rows:limit=5"))
            .succeeds();
        let folder = sandbox.folder(&to);
        folder.assert_holds(1..=8);
        assert_eq!(folder.parts(), [1, 2].map(|portion| format!("part-000000{portion}-0001.{format}{suffix}")));
        assert_eq!(
            folder.column("v"),
            row(["NULL", "", "a,b", "say \"hi\"", "a\nb", "a\t\rb", r"\N", " ü€😀 "]),
            "{to}"
        );
        assert_eq!([&folder.manifest()["format"], &folder.manifest()["compression"]], [format, compression]);
        folders.push(folder);
    }
    assert_peers_read(&folders);
}

#[test]
fn files_of_many_batches_read_back_in_every_format() {
    let rows = series(20_000);
    let sandbox = Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, few TEXT, many TEXT, sparse INT, half REAL);
         INSERT INTO t SELECT i, 'kind ' || (i % 7), printf('%.*c%d', i % 90, 'x', i), iif(i % 3, NULL, -i), i / 2.0 FROM {rows}"
    ));
    let folders = ["parquet", "csv --compression gzip", "tsv --compression zstd", "jsonl"].map(|format| {
        let to = format.split(' ').next().unwrap();
        sandbox.run_into(to, &format!("--format {format} --jobs 1 --memory 1MB")).succeeds();
        sandbox.folder(to)
    });
    let rows = folders[0].rows();
    assert_eq!(rows[18_002], row(["18003", "kind 6", "xxx18003", "-18003", "9001.5"]));
    assert!(folders[1..].iter().all(|folder| folder.rows() == rows));
    assert_peers_read(&folders);
}

#[test]
fn parquet_is_compressed_as_asked_and_with_snappy_by_default() {
    for (options, codec) in [("", "SNAPPY"), ("--compression zstd", "ZSTD"), ("--compression none", "UNCOMPRESSED")] {
        let sandbox = Sandbox::new(&numbered(10));
        sandbox.run(options).succeeds();
        let reader = SerializedFileReader::new(File::open(sandbox.out.join(&sandbox.out.parts()[0])).unwrap()).unwrap();
        let found = format!("{:?}", reader.metadata().row_group(0).column(1).compression());
        assert!(found.starts_with(codec), "{found}");
    }
}

#[test]
fn csv_quotes_only_where_needed_and_tells_null_from_empty() {
    let expected = "n,v\n1,\n2,\"\"\n3,\"a,b\"\n4,\"say \"\"hi\"\"\"\n5,\"a\nb\"\n6,\"a\t\rb\"\n7,\\N\n8, ü€😀 \n";
    assert_eq!(text_of(AWKWARD, "--format csv"), expected);
}

#[test]
fn tsv_escapes_as_postgresql_s_text_copy_does() {
    let expected = "n\tv\n1\t\\N\n2\t\n3\ta,b\n4\tsay \"hi\"\n5\ta\\nb\n6\ta\\t\\rb\n7\t\\\\N\n8\t ü€😀 \n";
    assert_eq!(text_of(AWKWARD, "--format tsv"), expected);
}

#[test]
fn jsonl_has_explicit_nulls_and_escapes_control_characters() {
    let sql = "CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, NULL), (2, char(0, 31, 34, 92))";
    let lines = [r#"{"n":1,"v":null}"#, r#"{"n":2,"v":"\u0000\u001f\"\\"}"#, ""];
    assert_eq!(text_of(sql, "--format jsonl"), lines.join("\n"));
}

#[test]
fn the_delimiter_decides_what_is_quoted_or_escaped() {
    let sql = "CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a,b'), (2, 'a|b')";
    assert_eq!(text_of(sql, "--format csv --delimiter |"), "n|v\n1|a,b\n2|\"a|b\"\n");
    assert_eq!(text_of(sql, "--format tsv --delimiter |"), "n|v\n1|a,b\n2|a\\|b\n");
}

#[test]
fn a_number_that_holds_the_delimiter_is_quoted() {
    let sql = "CREATE TABLE t(n INTEGER PRIMARY KEY, v REAL); INSERT INTO t VALUES (1, 2.5)";
    assert_eq!(text_of(sql, "--format csv --delimiter ."), "n.v\n1.\"2.5\"\n");
}

#[test]
fn a_value_that_looks_like_the_null_marker_is_quoted() {
    let sql = "CREATE TABLE t(n INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (0, NULL), (1, 'NA')";
    assert_eq!(text_of(sql, "--format csv --null NA"), "n,v\n0,NA\n1,\"NA\"\n");
    assert_eq!(text_of(sql, "--format csv --null 0"), "n,v\n\"0\",0\n1,NA\n");
}

#[test]
fn every_file_has_the_header_unless_it_is_turned_off() {
    let job = "--format csv --package-rows 1";
    assert_eq!(text_of(&numbered(2), job), "n,v\n1,row 1\nn,v\n2,row 2\n");
    assert_eq!(text_of(&numbered(2), &format!("{job} --no-header")), "1,row 1\n2,row 2\n");
}

#[test]
fn crlf_ends_lines_and_leaves_values_alone() {
    assert_eq!(text_of(AWKWARD, "--format csv --crlf --where n=5"), "n,v\r\n5,\"a\nb\"\r\n");
    assert_eq!(text_of(&numbered(1), "--format jsonl --crlf"), "{\"n\":1,\"v\":\"row 1\"}\r\n");
}

#[test]
fn the_byte_order_mark_begins_every_file_inside_its_compression() {
    let text = text_of(&numbered(2), "--format tsv --bom --compression gzip --package-rows 1");
    assert_eq!(text, "\u{feff}n\tv\n1\trow 1\n\u{feff}n\tv\n2\trow 2\n");
}

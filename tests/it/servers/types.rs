//! Every built-in type, against the server's own text. The tables are in `tests/types`.

use crate::harness::*;

pub struct Type {
    pub declared: &'static str,
    pub output: &'static str,
    /// Each one's SQL, and its text where that is not the server's.
    values: Vec<(&'static str, Option<&'static str>)>,
}

pub fn types(engine: Engine) -> Vec<Type> {
    let table = engine.either(include_str!("../../types/postgres.txt"), include_str!("../../types/mysql.txt"));
    let parse = |line: &'static str| {
        let mut parts = line.split(" | ").map(str::trim);
        let value =
            |value: &'static str| value.split_once(" -> ").map_or((value, None), |(sql, text)| (sql, Some(text)));
        Type { declared: parts.next().unwrap(), output: parts.next().unwrap(), values: parts.map(value).collect() }
    };
    table.lines().filter(|line| !line.starts_with('#')).map(parse).collect()
}

/// Column `cN` has the values of type N, and then NULLs.
pub fn table_of(engine: Engine, types: &[Type]) -> Sandbox {
    let columns: String =
        types.iter().enumerate().map(|(index, kind)| format!(", c{index} {}", kind.declared)).collect();
    let row = |n: usize| {
        let cells = types.iter().map(|kind| kind.values.get(n).map_or("NULL", |value| value.0));
        format!("INSERT INTO t VALUES ({n}, {});", cells.collect::<Vec<_>>().join(", "))
    };
    let rows: String = (0..=types.iter().map(|kind| kind.values.len()).max().unwrap()).map(row).collect();
    let before = engine.either(
        "CREATE TYPE tone AS ENUM ('warm', 'cold'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN price AS numeric(6,2);",
        "SET sql_mode = 'ALLOW_INVALID_DATES';",
    );
    let sandbox = Sandbox::on(engine, &format!("{before} CREATE TABLE t(n INT PRIMARY KEY{columns}); {rows}"));
    if engine == Engine::Postgres {
        let odd = [
            "DateStyle = 'German'",
            "IntervalStyle = 'sql_standard'",
            "extra_float_digits = -3",
            "bytea_output = 'escape'",
            "client_encoding = 'LATIN1'",
            "standard_conforming_strings = off",
        ];
        odd.iter().for_each(|setting| sandbox.source.database().alter_user(&format!("SET {setting}")));
    }
    sandbox
}

fn values_come_out_as_the_server_prints_them(engine: Engine) {
    let types = types(engine);
    let sandbox = table_of(engine, &types);
    let printed = sandbox.source.database().query("SELECT * FROM t ORDER BY n");
    for format in FORMATS {
        sandbox.run_into(format, &format!("--format {format} --order-by n")).succeeds();
        sandbox.folder(format).assert_holds(0..printed.len() as i64);
    }
    let (csv, schema) = (sandbox.folder("csv").rows(), sandbox.folder("parquet").schema());
    let mut wrong = Vec::new();
    for (index, kind) in types.iter().enumerate() {
        let own = |n: usize| kind.values.get(n).and_then(|value| value.1).map(str::to_owned);
        let expected: Row = printed.iter().enumerate().map(|(n, row)| own(n).or(row[index + 1].clone())).collect();
        let found: Row = csv.iter().map(|row| row[index + 1].clone()).collect();
        if found != expected || schema[index + 1] != format!("c{index} {}", kind.output) {
            wrong.push(format!("{}: {} {found:?}, not {} {expected:?}", kind.declared, schema[index + 1], kind.output));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(sandbox.folder("tsv").rows(), csv);
    assert_peers_read([&sandbox.folder("parquet"), &sandbox.folder("csv")]);
}

fn every_type_can_be_split_by(engine: Engine) {
    let types = types(engine);
    let sandbox = table_of(engine, &types);
    let (numbers, mut wrong) = (sandbox.source.numbers("SELECT n FROM t ORDER BY n"), Vec::new());
    for (index, kind) in types.iter().enumerate() {
        let out = sandbox.folder(&index.to_string());
        let job = format!("--columns n --format csv --jobs 1 --split rows:limit=1,field=c{index}");
        let outcome = sandbox.run_into(&index.to_string(), &job).spawn().wait();
        let mut found = out.numbers();
        found.sort();
        // A cut that does not equal its stored value leaves a file with two rows.
        if found != numbers || out.parts().len() != numbers.len() {
            wrong.push(format!("{}: {found:?} in {:?} {}", kind.declared, out.rows_per_file(), outcome.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn an_empty_cell_of_a_list_is_null_in_a_type_that_has_no_empty_text(engine: Engine) {
    for declared in engine.either(["numeric", "interval"], ["DECIMAL(65,2)", "TIME"]) {
        let sandbox = Sandbox::on(engine, &column_of(declared, "'0', NULL, '1'"));
        sandbox.write("list.csv", "v\n\"\"\n");
        sandbox.run("--split csv:file=list.csv").succeeds();
        sandbox.out.assert_holds([2]);
    }
}

fn arrays_of_every_type_come_out_as_the_server_prints_them(engine: Engine) {
    // The items of the other types are spelt as their single values are.
    let is_plain = |kind: &Type| kind.output == "text" || kind.values.iter().all(|value| value.1.is_none());
    let is_array = |kind: &Type| kind.declared.ends_with(']') || ["int2vector", "oidvector"].contains(&kind.declared);
    let types: Vec<_> = types(engine).into_iter().filter(|kind| is_plain(kind) && !is_array(kind)).collect();
    let sandbox = table_of(engine, &types);
    let arrays: String = (0..types.len()).map(|index| format!(", array_fill(c{index}, '{{2}}') AS c{index}")).collect();
    sandbox.source.execute(&format!("ALTER TABLE t RENAME TO items; CREATE VIEW t AS SELECT n{arrays} FROM items"));
    sandbox.run("--format csv --order-by n").succeeds();
    assert_eq!(sandbox.out.rows(), sandbox.source.database().query("SELECT * FROM t ORDER BY n"));
    sandbox.run_into("parquet", "").succeeds();
    assert_peers_read([&sandbox.folder("parquet")]);
}

fn no_built_in_type_is_missing_from_the_table(engine: Engine) {
    let sandbox = table_of(engine, &types(engine));
    let untested = sandbox.source.database().query(
        "SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r', 'm')
         AND typarray <> 0 AND oid NOT IN (SELECT atttypid FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0)",
    );
    // It takes no input.
    assert_eq!(untested, [row(["gtsvector"])]);
}

test_on!([Postgres, Mysql]:
    values_come_out_as_the_server_prints_them,
    every_type_can_be_split_by,
    an_empty_cell_of_a_list_is_null_in_a_type_that_has_no_empty_text,
);
test_on!([Postgres]: arrays_of_every_type_come_out_as_the_server_prints_them, no_built_in_type_is_missing_from_the_table);

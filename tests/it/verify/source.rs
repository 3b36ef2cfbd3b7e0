//! A folder against its source.

use super::*;

const ENCODINGS: [&str; 14] = [
    "parquet",
    "parquet --compression zstd",
    "parquet --compression none",
    "csv",
    "csv --compression gzip --bom --crlf",
    "csv --compression zstd --no-header",
    "csv --delimiter ; --null nil",
    "tsv",
    "tsv --compression gzip",
    "tsv --compression zstd",
    "jsonl",
    "jsonl --compression gzip",
    "jsonl --compression zstd",
    "parquet --package-rows 30 --order-by v",
];

fn a_changed_cell_swapped_values_and_a_doubled_row_are_named_and_repaired(engine: Engine) {
    for key in ["PRIMARY KEY", ""] {
        let sandbox = Sandbox::on(engine, &orders(key));
        let encodings = if engine == Engine::Sqlite { &ENCODINGS[..] } else { &ENCODINGS[2..4] };
        for (name, encoding) in encodings.iter().enumerate() {
            sandbox.run_into(&name.to_string(), &format!("{JOB} --format {encoding}")).succeeds();
        }
        let (changes, portions) = tampering("t", key);
        sandbox.source.execute(&changes);
        for (name, encoding) in encodings.iter().enumerate() {
            assert_eq!(wrong_portions(&sandbox, &format!("{name} --source")), portions, "{encoding}");
            sandbox.command(&format!("verify {name} --source --repair")).succeeds();
            let redone = sandbox.folder(&name.to_string()).state::<u64>("SELECT id FROM portion WHERE attempts > 1");
            assert_eq!(redone, portions, "{encoding}");
            sandbox.command(&format!("verify {name} --source")).succeeds();
        }
    }
}

test_on!([Sqlite, Postgres, Mysql]: a_changed_cell_swapped_values_and_a_doubled_row_are_named_and_repaired);

#[test]
fn rows_that_came_twice_do_not_cancel() {
    let sandbox = Sandbox::new(&(orders("") + "INSERT INTO t VALUES (1, 1, 'x'), (1, 1, 'x')"));
    sandbox.run("").succeeds();
    sandbox.source.execute("UPDATE t SET q = 2 WHERE q = 1");
    assert_eq!(wrong_portions(&sandbox, "out --source"), [1]);
}

#[test]
fn a_row_in_a_portion_that_was_empty_is_found() {
    let sandbox = Sandbox::new(&column_of("DATE", "'2024-01-01', '2024-03-01'"));
    sandbox.run("--split time:field=v,unit=month,from=2024-01,to=2024-03").succeeds();
    sandbox.source.execute("INSERT INTO t VALUES (3, '2024-02-01')");
    assert_eq!(wrong_portions(&sandbox, "out --source"), [2]);
    sandbox.command("verify out --source --repair").succeeds();
    sandbox.assert_copied();
}

#[test]
fn a_misfit_is_not_taken_for_null_unless_the_job_writes_it_so() {
    for format in FORMATS {
        let [exact, lenient] = ["text", "null"].map(|rule| extracted(&format!("--format {format} --on-misfit {rule}")));
        [&exact, &lenient].iter().for_each(|sandbox| sandbox.source.execute("UPDATE t SET q = 'n/a' WHERE n = 150"));
        if format == "parquet" {
            lenient.command("verify out --source").succeeds();
        }
        assert_eq!(wrong_portions(&exact, "out --source"), [2], "{format}");
        exact.command("verify out --source --repair").succeeds();
        assert_eq!(exact.out.column("q")[149].as_deref(), Some("n/a"));
        exact.command("verify out --source").succeeds();
    }
}

#[test]
fn text_files_from_before_a_late_misfit_still_match() {
    let sandbox = Sandbox::new(&format!(
        "CREATE TABLE t(n INTEGER PRIMARY KEY, p DECIMAL(8,2), b BOOLEAN, f REAL);
         INSERT INTO t SELECT i, i / 2.0, i % 2, i * 1e20 FROM {}",
        series(300)
    ));
    sandbox.plan(&format!("{JOB} --format csv --jobs 1")).succeeds();
    sandbox.source.execute("UPDATE t SET p = 'n/a', b = 'n/a', f = 'n/a' WHERE n = 299");
    sandbox.resume().succeeds();
    sandbox.command("verify out --source").succeeds();
}

//! The hard tables of `tests/cases`, whose README explains their header lines.

use std::fs;

use crate::harness::*;

fn headers<'a>(case: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    case.lines().filter_map(move |line| line.strip_prefix("-- ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn assert_values(case: &str, folder: &Folder) {
    for line in headers(case, "value") {
        let [n, column, json] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("bad line {line:?}") };
        let index = folder.numbers().iter().position(|found| found.to_string() == n).unwrap();
        let expected: Option<String> = serde_json::from_str(json).unwrap();
        assert_eq!(folder.column(column)[index], expected, "{line} in {:?}", folder.path());
    }
}

fn hard_tables_come_out_whole_under_every_split_in_every_format(engine: Engine) {
    let (mut sandboxes, mut folders) = (Vec::new(), Vec::new());
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        if !name.starts_with(&format!("{:?}", engine.direct()).to_lowercase()) {
            continue;
        }
        let case = fs::read_to_string(file.path()).unwrap();
        let sandbox = Sandbox::on(engine, &case);
        let numbers = sandbox.source.numbers("SELECT n FROM t");
        assert_eq!(headers(&case, "rows").collect::<Vec<_>>(), [numbers.len().to_string()], "{name}");

        for (index, split) in headers(&case, "split").enumerate() {
            let split = if split == "default" { String::new() } else { format!("--split {split}") };
            // More formats would show nothing more of an ODBC driver.
            let is_wanted =
                |format: &&str| engine == engine.direct() || *format == if index == 1 { "parquet" } else { "csv" };
            for format in FORMATS.into_iter().filter(is_wanted) {
                let to = format!("{name}-{index}-{format}");
                sandbox.run_into(&to, &format!("--format {format} {split}")).succeeds();
                sandbox.command(&format!("verify {to} --source")).succeeds();
                let folder = sandbox.folder(&to);
                folder.assert_holds(numbers.clone());
                if format == "csv" {
                    assert_values(&case, &folder);
                }
                folders.push(folder);
            }
        }
        sandboxes.push(sandbox);
    }
    assert!(!folders.is_empty(), "no case was run");
    assert_peers_read(&folders);
}

test_on!([Sqlite, Postgres, Mysql, SqliteByOdbc, PostgresByOdbc]: hard_tables_come_out_whole_under_every_split_in_every_format);

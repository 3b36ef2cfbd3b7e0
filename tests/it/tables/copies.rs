//! The hard tables and every built-in type, copied and compared.

use std::fs;

use super::*;
use crate::servers::types::{table_of, types};

const ENGINES: [Engine; 3] = [Engine::Sqlite, Engine::Postgres, Engine::Mysql];
/// Each with a value that the engine has no exact place for, and the column that the refusal names.
const REFUSED: [(&str, Engine, &str); 4] = [
    ("mysql-large-unsigned-values", Engine::Sqlite, "v"),
    ("mysql-unsigned-key-above-signed-max", Engine::Sqlite, "k"),
    ("postgres-float-nan-and-infinity", Engine::Sqlite, "f"),
    ("postgres-float-nan-and-infinity", Engine::Mysql, "f"),
];

fn cases(engine: Engine) -> impl Iterator<Item = (String, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap().map(Result::unwrap);
    let named = files.map(|file| (file.file_name().into_string().unwrap(), file.path()));
    let own = named.filter(move |(name, _)| name.starts_with(&format!("{engine:?}").to_lowercase()));
    own.map(|(name, path)| (name.replace(".sql", ""), fs::read_to_string(path).unwrap()))
}

/// All of a table in the engine's own text, in SQLite with each value's storage class.
fn dump(database: &Source, table: &str) -> Vec<Row> {
    let mut columns = "*".to_owned();
    if let Source::Sqlite(_) = database {
        let names = rows(database, &format!("SELECT name FROM pragma_table_info('{table}')")).concat();
        columns.extend(names.iter().flatten().map(|name| format!(", typeof(\"{name}\"), hex(\"{name}\")")));
    }
    rows(database, &format!("SELECT {columns} FROM {table} ORDER BY n"))
}

/// All of a table in the one text form of the files, which other tests compare with the engines' own.
fn exported(sandbox: &Sandbox, database: &Source, table: &str, folder: &str) -> Vec<Row> {
    let url = database.url();
    sandbox.command(&format!("run '{url}' --table {table} --to {folder} --format csv --order-by n")).succeeds();
    sandbox.folder(folder).rows()
}

/// Apart from how engines without the type spell a moment or a truth value.
fn is_alike(own: &Option<String>, copy: &Option<String>) -> bool {
    let (Some(own), Some(copy)) = (own, copy) else { return own == copy };
    own == copy || own.strip_suffix("+00") == Some(copy) || [("true", "1"), ("false", "0")].contains(&(own, copy))
}

fn hard_tables_are_copied_equal_or_refused(engine: Engine) {
    let mut wrong = Vec::new();
    assert!(cases(engine).next().is_some());
    for (name, case) in cases(engine) {
        let mut sandbox = Sandbox::on(engine, &case);
        let expected = exported(&sandbox, &sandbox.source, "t", "own");
        let split = case.lines().filter_map(|line| line.strip_prefix("-- split: ")).find(|split| *split != "default");
        for to in ENGINES.into_iter().filter(|to| to.is_installed()) {
            let load = Load::from(sandbox, to);
            let split = split.map(|split| format!("--split {split}")).unwrap_or_default();
            let outcome = load.run(&format!("--state {to:?}.db {split}")).spawn().wait();
            if let Some((.., column)) = REFUSED.iter().find(|(case, by, _)| (*case, *by) == (&name, to)) {
                outcome.exited(1).says(&format!("--cast {column}="));
                assert!(!load.tables().contains(&"u".to_owned()));
            } else if !outcome.status.success() {
                wrong.push(format!("{name} to {to:?}: {}", outcome.stderr));
            } else if to == engine {
                assert_eq!(dump(&load.target, "u"), dump(&load.sandbox.source, "t"), "{name}");
            } else {
                let copy = exported(&load.sandbox, &load.target, "u", &format!("{to:?}"));
                assert_eq!(load.numbers().len(), expected.len(), "{name} to {to:?}");
                let unlike = expected.concat().into_iter().zip(copy.concat()).find(|(own, copy)| !is_alike(own, copy));
                wrong.extend(unlike.map(|pair| format!("{name} to {to:?}: {pair:?}")));
            }
            sandbox = load.sandbox;
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn assert_every_type_is_copied(engine: Engine, server: Arc<Server>) {
    let load = Load::served_by(table_of(engine, &types(engine)), server);
    load.execute(engine.either("CREATE TYPE tone AS ENUM ('warm', 'cold'); CREATE TYPE pair AS (a int, b text)", ""));
    if engine == Engine::Mysql {
        // What a lax server keeps in an ENUM for a wrong value, a strict one never takes.
        let place = types(engine).iter().position(|kind| kind.declared.starts_with("ENUM")).unwrap();
        load.sandbox.source.execute(&format!("UPDATE t SET c{place} = NULL WHERE c{place} + 0 = 0"));
    }
    load.run("").succeeds();
    load.sandbox.command(&format!("verify {STATE} --source")).succeeds();
    let layout = |database: &Source, table: &str| {
        let select = engine.either(
            format!("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"),
            format!("SELECT column_type, collation_name, is_nullable FROM information_schema.columns WHERE table_schema = database() AND table_name = '{table}' ORDER BY ordinal_position"),
        );
        // A domain becomes its base type.
        let of_domain = |name: &str| name.replace("price", "numeric(6,2)");
        rows(database, &select).concat().iter().flatten().map(|name| of_domain(name)).collect::<Vec<_>>()
    };
    // The target has no such domain, so a list of it is a list of text.
    let expected: Vec<String> =
        layout(&load.sandbox.source, "t").iter().map(|name| name.replace("numeric(6,2)[]", "text[]")).collect();
    assert_eq!(layout(&load.target, "u"), expected);
    let (own, copy) = (dump(&load.sandbox.source, "t").concat(), dump(&load.target, "u").concat());
    assert_eq!(own.len(), copy.len());
    assert_eq!(own.iter().zip(&copy).filter(|(own, copy)| own != copy).collect::<Vec<_>>(), []);
    assert_eq!(
        exported(&load.sandbox, &load.target, "u", "copy"),
        exported(&load.sandbox, &load.sandbox.source, "t", "own")
    );
}

fn every_type_is_copied_exactly(engine: Engine) {
    assert_every_type_is_copied(engine, Server::shared(engine));
}

fn every_type_is_inserted_exactly(engine: Engine) {
    assert_every_type_is_copied(engine, server_without_files());
}

/// One column of another type turns the whole COPY to text.
fn every_type_with_a_binary_form_is_copied_exactly(engine: Engine) {
    let is_plain_text = |declared: &str| ["text", "varchar(3)", "char(3)", "json"].contains(&declared);
    let mut types = types(engine);
    types.retain(|kind| {
        is_plain_text(kind.declared) || kind.output != "text" && !kind.output.ends_with(']') && kind.declared != "oid"
    });
    let load = Load::from(table_of(engine, &types), engine);
    load.run("").succeeds();
    assert_eq!(dump(&load.target, "u"), dump(&load.sandbox.source, "t"));
}

fn inserts_take_more_than_one_statement_holds(_: Engine) {
    let sql = format!("{} UPDATE t SET v = n || hex(zeroblob(20000)) || char(0, 9, 10, 13, 39, 92)", numbered(100));
    let load = Load::served_by(Sandbox::new(&sql), server_without_files());
    load.run("").succeeds();
    let select = "SELECT hex(v) FROM u ORDER BY n";
    assert!(load.query(select) == rows(&load.sandbox.source, &select.replace(" u ", " t ")));
}

fn a_key_on_a_prefix_of_text_is_kept_whole(engine: Engine) {
    let sql = "CREATE TABLE t(n INT, v TEXT, PRIMARY KEY (v(9))); INSERT INTO t VALUES (1, 'a')";
    let load = Load::from(Sandbox::on(engine, sql), engine);
    load.run("").succeeds();
    load.assert_holds([1]);
}

#[test]
fn sqlite_keeps_every_storage_class_under_every_declared_type() {
    let values =
        ["1", "1.0", "'1'", "'007'", "x'00ff'", "NULL", "1e999", "'a' || char(0)", "CAST(x'ff' AS TEXT)", "''"];
    let declared =
        ["", "INTEGER", "REAL", "TEXT", "BLOB", "NUMERIC", "DECIMAL(5,2)", "DATE", "BOOLEAN", "TEXT COLLATE NOCASE"];
    let columns: String = declared.iter().enumerate().map(|(place, kind)| format!(", c{place} {kind}")).collect();
    let row = |(n, value)| format!("INSERT INTO t VALUES ({n}, {});", [value; 10].join(", "));
    let fill: String = values.into_iter().enumerate().map(row).collect();
    let load = Load::new(Engine::Sqlite, &format!("CREATE TABLE t(n INTEGER{columns}); {fill}"));
    load.run("").succeeds();
    assert_eq!(dump(&load.target, "u"), dump(&load.sandbox.source, "t"));
    let layout = |table: &str| format!("SELECT name, type FROM pragma_table_info('{table}')");
    assert_eq!(load.query(&layout("u")), rows(&load.sandbox.source, &layout("t")));
}

test_on!([Sqlite, Postgres, Mysql]: hard_tables_are_copied_equal_or_refused);
test_on!([Postgres, Mysql]: every_type_is_copied_exactly);
test_on!([Postgres]: every_type_with_a_binary_form_is_copied_exactly);
test_on!([Mysql]:
    every_type_is_inserted_exactly,
    inserts_take_more_than_one_statement_holds,
    a_key_on_a_prefix_of_text_is_kept_whole,
);

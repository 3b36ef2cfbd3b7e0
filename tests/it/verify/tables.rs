//! A loaded table against its state and its source.

use std::fs;

use super::*;

fn engines() -> impl Iterator<Item = Engine> {
    [Engine::Sqlite, Engine::Postgres, Engine::Mysql].into_iter().filter(|engine| engine.is_installed())
}

fn changes_to_a_loaded_table_are_traced_to_their_portions(engine: Engine) {
    for key in ["PRIMARY KEY", ""] {
        let sandbox = Sandbox::on(engine, &orders(key));
        for target in engines() {
            let (tables, name) = (Destination::tables_on(target), format!("in_{target:?}").to_lowercase());
            sandbox.command(&format!("{} {JOB}", tables.job(&sandbox, &name))).succeeds();
            sandbox.command(&format!("verify {name} --source")).succeeds();
            let (changes, portions) = tampering(&name, key);
            tables.execute(&changes);
            assert_eq!(wrong_portions(&sandbox, &format!("{name} --source")), portions, "{name}");
            tables.execute(&format!("DELETE FROM {name} WHERE n = 1"));
            sandbox.command(&format!("verify {name}")).exits(1).says("499 rows");
            sandbox.command(&format!("verify {name} --repair")).gets_refused().says("--restart");
        }
    }
}

fn hard_tables_match_their_copies_in_every_engine(engine: Engine) {
    let targets: Vec<_> = engines().map(|target| (target, Destination::tables_on(target))).collect();
    let (mut checked, mut failed) = (0, String::new());
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap().map(Result::unwrap) {
        let case = file.file_name().into_string().unwrap();
        if !case.starts_with(&format!("{engine:?}").to_lowercase()) {
            continue;
        }
        let sandbox = Sandbox::on(engine, &fs::read_to_string(file.path()).unwrap());
        for (target, tables) in &targets {
            let name = format!("copy{checked}");
            let job = tables.job(&sandbox, &name);
            let load = sandbox.command(&job).spawn().wait();
            if !load.status.success() {
                // Another engine may have no room for a value, and then names the cast that helps.
                let cast = load.stderr.split_whitespace().find(|word| word.ends_with("=text"));
                let cast = cast.unwrap_or_else(|| panic!("{case}: {load}"));
                sandbox.command(&format!("{job} --restart --cast {cast}")).succeeds();
            }
            let outcome = sandbox.command(&format!("verify {name} --source")).spawn().wait();
            if !outcome.status.success() {
                failed += &format!("{case} in {target:?}: {outcome}\n");
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && failed.is_empty(), "{failed}");
}

test_on!([Sqlite, Postgres, Mysql]:
    changes_to_a_loaded_table_are_traced_to_their_portions,
    hard_tables_match_their_copies_in_every_engine,
);

#[test]
fn a_misfit_in_the_table_is_not_taken_for_null() {
    let (sandbox, tables) = (Sandbox::new(&orders("")), Destination::tables_on(Engine::Sqlite));
    sandbox.command(&format!("{} {JOB} --cast q=int32", tables.job(&sandbox, "copy"))).succeeds();
    tables.execute("UPDATE copy SET q = 'n/a' WHERE n = 150");
    assert_eq!(wrong_portions(&sandbox, "copy --source"), [2]);
}

#[test]
fn the_rows_that_an_appended_table_had_before_are_no_fault() {
    let (sandbox, tables) = (Sandbox::new(&orders("PRIMARY KEY")), Destination::tables_on(Engine::Sqlite));
    tables.execute("CREATE TABLE copy(v TEXT, n INT, q INT, own TEXT); INSERT INTO copy VALUES ('x', 0, 0, 'y')");
    sandbox.command(&format!("{} {JOB} --if-exists append", tables.job(&sandbox, "copy"))).succeeds();
    sandbox.command("verify copy --source").succeeds();
    tables.execute("DELETE FROM copy WHERE n = 500");
    assert_eq!(wrong_portions(&sandbox, "copy --source"), [5]);
}

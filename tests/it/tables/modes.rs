//! New tables, appending, running again and restarting.

use super::*;

fn a_new_table_has_the_key_and_not_null_of_any_source_and_no_more_columns(engine: Engine) {
    for from in [Engine::Sqlite, Engine::Postgres, Engine::Mysql].into_iter().filter(|from| from.is_installed()) {
        let table = "CREATE TABLE t(v VARCHAR(9) NOT NULL, n INT NOT NULL, w TEXT NOT NULL, x INT, PRIMARY KEY (v, n))";
        let fill = format!("{table}; INSERT INTO t SELECT 'v', i, 'w', NULL FROM {}", series(40));
        let load = Load::from(Sandbox::on(from, &fill), engine);
        // Not on the key, so that a source with no shared snapshot has it added last.
        load.run("--split rows:limit=10,field=w").succeeds();
        load.assert_holds(1..=40);
        assert_eq!(
            load.query("SELECT * FROM u WHERE n = 1"),
            rows(&load.sandbox.source, "SELECT * FROM t WHERE n = 1")
        );

        let again = |state: &str| load.run(&format!("--if-exists append --select n=7 --state {state}"));
        let duplicate = again("again.db").exits(1);
        assert!(["(v, 7)", "'v-7'", "n = \"7\""].iter().any(|key| duplicate.stderr.contains(key)), "{duplicate}");
        load.sandbox
            .source
            .execute("DROP TABLE t; CREATE TABLE t(v TEXT, n INT, w TEXT); INSERT INTO t VALUES ('w', 7, NULL)");
        again("again.db --restart").exits(1).says("column \"w\" of the target can't hold NULL");
        load.assert_holds(1..=40);
    }
}

fn a_source_behind_odbc_is_loaded(engine: Engine) {
    for from in [Engine::SqliteByOdbc, Engine::PostgresByOdbc].into_iter().filter(|from| from.is_installed()) {
        let load = Load::from(Sandbox::on(from, &numbered(3)), engine);
        load.run("").succeeds();
        assert_eq!(load.texts("SELECT n || v FROM u"), ["1row 1", "2row 2", "3row 3"]);
    }
}

fn append_matches_columns_by_name_and_leaves_the_others_their_defaults(engine: Engine) {
    let load = Load::new(engine, &keyless(2));
    load.execute("CREATE TABLE u(extra INT NOT NULL DEFAULT 7, \"V\" VARCHAR(9), n SMALLINT); INSERT INTO u VALUES (1, 'old', 0)");
    load.run("--if-exists append").succeeds();
    let expected = [row(["1", "old", "0"]), row(["7", "row 1", "1"]), row(["7", "row 2", "2"])];
    assert_eq!(load.query("SELECT * FROM u ORDER BY n"), expected);
}

fn a_finished_job_is_not_repeated_or_restarted_over_its_rows(engine: Engine) {
    let load = Load::new(engine, &keyless(3));
    for mode in ["fail", "append"] {
        let (kept, job) = (load.reset_for(mode), format!("--if-exists {mode}"));
        load.run(&job).succeeds();
        load.run(&job).succeeds().says("already complete");
        load.assert_refuses(load.run("--if-exists append --restart"), "never deletes from your tables");
        load.assert_holds(kept.into_iter().chain(1..=3));
        load.run("--if-exists replace --restart --select n=2").succeeds();
        load.assert_holds([2]);
    }
}

fn odd_names_are_kept(engine: Engine) {
    let columns = r#"n INT PRIMARY KEY, "select" INT, "a ""b"" `c`" INT, "Ü.%s'\" INT"#;
    let load = Load::new(engine, &format!("CREATE TABLE t({columns}); INSERT INTO t VALUES (1, 2, 3, 4)"));
    for name in ["order", "Mixed Case", "it's `ü`\\;%", "a\"b", "a.b", &"x".repeat(63)] {
        let quoted = format!("\"{}\"", name.replace('"', "\"\""));
        let given = if name.contains('.') && engine != Engine::Sqlite { &quoted } else { name };
        load.run_into(given, "").succeeds();
        load.execute(&format!("CREATE INDEX \"i {}\" ON {quoted}(\"select\")", name.len()));
        load.run_into(given, "--if-exists replace --restart").succeeds();
        let select = format!(r#"SELECT n, "select", "a ""b"" `c`", "Ü.%s'\" FROM {quoted}"#);
        assert_eq!(load.query(&select), [row(["1", "2", "3", "4"])], "{name}");
        load.execute(&format!("DROP TABLE {quoted}"));
    }
}

fn jobs_for_different_tables_can_begin_together(engine: Engine) {
    let load = Load::new(engine, &keyless(3));
    let names = ["a", "b", "c", "d"];
    for (name, running) in names.iter().zip(names.map(|name| load.run_into(name, "").spawn())) {
        running.wait().exited(0);
        assert_eq!(load.texts(&format!("SELECT n FROM {name}")), ["1", "2", "3"]);
    }
}

fn a_late_misfit_fails_only_its_portion_of_an_append(engine: Engine) {
    let spoil = "ALTER TABLE t ADD k INT; UPDATE t SET k = n; UPDATE t SET n = 'n/a' WHERE n = 2400";
    let load = Load::new(engine, &format!("{} {spoil}", keyless(3000)));
    load.reset_for("append");
    load.run("--split rows:limit=1000,field=k --columns n,v --if-exists append")
        .exits(1)
        .says("\"n/a\"")
        .says("--cast n=text");
    load.assert_holds(0..=2000);
}

fn autovacuum_is_off_only_while_a_table_is_staged(engine: Engine) {
    let options = "SELECT reloptions::text FROM pg_class WHERE reloptions IS NOT NULL AND relkind = 'r'";
    let load = Load::new(engine, &format!("{} UPDATE t SET v = char(0) WHERE n = 3", keyless(3)));
    load.run("").exits(1);
    assert_eq!(load.texts(options), ["{autovacuum_enabled=off}"]);
    load.sandbox.source.execute("UPDATE t SET v = ''");
    load.run("").succeeds();
    load.run_into("appended", "--if-exists append").succeeds();
    assert!(load.texts(options).is_empty());
}

/// As a server does that confirms commits before they are on its disk, and then crashes.
#[test]
fn a_portion_that_the_target_loses_during_the_run_is_loaded_again() {
    let load = Load::new(Engine::Sqlite, &keyless(100));
    load.reset_for("append");
    load.execute(&format!(
        "CREATE TRIGGER crash AFTER INSERT ON u WHEN new.n = 100 BEGIN
             DELETE FROM u WHERE n BETWEEN 1 AND 25; DELETE FROM {LEDGER} WHERE portion_id = 1;
         END"
    ));
    load.run("--split rows:limit=25,field=n --if-exists append").succeeds();
    load.assert_holds(0..=100);
}

#[test]
fn a_checkpoint_that_the_target_loses_fails_the_job() {
    let load = Load::new(Engine::Sqlite, &grouped(4, 1));
    load.reset_for("append");
    load.execute(&format!(
        "CREATE TRIGGER crash AFTER INSERT ON u WHEN new.n = 4 BEGIN
             DELETE FROM u WHERE n = 2; DELETE FROM {LEDGER} WHERE package = 2;
         END"
    ));
    let job = "--columns n,v --split auto:field=g,portions=1 --package-rows 1 --if-exists append";
    load.run(job).exits(1).says("lost package 2 of portion 1");
}

test_on!([Sqlite, Postgres, Mysql]:
    a_new_table_has_the_key_and_not_null_of_any_source_and_no_more_columns,
    a_source_behind_odbc_is_loaded,
    append_matches_columns_by_name_and_leaves_the_others_their_defaults,
    a_finished_job_is_not_repeated_or_restarted_over_its_rows,
    odd_names_are_kept,
    jobs_for_different_tables_can_begin_together,
    a_late_misfit_fails_only_its_portion_of_an_append,
);
test_on!([Postgres]: autovacuum_is_off_only_while_a_table_is_staged);

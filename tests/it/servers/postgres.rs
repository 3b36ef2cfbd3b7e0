//! PostgreSQL's own kinds of table, and its arrays.

use crate::harness::*;

fn partitioned_tables_are_cut_with_or_without_a_key(engine: Engine) {
    for key in ["", ", PRIMARY KEY (n)"] {
        let sandbox = Sandbox::on(
            engine,
            &format!(
                "CREATE TABLE t(n int, v text{key}) PARTITION BY RANGE (n);
                 CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (90000) PARTITION BY HASH (n);
                 CREATE TABLE low0 PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 0);
                 CREATE TABLE low1 PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 1);
                 CREATE TABLE high(v text, n int NOT NULL); ALTER TABLE t ATTACH PARTITION high DEFAULT;
                 INSERT INTO t SELECT generate_series(1, 130000); ANALYZE t"
            ),
        );
        let user = &sandbox.source.database().name;
        sandbox.source.execute(&format!("REVOKE ALL ON low, low0, low1, high FROM {user}"));
        sandbox.run("--jobs 2").succeeds();
        sandbox.out.assert_holds(1..=130_000);
        assert!(sandbox.out.parts().len() > 1);
    }
}

fn a_parent_s_key_does_not_hold_for_its_children(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        "CREATE TABLE t(k int PRIMARY KEY, n int); CREATE TABLE child(extra text) INHERITS (t);
         INSERT INTO t SELECT g, g FROM generate_series(1, 10) g;
         INSERT INTO child SELECT 5, g FROM generate_series(11, 20) g",
    );
    sandbox.run("--split rows:limit=3").succeeds();
    sandbox.out.assert_holds(1..=20);
    assert_eq!(sandbox.out.rows_per_file(), [3, 3, 3, 3, 3, 3, 2]);
}

fn a_table_is_found_by_its_schema_and_in_any_letter_case(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        r#"CREATE SCHEMA "my.Shop"; CREATE TABLE "my.Shop".t AS SELECT 1 AS n; CREATE TABLE t AS SELECT 2 AS n;
           CREATE TABLE "T" AS SELECT 3 AS n; CREATE MATERIALIZED VIEW "Kept" AS SELECT 4 AS n"#,
    );
    for (table, n) in [("my.Shop.t", 1), (r#""my.Shop"."t""#, 1), ("t", 2), ("public.T", 3), ("kept", 4)] {
        sandbox.command(&format!("run {} --table {table} --to out --restart", sandbox.source.url())).succeeds();
        sandbox.out.assert_holds([n]);
    }
}

#[cfg(feature = "test-hooks")]
fn a_keyless_table_survives_a_rewrite_between_two_runs(engine: Engine) {
    let sandbox = Sandbox::on(engine, "CREATE TABLE t AS SELECT generate_series(1, 130000) AS n; ANALYZE t");
    sandbox.run("--jobs 1").killed_at("committed", 1);
    sandbox.source.execute("DELETE FROM t WHERE n <= 1000; VACUUM FULL t");
    sandbox.resume().succeeds();
    sandbox.out.assert_holds(1001..=130_000);
}

fn arrays_of_one_dimension_are_lists(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        r#"CREATE TABLE t(n int, i int[], s text[], b bool[], m int[]);
           INSERT INTO t VALUES (1, '{1,NULL}', '{"a,\"b\\","NULL",NULL,""}', '{t,f}', '{{1},{2}}'), (2, '{}', NULL, '{}', '{3}')"#,
    );
    sandbox.run("--format jsonl").succeeds().says("column \"m\"");
    let lines = [
        r#"{"n":1,"i":[1,null],"s":["a,\"b\\","NULL",null,""],"b":[true,false],"m":"{{1},{2}}"}"#,
        r#"{"n":2,"i":[],"s":null,"b":[],"m":"{3}"}"#,
    ];
    assert_eq!(sandbox.out.text().lines().collect::<Vec<_>>(), lines);
    sandbox.run_into("parquet", "").succeeds();
    let parquet = sandbox.folder("parquet");
    assert_eq!(parquet.schema(), ["n int32", "i int32[]", "s text[]", "b bool[]", "m text"]);
    assert_eq!(
        parquet.rows()[0],
        row(["1", r#"["1",null]"#, r#"["a,\"b\\","NULL",null,""]"#, r#"["true","false"]"#, "{{1},{2}}"])
    );
}

fn a_late_misfit_has_the_server_s_text_in_every_format(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        "CREATE TABLE t AS SELECT g AS n, date '2024-01-01' AS d, timestamptz '2024-01-01' AS z FROM generate_series(1, 3000) g;
         INSERT INTO t VALUES (3001, '0044-03-15 BC', '12345-01-01 01:02:03')",
    );
    for format in FORMATS {
        sandbox.run_into(format, &format!("--format {format} --split rows:limit=1000 --order-by n")).succeeds();
        assert_eq!(sandbox.folder(format).rows(), sandbox.source.database().query("SELECT * FROM t ORDER BY n"));
    }
}

fn other_encodings_are_read(engine: Engine) {
    for (encoding, text) in [("LATIN1", "é"), ("SQL_ASCII", "\\xe9")] {
        let sandbox = Sandbox::on(engine, "");
        let Database { server, name } = sandbox.source.database();
        server.execute(&format!("DROP DATABASE {name}; CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding}"));
        sandbox.source.execute(&format!(
            "CREATE TABLE t(k text PRIMARY KEY); INSERT INTO t VALUES ('a'), (E'\\xe9'); GRANT SELECT ON t TO {name}"
        ));
        sandbox.run("--split rows:limit=1").succeeds();
        assert_eq!(sandbox.out.rows(), [row(["a"]), row([text])]);
    }
}

fn connections_are_named_and_read_only(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        "CREATE VIEW t AS SELECT current_setting('application_name') AS a, current_setting('transaction_read_only') AS b",
    );
    for mode in ["", "--no-snapshot"] {
        sandbox.run(&format!("--restart {mode}")).succeeds();
        assert_eq!(sandbox.out.rows(), [row(["apportion", "on"])]);
    }
}

fn a_user_who_may_read_some_columns_can_extract_those(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(10));
    let user = &sandbox.source.database().name;
    sandbox.source.execute(&format!("REVOKE ALL ON t FROM {user}; GRANT SELECT (n) ON t TO {user}"));
    sandbox.run_into("all", "").exits(1).says("permission denied");
    sandbox.run("--columns n").succeeds();
    sandbox.assert_copied();
    sandbox.source.execute(&format!("REVOKE ALL ON t FROM {user}; GRANT SELECT (v) ON t TO {user}"));
    sandbox.run("--columns v --split rows:limit=4 --restart").succeeds();
    assert_eq!(sandbox.out.rows_per_file(), [4, 4, 2]);
}

test_on!([Postgres]:
    partitioned_tables_are_cut_with_or_without_a_key,
    a_parent_s_key_does_not_hold_for_its_children,
    a_table_is_found_by_its_schema_and_in_any_letter_case,
    arrays_of_one_dimension_are_lists,
    a_late_misfit_has_the_server_s_text_in_every_format,
    other_encodings_are_read,
    connections_are_named_and_read_only,
    a_user_who_may_read_some_columns_can_extract_those,
);
#[cfg(feature = "test-hooks")]
test_on!([Postgres]: a_keyless_table_survives_a_rewrite_between_two_runs);

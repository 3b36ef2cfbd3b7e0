//! What every source must do alike.

use crate::harness::*;

/// Neither `rank`, `g` nor `d` has an index, and the last two have ties and NULLs.
fn orders(key: &str) -> String {
    let row = |n: i64| match n % 50 {
        0 => format!("({n}, {n}, NULL, NULL, 'row {n}')"),
        _ => format!("({n}, {n}, {}, '2024-{:02}-{:02}', 'row {n}')", n % 5, n % 12 + 1, n % 28 + 1),
    };
    let rows: Vec<_> = (1..=500).map(row).collect();
    format!(
        "CREATE TABLE t(n INTEGER {key}, rank INT, g INT, d DATE, v VARCHAR(20)); INSERT INTO t VALUES {};",
        rows.join(",")
    )
}

const KEYS: [&str; 2] = ["PRIMARY KEY", ""];
/// Each with the least number of files that it must give.
const SPLITS: [(&str, usize); 11] = [
    ("", 1),
    ("--split rows:limit=120", 5),
    ("--split rows:limit=120 --order-by d", 5),
    ("--split rows:limit=120,field=g", 5),
    ("--split size:limit=4KB --format csv", 3),
    ("--split time:field=d,unit=month", 13),
    ("--split time:field=d,unit=week,from=2024-03-04,to=2024-03-17,rest=true", 2),
    ("--split fiscal:field=d,variant=V3,unit=year", 3),
    ("--split csv:file=list.csv,rest=true", 4),
    ("--split time:field=d,unit=quarter --split csv:file=list.csv,rest=true", 13),
    ("--split auto:field=d,field=g,portions=3 --package-rows 100", 5),
];

fn assert_every_split_covers(sandbox: &Sandbox, job: &str, rows: i64) {
    sandbox.write("list.csv", "g\n1\n3\n\"\"\n");
    for (index, (split, files)) in SPLITS.iter().enumerate() {
        sandbox.command(&format!("run '{}' {job} --to {index} {split}", sandbox.source.url())).succeeds();
        let out = sandbox.folder(&index.to_string());
        out.assert_holds(1..=rows);
        assert!(rows == 0 || out.parts().len() >= *files, "{split} gave only {:?}", out.parts());
    }
}

fn every_split_covers_a_table_with_or_without_a_key_or_indexes(engine: Engine) {
    let indexed = orders(KEYS[0]) + "CREATE INDEX by_g ON t(g); CREATE INDEX by_d ON t(d)";
    for sql in [orders(KEYS[0]), orders(KEYS[1]), indexed] {
        assert_every_split_covers(&Sandbox::on(engine, &sql), "--table t", 500);
    }
}

fn sorted_files_have_exactly_the_rows_asked_for(engine: Engine) {
    let sandbox = Sandbox::on(engine, &orders(KEYS[0]));
    // Few values with NULL among them, then one for each row; several cuts in one value, and one at the very end.
    for (order, limit) in [("g", 7), ("g", 100), ("d,g", 25), ("d", 499), ("g", 500), ("v", 120)] {
        let folder = format!("{order}-{limit}");
        sandbox.run_into(&folder, &format!("--order-by {order} --split rows:limit={limit}")).succeeds();
        let (out, sorted) = (sandbox.folder(&folder), format!("SELECT n FROM t ORDER BY {order}, n"));
        assert_eq!(out.numbers(), sandbox.source.numbers(&sorted), "{folder}");
        assert_eq!(out.rows_per_file(), Vec::from_iter([(); 500].chunks(limit).map(<[()]>::len)), "{folder}");
    }
}

fn every_split_covers_a_view(engine: Engine) {
    let sandbox = Sandbox::on(engine, &(orders(KEYS[0]) + "CREATE VIEW most AS SELECT * FROM t WHERE n < 500"));
    assert_every_split_covers(&sandbox, "--table most", 499);
}

fn every_split_covers_a_query(engine: Engine) {
    let query = "-- a join\nSELECT a.n, a.g, a.d, b.v FROM t a JOIN t b ON b.n = a.n + 1; -- done";
    assert_every_split_covers(&Sandbox::on(engine, &orders(KEYS[0])), &format!("--key n '--query={query}'"), 499);
}

fn every_split_covers_an_empty_table(engine: Engine) {
    let sandbox = Sandbox::on(engine, &(orders(KEYS[0]) + "DELETE FROM t"));
    assert_every_split_covers(&sandbox, "--table t", 0);
    assert_eq!(sandbox.folder("0").tables()[0].columns, ["n", "rank", "g", "d", "v"]);
}

fn the_default_split_cuts_a_large_table(engine: Engine) {
    let sql =
        format!("CREATE TABLE t(n INTEGER PRIMARY KEY); INSERT INTO t SELECT i * i / 999 + i FROM {}", series(40_000));
    let sandbox = Sandbox::on(engine, &format!("{sql}; INSERT INTO t SELECT -i FROM {}", series(120_000)));
    sandbox.run("--jobs 2").succeeds();
    sandbox.assert_copied();
    assert!(sandbox.out.parts().len() > 1);
}

fn a_query_keeps_its_own_order_in_one_portion(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(4));
    sandbox
        .command(&format!("run '{}' --to out --query 'SELECT n FROM t ORDER BY n DESC'", sandbox.source.url()))
        .succeeds();
    assert_eq!(sandbox.out.numbers(), [4, 3, 2, 1]);
}

fn selections_mean_the_same(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        "CREATE TABLE t(n INTEGER PRIMARY KEY, v VARCHAR(9), d DATE, p DECIMAL(5,2));
         INSERT INTO t VALUES (1, 'a%b', '2024-01-31', 1.5), (2, 'axb', '2024-02-01', 2), (3, 'A_b', NULL, -1),
                              (4, NULL, '2024-02-29', NULL), (5, 'a!ü', '2024-03-01', 2.01)",
    );
    let selections: [(&str, &[i64]); 7] = [
        ("--select v~a%*", &[1]),
        ("--select v~a++", &[1, 2, 5]),
        ("--select v~*_b --select v~*!*", &[3, 5]),
        ("--select v!~a*", &[3, 4]),
        ("--select d=2024-02-01..2024-02-29", &[2, 4]),
        ("--select p!=1.5..2", &[3, 4, 5]),
        ("--select n>1 --where 'n = 1 OR n = 2 -- two'", &[2]),
    ];
    for (index, (selection, expected)) in selections.into_iter().enumerate() {
        sandbox.run_into(&index.to_string(), selection).succeeds();
        sandbox.folder(&index.to_string()).assert_holds(expected.to_vec());
    }
}

fn odd_names_stay_names(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        r#"CREATE TABLE "My ""odd"" t.a`ble"(n INT, "select" VARCHAR(5) NOT NULL, "a,b" INT, "q""u`o'te" INT NOT NULL,
                                              "größe ? $1" INT, PRIMARY KEY ("select", "q""u`o'te"));
           INSERT INTO "My ""odd"" t.a`ble" VALUES (1, 'a', 3, 1, 1), (2, 'a', 2, 2, 1), (3, 'b', 1, 1, 1)"#,
    );
    let table = r#"My "odd" t.a`ble"#;
    let options = format!(r#"--table '{table}' --order-by '"a,b"' --split rows:limit=2 --to out"#);
    sandbox.command(&format!("run '{}' {options}", sandbox.source.url())).succeeds();
    assert_eq!(sandbox.out.numbers(), [3, 2, 1]);
    assert_eq!(sandbox.out.tables()[0].columns, ["n", "select", "a,b", "q\"u`o'te", "größe ? $1"]);
}

fn mistakes_get_refused_before_anything_is_written(engine: Engine) {
    let sandbox = Sandbox::on(engine, &(numbered(3) + "CREATE TABLE orders(n INT)"));
    for (job, words) in [
        ("--table ordres", "did you mean \"orders\""),
        ("--table t --columns nope", "nope"),
        ("--table t --where nope=1", "nope"),
        ("--query 'SELECT nope FROM t'", "nope"),
        ("--query 'DELETE FROM t'", ""),
        ("--query 'DELETE FROM t RETURNING n'", ""),
        ("--query 'SELECT n FROM t; DELETE FROM t'", ""),
    ] {
        sandbox.command(&format!("run '{}' --to out {job}", sandbox.source.url())).gets_refused().says(words);
        assert!(sandbox.out.parts().is_empty());
    }
    assert_eq!(sandbox.source.numbers("SELECT count(*) FROM t"), [3]);
}

fn a_changed_column_gets_refused_by_name(engine: Engine) {
    for change in ["ALTER TABLE t DROP COLUMN v", "ALTER TABLE t DROP COLUMN v; ALTER TABLE t ADD v INT"] {
        let sandbox = Sandbox::on(engine, &numbered(10));
        sandbox.plan("").succeeds();
        sandbox.source.execute(change);
        sandbox.resume().gets_refused().says("\"v\"");
        sandbox.out.assert_unfinished();
    }
}

test_on!([Sqlite, Postgres, Mysql, SqliteByOdbc, PostgresByOdbc]:
    every_split_covers_a_table_with_or_without_a_key_or_indexes,
    sorted_files_have_exactly_the_rows_asked_for,
    every_split_covers_a_view,
    every_split_covers_a_query,
    every_split_covers_an_empty_table,
    the_default_split_cuts_a_large_table,
    a_query_keeps_its_own_order_in_one_portion,
    selections_mean_the_same,
    odd_names_stay_names,
    mistakes_get_refused_before_anything_is_written,
    a_changed_column_gets_refused_by_name,
);

#[cfg(feature = "test-hooks")]
mod interrupted {
    use super::*;

    fn a_resume_after_a_kill_keeps_what_was_done(engine: Engine) {
        for (point, visit) in [("planned", 1), ("batch", 3), ("renamed", 3), ("committed", 1), ("manifest", 1)] {
            let sandbox = Sandbox::on(engine, &numbered(500));
            sandbox.run("--split rows:limit=50").killed_at(point, visit);
            let done = sandbox.out.assert_sound();
            sandbox.resume().succeeds();
            sandbox.out.assert_not_redone(&done);
            sandbox.assert_copied();
        }
    }

    fn rows_that_move_between_a_kill_and_its_resume_appear_once(engine: Engine) {
        for (key, mode) in KEYS.into_iter().flat_map(|key| [(key, ""), (key, "--no-snapshot")]) {
            let sandbox = Sandbox::on(engine, &(orders(key) + "CREATE INDEX by_rank ON t(rank)"));
            let job = format!("--split rows:limit=100,field=rank {mode}");
            sandbox.run(&job).arg("--jobs=1").killed_at("committed", 1);
            // As many go each way, so no portion's count changes.
            sandbox.source.execute("UPDATE t SET rank = 501 - rank WHERE n <= 10 OR n > 490");
            sandbox.source.execute("UPDATE t SET rank = NULL WHERE n = 350; UPDATE t SET rank = 9999 WHERE n = 150");
            sandbox.run(&job).succeeds();
            sandbox.assert_copied();
        }
    }

    test_on!([Sqlite, Postgres, Mysql, SqliteByOdbc, PostgresByOdbc]:
        a_resume_after_a_kill_keeps_what_was_done,
        rows_that_move_between_a_kill_and_its_resume_appear_once,
    );
}

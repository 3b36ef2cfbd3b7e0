//! Promise 8 on every engine, with and without a key, into files and tables.

use crate::harness::*;

fn orders(key: &str) -> String {
    let rows: Vec<_> = (1..=500).map(|n| format!("({n}, {n}, '2024-0{}-15')", (n - 1) / 100 + 1)).collect();
    format!("CREATE TABLE t(n INTEGER {key}, rank INT, d DATE); INSERT INTO t VALUES {}", rows.join(","))
}

/// Under each, the rows 1 to 200 are in the first two of five portions.
const SPLITS: [&str; 3] = ["rows:limit=100,field=rank", "time:field=d,unit=month", "auto:field=rank,portions=5"];

/// Neither of the first two portions changes its count.
const CHANGES: &str = "
    UPDATE t SET rank = 450, d = '2024-05-15' WHERE n <= 10;
    UPDATE t SET rank = 50, d = '2024-01-15' WHERE n > 490;
    UPDATE t SET rank = 9999, d = '2031-01-01' WHERE n = 150;
    UPDATE t SET rank = NULL, d = NULL WHERE n IN (151, 351);
    UPDATE t SET rank = 150, d = '2024-02-15' WHERE n = 250;
    DELETE FROM t WHERE n IN (20, 420);
    UPDATE t SET rank = -7, d = '1999-01-01' WHERE n = 21;
    INSERT INTO t VALUES (501, 20, '2024-01-15'), (502, 420, '2024-05-15'), (503, 151, '2024-02-15')";

fn moves_inserts_and_deletes_during_a_pause_lose_and_double_nothing(engine: Engine) {
    for (key, destination) in ["PRIMARY KEY", ""]
        .into_iter()
        .flat_map(|key| [(key, Destination::Files), (key, Destination::tables_on(engine))])
    {
        let sandbox = Sandbox::on(engine, &orders(key));
        let names = ["a", "b", "c"];
        for (name, split) in names.iter().zip(SPLITS) {
            let job = format!("{} --split {split} --jobs 1", destination.job(&sandbox, name));
            let _running = sandbox.command(&job).hook("written:hang:3").spawn();
            wait_until(|| sandbox.command(&format!("status {name} --json")).spawn().wait().json()["done"] == 2);
        }
        sandbox.source.execute(CHANGES);
        let expected = sandbox.source.numbers("SELECT n FROM t ORDER BY n");
        for (name, split) in names.iter().zip(SPLITS) {
            sandbox.command(&format!("resume {name} --jobs 2")).succeeds().says("rechecking");
            assert_eq!(destination.numbers(&sandbox, name), expected, "{split} {key}");
        }
    }
}

test_on!([Sqlite, Postgres, Mysql]: moves_inserts_and_deletes_during_a_pause_lose_and_double_nothing);

fn a_keyless_table_survives_updates_and_a_rewrite_that_move_its_rows(engine: Engine) {
    let sql = format!("CREATE TABLE t(n INT, v TEXT); INSERT INTO t SELECT i, 'x' FROM {}; ANALYZE t", series(200_000));
    let sandbox = Sandbox::on(engine, &sql);
    let running = sandbox.run("--jobs 1").hook("written:hang:2").spawn();
    sandbox.await_status(|status| status["done"] == 1);
    drop(running);
    sandbox.source.execute("UPDATE t SET v = 'x' WHERE n <= 100; VACUUM FULL t");
    sandbox.resume().succeeds().says("rechecking");
    sandbox.out.assert_holds(1..=200_000);
}

test_on!([Postgres]: a_keyless_table_survives_updates_and_a_rewrite_that_move_its_rows);

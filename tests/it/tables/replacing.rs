//! What `--if-exists replace` keeps of the old table, and what makes it refuse.

use super::*;

const REPLACE: &str = "--if-exists replace --restart";

fn indexes(load: &Load) -> Vec<String> {
    load.texts(match load.engine {
        Engine::Sqlite => {
            "SELECT i.\"unique\" || i.partial || group_concat(coalesce(c.name, '?') || c.coll) || iif(origin = 'c' AND i.name LIKE 'by%', i.name, '')
             FROM pragma_index_list('u') i, pragma_index_xinfo(i.name) c WHERE c.key GROUP BY i.name"
        }
        Engine::Postgres => {
            "SELECT indexdef FROM pg_indexes WHERE tablename = 'u'
             UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'u'::regclass"
        }
        _ => {
            "SELECT concat_ws(' ', index_name, non_unique, column_name, sub_part, index_type) FROM information_schema.statistics
             WHERE table_schema = database() AND table_name = 'u'"
        }
    })
}

fn indexes_outlast_one_replacement_after_another(engine: Engine) {
    let load = Load::new(engine, &numbered(3));
    load.execute(match engine {
        Engine::Sqlite => "CREATE TABLE u(n INTEGER PRIMARY KEY, v TEXT, UNIQUE (v COLLATE NOCASE));
                           CREATE INDEX by_v ON u(v, n); CREATE UNIQUE INDEX by_part ON u(lower(v)) WHERE n > 1",
        Engine::Postgres => "CREATE TABLE u(n INT CONSTRAINT own_key PRIMARY KEY, v TEXT UNIQUE DEFERRABLE, EXCLUDE (v WITH =));
                             CREATE INDEX \"by V\" ON u(v DESC, n); CREATE UNIQUE INDEX by_part ON u(lower(v)) WHERE n > 1",
        _ => "CREATE TABLE u(n INT PRIMARY KEY, v TEXT, UNIQUE by_v(v(9)), KEY by_both(n, v(3)), FULLTEXT by_word(v))",
    });
    let before = indexes(&load);
    for _ in 0..2 {
        load.run(REPLACE).succeeds();
        load.assert_holds(1..=3);
        assert_eq!(indexes(&load), before);
    }
}

fn rows_that_break_the_old_key_leave_the_old_table_in_place(engine: Engine) {
    let sql = "CREATE TABLE t(n INTEGER PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 5), (2, 5)";
    let load = Load::new(engine, sql);
    load.execute("CREATE TABLE u(n INT, v INTEGER PRIMARY KEY); INSERT INTO u VALUES (0, 0)");
    load.run(REPLACE).exits(1).says("can't become table \"u\"");
    assert_eq!(load.numbers(), [0]);

    // Someone tidies up, which must not pass for a swap.
    load.execute(&format!("DROP TABLE {}", load.tables().iter().find(|name| name.len() > 40).unwrap()));
    load.sandbox.source.execute("UPDATE t SET v = n");
    load.run("--if-exists replace").succeeds();
    load.assert_holds(1..=2);
}

fn what_would_be_lost_is_refused(engine: Engine) {
    let load = Load::new(engine, &numbered(3));
    let plain = "CREATE TABLE u(n INT PRIMARY KEY, v TEXT)";
    let mut tables = vec![
        format!("{plain}; CREATE TABLE other(n INT, FOREIGN KEY (n) REFERENCES u(n))"),
        "CREATE TABLE other(n INT PRIMARY KEY); CREATE TABLE u(n INT, FOREIGN KEY (n) REFERENCES other(n))".to_owned(),
        "CREATE TABLE u(n INT, CHECK\n(n > 0))".to_owned(),
        "CREATE TABLE u(n INT, gone INT); CREATE INDEX by_gone ON u(\"gone\")".to_owned(),
    ];
    tables.extend(match engine {
        Engine::Sqlite => vec![],
        Engine::Postgres => vec![
            format!("{plain}; CREATE VIEW w AS SELECT n FROM u"),
            format!("{plain}; ALTER TABLE u ENABLE ROW LEVEL SECURITY"),
            format!("{plain}; GRANT SELECT (v) ON u TO PUBLIC"),
            format!("{plain}; CREATE TABLE other(whole u)"),
            format!("{plain}; CREATE TRIGGER x BEFORE UPDATE ON u FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"),
            "CREATE TABLE u(n serial)".to_owned(),
            "CREATE TABLE u(n INT) PARTITION BY RANGE (n)".to_owned(),
        ],
        _ => vec![
            format!("{plain}; CREATE TRIGGER x BEFORE INSERT ON u FOR EACH ROW SET new.v = ''"),
            format!("{plain} PARTITION BY HASH (n) PARTITIONS 2"),
            format!("{plain} WITH SYSTEM VERSIONING"),
        ],
    });
    for table in tables {
        load.execute(&table);
        load.assert_refuses(load.run(REPLACE), "would drop");
        load.execute(match engine {
            Engine::Sqlite => "DROP TABLE IF EXISTS other; DROP TABLE u",
            Engine::Postgres => "DROP TABLE IF EXISTS u, other CASCADE",
            _ => "SET foreign_key_checks = 0; DROP TABLE IF EXISTS u, other",
        });
    }
}

fn views_and_triggers_that_go_by_name_still_work(engine: Engine) {
    let load = Load::new(engine, &numbered(3));
    load.execute("CREATE TABLE u(n INT, v TEXT); CREATE VIEW w AS SELECT n FROM u; CREATE TABLE log(n INT)");
    if engine == Engine::Sqlite {
        load.execute("CREATE TRIGGER logged AFTER INSERT ON U BEGIN INSERT INTO log VALUES (new.n); END");
    }
    load.run(REPLACE).succeeds();
    load.execute("INSERT INTO u VALUES (4, '')");
    assert_eq!(load.texts("SELECT n FROM w"), ["1", "2", "3", "4"]);
    assert_eq!(load.texts("SELECT n FROM log"), if engine == Engine::Sqlite { vec!["4"] } else { vec![] });
}

fn grants_stay_exactly_as_they_were(engine: Engine) {
    let load = Load::new(engine, &numbered(3));
    let reader = format!("{}_reader", load.target.database().name);
    load.target.execute(&format!("CREATE USER {reader}"));
    load.execute(&format!("CREATE TABLE u(n INT, v TEXT); GRANT SELECT, UPDATE ON u TO {reader} WITH GRANT OPTION"));
    if engine == Engine::Postgres {
        load.execute("COMMENT ON TABLE u IS 'kept'; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC");
    }
    let grants = engine.either(
        "SELECT concat(unnest(relacl), obj_description(oid), relowner::regrole) FROM pg_class WHERE relname = 'u'"
            .to_owned(),
        format!("SHOW GRANTS FOR {reader}"),
    );
    let before = load.texts(&grants);
    assert_eq!(before.len(), 2);
    load.run(REPLACE).succeeds();
    assert_eq!(load.texts(&grants), before);
}

fn a_reader_sees_the_old_rows_or_all_the_new_ones(engine: Engine) {
    let load = Load::new(engine, &numbered(4000));
    load.reset_for("replace");
    let mut seen = load.texts("SELECT count(*) FROM u");
    let mut running = load.run("--if-exists replace --split rows:limit=100").spawn();
    let mut is_running = true;
    while is_running {
        is_running = running.is_alive();
        seen.extend(load.texts("SELECT count(*) FROM u"));
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    running.wait().exited(0);
    seen.dedup();
    assert_eq!(seen, ["1", "4000"]);
}

test_on!([Sqlite, Postgres, Mysql]:
    indexes_outlast_one_replacement_after_another,
    rows_that_break_the_old_key_leave_the_old_table_in_place,
    what_would_be_lost_is_refused,
    a_reader_sees_the_old_rows_or_all_the_new_ones,
);
test_on!([Sqlite, Mysql]: views_and_triggers_that_go_by_name_still_work);
test_on!([Postgres, Mysql]: grants_stay_exactly_as_they_were);

//! `{{NAME.value}}`: variables that take one value at a time.

use super::*;

const ONE_DAY: &str = "SELECT * FROM t WHERE day = {{D.value}} AND {{T}}";
const DAY_AND_TYPE: &str = "[source.variables]
    D = { column = 'day', values = 'SELECT day FROM t' }
    T = { column = 'type' }";

fn a_table_function_gets_each_value(engine: Engine) {
    let sandbox = Sandbox::on(engine, "CREATE TABLE t(k INT); INSERT INTO t VALUES (-1), (2), (10)");
    let function = match engine {
        Engine::Sqlite | Engine::SqliteByOdbc => {
            "(SELECT value AS i FROM json_each(json_array({{K.value}}, 100 -{{K.value}})))"
        }
        Engine::Postgres | Engine::PostgresByOdbc => "unnest(ARRAY[{{K.value}}::int, 100 -{{K.value}}::int])",
        Engine::Mysql => "json_table(json_array({{K.value}}, 100 -{{K.value}}), '$[*]' COLUMNS (i INT PATH '$'))",
    };
    let alias = if engine == Engine::Postgres { "f(i)" } else { "f" };
    let query = format!("SELECT {{{{K.value}}}} AS k, i AS n FROM {function} {alias}");
    sandbox.write_job(&query, "[source.variables.K]\nvalues = 'SELECT k FROM t'");
    sandbox.write("list.csv", "K\n2\n7\n");
    for (options, numbers) in [
        ("--split auto:field=K,portions=2", &[-1, 101, 2, 98, 10, 90][..]),
        ("--split csv:file=list.csv", &[2, 98, 7, 93]),
        ("--select K=-5", &[-5, 105]),
    ] {
        sandbox.command(&format!("run job.toml --restart {options}")).succeeds();
        sandbox.out.assert_holds(numbers.iter().copied());
    }
    for split in ["rows:limit=1,field=K", "csv:file=list.csv,rest=true"] {
        sandbox.command(&format!("run job.toml --restart --split {split}")).gets_refused().says("only single values");
    }
}

fn a_selected_value_serves_the_other_variables_too(engine: Engine) {
    let sandbox = sales(engine, 3);
    sandbox.write_job(ONE_DAY, DAY_AND_TYPE);
    sandbox.command("run job.toml --select D=2005-01-02 --select T>P --split auto:field=T,portions=2").succeeds();
    assert_eq!(sandbox.out.numbers_per_portion(), [vec![23, 24], vec![25]]);
}

fn new_values_are_added_on_a_later_run(engine: Engine) {
    let sandbox = sales(engine, 3);
    let variables = "[source.variables]
        D = { column = 'day', values = 'SELECT day FROM t' }
        T = { column = 'type', values = 'SELECT type FROM t' }";
    for query in [ONE_DAY.to_owned(), ONE_DAY.replace("{{T}}", "type = {{T.value}}")] {
        sandbox.source.execute("DELETE FROM t WHERE n < 10");
        sandbox.write_job(&query, variables);
        sandbox.command("run job.toml --restart --split auto:field=D,field=T,portions=2").succeeds();
        std::fs::remove_file(sandbox.out.join("_SUCCESS")).unwrap();
        let first = sandbox.out.stamps().into_iter().filter(|(name, _)| name.starts_with("part-")).collect();
        sandbox.source.execute(
            "INSERT INTO t VALUES (1, '2004-01-01', 'SERVICES'), (2, '2006-01-01', 'A'), (3, '2006-01-01', 'Z')",
        );
        sandbox.resume().succeeds().says("that are new since the plan");
        sandbox.assert_copied();
        sandbox.out.assert_kept(&first);
    }
}

fn verify_finds_a_new_value_and_a_repair_adds_it(engine: Engine) {
    let sandbox = sales(engine, 3);
    sandbox.write_job(ONE_DAY, DAY_AND_TYPE);
    sandbox.command("run job.toml --split auto:field=D,portions=2").succeeds();
    sandbox.source.execute("INSERT INTO t VALUES (1, '2006-01-01', 'SERVICES')");
    sandbox.command("verify out --source").exits(1).says("1 new value");
    sandbox.command("verify out --source --repair").succeeds();
    sandbox.assert_copied();
    sandbox.command("verify out --source").succeeds();
}

fn values_that_list_nothing_give_an_empty_result(engine: Engine) {
    let sandbox = sales(engine, 2);
    let variables = "[source.variables]
        D = { column = 'day', values = 'SELECT day FROM t' }
        T = { column = 'type', values = 'SELECT type FROM t' }";
    sandbox.write_job(ONE_DAY, variables);
    for (command, select) in [("run", "T=none"), ("run", "D>2005-06-01"), ("plan", "D>2005-06-01")] {
        let job = format!("{command} job.toml --restart --select {select} --split auto:field=D,field=T,portions=2");
        sandbox.command(&job).succeeds();
        assert_eq!(sandbox.out.numbers(), [0; 0]);
    }
    sandbox.source.execute("INSERT INTO t VALUES (1, '2006-01-01', 'SERVICES')");
    sandbox.resume().gets_refused().says("--restart");
}

test_on!([Sqlite, Postgres, Mysql]:
    a_table_function_gets_each_value,
    a_selected_value_serves_the_other_variables_too,
    new_values_are_added_on_a_later_run,
    verify_finds_a_new_value_and_a_repair_adds_it,
    values_that_list_nothing_give_an_empty_result,
);

fn another_spelling_of_a_planned_value_is_not_new(engine: Engine) {
    let collation = if engine == Engine::Sqlite { "NOCASE" } else { "utf8mb4_general_ci" };
    let table = format!("CREATE TABLE t(n INT, v VARCHAR(9) COLLATE {collation}); INSERT INTO t VALUES (1, 'kiwi')");
    let sandbox = Sandbox::on(engine, &table);
    sandbox.write_job("SELECT * FROM t WHERE v = {{V.value}}", "[source.variables.V]\nvalues = 'SELECT v FROM t'");
    sandbox.command("plan job.toml --split auto:field=V,portions=1").succeeds();
    sandbox.source.execute("UPDATE t SET v = 'KIWI'");
    sandbox.resume().succeeds();
    sandbox.assert_copied();
}

test_on!([Sqlite, Mysql]: another_spelling_of_a_planned_value_is_not_new);

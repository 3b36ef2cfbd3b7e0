//! `{{NAME}}`: conditions inside a query.

use super::*;

fn a_query_that_fails_in_one_go_is_extracted_whole(engine: Engine) {
    let sandbox = sales(engine, 10);
    let unsplit = sandbox.query(VARIABLES).spawn().wait();
    assert!(!unsplit.status.success());
    unsplit.says(if engine == Engine::Sqlite { "overflow" } else { "out of range" });

    sandbox.write(
        "days.csv",
        "0CALDAY\n".to_owned() + &(1..=9).map(|day| format!("2005-01-0{day}\n")).collect::<String>(),
    );
    for split in [
        "auto:field=0CALDAY,portions=1",
        "auto:field=/dvd/dm_mattype,field=day,portions=2",
        "time:field=0CALDAY,unit=day,step=2",
        "fiscal:field=0CALDAY,variant=K4,unit=period --split auto:field=/DVD/DM_MATTYPE,portions=2",
        "rows:limit=10,field=0CALDAY",
        "rows:limit=4,field=0CALDAY --key day,type",
        "size:limit=200,field=0CALDAY --format csv",
        "csv:file=days.csv,rest=true",
    ] {
        sandbox.query(&format!("{VARIABLES} --restart --split {split}")).succeeds();
        sandbox.assert_copied();
    }
}

fn a_values_query_need_not_list_every_value_or_sort_as_the_column_does(engine: Engine) {
    let sandbox = Sandbox::on(
        engine,
        "CREATE TABLE t(n INT, code VARCHAR(5), size INT); CREATE TABLE known(number INT, word VARCHAR(5));
         INSERT INTO t VALUES (1, '1', 1), (2, '2', 2), (3, '9', 9), (4, '10', 10), (5, '30', 30), (6, '5', 5);
         INSERT INTO known VALUES (2, '2'), (9, '9'), (10, '10'), (30, '30'), (30, '30')",
    );
    for (column, values, order) in
        [("code", "number", ["10", "2", "30", "9"]), ("size", "word", ["2", "9", "10", "30"])]
    {
        let variable = format!("[source.variables.V]\ncolumn = '{column}'\nvalues = 'SELECT {values} FROM known'");
        sandbox.write_job("SELECT * FROM t WHERE {{V}}", &variable);
        sandbox.command("run job.toml --restart --split auto:field=V,portions=4").succeeds();
        sandbox.assert_copied();
        assert_eq!(sandbox.out.state::<String>("SELECT label FROM portion ORDER BY id"), order);
    }
}

fn planning_from_a_values_query_does_not_run_the_query(engine: Engine) {
    let sandbox = sales(engine, 10);
    let variables = "[source.variables]
        0CALDAY = { column = 'day', values = 'SELECT day FROM t' }
        '/DVD/DM_MATTYPE' = { column = 'type', values = 'SELECT type FROM t WHERE {{0CALDAY}};' }";
    sandbox.write_job(&format!("SELECT * FROM ({FRAIL}) frail"), variables);
    sandbox.command("run job.toml --split auto:field=0CALDAY,field=type,portions=3").succeeds();
    sandbox.assert_copied();
}

fn a_range_of_several_fields_still_narrows_the_query(engine: Engine) {
    let sandbox = sales(engine, 10);
    sandbox.write("pairs.csv", "day,type\n2005-01-02,SERVICES\n2005-01-03,\n");
    sandbox.query(&format!("{VARIABLES} --split csv:file=pairs.csv")).succeeds();
    sandbox.out.assert_holds([24]);
}

fn a_selection_on_a_variable_filters_before_the_grouping(engine: Engine) {
    let sandbox = sales(engine, 4);
    sandbox.write("query.sql", "SELECT type, sum(n) AS n FROM sales s WHERE {{DAY}} AND {{N}} AND {{T}} GROUP BY type");
    let job = "--variable DAY=s.day --variable N=n --variable T=type --restart --split auto:field=T,portions=2";
    for (select, inside) in [
        ("DAY=2005-01-02", "day = '2005-01-02'"),
        ("DAY=2005-01-01..2005-01-03 --select DAY!=2005-01-02", "day IN ('2005-01-01', '2005-01-03')"),
        ("N<40 --select T~*MATERIAL --select T!~O*", "n < 40 AND n % 10 IN (1, 3)"),
        ("DAY>2005-01-03 --select n>1088", "day = '2005-01-04' AND n % 10 = 5"),
    ] {
        sandbox.query(&format!("{job} --select {select}")).succeeds();
        sandbox
            .out
            .assert_holds(sandbox.source.numbers(&format!("SELECT sum(n) FROM sales WHERE {inside} GROUP BY type")));
    }
}

fn a_computed_column_is_selected_and_listed_as_the_number_that_it_is(engine: Engine) {
    let sandbox = sales(engine, 2);
    sandbox.write("list.csv", "n\n12\n23\n");
    for (options, numbers) in [
        ("--select n<100 --select n=7", &[11, 12, 13, 14, 15, 21, 22, 23, 24, 25][..]),
        ("--select n>23", &[24, 25]),
        ("--split csv:file=list.csv", &[12, 23]),
    ] {
        sandbox.query(&format!("{VARIABLES} --restart {options}")).succeeds();
        sandbox.out.assert_holds(numbers.iter().copied());
    }
}

fn columns_may_have_the_names_of_sap_fields(engine: Engine) {
    let sandbox = sales(engine, 3);
    sandbox.source.execute(r#"CREATE TABLE bw AS SELECT n, day AS "0CALDAY", type AS "/DVD/DM_MATTYPE" FROM t"#);
    let renamed = r#"SELECT n, day AS "0CALDAY", type "/DVD/DM_MATTYPE" FROM t"#;
    for (select, variables) in
        [("SELECT * FROM bw", "--variable 0CALDAY --variable /DVD/DM_MATTYPE"), (renamed, VARIABLES)]
    {
        sandbox.write("query.sql", select.to_owned() + " WHERE {{0CALDAY}} AND {{ /DVD/DM_MATTYPE }}");
        let split = "--restart --split auto:field=0CALDAY,field=/DVD/DM_MATTYPE,portions=2";
        sandbox.query(&format!("{variables} {split}")).succeeds();
        sandbox.assert_copied();
        assert_eq!(sandbox.sub_portions().concat().len(), 15);
    }
}

fn hostile_values_stay_text(engine: Engine) {
    let values = ["') OR 1=1 --", "a;--", "';--", "{{V}}", "\\", "\\' OR 1=1 #", "$$", "/*", "\"", "-1"];
    let literal =
        |value: &str| value.replace('\'', "''").replace('\\', if engine == Engine::Mysql { "\\\\" } else { "\\" });
    let rows: Vec<_> = values.iter().zip(1..).map(|(value, n)| format!("({n}, '{}')", literal(value))).collect();
    let sandbox =
        Sandbox::on(engine, &format!("CREATE TABLE t(n INT, v VARCHAR(20)); INSERT INTO t VALUES {}", rows.join(",")));
    for test in ["{{V}}", "v = {{V.value}}"] {
        let variable = "[source.variables.V]\nvalues = 'SELECT v FROM t'";
        sandbox.write_job(&format!("-- it's odd\nSELECT * FROM t WHERE {test}"), variable);
        sandbox.command("run job.toml --restart --split auto:field=V,portions=3").succeeds();
        sandbox.assert_copied();
        for (value, n) in values.iter().zip(1..).take(3) {
            sandbox.command("run job.toml --restart --select").arg(&format!("V={value}")).succeeds();
            sandbox.out.assert_holds([n]);
        }
    }
}

fn a_split_that_would_give_partial_sums_is_refused(engine: Engine) {
    let sandbox = sales(engine, 2);
    sandbox.write("days.csv", "D\n2005-01-01\n");
    for (outputs, split) in [
        ("type", "auto:field=D,portions=2"),
        ("type", "time:field=D,unit=day"),
        ("type", "rows:limit=2,field=D"),
        ("type", "csv:file=days.csv"),
        ("type, max(day) AS day", "auto:field=D,portions=2"),
    ] {
        sandbox.write("query.sql", format!("SELECT {outputs}, sum(n) AS n FROM sales WHERE {{{{D}}}} GROUP BY type"));
        sandbox.query(&format!("--variable D=day --split {split}")).gets_refused().says("is not in the output");
    }
}

fn a_wrong_declaration_is_refused(engine: Engine) {
    let sandbox = sales(engine, 1);
    for (condition, variables, message) in [
        ("{{D}}", "E=day", "\"D\" is not declared"),
        ("{{D}} AND '{{E}}' <> ''", "D=day --variable E=n", "does not use the variable \"E\""),
        ("{{D", "D=day", "is not closed"),
        ("{{D}}", "D=dya", "the variable D"),
        ("{{D}}", "D=0DAY", "the variable D"),
        ("{{D}} AND {{E}}", "D=day --variable E=day", "both stand for"),
        ("{{n}}", "n=day", "has the name of an output"),
        ("day = {{D.value}}", "D=day", "needs a single value"),
    ] {
        sandbox.write("query.sql", format!("SELECT * FROM t WHERE {condition}"));
        sandbox.query(&format!("--variable {variables}")).gets_refused().says(message);
    }
    sandbox.run("--variable D=day").gets_refused().says("a table has no variables");
}

test_on!([Sqlite, Postgres, Mysql]:
    a_query_that_fails_in_one_go_is_extracted_whole,
    a_values_query_need_not_list_every_value_or_sort_as_the_column_does,
    planning_from_a_values_query_does_not_run_the_query,
    a_range_of_several_fields_still_narrows_the_query,
    a_selection_on_a_variable_filters_before_the_grouping,
    a_computed_column_is_selected_and_listed_as_the_number_that_it_is,
    columns_may_have_the_names_of_sap_fields,
    hostile_values_stay_text,
    a_split_that_would_give_partial_sums_is_refused,
    a_wrong_declaration_is_refused,
);

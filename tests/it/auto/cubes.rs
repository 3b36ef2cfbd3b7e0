//! Key figures by characteristics.

use super::*;

fn ledger(engine: Engine) -> Sandbox {
    let cents = format!("INSERT INTO t SELECT 'a', i % 2, 0.10, 1 FROM {}", series(3000));
    Sandbox::on(
        engine,
        &format!(
            "CREATE TABLE t(plant VARCHAR(9), period INT, amount DECIMAL(18, 2), units BIGINT); {cents};
             INSERT INTO t VALUES ('b', 1, 9000000000000.01, 4000000000000000001), ('b', 1, 0.02, 4000000000000000000),
                 ('c', 1, -0.30, 1), ('c', 1, 0.10, 1), ('c', 2, 0.20, 1), (NULL, 1, NULL, NULL)"
        ),
    )
}

fn a_cube_is_the_same_under_every_split(engine: Engine) {
    let sandbox = ledger(engine);
    sandbox.write("plants.csv", "plant\nb\n");
    let cube = "--characteristics plant,PERIOD --key-figures 'sum(amount),MAX(amount) as top,sum(units),count(*)'";
    for split in [
        "",
        "--split auto:field=plant,field=period,portions=2",
        "--split rows:limit=2",
        "--split rows:limit=2,field=plant",
        "--split csv:file=plants.csv,rest=true",
    ] {
        sandbox.run(&format!("--restart {cube} {split}")).succeeds();
        let rows = [
            "NULL 1 NULL NULL NULL 1",
            "a 0 150.00 0.10 1500 1500",
            "a 1 150.00 0.10 1500 1500",
            "b 1 9000000000000.03 9000000000000.01 8000000000000000001 2",
            "c 1 -0.20 0.10 2 2",
            "c 2 0.20 0.20 1 1",
        ];
        assert_eq!(sandbox.lines(), rows, "{split}");
        assert_eq!(sandbox.out.tables()[0].columns, ["plant", "period", "sum_amount", "top", "sum_units", "count"]);
        assert_eq!(sandbox.out.schema()[2], "sum_amount decimal(38,2)");
    }
}

fn a_sum_has_more_digits_than_a_float(engine: Engine) {
    let sql = "CREATE TABLE t(k INT, amount DECIMAL(18, 4)); INSERT INTO t VALUES (1, -0.9999), (2, 0.9999);";
    let large = format!("INSERT INTO t SELECT k, (3 - 2 * k) * 99999999999.0001 FROM t, {}", series(1001));
    let sandbox = Sandbox::on(engine, &format!("{sql} {large}"));
    sandbox.run("--characteristics k --key-figures sum(amount)").succeeds();
    assert_eq!(sandbox.lines(), ["1 100099999998998.1002", "2 -100099999998998.1002"]);
    assert_eq!(sandbox.out.schema()[1], "sum_amount decimal(38,4)");
    sandbox.run("--characteristics k --key-figures sum(amount) --select sum_amount<0 --restart").succeeds();
    assert_eq!(sandbox.lines(), ["2 -100099999998998.1002"]);
}

fn a_row_limit_counts_the_rows_of_the_result(engine: Engine) {
    let sandbox = ledger(engine);
    sandbox.run("--characteristics plant --key-figures count(*) --split rows:limit=3").succeeds();
    assert_eq!(sandbox.out.rows_per_file(), [3, 1]);
    assert_eq!(sandbox.out.portions("done"), [1, 2]);
}

fn columns_are_selected_before_the_grouping_and_key_figures_after_it(engine: Engine) {
    let sandbox = ledger(engine);
    let cube = "--characteristics plant --key-figures sum(amount) --split auto:field=plant,portions=2";
    sandbox.run(&format!("{cube} --select period=1 --where 'units < 9' --select sum_amount<100")).succeeds();
    assert_eq!(sandbox.lines(), ["c -0.20"]);
}

fn a_wrong_cube_or_a_split_that_gives_partial_sums_is_refused(engine: Engine) {
    let sandbox = ledger(engine);
    sandbox.write("periods.csv", "period\n1\n");
    for (options, message) in [
        ("sum(amount) --split auto:field=period,portions=2", "partial sums"),
        ("sum(amount) --split rows:limit=2,field=sum_amount", "partial sums"),
        ("sum(amount) --split csv:file=periods.csv", "is not in the output"),
        ("'sum(amount) * 2'", "is not a key figure"),
        ("median(amount)", "is not a key figure"),
        ("sum(amont)", "did you mean \"amount\""),
        ("'sum(amount) AS amount'", "has the name of a column"),
    ] {
        sandbox.run(&format!("--characteristics plant --key-figures {options}")).gets_refused().says(message);
    }
    sandbox.run("--key-figures sum(amount)").gets_refused().says("--characteristics");
}

test_on!([Sqlite, Postgres, Mysql]:
    a_cube_is_the_same_under_every_split,
    a_sum_has_more_digits_than_a_float,
    a_row_limit_counts_the_rows_of_the_result,
    columns_are_selected_before_the_grouping_and_key_figures_after_it,
    a_wrong_cube_or_a_split_that_gives_partial_sums_is_refused,
);

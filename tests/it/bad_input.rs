//! A bad job gets a short error with the cause and a cure, and leaves nothing behind.

use std::fs;

use crate::harness::*;

const ORDERS: &str = "CREATE TABLE orders(n INTEGER PRIMARY KEY, ship_date DATE); INSERT INTO orders VALUES (1, NULL);
                      CREATE VIEW t AS SELECT * FROM orders";

#[track_caller]
fn assert_refused(sandbox: &Sandbox, command: Command, words: &[&str]) {
    let outcome = words.iter().fold(command.gets_refused(), |outcome, words| outcome.says(words));
    assert!(outcome.stdout.is_empty() && outcome.stderr.lines().count() <= 10, "{outcome}");
    assert!(!sandbox.out.path().exists(), "left behind: {:?}\n{outcome}", sandbox.out.names());
}

#[track_caller]
fn assert_options_refused(cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new(ORDERS);
    for (options, words) in cases {
        assert_refused(&sandbox, sandbox.run(options), &[words]);
    }
}

#[test]
fn a_missing_source_is_named_and_not_created() {
    let sandbox = Sandbox::new(ORDERS);
    assert_refused(&sandbox, sandbox.command("run gone.db --table t --to out"), &["gone.db", "help:"]);
    assert!(!sandbox.path("gone.db").exists());
}

#[test]
fn a_source_that_is_not_a_database_gets_refused() {
    let sandbox = Sandbox::new(ORDERS);
    sandbox.write("data/orders.csv", "n,ship_date\n1,2024-01-01\n".repeat(50));
    for source in ["data/orders.csv", "data"] {
        let command = sandbox.command(&format!("run {source} --table t --to out"));
        assert_refused(&sandbox, command, &[source, "not a SQLite database", "help:"]);
    }
}

#[test]
fn an_unset_variable_is_named() {
    let sandbox = Sandbox::new(ORDERS);
    assert_refused(&sandbox, sandbox.command("run env:NO_SUCH_SOURCE --table t --to out"), &["NO_SUCH_SOURCE"]);
}

#[test]
fn an_unknown_table_gets_the_nearest_name() {
    let sandbox = Sandbox::new(ORDERS);
    let command = sandbox.command("run source.db --table ordrs --to out");
    assert_refused(&sandbox, command, &["\"ordrs\"", "did you mean \"orders\""]);
}

#[test]
fn an_unknown_column_gets_the_nearest_name_wherever_it_is_given() {
    let options = ["--columns n,ship_dat", "--key ship_dat", "--order-by ship_dat", "--cast ship_dat=text"];
    assert_options_refused(&options.map(|options| (options, "did you mean \"ship_date\"")));
}

#[test]
fn an_unknown_option_or_value_gets_the_nearest_one() {
    assert_options_refused(&[
        ("--formt csv", "--format"),
        ("--format parqet", "parquet"),
        ("--split row:limit=5", "\"rows\""),
        ("--split rows:limt=5", "\"limit\""),
        ("--cast n=int46", "int64"),
    ]);
}

#[test]
fn amounts_that_make_no_sense_are_refused() {
    assert_options_refused(&[
        ("--split rows", "limit"),
        ("--split rows:limit=0", "limit"),
        ("--jobs 0", "--jobs"),
        ("--package-rows 0", "--package-rows"),
        ("--package-size big", "--package-size"),
        ("--memory 1kB", "--memory"),
    ]);
}

#[test]
fn options_that_do_not_go_together_are_refused() {
    assert_options_refused(&[
        ("--query 'SELECT 1'", "query"),
        ("--delimiter ;", "--format csv"),
        ("--bom", "--format"),
        ("--format csv --compression snappy", "gzip"),
        ("--format csv --delimiter ab", "delimiter"),
        ("--format csv --null a,b", "--null"),
    ]);
}

#[test]
fn a_job_that_lacks_a_part_is_told_which() {
    let sandbox = Sandbox::new(ORDERS);
    assert_refused(&sandbox, sandbox.command("run source.db --to out"), &["--table"]);
    assert_refused(&sandbox, sandbox.command("run source.db --table t"), &["--to"]);
}

#[test]
fn bad_sql_gets_refused_with_the_source_s_own_words() {
    let sandbox = Sandbox::new(ORDERS);
    assert_refused(&sandbox, sandbox.run("--where 'shipped > 1'"), &["no such column: shipped"]);
    assert_refused(&sandbox, sandbox.command("run source.db --to out --query 'SELEC 1'"), &["syntax error"]);
    assert_refused(&sandbox, sandbox.command("run source.db --to out --query-file gone.sql"), &["gone.sql"]);
}

#[test]
fn a_query_that_would_write_gets_refused() {
    let sandbox = Sandbox::new(ORDERS);
    for query in ["DELETE FROM orders RETURNING n", "SELECT 1; DELETE FROM orders"] {
        assert_refused(&sandbox, sandbox.command("run source.db --to out --query").arg(query), &[]);
        assert_eq!(sandbox.source.numbers("SELECT n FROM orders"), [1]);
    }
}

#[test]
fn a_folder_with_other_data_gets_refused_even_by_restart() {
    for name in ["notes.txt", "part-0000001-0001.parquet"] {
        let sandbox = Sandbox::new(ORDERS);
        sandbox.write(&format!("out/{name}"), "mine");
        for options in ["", "--restart"] {
            sandbox.run(options).gets_refused().says(name).says("help:");
            assert_eq!(sandbox.out.names(), [name]);
            assert_eq!(fs::read(sandbox.out.join(name)).unwrap(), b"mine");
        }
    }
}

#[test]
fn a_file_in_place_of_the_folder_gets_refused() {
    let sandbox = Sandbox::new(ORDERS);
    sandbox.write("out", "mine");
    sandbox.run("").gets_refused().says("out");
    assert_eq!(fs::read(sandbox.path("out")).unwrap(), b"mine");
}

#[test]
fn a_database_that_is_not_a_state_file_is_left_untouched() {
    let sandbox = Sandbox::new(ORDERS);
    let before = fs::read(sandbox.path("source.db")).unwrap();
    let commands = ["resume source.db", "status source.db"].map(|line| sandbox.command(line));
    for command in
        commands.into_iter().chain(["--state source.db", "--state source.db --restart"].map(|o| sandbox.run(o)))
    {
        assert_refused(&sandbox, command, &["source.db"]);
        assert!(fs::read(sandbox.path("source.db")).unwrap() == before);
    }
}

#[test]
fn resume_and_status_say_when_there_is_no_job() {
    let sandbox = Sandbox::new(ORDERS);
    for line in ["resume out", "status out"] {
        assert_refused(&sandbox, sandbox.command(line), &["out", "help:"]);
    }
}

#[test]
fn an_error_under_json_is_a_document_on_stdout() {
    let error = Sandbox::new(ORDERS).run("--columns ship_dat --json").exits(2).json();
    assert!(error["error"].as_str().unwrap().contains("ship_dat"), "{error}");
    assert!(error["help"].as_str().unwrap().contains("ship_date"), "{error}");
}

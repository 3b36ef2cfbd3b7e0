//! Jobs in TOML.

use std::fs;

use crate::harness::*;

const PLAIN: &str = "[source]\nurl = 'source.db'\ntable = 't'\n[target]\nto = 'out'\n";

const FULL: &str = r#"
[source]
url = "source.db"
table = "t"
columns = ["v", "n"]
key = ["n"]
where = "n > 1"

[[split]]
kind = "rows"
limit = 3

[target]
to = "out"
format = "csv"
compression = "gzip"
order_by = ["v"]
delimiter = ";"
null = "NA"
header = false
crlf = true
bom = true
package_rows = 2
package_size = "1MB"
on_misfit = "fail"

[target.cast]
n = "decimal(5,1)"

[run]
jobs = 2
retries = 1
keep_alive = false
memory = "16MB"
assume_unchanged = true
"#;

const FULL_AS_FLAGS: &str = "--columns v,n --key n --where 'n > 1' --split rows:limit=3 --format csv --compression gzip
    --order-by v --delimiter ; --null NA --no-header --crlf --bom --package-rows 2 --package-size 1MB --on-misfit fail
    --cast n=decimal(5,1) --jobs 2 --retries 1 --no-keep-alive --memory 16MB --assume-unchanged";

const FULL_OUTPUT: &str = "\u{feff}row 2;2.0\r\nrow 3;3.0\r\n\u{feff}row 4;4.0\r\n\u{feff}row 5;5.0\r\n";

#[test]
fn a_job_file_and_the_same_flags_are_one_job() {
    let sandbox = Sandbox::new(&numbered(5));
    sandbox.write("job.toml", FULL);
    sandbox.command("run job.toml").succeeds();
    assert_eq!(sandbox.out.text(), FULL_OUTPUT);

    let stamps = sandbox.out.stamps();
    sandbox.run(FULL_AS_FLAGS).succeeds();
    assert_eq!(sandbox.out.stamps(), stamps);
}

#[test]
fn a_saved_job_is_the_job_that_was_planned_from_any_folder() {
    let sandbox = Sandbox::new(&numbered(5));
    fs::create_dir(sandbox.path("jobs")).unwrap();
    sandbox.plan(FULL_AS_FLAGS).arg("--save-job=jobs/saved.toml").succeeds();
    sandbox.command("run jobs/saved.toml").succeeds();
    assert_eq!(sandbox.out.text(), FULL_OUTPUT);
}

#[test]
fn a_variable_is_saved_by_its_name_and_not_its_value() {
    let sandbox = Sandbox::new(&numbered(5));
    sandbox.command("plan env:SHOP --table t --to out --save-job job.toml").env("SHOP", "source.db").succeeds();
    let saved = fs::read_to_string(sandbox.path("job.toml")).unwrap();
    assert!(saved.contains("env:SHOP") && !saved.contains("source.db"), "{saved}");

    sandbox.resume().gets_refused().says("SHOP");
    sandbox.resume().env("SHOP", "source.db").succeeds();
    sandbox.assert_copied();
}

#[test]
fn saving_a_job_does_not_overwrite_another_kind_of_file() {
    let sandbox = Sandbox::new(&numbered(5));
    sandbox.plan("--save-job source.db").gets_refused().says("source.db");
    assert_eq!(sandbox.source.numbers("SELECT count(*) FROM t"), [5]);
    assert_eq!(sandbox.out.names(), [""; 0]);
}

#[test]
fn paths_in_a_job_file_are_relative_to_it() {
    let sandbox = Sandbox::new(&numbered(5));
    sandbox.write("jobs/odd.sql", "SELECT n FROM t WHERE n % 2");
    sandbox.write(
        "jobs/job.toml",
        "[source]\nurl = '../source.db'\nquery_file = 'odd.sql'\n[target]\nto = 'odd'\n[run]\nstate = 'odd.state'",
    );
    sandbox.command("run jobs/job.toml").succeeds();
    sandbox.folder("jobs/odd").assert_holds([1, 3, 5]);
    assert!(sandbox.path("jobs/odd.state").exists());
}

#[test]
fn flags_override_the_file_and_their_paths_are_relative_to_the_caller() {
    let sandbox = Sandbox::new(&numbered(5));
    sandbox.write("jobs/job.toml", PLAIN.replace("source.db", "../source.db") + "[[split]]\nkind = 'rows'\nlimit = 1");
    sandbox
        .command("run jobs/job.toml --to out --format csv --split rows:limit=2 --query 'SELECT n FROM t LIMIT 3'")
        .succeeds();
    assert_eq!(sandbox.out.text(), "n\n1\n2\nn\n3\n");
}

#[test]
fn a_job_file_from_a_windows_editor_is_read() {
    let text = format!("\u{feff}{}", PLAIN.replace('\n', "\r\n"));
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        let sandbox = Sandbox::new(&numbered(5));
        sandbox.write("job.toml", bytes);
        sandbox.command("run job.toml").succeeds();
        sandbox.assert_copied();
    }
}

#[test]
fn a_mistake_in_a_job_file_is_named_with_its_line() {
    let sandbox = Sandbox::new(&numbered(5));
    for (addition, words) in [
        ("fromat = 'csv'", "did you mean \"format\""),
        ("format = 'cvs'", "csv"),
        ("[rnu]", "\"run\""),
        ("[[split]]\nkind = 'rows'\nlimt = 3", "\"limit\""),
        ("[[split]]\nlimit = 3", "no kind"),
        ("package_size = 'large'", "not a size"),
        ("format = csv", "job.toml"),
    ] {
        sandbox.write("job.toml", format!("{PLAIN}{addition}"));
        sandbox.command("run job.toml").gets_refused().says("line 6").says(words);
        assert!(!sandbox.out.path().exists());
    }
}

#[test]
fn every_split_is_saved_and_read_back_as_the_same_job() {
    for split in [
        "rows:limit=2,field=v",
        "size:limit=1.5MiB,field=v",
        "time:field=v,unit=week,step=2,start=8,end=-1,rest=true,zone=Asia/Tokyo,format=iso --today 2024-03-01",
        "time:field=v,unit=quarter,from=2023,to=2024-03-31",
        "fiscal:field=v,variant=v9,unit=year,start=1,end=0 --today 2024-03-01",
        "fiscal:field=v,variant=Z1,variants=t009b.csv,encoding=latin1,unit=period,from=001.2024,to=2024002",
        "csv:file=\"a,b.csv\",field=v,rest=true,encoding=latin1,dates=dmy,decimal=comma --split rows:limit=2",
    ] {
        let sandbox = Sandbox::new(&column_of("TEXT", "'2024-01-31 20:00:00', '2024-02-01 08:00:00', NULL"));
        sandbox.write("a,b.csv", "v;note\n01/02/2024 8:00;x");
        sandbox.write("t009b.csv", "PERIV,BDATJ,BUMON,BUTAG,POPER,RELJR\nZ1,0,6,30,1,0\nZ1,0,12,31,2,0");
        let planned = sandbox.plan(&format!("--json --save-job job.toml --split {split}")).succeeds().json();
        sandbox.command("run job.toml").succeeds();
        assert_eq!(sandbox.command("plan job.toml --to again --json").succeeds().json()["plan"], planned["plan"]);
    }
}

#[test]
fn range_rows_and_conditions_are_saved_and_read_back_as_the_same_job() {
    let sandbox = Sandbox::new(&numbered(12));
    let select = r#"select = [
        { field = "N", sign = "I", option = "NB", low = 3, high = 8 },
        { field = "n", sign = "E", option = "GE", low = "12", high = "" },
        "v~row *", 'v!="a..b"', "v!=", "n=5..5",
    ]"#;
    sandbox.write("job.toml", PLAIN.replace("[target]", &format!("{select}\n[target]")));
    sandbox.command("plan job.toml --save-job saved.toml").succeeds();
    sandbox.command("run saved.toml").succeeds();
    sandbox.out.assert_holds([1, 2, 5, 9, 10, 11]);
}

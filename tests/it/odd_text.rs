//! Values that look like SQL, paths or terminal commands stay text.

use crate::harness::*;

const VALUES: [&str; 9] = [
    "'); DROP TABLE t; --",
    "\\' OR 1=1 --",
    "ends in \\",
    "../../escaped",
    "/",
    "\"`$1 ? %s {{v}}",
    "<script>alert(1)</script>",
    "two\nerror: forged",
    "\x1b[2J\r\x07",
];

fn values_that_become_labels_and_conditions_stay_text(engine: Engine) {
    let literal = |value: &str| {
        let value = if engine == Engine::Mysql { value.replace('\\', "\\\\") } else { value.to_owned() };
        format!("'{}'", value.replace('\'', "''"))
    };
    let rows: Vec<_> = VALUES.iter().zip(1..).map(|(value, n)| format!("({n}, {})", literal(value))).collect();
    let sandbox = Sandbox::on(
        engine,
        &format!("CREATE TABLE t(n INT PRIMARY KEY, v VARCHAR(50)); INSERT INTO t VALUES {}", rows.join(",")),
    );
    sandbox.run_into("plain", "").succeeds();
    let quoted = |value: Option<String>| format!("\"{}\"\n", value.unwrap().replace('"', "\"\""));
    let list: String = sandbox.folder("plain").column("v").into_iter().map(quoted).collect();
    sandbox.write("list.csv", format!("v\n{list}"));
    for split in ["rows:limit=1,field=v", "csv:file=list.csv", "auto:field=v,portions=9"] {
        let job = format!("--split {split} --restart");
        let plan = sandbox.plan(&job).succeeds();
        sandbox.resume().succeeds();
        sandbox.out.assert_holds(1..=9);
        assert_eq!(sandbox.out.parts().len(), 9, "{split}");
        sandbox.out.parts().iter().for_each(|name| sandbox.write(&format!("out/{name}"), ""));
        let repair = sandbox.command("verify out --repair").succeeds();
        sandbox.source.execute("UPDATE t SET n = -n");
        let check = sandbox.command("verify out --source").exits(1);
        sandbox.source.execute("UPDATE t SET n = -n");
        for outcome in [plan, repair, check] {
            outcome.never_says("\x1b").never_says("\r").never_says("\nerror: forged");
        }
    }
}

test_on!([Sqlite, Postgres, Mysql]: values_that_become_labels_and_conditions_stay_text);

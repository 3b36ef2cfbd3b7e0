//! The `auto` split, and the queries and cubes that it exists for.

#[cfg(feature = "test-hooks")]
mod checkpoints;
mod cubes;
mod plans;
mod single_values;
mod variables;

use crate::harness::*;

const TYPES: [&str; 5] = ["NON-STOCK MATERIAL", "OTHER MATERIAL", "PACKAGING MATERIAL", "SERVICES", "TRADING GOODS"];

/// Its answer is the table `t`, but it overflows if its variables leave it more than 24 rows of `sales`.
const FRAIL: &str = "SELECT day, type, min(n) AS n FROM sales WHERE {{0CALDAY}} AND {{/DVD/DM_MATTYPE}}
    GROUP BY day, type
    HAVING abs(-9223372036854775807 - CASE WHEN
        (SELECT count(*) FROM sales WHERE {{0CALDAY}} AND {{/DVD/DM_MATTYPE}}) > 24 THEN 1 ELSE 0 END) > 0";
const VARIABLES: &str = "--variable 0CALDAY=day --variable /DVD/DM_MATTYPE=type";

/// `t` has a row for each day of January 2005 and type, with `n` as 10 × day + type. `sales` has each twice.
fn sales(engine: Engine, days: i64) -> Sandbox {
    let row = |day, kind, name| format!("({}, '2005-01-{day:02}', '{name}')", 10 * day + kind);
    let rows = (1..=days).rev().flat_map(|day| (1..).zip(TYPES).map(move |(kind, name)| row(day, kind, name)));
    let sandbox = Sandbox::on(
        engine,
        &format!(
            "CREATE TABLE t(n INT PRIMARY KEY, day DATE, type VARCHAR(20)); INSERT INTO t VALUES {};
             CREATE TABLE sales(n INT, day DATE, type VARCHAR(20));
             INSERT INTO sales SELECT * FROM t UNION ALL SELECT n + 1000, day, type FROM t",
            rows.collect::<Vec<_>>().join(", ")
        ),
    );
    sandbox.write("query.sql", FRAIL);
    sandbox
}

impl Sandbox {
    /// Runs the file `query.sql`.
    fn query(&self, options: &str) -> Command {
        self.command(&format!("run '{}' --query-file query.sql --to out {options}", self.source.url()))
    }

    /// Writes `job.toml`, with these tables under `[source]`.
    fn write_job(&self, query: &str, variables: &str) {
        let url = self.source.url();
        self.write(
            "job.toml",
            format!("[source]\nurl = '{url}'\nquery = '''{query}\n'''\n{variables}\n[target]\nto = 'out'"),
        );
    }

    /// The labels of each portion's sub-portions.
    fn sub_portions(&self) -> Vec<Vec<String>> {
        let of = |id| self.out.state(&format!("SELECT label FROM sub_portion WHERE portion_id = {id} ORDER BY number"));
        self.out.state::<i64>("SELECT id FROM portion ORDER BY id").into_iter().map(of).collect()
    }

    /// Each row of a complete job with its cells joined by spaces, sorted.
    fn lines(&self) -> Vec<String> {
        self.out.assert_complete();
        let line = |row: Row| row.into_iter().map(|cell| cell.unwrap_or("NULL".into())).collect::<Vec<_>>().join(" ");
        let mut lines: Vec<String> = self.out.rows().into_iter().map(line).collect();
        lines.sort();
        lines
    }
}

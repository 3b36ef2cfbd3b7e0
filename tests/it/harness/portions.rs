//! Which rows went to which portion.

use std::collections::BTreeMap;

use super::{Folder, Sandbox};

/// A table `t(n, v)` with these comma-separated SQL values in `v`, and `n` counting from 1.
pub fn column_of(declared: &str, values: &str) -> String {
    let rows: Vec<_> = values.split(", ").zip(1..).map(|(value, n)| format!("({n}, {value})")).collect();
    format!("CREATE TABLE t(n INTEGER PRIMARY KEY, v {declared}); INSERT INTO t VALUES {};", rows.join(", "))
}

impl Folder {
    /// Column `n` of each file, sorted.
    pub fn numbers_per_file(&self) -> Vec<Vec<i64>> {
        let sorted = |cells: Vec<Option<String>>| {
            let mut numbers: Vec<i64> = cells.into_iter().map(|n| n.unwrap().parse().unwrap()).collect();
            numbers.sort();
            numbers
        };
        self.tables().into_iter().map(|table| sorted(table.column("n"))).collect()
    }

    /// The same for each portion in plan order, the empty ones too.
    pub fn numbers_per_portion(&self) -> Vec<Vec<i64>> {
        let mut portions: BTreeMap<i64, Vec<i64>> = self.portions("done").into_iter().map(|id| (id, vec![])).collect();
        for (name, numbers) in self.parts().iter().zip(self.numbers_per_file()) {
            portions.get_mut(&name.split('-').nth(1).unwrap().parse().unwrap()).unwrap().extend(numbers);
        }
        portions.into_values().collect()
    }
}

impl Sandbox {
    /// Runs a job afresh, and gives each portion as its label and its values of `n`: `2024-01: 1 2`.
    #[track_caller]
    pub fn portions(&self, options: &str) -> Vec<String> {
        self.run(&format!("--restart {options}")).succeeds();
        self.out.assert_complete();
        let labels = self.out.state::<String>("SELECT label FROM portion ORDER BY id");
        let line =
            |(label, numbers): (String, Vec<i64>)| numbers.iter().fold(label + ":", |line, n| format!("{line} {n}"));
        labels.into_iter().zip(self.out.numbers_per_portion()).map(line).collect()
    }
}

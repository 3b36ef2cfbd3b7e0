//! Where a job writes, for tests that hold for files and tables alike.

use super::{Engine, Sandbox, Source};

/// Each job is known by a name: that of its folder, or of its table and its state file.
pub enum Destination {
    Files,
    Tables(Sandbox),
}

impl Destination {
    pub fn tables_on(engine: Engine) -> Self {
        let sandbox = Sandbox::on(engine, "");
        if let Source::Served(database) = &sandbox.source {
            let name = &database.name;
            database.query(&engine.either(
                format!("GRANT CREATE ON SCHEMA public TO {name}"),
                format!("GRANT ALL ON {name}.* TO {name}"),
            ));
        }
        Self::Tables(sandbox)
    }

    /// The arguments of `run` that copy table `t` here. `resume NAME` then finds the job.
    pub fn job(&self, from: &Sandbox, name: &str) -> String {
        let to = match self {
            Self::Files => format!("--to {name}"),
            Self::Tables(target) => format!("--to '{}' --to-table {name} --state {name}", target.source.url()),
        };
        format!("run '{}' --table t {to}", from.source.url())
    }

    /// Column `n` of a complete job, sorted.
    #[track_caller]
    pub fn numbers(&self, from: &Sandbox, name: &str) -> Vec<i64> {
        let mut numbers = match self {
            Self::Files => {
                from.folder(name).assert_complete();
                from.folder(name).numbers()
            }
            Self::Tables(target) => target.source.numbers(&format!("SELECT n FROM {name}")),
        };
        numbers.sort();
        numbers
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        let Self::Tables(target) = self else { panic!("files take no SQL") };
        target.source.execute(sql);
    }
}

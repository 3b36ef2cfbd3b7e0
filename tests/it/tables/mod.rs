//! Loading into a table. By convention that is `u`, so the state file is `u.apportion.db`.

mod copies;
#[cfg(feature = "test-hooks")]
mod crashes;
mod modes;
mod random_kills;
mod refusals;
mod replacing;
mod values;

use std::sync::Arc;

use rusqlite::types::ValueRef;

use crate::harness::*;

const MODES: [&str; 3] = ["fail", "append", "replace"];
const STATE: &str = "u.apportion.db";
const LEDGER: &str = "_apportion_ledger";

/// A source, and a database to load.
struct Load {
    sandbox: Sandbox,
    engine: Engine,
    target: Source,
}

impl Load {
    /// From a SQLite file.
    fn new(engine: Engine, source_sql: &str) -> Self {
        Self::from(Sandbox::new(source_sql), engine)
    }

    fn from(sandbox: Sandbox, engine: Engine) -> Self {
        if engine != Engine::Sqlite {
            return Self::served_by(sandbox, Server::shared(engine));
        }
        Self { target: Source::Sqlite(sandbox.path("target.db")), sandbox, engine }
    }

    fn served_by(sandbox: Sandbox, server: Arc<Server>) -> Self {
        let (engine, database) = (server.engine, Database::new(server));
        let name = &database.name;
        database.query(&engine.either(
            format!("ALTER DATABASE {name} OWNER TO {name}; GRANT ALL ON SCHEMA public TO {name}"),
            format!("GRANT ALL ON {name}.* TO {name}"),
        ));
        Self { sandbox, engine, target: Source::Served(database) }
    }

    fn run(&self, options: &str) -> Command {
        self.run_into("u", options)
    }

    fn run_into(&self, table: &str, options: &str) -> Command {
        let (from, to) = (self.sandbox.source.url(), self.target.url());
        self.sandbox.command(&format!("run '{from}' --table t --to '{to}' {options} --to-table")).arg(table)
    }

    /// In the target, as the user that loads it.
    #[track_caller]
    fn execute(&self, sql: &str) {
        match &self.target {
            Source::Served(own) if self.engine == Engine::Postgres => {
                self.target.execute(&format!("SET ROLE {}; {sql}", own.name))
            }
            _ => self.target.execute(sql),
        }
    }

    #[track_caller]
    fn query(&self, select: &str) -> Vec<Row> {
        rows(&self.target, select)
    }

    /// The first column, sorted.
    #[track_caller]
    fn texts(&self, select: &str) -> Vec<String> {
        let mut texts: Vec<String> = self.query(select).into_iter().map(|row| row[0].clone().unwrap()).collect();
        texts.sort();
        texts
    }

    fn tables(&self) -> Vec<String> {
        self.texts(match self.engine {
            Engine::Sqlite => "SELECT name FROM sqlite_schema WHERE type = 'table'",
            Engine::Postgres => "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
            _ => {
                "SELECT table_name FROM information_schema.tables WHERE table_schema = database() AND table_type <> 'VIEW'"
            }
        })
    }

    fn numbers(&self) -> Vec<i64> {
        self.target.numbers("SELECT n FROM u ORDER BY n")
    }

    /// Leaves `u` as a mode expects it, with no job, and gives the rows that are to outlast the load.
    fn reset_for(&self, mode: &str) -> Vec<i64> {
        let table =
            if mode == "fail" { "" } else { "CREATE TABLE u(n BIGINT, v TEXT); INSERT INTO u VALUES (0, 'old')" };
        self.execute(&format!("DROP TABLE IF EXISTS u; {table}"));
        let _ = std::fs::remove_file(self.sandbox.path(STATE));
        if mode == "append" { vec![0] } else { Vec::new() }
    }

    /// `u` has just these rows, and no staging table is left.
    #[track_caller]
    fn assert_holds(&self, numbers: impl IntoIterator<Item = i64>) {
        assert_eq!(self.numbers(), numbers.into_iter().collect::<Vec<_>>());
        let own: Vec<String> = self.tables().into_iter().filter(|name| name.starts_with("_apportion")).collect();
        assert_eq!(own, [LEDGER]);
    }

    /// Is refused with these words, and leaves no file or table behind.
    #[track_caller]
    fn assert_refuses(&self, command: Command, words: &str) {
        let traces = || {
            let is_there = self.engine != Engine::Sqlite || self.sandbox.path("target.db").exists();
            (self.sandbox.folder("").names(), is_there.then(|| self.tables()))
        };
        let before = traces();
        command.gets_refused().says(words);
        assert_eq!(traces(), before);
    }
}

/// As a server's client prints them.
#[track_caller]
fn rows(database: &Source, select: &str) -> Vec<Row> {
    if let Source::Served(database) = database {
        return database.query(select);
    }
    let cell = |value: ValueRef| match value {
        ValueRef::Null => None,
        ValueRef::Integer(n) => Some(n.to_string()),
        ValueRef::Real(n) => Some(format!("{n:?}")),
        ValueRef::Text(text) => Some(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => Some(format!("{bytes:?}")),
    };
    let connection = database.connect();
    let mut statement = connection.prepare(select).unwrap();
    let width = statement.column_count();
    let found = statement.query_map([], |row| Ok((0..width).map(|place| cell(row.get_ref_unwrap(place))).collect()));
    found.unwrap().map(Result::unwrap).collect()
}

/// `t(n, v)` with no key, so that nothing but the ledger keeps a row from being loaded twice.
fn keyless(rows: i64) -> String {
    let table = "CREATE TABLE t(n INTEGER, v TEXT); CREATE INDEX by_n ON t(n)";
    format!("{table}; INSERT INTO t SELECT i, 'row ' || i FROM {};", series(rows))
}

/// A view, so that an `auto` split on `g` reads it in requests of `each` rows.
fn grouped(rows: i64, each: i64) -> String {
    format!(
        "{} ALTER TABLE t RENAME TO base; CREATE VIEW t AS SELECT *, (n - 1) / {each} AS g FROM base",
        keyless(rows)
    )
}

/// A MariaDB that takes no LOAD DATA LOCAL, as MySQL 8 by default.
fn server_without_files() -> Arc<Server> {
    static SERVER: std::sync::OnceLock<Arc<Server>> = std::sync::OnceLock::new();
    let start = || {
        let server = Server::private(Engine::Mysql);
        server.execute("SET GLOBAL local_infile = 0");
        server
    };
    SERVER.get_or_init(start).clone()
}

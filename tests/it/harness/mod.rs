//! A scratch folder with a source in it, the binary run there, and its output read back.

mod command;
mod database;
mod destination;
mod engine;
mod folder;
mod peers;
mod portions;
mod proxy;
mod reader;
mod server;
mod source;
mod wreck;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use command::{Command, Outcome, Running};
pub use database::Database;
pub use destination::Destination;
pub use engine::Engine;
pub(crate) use engine::test_on;
pub use folder::Folder;
pub use peers::assert_peers_read;
pub use portions::column_of;
pub use proxy::Proxy;
pub use reader::{Row, row};
pub use rustix::process::Signal;
pub use server::Server;
pub use source::{Source, numbered, series};
use tempfile::TempDir;

pub const FORMATS: [&str; 4] = ["parquet", "csv", "tsv", "jsonl"];

/// Only a test that has already failed waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// By convention the source has a relation `t` whose column `n` differs in every row.
pub struct Sandbox {
    pub source: Source,
    /// The folder `out`, where [`run`](Self::run) and [`plan`](Self::plan) write.
    pub out: Folder,
    root: TempDir,
}

impl Sandbox {
    /// With a SQLite source, `source.db`, that `sql` fills.
    pub fn new(sql: &str) -> Self {
        let root = TempDir::new().unwrap();
        Self::filled(Source::Sqlite(root.path().join("source.db")), root, sql)
    }

    /// With a new database of any engine.
    pub fn on(engine: Engine, sql: &str) -> Self {
        match engine {
            Engine::Sqlite => Self::new(sql),
            Engine::Postgres | Engine::Mysql => Self::served_by(Server::shared(engine), sql),
            Engine::SqliteByOdbc | Engine::PostgresByOdbc => {
                let direct = Self::on(engine.direct(), sql);
                Self { source: Source::ByOdbc(Box::new(direct.source)), ..direct }
            }
        }
    }

    pub fn served_by(server: Arc<Server>, sql: &str) -> Self {
        Self::filled(Source::Served(Database::new(server)), TempDir::new().unwrap(), sql)
    }

    fn filled(source: Source, root: TempDir, sql: &str) -> Self {
        source.execute(sql);
        Self { source, out: Folder::new(root.path().join("out")), root }
    }

    /// `apportion LINE`, split at spaces outside single quotes.
    pub fn command(&self, line: &str) -> Command {
        Command::new(self.root.path(), line)
    }

    pub fn run(&self, options: &str) -> Command {
        self.run_into("out", options)
    }

    pub fn run_into(&self, folder: &str, options: &str) -> Command {
        self.run_from(&self.source.url(), folder, options)
    }

    /// Reaching the source by another URL.
    pub fn run_from(&self, url: &str, folder: &str, options: &str) -> Command {
        self.command(&format!("run '{url}' --table t --to {folder} {options}"))
    }

    pub fn plan(&self, options: &str) -> Command {
        self.command(&format!("plan '{}' --table t --to out {options}", self.source.url()))
    }

    pub fn resume(&self) -> Command {
        self.command("resume out")
    }

    pub fn status(&self) -> serde_json::Value {
        self.command("status out --json").succeeds().json()
    }

    /// Waits for a job in the background, whose state file may not be there yet.
    #[track_caller]
    pub fn await_status(&self, wanted: impl Fn(&serde_json::Value) -> bool) {
        wait_until(|| wanted(&self.command("status out --json").spawn().wait().json()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn folder(&self, name: &str) -> Folder {
        Folder::new(self.path(name))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The job in `out` is complete, and has each row of `t` exactly once.
    #[track_caller]
    pub fn assert_copied(&self) {
        self.out.assert_holds(self.source.numbers("SELECT n FROM t"));
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENCE, "waited in vain");
        std::thread::sleep(Duration::from_millis(2));
    }
}

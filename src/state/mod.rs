//! The state file. No other code touches it.

mod blob;
mod damage;
mod history;
mod lock;
mod outcomes;
mod plan;
mod records;
mod status;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, SecondsFormat, Utc};
use rusqlite::{Connection, OpenFlags};

pub use history::{Attempt, History, Run};
pub(crate) use lock::Lock;
pub(crate) use outcomes::RunOutcome;
pub use status::{Busy, Failure, Phase, PlannedPortion, Status};

use crate::db::sqlite;
use crate::error::{Error, IoContext, Result};
use crate::job::Job;

const SCHEMA: &str = include_str!("../../schema.sql");
const APPLICATION_ID: i64 = 0x6170_7074;
const VERSION: i64 = 1;

pub(crate) struct State {
    connection: Connection,
    path: PathBuf,
}

impl State {
    /// Begins a state file for a job that is about to be planned.
    pub fn create(lock: &Lock, job: &Job) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let state = Self::connect(lock.state_path(), flags)?;
        state.start_writing()?;
        state.transaction(|db| {
            db.execute_batch(SCHEMA)?;
            let row = (uuid::Uuid::new_v4().to_string(), job.to_toml()?, timestamp(Utc::now()));
            Ok(db.execute("INSERT INTO job (id, uuid, definition, created_at) VALUES (1, ?, ?, ?)", row)?)
        })?;
        Ok(state)
    }

    /// Opens the state for its owner. `None` if there is none, or only an empty file from a kill.
    pub fn open(lock: &Lock) -> Result<Option<Self>> {
        Self::inspect(lock.state_path())
    }

    /// Opens a state that another process may own. Only its reading methods may be used.
    pub fn inspect(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        // Not read-only: only a connection that may write recovers the file after a kill, and
        // tidies up the WAL on closing. SQLite falls back by itself where writing is forbidden.
        let mut state = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        if is_frozen(path) {
            state.connection = sqlite::open_immutable(path).map_err(|error| state.blame(error))?;
        }
        let marks = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
        let marks = state.read(|db| Ok(db.query_row(marks, [], |row| row.try_into())?));
        let refuse = |problem: &str, help: &str| Err(Error::usage(format!("{} {problem}", path.display())).help(help));
        match marks.map_err(Error::into_usage)? {
            (0, 0, 0) => Ok(None),
            (APPLICATION_ID, VERSION, _) if state.one("SELECT EXISTS (SELECT 1 FROM job)")? => Ok(Some(state)),
            (APPLICATION_ID, ..=VERSION, _) => Err(state.blame(damage::unusable("it holds no job"))),
            (APPLICATION_ID, ..) => refuse("was written by a newer apportion", "upgrade apportion to go on with it"),
            _ => refuse("is not a state file of apportion", "give the job's output folder or its state file"),
        }
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = sqlite::open(path, flags).map_err(|error| error.within(path.display()))?;
        Ok(Self { connection, path: path.to_owned() })
    }

    /// In WAL mode, no reader can stall a commit.
    pub fn start_writing(&self) -> Result<()> {
        self.read(|db| {
            Ok(db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF")?)
        })
    }

    /// Leaves WAL mode, so that the file opens in a read-only folder. An open reader prevents that.
    pub fn stop_writing(&self) {
        let _ = self.connection.busy_timeout(Duration::ZERO);
        let _ = self.connection.execute_batch("PRAGMA journal_mode = DELETE");
    }

    pub fn remove(self) -> Result<()> {
        let Self { connection, path } = self;
        drop(connection);
        fs::remove_file(&path).doing("remove", &path)?;
        // These outlive the connection if a reader is open, and would be mistaken for the next file's.
        for suffix in ["-wal", "-shm"] {
            let _ = fs::remove_file(beside(&path, suffix));
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn job(&self) -> Result<Job> {
        self.read(|db| Job::from_toml(&db.query_row("SELECT definition FROM job", [], |row| row.get::<_, String>(0))?))
    }

    pub fn uuid(&self) -> Result<String> {
        self.one("SELECT uuid FROM job")
    }

    fn one<T: rusqlite::types::FromSql>(&self, select: &str) -> Result<T> {
        self.read(|db| Ok(db.query_row(select, [], |row| row.get(0))?))
    }

    /// Each row, as a tuple, made into something.
    fn rows<Tuple, T>(&self, select: &str, values: impl rusqlite::Params, make: impl Fn(Tuple) -> T) -> Result<Vec<T>>
    where
        Tuple: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
    {
        self.read(|db| {
            Ok(db
                .prepare_cached(select)?
                .query_map(values, |row| row.try_into().map(&make))?
                .collect::<rusqlite::Result<_>>()?)
        })
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| self.blame(error))
    }

    /// Commits all of `work` or none. Inside another transaction, it is just a part of that.
    pub fn transaction<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work(&self.connection);
        }
        self.read(|db| {
            let transaction = rusqlite::Transaction::new_unchecked(db, rusqlite::TransactionBehavior::Immediate)?;
            let result = work(db)?;
            transaction.commit()?;
            Ok(result)
        })
    }
}

/// Whether the file holds the whole state, in a folder where SQLite could not make the log that it wants
/// for reading a file in WAL mode.
fn is_frozen(path: &Path) -> bool {
    let folder = std::path::absolute(path).ok().and_then(|path| path.parent().map(Path::to_owned));
    folder.is_some_and(|folder| rustix::fs::access(&folder, rustix::fs::Access::WRITE_OK).is_err())
        && ["-wal", "-journal"].iter().all(|suffix| !beside(path, suffix).exists())
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn timestamp(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(SecondsFormat::Micros, true)
}

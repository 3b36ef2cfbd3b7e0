//! The snapshot that all workers share. It lasts as long as the transaction that exported it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{BEGIN, connect};
use crate::db::postgres::{Connection, Postgres};
use crate::db::{Login, garbled};
use crate::error::Result;
use crate::model::{Snapshot, Value};
use crate::stop::Stop;

/// Two snapshots with the same transaction ids saw the same commits, unless some tables live elsewhere.
const EXPORT: &str = "SELECT pg_export_snapshot(), CASE WHEN NOT EXISTS (SELECT FROM pg_foreign_table) \
    THEN concat_ws(' ', txid_current_snapshot(), pg_postmaster_start_time(), current_database(), current_user) END";
/// What the server says of a snapshot whose transaction has ended.
const GONE: [&str; 3] = ["22023", "42704", "55000"];

pub(super) struct Exporter {
    login: Login,
    stop: Stop,
    export: Mutex<Option<Export>>,
}

struct Export {
    _holder: Connection,
    from: String,
    id: String,
    snapshot: Snapshot,
}

impl Exporter {
    pub fn new(login: &Login, stop: &Stop) -> Self {
        Self { login: login.clone(), stop: stop.clone(), export: Mutex::new(None) }
    }

    pub fn begin(&self, from: &str) -> Result<()> {
        *self.lock() = Some(self.export(from)?);
        Ok(())
    }

    pub fn current(&self) -> Option<Snapshot> {
        self.lock().as_ref().map(|export| export.snapshot)
    }

    /// A connection in the snapshot, or in a new one if that was lost. `None` before [`begin`](Self::begin).
    pub fn join(&self, stop: &Stop) -> Result<Option<(Connection, Snapshot)>> {
        let Some((id, snapshot)) = self.lock().as_ref().map(|export| (export.id.clone(), export.snapshot)) else {
            return Ok(None);
        };
        match self.import(&id, stop) {
            Err(error) if error.code().is_some_and(|code| GONE.contains(&code)) => {}
            outcome => return outcome.map(|connection| Some((connection, snapshot))),
        }
        let mut guard = self.lock();
        let Some(export) = guard.as_mut() else { return Ok(None) };
        // Another worker may have been here first.
        if export.id == id {
            *export = self.export(&export.from)?;
        }
        Ok(Some((self.import(&export.id, stop)?, export.snapshot)))
    }

    fn import(&self, id: &str, stop: &Stop) -> Result<Connection> {
        let mut connection = connect(&self.login, stop)?;
        connection.execute(&format!("{BEGIN}; SET TRANSACTION SNAPSHOT {}", Postgres::text(id)))?;
        Ok(connection)
    }

    fn export(&self, from: &str) -> Result<Export> {
        let mut holder = connect(&self.login, &self.stop)?;
        // The empty read takes the lock that holds off TRUNCATE and rewrites, which ignore snapshots.
        let answer = holder.fetch(&format!("{BEGIN}; SELECT FROM {from} LIMIT 0; {EXPORT}"))?.concat();
        let (id, snapshot) = match &answer[..] {
            [id, Value::Text(proof)] => (id, Snapshot::proven_by(proof)),
            [id, _] => (id, Snapshot::unique()),
            _ => return Err(garbled()),
        };
        Ok(Export { _holder: holder, from: from.to_owned(), id: id.to_string(), snapshot })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Export>> {
        self.export.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

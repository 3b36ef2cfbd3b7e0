//! PostgreSQL as a source.

pub(crate) mod catalog;
mod outline;
mod row;
mod snapshot;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use self::snapshot::Exporter;
use super::Outline;
use super::sql::{Engine, Session, Sql};
use crate::columnar::Collector;
use crate::db::postgres::{Connection, Postgres};
use crate::db::{Dialect, Login};
use crate::error::Result;
use crate::model::{Field, Relation, Snapshot, Value};
use crate::stop::Stop;

const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

struct Server {
    login: Login,
    /// Absent under `--no-snapshot`.
    exporter: Option<Exporter>,
    reads_table: AtomicBool,
}

pub(super) fn open(login: Login, shares_snapshot: bool, stop: &Stop) -> Box<dyn Engine> {
    Box::new(Server {
        reads_table: AtomicBool::new(false),
        exporter: shares_snapshot.then(|| Exporter::new(&login, stop)),
        login,
    })
}

fn connect(login: &Login, stop: &Stop) -> Result<Connection> {
    let mut connection = Connection::open(login, stop)?;
    // DDL that waits for this run's lock would keep a new worker waiting behind it for ever.
    connection.execute("SET default_transaction_read_only = on; SET lock_timeout = '60s'")?;
    Ok(connection)
}

impl Engine for Server {
    fn dialect(&self) -> Arc<dyn Dialect> {
        Arc::new(Postgres)
    }

    fn begin(&self, from: &str, is_stored: bool) -> Result<()> {
        self.reads_table.store(is_stored, Ordering::Relaxed);
        self.exporter.as_ref().map_or(Ok(()), |exporter| exporter.begin(from))
    }

    fn session(&self, steady: bool, stop: &Stop) -> Result<Box<dyn Session>> {
        let reads_table = self.reads_table.load(Ordering::Relaxed);
        if let Some((connection, snapshot)) =
            self.exporter.as_ref().map(|exporter| exporter.join(stop)).transpose()?.flatten()
        {
            return Ok(Box::new(Backend { connection, reads_table, snapshot: Some(snapshot) }));
        }
        let mut connection = connect(&self.login, stop)?;
        if steady {
            connection.execute(BEGIN)?;
        }
        Ok(Box::new(Backend { connection, reads_table, snapshot: steady.then(Snapshot::unique) }))
    }

    fn snapshot(&self) -> Option<Snapshot> {
        self.exporter.as_ref()?.current()
    }
}

struct Backend {
    connection: Connection,
    reads_table: bool,
    /// Absent where each statement is a transaction of its own.
    snapshot: Option<Snapshot>,
}

impl Session for Backend {
    fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot
    }

    fn table(&mut self, name: &str) -> Result<(Relation, String)> {
        catalog::table(&mut self.connection, name)
    }

    fn describe(&mut self, select: &str) -> Result<Relation> {
        catalog::describe(&mut self.connection, select)
    }

    fn rows(&mut self, select: &str, fields: &[Field], rows: &mut Collector) -> Result<()> {
        let decoder = row::Decoder::new(fields, rows.width());
        // The server's own workers only pass a table's rows on to one process, which costs half as much again.
        let setting = self.reads_table.then_some(("max_parallel_workers_per_gather", "0"));
        self.connection.rows(select, &decoder.forms(), setting, |values| decoder.decode(values, rows))
    }

    fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        self.connection.values(select, each)
    }

    fn is_narrowed(&mut self, whole: &str, part: &str, slots: u64) -> Result<bool> {
        let (whole, part) = (outline::explain(self, whole)?, outline::explain(self, part)?);
        // With no index, whole partitions may still be left out.
        Ok(part.seeks.iter().any(|seek| !whole.seeks.contains(seek))
            || part.cost * (slots.min(4) as f64) < whole.cost * 1.4)
    }

    fn outline(&mut self, sql: &Sql) -> Result<Option<Outline>> {
        outline::outline(self, sql)
    }
}

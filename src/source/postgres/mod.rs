//! PostgreSQL as a source.

pub(crate) mod catalog;
mod copy;
mod outline;
mod snapshot;

use std::sync::Arc;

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
}

pub(super) fn open(login: Login, shares_snapshot: bool, stop: &Stop) -> Box<dyn Engine> {
    Box::new(Server { exporter: shares_snapshot.then(|| Exporter::new(&login, stop)), login })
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

    fn begin(&self, from: &str) -> Result<()> {
        self.exporter.as_ref().map_or(Ok(()), |exporter| exporter.begin(from))
    }

    fn session(&self, steady: bool, stop: &Stop) -> Result<Box<dyn Session>> {
        if let Some((connection, snapshot)) =
            self.exporter.as_ref().map(|exporter| exporter.join(stop)).transpose()?.flatten()
        {
            return Ok(Box::new(Backend { connection, snapshot: Some(snapshot) }));
        }
        let mut connection = connect(&self.login, stop)?;
        if steady {
            connection.execute(BEGIN)?;
        }
        Ok(Box::new(Backend { connection, snapshot: steady.then(Snapshot::unique) }))
    }

    fn snapshot(&self) -> Option<Snapshot> {
        self.exporter.as_ref()?.current()
    }
}

struct Backend {
    connection: Connection,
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
        let mut decoder = copy::Decoder::new(fields, rows.width());
        self.connection.copy_out(select, |message| decoder.decode(message, rows))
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

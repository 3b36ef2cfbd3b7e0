//! A SQLite file as a source.

pub(crate) mod catalog;
mod memo;
mod outline;
mod scan;
mod snapshot;
mod tally;

use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::sql::{Engine, Session, Sql};
use super::{EachValue, Listing, Outline};
use crate::columnar::{Cell, Collector};
use crate::db::Dialect;
use crate::db::sqlite::{self, Sqlite};
use crate::error::{Error, Result};
use crate::model::{Field, Relation, Snapshot, Value};
use crate::stop::Stop;

/// Connections that all hold one snapshot. A new one could not join it, so they are lent and returned.
#[derive(Clone)]
struct Pool {
    idle: Receiver<Connection>,
    home: Sender<Connection>,
    size: usize,
    snapshot: Snapshot,
}

pub(super) fn open(path: &Path, readers: usize, stop: &Stop) -> Result<Box<dyn Engine>> {
    if !path.is_file() {
        let problem = if path.is_dir() { "is a folder, not a SQLite database" } else { "does not exist" };
        return Err(Error::usage(format!("{} {problem}", path.display()))
            .help("give the path of a SQLite file, or a server's URL"));
    }
    let (connections, snapshot) =
        snapshot::share(path, readers, stop).map_err(|error| error.into_usage().within(path.display()))?;
    let (home, idle) = crossbeam_channel::unbounded();
    let size = connections.len();
    connections.into_iter().for_each(|connection| drop(home.send(connection)));
    Ok(Box::new(Pool { idle, home, size, snapshot }))
}

impl Pool {
    fn lend(&self, stop: &Stop) -> Result<Lent> {
        let mut connection = self.idle.try_recv().map_err(|_| Error::permanent("every connection is in use"))?;
        sqlite::stop_with(&mut connection, stop)?;
        // After some errors SQLite ends the transaction by itself.
        let snapshot = if connection.is_autocommit() { None } else { Some(self.snapshot) };
        Ok(Lent { connection: Some(connection), pool: self.clone(), stop: stop.clone(), snapshot })
    }
}

impl Engine for Pool {
    fn dialect(&self) -> Arc<dyn Dialect> {
        Arc::new(Sqlite)
    }

    fn session(&self, _steady: bool, stop: &Stop) -> Result<Box<dyn Session>> {
        Ok(Box::new(self.lend(stop)?))
    }

    fn snapshot(&self) -> Option<Snapshot> {
        Some(self.snapshot)
    }

    fn most_sessions(&self) -> usize {
        self.size
    }
}

struct Lent {
    connection: Option<Connection>,
    pool: Pool,
    stop: Stop,
    snapshot: Option<Snapshot>,
}

impl Lent {
    fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("the connection is only taken on drop")
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        drop(self.connection.take().map(|connection| self.pool.home.send(connection)));
    }
}

impl Session for Lent {
    fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot
    }

    fn table(&mut self, name: &str) -> Result<(Relation, String)> {
        catalog::table(self.connection(), name)
    }

    fn describe(&mut self, select: &str) -> Result<Relation> {
        catalog::describe(self.connection(), select)
    }

    fn rows(&mut self, select: &str, fields: &[Field], rows: &mut Collector) -> Result<()> {
        if rows.width() > fields.len() {
            memo::begin(self.connection())?;
        }
        scan::each_row(self.connection(), select, rows.width(), |row| {
            for column in 0..rows.width() {
                match row.get(column) {
                    ValueRef::Null => rows.push(column, Cell::Null),
                    ValueRef::Integer(n) => rows.push(column, Cell::Int(n)),
                    ValueRef::Real(n) => rows.push(column, Cell::Float64(n)),
                    ValueRef::Text(text) => rows.push(column, Cell::Text(text)),
                    ValueRef::Blob(bytes) => rows.push(column, Cell::Bytes(bytes)),
                }
            }
            rows.end_row()
        })
    }

    fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        sqlite::values(self.connection(), select, each)
    }

    fn tally(&mut self, sql: &Sql, listing: &Listing, each: EachValue) -> Result<()> {
        // While the job is planned, the workers' connections have nothing else to do.
        let mut helpers: Vec<Self> = std::iter::from_fn(|| self.pool.lend(&self.stop).ok()).collect();
        let selects = tally::shares(self, sql, listing, helpers.len() + 1)?;
        let connections = helpers.iter_mut().chain([self]).filter_map(|lent| lent.connection.as_mut());
        tally::count_side_by_side(connections.zip(selects), each)
    }

    fn distinct(&mut self, sql: &Sql, listing: &Listing) -> Result<Option<Vec<(Value, u64)>>> {
        tally::distinct(self, sql, listing)
    }

    fn is_narrowed(&mut self, whole: &str, part: &str, _: u64) -> Result<bool> {
        let mut steps = |select: &str| -> Result<Vec<String>> {
            let plan = self.fetch(&format!("EXPLAIN QUERY PLAN {select}"))?;
            Ok(plan.iter().filter_map(|step| step.last().map(Value::to_string)).collect())
        };
        let (whole, part) = (steps(whole)?, steps(part)?);
        Ok(part.iter().any(|step| step.starts_with("SEARCH") && !step.contains("AUTOMATIC") && !whole.contains(step)))
    }

    fn outline(&mut self, sql: &Sql) -> Result<Option<Outline>> {
        outline::outline(self, sql)
    }
}

//! MySQL and MariaDB as a source. Connections can't share a snapshot without locking the server,
//! so each has its own.

pub(crate) mod catalog;

use std::sync::Arc;

use super::Outline;
use super::sql::{Engine, Session, Sql, probe};
use crate::columnar::Collector;
use crate::db::mysql::{Connection, Mysql};
use crate::db::{Dialect, Login};
use crate::error::Result;
use crate::model::{Field, Relation, Selection, Snapshot, Value};
use crate::source::{Arrangement, Listing};
use crate::stop::Stop;

struct Server {
    login: Login,
    holds_snapshots: bool,
}

pub(super) fn open(login: Login, holds_snapshots: bool) -> Box<dyn Engine> {
    Box::new(Server { login, holds_snapshots })
}

impl Engine for Server {
    fn dialect(&self) -> Arc<dyn Dialect> {
        Arc::new(Mysql)
    }

    fn session(&self, steady: bool, stop: &Stop) -> Result<Box<dyn Session>> {
        let mut connection = Connection::open(&self.login, stop)?;
        connection.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")?;
        // DDL that waits for one worker's transaction would keep another waiting behind it for a year.
        connection.execute("SET lock_wait_timeout = 60")?;
        let steady = steady || self.holds_snapshots;
        connection.execute(if steady { "START TRANSACTION WITH CONSISTENT SNAPSHOT" } else { "SET autocommit = 1" })?;
        Ok(Box::new(Thread { connection, snapshot: steady.then(Snapshot::unique) }))
    }

    fn snapshot(&self) -> Option<Snapshot> {
        None
    }
}

struct Thread {
    connection: Connection,
    /// Absent where each statement is a transaction of its own.
    snapshot: Option<Snapshot>,
}

impl Thread {
    /// The steps of a statement's plan, as text.
    fn explain(&mut self, select: &str) -> Result<Vec<Vec<String>>> {
        let steps = self.fetch(&format!("EXPLAIN FORMAT=TRADITIONAL {select}"))?;
        Ok(steps.iter().map(|step| step.iter().map(Value::to_string).collect()).collect())
    }
}

impl Session for Thread {
    fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot
    }

    fn table(&mut self, name: &str) -> Result<(Relation, String)> {
        catalog::table(&mut self.connection, name)
    }

    fn describe(&mut self, select: &str) -> Result<Relation> {
        catalog::describe(&mut self.connection, select)
    }

    fn rows(&mut self, select: &str, _: &[Field], rows: &mut Collector) -> Result<()> {
        self.connection.rows(select, rows)
    }

    fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        self.connection.values(select, each)
    }

    fn is_narrowed(&mut self, whole: &str, part: &str, _: u64) -> Result<bool> {
        // A user who may only select from a view may not see its plan.
        const PLAN_IS_HIDDEN: &str = "1345";
        let mut full_scans = |select| {
            let is_full_scan =
                |step: &&Vec<String>| step.iter().skip(3).take(2).any(|access| access == "ALL" || access == "index");
            self.explain(select).map(|steps| steps.iter().filter(is_full_scan).count())
        };
        match full_scans(part) {
            Err(error) if error.code() == Some(PLAN_IS_HIDDEN) => Ok(false),
            in_part => Ok(in_part? < full_scans(whole)?),
        }
    }

    fn outline(&mut self, sql: &Sql) -> Result<Option<Outline>> {
        let key = &sql.relation.key;
        if key.is_empty() || !sql.relation.stored {
            return Ok(None);
        }
        let first = sql.list(&Listing::new(key, &Selection::EVERYTHING, Arrangement::Ascending).limit(1))?;
        let needs_sorting = self.explain(&first)?.concat().iter().any(|fact| fact.contains("filesort"));
        (!needs_sorting).then(|| probe::outline(self, sql, key)).transpose()
    }
}

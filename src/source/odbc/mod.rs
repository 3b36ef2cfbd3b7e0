//! An ODBC data source. Connections can't share a snapshot, so each has its own.

mod catalog;

use std::sync::{Arc, OnceLock};

use super::Outline;
use super::sql::{Engine, Session, Sql, probe};
use crate::columnar::Collector;
use crate::db::Dialect;
use crate::db::odbc::{Connection, Odbc, Product};
use crate::error::{Error, Result};
use crate::job::ConnectionString;
use crate::model::{Field, Relation, Slice, Snapshot, Value};
use crate::stop::Stop;

/// The columns of each index of the table that is read.
type Indexes = Arc<OnceLock<Vec<Vec<String>>>>;

struct DataSource {
    string: ConnectionString,
    dialect: Odbc,
    /// Absent where no snapshot is to be had without locks.
    isolation: Option<usize>,
    holds_snapshots: bool,
    indexes: Indexes,
}

pub(super) fn open(string: ConnectionString, holds_snapshots: bool, stop: &Stop) -> Result<Box<dyn Engine>> {
    // Behind a DSN, only a first connection tells which settings the others need.
    let mut connection = Connection::open(&string, Product::named(string.driver()), stop).map_err(Error::into_usage)?;
    let dialect = connection.dialect;
    let mut isolation = dialect.product.snapshot_isolation();
    match dialect.product {
        // ODBC shows an ENUM as text, but it sorts by position, so portions would overlap.
        Product::Mysql => {
            return Err(Error::usage("MySQL and MariaDB are not read through ODBC")
                .help("give the source as mysql://USER@HOST/DATABASE"));
        }
        Product::SqlServer => {
            let allowed = "SELECT 1 FROM sys.databases WHERE database_id = db_id() AND snapshot_isolation_state = 1";
            if Value::collect_rows(|each| connection.values(allowed, each))?.is_empty() {
                isolation = None;
            }
        }
        _ => {}
    }
    Ok(Box::new(DataSource { string, dialect, isolation, holds_snapshots, indexes: Indexes::default() }))
}

impl Engine for DataSource {
    fn dialect(&self) -> Arc<dyn Dialect> {
        Arc::new(self.dialect)
    }

    fn session(&self, steady: bool, stop: &Stop) -> Result<Box<dyn Session>> {
        let mut connection = Connection::open(&self.string, self.dialect.product, stop)?;
        let isolation = self.isolation.filter(|_| steady || self.holds_snapshots);
        let snapshot = isolation.map(|level| connection.begin(level).map(|()| Snapshot::unique())).transpose()?;
        Ok(Box::new(Client { connection, snapshot, indexes: self.indexes.clone() }))
    }

    fn snapshot(&self) -> Option<Snapshot> {
        None
    }

    fn can_be_steady(&self) -> bool {
        self.isolation.is_some()
    }
}

struct Client {
    connection: Connection,
    /// Absent where each statement is a transaction of its own.
    snapshot: Option<Snapshot>,
    indexes: Indexes,
}

impl Client {
    /// ODBC shows no query plans, so the catalogue must tell.
    fn has_index_on(&self, fields: &[String]) -> bool {
        let serves = |index: &Vec<String>| index.iter().zip(fields).all(|(column, field)| column == field);
        self.indexes.get().is_some_and(|indexes| indexes.iter().any(serves))
    }
}

impl Session for Client {
    fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot
    }

    fn table(&mut self, name: &str) -> Result<(Relation, String)> {
        let (relation, from, indexes) = catalog::table(&mut self.connection, name)?;
        self.indexes.get_or_init(|| indexes);
        Ok((relation, from))
    }

    fn describe(&mut self, select: &str) -> Result<Relation> {
        catalog::describe(&mut self.connection, select)
    }

    fn rows(&mut self, select: &str, fields: &[Field], rows: &mut Collector) -> Result<()> {
        self.connection.rows(select, fields.len(), rows)
    }

    fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()> {
        self.connection.values(select, each)
    }

    fn is_indexed(&mut self, _: &Sql, slice: &Slice, _: u64) -> Result<bool> {
        Ok(self.has_index_on(&slice.fields))
    }

    fn outline(&mut self, sql: &Sql) -> Result<Option<Outline>> {
        let key = &sql.relation.key;
        (!key.is_empty() && sql.relation.stored && self.has_index_on(key))
            .then(|| probe::outline(self, sql, key))
            .transpose()
    }
}

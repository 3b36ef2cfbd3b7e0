//! Where rows come from, and the few general questions that splits ask.
//!
//! To add a source, implement [`Source`] and [`Reader`], set [`Relation::by_request`], and give it to
//! [`Extraction::with_source`](crate::Extraction::with_source). `examples/own_source.rs` does.

pub(crate) mod mysql;
mod odata;
#[cfg(feature = "odbc")]
mod odbc;
pub(crate) mod postgres;
mod sql;
pub(crate) mod sqlite;

use std::path::Path;
use std::sync::Arc;

pub(crate) use self::sql::names::{NO_SUCH_TABLE, split_name};
pub use crate::columnar::{Cell, Collector};
use crate::db;
use crate::error::{Error, Result};
use crate::job::{self, Address, ConnectionString, Job};
use crate::model::Brand;
pub use crate::model::{
    Comparison, Cut, Field, Interval, PatternPart, Relation, Selection, Slice, Snapshot, Tagging, Value,
};
use crate::stop::Stop;

/// An open table or query. One is opened for each run, and all workers share it.
pub trait Source: Send + Sync {
    /// What it holds.
    fn relation(&self) -> &Relation;

    /// A connection for one thread. Its calls must end soon after `stop` is set. A steady one
    /// should see one snapshot throughout, even where the others need not.
    fn reader(&self, steady: bool, stop: &Stop) -> Result<Box<dyn Reader>>;

    /// The snapshot that a new reader would see, if all readers share one.
    fn snapshot(&self) -> Option<Snapshot> {
        Some(Snapshot::UNTRACKED)
    }

    /// Whether a steady reader does see one snapshot. A plan that needs a recheck can't end without it.
    fn can_be_steady(&self) -> bool {
        true
    }

    /// The most readers that can be open at once.
    fn most_readers(&self) -> usize {
        usize::MAX
    }

    /// A selection as text for people, in the source's own language where it has one.
    fn describe(&self, selection: &Selection) -> Result<String> {
        Ok(format!("{:?}", selection.plain(&|_| true)))
    }

    /// What would be sent to the source for a read.
    fn statement(&self, read: &Read) -> Result<String> {
        self.describe(read.filter)
    }
}

/// Takes the values of one row of a [`Listing`], and the number of rows that they stand for.
pub type EachValue<'a> = &'a mut dyn FnMut(Vec<Value>, u64) -> Result<()>;

/// One connection to a [`Source`]. After an error it is dropped, and never used again.
///
/// Only [`read`](Self::read) is needed. A split that asks for more than a reader has is refused.
pub trait Reader: Send {
    /// The state of the source that the latest read saw.
    fn snapshot(&self) -> Snapshot {
        Snapshot::UNTRACKED
    }

    /// Pushes the rows into the collector: their fields, then their tag if the read has taggings.
    fn read(&mut self, read: &Read, rows: &mut Collector) -> Result<()>;

    /// Gives values of some fields.
    fn list(&mut self, _listing: &Listing, _each: EachValue) -> Result<()> {
        Err(unable("list"))
    }

    /// The number of rows in a selection.
    fn count(&mut self, _filter: &Selection) -> Result<u64> {
        Err(unable("count"))
    }

    /// For each tuple of the fields' values, a number that sorts and equals as the source has the tuples.
    fn rank(&mut self, _fields: &[String], _tuples: &[Vec<Value>]) -> Result<Vec<u64>> {
        Err(unable("rank"))
    }

    /// Whether the rows of a slice, one of `slots` like it, are found without reading the others.
    fn is_indexed(&mut self, _slice: &Slice, _slots: u64) -> Result<bool> {
        Ok(true)
    }

    /// How the rows spread over the order in which they are cheapest to read, found without a
    /// full scan. `None` if the source has no such order.
    fn outline(&mut self) -> Result<Option<Outline>> {
        Ok(None)
    }
}

fn unable(method: &str) -> Error {
    Error::usage(format!("the source does not implement Reader::{method}")).help("add it, or choose another split")
}

/// A request for rows.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Read<'a> {
    /// The fields to give, in this order.
    pub fields: &'a [Field],
    /// The rows to give.
    pub filter: &'a Selection,
    /// If there are any, each row ends with one more cell: the sum of its tags.
    pub taggings: &'a [Tagging],
    /// The fields to sort by.
    pub order: &'a [String],
    /// The most rows to give.
    pub limit: Option<u64>,
}

impl<'a> Read<'a> {
    pub(crate) fn new(fields: &'a [Field], filter: &'a Selection) -> Self {
        Self { fields, filter, taggings: &[], order: &[], limit: None }
    }
}

/// A request for values.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Listing<'a> {
    /// The fields to give, which are also those to sort by.
    pub fields: &'a [String],
    /// The rows to look at.
    pub filter: &'a Selection,
    /// Which values, and in what order.
    pub arrangement: Arrangement,
    /// How many to pass over first.
    pub offset: u64,
    /// The most to give.
    pub limit: Option<u64>,
}

impl<'a> Listing<'a> {
    pub(crate) fn new(fields: &'a [String], filter: &'a Selection, arrangement: Arrangement) -> Self {
        Self { fields, filter, arrangement, offset: 0, limit: None }
    }

    pub(crate) fn limit(self, limit: u64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub(crate) fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    pub(crate) fn fetch(self, reader: &mut dyn Reader) -> Result<Vec<Vec<Value>>> {
        Value::collect_rows(|each| reader.list(&self, &mut |values, _| each(values)))
    }
}

/// Which values a [`Listing`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Every row's, in any order.
    Unsorted,
    /// Every row's, in the source's order.
    Ascending,
    /// Every row's, in the reverse of the source's order.
    Descending,
    /// Each value once, in the source's order, with its rows.
    Distinct,
    /// Of one field: values with their rows, in any order and perhaps repeated. The timestamps of one
    /// day in UTC may be given as just the first and the last.
    Tallied,
}

/// An estimate of how rows spread over some fields.
#[derive(Clone, Debug)]
pub struct Outline {
    /// A key, or an address.
    pub fields: Vec<String>,
    /// Ascending values from the table, each with the rows from it up to the next.
    pub marks: Vec<(Vec<Value>, f64)>,
}

/// Opens a job's source, for at most `readers` readers at once.
pub(crate) fn open(job: &Job, readers: usize, stop: &Stop) -> Result<Arc<dyn Source>> {
    let location = job::locate(&job.source.url)?;
    let (stall_timeout, snapshots) = (job.run.stall_timeout(), job.run.snapshot.unwrap_or(true));
    match ConnectionString::parse(&location)? {
        #[cfg(feature = "odbc")]
        Some(string) => return sql::open(odbc::open(string, snapshots, stop)?, &job.source, stop),
        #[cfg(not(feature = "odbc"))]
        Some(_) => return Err(Error::usage("this build has no ODBC").help("build it with the feature odbc")),
        None => {}
    }
    let engine = match Address::parse(&location)? {
        None => sqlite::open(Path::new(location.strip_prefix("sqlite:").unwrap_or(&location)), readers, stop)?,
        Some(url) if url.scheme.starts_with("odata") => return odata::open(url, job, stop),
        Some(url) => match db::server(url, stall_timeout)? {
            (Brand::Postgres, login) => postgres::open(login, snapshots, stop),
            (_, login) => mysql::open(login, snapshots),
        },
    };
    sql::open(engine, &job.source, stop)
}

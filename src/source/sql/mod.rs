//! A [`Source`] over any SQL engine. Statements are written here, once; an engine only runs them.

mod clauses;
mod cube;
mod declaration;
pub(super) mod names;
mod open;
mod predicate;
pub(super) mod probe;
mod statement;
mod template;
mod variables;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use open::open;
pub(super) use statement::Sql;

use super::{Arrangement, EachValue, Listing, Outline, Read, Reader, Source};
use crate::columnar::Collector;
use crate::db::Dialect;
use crate::error::{Error, Result};

use crate::model::{ColumnType, Field, Relation, Selection, Slice, Snapshot, Value};
use crate::stop::Stop;

/// A database that is open for one run.
pub(super) trait Engine: Send + Sync {
    fn dialect(&self) -> Arc<dyn Dialect>;

    /// Called once what to read is known, and before any of it is read.
    fn begin(&self, _from: &str, _is_stored: bool) -> Result<()> {
        Ok(())
    }

    /// A steady session stays in one snapshot, even where the others need not.
    fn session(&self, steady: bool, stop: &Stop) -> Result<Box<dyn Session>>;

    /// See [`Source::snapshot`].
    fn snapshot(&self) -> Option<Snapshot>;

    /// See [`Source::can_be_steady`].
    fn can_be_steady(&self) -> bool {
        true
    }

    fn most_sessions(&self) -> usize {
        usize::MAX
    }
}

/// One connection to an [`Engine`].
pub(super) trait Session: Send {
    /// `None` if each statement has its own.
    fn snapshot(&self) -> Option<Snapshot>;

    /// Looks up a table or view by the name that a user gave. Also gives its name in SQL.
    fn table(&mut self, name: &str) -> Result<(Relation, String)>;

    /// The columns of a SELECT, found without running it.
    fn describe(&mut self, select: &str) -> Result<Relation>;

    /// Runs a SELECT of the given fields, which a tag may follow.
    fn rows(&mut self, select: &str, fields: &[Field], rows: &mut Collector) -> Result<()>;

    /// Runs a SELECT and gives its values in a form that the dialect's literals take back.
    fn values(&mut self, select: &str, each: &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()>;

    /// Answers a listing whose arrangement is `Tallied`.
    fn tally(&mut self, sql: &Sql, listing: &Listing, each: EachValue) -> Result<()> {
        let by_day = !sql.relation.loosely_typed
            && matches!(sql.relation.field(&listing.fields[0])?.kind, ColumnType::Timestamp | ColumnType::Instant);
        self.values(&if by_day { sql.tally_by_day(listing)? } else { sql.list(listing)? }, &mut |mut values| {
            let mut rows = values.pop().map_or(0, |count| count.as_count());
            values.dedup();
            // How a day's rows divide between its first and its last is only an estimate.
            values.into_iter().enumerate().rev().try_for_each(|(earlier, value)| {
                let own = rows / (earlier as u64 + 1);
                rows -= own;
                each(vec![value], own)
            })
        })
    }

    /// Answers a listing whose arrangement is `Distinct`, if there is a faster way than GROUP BY.
    fn distinct(&mut self, _sql: &Sql, _listing: &Listing) -> Result<Option<Vec<(Value, u64)>>> {
        Ok(None)
    }

    /// See [`Reader::is_indexed`].
    fn is_indexed(&mut self, sql: &Sql, slice: &Slice, slots: u64) -> Result<bool> {
        let read = |filter| sql.read(&Read::new(&sql.relation.fields, filter));
        let part = Selection::Within(slice.clone());
        self.is_narrowed(&read(&Selection::EVERYTHING)?, &read(&part)?, slots)
    }

    /// Whether the engine's plans show that `slots` statements like `part` together cost about as little as `whole`.
    fn is_narrowed(&mut self, _whole: &str, _part: &str, _slots: u64) -> Result<bool> {
        Ok(false)
    }

    /// See [`Reader::outline`].
    fn outline(&mut self, sql: &Sql) -> Result<Option<Outline>>;

    fn fetch(&mut self, select: &str) -> Result<Vec<Vec<Value>>> {
        Value::collect_rows(|each| self.values(select, each))
    }
}

struct SqlSource {
    engine: Box<dyn Engine>,
    sql: Arc<Sql>,
}

impl Source for SqlSource {
    fn relation(&self) -> &Relation {
        &self.sql.relation
    }

    fn reader(&self, steady: bool, stop: &Stop) -> Result<Box<dyn Reader>> {
        Ok(Box::new(SqlReader { session: self.engine.session(steady, stop)?, sql: self.sql.clone() }))
    }

    fn snapshot(&self) -> Option<Snapshot> {
        self.engine.snapshot()
    }

    fn can_be_steady(&self) -> bool {
        self.engine.can_be_steady()
    }

    fn most_readers(&self) -> usize {
        self.engine.most_sessions()
    }

    fn describe(&self, selection: &Selection) -> Result<String> {
        self.sql.filter(selection)
    }

    fn statement(&self, read: &Read) -> Result<String> {
        self.sql.read(read)
    }
}

struct SqlReader {
    session: Box<dyn Session>,
    sql: Arc<Sql>,
}

impl SqlReader {
    /// Sorts another column's values as the field would, since cuts in any other order make portions overlap.
    fn list_foreign(&mut self, listing: &Listing, each: EachValue) -> Result<()> {
        let (mut values, mut rows) = (Vec::new(), Vec::new());
        let field = self.sql.relation.field(&listing.fields[0])?;
        self.session.values(&self.sql.list(listing)?, &mut |mut row| {
            rows.push(row[1].as_count());
            values.push(vec![converted(row.swap_remove(0), field)]);
            Ok(())
        })?;
        let longest = self.sql.dialect.longest_sorted_text();
        values.iter().try_for_each(|value| check_sortable(value, listing.fields, longest))?;
        let ranks = if values.is_empty() { Vec::new() } else { self.rank(listing.fields, &values)? };
        let mut by_rank = BTreeMap::new();
        for ((rank, value), rows) in ranks.into_iter().zip(values).zip(rows) {
            by_rank.entry(rank).or_insert((value, 0)).1 += rows;
        }
        by_rank.into_values().try_for_each(|(value, rows)| each(value, rows))
    }
}

/// A number as the text, or a text as the number, that a comparison with the field would make of it.
fn converted(value: Value, field: &Field) -> Value {
    use ColumnType::*;
    match (&value, field.kind) {
        (Value::Int(_) | Value::Real(_), Text) if !field.untyped => Value::Text(value.to_string()),
        (Value::Text(text), Int16 | Int32 | Int64) => text.parse().map_or(value, Value::Int),
        _ => value,
    }
}

impl Reader for SqlReader {
    fn snapshot(&self) -> Snapshot {
        self.session.snapshot().unwrap_or_else(Snapshot::unique)
    }

    fn read(&mut self, read: &Read, rows: &mut Collector) -> Result<()> {
        self.session.rows(&self.sql.read(read)?, read.fields, rows)
    }

    fn list(&mut self, listing: &Listing, each: EachValue) -> Result<()> {
        if listing.arrangement == Arrangement::Tallied {
            return self.session.tally(&self.sql, listing, each);
        }
        if listing.arrangement == Arrangement::Distinct && self.sql.lister(listing).is_some_and(|own| own.is_foreign) {
            return self.list_foreign(listing, each);
        }
        if let (Arrangement::Distinct, [_]) = (listing.arrangement, listing.fields)
            && let Some(values) = self.session.distinct(&self.sql, listing)?
        {
            return values.into_iter().try_for_each(|(value, rows)| each(vec![value], rows));
        }
        self.session.values(&self.sql.list(listing)?, &mut |mut values| {
            let count = values.split_off(listing.fields.len());
            if listing.arrangement != Arrangement::Unsorted {
                check_sortable(&values, listing.fields, self.sql.dialect.longest_sorted_text())?;
            }
            each(values, count.first().map_or(1, Value::as_count))
        })
    }

    fn rank(&mut self, fields: &[String], tuples: &[Vec<Value>]) -> Result<Vec<u64>> {
        Ok(self.session.fetch(&self.sql.rank(fields, tuples)?)?.concat().iter().map(Value::as_count).collect())
    }

    fn count(&mut self, filter: &Selection) -> Result<u64> {
        Ok(self.session.fetch(&self.sql.count(filter)?)?.concat().first().map_or(0, Value::as_count))
    }

    fn is_indexed(&mut self, slice: &Slice, slots: u64) -> Result<bool> {
        self.session.is_indexed(&self.sql, slice, slots)
    }

    fn outline(&mut self) -> Result<Option<Outline>> {
        // Each of its many probes would run the query.
        if self.sql.variables.is_some() { Ok(None) } else { self.session.outline(&self.sql.unconditional()) }
    }
}

/// Cuts that were out of order would make portions overlap.
fn check_sortable(values: &[Value], fields: &[String], longest: usize) -> Result<()> {
    let is_too_long = |value: &Value| match value {
        Value::Text(text) => text.len() > longest && text.chars().count() > longest,
        Value::Bytes(bytes) | Value::RawText(bytes) => bytes.len() > longest,
        _ => false,
    };
    match values.iter().zip(fields).find(|(value, _)| is_too_long(value)) {
        None => Ok(()),
        Some((_, field)) => Err(Error::usage(format!(
            "column {field:?} has values of over {longest} characters, which the server does not sort exactly"
        ))
        .help("split on another column")),
    }
}

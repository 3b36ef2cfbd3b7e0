//! What loading needs of each engine.

use arrow_array::RecordBatch;

use super::layout::Key;
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::model::{Column, ColumnType, Field, Relation, Value};
use crate::source::NO_SUCH_TABLE;

/// A table's schema and name, as the catalogue has them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Name {
    pub schema: String,
    pub name: String,
}

impl Name {
    pub fn of(relation: &Relation) -> Self {
        let (schema, name) = relation.path.clone().unwrap_or_default();
        Self { schema, name }
    }

    pub fn sibling(&self, name: &str) -> Self {
        Self { schema: self.schema.clone(), name: name.to_owned() }
    }

    pub fn sql(&self, dialect: &dyn Dialect) -> String {
        format!("{}.{}", dialect.quote(&self.schema), dialect.quote(&self.name))
    }
}

/// A staging table that is to take a table's name.
pub(super) struct Swap<'a> {
    pub staging: &'a Name,
    pub table: &'a Name,
    /// The table that has the name now.
    pub old: Option<&'a Relation>,
    /// The staging table may still lack it.
    pub key: &'a Key,
}

/// A connection that may write. After any error, it is only fit to be dropped.
pub(super) trait Database: Send {
    fn dialect(&self) -> &'static dyn Dialect;

    fn execute(&mut self, statement: &str) -> Result<()>;

    fn fetch(&mut self, select: &str) -> Result<Vec<Vec<Value>>>;

    /// A table by the name that a user gave.
    fn table(&mut self, name: &str) -> Result<Relation>;

    /// Where a new table of that name would be.
    fn new_name(&mut self, name: &str) -> Result<Name>;

    /// The type for a column of a new table. `key_width` counts the key's columns, if this is one.
    fn column_type(&mut self, column: &Column, is_own_engine: bool, key_width: Option<usize>) -> Result<String>;

    /// What follows the columns in CREATE TABLE.
    fn table_options(&self) -> &'static str {
        ""
    }

    /// Whether a table fills faster with its key than it would be indexed afterwards.
    fn wants_key_early(&self) -> bool {
        true
    }

    /// The columns that an INSERT must give.
    fn required_columns(&mut self, table: &Name) -> Result<Vec<String>>;

    fn check_appendable(&mut self, _table: &Name) -> Result<()> {
        Ok(())
    }

    /// What hangs on a table and would not outlive its replacement, each as a phrase.
    fn would_lose(&mut self, table: &Name) -> Result<Vec<String>>;

    /// Adds rows, inside the open transaction.
    fn load(&mut self, table: &str, fields: &[Field], rows: &RecordBatch) -> Result<()>;

    /// Readers see the old table or the whole new one, with the old one's indexes and grants.
    fn swap(&mut self, swap: &Swap) -> Result<()>;

    /// Removes what a swap had to leave behind.
    fn tidy_up(&mut self, _staging: &Name) -> Result<()> {
        Ok(())
    }

    fn find(&mut self, name: &str) -> Result<Option<Relation>> {
        match self.table(name) {
            Err(error) if error.code() == Some(NO_SUCH_TABLE) => Ok(None),
            found => found.map(Some),
        }
    }

    fn look_up(&mut self, table: &Name) -> Result<Option<Relation>> {
        self.find(&table.sql(self.dialect()))
    }

    /// The first column of a SELECT, as text.
    fn texts(&mut self, select: &str) -> Result<Vec<String>> {
        Ok(self
            .fetch(select)?
            .iter()
            .filter_map(|row| row.first().filter(|value| **value != Value::Null))
            .map(Value::to_string)
            .collect())
    }

    fn text(&self, text: &str) -> String {
        self.dialect().literal(&Field::new("", ColumnType::Text), &text.into())
    }
}

/// Reads `name` or `schema.name` for a server, whose default schema a query gives.
pub(super) fn qualified(db: &mut dyn Database, name: &str, default_schema: &str, longest: usize) -> Result<Name> {
    let (schema, name) = match crate::source::split_name(name) {
        (Some(schema), name) => (Some(schema), name),
        (None, name) => (db.texts(default_schema)?.pop(), name),
    };
    let schema =
        schema.ok_or_else(|| Error::usage("the target has no default schema").help("give --to-table SCHEMA.TABLE"))?;
    check_length(&name, longest).map(|()| Name { schema, name })
}

/// PostgreSQL would cut a longer name without a word.
pub(super) fn check_length(name: &str, longest: usize) -> Result<()> {
    match name.len() {
        length if length > longest => Err(Error::usage(format!("the name {name:?} is too long for the target"))
            .help(format!("keep it to {longest} bytes"))),
        _ => Ok(()),
    }
}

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

    /// Refuses what a new table or column can't be called.
    fn check_name(&self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// What makes a SELECT hold its rows until the transaction ends, where that can outlive its client.
    fn share_lock(&self) -> Option<&'static str> {
        None
    }

    /// The type for a column of a new table. `key_width` counts the key's columns, if this is one.
    fn column_type(&mut self, column: &Column, is_own_engine: bool, key_width: Option<usize>) -> Result<String>;

    /// What follows the columns in CREATE TABLE.
    fn table_options(&self) -> &'static str {
        ""
    }

    /// Keeps the server's own upkeep away from a staging table, until its swap.
    fn suspend_upkeep(&mut self, _staging: &Name) -> Result<()> {
        Ok(())
    }

    /// Whether a table fills faster with its key than it would be indexed afterwards.
    fn wants_key_early(&self) -> bool {
        true
    }

    /// The columns that an INSERT must give.
    fn required_columns(&mut self, table: &Name) -> Result<Vec<String>>;

    /// The columns that some index of a table needs.
    fn indexed_columns(&mut self, table: &Name) -> Result<Vec<String>>;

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

/// Reads `name` or `schema.name` for a server. One query gives its default schema, and one all of them.
pub(super) fn qualified(db: &mut dyn Database, name: &str, default_schema: &str, schemas: &str) -> Result<Name> {
    let (schema, name) = crate::source::split_name(name);
    db.check_name(&name)?;
    let Some(wanted) = schema else {
        let missing = || Error::usage("the target has no default schema").help("give --to-table SCHEMA.TABLE");
        return Ok(Name { schema: db.texts(default_schema)?.pop().ok_or_else(missing)?, name });
    };
    // In any letter case, as the table will be found once it is there.
    let known = db.texts(schemas)?;
    let alike = || known.iter().find(|schema| schema.to_lowercase() == wanted.to_lowercase());
    match known.iter().find(|schema| **schema == wanted).or_else(alike) {
        Some(schema) => Ok(Name { schema: schema.clone(), name }),
        None => Err(Error::usage(format!("the target has no schema {wanted:?}"))
            .help("create it, or put the table's name in double quotes if the dot is part of it")),
    }
}

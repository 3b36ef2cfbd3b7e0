//! What a job reads.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Select, place};
use crate::error::{Error, Result};

/// The rows that a job reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Input {
    /// A SQLite file's path, a server's URL, `odbc:CONNECTION-STRING`, or `env:NAME` for a variable that holds one of these.
    pub url: String,
    /// A table or view.
    pub table: Option<String>,
    /// A SELECT statement, instead of a table.
    pub query: Option<String>,
    /// A file that holds the query.
    pub query_file: Option<PathBuf>,
    /// The columns to write; all if empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Columns that tell every row apart, where the source does not say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// What `{{NAME}}` in the query stands for, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Variable>,
    /// The columns that a cube is grouped by.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub characteristics: Vec<String>,
    /// What a cube adds up, such as `sum(amount)`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key_figures: Vec<String>,
    /// Conditions on fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub select: Vec<Select>,
    /// A condition in the source's own SQL.
    #[serde(rename = "where")]
    pub condition: Option<String>,
}

/// A variable of a query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Variable {
    /// The column that it filters, as the inside of the query spells it; by default its own name.
    pub column: Option<String>,
    /// A query whose first column lists its values.
    pub values: Option<String>,
}

impl Input {
    pub(super) fn check(&self) -> Result<()> {
        if self.url.is_empty() {
            return Err(Error::usage("the job has no source").help("give `url` under [source]"));
        }
        place::check(&self.url)?;
        if self.characteristics.is_empty() && !self.key_figures.is_empty()
            || !self.characteristics.is_empty() && self.table.is_none()
        {
            return Err(
                Error::usage("a cube needs a table and characteristics").help("give --table and --characteristics")
            );
        }
        match [self.table.is_some(), self.query.is_some(), self.query_file.is_some()]
            .iter()
            .filter(|&&given| given)
            .count()
        {
            0 => Err(Error::usage("the job does not say what to read").help("give --table, --query or --query-file")),
            1 => Ok(()),
            _ => Err(Error::usage("the job names more than one thing to read")
                .help("keep one of table, query and query_file")),
        }
    }
}

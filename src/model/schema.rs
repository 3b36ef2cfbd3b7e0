//! What a source holds, and what the output makes of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ColumnType;
use crate::error::{Error, Result};

/// A column of a source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Field::blank")]
pub struct Field {
    /// The name, exactly as the source spells it.
    pub name: String,
    /// The type that holds its values exactly.
    pub kind: ColumnType,
    /// The type in the source's own words. A resume is refused if it has changed.
    pub declared: String,
    /// What declares a column like it in the source's own engine; empty if that is not known.
    pub definition: String,
    /// Whether it may be NULL.
    pub nullable: bool,
    /// Whether the source declares no usable type, so that a sample decides `kind`.
    pub untyped: bool,
    /// Whether its text is only how a value of another type prints, so that not every text is a value.
    pub printed: bool,
    /// Whether the source can be asked only for single values of it, and not for ranges.
    pub single_valued: bool,
    /// The SQL that stands for it, if that is not its name.
    #[serde(skip)]
    pub(crate) expression: Option<String>,
}

impl Field {
    fn blank() -> Self {
        Self::new("", ColumnType::Text)
    }

    /// A field that may be NULL.
    pub fn new(name: impl Into<String>, kind: ColumnType) -> Self {
        Self {
            name: name.into(),
            kind,
            declared: kind.to_string(),
            definition: String::new(),
            nullable: true,
            untyped: false,
            printed: false,
            single_valued: false,
            expression: None,
        }
    }
}

/// A database engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Brand {
    Sqlite,
    Postgres,
    Mysql,
    #[default]
    Other,
}

/// The table, view or query that a job reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Relation {
    /// What messages call it, such as `table "orders"`.
    pub title: String,
    /// The engine that it is in.
    pub engine: Brand,
    /// What tells its database from all others of that engine.
    pub instance: String,
    /// The schema and name of a table or view.
    pub path: Option<(String, String)>,
    /// Its columns.
    pub fields: Vec<Field>,
    /// The fields that tell every row apart; empty if there are none.
    pub key: Vec<String>,
    /// A hidden field that holds a row's physical place.
    pub address: Option<Field>,
    /// Whether the rows are stored, so that reading a few of them costs little.
    pub stored: bool,
    /// Whether any field may hold any kind of value, with dates and truth values only a convention.
    pub loosely_typed: bool,
    /// Fields that a selection may name, but that are not in the output.
    pub hidden: Vec<Field>,
    /// Variables, each with the field that it stands for. Their values can be listed cheaply.
    pub aliases: BTreeMap<String, String>,
    /// Whether it must be asked for a little at a time: never for a sample of the whole, and never
    /// for several portions at once.
    pub by_request: bool,
    /// Whether a split on a field outside the key would give partial sums.
    pub splits_on_key_only: bool,
}

impl Relation {
    /// The field that a user means: the one of that name, or the only one in another letter case.
    pub(crate) fn find(&self, name: &str) -> Result<&Field> {
        let fields = || self.fields.iter().chain(&self.hidden);
        if let Some(exact) = fields().find(|field| field.name == name) {
            return Ok(exact);
        }
        if let Some((_, field)) = self.aliases.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)) {
            return self.field(field);
        }
        let lower = name.trim().to_lowercase();
        let alike: Vec<&Field> = fields().filter(|field| field.name.to_lowercase() == lower).collect();
        match alike[..] {
            [only] => Ok(only),
            [first, second, ..] => {
                Err(Error::usage(format!("{name:?} could be {:?} or {:?}", first.name, second.name))
                    .help("spell it exactly as the source does"))
            }
            [] => Err(Error::unknown(
                format!("{} has no column {name:?}", self.title),
                name,
                fields().map(|field| &field.name).chain(self.aliases.keys()).map(String::as_str),
            )),
        }
    }

    /// The exact names of the fields that a user lists.
    pub(crate) fn find_all(&self, names: &[String]) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for name in names {
            let name = &self.find(name)?.name;
            if self.hidden.iter().any(|field| field.name == *name) {
                return Err(Error::usage(format!("{name:?} is not in the output of {}", self.title))
                    .help("add its column to the output"));
            }
            if found.contains(name) {
                return Err(Error::usage(format!("column {name:?} is listed twice")).help("list each column once"));
            }
            found.push(name.clone());
        }
        Ok(found)
    }

    /// Whether a variable stands for the field.
    pub(crate) fn is_variable(&self, exact_name: &str) -> bool {
        self.aliases.values().any(|field| field == exact_name)
    }

    /// The field that a plan names.
    pub fn field(&self, exact_name: &str) -> Result<&Field> {
        let found = self.fields.iter().chain(&self.hidden).chain(&self.address).find(|field| field.name == exact_name);
        found.ok_or_else(|| Error::permanent(format!("{} has no column {exact_name:?}", self.title)))
    }
}

/// A column of the output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Column::blank")]
pub(crate) struct Column {
    pub field: Field,
    pub cast: Option<ColumnType>,
    /// Whether it is written as text, because a value did not fit or the format has no types.
    pub as_text: bool,
}

impl Column {
    fn blank() -> Self {
        Self::of(Field::blank())
    }

    pub fn of(field: Field) -> Self {
        Self { field, cast: None, as_text: false }
    }

    /// What to ask the source for: its own text, where the column is to be text.
    pub fn request(&self) -> Field {
        let kind = if self.kind() == ColumnType::Text { ColumnType::Text } else { self.field.kind };
        Field { kind, ..self.field.clone() }
    }

    /// The type that values must fit.
    pub fn wanted(&self) -> ColumnType {
        self.cast.unwrap_or(self.field.kind)
    }

    /// Says that a value does not fit.
    pub fn misfit(&self, value: &str) -> String {
        let (name, kind) = (&self.field.name, self.wanted());
        match kind {
            ColumnType::Text => format!("column {name:?} holds the bytes {value}, which are not text"),
            _ => format!("column {name:?} holds {value:?}, which does not fit its type {kind}"),
        }
    }

    /// Makes room for a misfit, and gives the message about it.
    pub fn make_text(&mut self, misfit: &str) -> String {
        self.as_text = true;
        let cure = if self.wanted() == ColumnType::Text {
            "such values are written in hex"
        } else {
            "the column is written as text"
        };
        format!("{}, so {cure}", self.misfit(misfit))
    }

    /// The type that is written.
    pub fn kind(&self) -> ColumnType {
        if self.as_text { ColumnType::Text } else { self.wanted() }
    }
}

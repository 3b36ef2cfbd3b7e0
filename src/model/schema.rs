//! What a source holds, and what the output makes of it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The type of an output column. Times have microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[allow(missing_docs)]
pub enum ColumnType {
    Bool,
    Int16,
    Int32,
    Int64,
    UInt64,
    Float32,
    Float64,
    /// Precision and scale, of at most 38 digits.
    Decimal(u8, u8),
    Date,
    /// A time of day.
    Time,
    /// A date and time on the wall clock, with no zone.
    Timestamp,
    /// A moment, held in UTC.
    Instant,
    Text,
    Bytes,
    /// Of a type with no parameters.
    List(&'static ColumnType),
    /// Each value in its own kind, on its way from one SQLite file to another.
    Any,
}

impl ColumnType {
    const NAMES: [(&str, Self); 13] = [
        ("bool", Self::Bool),
        ("int16", Self::Int16),
        ("int32", Self::Int32),
        ("int64", Self::Int64),
        ("uint64", Self::UInt64),
        ("float32", Self::Float32),
        ("float64", Self::Float64),
        ("date", Self::Date),
        ("time", Self::Time),
        ("timestamp", Self::Timestamp),
        ("timestamptz", Self::Instant),
        ("text", Self::Text),
        ("bytes", Self::Bytes),
    ];

    /// A decimal type, if one can hold that many digits.
    pub fn decimal(precision: i64, scale: i64) -> Option<Self> {
        ((1..=38).contains(&precision) && (0..=precision).contains(&scale))
            .then_some(Self::Decimal(precision as u8, scale as u8))
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Int16 | Self::Int32 | Self::Int64 | Self::UInt64)
    }

    /// A list of a type, or of text if lists can't hold that.
    pub(crate) fn list_of(item: Self) -> Self {
        let names: &'static [(&str, Self)] = &Self::NAMES;
        Self::List(
            names
                .iter()
                .map(|(_, kind)| kind)
                .find(|kind| **kind == item && item != Self::Bytes)
                .unwrap_or(&Self::Text),
        )
    }

    /// The decimal type that a declaration such as `NUMERIC(15, 2)` or `DECIMAL(9)` names.
    pub(crate) fn declared_decimal(declaration: &str) -> Option<Self> {
        let digits = declaration.split_once('(')?.1.split_once(')')?.0;
        let (precision, scale) = digits.split_once(',').unwrap_or((digits, "0"));
        Self::decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?)
    }
}

impl Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::List(item) => write!(f, "{item}[]"),
            Self::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            _ => f.write_str(Self::NAMES.iter().find(|(_, kind)| kind == self).map_or("", |(name, _)| name)),
        }
    }
}

impl FromStr for ColumnType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        let name = match name.as_str() {
            "boolean" => "bool",
            "int" | "integer" | "bigint" => "int64",
            "float" | "double" | "real" => "float64",
            "string" | "varchar" => "text",
            "blob" | "binary" => "bytes",
            other => other,
        };
        if let Some(item) = name.strip_suffix("[]") {
            return item.parse().map(Self::list_of);
        }
        if name.starts_with("decimal") || name.starts_with("numeric") {
            return Self::declared_decimal(name).ok_or_else(|| {
                Error::usage(format!("{text:?} is not a decimal type"))
                    .help("write decimal(PRECISION,SCALE), with at most 38 digits")
            });
        }
        let known = Self::NAMES.iter().find(|(known, _)| *known == name);
        known.map(|(_, kind)| *kind).ok_or_else(|| {
            let names = ["decimal(P,S)"].into_iter().chain(Self::NAMES.map(|(name, _)| name));
            Error::unknown(format!("there is no type {text:?}"), name, names)
        })
    }
}

impl TryFrom<String> for ColumnType {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        if text == "any" { Ok(Self::Any) } else { text.parse() }
    }
}

impl From<ColumnType> for String {
    fn from(kind: ColumnType) -> Self {
        kind.to_string()
    }
}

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

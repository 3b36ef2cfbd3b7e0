//! The types of output columns, and their names.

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

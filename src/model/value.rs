use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::words::hex;
use crate::error::Result;

/// One value of a field, in a form that its source reads back unchanged.
///
/// Only the source knows how values order, so there is deliberately no `Ord`. The variants' order
/// is part of the state file's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// SQL's NULL.
    Null,
    /// A whole number.
    Int(i64),
    /// A binary floating-point number.
    Real(f64),
    /// Text, or the source's own text for a type with no variant here, such as a date or a decimal.
    Text(String),
    /// A byte string.
    Bytes(Vec<u8>),
    /// What the source holds as text although it is not UTF-8.
    RawText(Vec<u8>),
}

impl Value {
    pub(crate) fn from_text(bytes: &[u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(text) => Self::Text(text.to_owned()),
            Err(_) => Self::RawText(bytes.to_owned()),
        }
    }

    /// Keeps the rows that a call gives one by one.
    pub(crate) fn collect_rows(
        give: impl FnOnce(&mut dyn FnMut(Vec<Self>) -> Result<()>) -> Result<()>,
    ) -> Result<Vec<Vec<Self>>> {
        let mut rows = Vec::new();
        give(&mut |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// The value of a count, which some sources give as text.
    pub(crate) fn as_count(&self) -> u64 {
        match self {
            Self::Int(n) => (*n).max(0) as u64,
            Self::Real(n) => *n as u64,
            Self::Text(text) => text.parse::<f64>().map_or(0, |n| n as u64),
            _ => 0,
        }
    }
}

// A source gives NaN as text or NULL, so every value equals itself.
impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Int(n) => n.hash(state),
            // The sum makes -0.0 the 0.0 that it equals.
            Self::Real(n) => (n + 0.0).to_bits().hash(state),
            Self::Text(text) => text.hash(state),
            Self::Bytes(bytes) | Self::RawText(bytes) => bytes.hash(state),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Int(n) => write!(f, "{n}"),
            Self::Real(n) => write!(f, "{n:?}"),
            Self::Text(text) => f.write_str(text),
            Self::Bytes(bytes) | Self::RawText(bytes) => write!(f, "\\x{}", hex(bytes)),
        }
    }
}

//! Making sure that a target's column takes each value unchanged. Servers round and trim some silently.

use arrow_array::{Array, ArrayRef};

use crate::columnar::{Cell, View, convert};

use crate::error::{Error, Result};
use crate::model::words::shortened;
use crate::model::{Brand, Column, ColumnType, Field};

pub(super) struct Fit {
    field: Field,
    /// Whether the values carry their own kinds, from one SQLite file to another.
    is_tagged: bool,
    converts_to: Option<ColumnType>,
    limit: Limit,
}

/// What a column does to values that its type would hold.
#[derive(Clone, Copy, PartialEq)]
enum Limit {
    None,
    Characters {
        most: usize,
        drops_spaces: bool,
    },
    Bytes(usize),
    /// Microseconds that times are rounded to.
    Tick(i64),
    Scale(u8),
    /// SQLite has no NaN, no unsigned integers, and turns what looks like a number into a float.
    SqliteNumber,
}

impl Fit {
    pub fn new(column: &Column, field: &Field, engine: Brand, is_own_engine: bool) -> Self {
        use ColumnType::*;
        let (own, wanted) = (column.kind(), field.kind);
        let passes = match (own, wanted) {
            _ if is_own_engine && column.cast.is_none() && column.field.definition == field.definition => true,
            _ if engine == Brand::Sqlite && field.untyped => true,
            // A DATETIME is where MySQL keeps a moment beyond 2038, in UTC.
            (Instant, Timestamp) => engine == Brand::Mysql,
            // Its own server reads the text of `infinity` or `0000-00-00`.
            (Text, Date | Time | Timestamp | Instant | List(_)) => is_own_engine && engine != Brand::Sqlite,
            _ => own == wanted,
        };
        let is_copy = passes && is_own_engine && column.field.definition == field.definition && column.cast.is_none();
        let limit = if is_copy { Limit::None } else { limit(field, engine) };
        Self { field: field.clone(), is_tagged: own == Any, converts_to: (!passes).then_some(wanted), limit }
    }

    pub fn apply(&self, column: &ArrayRef) -> Result<ArrayRef> {
        if !self.field.nullable && column.null_count() > 0 {
            return Err(Error::permanent(format!("column {:?} of the target can't hold NULL", self.field.name))
                .help("allow NULL there, or leave such rows out"));
        }
        let column = self
            .converts_to
            .map_or_else(|| Ok(column.clone()), |kind| convert(column, kind))
            .map_err(|value| refusal(&self.field, &value))?;
        if self.limit != Limit::None {
            let view = View::new(&column);
            if let Some(changed) =
                (0..column.len()).map(|row| view.cell(row)).find(|cell| !self.limit.keeps(*cell, self.is_tagged))
            {
                return Err(refusal(&self.field, &changed.text()));
            }
        }
        Ok(column)
    }
}

pub(super) fn refusal(field: &Field, value: &str) -> Error {
    let Field { name, definition, .. } = field;
    Error::permanent(format!(
        "column {name:?} of the target ({definition}) would cut, round or reject the value {:?}",
        shortened(value, 60)
    ))
    .help(format!("widen the column, or have a new table made with --cast {name}=text"))
}

/// Refuses types between which no value but NULL converts.
pub(super) fn check_types(column: &Column, field: &Field) -> Result<()> {
    use ColumnType::*;
    let family = |kind| match kind {
        Text | Any | Bytes | List(_) => None,
        Date | Timestamp | Instant => Some("dates"),
        Time => Some("times"),
        _ => Some("numbers"),
    };
    match (family(column.kind()), family(field.kind)) {
        (Some(own), Some(wanted)) if own != wanted && !field.untyped => {
            Err(Error::usage(format!("column {:?} holds {own} in the source, but {wanted} in the target", field.name))
                .help("convert it with --query, or load into another table"))
        }
        _ => Ok(()),
    }
}

fn limit(field: &Field, engine: Brand) -> Limit {
    let definition = field.definition.to_lowercase();
    let sizes: Vec<usize> = definition
        .split(['(', ')'])
        .nth(1)
        .unwrap_or_default()
        .split(',')
        .filter_map(|size| size.trim().parse().ok())
        .collect();
    let name = definition.split(['(', ' ']).next().unwrap_or_default();
    let is_mysql = engine == Brand::Mysql;
    match (name, &sizes[..]) {
        _ if engine == Brand::Sqlite => {
            let keeps_text =
                definition.is_empty() || matches!(field.kind, ColumnType::Text | ColumnType::Bytes) && !field.untyped;
            if keeps_text && !definition.is_empty() { Limit::None } else { Limit::SqliteNumber }
        }
        _ if definition.ends_with(']') => Limit::None,
        ("character" | "char" | "varchar", &[most]) => {
            Limit::Characters { most, drops_spaces: is_mysql && name == "char" }
        }
        ("name", _) => Limit::Characters { most: 63, drops_spaces: false },
        ("binary", &[length]) => Limit::Bytes(length),
        ("time" | "timestamp" | "datetime", &[digits @ ..6]) => Limit::Tick(10_i64.pow(6 - digits as u32)),
        ("time" | "timestamp" | "datetime", []) if is_mysql => Limit::Tick(1_000_000),
        ("float" | "double" | "decimal" | "numeric", &[_, scale]) if !matches!(field.kind, ColumnType::Decimal(..)) => {
            Limit::Scale(scale as u8)
        }
        ("money", _) => Limit::Scale(2),
        _ => Limit::None,
    }
}

impl Limit {
    fn keeps(self, cell: Cell, is_tagged: bool) -> bool {
        match (self, cell) {
            (_, Cell::Null) => true,
            (Self::Characters { most, drops_spaces }, Cell::Text(text)) => {
                (text.len() <= most || String::from_utf8_lossy(text).chars().count() <= most)
                    && !(drops_spaces && text.ends_with(b" "))
            }
            (Self::Bytes(length), Cell::Bytes(bytes)) => bytes.len() == length,
            (Self::Tick(tick), Cell::Time(micros) | Cell::Timestamp(micros) | Cell::Instant(micros)) => {
                micros % tick == 0
            }
            (Self::Scale(scale), _) => cell
                .text()
                .split_once('.')
                .is_none_or(|(_, fraction)| fraction.trim_end_matches('0').len() <= scale.into()),
            (Self::SqliteNumber, Cell::Float32(n)) => !n.is_nan(),
            (Self::SqliteNumber, Cell::Float64(n)) => !n.is_nan(),
            (Self::SqliteNumber, Cell::Decimal(digits, _)) if digits.abs() < 10_i128.pow(15) => true,
            (Self::SqliteNumber, Cell::Decimal(..) | Cell::Text(_)) if !is_tagged => {
                let text = cell.text();
                let reads_as = |kind| Cell::parse(text.as_bytes(), kind).is_some();
                text.parse::<f64>().is_err()
                    || text.parse::<i64>().is_ok()
                    || reads_as(ColumnType::Float64) && !matches!(cell, Cell::Decimal(_, 0))
            }
            _ => true,
        }
    }
}

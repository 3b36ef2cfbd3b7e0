//! What a column does, without a word, to values that its type would hold.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use crate::columnar::{Cell, View};
use crate::model::{Brand, ColumnType, Field};

pub(super) enum Limit {
    /// Spaces beyond the length are cut. A padded column also forgets those within it.
    Characters {
        most: usize,
        forgets_spaces: bool,
    },
    TextBytes(usize),
    /// Shorter values are padded.
    ExactBytes(usize),
    /// Digits after the point, of a number or of seconds.
    Scale(i64),
    SecondDigits(u32),
    /// PostgreSQL's text. The server would not name the value.
    NoNul,
    /// MySQL reads 24 as 2024.
    Year,
    /// MySQL reads a number that is not in an ENUM's or SET's definition as a position.
    Members(String),
    /// SQLite stores NaN as NULL.
    NoNan,
    /// Besides, a numeric column of SQLite turns whatever looks like a number into one.
    NumericAffinity,
}

impl Limit {
    /// Of a target's field, for values from the field `source`.
    pub fn of(field: &Field, engine: Brand, source: &Field) -> Option<Self> {
        if engine == Brand::Sqlite {
            return Self::in_sqlite(field);
        }
        let (definition, is_mysql) = (field.definition.to_lowercase(), engine == Brand::Mysql);
        let sizes = definition.split(['(', ')']).nth(1).unwrap_or_default();
        let sizes: Vec<i64> = sizes.split(',').filter_map(|size| size.trim().parse().ok()).collect();
        Some(match (definition.split(['(', ' ', '[']).next()?, &sizes[..]) {
            ("character" | "char" | "varchar", &[most]) => {
                Self::Characters { most: most as usize, forgets_spaces: is_padded(field) && !is_padded(source) }
            }
            ("name", _) => Self::TextBytes(63),
            ("\"char\"", _) => Self::TextBytes(1),
            ("binary", &[length]) => Self::ExactBytes(length as usize),
            ("time" | "timestamp" | "datetime" | "interval", &[digits @ 0..6]) => Self::SecondDigits(digits as u32),
            ("time" | "timestamp" | "datetime", []) if is_mysql => Self::SecondDigits(0),
            ("time" | "timestamp" | "interval", _) if field.kind == ColumnType::Text => Self::SecondDigits(6),
            // The conversion to a decimal is exact already.
            _ if matches!(field.kind, ColumnType::Decimal(..)) => return None,
            ("float" | "double" | "decimal" | "numeric", &[_, scale]) => Self::Scale(scale),
            ("numeric", [_]) => Self::Scale(0),
            ("money", _) => Self::Scale(2),
            ("year", _) if is_mysql => Self::Year,
            ("enum" | "set", _) if is_mysql => Self::Members(field.definition.clone()),
            _ => return None,
        })
    }

    fn in_sqlite(field: &Field) -> Option<Self> {
        match field.kind {
            _ if field.declared.is_empty() => Some(Self::NoNan),
            _ if field.untyped => Some(Self::NumericAffinity),
            ColumnType::Float64 | ColumnType::Decimal(16.., _) => Some(Self::NumericAffinity),
            _ => None,
        }
    }

    /// The text of the first value that would change. In a column of lists, that is an item.
    pub fn first_beyond(&self, values: &ArrayRef) -> Option<String> {
        if let Some(lists) = values.as_list_opt::<i32>() {
            return lists.iter().flatten().find_map(|items| self.first_beyond(&items));
        }
        let view = View::new(values);
        (0..values.len()).map(|row| view.cell(row)).find(|cell| !self.keeps(*cell)).map(Cell::text)
    }

    fn keeps(&self, cell: Cell) -> bool {
        match (self, cell) {
            (_, Cell::Null) => true,
            (&Self::Characters { most, forgets_spaces }, Cell::Text(text)) => {
                (text.len() <= most || String::from_utf8_lossy(text).chars().count() <= most)
                    && !(forgets_spaces && text.ends_with(b" "))
            }
            (&Self::TextBytes(most), Cell::Text(text)) => text.len() <= most,
            (&Self::ExactBytes(length), Cell::Bytes(bytes)) => bytes.len() == length,
            (&Self::Scale(scale), _) => needed_scale(&cell.text()).is_none_or(|needed| needed <= scale),
            (Self::SecondDigits(digits), Cell::Time(micros) | Cell::Timestamp(micros) | Cell::Instant(micros)) => {
                micros % 10_i64.pow(6 - digits) == 0
            }
            (&Self::SecondDigits(digits), Cell::Text(text)) => {
                let fraction = text.iter().skip_while(|byte| **byte != b'.').skip(1);
                fraction.take_while(|byte| byte.is_ascii_digit()).skip(digits as usize).all(|digit| *digit == b'0')
            }
            (Self::NoNul, Cell::Text(text)) => !text.contains(&0),
            (Self::Year, Cell::Int(year)) => !(1..100).contains(&year),
            (Self::Members(definition), Cell::Text(_)) => {
                let text = cell.text();
                text.trim().parse::<u64>().is_err() || definition.contains(&format!("'{text}'"))
            }
            (Self::NoNan | Self::NumericAffinity, Cell::Float32(n)) => !n.is_nan(),
            (Self::NoNan | Self::NumericAffinity, Cell::Float64(n)) => !n.is_nan(),
            (Self::NumericAffinity, Cell::Decimal(digits, _)) if digits.abs() < 10_i128.pow(15) => true,
            (Self::NumericAffinity, Cell::Decimal(..) | Cell::Text(_)) => outlasts_affinity(&cell.text()),
            _ => true,
        }
    }
}

fn is_padded(field: &Field) -> bool {
    let definition = field.definition.to_lowercase();
    definition.starts_with("char(") || definition.starts_with("character(")
}

/// The least scale that holds a number: 2 for `0.050`, -2 for `1.2e3`. Zero and `NaN` need none.
fn needed_scale(number: &str) -> Option<i64> {
    let (mantissa, exponent) = number.trim().split_once(['e', 'E']).unwrap_or((number.trim(), "0"));
    let last = mantissa.rfind(|char| ('1'..='9').contains(&char))? as i64;
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as i64;
    Some(last - point + i64::from(last < point) - i64::from(exponent.parse::<i32>().ok()?))
}

/// Whether SQLite leaves a text alone, or makes of it a number that reads the same.
fn outlasts_affinity(text: &str) -> bool {
    let is_number = text.trim().parse::<f64>().is_ok() && text.contains(|char: char| char.is_ascii_digit());
    let as_float = || Cell::parse(text.as_bytes(), ColumnType::Float64).map(Cell::text);
    !is_number
        || text.parse::<i64>().is_ok_and(|whole| whole.to_string() == text)
        || text.contains('.')
            && as_float().is_some_and(|float| float.trim_end_matches('0') == text.trim_end_matches('0'))
}

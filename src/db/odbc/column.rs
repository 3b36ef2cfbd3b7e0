//! A result's columns, and their values as cells.
//!
//! Nearly everything is fetched as text, the one form in which every driver gives all the digits of
//! a decimal or a timestamp.

use odbc_sys::CDataType;

use super::Product;
use crate::columnar::Cell;
use crate::model::{ColumnType, Field};

/// A column's type as the driver gives it.
pub(super) struct Declaration {
    pub type_name: String,
    pub code: i16,
    pub size: usize,
    pub scale: i16,
    pub is_unsigned: bool,
}

pub(crate) struct Column {
    pub field: Field,
    pub(super) form: CDataType,
    /// The most bytes of a value with its terminator, if the type has a limit.
    pub(super) width: Option<usize>,
}

impl Column {
    pub(super) fn new(name: String, declaration: Declaration, product: Product) -> Self {
        use ColumnType::*;
        let Declaration { type_name, code, size, scale, is_unsigned } = declaration;
        // The codes are those of sqlext.h, and from -154 SQL Server's own.
        let kind = match (code, type_name.to_lowercase().as_str()) {
            // Drivers pass off decimals with no fixed scale as floats.
            (6..=8, "number" | "numeric" | "decimal" | "decfloat" | "money") | (_, "timetz") => Text,
            (_, "timestamptz") | (-155, _) => Instant,
            (-7, _) => Bool,
            (-6, _) => Int16,
            (5, _) if !is_unsigned => Int16,
            (4 | 5, _) if !is_unsigned => Int32,
            (-5, _) if is_unsigned => UInt64,
            (-5 | 4 | 5, _) => Int64,
            (7, _) => Float32,
            (6 | 8, _) => Float64,
            (2 | 3, _) => ColumnType::decimal(size as i64, scale.into()).unwrap_or(Text),
            (9 | 91, _) => Date,
            (10 | 92 | -154, _) => Time,
            (11 | 93, _) => Timestamp,
            (-4..=-2, _) => Bytes,
            _ => Text,
        };
        // These two have the server's own text, which is exact. Other drivers round a float's text.
        let passes_text_on = matches!(product, Product::Postgres | Product::Sqlite);
        let is_bounded = size > 0 && !matches!(code, -1 | -4 | -10);
        let (form, width) = match kind {
            Float32 | Float64 if !passes_text_on => (CDataType::Double, Some(8)),
            Bytes => (CDataType::Binary, is_bounded.then_some(size)),
            Text if matches!(code, 1 | 12 | -8 | -9) => {
                (CDataType::Char, is_bounded.then(|| size.saturating_mul(4) | 1))
            }
            Text => (CDataType::Char, None),
            _ => (CDataType::Char, Some(48)),
        };
        Self { field: Field { declared: type_name, ..Field::new(name, kind) }, form, width }
    }

    /// What does not fit `kind` is given as text, and so becomes a misfit.
    #[inline(always)]
    pub(super) fn cell<'a>(&self, bytes: &'a [u8], kind: ColumnType) -> Cell<'a> {
        use ColumnType::*;
        let text = || str::from_utf8(bytes).ok();
        let typed = match (self.form, kind) {
            (CDataType::Binary, _) => Some(Cell::Bytes(bytes)),
            (CDataType::Double, _) => bytes.try_into().ok().map(f64::from_ne_bytes).map(|n| match kind {
                Float32 => Cell::Float32(n as f32),
                Int64 => Cell::Int(n as i64),
                _ => Cell::Float64(n),
            }),
            (_, Float32) => text().and_then(|text| text.parse().ok()).map(Cell::Float32),
            (_, Float64) => text().and_then(|text| text.parse().ok()).map(Cell::Float64),
            (_, Int16 | Int32 | Int64) => short_number(bytes, 0).map(Cell::Int).or_else(|| Cell::parse(bytes, kind)),
            (_, Decimal(_, scale)) => {
                short_number(bytes, scale).map(|n| Cell::Decimal(n.into(), scale)).or_else(|| Cell::parse(bytes, kind))
            }
            (_, Bool | UInt64) => Cell::parse(bytes, kind),
            _ => None,
        };
        typed.unwrap_or(Cell::Text(bytes))
    }
}

/// The digits of a number that is written in the usual way, with exactly `scale` after its point.
#[inline(always)]
fn short_number(text: &[u8], scale: u8) -> Option<i64> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let (whole, fraction) = match scale {
        0 => (unsigned, &[][..]),
        _ => {
            let (whole, rest) = unsigned.split_at(unsigned.len().checked_sub(usize::from(scale) + 1)?);
            (whole, rest.strip_prefix(b".")?)
        }
    };
    (1..=18).contains(&unsigned.len()).then_some(())?;
    let add = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    let digits = fraction.iter().try_fold(whole.iter().try_fold(0, add)?, add)?;
    Some(if unsigned.len() < text.len() { -digits } else { digits })
}

/// Reads a SQLite value that was selected as a literal; see `Odbc::selected`.
pub(super) fn with_literal<T>(literal: &[u8], take: impl FnOnce(Cell) -> T) -> T {
    let bytes = |hex: &[u8]| -> Vec<u8> {
        let digit = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
        hex.chunks_exact(2).map(|pair| digit(pair[0]) << 4 | digit(pair[1])).collect()
    };
    match literal {
        b"NULL" => take(Cell::Null),
        [b'\'', text @ ..] => take(Cell::Text(text)),
        [b'X', b'\'', hex @ .., b'\''] => take(Cell::Bytes(&bytes(hex))),
        [b'T', hex @ ..] => take(Cell::Text(&bytes(hex))),
        _ => {
            let number = String::from_utf8_lossy(literal);
            take(
                number
                    .parse()
                    .map(Cell::Int)
                    .or_else(|_| number.parse().map(Cell::Float64))
                    .unwrap_or(Cell::Text(literal)),
            )
        }
    }
}

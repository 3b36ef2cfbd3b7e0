//! One borrowed value, its one text form, and its exact conversions.

use super::{calendar, digits};
use crate::model::words::hex_digits;
use crate::model::{ColumnType, Value};

/// One value on its way between a source and a column. Dates are of the years 1 to 9999.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Cell<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float32(f32),
    Float64(f64),
    /// The digits as a whole number, and how many of them are after the point.
    Decimal(i128, u8),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since midnight.
    Time(i64),
    /// Microseconds since 1970-01-01 00:00 on the wall clock.
    Timestamp(i64),
    /// Microseconds since 1970-01-01 00:00 UTC.
    Instant(i64),
    /// Checked for UTF-8 later, a batch at a time.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    /// Only read from columns. A source gives a list as its text.
    List(super::list::List<'a>),
}

impl<'a> Cell<'a> {
    /// Reads text as a value of a type, unless that would lose something.
    pub fn parse(text: &'a [u8], kind: ColumnType) -> Option<Self> {
        use ColumnType::*;
        let trimmed = text.trim_ascii();
        let string = || str::from_utf8(trimmed).ok();
        match kind {
            Text | List(_) | Any => Some(Self::Text(text)),
            Bytes => Some(Self::Bytes(text)),
            Bool => match string()?.to_ascii_lowercase().as_str() {
                "1" | "t" | "true" => Some(Self::Bool(true)),
                "0" | "f" | "false" => Some(Self::Bool(false)),
                _ => None,
            },
            Int16 | Int32 | Int64 => digits::parse(string()?, 0)?.try_into().ok().map(Self::Int),
            UInt64 => digits::parse(string()?, 0).map(|digits| Self::Decimal(digits, 0)),
            Decimal(_, scale) => digits::parse(string()?, scale).map(|digits| Self::Decimal(digits, scale)),
            Float32 => string()?.parse().ok().map(Self::Float32).filter(|cell| cell.keeps_digits_of(trimmed)),
            Float64 => string()?.parse().ok().map(Self::Float64).filter(|cell| cell.keeps_digits_of(trimmed)),
            Date => calendar::parse_timestamp(trimmed)
                .filter(|micros| micros % calendar::MICROS_PER_DAY == 0)
                .map(|micros| Self::Date((micros / calendar::MICROS_PER_DAY) as i32)),
            Time => calendar::parse_time(trimmed).map(Self::Time),
            Timestamp => calendar::parse_timestamp(trimmed).map(Self::Timestamp),
            Instant => calendar::parse_instant(trimmed).map(Self::Instant),
        }
    }

    /// The same cell if it is a number, which borrows nothing.
    pub(crate) fn detached(self) -> Option<Cell<'static>> {
        Some(match self {
            Self::Int(n) => Cell::Int(n),
            Self::Float32(n) => Cell::Float32(n),
            Self::Float64(n) => Cell::Float64(n),
            Self::Decimal(digits, scale) => Cell::Decimal(digits, scale),
            _ => return None,
        })
    }

    fn keeps_digits_of(self, text: &[u8]) -> bool {
        let significant = |number: &[u8]| -> String {
            let mantissa = number.iter().take_while(|byte| !b"eE".contains(byte));
            let digits: String = mantissa.filter(|byte| byte.is_ascii_digit()).map(|&byte| char::from(byte)).collect();
            digits.trim_matches('0').to_owned()
        };
        significant(self.text().as_bytes()) == significant(text)
    }

    /// Appends the text form, which is PostgreSQL's wherever SQL leaves a choice.
    #[inline(always)]
    pub(crate) fn write_text(self, out: &mut Vec<u8>) {
        match self {
            Self::Null => {}
            Self::Bool(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
            Self::Int(n) => digits::write(n.into(), 0, out),
            Self::Float32(n) if n.is_finite() => out.extend_from_slice(zmij::Buffer::new().format_finite(n).as_bytes()),
            Self::Float64(n) if n.is_finite() => out.extend_from_slice(zmij::Buffer::new().format_finite(n).as_bytes()),
            Self::Float32(n) => out.extend_from_slice(not_finite(n.into())),
            Self::Float64(n) => out.extend_from_slice(not_finite(n)),
            Self::Decimal(n, scale) => digits::write(n, scale, out),
            Self::Date(days) => calendar::write_date(days, out),
            Self::Time(micros) => calendar::write_time(micros, out),
            Self::Timestamp(micros) => calendar::write_timestamp(micros, out),
            Self::Instant(micros) => {
                calendar::write_timestamp(micros, out);
                out.extend_from_slice(b"+00");
            }
            Self::Text(text) => out.extend_from_slice(text),
            Self::List(list) => list.write_text(out),
            Self::Bytes(bytes) => {
                out.extend_from_slice(b"\\x");
                out.extend(hex_digits(bytes));
            }
        }
    }

    /// The text form, with text that is not UTF-8 shown as bytes.
    pub(crate) fn text(self) -> String {
        let mut out = Vec::new();
        self.write_text(&mut out);
        Value::from_text(&out).to_string()
    }
}

fn not_finite(n: f64) -> &'static [u8] {
    match n {
        f64::INFINITY => b"Infinity",
        f64::NEG_INFINITY => b"-Infinity",
        _ => b"NaN",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, kind: &str) -> Option<String> {
        Cell::parse(text.as_bytes(), kind.parse().unwrap()).map(Cell::text)
    }

    #[test]
    fn text_is_read_exactly() {
        for (text, kind, written) in [
            ("-0.05", "decimal(8,2)", "-0.05"),
            ("1e2", "decimal(8,2)", "100.00"),
            ("-.5", "decimal(38,30)", "-0.500000000000000000000000000000"),
            ("007", "int64", "7"),
            ("-9223372036854775808", "int64", "-9223372036854775808"),
            ("18446744073709551615", "uint64", "18446744073709551615"),
            ("0.1", "float32", "0.1"),
            ("-inf", "float64", "-Infinity"),
            ("0001-01-01", "date", "0001-01-01"),
            ("1969-12-31T23:59:59.500000000", "timestamp", "1969-12-31 23:59:59.5"),
            ("2024-11-01 00:00+09", "timestamptz", "2024-10-31 15:00:00+00"),
        ] {
            assert_eq!(read(text, kind).as_deref(), Some(written), "{text} as {kind}");
        }
    }

    #[test]
    fn text_that_a_type_would_change_is_not_read() {
        for (text, kind) in [
            ("0.005", "decimal(8,2)"),
            ("1.5", "int64"),
            ("", "int64"),
            ("9223372036854775808", "int64"),
            ("9007199254740993", "float64"),
            ("1e999", "float64"),
            ("2023-02-29", "date"),
            ("2024-01-01 10:00", "date"),
            ("2024-01-01 10:00:00.0000001", "timestamp"),
            ("2024-01-01 10:00:00Z", "timestamp"),
            ("2024-01-01 10:00:00", "timestamptz"),
            ("9999-12-31 23:59:59-05:00", "timestamptz"),
            ("0001-01-01 00:00:00+01:00", "timestamptz"),
            ("24:00:00", "time"),
        ] {
            assert_eq!(read(text, kind), None, "{text} as {kind}");
        }
    }
}

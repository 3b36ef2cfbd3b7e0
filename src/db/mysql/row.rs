//! Rows of the binary protocol, read in place.

use mysql_common::constants::{ColumnFlags, ColumnType as Wire};
use mysql_common::packets::Column;

use super::packets::length;
use crate::columnar::{Cell, days_of, decimal_digits};
use crate::db::wire::{Bytes, garbled};
use crate::error::Result;
use crate::model::{ColumnType, Field};

const BINARY_CHARSET: u16 = 63;

/// How a column's values are laid out.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Signed(usize),
    Unsigned(usize),
    Float32,
    Float64,
    Decimal(u8),
    Date,
    Timestamp,
    Instant,
    Time,
    Bits,
    Text,
    Bytes,
}

/// A column's layout, and the field that holds it exactly.
pub(super) fn describe(column: &Column) -> (Layout, Field) {
    use ColumnType as T;
    use Wire::*;
    let has = |flag| column.flags().contains(flag);
    let unsigned = has(ColumnFlags::UNSIGNED_FLAG);
    let integer = |name: &str, bytes, signed_kind, unsigned_kind| match unsigned {
        true => (Layout::Unsigned(bytes), unsigned_kind, format!("{name} unsigned")),
        false => (Layout::Signed(bytes), signed_kind, name.to_owned()),
    };
    let named = |layout, kind, name: &str| (layout, kind, name.to_owned());
    let (layout, kind, declared) = match column.column_type() {
        MYSQL_TYPE_TINY => integer("tinyint", 1, T::Int16, T::Int16),
        MYSQL_TYPE_SHORT => integer("smallint", 2, T::Int16, T::Int32),
        MYSQL_TYPE_INT24 => integer("mediumint", 4, T::Int32, T::Int32),
        MYSQL_TYPE_LONG => integer("int", 4, T::Int32, T::Int64),
        MYSQL_TYPE_LONGLONG => integer("bigint", 8, T::Int64, T::UInt64),
        MYSQL_TYPE_YEAR => named(Layout::Unsigned(2), T::Int16, "year"),
        MYSQL_TYPE_FLOAT => named(Layout::Float32, T::Float32, "float"),
        MYSQL_TYPE_DOUBLE => named(Layout::Float64, T::Float64, "double"),
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
            let scale = column.decimals();
            // The length counts the sign and the point.
            let precision = i64::from(column.column_length()) - i64::from(!unsigned) - i64::from(scale > 0);
            let kind = T::decimal(precision, scale.into());
            (
                kind.map_or(Layout::Text, |_| Layout::Decimal(scale)),
                kind.unwrap_or(T::Text),
                format!("decimal({precision},{scale})"),
            )
        }
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => named(Layout::Date, T::Date, "date"),
        MYSQL_TYPE_DATETIME => named(Layout::Timestamp, T::Timestamp, "datetime"),
        MYSQL_TYPE_TIMESTAMP => named(Layout::Instant, T::Instant, "timestamp"),
        MYSQL_TYPE_TIME => named(Layout::Time, T::Time, "time"),
        MYSQL_TYPE_BIT => named(Layout::Bits, T::UInt64, "bit"),
        MYSQL_TYPE_JSON => named(Layout::Text, T::Text, "json"),
        MYSQL_TYPE_GEOMETRY => named(Layout::Bytes, T::Text, "geometry"),
        _ if has(ColumnFlags::ENUM_FLAG) => named(Layout::Text, T::Text, "enum"),
        _ if has(ColumnFlags::SET_FLAG) => named(Layout::Text, T::Text, "set"),
        _ if column.character_set() == BINARY_CHARSET => named(Layout::Bytes, T::Bytes, "binary"),
        _ => named(Layout::Text, T::Text, "text"),
    };
    let printed = kind == T::Text && declared.starts_with("decimal");
    (
        layout,
        Field { declared, printed, nullable: !has(ColumnFlags::NOT_NULL_FLAG), ..Field::new(column.name_str(), kind) },
    )
}

/// Where the cells of a row go. A trait and not a closure, so that it is inlined for each kind of cell.
pub(crate) trait Cells {
    fn cell(&mut self, column: usize, cell: Cell);

    fn end_row(&mut self) -> Result<()>;
}

#[inline]
pub(super) fn decode(payload: &[u8], layouts: &[Layout], out: &mut impl Cells) -> Result<()> {
    let mut row = Bytes(payload);
    // After a header byte come the NULL bits, of which the first two are unused.
    let nulls = &row.take(1 + (layouts.len() + 2).div_ceil(8))?[1..];
    for (column, &layout) in layouts.iter().enumerate() {
        if nulls[(column + 2) / 8] & (1 << ((column + 2) % 8)) != 0 {
            out.cell(column, Cell::Null);
            continue;
        }
        match layout {
            Layout::Signed(4) => out.cell(column, Cell::Int(i32::from_le_bytes(row.array()?).into())),
            Layout::Signed(8) => out.cell(column, Cell::Int(i64::from_le_bytes(row.array()?))),
            Layout::Signed(bytes) => {
                let unused = 64 - 8 * bytes;
                out.cell(column, Cell::Int((number(row.take(bytes)?.iter().rev()) << unused) as i64 >> unused));
            }
            Layout::Unsigned(bytes) => out.cell(column, unsigned(number(row.take(bytes)?.iter().rev()))),
            Layout::Float32 => out.cell(column, Cell::Float32(f32::from_le_bytes(row.array()?))),
            Layout::Float64 => out.cell(column, Cell::Float64(f64::from_le_bytes(row.array()?))),
            Layout::Text => out.cell(column, Cell::Text(sized(&mut row)?)),
            Layout::Bytes => out.cell(column, Cell::Bytes(sized(&mut row)?)),
            Layout::Bits => out.cell(column, unsigned(number(sized(&mut row)?.iter()))),
            Layout::Decimal(scale) => {
                let text = sized(&mut row)?;
                match decimal_digits(text, scale) {
                    Some(digits) => out.cell(column, Cell::Decimal(digits, scale)),
                    None => out.cell(column, Cell::Text(text)),
                }
            }
            Layout::Date | Layout::Timestamp | Layout::Instant => match (moment(sized(&mut row)?, layout)?, layout) {
                (Ok((days, _)), Layout::Date) => out.cell(column, Cell::Date(days)),
                (Ok((_, micros)), Layout::Instant) => out.cell(column, Cell::Instant(micros)),
                (Ok((_, micros)), _) => out.cell(column, Cell::Timestamp(micros)),
                (Err(text), _) => out.cell(column, Cell::Text(text.as_bytes())),
            },
            Layout::Time => out.cell(column, Cell::Text(duration(sized(&mut row)?)?.as_bytes())),
        }
    }
    out.end_row()
}

#[inline(always)]
fn sized<'a>(row: &mut Bytes<'a>) -> Result<&'a [u8]> {
    let length = length(row)?;
    row.take(length)
}

fn number<'a>(most_significant_first: impl Iterator<Item = &'a u8>) -> u64 {
    most_significant_first.fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

fn unsigned(n: u64) -> Cell<'static> {
    i64::try_from(n).map_or(Cell::Decimal(n.into(), 0), Cell::Int)
}

/// The server leaves out the trailing parts that are zero.
#[inline(always)]
fn padded<const N: usize>(bytes: &[u8]) -> Result<[u8; N]> {
    // A date alone is the usual case, and a copy of known length.
    let mut all = [0; N];
    match bytes.len() {
        4 => all[..4].copy_from_slice(bytes),
        length => all.get_mut(..length).ok_or_else(garbled)?.copy_from_slice(bytes),
    }
    Ok(all)
}

/// The days and the microseconds since 1970. What is on no calendar, such as 0000-00-00, comes as its text.
#[inline(always)]
fn moment(bytes: &[u8], layout: Layout) -> Result<std::result::Result<(i32, i64), String>> {
    let [y1, y2, month, day, hour, minute, second, micros @ ..] = padded::<11>(bytes)?;
    let (year, micros) = (u16::from_le_bytes([y1, y2]), u32::from_le_bytes(micros));
    let Some(days) = days_of(u32::from(year), month.into(), day.into()) else {
        let time = if matches!(layout, Layout::Date) {
            String::new()
        } else {
            format!(" {}", clock(hour.into(), minute, second, micros))
        };
        return Ok(Err(format!("{year:04}-{month:02}-{day:02}{time}")));
    };
    let seconds = ((i64::from(days) * 24 + i64::from(hour)) * 60 + i64::from(minute)) * 60 + i64::from(second);
    Ok(Ok((days, seconds * 1_000_000 + i64::from(micros))))
}

/// As text, because a TIME may be negative or last for days.
fn duration(bytes: &[u8]) -> Result<String> {
    let [negative, d1, d2, d3, d4, hour, minute, second, micros @ ..] = padded::<12>(bytes)?;
    let hours = u64::from(u32::from_le_bytes([d1, d2, d3, d4])) * 24 + u64::from(hour);
    Ok(format!("{}{}", if negative == 0 { "" } else { "-" }, clock(hours, minute, second, u32::from_le_bytes(micros))))
}

fn clock(hours: u64, minute: u8, second: u8, micros: u32) -> String {
    let fraction = format!(".{micros:06}");
    format!("{hours:02}:{minute:02}:{second:02}{}", fraction.trim_end_matches(['0', '.']))
}

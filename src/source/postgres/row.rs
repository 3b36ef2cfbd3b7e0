//! The rows of a SELECT, decoded straight into columns.

use chrono::NaiveDate;
use uuid::Uuid;

use crate::columnar::{Cell, Collector, DAYS, MICROS_PER_DAY, decimal_digits};
use crate::db::postgres::{EPOCH_DAYS, Form, is_uuid};
use crate::db::{Bytes, garbled};
use crate::error::Result;
use crate::model::{ColumnType, Field};

pub(super) struct Decoder {
    layouts: Vec<Layout>,
}

/// How a column's values come.
#[derive(Clone, Copy)]
enum Layout {
    Of(ColumnType),
    /// Sixteen bytes, which the server is slow to print.
    Uuid,
}

impl Decoder {
    /// A column beyond the fields is the tag.
    pub fn new(fields: &[Field], width: usize) -> Self {
        let layout = |field: &Field| if is_uuid(field) { Layout::Uuid } else { Layout::Of(field.kind) };
        let mut layouts: Vec<Layout> = fields.iter().map(layout).collect();
        layouts.resize(width, Layout::Of(ColumnType::Int32));
        Self { layouts }
    }

    /// Whichever costs the server less, which for text and decimals is not the binary one.
    pub fn forms(&self) -> Vec<Form> {
        use ColumnType::*;
        let form = |layout: &Layout| match layout {
            Layout::Of(Text | List(_) | Any | Decimal(..)) => Form::Text,
            _ => Form::Binary,
        };
        self.layouts.iter().map(form).collect()
    }

    #[inline]
    pub fn decode(&self, values: &[u8], out: &mut Collector) -> Result<()> {
        let mut row = Bytes(values);
        for (column, &layout) in self.layouts.iter().enumerate() {
            match usize::try_from(i32::from_be_bytes(row.array()?)) {
                Ok(length) => push(out, column, layout, row.take(length)?)?,
                Err(_) => out.push(column, Cell::Null),
            }
        }
        if row.0.is_empty() { out.end_row() } else { Err(garbled()) }
    }
}

#[inline(always)]
fn push(out: &mut Collector, column: usize, layout: Layout, value: &[u8]) -> Result<()> {
    use ColumnType as T;
    let Layout::Of(kind) = layout else { return exactly(value).map(|bytes| push_uuid(out, column, bytes)) };
    match kind {
        T::Text | T::List(_) | T::Any => out.push(column, Cell::Text(value)),
        T::Bytes => out.push(column, Cell::Bytes(value)),
        T::Bool => out.push(column, Cell::Bool(exactly(value)? != [0])),
        T::Int16 => out.push(column, Cell::Int(i16::from_be_bytes(exactly(value)?).into())),
        T::Int32 => out.push(column, Cell::Int(i32::from_be_bytes(exactly(value)?).into())),
        T::Int64 | T::UInt64 => out.push(column, Cell::Int(i64::from_be_bytes(exactly(value)?))),
        T::Float32 => out.push(column, Cell::Float32(f32::from_be_bytes(exactly(value)?))),
        T::Float64 => out.push(column, Cell::Float64(f64::from_be_bytes(exactly(value)?))),
        T::Decimal(_, scale) => match decimal_digits(value, scale) {
            Some(digits) => out.push(column, Cell::Decimal(digits, scale)),
            None => out.push(column, Cell::Text(value)),
        },
        T::Time => match i64::from_be_bytes(exactly(value)?) {
            micros @ 0..MICROS_PER_DAY => out.push(column, Cell::Time(micros)),
            _ => out.push(column, Cell::Text(b"24:00:00")),
        },
        T::Date => {
            let own = i32::from_be_bytes(exactly(value)?);
            match i64::from(own) + EPOCH_DAYS {
                days if DAYS.contains(&days) => out.push(column, Cell::Date(days as i32)),
                days => push_distant(out, column, days, own == i32::MAX || own == i32::MIN),
            }
        }
        T::Timestamp | T::Instant => {
            let own = i64::from_be_bytes(exactly(value)?);
            match own.div_euclid(MICROS_PER_DAY) + EPOCH_DAYS {
                days if !DAYS.contains(&days) => push_distant(out, column, days, own == i64::MAX || own == i64::MIN),
                _ if kind == T::Instant => out.push(column, Cell::Instant(own + EPOCH_DAYS * MICROS_PER_DAY)),
                _ => out.push(column, Cell::Timestamp(own + EPOCH_DAYS * MICROS_PER_DAY)),
            }
        }
    }
    Ok(())
}

#[inline(never)]
fn push_uuid(out: &mut Collector, column: usize, bytes: [u8; 16]) {
    let mut text = Uuid::encode_buffer();
    out.push(column, Cell::Text(Uuid::from_bytes(bytes).hyphenated().encode_lower(&mut text).as_bytes()));
}

#[inline(always)]
fn exactly<const N: usize>(value: &[u8]) -> Result<[u8; N]> {
    value.try_into().map_err(|_| garbled())
}

/// A misfit. Its text only goes into a message: a column that has become text is read as the server's.
#[cold]
fn push_distant(out: &mut Collector, column: usize, days: i64, is_infinite: bool) {
    let date = days.try_into().ok().and_then(NaiveDate::from_epoch_days);
    let text = match (is_infinite, date) {
        (true, _) => if days < 0 { "-infinity" } else { "infinity" }.to_owned(),
        (false, Some(date)) => format!("the day {date}"),
        (false, None) => format!("day {days} after 1970"),
    };
    out.push(column, Cell::Text(text.as_bytes()));
}

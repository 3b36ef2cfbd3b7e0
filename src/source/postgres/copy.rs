//! Rows of a binary COPY, decoded straight into columns.

use chrono::NaiveDate;

use crate::columnar::{Cell, Collector, DAYS, MICROS_PER_DAY};
use crate::db::postgres::EPOCH_DAYS;
use crate::db::{Bytes, garbled};
use crate::error::Result;
use crate::model::{ColumnType, Field};

pub(super) struct Decoder {
    kinds: Vec<ColumnType>,
    has_begun: bool,
}

impl Decoder {
    /// A column beyond the fields is the tag.
    pub fn new(fields: &[Field], width: usize) -> Self {
        let mut kinds: Vec<ColumnType> = fields.iter().map(|field| field.kind).collect();
        kinds.resize(width, ColumnType::Int32);
        Self { kinds, has_begun: false }
    }

    #[inline]
    pub fn decode(&mut self, message: &[u8], out: &mut Collector) -> Result<()> {
        let mut row = Bytes(message);
        if !std::mem::replace(&mut self.has_begun, true) {
            // The signature, the flags, and the length of an extension.
            let [.., a, b, c, d] = row.array::<19>()?;
            row.take(u32::from_be_bytes([a, b, c, d]) as usize)?;
        }
        if row.0.is_empty() || i16::from_be_bytes(row.array()?) < 0 {
            return Ok(());
        }
        for (column, &kind) in self.kinds.iter().enumerate() {
            match usize::try_from(i32::from_be_bytes(row.array()?)) {
                Ok(length) => push(out, column, kind, row.take(length)?)?,
                Err(_) => out.push(column, Cell::Null),
            }
        }
        if row.0.is_empty() { out.end_row() } else { Err(garbled()) }
    }
}

#[inline(always)]
fn push(out: &mut Collector, column: usize, kind: ColumnType, value: &[u8]) -> Result<()> {
    use ColumnType as T;
    match kind {
        T::Text | T::List(_) | T::Any => out.push(column, Cell::Text(value)),
        T::Bytes => out.push(column, Cell::Bytes(value)),
        T::Bool => out.push(column, Cell::Bool(exactly(value)? != [0])),
        T::Int16 => out.push(column, Cell::Int(i16::from_be_bytes(exactly(value)?).into())),
        T::Int32 => out.push(column, Cell::Int(i32::from_be_bytes(exactly(value)?).into())),
        T::Int64 | T::UInt64 => out.push(column, Cell::Int(i64::from_be_bytes(exactly(value)?))),
        T::Float32 => out.push(column, Cell::Float32(f32::from_be_bytes(exactly(value)?))),
        T::Float64 => out.push(column, Cell::Float64(f64::from_be_bytes(exactly(value)?))),
        T::Decimal(_, scale) => match numeric(value, scale)? {
            Some(digits) => out.push(column, Cell::Decimal(digits, scale)),
            None => out.push(column, Cell::Text(b"NaN")),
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

/// The number times `10^scale`, from its digits in base 10,000. `None` for NaN.
#[inline(always)]
fn numeric(value: &[u8], scale: u8) -> Result<Option<i128>> {
    const POWERS: [u64; 4] = [1, 10, 100, 1000];
    let mut value = Bytes(value);
    let [_, _, w1, w2, sign, _, _, _] = value.array()?;
    if sign >= 0x80 {
        return Ok(None);
    }
    let (digits, _) = value.0.as_chunks::<2>();
    let digit = |place: isize| {
        usize::try_from(place)
            .ok()
            .and_then(|place| digits.get(place))
            .map_or(0, |digit| u64::from(u16::from_be_bytes(*digit)))
    };
    // The groups that count whole, and the leading figures of the one after them.
    let (whole_groups, figures) =
        (isize::from(i16::from_be_bytes([w1, w2])) + 1 + isize::from(scale / 4), usize::from(scale % 4));
    let partial = digit(whole_groups) * POWERS[figures] / 10_000;
    let magnitude = if whole_groups <= 3 {
        i128::from((0..whole_groups).fold(0, |sum, place| sum * 10_000 + digit(place)) * POWERS[figures] + partial)
    } else {
        let whole =
            (0..whole_groups).try_fold(0_i128, |sum, place| sum.checked_mul(10_000)?.checked_add(digit(place).into()));
        whole
            .and_then(|whole| whole.checked_mul(POWERS[figures].into())?.checked_add(partial.into()))
            .ok_or_else(garbled)?
    };
    Ok(Some(if sign == 0 { magnitude } else { -magnitude }))
}

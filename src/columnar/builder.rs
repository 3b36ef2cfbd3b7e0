//! One column of a batch while it fills.

use std::mem::{replace, take};
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, BinaryArray, BooleanArray, LargeBinaryArray, ListArray, PrimitiveArray, StringArray};
use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, FieldRef, TimeUnit};

use super::cell::Cell;
use super::digits::shift;
use super::{calendar, list, tagged};
use crate::model::words::shortened;
use crate::model::{Column, ColumnType, Field};

/// The most digits that an `i64` always holds.
const NARROW_DIGITS: u8 = 18;
/// A float with at most 15 significant digits stands for exactly one decimal.
const EXACT_FLOAT_LIMIT: u64 = 10_u64.pow(15);

pub(super) fn data_type(kind: ColumnType) -> DataType {
    match kind {
        ColumnType::Bool => DataType::Boolean,
        ColumnType::Int16 => DataType::Int16,
        ColumnType::Int32 => DataType::Int32,
        ColumnType::Int64 => DataType::Int64,
        ColumnType::UInt64 => DataType::UInt64,
        ColumnType::Float32 => DataType::Float32,
        ColumnType::Float64 => DataType::Float64,
        ColumnType::Decimal(precision @ ..=NARROW_DIGITS, scale) => DataType::Decimal64(precision, scale as i8),
        ColumnType::Decimal(precision, scale) => DataType::Decimal128(precision, scale as i8),
        ColumnType::Date => DataType::Date32,
        ColumnType::Time => DataType::Time64(TimeUnit::Microsecond),
        ColumnType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        ColumnType::Instant => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        ColumnType::Text => DataType::Utf8,
        ColumnType::Bytes => DataType::Binary,
        // Only to tell it from plain bytes.
        ColumnType::Any => DataType::LargeBinary,
        ColumnType::List(item) => DataType::List(item_field(*item)),
    }
}

fn item_field(kind: ColumnType) -> FieldRef {
    Arc::new(arrow_schema::Field::new("element", data_type(kind), true))
}

/// Takes cells of any kind. What does not fit becomes NULL and is listed, so that pushing can't fail.
pub(super) struct Builder {
    kind: ColumnType,
    column: Column,
    /// `10^scale` and `10^precision` of a decimal.
    unit: i64,
    limit: u128,
    /// The least and greatest integer that is stored as a word of so many units.
    integers: (i64, i64),
    /// Every fixed-width value but a wide decimal, floats by their bits.
    words: Vec<i64>,
    wide: Vec<i128>,
    offsets: Vec<i32>,
    data: Vec<u8>,
    /// The items of all lists, end to end.
    items: Option<Box<Builder>>,
    null_rows: Vec<u32>,
    misfits: Vec<(usize, String)>,
}

impl Builder {
    pub fn new(column: &Column) -> Self {
        let (precision, scale) = match column.wanted() {
            ColumnType::Decimal(precision, scale) => (precision, scale),
            _ => (0, 0),
        };
        let integers = match column.kind() {
            ColumnType::Bool => (0, 1),
            ColumnType::Int16 => (i16::MIN.into(), i16::MAX.into()),
            ColumnType::Int32 => (i32::MIN.into(), i32::MAX.into()),
            ColumnType::Int64 => (i64::MIN, i64::MAX),
            ColumnType::UInt64 => (0, i64::MAX),
            ColumnType::Decimal(precision @ ..=NARROW_DIGITS, scale) => {
                let greatest = 10_i64.pow(precision.saturating_sub(scale).into()) - 1;
                (-greatest, greatest)
            }
            _ => (i64::MAX, i64::MIN),
        };
        Self {
            kind: column.kind(),
            column: column.clone(),
            integers,
            unit: 10_i64.saturating_pow(scale.into()),
            limit: 10_u128.pow(precision.into()),
            words: Vec::new(),
            wide: Vec::new(),
            offsets: vec![0],
            data: Vec::new(),
            items: match column.kind() {
                ColumnType::List(item) => Some(Box::new(Self::new(&Column::of(Field::new("element", *item))))),
                _ => None,
            },
            null_rows: Vec::new(),
            misfits: Vec::new(),
        }
    }

    /// Inlined where the cell's kind is known, this is one test of the column and one store.
    #[inline(always)]
    pub fn push(&mut self, row: usize, cell: Cell) {
        if !self.push_common(row, cell) {
            self.push_uncommon(row, cell);
        }
    }

    /// Few cases for each kind of cell, since more would compile to a jump that processors predict badly.
    #[inline(always)]
    fn push_common(&mut self, row: usize, cell: Cell) -> bool {
        use ColumnType as T;
        let word = match (cell, self.kind) {
            (Cell::Null, _) => {
                self.push_null(row);
                return true;
            }
            (Cell::Text(bytes), T::Text) | (Cell::Bytes(bytes), T::Bytes) => {
                self.data.extend_from_slice(bytes);
                self.end_value();
                return true;
            }
            (Cell::Int(n), _) => (self.integers.0 <= n && n <= self.integers.1).then(|| n * self.unit),
            (Cell::Float64(_) | Cell::Decimal(..), T::Decimal(..=NARROW_DIGITS, scale)) => {
                self.decimal_digits(cell, scale).map(|digits| digits as i64)
            }
            (Cell::Float64(n), T::Float64) => Some(n.to_bits() as i64),
            (Cell::Float32(n), T::Float32) => Some(n.to_bits().into()),
            (Cell::Bool(truth), T::Bool) => Some(truth.into()),
            (Cell::Date(days), T::Date) => Some(days.into()),
            (Cell::Time(n), T::Time) | (Cell::Timestamp(n), T::Timestamp) | (Cell::Instant(n), T::Instant) => Some(n),
            (Cell::Text(text), T::Date) => calendar::parse_date(text).map(i64::from),
            _ => None,
        };
        word.map(|word| self.words.push(word)).is_some()
    }

    #[inline(never)]
    fn push_uncommon(&mut self, row: usize, cell: Cell) {
        if !self.push_other_fit(cell) {
            self.push_converted(row, cell);
        }
    }

    /// The remaining pairs of cell and column that fit with no cast.
    #[inline(always)]
    fn push_other_fit(&mut self, cell: Cell) -> bool {
        use ColumnType as T;
        let word = match (cell, self.kind) {
            (_, T::Any) => {
                tagged::write(cell, &mut self.data);
                self.end_value();
                return true;
            }
            (_, T::Decimal(precision, scale)) if precision > NARROW_DIGITS => {
                return self.decimal_digits(cell, scale).map(|digits| self.wide.push(digits)).is_some();
            }

            (Cell::Int(n), T::Float64) => (n as f64 as i128 == n.into()).then(|| (n as f64).to_bits() as i64),
            (Cell::Decimal(n, 0), T::UInt64) => u64::try_from(n).ok().map(|n| n as i64),
            (Cell::Text(text), T::Time) => calendar::parse_time(text),
            (Cell::Text(text), T::Timestamp) => calendar::parse_timestamp(text),
            (Cell::Text(text), T::Instant) => calendar::parse_instant(text),
            _ => None,
        };
        word.map(|word| self.words.push(word)).is_some()
    }

    #[inline(always)]
    fn decimal_digits(&self, cell: Cell, scale: u8) -> Option<i128> {
        let digits = match cell {
            Cell::Decimal(digits, own) if own == scale => digits,
            Cell::Decimal(digits, own) => shift(digits, i64::from(scale) - i64::from(own))?,
            Cell::Int(n) if scale <= NARROW_DIGITS => i128::from(n) * i128::from(self.unit),
            Cell::Float64(n) if scale <= NARROW_DIGITS => {
                let unit = self.unit as f64;
                let digits = (n * unit + 0.5_f64.copysign(n)) as i64;
                (digits.unsigned_abs() < EXACT_FLOAT_LIMIT && digits as f64 / unit == n).then_some(digits.into())?
            }
            _ => return None,
        };
        (digits.unsigned_abs() < self.limit).then_some(digits)
    }

    #[cold]
    fn push_converted(&mut self, row: usize, cell: Cell) {
        if self.kind == ColumnType::Text && (self.takes_any_text() || !matches!(cell, Cell::Bytes(_))) {
            // A decimal column that became text still writes 1.50, as it did before.
            let cell = match self.column.wanted() {
                ColumnType::Decimal(_, scale) => {
                    self.decimal_digits(cell, scale).map_or(cell, |digits| Cell::Decimal(digits, scale))
                }
                _ => cell,
            };
            cell.write_text(&mut self.data);
            return self.end_value();
        }
        if let (Cell::Text(text), ColumnType::List(item)) = (cell, self.kind)
            && self.push_list(text, *item).is_some()
        {
            return;
        }
        let number_to_decimal =
            matches!((cell, self.kind), (Cell::Int(_) | Cell::Float64(_) | Cell::Text(_), ColumnType::Decimal(..)));
        if self.column.cast.is_some() || number_to_decimal {
            let mut text = Vec::new();
            match cell {
                Cell::Bool(truth) => Cell::Int(truth.into()).write_text(&mut text),
                _ => cell.write_text(&mut text),
            }
            if Cell::parse(&text, self.kind)
                .is_some_and(|converted| self.push_common(row, converted) || self.push_other_fit(converted))
            {
                return;
            }
        }
        self.misfits.push((row, shortened(&cell.text(), 60)));
        self.push_null(row);
    }

    fn push_list(&mut self, text: &[u8], kind: ColumnType) -> Option<()> {
        let (texts, mut end) = (list::parse(text)?, self.items_so_far());
        let cells: Vec<Cell> = texts
            .iter()
            .map(|text| text.as_ref().map_or(Some(Cell::Null), |text| Cell::parse(text, kind)))
            .collect::<Option<_>>()?;
        let mut trial = Self::new(&self.items.as_ref()?.column);
        // Only a narrow integer can parse and still not fit, and it must not leave half a list behind.
        cells
            .iter()
            .all(|&cell| !matches!(cell, Cell::Int(_)) || trial.push_common(0, cell) || trial.push_other_fit(cell))
            .then_some(())?;
        for cell in cells {
            self.items.as_mut()?.push(end, cell);
            end += 1;
        }
        self.offsets.push(end as i32);
        Some(())
    }

    fn items_so_far(&self) -> usize {
        self.offsets[self.offsets.len() - 1] as usize
    }

    fn takes_any_text(&self) -> bool {
        self.column.as_text || self.column.cast.is_some()
    }

    #[inline(always)]
    fn push_null(&mut self, row: usize) {
        self.null_rows.push(row as u32);
        match self.kind {
            ColumnType::Text | ColumnType::Bytes | ColumnType::Any => self.end_value(),
            ColumnType::List(_) => self.offsets.push(self.items_so_far() as i32),
            ColumnType::Decimal(precision, _) if precision > NARROW_DIGITS => self.wide.push(0),
            _ => self.words.push(0),
        }
    }

    #[inline(always)]
    fn end_value(&mut self) {
        self.offsets.push(self.data.len() as i32);
    }

    /// The column, and the row and text of each misfit. The builder is then empty.
    pub fn finish(&mut self, rows: usize) -> (ArrayRef, Vec<(usize, String)>) {
        use ColumnType as T;
        let nulls = self.take_nulls(rows);
        let array: ArrayRef = match self.kind {
            T::Bool => Arc::new(BooleanArray::new(self.words.drain(..).map(|word| word != 0).collect(), nulls)),
            T::Int16 => self.narrowed::<Int16Type>(nulls, |word| word as i16),
            T::Int32 => self.narrowed::<Int32Type>(nulls, |word| word as i32),
            T::Date => self.narrowed::<Date32Type>(nulls, |word| word as i32),
            T::UInt64 => self.narrowed::<UInt64Type>(nulls, |word| word as u64),
            T::Float32 => self.narrowed::<Float32Type>(nulls, |word| f32::from_bits(word as u32)),
            T::Float64 => self.narrowed::<Float64Type>(nulls, |word| f64::from_bits(word as u64)),
            T::Int64 => primitive::<Int64Type>(renew(&mut self.words), nulls, self.kind),
            T::Time => primitive::<Time64MicrosecondType>(renew(&mut self.words), nulls, self.kind),
            T::Timestamp | T::Instant => {
                primitive::<TimestampMicrosecondType>(renew(&mut self.words), nulls, self.kind)
            }
            T::Decimal(..=NARROW_DIGITS, _) => primitive::<Decimal64Type>(renew(&mut self.words), nulls, self.kind),
            T::Decimal(..) => primitive::<Decimal128Type>(renew(&mut self.wide), nulls, self.kind),
            T::Bytes => Arc::new(self.take_bytes(nulls)),
            T::Any => {
                let (offsets, data, nulls) = self.take_bytes(nulls).into_parts();
                Arc::new(LargeBinaryArray::new(OffsetBuffer::from_lengths(offsets.lengths()), data, nulls))
            }
            T::List(item) => {
                let count = self.items_so_far();
                let (items, _) = self.items.as_mut().expect("a list has items").finish(count);
                Arc::new(ListArray::new(item_field(*item), self.take_offsets(), items, nulls))
            }
            T::Text => {
                let bytes = self.take_bytes(nulls);
                match StringArray::try_from_binary(bytes.clone()) {
                    Ok(text) => Arc::new(text),
                    Err(_) => return self.finish_without_broken_text(&bytes),
                }
            }
        };
        (array, take(&mut self.misfits))
    }

    #[cold]
    fn finish_without_broken_text(&mut self, values: &BinaryArray) -> (ArrayRef, Vec<(usize, String)>) {
        for (row, value) in values.iter().enumerate() {
            let cell = |bytes| if str::from_utf8(bytes).is_ok() { Cell::Text(bytes) } else { Cell::Bytes(bytes) };
            self.push(row, value.map_or(Cell::Null, cell));
        }
        self.finish(values.offsets().len() - 1)
    }

    fn narrowed<A: ArrowPrimitiveType>(
        &mut self,
        nulls: Option<NullBuffer>,
        narrow: impl Fn(i64) -> A::Native,
    ) -> ArrayRef {
        primitive::<A>(self.words.drain(..).map(narrow).collect(), nulls, self.kind)
    }

    fn take_bytes(&mut self, nulls: Option<NullBuffer>) -> BinaryArray {
        BinaryArray::new(self.take_offsets(), Buffer::from_vec(renew(&mut self.data)), nulls)
    }

    fn take_offsets(&mut self) -> OffsetBuffer<i32> {
        let offsets = renew(&mut self.offsets);
        self.offsets.push(0);
        OffsetBuffer::new(offsets.into())
    }

    fn take_nulls(&mut self, rows: usize) -> Option<NullBuffer> {
        (!self.null_rows.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(rows);
            valid.append_n(rows, true);
            self.null_rows.drain(..).for_each(|row| valid.set_bit(row as usize, false));
            valid.finish().into()
        })
    }
}

fn primitive<A: ArrowPrimitiveType>(values: Vec<A::Native>, nulls: Option<NullBuffer>, kind: ColumnType) -> ArrayRef {
    Arc::new(PrimitiveArray::<A>::new(values.into(), nulls).with_data_type(data_type(kind)))
}

/// Takes the values and leaves room for about as many, since the next batch is likely the same size.
fn renew<T>(values: &mut Vec<T>) -> Vec<T> {
    let room = (values.len() + values.len() / 16).min(1 << 20);
    replace(values, Vec::with_capacity(room))
}

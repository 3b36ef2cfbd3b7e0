//! Reading a column's cells, with its type looked up once.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;

use super::list::List;
use super::{Cell, tagged};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Bool(&'a BooleanBuffer),
    Int16(&'a [i16]),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    UInt64(&'a [u64]),
    Float32(&'a [f32]),
    Float64(&'a [f64]),
    Decimal64(&'a [i64], u8),
    Decimal128(&'a [i128], u8),
    Date(&'a [i32]),
    Time(&'a [i64]),
    Timestamp(&'a [i64]),
    Instant(&'a [i64]),
    Text(&'a [i32], &'a [u8]),
    Bytes(&'a [i32], &'a [u8]),
    List(&'a [i32], &'a ArrayRef),
    Tagged(&'a [i64], &'a [u8]),
}

impl<'a> View<'a> {
    pub fn new(array: &'a ArrayRef) -> Self {
        fn of<T: ArrowPrimitiveType>(array: &ArrayRef) -> &[T::Native] {
            array.as_primitive::<T>().values()
        }
        let values = match array.data_type() {
            DataType::Boolean => Values::Bool(array.as_boolean().values()),
            DataType::Int16 => Values::Int16(of::<Int16Type>(array)),
            DataType::Int32 => Values::Int32(of::<Int32Type>(array)),
            DataType::Int64 => Values::Int64(of::<Int64Type>(array)),
            DataType::UInt64 => Values::UInt64(of::<UInt64Type>(array)),
            DataType::Float32 => Values::Float32(of::<Float32Type>(array)),
            DataType::Float64 => Values::Float64(of::<Float64Type>(array)),
            DataType::Decimal64(_, scale) => Values::Decimal64(of::<Decimal64Type>(array), *scale as u8),
            DataType::Decimal128(_, scale) => Values::Decimal128(of::<Decimal128Type>(array), *scale as u8),
            DataType::Date32 => Values::Date(of::<Date32Type>(array)),
            DataType::Time64(_) => Values::Time(of::<Time64MicrosecondType>(array)),
            DataType::Timestamp(_, None) => Values::Timestamp(of::<TimestampMicrosecondType>(array)),
            DataType::Timestamp(_, Some(_)) => Values::Instant(of::<TimestampMicrosecondType>(array)),
            DataType::Utf8 => Values::Text(array.as_string::<i32>().offsets(), array.as_string::<i32>().values()),
            DataType::Binary => Values::Bytes(array.as_binary::<i32>().offsets(), array.as_binary::<i32>().values()),
            DataType::List(_) => Values::List(array.as_list::<i32>().offsets(), array.as_list::<i32>().values()),
            DataType::LargeBinary => {
                Values::Tagged(array.as_binary::<i64>().offsets(), array.as_binary::<i64>().values())
            }
            other => unreachable!("no column is built as {other}"),
        };
        Self { nulls: array.nulls().filter(|nulls| nulls.null_count() > 0), values }
    }

    pub fn all(batch: &'a RecordBatch) -> Vec<Self> {
        batch.columns().iter().map(Self::new).collect()
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> Cell<'a> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return Cell::Null;
        }
        let span = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match self.values {
            Values::Bool(values) => Cell::Bool(values.value(row)),
            Values::Int16(values) => Cell::Int(values[row].into()),
            Values::Int32(values) => Cell::Int(values[row].into()),
            Values::Int64(values) => Cell::Int(values[row]),
            Values::UInt64(values) => Cell::Decimal(values[row].into(), 0),
            Values::Float32(values) => Cell::Float32(values[row]),
            Values::Float64(values) => Cell::Float64(values[row]),
            Values::Decimal64(values, scale) => Cell::Decimal(values[row].into(), scale),
            Values::Decimal128(values, scale) => Cell::Decimal(values[row], scale),
            Values::Date(values) => Cell::Date(values[row]),
            Values::Time(values) => Cell::Time(values[row]),
            Values::Timestamp(values) => Cell::Timestamp(values[row]),
            Values::Instant(values) => Cell::Instant(values[row]),
            Values::Text(offsets, data) => Cell::Text(&data[span(offsets)]),
            Values::Bytes(offsets, data) => Cell::Bytes(&data[span(offsets)]),
            Values::Tagged(offsets, data) => tagged::read(&data[offsets[row] as usize..offsets[row + 1] as usize]),
            Values::List(offsets, items) => {
                Cell::List(List { items, start: offsets[row] as u32, end: offsets[row + 1] as u32 })
            }
        }
    }

    /// A cell's text form. A loop that passed its own cell to a call would have to keep every cell in memory.
    #[inline(never)]
    pub fn text(&self, row: usize) -> String {
        self.cell(row).text()
    }

    /// All of a text or bytes column's values, end to end, to search at once.
    pub fn joined(&self) -> Option<&'a [u8]> {
        match self.values {
            Values::Text(offsets, data) | Values::Bytes(offsets, data) => {
                Some(&data[offsets[0] as usize..offsets[offsets.len() - 1] as usize])
            }
            _ => None,
        }
    }

    pub(super) fn bytes(&self, rows: usize) -> usize {
        let width = match self.values {
            Values::Bool(_) => 1,
            Values::Int16(_) => 2,
            Values::Int32(_) | Values::Float32(_) | Values::Date(_) | Values::Text(..) | Values::Bytes(..) => 4,
            Values::Decimal128(..) => 16,
            Values::Tagged(offsets, _) => return 8 * rows + (offsets[rows] - offsets[0]) as usize,
            Values::List(offsets, items) => {
                let own = items.slice(offsets[0] as usize, (offsets[rows] - offsets[0]) as usize);
                return 4 * rows + View::new(&own).bytes(own.len());
            }
            _ => 8,
        };
        rows * width + self.joined().map_or(0, <[u8]>::len)
    }
}

//! Rows for PostgreSQL's COPY.

use arrow_array::RecordBatch;
use arrow_schema::DataType;

use crate::columnar::{Cell, MICROS_PER_DAY, View};
use crate::db::postgres::{EPOCH_DAYS, is_text};
use crate::error::Result;
use crate::model::{ColumnType, Field};
use crate::sink::files::write_tsv;

const HEADER: &[u8; 19] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

/// Gives the format's name. It is binary unless a column is held as text that the server must parse.
pub(super) fn encode(fields: &[Field], rows: &RecordBatch, out: &mut Vec<u8>) -> Result<&'static str> {
    let has_binary_form = |(field, column): (&Field, &arrow_array::ArrayRef)| match column.data_type() {
        DataType::Utf8 => is_text(field) || field.declared == "json",
        DataType::List(_) => false,
        _ => field.declared != "oid",
    };
    if !fields.iter().zip(rows.columns()).all(has_binary_form) {
        return write_tsv(rows, out).map(|()| "text");
    }
    let views = View::all(rows);
    out.extend_from_slice(HEADER);
    for row in 0..rows.num_rows() {
        out.extend_from_slice(&(views.len() as i16).to_be_bytes());
        views.iter().zip(fields).for_each(|(view, field)| binary(view.cell(row), field.kind, out));
    }
    out.extend_from_slice(&(-1_i16).to_be_bytes());
    Ok("binary")
}

#[inline(always)]
fn binary(cell: Cell, kind: ColumnType, out: &mut Vec<u8>) {
    #[inline(always)]
    fn sized(bytes: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(&(bytes.len() as i32).to_be_bytes());
        out.extend_from_slice(bytes);
    }
    match (cell, kind) {
        (Cell::Bool(truth), _) => sized(&[truth.into()], out),
        (Cell::Int(n), ColumnType::Int16) => sized(&(n as i16).to_be_bytes(), out),
        (Cell::Int(n), ColumnType::Int32) => sized(&(n as i32).to_be_bytes(), out),
        (Cell::Int(n) | Cell::Time(n), _) => sized(&n.to_be_bytes(), out),
        (Cell::Float32(n), _) => sized(&n.to_be_bytes(), out),
        (Cell::Float64(n), _) => sized(&n.to_be_bytes(), out),
        (Cell::Decimal(digits, scale), _) => numeric(digits, scale, out),
        (Cell::Date(days), _) => sized(&(days - EPOCH_DAYS as i32).to_be_bytes(), out),
        (Cell::Timestamp(micros) | Cell::Instant(micros), _) => {
            sized(&(micros - EPOCH_DAYS * MICROS_PER_DAY).to_be_bytes(), out)
        }
        (Cell::Text(bytes) | Cell::Bytes(bytes), _) => sized(bytes, out),
        (Cell::Null | Cell::List(_), _) => out.extend_from_slice(&(-1_i32).to_be_bytes()),
    }
}

/// Digits in base 10,000, whose groups end at the decimal point. The server drops leading zeros.
#[inline(always)]
fn numeric(digits: i128, scale: u8, out: &mut Vec<u8>) {
    let filler = [1, 1000, 100, 10][usize::from(scale % 4)];
    let head = |groups: u16| {
        let weight = groups as i16 - 1 - i16::from(scale.div_ceil(4));
        [0, 8 + 2 * groups, groups, weight as u16, if digits < 0 { 0x4000 } else { 0 }, scale.into()]
            .map(u16::to_be_bytes)
    };
    // Most numbers are short, and a fixed length spares them every branch.
    if let Ok(n @ ..1_000_000_000) = u64::try_from(digits.unsigned_abs()) {
        let n = n * filler;
        out.extend_from_slice(head(3).as_flattened());
        let groups = [n / 100_000_000, n / 10_000 % 10_000, n % 10_000];
        return out.extend_from_slice(groups.map(|group| (group as u16).to_be_bytes()).as_flattened());
    }
    let (mut groups, mut count) = ([[0; 2]; 11], 0);
    let (mut rest, mut filler) = (digits.unsigned_abs(), u128::from(filler));
    while rest > 0 {
        let base = 10_000 / filler;
        count += 1;
        groups[groups.len() - count] = ((rest % base * filler) as u16).to_be_bytes();
        (rest, filler) = (rest / base, 1);
    }
    out.extend_from_slice(head(count as u16).as_flattened());
    out.extend_from_slice(groups[groups.len() - count..].as_flattened());
}

//! Hashes of rows. They are stored in state files, so they must never change.

use arrow_array::RecordBatch;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Cell, View};

pub(crate) fn all_row_hashes(batch: &RecordBatch) -> Vec<u64> {
    row_hashes(batch, &(0..batch.num_columns()).collect::<Vec<_>>())
}

/// One hash a row, over the given columns in order.
pub(crate) fn row_hashes(batch: &RecordBatch, columns: &[usize]) -> Vec<u64> {
    let mut hashes = vec![0; batch.num_rows()];
    for &column in columns {
        let view = View::new(batch.column(column));
        for (row, hash) in hashes.iter_mut().enumerate() {
            *hash = extend(*hash, view.cell(row));
        }
    }
    hashes
}

#[inline(always)]
fn extend(hash: u64, cell: Cell) -> u64 {
    let word = |word: i64| xxh3_64_with_seed(&word.to_le_bytes(), hash);
    match cell {
        Cell::Null => xxh3_64_with_seed(&[], !hash),
        Cell::Bool(truth) => word(truth.into()),
        Cell::Int(n) | Cell::Time(n) | Cell::Timestamp(n) | Cell::Instant(n) => word(n),
        Cell::Date(days) => word(days.into()),
        Cell::Float32(n) => extend_float(hash, n.into()),
        Cell::Float64(n) => extend_float(hash, n),
        Cell::Decimal(digits, _) => xxh3_64_with_seed(&digits.to_le_bytes(), hash),
        Cell::List(_) => xxh3_64_with_seed(cell.text().as_bytes(), hash),
        Cell::Text(bytes) | Cell::Bytes(bytes) => xxh3_64_with_seed(bytes, hash),
    }
}

fn extend_float(hash: u64, n: f64) -> u64 {
    // Text formats keep that a value is NaN, but not which one.
    let bits = if n.is_nan() { u64::MAX } else { n.to_bits() };
    xxh3_64_with_seed(&bits.to_le_bytes(), hash)
}

//! What every format does.

use std::io;

use arrow_array::RecordBatch;

use super::output::Output;
use crate::columnar::all_row_hashes;

/// Turns batches into the bytes of one file.
pub(super) trait Encoder: Send {
    fn write(&mut self, rows: &RecordBatch) -> io::Result<()>;

    /// About how large the file would be if it ended now.
    fn bytes(&self) -> u64;

    /// Encodes what is held back, so that [`bytes`](Self::bytes) no longer has to guess at it.
    fn settle(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// What comes before the first row of text. Only right before any is written.
    fn header(&self) -> Vec<u8> {
        Vec::new()
    }

    /// A hash of each row as a file would hold it.
    fn row_hashes(&mut self, rows: &RecordBatch) -> Vec<u64> {
        all_row_hashes(rows)
    }

    fn finish(self: Box<Self>) -> io::Result<Output>;
}

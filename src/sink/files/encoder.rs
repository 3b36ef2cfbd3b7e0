//! What every format does.

use std::io;

use arrow_array::RecordBatch;

use super::output::Output;

/// Turns batches into the bytes of one file.
pub(super) trait Encoder: Send {
    fn write(&mut self, rows: &RecordBatch) -> io::Result<()>;

    /// About how large the file would be if it ended now.
    fn bytes(&self) -> u64;

    fn finish(self: Box<Self>) -> io::Result<Output>;
}

//! Cutting one portion's rows into packages.

use arrow_array::RecordBatch;
use chrono::Utc;

use crate::columnar::{batch_bytes, row_hashes};
use crate::error::Result;
use crate::hook;
use crate::model::{Checksum, Delivery, Package, Portion, Snapshot, Tally};
use crate::sink::Writer;

/// How rows become packages.
pub(super) struct Packing {
    pub most_rows: u64,
    pub most_bytes: u64,
    /// The first columns of a batch are written, and any others only go into the checksum.
    pub written: Vec<usize>,
    /// Empty where no checksum is needed.
    pub summed: Vec<usize>,
}

pub(super) struct Packer<'a> {
    packing: &'a Packing,
    writer: &'a mut dyn Writer,
    portion: &'a Portion,
    closed: Vec<Package>,
    open: Option<Tally>,
    /// The number of the last package that was opened.
    number: u32,
    /// How many times over its limits a package may grow before it is cut wherever it is.
    slack: u64,
}

impl<'a> Packer<'a> {
    pub fn new(packing: &'a Packing, writer: &'a mut dyn Writer, portion: &'a Portion) -> Self {
        // Only a package that ends with a sub-portion is a checkpoint, so it is worth waiting for that.
        let slack = if portion.subs.is_empty() { 1 } else { 2 };
        Self { packing, writer, portion, closed: Vec::new(), open: None, number: portion.packages, slack }
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        hook::reach("batch")?;
        let Packing { written, summed, .. } = self.packing;
        let [most_rows, most_bytes] =
            [self.packing.most_rows, self.packing.most_bytes].map(|most| most.saturating_mul(self.slack));
        // Text takes more room than the same values in memory, hence the factor.
        let row_bytes = 2 * batch_bytes(batch) / batch.num_rows().max(1) + 1;
        let mut start = 0;
        while start < batch.num_rows() {
            let Tally { mut rows, mut checksum } = self.open()?;
            let room = (most_rows - rows).min(most_bytes.saturating_sub(self.writer.bytes()) / row_bytes as u64);
            let piece = batch.slice(start, room.clamp(1, (batch.num_rows() - start) as u64) as usize);
            if !summed.is_empty() {
                row_hashes(&piece, summed).into_iter().for_each(|hash| checksum += Checksum(hash));
            }
            self.writer.write(&piece.project(written)?)?;
            start += piece.num_rows();
            rows += piece.num_rows() as u64;
            self.open = Some(Tally { rows, checksum });
            // The estimate counts rows that are not compressed yet, and so may be far too high.
            if rows == most_rows || self.writer.bytes() >= most_bytes && self.writer.measure()? >= most_bytes / 10 * 9 {
                self.close()?;
            }
        }
        Ok(())
    }

    /// Whether there is a package's worth since the last commit.
    pub fn is_full(&self) -> bool {
        !self.closed.is_empty()
            || self.open.is_some_and(|Tally { rows, .. }| {
                rows >= self.packing.most_rows || self.writer.bytes() >= self.packing.most_bytes
            })
    }

    /// Closes the open package, and hands over all since the last commit.
    pub fn commit(&mut self, through: Option<u32>, snapshot: Snapshot, nulled_misfits: u64) -> Result<Delivery> {
        self.close()?;
        hook::reach("written")?;
        let (portion, packages) = (self.portion.id, std::mem::take(&mut self.closed));
        let delivery = Delivery { portion, packages, through, snapshot, nulled_misfits, at: Utc::now() };
        self.writer.commit(&delivery).map(|()| delivery)
    }

    /// Opens a package unless one is open, and gives what it holds.
    pub fn open(&mut self) -> Result<Tally> {
        if self.open.is_none() {
            self.number += 1;
            self.writer.open(self.portion, self.number)?;
        }
        Ok(*self.open.get_or_insert_default())
    }

    fn close(&mut self) -> Result<()> {
        if let Some(Tally { rows, checksum }) = self.open.take() {
            self.closed.push(Package { rows, checksum, ..self.writer.close()? });
        }
        Ok(())
    }
}

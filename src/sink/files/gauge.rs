//! What a file would hold, without writing it.

use arrow_array::RecordBatch;

use super::encoder::Encoder;
use super::output::Output;
use super::writer::encoder;
use crate::columnar::arrow_schema;
use crate::error::{Error, Result};
use crate::job::Target;
use crate::model::Column;

const MEMORY: usize = 32_000_000;

pub(crate) struct Gauge(Box<dyn Encoder>);

impl Gauge {
    pub fn new(target: &Target, columns: &[Column]) -> Result<Self> {
        encoder(target, &arrow_schema(columns), MEMORY, Output::new(None)).map(Self).map_err(Error::permanent)
    }

    pub fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        self.0.write(rows).map_err(Error::permanent)
    }

    pub(super) fn header(&self) -> Vec<u8> {
        self.0.header()
    }

    pub fn row_hashes(&mut self, rows: &RecordBatch) -> Vec<u64> {
        self.0.row_hashes(rows)
    }

    pub fn finish(self) -> Result<u64> {
        Ok(self.0.finish().map_err(Error::permanent)?.bytes)
    }
}

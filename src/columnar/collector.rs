//! Where a source puts its rows.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Field, Schema, SchemaRef};

use super::builder::{Builder, data_type};
use super::{Cell, View};
use crate::error::{Error, Result};
use crate::model::Column;

/// A batch of ordinary rows then stays in a core's own cache until it is written.
const MOST_ROWS: usize = 4096;
/// Arrow's offsets have 32 bits, and bytes may double into hex.
const MOST_BATCH_BYTES: usize = 1_000_000_000;

pub(crate) fn arrow_schema(columns: &[Column]) -> SchemaRef {
    let field = |column: &Column| Field::new(&column.field.name, data_type(column.kind()), true);
    Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>()))
}

/// The bytes of a batch's own rows, also where it is a slice of a larger one.
pub(crate) fn batch_bytes(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| View::new(column).bytes(batch.num_rows())).sum()
}

/// Some rows, with NULL in place of each misfit.
pub(crate) struct Batch {
    pub rows: RecordBatch,
    pub misfits: Vec<Misfit>,
}

/// A value that its column's type can't hold.
#[derive(Clone, Debug)]
pub(crate) struct Misfit {
    pub column: usize,
    pub row: usize,
    pub value: String,
}

/// Takes rows a cell at a time and passes them on in batches.
pub struct Collector<'a> {
    builders: Vec<Builder>,
    schema: SchemaRef,
    rows: usize,
    most_rows: usize,
    text_bytes: usize,
    most_text_bytes: usize,
    consume: &'a mut dyn FnMut(Batch) -> Result<()>,
}

impl<'a> Collector<'a> {
    pub(crate) fn new(columns: &[Column], batch_bytes: usize, consume: &'a mut dyn FnMut(Batch) -> Result<()>) -> Self {
        Self {
            builders: columns.iter().map(Builder::new).collect(),
            schema: arrow_schema(columns),
            rows: 0,
            most_rows: (batch_bytes / (8 * columns.len())).clamp(16, MOST_ROWS),
            text_bytes: 0,
            most_text_bytes: batch_bytes,
            consume,
        }
    }

    pub(crate) fn in_batches_of(self, most_rows: usize) -> Self {
        Self { most_rows: self.most_rows.min(most_rows), ..self }
    }

    /// The number of cells in a row.
    pub fn width(&self) -> usize {
        self.builders.len()
    }

    /// Adds a cell to the current row. Each column takes exactly one.
    #[inline(always)]
    pub fn push(&mut self, column: usize, cell: Cell) {
        let text_bytes = if let Cell::Text(bytes) | Cell::Bytes(bytes) = cell { bytes.len() } else { 0 };
        // A store before the push would keep the compiler from knowing the cell's kind in it.
        self.builders[column].push(self.rows, cell);
        self.text_bytes += text_bytes;
    }

    /// Ends the current row. After an error the source must stop reading and return it.
    #[inline]
    pub fn end_row(&mut self) -> Result<()> {
        self.rows += 1;
        if self.rows < self.most_rows && self.text_bytes < self.most_text_bytes { Ok(()) } else { self.flush() }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.rows == 0 {
            return Ok(());
        }
        if self.text_bytes > MOST_BATCH_BYTES {
            return Err(Error::permanent("a row is larger than the limit of 1 GB")
                .help("leave its largest column out with --columns"));
        }
        let mut misfits = Vec::new();
        let mut arrays = Vec::with_capacity(self.builders.len());
        for (column, builder) in self.builders.iter_mut().enumerate() {
            let (array, own) = builder.finish(self.rows);
            arrays.push(array);
            misfits.extend(own.into_iter().map(|(row, value)| Misfit { column, row, value }));
        }
        (self.rows, self.text_bytes) = (0, 0);
        (self.consume)(Batch { rows: RecordBatch::try_new(self.schema.clone(), arrays)?, misfits })
    }
}

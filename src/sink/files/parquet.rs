//! Parquet, with each column's encoding chosen from the file's first rows.

use std::io;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, SchemaRef};
use foldhash::HashSet;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{self, Encoding};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use super::encoder::Encoder;
use super::output::Output;
use crate::columnar::{Cell, View};
use crate::job::{Compression, Target};

const SAMPLED_ROWS: usize = 2048;
/// A row group is held in memory whole. One with as many rows and bytes as this is large enough for readers.
const AMPLE_GROUP: (usize, usize) = (100_000, 3 << 20);

pub(super) struct Parquet {
    schema: SchemaRef,
    codec: basic::Compression,
    memory: usize,
    /// Holds the output until the first rows arrive.
    waiting: Option<Output>,
    writer: Option<ArrowWriter<Output>>,
}

impl Parquet {
    pub fn new(target: &Target, schema: &SchemaRef, memory: usize, output: Output) -> Self {
        let codec = match target.compression() {
            Compression::Zstd => basic::Compression::ZSTD(Default::default()),
            Compression::None => basic::Compression::UNCOMPRESSED,
            Compression::Snappy | Compression::Gzip => basic::Compression::SNAPPY,
        };
        Self { schema: schema.clone(), codec, memory, waiting: Some(output), writer: None }
    }

    fn writer(&mut self, first: &RecordBatch) -> io::Result<&mut ArrowWriter<Output>> {
        if let Some(output) = self.waiting.take() {
            let page_bytes = (self.memory / 4 / first.num_columns()).clamp(8 << 10, 1 << 20);
            let mut properties = WriterProperties::builder()
                .set_compression(self.codec)
                .set_statistics_enabled(EnabledStatistics::Chunk)
                .set_offset_index_disabled(true)
                .set_write_batch_size(4096)
                .set_data_page_size_limit(page_bytes)
                .set_dictionary_page_size_limit(page_bytes)
                .set_dictionary_enabled(false);
            for (field, column) in self.schema.fields().iter().zip(first.columns()) {
                let path = ColumnPath::from(field.name().as_str());
                if is_integer(field.data_type()) {
                    properties = properties.set_column_encoding(path.clone(), Encoding::DELTA_BINARY_PACKED);
                }
                if !statistics_pay(column) {
                    properties = properties.set_column_statistics_enabled(path.clone(), EnabledStatistics::None);
                }
                properties = properties.set_column_dictionary_enabled(path, dictionary_pays(column));
            }
            // Without Arrow's own schema, readers see an ordinary decimal and not a 64-bit one.
            let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
            self.writer = Some(ArrowWriter::try_new_with_options(output, self.schema.clone(), options).map_err(to_io)?);
        }
        self.writer.as_mut().ok_or_else(|| io::Error::other("the file could not be begun"))
    }
}

impl Encoder for Parquet {
    fn write(&mut self, rows: &RecordBatch) -> io::Result<()> {
        let memory = self.memory;
        let writer = self.writer(rows)?;
        writer.write(rows).map_err(to_io)?;
        let bytes = writer.in_progress_size();
        let is_ample = writer.in_progress_rows() >= AMPLE_GROUP.0 && bytes >= AMPLE_GROUP.1;
        // The encoders reserve more than they use, so their own figure alone would make tiny row groups.
        if is_ample || bytes > memory / 2 || writer.memory_size() > memory + (rows.num_columns() << 20) {
            writer.flush().map_err(to_io)?;
        }
        Ok(())
    }

    fn bytes(&self) -> u64 {
        self.writer.as_ref().map_or(0, |writer| (writer.bytes_written() + writer.in_progress_size()) as u64)
    }

    fn settle(&mut self) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), |writer| writer.flush().map_err(to_io))
    }

    fn finish(mut self: Box<Self>) -> io::Result<Output> {
        let writer = self.writer(&RecordBatch::new_empty(self.schema.clone()))?;
        // `into_inner` would turn a full disk's error into plain text.
        writer.finish().map_err(to_io)?;
        Ok(std::mem::replace(writer.inner_mut(), Output::new(None)))
    }
}

/// Whether Parquet stores the type as 32- or 64-bit integers.
fn is_integer(kind: &DataType) -> bool {
    kind.is_integer() || kind.is_temporal() || matches!(kind, DataType::Decimal64(..))
}

/// The least and greatest text are dear to track, and only help readers where the text is in order.
fn statistics_pay(column: &ArrayRef) -> bool {
    let view = View::new(column);
    let text = |row| if let Cell::Text(text) | Cell::Bytes(text) = view.cell(row) { Some(text) } else { None };
    view.joined().is_none() || (0..column.len().min(SAMPLED_ROWS)).filter_map(text).is_sorted()
}

/// A dictionary costs a hash for every value, so it must save a good deal of space.
fn dictionary_pays(column: &ArrayRef) -> bool {
    let view = View::new(column);
    let (mut words, mut texts, mut values) = (HashSet::default(), HashSet::default(), 0);
    let (mut previous, mut widest_step) = (None, 0);
    for row in 0..column.len().min(SAMPLED_ROWS) {
        let word = match view.cell(row) {
            Cell::Null | Cell::Bool(_) | Cell::List(_) => continue,
            Cell::Text(text) | Cell::Bytes(text) => {
                texts.insert(text);
                values += 1;
                continue;
            }
            Cell::Int(n) | Cell::Time(n) | Cell::Timestamp(n) | Cell::Instant(n) => n,
            Cell::Date(days) => days.into(),
            Cell::Decimal(digits, _) => digits as i64,
            Cell::Float32(n) => n.to_bits().into(),
            Cell::Float64(n) => n.to_bits() as i64,
        };
        widest_step = word.abs_diff(previous.replace(word).unwrap_or(word)).max(widest_step);
        words.insert(word);
        values += 1;
    }
    let distinct = words.len() + texts.len();
    let deltas_are_wide = widest_step / 4 > distinct as u64;
    distinct > 0 && distinct * 2 < values && (deltas_are_wide || !is_integer(column.data_type()))
}

fn to_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    }
}

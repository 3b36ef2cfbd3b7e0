//! What the line-by-line formats share: the byte-order mark, line ends and compression.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use flate2::write::GzEncoder;
use xxhash_rust::xxh3::xxh3_64;

use super::encoder::Encoder;
use super::output::Output;
use crate::columnar::View;
use crate::job::{Compression, Target};

/// How a format writes a line, less its end.
pub(super) trait Lines: Send {
    /// Tells whether the format has a header line.
    fn header(&self, schema: &Schema, out: &mut Vec<u8>) -> bool;

    /// Whether any of these bytes may need quoting or escaping.
    fn is_special(&self, text: &[u8]) -> bool;

    /// Marks a column as plain if none of its text is special.
    fn marked<'a>(&self, rows: &'a RecordBatch) -> Vec<(View<'a>, bool)> {
        View::all(rows)
            .into_iter()
            .map(|view| (view, !view.joined().is_some_and(|text| self.is_special(text))))
            .collect()
    }

    fn row(&self, columns: &[(View, bool)], row: usize, out: &mut Vec<u8>);
}

pub(super) struct Text<L> {
    lines: L,
    crlf: bool,
    buffer: Vec<u8>,
    stream: Stream,
}

enum Stream {
    Plain(Output),
    Gzip(GzEncoder<Output>),
    Zstd(zstd::Encoder<'static, Output>),
}

impl<L: Lines> Text<L> {
    pub fn new(lines: L, target: &Target, schema: &Schema, output: Output) -> io::Result<Self> {
        let stream = match target.compression() {
            Compression::Gzip => Stream::Gzip(GzEncoder::new(output, flate2::Compression::new(3))),
            Compression::Zstd => Stream::Zstd(zstd::Encoder::new(output, 1)?),
            Compression::Snappy | Compression::None => Stream::Plain(output),
        };
        let buffer = if target.bom { "\u{feff}".into() } else { Vec::new() };
        let mut text = Self { lines, crlf: target.crlf, buffer, stream };
        if text.lines.header(schema, &mut text.buffer) {
            text.end_line();
        }
        Ok(text)
    }

    fn end_line(&mut self) {
        if self.crlf {
            self.buffer.push(b'\r');
        }
        self.buffer.push(b'\n');
    }

    fn drain(&mut self) -> io::Result<()> {
        match &mut self.stream {
            Stream::Plain(output) => output.write_all(&self.buffer)?,
            Stream::Gzip(encoder) => encoder.write_all(&self.buffer)?,
            Stream::Zstd(encoder) => encoder.write_all(&self.buffer)?,
        }
        self.buffer.clear();
        Ok(())
    }
}

impl<L: Lines> Encoder for Text<L> {
    fn write(&mut self, rows: &RecordBatch) -> io::Result<()> {
        // Small enough to stay in the processor's cache.
        const BUFFER_BYTES: usize = 256 << 10;
        let columns = self.lines.marked(rows);
        for row in 0..rows.num_rows() {
            self.lines.row(&columns, row, &mut self.buffer);
            self.end_line();
            if self.buffer.len() >= BUFFER_BYTES {
                self.drain()?;
            }
        }
        self.drain()
    }

    fn header(&self) -> Vec<u8> {
        self.buffer.clone()
    }

    fn row_hashes(&mut self, rows: &RecordBatch) -> Vec<u64> {
        let columns = self.lines.marked(rows);
        let hash = |row| {
            self.buffer.clear();
            self.lines.row(&columns, row, &mut self.buffer);
            self.end_line();
            xxh3_64(&self.buffer)
        };
        (0..rows.num_rows()).map(hash).collect()
    }

    fn bytes(&self) -> u64 {
        match &self.stream {
            Stream::Plain(output) => output.bytes,
            Stream::Gzip(encoder) => encoder.get_ref().bytes,
            Stream::Zstd(encoder) => encoder.get_ref().bytes,
        }
    }

    fn finish(mut self: Box<Self>) -> io::Result<Output> {
        self.drain()?;
        match self.stream {
            Stream::Plain(output) => Ok(output),
            Stream::Gzip(encoder) => encoder.finish(),
            Stream::Zstd(encoder) => encoder.finish(),
        }
    }
}

/// Whether any byte passes a test. With no early exit within a chunk, this compiles to vector code.
#[inline(always)]
pub(super) fn any_byte(text: &[u8], test: impl Fn(u8) -> bool) -> bool {
    text.chunks(256).any(|chunk| chunk.iter().fold(false, |found, &byte| found | test(byte)))
}

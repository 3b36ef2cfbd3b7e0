//! Sorts a bundle's rows by portion, in bounded memory and with one open file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamEncoder;
use arrow_select::concat::concat_batches;
use arrow_select::interleave::interleave_record_batch;

use crate::columnar::batch_bytes;
use crate::error::{IoContext, Result};
use crate::scan::Routed;

/// Smaller pieces are joined on their way out, since writers pay for every batch.
const FEW_ROWS: usize = 1024;

pub(super) struct Spool<'a> {
    folder: &'a Path,
    memory: usize,
    batches: Vec<RecordBatch>,
    bytes: usize,
    /// For each portion, its rows in memory as (batch, row).
    held: Vec<Vec<(usize, usize)>>,
    /// For each portion, its pieces in the file as (start, length).
    spilled: Vec<Vec<(u64, u32)>>,
    spill: Option<Spill>,
}

struct Spill {
    /// It has no name, so it goes with the process.
    file: BufWriter<File>,
    length: u64,
    encoder: StreamEncoder,
    decoder: StreamDecoder,
}

impl<'a> Spool<'a> {
    pub fn new(portions: usize, folder: &'a Path, memory: usize) -> Self {
        Self {
            folder,
            memory,
            batches: Vec::new(),
            bytes: 0,
            held: vec![Vec::new(); portions],
            spilled: vec![Vec::new(); portions],
            spill: None,
        }
    }

    pub fn push(&mut self, routed: Routed) -> Result<()> {
        for row in 0..routed.rows.num_rows() {
            if let Some(place) = routed.place(row) {
                self.held[place].push((self.batches.len(), row));
            }
        }
        self.bytes += batch_bytes(&routed.rows) + routed.rows.num_rows() * size_of::<(usize, usize)>();
        self.batches.push(routed.rows);
        if self.bytes > self.memory { self.spill() } else { Ok(()) }
    }

    /// Gives one portion's rows in the order in which they came.
    pub fn replay(&mut self, place: usize, each: &mut dyn FnMut(&RecordBatch) -> Result<()>) -> Result<()> {
        let (mut pieces, most_bytes) = (Vec::new(), self.memory / 8);
        let mut flush = |pieces: &mut Vec<RecordBatch>| match &std::mem::take(pieces)[..] {
            [] => Ok(()),
            [only] => each(only),
            several => each(&concat_batches(several[0].schema_ref(), several)?),
        };
        let (mut rows, mut bytes) = (0, 0);
        for (start, length) in std::mem::take(&mut self.spilled[place]) {
            let spill = self.spill.as_mut().expect("spilled pieces have a file");
            let mut piece = vec![0; length as usize];
            spill.file.get_ref().read_exact_at(&mut piece, start).doing("read a temporary file in", self.folder)?;
            pieces.extend(spill.decoder.decode(&mut Buffer::from_vec(piece))?);
            (rows, bytes) = (rows + pieces.last().map_or(0, RecordBatch::num_rows), bytes + length as usize);
            if rows >= FEW_ROWS || bytes >= most_bytes {
                flush(&mut pieces)?;
                (rows, bytes) = (0, 0);
            }
        }
        pieces.extend(self.gather(place)?);
        flush(&mut pieces)
    }

    fn gather(&mut self, place: usize) -> Result<Option<RecordBatch>> {
        let rows = std::mem::take(&mut self.held[place]);
        Ok((!rows.is_empty())
            .then(|| interleave_record_batch(&self.batches.iter().collect::<Vec<_>>(), &rows))
            .transpose()?)
    }

    fn spill(&mut self) -> Result<()> {
        const WRITING: &str = "write a temporary file in";
        let mut spill = match self.spill.take() {
            Some(spill) => spill,
            None => Spill::new(tempfile::tempfile_in(self.folder).doing(WRITING, self.folder)?, &self.batches[0])?,
        };
        // Gathering all portions at once goes through each column once, while it is in the processor's cache.
        let sorted = interleave_record_batch(&self.batches.iter().collect::<Vec<_>>(), &self.held.concat())?;
        let mut taken = 0;
        for (place, held) in self.held.iter_mut().enumerate().filter(|(_, held)| !held.is_empty()) {
            let piece = sorted.slice(taken, held.len());
            taken += held.len();
            held.clear();
            let start = spill.length;
            for buffer in spill.encoder.encode(&piece)? {
                spill.file.write_all(&buffer).doing(WRITING, self.folder)?;
                spill.length += buffer.len() as u64;
            }
            self.spilled[place].push((start, (spill.length - start) as u32));
        }
        spill.file.flush().doing(WRITING, self.folder)?;
        self.batches.clear();
        (self.bytes, self.spill) = (0, Some(spill));
        Ok(())
    }
}

impl Spill {
    fn new(file: File, sample: &RecordBatch) -> Result<Self> {
        let (mut encoder, mut decoder) = (StreamEncoder::try_new(sample.schema_ref())?, StreamDecoder::new());
        // The stream's first message carries the schema. After it, pieces decode in any order.
        let first: Vec<u8> =
            encoder.encode(&sample.slice(0, 1))?.iter().flat_map(|buffer| buffer.iter().copied()).collect();
        decoder.decode(&mut Buffer::from_vec(first))?;
        Ok(Self { file: BufWriter::with_capacity(64 << 10, file), length: 0, encoder, decoder })
    }
}

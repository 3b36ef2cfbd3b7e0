//! Reading published files back.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use xxhash_rust::xxh3::xxh3_64;

use super::names::{self, MANIFEST, SUCCESS};
use super::output::Output;
use super::{Files, Gauge, folder, manifest};
use crate::columnar::{all_row_hashes, arrow_schema};
use crate::error::{Error, IoContext, Result};
use crate::job::{Compression, Format};
use crate::model::words::number;
use crate::model::{Checksum, Column, Package};
use crate::sink::Records;
use crate::stop::Stop;

const BUFFER_BYTES: usize = 256 << 10;

impl Files {
    /// Checks a file against its record. Gives the checksum of its rows, as [`Gauge::row_hashes`]
    /// has them, if `with_values`. The error says what is wrong with it.
    pub fn audit(&self, package: &Package, columns: &[Column], with_values: bool, stop: &Stop) -> Result<Checksum> {
        let path = self.folder.join(&package.path);
        let differs = |what: &str, found: u64, written: u64| {
            Error::permanent(format!("it has {} {what}, and was written with {}", number(found), number(written)))
        };
        match path.metadata().map(|file| file.len()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::permanent("it is missing")),
            Ok(bytes) if bytes != package.bytes => return Err(differs("bytes", bytes, package.bytes)),
            _ if hash_of(&path, stop)? != package.hash => return Err(Error::permanent("its content has changed")),
            _ => {}
        }
        let read = if self.target.format == Format::Parquet {
            read_parquet(&path, columns, with_values, stop)
        } else {
            self.read_text(&path, columns, stop)
        };
        match read? {
            (rows, _) if rows != package.rows => Err(differs("rows", rows, package.rows)),
            (_, checksum) => Ok(checksum),
        }
    }

    fn read_text(&self, path: &Path, columns: &[Column], stop: &Stop) -> Result<(u64, Checksum)> {
        let file = File::open(path).doing("read", path)?;
        let plain: Box<dyn Read> = match self.target.compression() {
            Compression::Gzip => Box::new(MultiGzDecoder::new(file)),
            Compression::Zstd => Box::new(zstd::Decoder::new(file).doing("read", path)?),
            Compression::Snappy | Compression::None => Box::new(file),
        };
        let (mut text, header) =
            (BufReader::with_capacity(BUFFER_BYTES, plain), Gauge::new(&self.target, columns)?.header());
        let mut line = vec![0; header.len()];
        if text.read_exact(&mut line).is_err() || line != header {
            return Err(Error::permanent("its header is not that of the job's columns"));
        }
        let (mut rows, mut checksum, mut quotes) = (0, Checksum::default(), 0);
        line.clear();
        loop {
            stop.check()?;
            let start = line.len();
            if text.read_until(b'\n', &mut line).doing("read", path)? == 0 {
                return Ok((rows, checksum));
            }
            // In CSV, a line break after an odd number of quotes is inside a value.
            quotes +=
                if self.target.format == Format::Csv { memchr::memchr_iter(b'"', &line[start..]).count() } else { 0 };
            if quotes % 2 == 0 {
                rows += 1;
                checksum += Checksum(xxh3_64(&line));
                line.clear();
            }
        }
    }

    /// What a reader of the folder would take for data, although the job did not write it. Until the job
    /// is complete, a file may have its name and no record yet.
    pub fn strays(&self, records: &dyn Records, is_complete: bool) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        if !self.folder.exists() {
            return Ok(Vec::new());
        }
        folder::each_file(&self.folder, &mut |path| {
            let is_hidden = path.split('/').any(|name| name.starts_with(['.', '_']) && !name.contains('='))
                || folder::is_litter(path);
            let is_own = match names::parse_part(path) {
                Some((portion, number)) => {
                    records.has_package(portion, number)?
                        && self.path_of(portion, number, records)?.as_deref() == Some(path)
                }
                None => false,
            };
            if !is_hidden && !is_own && (is_complete || !self.is_leftover(path, records)?) {
                strays.push(path.to_owned());
            }
            Ok(())
        })?;
        strays.sort();
        Ok(strays)
    }

    /// The name of `_SUCCESS` or the manifest, if that is missing or is not what the records say.
    pub fn broken_seal(
        &self,
        job_uuid: &str,
        columns: &[Column],
        records: &dyn Records,
        stop: &Stop,
    ) -> Result<Option<&'static str>> {
        let (path, mut expected) = (self.folder.join(MANIFEST), Output::new(None));
        manifest::write(&mut expected, &path, job_uuid, &self.target, columns, records)?;
        let is_right = path.exists() && hash_of(&path, stop)? == expected.hash();
        Ok(if is_right { fs::metadata(self.folder.join(SUCCESS)).is_err().then_some(SUCCESS) } else { Some(MANIFEST) })
    }
}

fn hash_of(path: &Path, stop: &Stop) -> Result<String> {
    let (mut file, mut output) =
        (BufReader::with_capacity(BUFFER_BYTES, File::open(path).doing("read", path)?), Output::new(None));
    while io::copy(&mut file.by_ref().take(16 << 20), &mut output).doing("read", path)? > 0 {
        stop.check()?;
    }
    Ok(output.hash())
}

fn read_parquet(path: &Path, columns: &[Column], with_values: bool, stop: &Stop) -> Result<(u64, Checksum)> {
    let options = ArrowReaderOptions::new().with_schema(arrow_schema(columns));
    let file = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path).doing("read", path)?, options)
        .map_err(|error| Error::permanent(format!("it does not have the job's columns: {error}")))?;
    let (rows, mut checksum) = (file.metadata().file_metadata().num_rows() as u64, Checksum::default());
    let bytes: i64 = file.metadata().row_groups().iter().map(|group| group.total_byte_size()).sum();
    let batch_rows = ((4 << 20) * rows / bytes.max(1) as u64).clamp(1, 4096) as usize;

    for batch in with_values
        .then(|| file.with_batch_size(batch_rows).build())
        .transpose()
        .map_err(Error::permanent)?
        .into_iter()
        .flatten()
    {
        stop.check()?;
        all_row_hashes(&batch?).into_iter().for_each(|hash| checksum += Checksum(hash));
    }
    Ok((rows, checksum))
}

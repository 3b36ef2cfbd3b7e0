//! One worker's temporary files.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::delimited::Delimited;
use super::encoder::Encoder;
use super::jsonl::Jsonl;
use super::output::Output;
use super::parquet::Parquet;
use super::text::Text;
use super::{Files, names};
use crate::columnar::arrow_schema;
use crate::error::{Error, IoContext, Result};
use crate::job::{Format, Target};
use crate::model::{Column, Delivery, Package, Portion};
use crate::sink::Writer;

pub(super) fn encoder(
    target: &Target,
    schema: &SchemaRef,
    memory: usize,
    output: Output,
) -> io::Result<Box<dyn Encoder>> {
    Ok(match target.format {
        Format::Parquet => Box::new(Parquet::new(target, schema, memory, output)),
        Format::Csv | Format::Tsv => {
            Box::new(Text::new(Delimited::new(target).map_err(io::Error::other)?, target, schema, output)?)
        }
        Format::Jsonl => Box::new(Text::new(Jsonl::new(schema), target, schema, output)?),
    })
}

pub(super) struct FileWriter {
    files: Files,
    schema: SchemaRef,
    memory: usize,
    package: Package,
    encoder: Option<Box<dyn Encoder>>,
    uncommitted: Vec<PathBuf>,
}

impl FileWriter {
    pub fn new(files: Files, columns: &[Column], memory: usize) -> Self {
        Self {
            files,
            schema: arrow_schema(columns),
            memory,
            package: Package::default(),
            encoder: None,
            uncommitted: Vec::new(),
        }
    }

    fn blame(&self, error: io::Error) -> Error {
        Error::io("write", &self.files.folder.join(&self.package.path), error)
    }
}

impl Writer for FileWriter {
    fn open(&mut self, portion: &Portion, number: u32) -> Result<()> {
        let name = names::part(portion.id, number, &portion.name, &self.files.target);
        let path = self.files.folder.join(names::temporary(&name));
        self.package = Package { portion: portion.id, number, path: name, ..Package::default() };
        let output = Output::new(Some(File::create(&path).doing("create", &path)?));
        self.uncommitted.push(path);
        self.encoder =
            Some(encoder(&self.files.target, &self.schema, self.memory, output).map_err(|error| self.blame(error))?);
        Ok(())
    }

    fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        self.encoder.as_mut().expect("a package is open").write(rows).map_err(|error| self.blame(error))
    }

    fn bytes(&self) -> u64 {
        self.encoder.as_ref().map_or(0, |encoder| encoder.bytes())
    }

    fn measure(&mut self) -> Result<u64> {
        self.encoder.as_mut().map_or(Ok(()), |encoder| encoder.settle()).map_err(|error| self.blame(error))?;
        Ok(self.bytes())
    }

    fn close(&mut self) -> Result<Package> {
        let output = self.encoder.take().expect("a package is open").finish().map_err(|error| self.blame(error))?;
        Ok(Package { bytes: output.bytes, hash: output.hash(), ..std::mem::take(&mut self.package) })
    }

    fn commit(&mut self, _: &Delivery) -> Result<()> {
        self.uncommitted.clear();
        Ok(())
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        self.uncommitted.iter().for_each(|path| drop(fs::remove_file(path)));
    }
}

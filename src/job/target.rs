//! Where a job's rows go, and in which form.

use std::collections::BTreeMap;
use std::path::Path;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Count, Size, is_default, place};
use crate::error::{Error, Result};
use crate::model::ColumnType;

/// The output of a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    /// The output folder, or with `table` a database: a SQLite file's path, a server's URL or `env:NAME`.
    pub to: String,
    /// The table to load, in place of writing files.
    #[serde(rename = "to_table", alias = "table")]
    pub table: Option<String>,
    /// What to do if the table is there already.
    #[serde(skip_serializing_if = "is_default")]
    pub if_exists: IfExists,
    /// The files' format.
    pub format: Format,
    /// By default snappy for Parquet, and none for text.
    pub compression: Option<Compression>,
    /// Whether the files are in one folder, or in folders by period or value.
    #[serde(skip_serializing_if = "is_default")]
    pub layout: Layout,
    /// Columns by which the rows of each file are sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub order_by: Vec<String>,
    /// What separates the fields of CSV or TSV.
    pub delimiter: Option<String>,
    /// What stands for NULL in CSV or TSV.
    pub null: Option<String>,
    /// Whether CSV and TSV files begin with the column names; true by default.
    pub header: Option<bool>,
    /// Whether lines of text end in CR LF.
    #[serde(skip_serializing_if = "is_default")]
    pub crlf: bool,
    /// Whether text files begin with a byte-order mark.
    #[serde(skip_serializing_if = "is_default")]
    pub bom: bool,
    /// The most rows in a file.
    pub package_rows: Option<Count>,
    /// The size at which a file is full.
    pub package_size: Option<Size>,
    /// What becomes of a value that its column's type can't hold.
    #[serde(skip_serializing_if = "is_default")]
    pub on_misfit: OnMisfit,
    /// Output types by column name, in place of the source's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cast: BTreeMap<String, ColumnType>,
}

/// What to do if the table to load is there already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum IfExists {
    /// Refuse the job
    #[default]
    Fail,
    /// Add to its rows
    Append,
    /// Put a new table in its place once that is complete
    Replace,
}

/// How files are arranged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// All in the output folder
    #[default]
    Flat,
    /// In folders such as day_month=2024-01, which readers take as partitions
    Hive,
}

/// A file format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Format {
    #[default]
    Parquet,
    Csv,
    Tsv,
    Jsonl,
}

/// How files are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Compression {
    Snappy,
    Zstd,
    Gzip,
    None,
}

/// What becomes of a value that its column's type can't hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum OnMisfit {
    /// The column becomes text for the whole job
    #[default]
    Text,
    /// The value is written as NULL, and counted
    Null,
    /// The portion fails
    Fail,
}

impl Format {
    /// Whether a file holds the same bytes whatever type a column has.
    pub(crate) fn is_untyped(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
    }
}

impl Target {
    pub(super) fn check(&self) -> Result<()> {
        let refuse = |problem: &str, help: &str| Err(Error::usage(problem).help(help));
        if self.to.is_empty() {
            return refuse("the job does not say where to write", "give --to FOLDER");
        }
        place::check(&self.to)?;
        if place::locate(&self.to).is_ok_and(|location| super::ConnectionString::is_one(&location)) {
            return Err(
                Error::usage("ODBC is a source, but not a target").help("give --to a folder, a SQLite file or a URL")
            );
        }
        let is_file = [".db", ".sqlite", ".sqlite3"].iter().any(|ending| self.to.to_lowercase().ends_with(ending))
            && !Path::new(&self.to).is_dir();
        let is_database = is_file || self.to.starts_with("sqlite:") || !place::is_path(&self.to);
        let file_options = Self {
            format: self.format,
            layout: self.layout,
            compression: self.compression,
            delimiter: self.delimiter.clone(),
            null: self.null.clone(),
            header: self.header,
            crlf: self.crlf,
            bom: self.bom,
            ..Self::default()
        };
        match &self.table {
            None if is_database => return refuse("--to names a database, and not a folder", "add --to-table TABLE"),
            None if self.if_exists != IfExists::Fail => {
                return refuse("--if-exists is for tables", "add --to-table, or use --restart");
            }
            Some(_) if !is_database => {
                return refuse(
                    "--to-table needs a database after --to",
                    "give a URL, a path that ends in .db, or sqlite:PATH",
                );
            }
            Some(table) if table.is_empty() => return refuse("--to-table is empty", "give the table's name"),
            Some(_) if file_options != Self::default() => {
                return refuse("a table has no format", "leave out the options for files");
            }
            _ => {}
        }
        if self.cast.values().any(|kind| *kind == ColumnType::Any) {
            return refuse("nothing can be cast to any", "name a type");
        }
        let parquet = self.format == Format::Parquet;
        match (parquet, self.compression()) {
            (true, Compression::Gzip) => return refuse("Parquet is not written with gzip", "use snappy, zstd or none"),
            (false, Compression::Snappy) => return refuse("text is not written with snappy", "use gzip, zstd or none"),
            _ => {}
        }
        let delimited_options = self.delimiter.is_some() || self.null.is_some() || self.header.is_some();
        if delimited_options && !self.format.is_untyped() {
            return refuse(
                "--delimiter, --null and --no-header are for CSV and TSV",
                "add --format csv or --format tsv",
            );
        }
        if parquet && (self.crlf || self.bom) {
            return refuse("--crlf and --bom are for text formats", "add --format csv, tsv or jsonl");
        }
        let (delimiter, csv) = (self.delimiter()?, self.format == Format::Csv);
        if self.null().bytes().any(|byte| [delimiter, b'\r', b'\n'].contains(&byte) || csv && byte == b'"') {
            return refuse(
                "--null holds the delimiter, a quote or a line break",
                "choose a plain marker, such as NULL",
            );
        }
        Ok(())
    }

    /// `None` for a table.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.table.is_none().then(|| Path::new(&self.to))
    }

    pub(crate) fn is_sqlite_table(&self) -> bool {
        self.table.is_some() && place::locate(&self.to).is_ok_and(|location| place::is_path(&location))
    }

    pub(crate) fn compression(&self) -> Compression {
        self.compression.unwrap_or(if self.format == Format::Parquet { Compression::Snappy } else { Compression::None })
    }

    pub(crate) fn delimiter(&self) -> Result<u8> {
        // In TSV a backslash before one of these would be read as another escape.
        let is_taken = |byte: u8| match self.format {
            Format::Tsv => byte.is_ascii_alphanumeric() || b"\\.".contains(&byte),
            _ => byte == b'"',
        };
        match self.delimiter.as_deref().map(str::as_bytes) {
            None => Ok(if self.format == Format::Tsv { b'\t' } else { b',' }),
            Some(b"\\t" | b"tab") => Ok(b'\t'),
            Some(&[byte]) if !is_taken(byte) && !b"\r\n".contains(&byte) => Ok(byte),
            Some(other) => Err(Error::usage(format!("{:?} can't be the delimiter", String::from_utf8_lossy(other)))
                .help("give one ASCII character, such as ';' or '|', or the word tab")),
        }
    }

    pub(crate) fn null(&self) -> &str {
        self.null.as_deref().unwrap_or(if self.format == Format::Tsv { "\\N" } else { "" })
    }
}

//! CSV as in RFC 4180, and TSV, both with NULL kept apart from text as PostgreSQL's COPY does.

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::text::{Lines, any_byte};
use crate::columnar::{Cell, View};
use crate::error::Result;
use crate::job::{Format, Target};

pub(super) struct Delimited {
    /// Whether special text is quoted (CSV), and not escaped (TSV).
    quotes: bool,
    delimiter: u8,
    null: Vec<u8>,
    header: bool,
    /// Whether a number or date could hold the delimiter or spell the NULL marker.
    any_cell_may_clash: bool,
}

impl Delimited {
    pub fn new(target: &Target) -> Result<Self> {
        let (delimiter, null) = (target.delimiter()?, target.null());
        let any_cell_may_clash = delimiter.is_ascii_alphanumeric()
            || b"+-.: \\".contains(&delimiter)
            || !["", "\\N", "NULL"].contains(&null);
        let (quotes, header) = (target.format == Format::Csv, target.header.unwrap_or(true));
        Ok(Self { quotes, delimiter, null: null.into(), header, any_cell_may_clash })
    }

    #[inline(always)]
    fn text(&self, text: &[u8], plain: bool, out: &mut Vec<u8>) {
        // On a line of its own, `\.` ends the data for psql.
        if (plain || !self.is_special(text)) && text != self.null && text != b"\\." {
            out.extend_from_slice(text);
        } else if self.quotes {
            quote(text, out);
        } else {
            self.escape(text, out);
        }
    }

    fn escape(&self, text: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        for &byte in text {
            match byte {
                8..=13 => out.extend([b'\\', b"btnvfr"[usize::from(byte - 8)]]),
                _ if byte == b'\\' || byte == self.delimiter => out.extend([b'\\', byte]),
                _ => out.push(byte),
            }
        }
        // Readers look for the marker before they unescape, so octal keeps the text apart from it.
        if out[start..] == self.null {
            out.truncate(start);
            out.extend(text.iter().flat_map(|byte| format!("\\{byte:03o}").into_bytes()));
        }
    }
}

/// Lines that PostgreSQL's text COPY reads.
pub(in crate::sink) fn write_tsv(rows: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
    let lines = Delimited::new(&Target { format: Format::Tsv, ..Target::default() })?;
    let columns = lines.marked(rows);
    for row in 0..rows.num_rows() {
        lines.row(&columns, row, out);
        out.push(b'\n');
    }
    Ok(())
}

fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut written = 0;
    for at in memchr::memchr_iter(b'"', text) {
        out.extend_from_slice(&text[written..=at]);
        written = at;
    }
    out.extend_from_slice(&text[written..]);
    out.push(b'"');
}

impl Lines for Delimited {
    fn header(&self, schema: &Schema, out: &mut Vec<u8>) -> bool {
        for (place, field) in schema.fields().iter().enumerate().filter(|_| self.header) {
            out.extend((place > 0).then_some(self.delimiter));
            self.text(field.name().as_bytes(), false, out);
        }
        self.header
    }

    #[inline]
    fn is_special(&self, text: &[u8]) -> bool {
        let delimiter = self.delimiter;
        if self.quotes {
            any_byte(text, |byte| (byte == delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r'))
        } else {
            any_byte(text, |byte| (byte == delimiter) | (byte == b'\\') | (8..=13).contains(&byte))
        }
    }

    #[inline]
    fn row(&self, columns: &[(View, bool)], row: usize, out: &mut Vec<u8>) {
        for (view, plain) in columns {
            match view.cell(row) {
                Cell::Null => out.extend_from_slice(&self.null),
                Cell::Text(text) => self.text(text, *plain, out),
                cell if self.any_cell_may_clash || matches!(cell, Cell::Bytes(_) | Cell::List(_)) => {
                    self.text(view.text(row).as_bytes(), false, out)
                }
                cell => cell.write_text(out),
            }
            out.push(self.delimiter);
        }
        out.pop();
    }
}

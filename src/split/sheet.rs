//! A table as a spreadsheet saves it: any separator, a title, empty rows, spaces.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::job::read_text;

/// The comma comes late, so that a single column of decimal commas stays one column.
const SEPARATORS: [u8; 4] = *b";\t,|";
/// How far down the header may be.
const MOST_TITLE_ROWS: usize = 50;

pub(super) struct Sheet {
    path: PathBuf,
    pub separator: u8,
    pub header: Row,
    pub rows: Vec<Row>,
}

#[derive(Clone, Default)]
pub(super) struct Row {
    pub line: usize,
    cells: Vec<String>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The cells that hold something, with their columns.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
    }
}

impl Sheet {
    /// The header is the first row with the most cells that `is_name` knows.
    pub fn read(path: &Path, encoding: Option<&str>, is_name: &dyn Fn(&str) -> bool) -> Result<Self> {
        let text = read_text(path, encoding, "add its encoding to the split, such as encoding=windows-1252")?;
        let sheets = SEPARATORS.map(|separator| Self::split(path, &text, separator, is_name));
        let merit = |sheet: &Self| {
            (sheet.header.filled().filter(|(_, cell)| is_name(cell)).count(), sheet.overflow().is_none())
        };
        // Of equals, `max_by_key` takes the last.
        let sheet = sheets.into_iter().rev().max_by_key(merit).expect("there are separators");
        match sheet.overflow() {
            _ if sheet.header.cells.is_empty() => {
                Err(Error::usage(format!("{} is empty", path.display())).help("give it a header and some rows"))
            }
            Some(row) if merit(&sheet).0 > 0 => Err(sheet.blame(
                row,
                Error::usage("it has a value under no heading")
                    .help("put a value that holds the separator in double quotes"),
            )),
            _ => Ok(sheet),
        }
    }

    fn split(path: &Path, text: &str, separator: u8, is_name: &dyn Fn(&str) -> bool) -> Self {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut rows, mut line, mut counted) = (Vec::new(), 1, 0);
        for record in reader.records().flatten() {
            // The reader's own position is before any empty lines that it skipped.
            let before = record.position().map_or(0, |position| position.byte() as usize);
            let start = text.len() - text[before..].trim_start_matches(['\r', '\n']).len();
            line += text[counted..start].replace("\r\n", "\n").matches(['\r', '\n']).count();
            counted = start;
            let row = Row { line, cells: record.iter().map(tidy).collect() };
            // A line of just two quotes is how a single column says "an empty cell".
            if row.filled().next().is_some() || record.len() == 1 && record[0].is_empty() {
                rows.push(row);
            }
        }
        let names = |row: &Row| row.filled().filter(|(_, cell)| is_name(cell)).count();
        let at = (0..rows.len().min(MOST_TITLE_ROWS)).rev().max_by_key(|&at| names(&rows[at]));
        let header = at.and_then(|at| rows.drain(..=at).next_back()).unwrap_or_default();
        // Paged exports repeat the header, but in a single column it could as well be a value.
        if header.filled().count() > 1 {
            rows.retain(|row| row.cells != header.cells && row.filled().next().is_some());
        }
        Self { path: path.to_owned(), separator, header, rows }
    }

    fn overflow(&self) -> Option<&Row> {
        self.rows.iter().find(|row| row.filled().any(|(column, _)| column >= self.header.cells.len()))
    }

    /// Puts the file and line in front of an error.
    pub fn blame(&self, row: &Row, error: Error) -> Error {
        error.within(format!("{}, line {}", self.path.display(), row.line))
    }
}

/// Takes off spaces, the quotes that a space before them hid, and Excel's `="007"`.
fn tidy(cell: &str) -> String {
    let trimmed = cell.trim();
    let opening = if cell.starts_with(' ') && trimmed.starts_with('"') { "\"" } else { "=\"" };
    trimmed.strip_prefix(opening).and_then(|inner| inner.strip_suffix('"')).unwrap_or(trimmed).to_owned()
}

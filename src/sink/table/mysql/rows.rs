//! Rows for MySQL's LOAD DATA and INSERT.

use std::ops::Range;

use crate::columnar::{Cell, View};
use crate::db::Dialect;
use crate::db::mysql::Mysql;
use crate::model::words::hex_digits;
use crate::model::{ColumnType, Field};
use crate::sink::table::layout::name_list;

/// Stays well below the smallest usual `max_allowed_packet`.
const INSERT_BYTES: usize = 1 << 20;

pub(super) struct Rows<'a> {
    /// In SQL.
    pub table: &'a str,
    pub fields: &'a [Field],
    pub views: &'a [View<'a>],
}

impl Rows<'_> {
    /// Writes the file, and gives the statement that loads it.
    pub fn as_file(&self, rows: Range<usize>, out: &mut Vec<u8>) -> String {
        for row in rows {
            for (view, field) in self.views.iter().zip(self.fields) {
                write_value(view.cell(row), field, out);
                out.push(b'\t');
            }
            out.pop();
            out.push(b'\n');
        }
        let (mut names, mut conversions) = (Vec::new(), Vec::new());
        for (place, field) in self.fields.iter().enumerate() {
            let (name, variable) = (Mysql.quote(&field.name), format!("@v{place}"));
            let conversion = conversion(field, &variable).map(|value| format!("{name} = {value}"));
            names.push(if conversion.is_some() { variable } else { name });
            conversions.extend(conversion);
        }
        format!(
            "LOAD DATA LOCAL INFILE 'apportion' INTO TABLE {} CHARACTER SET utf8mb4 ({}){}{}",
            self.table,
            names.join(", "),
            if conversions.is_empty() { "" } else { " SET " },
            conversions.join(", ")
        )
    }

    /// Writes a statement for the first of some rows, and gives where those end.
    pub fn as_insert(&self, rows: Range<usize>, out: &mut Vec<u8>) -> usize {
        let names = name_list(&Mysql, self.fields.iter().map(|field| &field.name));
        out.extend(format!("INSERT INTO {} ({names}) VALUES ", self.table).bytes());
        for row in rows.clone() {
            out.push(b'(');
            for (view, field) in self.views.iter().zip(self.fields) {
                write_literal(view.cell(row), field, out);
                out.push(b',');
            }
            out.pop();
            out.push(b')');
            if row + 1 == rows.end || out.len() >= INSERT_BYTES {
                return row + 1;
            }
            out.push(b',');
        }
        rows.end
    }
}

/// SQL that makes a field's value of a text, where the server would not or would misread it.
fn conversion(field: &Field, text: &str) -> Option<String> {
    match field.declared.as_str() {
        "binary" => Some(format!("unhex({text})")),
        // As a text, the year 0 means 2000.
        "bit" | "year" => Some(format!("cast({text} AS unsigned)")),
        "geometry" => Some(format!(
            "ST_GeomFromText(substring_index({text}, ';', -1), \
             if({text} LIKE 'SRID=%', cast(substring(substring_index({text}, ';', 1), 6) AS unsigned), 0))"
        )),
        _ => None,
    }
}

fn write_literal(cell: Cell, field: &Field, out: &mut Vec<u8>) {
    match cell {
        Cell::Null => out.extend_from_slice(b"NULL"),
        Cell::Bool(_) | Cell::Int(_) | Cell::Decimal(..) => write_value(cell, field, out),
        _ => {
            let start = out.len();
            out.push(b'\'');
            write_value(cell, field, out);
            out.push(b'\'');
            if conversion(field, "").is_some() {
                let literal = out.split_off(start);
                out.extend(conversion(field, &String::from_utf8_lossy(&literal)).unwrap_or_default().bytes());
            }
        }
    }
}

/// A file and a literal take the same backslash escapes.
#[inline(always)]
fn write_value(cell: Cell, field: &Field, out: &mut Vec<u8>) {
    match cell {
        Cell::Null => out.extend_from_slice(b"\\N"),
        Cell::Bool(truth) => out.push(b'0' + u8::from(truth)),
        // Its shortest text would be read as a double first, and rounded twice.
        Cell::Float32(n) => Cell::Float64(n.into()).write_text(out),
        Cell::Instant(micros) => Cell::Timestamp(micros).write_text(out),
        // A zero among them has made the moments text. The session is in UTC, and takes no zone.
        Cell::Text(text) if field.kind == ColumnType::Instant => escape(text.strip_suffix(b"+00").unwrap_or(text), out),
        Cell::Text(text) => escape(text, out),
        Cell::Bytes(bytes) => out.extend(hex_digits(bytes)),
        Cell::List(_) => escape(cell.text().as_bytes(), out),
        _ => cell.write_text(out),
    }
}

fn escape(text: &[u8], out: &mut Vec<u8>) {
    for piece in text.split_inclusive(|byte| b"\\'\t\n\0".contains(byte)) {
        match piece {
            [plain @ .., 0] => out.extend(plain.iter().chain(b"\\0")),
            [plain @ .., special @ (b'\\' | b'\'' | b'\t' | b'\n')] => {
                out.extend(plain.iter().chain(&[b'\\', *special]))
            }
            plain => out.extend_from_slice(plain),
        }
    }
}

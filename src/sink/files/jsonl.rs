//! One JSON object a line. What JSON has no exact form for is a string: NaN, dates, bytes.

use arrow_schema::Schema;

use super::text::{Lines, any_byte};
use crate::columnar::{Cell, View};

pub(super) struct Jsonl {
    /// What comes before each value: `{"a":`, `,"b":`.
    keys: Vec<Vec<u8>>,
}

impl Jsonl {
    pub fn new(schema: &Schema) -> Self {
        let key = |(place, field): (usize, &arrow_schema::FieldRef)| {
            let mut key = vec![if place == 0 { b'{' } else { b',' }];
            escaped(field.name(), &mut key);
            key.push(b':');
            key
        };
        Self { keys: schema.fields().iter().enumerate().map(key).collect() }
    }

    #[inline(never)]
    fn list(&self, items: &mut dyn Iterator<Item = Cell>, out: &mut Vec<u8>) {
        out.push(b'[');
        for (place, item) in items.enumerate() {
            out.extend((place > 0).then_some(b','));
            self.value(item, false, out);
        }
        out.push(b']');
    }

    #[inline(always)]
    fn value(&self, cell: Cell, plain: bool, out: &mut Vec<u8>) {
        let is_string = match cell {
            Cell::Null => return out.extend_from_slice(b"null"),
            Cell::Text(text) if !plain && self.is_special(text) => return escaped(&String::from_utf8_lossy(text), out),
            Cell::Bytes(_) => return escaped(&cell.text(), out),
            Cell::List(list) => return self.list(&mut list.items(), out),
            Cell::Bool(_) | Cell::Int(_) | Cell::Decimal(..) => false,
            Cell::Float32(n) => !n.is_finite(),
            Cell::Float64(n) => !n.is_finite(),
            _ => true,
        };
        if is_string {
            out.push(b'"');
        }
        cell.write_text(out);
        if is_string {
            out.push(b'"');
        }
    }
}

fn escaped(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a string always goes into memory");
}

impl Lines for Jsonl {
    fn header(&self, _: &Schema, _: &mut Vec<u8>) -> bool {
        false
    }

    #[inline]
    fn is_special(&self, text: &[u8]) -> bool {
        any_byte(text, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\'))
    }

    #[inline]
    fn row(&self, columns: &[(View, bool)], row: usize, out: &mut Vec<u8>) {
        for ((view, plain), key) in columns.iter().zip(&self.keys) {
            out.extend_from_slice(key);
            self.value(view.cell(row), *plain, out);
        }
        out.push(b'}');
    }
}

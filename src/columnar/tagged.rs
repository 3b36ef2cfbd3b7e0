//! Values that carry their own kind, as SQLite's do: a tag byte, then the value.

use super::Cell;

#[inline(always)]
pub(super) fn write(cell: Cell, out: &mut Vec<u8>) {
    let mut put = |tag: u8, bytes: &[u8]| {
        out.push(tag);
        out.extend_from_slice(bytes);
    };
    match cell {
        Cell::Int(n) => put(b'i', &n.to_le_bytes()),
        Cell::Float64(n) => put(b'f', &n.to_le_bytes()),
        Cell::Bytes(bytes) => put(b'b', bytes),
        Cell::Text(text) => put(b't', text),
        other => put(b't', other.text().as_bytes()),
    }
}

#[inline(always)]
pub(super) fn read(tagged: &[u8]) -> Cell<'_> {
    let word = |bytes: &[u8]| bytes.try_into().unwrap_or_default();
    match tagged {
        [b'i', bytes @ ..] => Cell::Int(i64::from_le_bytes(word(bytes))),
        [b'f', bytes @ ..] => Cell::Float64(f64::from_le_bytes(word(bytes))),
        [b'b', bytes @ ..] => Cell::Bytes(bytes),
        [_, text @ ..] => Cell::Text(text),
        [] => Cell::Null,
    }
}

//! Lists, whose text is that of a PostgreSQL array: `{1,NULL,"a b"}`.

use arrow_array::ArrayRef;

use super::{Cell, View};

/// One list of a column.
#[derive(Clone, Copy, Debug)]
pub struct List<'a> {
    pub(super) items: &'a ArrayRef,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl PartialEq for List<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.items().eq(other.items())
    }
}

impl<'a> List<'a> {
    pub(crate) fn items(self) -> impl Iterator<Item = Cell<'a>> {
        let view = View::new(self.items);
        (self.start..self.end).map(move |item| view.cell(item as usize))
    }

    #[inline(never)]
    pub(super) fn write_text(self, out: &mut Vec<u8>) {
        out.push(b'{');
        for (place, item) in self.items().enumerate() {
            out.extend((place > 0).then_some(b','));
            let text = item.text();
            let needs_quotes = text.is_empty()
                || text.eq_ignore_ascii_case("NULL")
                || text.contains(|char: char| "{},\"\\ \t\n\r\x0b\x0c".contains(char));
            match item {
                Cell::Null => out.extend_from_slice(b"NULL"),
                _ if needs_quotes => {
                    out.extend(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")).bytes())
                }
                _ => out.extend(text.bytes()),
            }
        }
        out.push(b'}');
    }
}

/// The items of an array that has one dimension and counts from 1. `None` for any other.
pub(super) fn parse(text: &[u8]) -> Option<Vec<Option<Vec<u8>>>> {
    let inside = text.strip_prefix(b"{")?.strip_suffix(b"}")?;
    let (mut items, mut item, mut is_quoted, mut was_quoted) = (Vec::new(), Vec::new(), false, false);
    let mut bytes = inside.iter().copied().chain((!inside.is_empty()).then_some(b','));
    while let Some(byte) = bytes.next() {
        match (byte, is_quoted) {
            (b'\\', _) => item.push(bytes.next()?),
            (b'"', _) => (is_quoted, was_quoted) = (!is_quoted, true),
            (b'{', false) => return None,
            (b',', false) => {
                items.push(Some(std::mem::take(&mut item)).filter(|item| was_quoted || item != b"NULL"));
                was_quoted = false;
            }
            _ => item.push(byte),
        }
    }
    // An item is left over if a backslash at the end took the comma that closes it.
    (!is_quoted && item.is_empty() && str::from_utf8(text).is_ok()).then_some(items)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn an_item_that_never_ends_is_not_dropped() {
        assert_eq!(parse(br"{a,b\\}"), Some(vec![Some(b"a".to_vec()), Some(br"b\".to_vec())]));
        assert_eq!([parse(br"{a,b\}"), parse(br#"{a,"b}"#)], [None, None]);
    }
}

//! Numbers as spreadsheets write them: with a decimal point or comma, and perhaps grouped.

use crate::columnar::Cell;
use crate::error::{Error, Result};
use crate::job::DecimalMark;
use crate::model::ColumnType;

pub(super) const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

/// Reads a number of a type. The mark, where it is known, settles what could be read both ways.
pub(super) fn read(text: &str, kind: ColumnType, mark: Option<DecimalMark>) -> Result<Option<Cell<'static>>> {
    let reading =
        |mark| plain(text, mark).and_then(|plain| Cell::parse(plain.as_bytes(), kind).and_then(Cell::detached));
    match (mark, MARKS.map(reading)) {
        (Some(mark), _) if plain(text, mark).is_some() => Ok(reading(mark)),
        (_, [Some(point), Some(comma)]) if point.text() != comma.text() => {
            Err(Error::usage(format!("{text:?} could be {} or {}", point.text(), comma.text()))
                .help("add decimal=point or decimal=comma to the split"))
        }
        (_, [point, comma]) => Ok(point.or(comma)),
    }
}

/// The decimal mark that the text must have, if it is a number with only one of them.
pub(super) fn mark_of(text: &str) -> Option<DecimalMark> {
    match MARKS.map(|mark| plain(text, mark).is_some()) {
        [true, false] => Some(DecimalMark::Point),
        [false, true] => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The text with a decimal point and no grouping, if its groups are in their places.
fn plain(text: &str, mark: DecimalMark) -> Option<String> {
    let (mark, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    // SAP writes the minus sign last.
    let (sign, unsigned) = match text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')) {
        Some(unsigned) => ("-", unsigned),
        None => ("", text),
    };
    let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, ""));
    let groups: Vec<&str> = whole.split([other, ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let point = if unsigned.contains(mark) { "." } else { "" };
    ((groups.len() == 1 || is_grouped) && !fraction.contains([mark, other]))
        .then(|| format!("{sign}{}{point}{fraction}", groups.concat()))
}

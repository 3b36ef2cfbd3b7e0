//! Exports of SAP table T009B, which says on which day each fiscal period ends.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use crate::columnar::Cell;
use crate::error::{Error, Result};
use crate::model::ColumnType;
use crate::split::numbers;
use crate::split::sheet::Sheet;

const COLUMNS: [&str; 6] = ["PERIV", "BDATJ", "BUMON", "BUTAG", "POPER", "RELJR"];

/// Some days of one calendar year that lie in one period.
pub(super) struct Stretch {
    pub year: i32,
    /// The month and day on which it ends.
    pub month: u32,
    pub day: u32,
    pub period: u32,
    /// The fiscal year minus the calendar year.
    pub shift: i32,
}

/// The stretches of each variant.
pub(super) fn read(path: &Path, encoding: Option<&str>) -> Result<BTreeMap<String, Vec<Stretch>>> {
    let sheet = Sheet::read(path, encoding, &|cell| COLUMNS.iter().any(|name| name.eq_ignore_ascii_case(cell)))?;
    let mut places = [0; COLUMNS.len()];
    for (name, place) in COLUMNS.iter().zip(&mut places) {
        (*place, _) = sheet.header.filled().find(|(_, cell)| name.eq_ignore_ascii_case(cell)).ok_or_else(|| {
            Error::usage(format!("{} has no column {name}", path.display()))
                .help(format!("export table T009B with its technical names: {}", COLUMNS.join(", ")))
        })?;
    }
    let mut variants: BTreeMap<String, Vec<Stretch>> = BTreeMap::new();
    // SAP's list export draws lines of dashes.
    for row in sheet.rows.iter().filter(|row| row.filled().any(|(_, cell)| !cell.trim_matches('-').is_empty())) {
        let number = |column: usize, range: RangeInclusive<i64>| {
            let text = row.cell(places[column]);
            let reading = |mark| numbers::read(text, ColumnType::Int64, Some(mark)).ok().flatten();
            let readings =
                numbers::MARKS.into_iter().filter_map(reading).chain(text.is_empty().then_some(Cell::Int(0)));
            let mut whole = readings.filter_map(|cell| if let Cell::Int(n) = cell { Some(n) } else { None });
            whole.find(|n| range.contains(n)).ok_or_else(|| {
                let help = format!("it must be a whole number from {} to {}", range.start(), range.end());
                sheet.blame(row, Error::usage(format!("{} is {text:?}", COLUMNS[column])).help(help))
            })
        };
        let stretch = Stretch {
            year: number(1, 0..=9999)? as i32,
            month: number(2, 1..=12)? as u32,
            day: number(3, 1..=31)? as u32,
            period: number(4, 1..=366)? as u32,
            shift: number(5, -1..=1)? as i32,
        };
        variants.entry(row.cell(places[0]).to_uppercase()).or_default().push(stretch);
    }
    Ok(variants)
}

//! Folders named `key=value`, which readers take as partitions.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::axis::Axis;
use crate::error::{Error, Result};
use crate::model::Relation;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// Together they stay within the 255 bytes of a file name.
const LONGEST_KEY: usize = 64;
const LONGEST_VALUE: usize = 180;

/// Names the folder levels of each split. A key is never a column's name, or readers would take
/// that column's values from the folder.
pub(super) fn name_levels(axes: &mut [Axis], relation: &Relation) -> Result<()> {
    let mut taken: Vec<String> = relation.fields.iter().map(|field| field.name.to_lowercase()).collect();
    for axis in axes.iter_mut() {
        let slot = axis.slot(0);
        for field in slot.slice.fields.iter().take(slot.partition.len()) {
            let plain: String = field
                .chars()
                .map(|char| if char.is_ascii_alphanumeric() { char } else { '_' })
                .take(LONGEST_KEY)
                .collect();
            // pyarrow passes over a folder whose name begins with an underscore.
            let mut key = format!("{plain}_{}", axis.unit).trim_start_matches('_').to_owned();
            while taken.contains(&key.to_lowercase()) {
                key.push('_');
            }
            taken.push(key.to_lowercase());
            axis.levels.push(key);
        }
    }
    if axes.iter().all(|axis| axis.levels.is_empty()) {
        return Err(Error::usage("--layout hive needs portions that are periods or values")
            .help("add a time, fiscal, csv or auto split"));
    }
    Ok(())
}

/// With its slash.
pub(super) fn folder(key: &str, value: Option<&str>) -> String {
    let Some(value) = value else { return format!("{key}={NULL}/") };
    // DuckDB takes these words for NULL, unless a letter is encoded.
    if value.eq_ignore_ascii_case("null") || value == NULL {
        return format!("{key}=%{:02X}{}/", value.as_bytes()[0], &value[1..]);
    }
    let mut encoded = String::new();
    for char in value.chars() {
        let piece = utf8_percent_encode(char.encode_utf8(&mut [0; 4]), ENCODED).to_string();
        if encoded.len() + piece.len() > LONGEST_VALUE {
            break;
        }
        encoded += &piece;
    }
    format!("{key}={encoded}/")
}

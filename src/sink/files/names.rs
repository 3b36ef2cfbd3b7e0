//! The names in an output folder.

use crate::job::{Compression, Format, Target};
use crate::model::PortionId;

pub(super) const MANIFEST: &str = "_manifest.json";
pub(super) const SUCCESS: &str = "_SUCCESS";

/// The numbers make a name unique, so the label only has to be harmless.
pub(super) fn part(portion: PortionId, number: u32, label: &str, target: &Target) -> String {
    const LONGEST_LABEL: usize = 80;
    // A letter for each digit past four keeps 10000 sorting after 9999.
    let overflow = ["", "a", "b", "c", "d", "e", "f"][number.max(1000).ilog10() as usize - 3];
    let harmless = |char: char| if char.is_ascii_alphanumeric() || char == '-' { char } else { '_' };
    let (folders, label) = split(label);
    let label: String = label.chars().take(LONGEST_LABEL).map(harmless).collect();
    let dash = if label.is_empty() { "" } else { "-" };
    format!("{folders}part-{portion:07}-{overflow}{number:04}{dash}{label}.{}", extension(target))
}

/// The portion and package that a name would stand for.
pub(super) fn parse_part(name: &str) -> Option<(PortionId, u32)> {
    let mut pieces = split(name).1.strip_prefix("part-")?.split(['-', '.']);
    Some((pieces.next()?.parse().ok()?, pieces.next()?.trim_start_matches(char::is_alphabetic).parse().ok()?))
}

/// A path's folders with their last slash, and its file name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// Hidden from pyarrow by its dot, and from DuckDB's globs by its ending. It is at the top, so that
/// a folder only appears with its first file.
pub(super) fn temporary(name: &str) -> String {
    format!(".{}.tmp", split(name).1)
}

/// The name that a temporary file would be published under.
pub(super) fn published(temporary: &str) -> Option<&str> {
    temporary.strip_prefix('.')?.strip_suffix(".tmp")
}

fn extension(target: &Target) -> String {
    let format = match target.format {
        Format::Parquet => return "parquet".to_owned(),
        Format::Csv => "csv",
        Format::Tsv => "tsv",
        Format::Jsonl => "jsonl",
    };
    match target.compression() {
        Compression::Gzip => format!("{format}.gz"),
        Compression::Zstd => format!("{format}.zst"),
        Compression::Snappy | Compression::None => format.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_sort_in_plan_order_and_parse_back() {
        let numbers = [(1, 1), (1, 9999), (1, 10_000), (1, 99_999), (1, 100_000), (2, 1), (1_000_000, u32::MAX)];
        let names = numbers.map(|(portion, number)| part(portion, number, "..\\x y", &Target::default()));
        assert!(names.is_sorted());
        assert_eq!(names[0], "part-0000001-0001-___x_y.parquet");
        assert_eq!(names.map(|name| parse_part(&name).unwrap()), numbers);
    }
}

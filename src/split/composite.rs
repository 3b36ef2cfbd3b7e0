//! The product of the splits.

use super::axis::Axis;
use crate::error::{Error, Result};
use crate::model::Portion;
use crate::model::words::number;

pub(super) const MOST_PORTIONS: u64 = 1_000_000;

pub(super) fn too_many(what: impl std::fmt::Display) -> Error {
    Error::usage(format!("the plan would have over {} portions: {what}", number(MOST_PORTIONS)))
        .help("use larger portions, or fewer splits")
}

pub(super) fn check_size(axes: &[Axis]) -> Result<()> {
    if axes.iter().fold(1_u64, |product, axis| product.saturating_mul(axis.slots() as u64)) <= MOST_PORTIONS {
        return Ok(());
    }
    let factors: Vec<String> =
        axes.iter().map(|axis| format!("{} by {}", number(axis.slots() as u64), axis.title)).collect();
    Err(too_many(factors.join(" times ")))
}

/// The first axis is the outermost. Estimates take the splits to be independent.
pub(super) fn product(axes: &[Axis], all_rows: Option<u64>) -> impl Iterator<Item = Portion> {
    let total: usize = axes.iter().map(Axis::slots).product();
    (0..total).map(move |index| {
        let (mut slices, mut labels, mut names) = (Vec::new(), Vec::new(), Vec::new());
        let (mut stride, mut share) = (total, 1.0);
        for axis in axes {
            stride /= axis.slots();
            let place = index / stride % axis.slots();
            let slot = axis.slot(place);
            share *= axis.rows(place) as f64 / all_rows.unwrap_or(0).max(1) as f64;
            names.extend(slot.names_files.then(|| slot.label.clone()));
            labels.push(slot.label);
            slices.push(slot.slice);
        }
        Portion {
            id: index as u32 + 1,
            label: if labels.is_empty() { "all rows".to_owned() } else { labels.join(" / ") },
            name: names.join("-"),
            slices,
            estimated_rows: all_rows.map(|rows| (rows as f64 * share).round() as u64),
        }
    })
}

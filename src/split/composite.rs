//! The product of the splits.

use super::axis::{Axis, Cuts, Factor};
use super::hive;
use crate::error::{Error, Result};
use crate::model::words::{count, number};
use crate::model::{Plan, Portion, Slice, SubPortion};

pub(super) const MOST_PORTIONS: u64 = 1_000_000;

pub(super) fn too_many(what: impl std::fmt::Display) -> Error {
    too_many_of("portions", what)
}

pub(super) fn too_many_of(parts: &str, what: impl std::fmt::Display) -> Error {
    Error::usage(format!("the plan would have over {} {parts}: {what}", number(MOST_PORTIONS)))
        .help("use larger portions, or fewer splits")
}

/// Ends the planning of a `rows` split as soon as it alone is too large.
pub(super) fn check_cuts(cuts: &Cuts, limit: u64) -> Result<()> {
    if (cuts.len() as u64) < MOST_PORTIONS {
        Ok(())
    } else {
        Err(too_many(format!("{} in each is too few", count(limit, "row"))))
    }
}

pub(super) fn check_size(axes: &[Axis]) -> Result<()> {
    let factors_of = |axis: &Axis| {
        if axis.factors.is_empty() { vec![(axis.title.clone(), axis.slots() as u64)] } else { axis.factors.clone() }
    };
    let factors: Vec<(String, u64)> = axes.iter().flat_map(factors_of).collect();
    if factors.iter().fold(1_u64, |product, (_, size)| product.saturating_mul(*size)) <= MOST_PORTIONS {
        return Ok(());
    }
    let parts = if axes.iter().all(|axis| axis.factors.is_empty()) { "portions" } else { "sub-portions" };
    Err(too_many_of(
        parts,
        factors.iter().map(|(title, size)| format!("{} by {title}", number(*size))).collect::<Vec<_>>().join(" times "),
    ))
}

/// Every combination of one entry from each factor, the first outermost.
pub(super) fn combinations(factors: &[Factor]) -> impl Iterator<Item = SubPortion> {
    let total: usize = if factors.is_empty() { 0 } else { factors.iter().map(Vec::len).product() };
    (0..total).map(move |index| {
        let mut stride = total;
        let (labels, slices): (Vec<String>, Vec<Slice>) = factors
            .iter()
            .map(|factor| {
                stride /= factor.len();
                factor[index / stride % factor.len()].clone()
            })
            .unzip();
        SubPortion { number: index as u32 + 1, label: labels.join(", "), slices }
    })
}

/// The rows that an axis is taken to divide, of which others may have a part only.
fn all_rows(axes: &[Axis]) -> f64 {
    axes.iter().map(|axis| axis.rows().iter().sum::<u64>()).max().unwrap_or(0).max(1) as f64
}

/// Takes the splits to be independent.
pub(super) fn estimated_rows(axes: &[Axis]) -> Option<u64> {
    let all = all_rows(axes);
    let share: f64 = axes.iter().map(|axis| axis.rows().iter().sum::<u64>() as f64 / all).product();
    (!axes.is_empty()).then(|| (all * share).round() as u64)
}

/// Says so if one slot of a split has most of its work.
pub(super) fn unevenness(axis: &Axis) -> Option<String> {
    let (slot, most) = axis.rows().iter().enumerate().max_by_key(|(_, rows)| **rows)?;
    let share = *most as f64 / axis.rows().iter().sum::<u64>() as f64;
    let filled = axis.rows().iter().filter(|rows| **rows > 0).count();
    (filled > 1 && (share > 0.8 || share > 0.1 && share * filled as f64 > 4.0 || share > 0.6 && filled > 3)).then(|| {
        let label = axis.slot(slot).label;
        format!("the split by {} is uneven: {label:?} has {:.0}% of the rows; a further --split rows:limit=N cuts it up", axis.title, share * 100.0)
    })
}

/// The first axis is the outermost.
pub(super) fn product<'a>(axes: &'a [Axis], plan: &'a Plan) -> impl Iterator<Item = Portion> + 'a {
    let (total, all) = (axes.iter().map(Axis::slots).product::<usize>(), all_rows(axes));
    (0..total).map(move |index| {
        let (mut slices, mut labels, mut names) = (Vec::new(), Vec::new(), Vec::new());
        let mut folders = String::new();
        let (mut stride, mut share, mut factors) = (total, 1.0, Vec::new());
        for axis in axes {
            stride /= axis.slots();
            let place = index / stride % axis.slots();
            let slot = axis.slot(place);
            share *= axis.rows()[place] as f64 / all;
            folders.extend(
                axis.levels.iter().zip(&slot.partition).map(|(key, value)| hive::folder(key, value.as_deref())),
            );
            names.extend(slot.names_files.then(|| slot.label.replace('/', "_")));
            labels.push(slot.label);
            slices.push(slot.slice);
            factors.extend(axis.factors_of(place));
        }
        let mut subs: Vec<SubPortion> = combinations(&factors).collect();
        // One combination is the portion itself, unless the source must be told its value.
        if subs.len() == 1 && plan.relisted_fields().next().is_none() {
            subs.clear();
        }
        Portion {
            id: index as u32 + 1,
            label: if labels.is_empty() { "all rows".to_owned() } else { labels.join(" / ") },
            name: folders + &names.join("-"),
            slices,
            estimated_rows: plan.estimated_rows.map(|_| (all * share).round() as u64),
            subs,
            packages: 0,
        }
    })
}

//! The default split: even ranges of the key or of physical addresses.

use super::Planner;
use super::axis::{Axis, Cuts};
use crate::error::Result;
use crate::model::Value;

/// Enough to keep eight workers busy to the end, and to lose little in a crash.
const WANTED_PORTIONS: f64 = 32.0;
const LEAST_ROWS: f64 = 50_000.0;
const LEAST_BYTES: f64 = 8e6;
const MOST_BYTES: f64 = 1e9;

pub(super) fn plan(planner: &mut Planner) -> Result<Option<Axis>> {
    let Some(outline) = planner.reader.outline()? else {
        planner.remarks.push(format!(
            "{} has no indexed key, so it is one portion, which an interruption begins again; \
             to cut it, add --split auto:field=F,portions=N, or --key COLUMNS --split rows:limit=N",
            planner.relation().title
        ));
        return Ok(None);
    };
    let total: f64 = outline.marks.iter().map(|(_, rows)| rows).sum();
    let row_bytes = planner.plan.row_bytes.max(1) as f64;
    let wanted_rows =
        (total / WANTED_PORTIONS).max(LEAST_ROWS.min(LEAST_BYTES / row_bytes)).min(MOST_BYTES / row_bytes);
    let step = total / (total / wanted_rows - 1e-6).ceil().max(1.0);
    let (mut cuts, mut rows, mut passed) = (Cuts::default(), vec![0], 0.0);
    let mut next_cut = step;
    for (place, (values, mark_rows)) in outline.marks.iter().enumerate() {
        if passed > 0.0 && passed + mark_rows / 2.0 > next_cut {
            next_cut = step * ((passed / step).round() + 1.0);
            cuts.push(shortened(values, &outline.marks[place - 1].0).to_vec());
            rows.push(0);
        }
        rows[cuts.len()] += mark_rows.round() as u64;
        passed += mark_rows;
    }

    Ok(Some(Axis::ranges("the default split", &outline.fields, cuts, rows)))
}

/// A cut on fewer fields is cheaper to test for every row. It must still lie above the mark before
/// it, which without asking the source is certain only of integers.
fn shortened<'a>(mark: &'a [Value], previous: &[Value]) -> &'a [Value] {
    match mark.iter().zip(previous).position(|(own, previous)| own != previous) {
        // Where neighbours differ by little, one value may have a great many of the rows.
        Some(place) if matches!((&mark[place], &previous[place]), (Value::Int(a), Value::Int(b)) if a.abs_diff(*b) > 8) => {
            &mark[..=place]
        }
        _ => mark,
    }
}

//! The `size` split: the `rows` split, with a limit that is measured in the output's format.

use super::auto::point;
use super::axis::Axis;
use super::{Planner, packing, rows};
use crate::columnar::{Batch, Collector};
use crate::error::Result;
use crate::job::{Compression, Format, Target};
use crate::model::{Column, Cut, Field, Selection};
use crate::sink::files::Gauge;
use crate::source::{Arrangement, Listing, Read};

const SAMPLED_PLACES: usize = 6;
/// Each may take a scan of the source.
const TRIAL_PORTIONS: usize = 3;
const FIRST_GUESS_ROWS: u64 = 256;
/// Of each place. Enough for dictionaries and compression to settle.
const MOST_SAMPLED_BYTES: u64 = 6_000_000;
const SAMPLE_BATCH_BYTES: usize = 4 << 20;

pub(super) fn plan(planner: &mut Planner, target: &Target, limit: u64, field: Option<&str>) -> Result<Option<Axis>> {
    // Only plain text knows its size while it is being written.
    let is_plain = target.format != Format::Parquet && target.compression() == Compression::None;
    if is_plain && field.is_none() && planner.relation().key.is_empty() {
        planner.plan.package_bytes = Some(planner.plan.package_bytes.map_or(limit, |given| given.min(limit)));
        rows::remark_on_rolling(planner, "that size");
        return Ok(None);
    }
    let named = field.map(|field| planner.relation().find(field).map(|field| field.name.clone())).transpose()?;
    let places = match named.filter(|field| planner.relation().is_variable(field)) {
        Some(variable) => spread_values(planner, variable)?,
        None => spread_places(planner)?,
    };
    // The first round only finds out how many rows the second should look at.
    let guess = rows_that_fit(planner, target, limit, &places, FIRST_GUESS_ROWS)?;
    let mut rows = rows_that_fit(planner, target, limit, &places, guess)?;
    if let Some(field) = field {
        let places = trial_portions(planner, rows, field)?;
        if !places.is_empty() {
            rows = rows_that_fit(planner, target, limit, &places, rows)?;
        }
    }
    rows::plan(planner, rows, field)
}

/// How many rows make a file of `limit` bytes, going by about `sampled` rows from each place.
fn rows_that_fit(
    planner: &mut Planner,
    target: &Target,
    limit: u64,
    places: &[Selection],
    sampled: u64,
) -> Result<u64> {
    let sampled = sampled.min(MOST_SAMPLED_BYTES / planner.plan.row_bytes.max(1)).max(2);
    let (mut half, mut whole) = (Sample::default(), Sample::default());
    for place in places {
        half.add(planner, target, place, sampled / 2)?;
        whole.add(planner, target, place, sampled)?;
    }
    // A file costs its header and dictionaries once, and then so much for each row.
    let fewer = if whole.rows > half.rows { half } else { Sample::default() };
    let row_bytes =
        (whole.bytes.saturating_sub(fewer.bytes) as f64 / (whole.rows - fewer.rows).max(1) as f64).max(0.01);
    let fixed_bytes = (whole.bytes as f64 - row_bytes * whole.rows as f64) / places.len().max(1) as f64;
    Ok(((limit as f64 - fixed_bytes) / row_bytes).max(1.0) as u64)
}

/// Some full portions of a split on a field, whose rows compress otherwise than neighbours in the table do.
fn trial_portions(planner: &mut Planner, rows: u64, field: &str) -> Result<Vec<Selection>> {
    let notes = planner.plan.notes.len();
    let axis = packing::plan(planner, rows, field)?;
    planner.plan.notes.truncate(notes);
    let full = axis.slots() - 1;
    let slots = (0..full).step_by(full.div_ceil(TRIAL_PORTIONS).max(1));
    Ok(slots.map(|slot| planner.plan.selection.and(Selection::Within(axis.slot(slot).slice))).collect())
}

/// Where to sample: from evenly spread points onwards.
fn spread_places(planner: &mut Planner) -> Result<Vec<Selection>> {
    let outline = if planner.plan.order.is_empty() { planner.reader.outline()? } else { None };
    let selection = &planner.plan.selection;
    let mut places = vec![selection.clone()];
    if let Some(outline) = outline {
        let marks = outline.marks.iter().step_by(outline.marks.len().div_ceil(SAMPLED_PLACES).max(1)).skip(1);
        places.extend(
            marks.map(|(values, _)| {
                selection.and(Selection::between(&outline.fields, Some(Cut::before(0, values)), None))
            }),
        );
    }
    Ok(places)
}

/// Where to sample a query that must not be asked for everything: at some values of a variable.
fn spread_values(planner: &mut Planner, variable: String) -> Result<Vec<Selection>> {
    let (names, selection) = ([variable], &planner.plan.selection);
    let values = Listing::new(&names, selection, Arrangement::Distinct).fetch(planner.reader)?.concat();
    let spread = values.iter().step_by(values.len().div_ceil(SAMPLED_PLACES).max(1));
    Ok(spread.map(|value| selection.and(Selection::Within(point(&names[0], value).1))).collect())
}

#[derive(Default)]
struct Sample {
    rows: u64,
    bytes: u64,
}

impl Sample {
    /// Measures the file that the first rows of a selection would make.
    fn add(&mut self, planner: &mut Planner, target: &Target, filter: &Selection, rows: u64) -> Result<()> {
        let plan = &planner.plan;
        let fields: Vec<Field> = plan.columns.iter().map(Column::request).collect();
        let mut gauge = Gauge::new(target, &plan.columns)?;
        let mut write = |batch: Batch| {
            self.rows += batch.rows.num_rows() as u64;
            gauge.write(&batch.rows)
        };
        let mut collector = Collector::new(&plan.columns, SAMPLE_BATCH_BYTES, &mut write);
        planner
            .reader
            .read(&Read { order: &plan.order, limit: Some(rows), ..Read::new(&fields, filter) }, &mut collector)?;
        collector.flush()?;
        self.bytes += gauge.finish()?;
        Ok(())
    }
}

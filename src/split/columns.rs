//! The output's columns, and what a sample says of their types.

use super::Planner;
use crate::columnar::{Batch, Collector, batch_bytes};
use crate::error::{Error, ErrorKind, Result};
use crate::job::{Format, Job, OnMisfit};
use crate::model::{Brand, Column, ColumnType, Field, Relation, Selection, Slice, Value};
use crate::source::{Arrangement, Listing, Read};

const SAMPLED_ROWS: u64 = 2000;
const MOST_SAMPLED_REQUESTS: usize = 1000;
const SAMPLE_BATCH_BYTES: usize = 1 << 20;

/// Applies `--columns` and `--cast`.
pub(super) fn choose(planner: &mut Planner, job: &Job) -> Result<()> {
    let relation = planner.relation();
    let mut names = relation.find_all(&job.source.columns)?;
    if names.is_empty() {
        names = relation.fields.iter().map(|field| field.name.clone()).collect();
    }
    let cast_names = relation.find_all(&job.target.cast.keys().cloned().collect::<Vec<_>>())?;
    if let Some(name) = cast_names.iter().find(|name| !names.contains(name)) {
        return Err(Error::usage(format!("--cast names {name:?}, which is not written")).help("add it to --columns"));
    }

    planner.plan.columns.clear();
    for name in names {
        let mut field = planner.relation().field(&name)?.clone();
        let cast =
            cast_names.iter().zip(job.target.cast.values()).find(|(cast, _)| **cast == name).map(|(_, kind)| *kind);
        let is_plain = cast.is_none() && job.target.on_misfit == OnMisfit::Text;
        let as_text = is_plain && keeps_stored_text(planner, &field, job.target.format);
        if is_plain && planner.relation().engine == Brand::Sqlite && job.target.is_sqlite_table() {
            field.kind = ColumnType::Any;
        }
        planner.plan.columns.push(Column { field, cast, as_text });
    }
    Ok(())
}

/// Where a type is only a convention and the format has none, reading a value as that type could
/// only change its spelling.
fn keeps_stored_text(planner: &Planner, field: &Field, format: Format) -> bool {
    use ColumnType::*;
    let is_temporal = matches!(field.kind, Date | Time | Timestamp | Instant);
    matches!(field.kind, List(_)) && format.is_untyped()
        || planner.relation().loosely_typed
            && match format {
                Format::Parquet => false,
                Format::Jsonl => is_temporal,
                Format::Csv | Format::Tsv => is_temporal || field.kind == Bool || field.untyped,
            }
}

/// Gives a type to each field that has none. Of a source that is read by request, only the
/// variables can be sampled before there is a plan.
pub(super) fn infer_types(planner: &mut Planner) -> Result<()> {
    let Relation { fields, hidden, by_request, .. } = planner.relation();
    let untyped = fields.iter().chain(hidden).filter(|field| field.untyped).map(|field| field.name.clone());
    let samples: Vec<Vec<String>> = match by_request {
        true => untyped.filter(|name| planner.relation().is_variable(name)).map(|name| vec![name]).collect(),
        false => vec![untyped.collect()],
    };
    for names in samples {
        match infer_from(planner, &names, &Selection::EVERYTHING) {
            // Its values can't be listed without being given, so it stays text.
            Err(error) if error.kind() == ErrorKind::Usage && planner.relation().by_request => {}
            outcome => drop(outcome?),
        }
    }
    Ok(())
}

/// Whether only running the query can tell the field's type.
pub(super) fn awaits_request(relation: &Relation, field: &Field) -> bool {
    relation.by_request && field.untyped && !relation.is_variable(&field.name)
}

/// Gives such a field its type now, for a split that has to run the query in any case.
pub(super) fn infer_type_by_running(planner: &mut Planner, name: &str) -> Result<()> {
    if awaits_request(planner.relation(), planner.relation().field(name)?) {
        infer_from(planner, &[name.to_owned()], &planner.plan.selection.clone())?;
    }
    Ok(())
}

/// Gives a type to the other fields, from the first of the plan's own requests that has rows.
pub(super) fn infer_types_by_request(planner: &mut Planner, requests: impl Iterator<Item = Vec<Slice>>) -> Result<()> {
    let untyped = planner.relation().fields.iter().filter(|field| field.untyped);
    let names: Vec<String> = untyped.map(|field| field.name.clone()).collect();
    for request in requests.take(MOST_SAMPLED_REQUESTS) {
        if infer_from(planner, &names, &planner.plan.selection.and(Selection::within(&request)))? {
            break;
        }
    }
    Ok(())
}

/// Tells whether the sample had rows, or none was needed.
fn infer_from(planner: &mut Planner, names: &[String], filter: &Selection) -> Result<bool> {
    if names.is_empty() {
        return Ok(true);
    }
    let (mut kinds, mut has_rows) = (vec![None; names.len()], false);
    planner.reader.list(
        &Listing::new(names, filter, Arrangement::Unsorted).limit(SAMPLED_ROWS),
        &mut |values, _| {
            kinds.iter_mut().zip(&values).for_each(|(kind, value)| *kind = holding_both(*kind, value));
            has_rows = true;
            Ok(())
        },
    )?;
    let Relation { fields, hidden, .. } = &mut planner.plan.relation;
    for field in fields.iter_mut().chain(hidden) {
        field.kind =
            names.iter().position(|name| *name == field.name).and_then(|place| kinds[place]).unwrap_or(field.kind);
    }
    Ok(has_rows)
}

fn holding_both(so_far: Option<ColumnType>, value: &Value) -> Option<ColumnType> {
    use ColumnType::*;
    Some(match (so_far, value) {
        (_, Value::Null) => return so_far,
        (None | Some(Int64), Value::Int(_)) => Int64,
        (None | Some(Int64 | Float64), Value::Int(_) | Value::Real(_)) => Float64,
        (None | Some(Bytes), Value::Bytes(_)) => Bytes,
        _ => Text,
    })
}

/// Reads the first rows, to learn how wide a row is and to meet common misfits before any file exists.
pub(super) fn survey(planner: &mut Planner, job: &Job) -> Result<()> {
    if !planner.relation().stored {
        return Ok(());
    }
    let fields: Vec<Field> = planner.plan.columns.iter().map(Column::request).collect();
    let (mut rows, mut bytes, mut misfits) = (0, 0, vec![None; fields.len()]);
    let mut measure = |batch: Batch| {
        rows += batch.rows.num_rows();
        bytes += batch_bytes(&batch.rows);
        for misfit in batch.misfits {
            misfits[misfit.column].get_or_insert(misfit.value);
        }
        Ok(())
    };
    let mut collector = Collector::new(&planner.plan.columns, SAMPLE_BATCH_BYTES, &mut measure);
    planner
        .reader
        .read(&Read { limit: Some(SAMPLED_ROWS), ..Read::new(&fields, &planner.plan.selection) }, &mut collector)?;
    collector.flush()?;
    planner.plan.row_bytes = bytes.checked_div(rows).map_or(planner.plan.row_bytes, |width| width as u64);
    for (column, value) in planner.plan.columns.iter_mut().zip(misfits) {
        if let (Some(value), OnMisfit::Text) = (value, job.target.on_misfit) {
            planner.remarks.push(column.make_text(&value));
        }
    }
    Ok(())
}

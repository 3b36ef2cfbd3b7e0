//! The output's columns, and what a sample says of their types.

use super::Planner;
use crate::columnar::{Batch, Collector, batch_bytes};
use crate::error::{Error, Result};
use crate::job::{Format, Job, OnMisfit};
use crate::model::{Column, ColumnType, Field, Value};
use crate::source::{Arrangement, Listing, Read};

const SAMPLED_ROWS: u64 = 2000;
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

    for name in names {
        let field = planner.relation().field(&name)?.clone();
        let cast =
            cast_names.iter().zip(job.target.cast.values()).find(|(cast, _)| **cast == name).map(|(_, kind)| *kind);
        let as_text = cast.is_none()
            && job.target.on_misfit == OnMisfit::Text
            && keeps_stored_text(planner, &field, job.target.format);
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

/// Gives a type to each field that has none.
pub(super) fn infer_types(planner: &mut Planner) -> Result<()> {
    let untyped = planner.relation().fields.iter().filter(|field| field.untyped);
    let names: Vec<String> = untyped.map(|field| field.name.clone()).collect();
    if names.is_empty() {
        return Ok(());
    }
    let mut kinds = vec![None; names.len()];
    let sample = Listing::new(&names, &planner.plan.selection, Arrangement::Unsorted).limit(SAMPLED_ROWS);
    planner.reader.list(&sample, &mut |values, _| {
        for (kind, value) in kinds.iter_mut().zip(&values) {
            *kind = holding_both(*kind, value);
        }
        Ok(())
    })?;
    for (field, kind) in planner.plan.relation.fields.iter_mut().filter(|field| field.untyped).zip(kinds) {
        field.kind = kind.unwrap_or(ColumnType::Text);
    }
    Ok(())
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

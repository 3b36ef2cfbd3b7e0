//! Making sure that a target's column takes each value unchanged. Servers round and trim some silently.

use arrow_array::{Array, ArrayRef};

use super::limit::Limit;
use crate::columnar::{View, convert};
use crate::error::{Error, Result};
use crate::model::words::shortened;
use crate::model::{Brand, Column, ColumnType, Field, Plan};

/// The way from a column of the plan into a field of the target.
pub(super) struct Fit {
    field: Field,
    converts: bool,
    limit: Option<Limit>,
    refuses_nul: bool,
}

impl Fit {
    pub fn new(column: &Column, field: &Field, engine: Brand, is_own_engine: bool) -> Self {
        let is_copy = is_own_engine && column.cast.is_none() && column.field.definition == field.definition;
        Self {
            field: field.clone(),
            converts: !is_copy && !reads_as_it_is(column, field, engine, is_own_engine),
            limit: if is_copy { None } else { Limit::of(field, engine, &column.field) },
            refuses_nul: engine == Brand::Postgres && field.kind == ColumnType::Text && !is_copy,
        }
    }

    pub fn apply(&self, values: &ArrayRef) -> Result<ArrayRef> {
        let refuse = |value: String| refusal(&self.field, &value);
        if !self.field.nullable && values.null_count() > 0 {
            return Err(Error::permanent(format!("column {:?} of the target can't hold NULL", self.field.name))
                .help("allow NULL there, or leave such rows out"));
        }
        let values = if self.converts { convert(values, self.field.kind).map_err(refuse)? } else { values.clone() };
        let has_nul = self.refuses_nul && View::new(&values).joined().is_some_and(|text| text.contains(&0));
        let limit = if has_nul { Some(&Limit::NoNul) } else { self.limit.as_ref() };
        limit.and_then(|limit| limit.first_beyond(&values)).map_or(Ok(values), |value| Err(refuse(value)))
    }
}

/// Whether the target needs no conversion to the field's type.
fn reads_as_it_is(column: &Column, field: &Field, engine: Brand, is_own_engine: bool) -> bool {
    use ColumnType::*;
    match (engine, column.kind(), field.kind) {
        (Brand::Sqlite, own, wanted) => field.untyped || own == wanted,
        // A DATETIME is where MySQL keeps a moment beyond 2038, in UTC.
        (Brand::Mysql, Instant, Timestamp) => true,
        // A server reads its own text of a misfit, such as `infinity` or `0000-00-00`.
        (_, Text, Date | Time | Timestamp | Instant | List(_)) => is_own_engine && column.field.kind == field.kind,
        (_, own, wanted) => own == wanted,
    }
}

pub(super) fn refusal(field: &Field, value: &str) -> Error {
    let Field { name, definition, kind, .. } = field;
    let cast = if *kind == ColumnType::Bytes || value.contains('\0') { "bytes" } else { "text" };
    Error::permanent(format!(
        "column {name:?} of the target ({definition}) would cut, round or reject the value {:?}",
        shortened(value, 60)
    ))
    .help(format!("widen the column, or have a new table made with --cast {name}={cast}"))
}

/// Refuses types between which no value but NULL converts, or whose losses can't be told beforehand.
pub(super) fn check_types(column: &Column, plan: &Plan, field: &Field) -> Result<()> {
    use ColumnType::*;
    let family = |kind| match kind {
        Text | Any | Bytes | List(_) => None,
        Date | Timestamp | Instant => Some("dates"),
        Time => Some("times"),
        _ => Some("numbers"),
    };
    let refuse = |own: &str, wanted: &str| {
        Err(Error::usage(format!("column {:?} holds {own} in the source, but {wanted} in the target", field.name))
            .help("convert it with --query, or load into another table"))
    };
    // PostgreSQL's `interval year` and its kin drop the smaller units.
    if field.printed && field.declared.starts_with("interval ") && field.declared != column.field.declared {
        return refuse(&column.field.declared, &field.declared);
    }
    // Between SQLite files values travel in their own kinds, but the column still says what they are.
    let own = if column.kind() == Any { plan.relation.field(&column.field.name)?.kind } else { column.kind() };
    match (family(own), family(field.kind)) {
        (Some(own), Some(wanted)) if own != wanted && !field.untyped => refuse(own, wanted),
        _ => Ok(()),
    }
}

//! A column as another type.

use arrow_array::ArrayRef;

use super::View;
use super::builder::Builder;
use crate::model::{Column, ColumnType, Field};

/// The error is the first value that the type would change.
pub(crate) fn convert(values: &ArrayRef, kind: ColumnType) -> Result<ArrayRef, String> {
    let (view, mut builder) =
        (View::new(values), Builder::new(&Column { cast: Some(kind), ..Column::of(Field::new("", kind)) }));
    (0..values.len()).for_each(|row| builder.push(row, view.cell(row)));
    let (converted, misfits) = builder.finish(values.len());
    misfits.into_iter().next().map_or(Ok(converted), |(_, value)| Err(value))
}

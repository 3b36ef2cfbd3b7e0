//! Reading portions from a source, one or several to a statement.

mod bundle;
mod identity;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;

pub(crate) use bundle::Bundles;
pub(crate) use identity::identity_columns;

use crate::columnar::{Batch, Collector, Misfit};
use crate::error::Result;
use crate::model::{Column, ColumnType, Field, Plan, Portion, Routing, Selection, Slice};
use crate::source::{Read, Reader};

/// What to read of each portion.
#[derive(Clone)]
pub(crate) struct Scan {
    pub columns: Vec<Column>,
    pub selection: Selection,
    pub order: Vec<String>,
    pub batch_bytes: usize,
    pub batch_rows: usize,
}

/// Some rows of a bundle.
pub(crate) struct Routed {
    pub rows: RecordBatch,
    pub misfits: Vec<Misfit>,
    /// Each row's portion, by its place in the bundle. Absent if the bundle has only one.
    places: Option<Vec<Option<u32>>>,
}

impl Routed {
    /// `None` for a row of a portion outside the bundle.
    #[inline]
    pub fn place(&self, row: usize) -> Option<usize> {
        self.places.as_ref().map_or(Some(0), |places| places[row].map(|place| place as usize))
    }
}

impl Scan {
    pub fn new(plan: &Plan, columns: Vec<Column>, worker_memory: usize) -> Self {
        let batch_bytes = (worker_memory / 16).min(4 << 20);
        Self {
            columns,
            selection: plan.selection.clone(),
            order: plan.order.clone(),
            batch_bytes,
            batch_rows: usize::MAX,
        }
    }

    /// Reads the portions with one statement.
    pub fn run(
        &self,
        reader: &mut dyn Reader,
        portions: &[impl AsRef<[Slice]>],
        each: &mut dyn FnMut(Routed) -> Result<()>,
    ) -> Result<()> {
        let routing = Routing::new(&portions.iter().map(AsRef::as_ref).collect::<Vec<&[Slice]>>());
        let tagged = !routing.taggings.is_empty();
        let mut columns = self.columns.clone();
        columns.extend(tagged.then(|| Column::of(Field::new("tag", ColumnType::Int64))));
        let mut route = |Batch { mut rows, misfits }| {
            let places = tagged.then(|| {
                let tags = rows.remove_column(self.columns.len());
                let place = |tag: Option<i64>| routing.place(tag? as u64).map(|place| place as u32);
                tags.as_primitive::<Int64Type>().iter().map(place).collect()
            });
            each(Routed { rows, misfits, places })
        };
        let mut collector = Collector::new(&columns, self.batch_bytes, &mut route).in_batches_of(self.batch_rows);
        let (fields, filter) = (self.fields(), self.selection.and(routing.filter.clone()));
        reader.read(
            &Read { taggings: &routing.taggings, order: &self.order, ..Read::new(&fields, &filter) },
            &mut collector,
        )?;
        collector.flush()
    }

    /// Reads a bundle of portions, by the same requests that extract them.
    pub fn run_portions(
        &self,
        reader: &mut dyn Reader,
        plan: &Plan,
        portions: &[Portion],
        each: &mut dyn FnMut(Routed) -> Result<()>,
    ) -> Result<()> {
        match portions {
            [only] => plan.requests(only).try_for_each(|request| self.run(reader, &[request], each)),
            _ => self.run(reader, portions, each),
        }
    }

    pub fn fields(&self) -> Vec<Field> {
        self.columns.iter().map(Column::request).collect()
    }
}

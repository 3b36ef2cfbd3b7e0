//! Telling whether a portion still has the rows that it had.

use super::{Routed, Scan};
use crate::error::Result;
use crate::job::OnMisfit;
use crate::model::{Column, Plan, Portion, Tally};
use crate::source::Reader;

/// The columns that say which row is which: the key as the source has it, or else the whole row.
pub(crate) fn identity_columns(plan: &Plan, on_misfit: OnMisfit) -> Result<Vec<Column>> {
    if plan.relation.key.is_empty() {
        return Ok(plan.columns.clone());
    }
    let column = |name: &String| {
        // A cast, or NULL for a misfit, could make two keys look alike.
        let is_faithful =
            |column: &&Column| column.field.name == *name && column.cast.is_none() && on_misfit != OnMisfit::Null;
        match plan.columns.iter().find(is_faithful) {
            Some(written) => Ok(written.clone()),
            None => Ok(Column { as_text: true, ..Column::of(plan.relation.field(name)?.clone()) }),
        }
    };
    plan.relation.key.iter().map(column).collect()
}

impl Scan {
    /// Reads a bundle of portions only to sum up the hashes of their rows.
    pub fn tally_portions(
        &self,
        reader: &mut dyn Reader,
        plan: &Plan,
        portions: &[Portion],
        hash: &mut dyn FnMut(&Routed) -> Result<Vec<u64>>,
    ) -> Result<Vec<Tally>> {
        let mut tallies = vec![Tally::default(); portions.len()];
        Self { order: Vec::new(), ..self.clone() }.run_portions(reader, plan, portions, &mut |routed| {
            for (row, hash) in hash(&routed)?.into_iter().enumerate() {
                if let Some(place) = routed.place(row) {
                    tallies[place] += Tally::of_row(hash);
                }
            }
            Ok(())
        })?;
        Ok(tallies)
    }
}

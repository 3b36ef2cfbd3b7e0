//! New values of fields that take only single ones, which no stored range can stand in for.

use std::collections::HashSet;

use super::auto::point;
use super::axis::Factor;
use super::composite::combinations;
use crate::error::Result;
use crate::model::{Interval, Plan, PortionId, Slice, SubPortion, Value};
use crate::source::{Arrangement, Listing, Reader};
use crate::state::State;

/// Lists the values again, and adds a sub-portion for each new combination. Gives how many.
pub(crate) fn add_new_values(plan: &Plan, state: &State, reader: &mut dyn Reader) -> Result<u64> {
    let mut new_values = Vec::new();
    for field in plan.relisted_fields() {
        let names = std::slice::from_ref(&field.name);
        let mut known = HashSet::new();
        for id in 1..=plan.portions() as PortionId {
            let slices = state.sub_portions(id, false)?.into_iter().flat_map(|sub| sub.slices);
            known.extend(slices.filter(|slice| slice.fields == names).map(|slice| format!("{slice:?}")));
        }
        let mut values = Listing::new(names, &plan.selection, Arrangement::Distinct).fetch(reader)?.concat();
        values.retain(|value| !known.contains(&format!("{:?}", point(&field.name, value).1)));
        new_values.extend((!values.is_empty()).then_some((&field.name, values)));
    }
    let mut added = 0;
    // All or none, since a value that one portion has counts as known to all.
    state.transaction(|_| {
        for id in (1..=plan.portions() as PortionId).filter(|_| !new_values.is_empty()) {
            let (portion, old) = (state.portion(id)?, state.sub_portions(id, false)?);
            let mut factors = factors_of(&old);
            for factor in &mut factors {
                let Some((field, values)) = new_values.iter().find(|(field, _)| factor[0].1.fields[0] == **field)
                else {
                    continue;
                };
                let run = plan
                    .splits
                    .iter()
                    .zip(&portion.slices)
                    .find(|(split, slice)| split.is_divided && slice.fields[0] == **field);
                let own = run.map_or_else(|| Ok(values.clone()), |(_, run)| within(reader, run, values))?;
                factor.extend(own.iter().map(|value| point(field, value)));
            }
            let known: HashSet<String> = old.iter().map(|sub| format!("{:?}", sub.slices)).collect();
            let new = combinations(&factors).filter(|sub| !known.contains(&format!("{:?}", sub.slices)));
            let new: Vec<SubPortion> =
                new.zip(old.len() as u32 + 1..).map(|(sub, number)| SubPortion { number, ..sub }).collect();
            added += new.len() as u64;
            state.extend_portion(id, &new)?;
        }
        Ok(added)
    })
}

/// What some sub-portions are all the combinations of.
fn factors_of(subs: &[SubPortion]) -> Vec<Factor> {
    let factor = |place: usize| {
        let mut seen = HashSet::new();
        let distinct = subs.iter().map(|sub| &sub.slices[place]).filter(|slice| seen.insert(format!("{slice:?}")));
        let label = |slice: &Slice| {
            slice.intervals[0].from.as_ref().map_or("first".to_owned(), |cut| cut.values[0].to_string())
        };
        distinct.map(|slice| (label(slice), slice.clone())).collect()
    };
    (0..subs.first().map_or(0, |sub| sub.slices.len())).map(factor).collect()
}

/// The values that lie in a portion's run, by the source's order.
fn within(reader: &mut dyn Reader, run: &Slice, values: &[Value]) -> Result<Vec<Value>> {
    let Interval { from, to } = &run.intervals[0];
    let ends = [from, to].into_iter().flatten().map(|cut| cut.values.clone());
    let ranks =
        reader.rank(&run.fields, &values.iter().map(|value| vec![value.clone()]).chain(ends).collect::<Vec<_>>())?;
    let lowest = from.as_ref().map_or(0, |_| ranks[values.len()]);
    let beyond = to.as_ref().map_or(u64::MAX, |_| ranks[ranks.len() - 1]);
    Ok(values
        .iter()
        .zip(ranks)
        .filter(|(_, rank)| (lowest..beyond).contains(rank))
        .map(|(value, _)| value.clone())
        .collect())
}

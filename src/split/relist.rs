//! New values of fields that take only single ones, which no stored range can stand in for.

use std::collections::HashSet;

use super::auto::point;
use super::axis::Factor;
use super::composite::combinations;
use crate::error::{Error, Result};
use crate::model::{Interval, Plan, PortionId, Slice, SubPortion, Value};
use crate::source::{Arrangement, Listing, Reader};
use crate::state::State;

/// Lists the values again, and adds a sub-portion for each new combination. Gives how many.
pub(crate) fn add_new_values(plan: &Plan, state: &State, reader: &mut dyn Reader) -> Result<u64> {
    if state.sub_portions(1, false)?.is_empty() {
        return check_still_empty(plan, reader).map(|()| 0);
    }
    let mut added = 0;
    for field in plan.relisted_fields() {
        let values = new_values(plan, state, reader, &field.name)?;
        if values.is_empty() {
            continue;
        }
        // All or none, since a value that one portion has counts as known to all.
        state.transaction(|_| {
            (1..=plan.portions() as PortionId).try_for_each(|id| {
                let mut slices = plan.splits.iter().zip(state.portion(id)?.slices);
                let run = slices.find(|(split, run)| split.is_divided && run.fields[0] == field.name);
                let own = run.map_or_else(|| Ok(values.clone()), |(_, run)| within(reader, &run, &values))?;
                let new = with_values(&state.sub_portions(id, false)?, &field.name, &own);
                added += new.len() as u64;
                state.extend_portion(id, &new)
            })
        })?;
    }
    Ok(added)
}

/// The fields that have values for which no sub-portion asks, each with how many.
pub(crate) fn count_new_values(plan: &Plan, state: &State, reader: &mut dyn Reader) -> Result<Vec<(String, u64)>> {
    if state.sub_portions(1, false)?.is_empty() {
        return check_still_empty(plan, reader).map(|()| Vec::new());
    }
    let mut counts = Vec::new();
    for field in plan.relisted_fields() {
        let new = new_values(plan, state, reader, &field.name)?.len() as u64;
        counts.extend((new > 0).then(|| (field.name.clone(), new)));
    }
    Ok(counts)
}

/// A field with no values left the plan with no combination that a new value could be modelled on.
fn check_still_empty(plan: &Plan, reader: &mut dyn Reader) -> Result<()> {
    for field in plan.relisted_fields() {
        let names = std::slice::from_ref(&field.name);
        if Listing::new(names, &plan.selection, Arrangement::Distinct).fetch(reader)?.is_empty() {
            return Ok(());
        }
    }
    Err(Error::usage("a variable had no values when the job was planned, and now has some").help("add --restart"))
}

/// The source says which values are new, since to it `KIWI` may be the `kiwi` that is already planned.
fn new_values(plan: &Plan, state: &State, reader: &mut dyn Reader, field: &String) -> Result<Vec<Value>> {
    let names = std::slice::from_ref(field);
    let mut known = HashSet::new();
    for id in 1..=plan.portions() as PortionId {
        let slices = state.sub_portions(id, false)?.into_iter().flat_map(|sub| sub.slices);
        known.extend(
            slices.filter(|slice| slice.fields == names).filter_map(|slice| Some(slice.intervals[0].point()?.to_vec())),
        );
    }
    let mut unknown = Listing::new(names, &plan.selection, Arrangement::Distinct).fetch(reader)?;
    unknown.retain(|value| !known.contains(value));
    if unknown.is_empty() {
        return Ok(Vec::new());
    }
    let ranks = reader.rank(names, &unknown.iter().cloned().chain(known).collect::<Vec<_>>())?;
    let taken: HashSet<&u64> = ranks[unknown.len()..].iter().collect();
    Ok(unknown.into_iter().zip(&ranks).filter(|(_, rank)| !taken.contains(rank)).flat_map(|(value, _)| value).collect())
}

/// The combinations that some more values of one field add to a portion's.
fn with_values(old: &[SubPortion], field: &str, values: &[Value]) -> Vec<SubPortion> {
    let factor = |(place, slice): (usize, &Slice)| match slice.fields == [field] {
        true => values.iter().map(|value| point(field, value)).collect(),
        false => factor_at(old, place),
    };
    let factors: Vec<Factor> = old[0].slices.iter().enumerate().map(factor).collect();
    combinations(&factors).map(|sub| SubPortion { number: old.len() as u32 + sub.number, ..sub }).collect()
}

/// The values or ranges that one field has among some sub-portions.
fn factor_at(subs: &[SubPortion], place: usize) -> Factor {
    let mut starts = HashSet::new();
    let entry = |slice: &Slice| {
        let start = slice.intervals[0].from.as_ref().map(|cut| cut.values[0].clone());
        let label = start.as_ref().map_or("lowest".to_owned(), Value::to_string);
        starts.insert(start).then(|| (label, slice.clone()))
    };
    subs.iter().map(|sub| &sub.slices[place]).filter_map(entry).collect()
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

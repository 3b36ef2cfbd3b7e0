//! The `rows` split on a field: whole values, packed while they fit.

use super::axis::{Axis, Cuts};
use super::composite::check_cuts;
use super::{Planner, followed_by_key};
use crate::error::Result;
use crate::model::words::{count, shortened};
use crate::model::{Cut, Selection, Value};
use crate::source::{Arrangement, EachValue, Listing};

pub(super) fn plan(planner: &mut Planner, limit: u64, field: &str) -> Result<Axis> {
    let field = vec![planner.relation().find(field)?.name.clone()];
    let with_key = followed_by_key(field.clone(), planner.relation());
    // Finding the keys among a variable's rows would run the whole query.
    let is_variable = planner.relation().is_variable(&field[0]);
    let can_cut_values = with_key.len() > 1 && !is_variable;
    let (mut cuts, mut rows) = (Cuts::default(), vec![0]);
    // For each cut, whether it falls among the rows of one value.
    let (mut inside_value, mut oversized) = (Vec::new(), Vec::new());
    each_value(planner, &field, &mut |value, mut left| {
        let mut is_inside = false;
        if left > limit && !can_cut_values {
            oversized.push((value[0].clone(), left));
        }
        while left > 0 {
            if rows[cuts.len()] > 0 && rows[cuts.len()] + left > limit {
                cuts.push(value.clone());
                inside_value.push(is_inside);
                rows.push(0);
                check_cuts(&cuts, limit)?;
            }
            let taken = if can_cut_values { left.min(limit) } else { left };
            rows[cuts.len()] += taken;
            (left, is_inside) = (left - taken, true);
        }
        Ok(())
    })?;
    warn(planner, &field[0], &oversized);
    if !inside_value.contains(&true) {
        return Ok(Axis::ranges(&field[0], &field, cuts, rows));
    }
    let cuts = cut_by_key(planner, &with_key, &rows, &inside_value)?;
    rows.truncate(cuts.len() + 1);
    Ok(Axis::ranges(&field[0], &with_key, cuts, rows))
}

fn each_value(planner: &mut Planner, field: &[String], each: EachValue) -> Result<()> {
    let listing = Listing::new(field, &planner.plan.selection, Arrangement::Distinct);
    if !planner.relation().by_request {
        return planner.reader.list(&listing, each);
    }
    // Such a source lists values without running its query, and so does not know their rows.
    listing.fetch(planner.reader)?.into_iter().try_for_each(|value| {
        let only = Selection::between(field, Some(Cut::before(0, &value)), Some(Cut::after(1, &value)));
        each(value, planner.reader.count(&planner.plan.selection.and(only))?)
    })
}

/// Finds the same cuts again among the sorted rows, where the key is to be had.
fn cut_by_key(planner: &mut Planner, fields: &[String], rows: &[u64], inside_value: &[bool]) -> Result<Cuts> {
    let (mut cuts, mut passed) = (Cuts::default(), 0);
    planner.reader.list(
        &Listing::new(fields, &planner.plan.selection, Arrangement::Ascending),
        &mut |mut values, _| {
            if let Some(&is_inside) = inside_value.get(cuts.len()).filter(|_| passed == rows[cuts.len()]) {
                // Were the counts outdated, a cut at a value's start could fall below the one before it.
                if !is_inside && cuts.last().is_none_or(|last| last.values[0] != values[0]) {
                    values.truncate(1);
                }
                cuts.push(values);
                passed = 0;
            }
            passed += 1;
            Ok(())
        },
    )?;
    Ok(cuts)
}

fn warn(planner: &mut Planner, field: &str, oversized: &[(Value, u64)]) {
    if let Some((value, rows)) = oversized.iter().max_by_key(|(_, rows)| rows) {
        let reason = match planner.relation().is_variable(field) {
            true => "a variable's value is never cut",
            false => "there is no key to cut it by; --key COLUMNS names one",
        };
        planner.plan.notes.push(format!(
            "{} over the limit: {field} {:?} alone has {}, and {reason}",
            count(oversized.len() as u64, "portion"),
            shortened(&value.to_string(), 40),
            count(*rows, "row")
        ));
    }
}

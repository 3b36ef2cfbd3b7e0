//! The `rows` split.

use std::collections::HashSet;

use super::axis::{Axis, Cuts};
use super::composite::check_cuts;
use super::{Planner, followed_by_key, packing};
use crate::error::Result;
use crate::model::words::count;
use crate::model::{Interval, Selection, Slice, Value};
use crate::source::{Arrangement, Listing};

/// With fewer rows to a portion, reading every key is faster than one request for each portion.
const LEAST_ROWS_TO_SKIP: u64 = 1000;
/// With more cuts, naming their values makes a long statement that leaves little out.
const MOST_NARROWED_CUTS: usize = 500;

pub(super) fn plan(planner: &mut Planner, limit: u64, field: Option<&str>) -> Result<Option<Axis>> {
    if let Some(field) = field {
        return packing::plan(planner, limit, field).map(Some);
    }
    if planner.relation().key.is_empty() {
        planner.plan.package_rows = Some(planner.plan.package_rows.map_or(limit, |given| given.min(limit)));
        remark_on_rolling(planner, &count(limit, "row"));
        return Ok(None);
    }
    let fields = followed_by_key(planner.plan.order.clone(), planner.relation());
    let (cuts, rows) = if limit >= LEAST_ROWS_TO_SKIP && is_indexed(planner, &fields)? {
        by_skipping(planner, &fields, limit)?
    } else if first_field_repeats(planner, &fields)? {
        by_narrowing(planner, &fields, limit)?
    } else {
        by_counting(planner, &fields, limit)?
    };
    Ok(Some(Axis::ranges("rows", &fields, cuts, rows)))
}

pub(super) fn remark_on_rolling(planner: &mut Planner, limit: &str) {
    let title = &planner.relation().title;
    planner.remarks.push(format!("{title} has no key, so it is read in one go and its files roll at {limit}; --key COLUMNS would make each a portion"));
}

fn is_indexed(planner: &mut Planner, fields: &[String]) -> Result<bool> {
    if !planner.relation().stored {
        return Ok(false);
    }
    // The key's index would find one value of any fields that include the key, but it does not sort by them.
    let fields = if fields == planner.relation().key { fields } else { &fields[..1] };
    let Some(values) =
        Listing::new(fields, &Selection::EVERYTHING, Arrangement::Unsorted).limit(1).fetch(planner.reader)?.pop()
    else {
        return Ok(false);
    };
    let interval = Interval::at(0, &values);
    planner.reader.is_indexed(&Slice { fields: fields.to_vec(), intervals: vec![interval] }, 100)
}

/// Has the source step through its index from each cut to the next.
fn by_skipping(planner: &mut Planner, fields: &[String], limit: u64) -> Result<(Cuts, Vec<u64>)> {
    let mut cuts = Cuts::default();
    loop {
        planner.stop.check()?;
        let onwards = planner.plan.selection.and(Selection::between(fields, cuts.last(), None));
        let next =
            Listing::new(fields, &onwards, Arrangement::Ascending).offset(limit).limit(1).fetch(planner.reader)?.pop();
        match next {
            // A declared key that repeats this often would never be passed.
            Some(values) if cuts.last().is_some_and(|last| last.values == values) => {
                return by_counting(planner, fields, limit);
            }
            Some(values) => cuts.push(values),
            None => {
                let mut rows = vec![limit; cuts.len()];
                rows.push(planner.reader.count(&onwards)?);
                return Ok((cuts, rows));
            }
        }
        check_cuts(&cuts, limit)?;
    }
}

/// Whether a table's first rows suggest that counting by the first field is much cheaper than sorting.
fn first_field_repeats(planner: &mut Planner, fields: &[String]) -> Result<bool> {
    const SAMPLED_ROWS: u64 = 10_000;
    if !planner.relation().stored || planner.relation().by_request || fields.len() == 1 {
        return Ok(false);
    }
    let values = Listing::new(&fields[..1], &Selection::EVERYTHING, Arrangement::Unsorted)
        .limit(SAMPLED_ROWS)
        .fetch(planner.reader)?
        .concat();
    Ok(values.iter().map(Value::to_string).collect::<HashSet<_>>().len() * 2 < values.len())
}

/// Counts the rows of each value of the first field, and has the source sort only those values that a cut falls in.
fn by_narrowing(planner: &mut Planner, fields: &[String], limit: u64) -> Result<(Cuts, Vec<u64>)> {
    let (first, selection) = (&fields[..1], &planner.plan.selection);
    // The values with a cut, and for each cut how many rows of those values come before it.
    let (mut intervals, mut places) = (Vec::new(), Vec::new());
    let (mut total, mut kept, mut next_cut) = (0, 0, limit);
    planner.reader.list(&Listing::new(first, selection, Arrangement::Distinct), &mut |value, rows| {
        let earlier_cuts = places.len();
        while next_cut < total + rows && places.len() <= MOST_NARROWED_CUTS {
            places.push(kept + next_cut - total);
            next_cut = next_cut.saturating_add(limit);
        }
        if places.len() > earlier_cuts {
            intervals.push(Interval::at(intervals.len(), &value));
            kept += rows;
        }
        total += rows;
        Ok(())
    })?;
    if places.len() > MOST_NARROWED_CUTS {
        return by_counting(planner, fields, limit);
    }
    let (mut cuts, mut passed) = (Cuts::default(), 0);
    if !places.is_empty() {
        let narrowed = selection.and(Selection::Within(Slice { fields: first.to_vec(), intervals }));
        planner.reader.list(&Listing::new(fields, &narrowed, Arrangement::Ascending), &mut |values, _| {
            if places.get(cuts.len()) == Some(&passed) {
                cuts.push(values);
            }
            passed += 1;
            Ok(())
        })?;
    }
    // A source with no snapshot may have changed between the two listings.
    if passed != kept {
        return by_counting(planner, fields, limit);
    }
    let mut rows = vec![limit; cuts.len()];
    rows.push(total - limit * cuts.len() as u64);
    Ok((cuts, rows))
}

/// Has the source sort the keys once, and counts them as they pass.
fn by_counting(planner: &mut Planner, fields: &[String], limit: u64) -> Result<(Cuts, Vec<u64>)> {
    let (mut cuts, mut rows) = (Cuts::default(), vec![0]);
    planner.reader.list(&Listing::new(fields, &planner.plan.selection, Arrangement::Ascending), &mut |values, _| {
        if rows[cuts.len()] == limit {
            cuts.push(values);
            rows.push(0);
        }
        rows[cuts.len()] += 1;
        check_cuts(&cuts, limit)
    })?;
    Ok((cuts, rows))
}

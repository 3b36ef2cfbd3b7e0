//! The `rows` split.

use super::axis::{Axis, Cuts};
use super::composite::check_cuts;
use super::{Planner, followed_by_key, packing};
use crate::error::Result;
use crate::model::words::count;
use crate::model::{Cut, Interval, Selection, Slice};
use crate::source::{Arrangement, Listing};

/// With fewer rows to a portion, reading every key is faster than one request for each portion.
const LEAST_ROWS_TO_SKIP: u64 = 1000;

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
    let Some(values) =
        Listing::new(fields, &Selection::EVERYTHING, Arrangement::Unsorted).limit(1).fetch(planner.reader)?.pop()
    else {
        return Ok(false);
    };
    let interval = Interval { from: Some(Cut::before(0, &values)), to: Some(Cut::after(1, &values)) };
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

//! The `auto` split: runs of one field's values, taken apart into every combination of single values.

use std::ops::Range;
use std::rc::Rc;

use super::Planner;
use super::axis::{Axis, Factor, Slot, partition};
use super::composite::{MOST_PORTIONS, too_many_of};
use crate::error::Result;
use crate::model::words::{count, shortened};
use crate::model::{Cut, Field, Interval, Slice, Value};
use crate::source::{Arrangement, Listing};

/// A field's distinct values, in the source's order.
struct Listed {
    field: Field,
    values: Vec<Value>,
    rows: Vec<u64>,
}

pub(super) fn plan(planner: &mut Planner, names: &[String], portions: u64) -> Result<Axis> {
    let mut listed = Vec::new();
    for name in planner.relation().find_all(names)? {
        listed.push(list(planner, planner.relation().field(&name)?.clone())?);
    }
    // Of equals, `max_by_key` takes the last.
    let main = (0..listed.len()).rev().max_by_key(|&place| listed[place].values.len()).unwrap_or(0);
    listed[..=main].rotate_right(1);
    let (values, title) = (listed[0].values.len(), listed[0].field.name.clone());
    let runs = (portions as usize).min(values).max(1);
    let run = move |slot: usize| {
        let start = |slot: usize| slot * (values / runs) + slot.min(values % runs);
        start(slot)..start(slot + 1)
    };
    let rows = (0..runs).map(|slot| listed[0].rows[run(slot)].iter().sum()).collect();
    let factors = listed.iter().map(|listed| (listed.field.name.clone(), listed.values.len().max(1) as u64)).collect();
    let listed = Rc::new(listed);
    let shared = listed.clone();
    let slot = move |slot: usize| {
        let (main, run) = (&shared[0], run(slot));
        let label = match &main.values[run.clone()] {
            [] => "all rows".to_owned(),
            [only] => word(only),
            [first, .., last] => format!("{}..{}", word(first), word(last)),
        };
        let partition = vec![if run.len() == 1 { partition(&main.values[run.start]) } else { Some(label.clone()) }];
        Slot { partition, names_files: run.len() == 1, slice: main.range(run.start, run.end), label }
    };
    let divide = move |slot: usize| {
        let own = |place: usize, listed: &Listed| if place == 0 { run(slot) } else { 0..listed.values.len() };
        listed.iter().enumerate().map(|(place, listed)| listed.factor(own(place, listed))).collect()
    };
    Ok(Axis::new(title, rows, slot).divided(factors, divide))
}

fn list(planner: &mut Planner, field: Field) -> Result<Listed> {
    let (mut values, mut rows) = (Vec::new(), Vec::new());
    let names = [field.name.clone()];
    planner.reader.list(
        &Listing::new(&names, &planner.plan.selection, Arrangement::Distinct),
        &mut |value, count_of_rows| {
            if values.len() as u64 == MOST_PORTIONS {
                return Err(too_many_of(
                    "sub-portions",
                    format!("{} has more than {}", field.name, count(MOST_PORTIONS, "value")),
                ));
            }
            values.extend(value);
            rows.push(count_of_rows);
            Ok(())
        },
    )?;
    Ok(Listed { field, values, rows })
}

impl Listed {
    /// Each value stands for the range up to the next, so that values which come later have a home.
    fn range(&self, start: usize, end: usize) -> Slice {
        let cut = |place: usize| {
            self.values.get(place).filter(|_| place > 0).map(|value| Cut::before(place, std::slice::from_ref(value)))
        };
        Slice { fields: vec![self.field.name.clone()], intervals: vec![Interval { from: cut(start), to: cut(end) }] }
    }

    fn factor(&self, places: Range<usize>) -> Factor {
        match (self.field.single_valued, &self.values[..]) {
            (true, values) => values[places].iter().map(|value| point(&self.field.name, value)).collect(),
            (false, []) => vec![("all rows".to_owned(), self.range(0, 0))],
            (false, values) => places.map(|place| (word(&values[place]), self.range(place, place + 1))).collect(),
        }
    }
}

/// A part of a sub-portion that is just one value.
pub(super) fn point(field: &str, value: &Value) -> (String, Slice) {
    let values = std::slice::from_ref(value);
    let interval = Interval::at(0, values);
    (word(value), Slice { fields: vec![field.to_owned()], intervals: vec![interval] })
}

fn word(value: &Value) -> String {
    shortened(&value.to_string(), 40)
}

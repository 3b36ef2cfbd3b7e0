//! What every split comes down to: slots that are disjoint intervals of some fields' order.

use crate::model::words::shortened;
use crate::model::{Cut, Interval, Slice, Value};

/// One planned split.
pub(super) struct Axis {
    /// What messages call it.
    pub title: String,
    /// What follows a field's name in the key of a folder.
    pub unit: String,
    /// The keys of its folder levels, if the layout has folders.
    pub levels: Vec<String>,
    /// The estimated rows of each slot.
    rows: Vec<u64>,
    /// Makes a slot on demand, which takes far less memory than keeping them all.
    make: Box<dyn Fn(usize) -> Slot>,
    /// The fields that divide its slots into sub-portions, each with its number of values.
    pub factors: Vec<(String, u64)>,
    divide: Box<dyn Fn(usize) -> Vec<Factor>>,
}

/// One field's single values in a slot, each with its label.
pub(super) type Factor = Vec<(String, Slice)>;

pub(super) struct Slot {
    pub slice: Slice,
    pub label: String,
    /// Whether the label is a period or a value, and so fit for a file's name.
    pub names_files: bool,
    /// Its value at each of its split's folder levels, `None` for NULL. Ranges have no levels.
    pub partition: Vec<Option<String>>,
}

impl Axis {
    pub fn new(title: impl Into<String>, rows: Vec<u64>, make: impl Fn(usize) -> Slot + 'static) -> Self {
        Self {
            title: title.into(),
            unit: "part".to_owned(),
            levels: Vec::new(),
            rows,
            make: Box::new(make),
            factors: Vec::new(),
            divide: Box::new(|_| Vec::new()),
        }
    }

    pub fn divided(self, factors: Vec<(String, u64)>, divide: impl Fn(usize) -> Vec<Factor> + 'static) -> Self {
        Self { factors, divide: Box::new(divide), ..self }
    }

    pub fn in_units(self, unit: &str) -> Self {
        Self { unit: unit.to_lowercase(), ..self }
    }

    pub fn factors_of(&self, slot: usize) -> Vec<Factor> {
        (self.divide)(slot)
    }

    /// Ranges that cover everything, the outer ones open. `rows` has one more entry than `cuts`.
    pub fn ranges(title: &str, fields: &[String], cuts: Cuts, rows: Vec<u64>) -> Self {
        let fields = fields.to_vec();
        Self::new(title, rows, move |slot| {
            let interval = cuts.interval(slot);
            let label = match (&interval.from, &interval.to) {
                (None, None) => "all rows".to_owned(),
                (None, Some(to)) => format!("before {}", tuple(&to.values)),
                (Some(from), _) => format!("from {}", tuple(&from.values)),
            };
            Slot {
                slice: Slice { fields: fields.clone(), intervals: vec![interval] },
                label,
                names_files: false,
                partition: Vec::new(),
            }
        })
    }

    pub fn slots(&self) -> usize {
        self.rows.len()
    }

    pub fn slot(&self, slot: usize) -> Slot {
        (self.make)(slot)
    }

    pub fn rows(&self) -> &[u64] {
        &self.rows
    }
}

/// Ascending cuts, each just before some values, packed end to end.
#[derive(Default)]
pub(super) struct Cuts {
    values: Vec<Value>,
    ends: Vec<u32>,
}

impl Cuts {
    pub fn push(&mut self, values: impl IntoIterator<Item = Value>) {
        self.values.extend(values);
        self.ends.push(self.values.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, rank: usize) -> Option<Cut> {
        let start = rank.checked_sub(1).map_or(Some(&0), |previous| self.ends.get(previous))?;
        Some(Cut::before(rank, &self.values[*start as usize..*self.ends.get(rank)? as usize]))
    }

    pub fn last(&self) -> Option<Cut> {
        self.get(self.len().checked_sub(1)?)
    }

    /// The interval just below the cut of that rank.
    pub fn interval(&self, rank: usize) -> Interval {
        Interval { from: rank.checked_sub(1).and_then(|previous| self.get(previous)), to: self.get(rank) }
    }
}

/// Everything that some disjoint intervals leave over.
pub(super) fn rest_of<'a>(taken: impl Iterator<Item = &'a Interval>) -> Vec<Interval> {
    let mut taken: Vec<(&Cut, &Cut)> =
        taken.filter_map(|interval| interval.from.as_ref().zip(interval.to.as_ref())).collect();
    taken.sort_by_key(|(from, _)| from.rank);
    let (mut rest, mut from) = (Vec::new(), None::<&Cut>);
    for (start, end) in taken {
        if from.is_none_or(|from| from.rank != start.rank) {
            rest.push(Interval { from: from.cloned(), to: Some(start.clone()) });
        }
        from = Some(end);
    }
    rest.push(Interval { from: from.cloned(), to: None });
    rest
}

fn tuple(values: &[Value]) -> String {
    values.iter().map(|value| shortened(&value.to_string(), 40)).collect::<Vec<_>>().join(", ")
}

/// A value as a partition's.
pub(super) fn partition(value: &Value) -> Option<String> {
    Some(value.to_string()).filter(|text| *value != Value::Null && !text.is_empty())
}

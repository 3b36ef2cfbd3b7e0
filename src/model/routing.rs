//! Reading several portions with one statement: which rows to ask for, and whose each row is.

use std::collections::HashMap;

use super::{Cut, Interval, Selection, Slice};

/// A number for each row, from where the row falls among some cuts.
#[derive(Clone, Debug)]
pub struct Tagging {
    /// The fields that the cuts are values of.
    pub fields: Vec<String>,
    /// Ascending.
    pub cuts: Vec<Cut>,
    /// The number below the first cut, then the one above each cut. Rows that the statement's
    /// filter leaves out have none.
    pub tags: Vec<Option<u64>>,
}

impl Tagging {
    /// Tags the rows of each interval. The intervals must be disjoint and ascending.
    pub(crate) fn new<'a>(fields: &[String], intervals: impl IntoIterator<Item = (&'a Interval, u64)>) -> Self {
        let mut tagging = Self { fields: fields.to_vec(), cuts: Vec::new(), tags: vec![None] };
        for (interval, tag) in intervals {
            if let Some(from) = &interval.from
                && tagging.cuts.last().is_none_or(|last| last.rank != from.rank)
            {
                tagging.cut_at(from);
            }
            tagging.tags[tagging.cuts.len()] = Some(tag);
            if let Some(to) = &interval.to {
                tagging.cut_at(to);
            }
        }
        tagging
    }

    fn cut_at(&mut self, cut: &Cut) {
        self.cuts.push(cut.clone());
        self.tags.push(None);
    }
}

/// The statement's side and the worker's side of a bundle.
pub(crate) struct Routing {
    /// Holds for all of the portions' rows. In a composite it may let in other portions' too.
    pub filter: Selection,
    /// One for each split in which the portions differ. A row's tag is their sum.
    pub taggings: Vec<Tagging>,
    places: HashMap<u64, usize, foldhash::fast::FixedState>,
}

impl Routing {
    /// `portions` holds each portion's slices, one for each split of the plan.
    pub fn new(portions: &[&[Slice]]) -> Self {
        let mut tags = vec![0; portions.len()];
        let (mut filters, mut taggings, mut stride) = (Vec::new(), Vec::new(), 1);
        for (split, Slice { fields, .. }) in portions[0].iter().enumerate() {
            let mut slot_tags = HashMap::new();
            let mut intervals = Vec::new();
            for (portion, tag) in portions.iter().zip(&mut tags) {
                let own = &portion[split].intervals;
                let next = slot_tags.len() as u64 * stride;
                *tag += *slot_tags.entry(own.first().map(start)).or_insert_with(|| {
                    intervals.extend(own.iter().map(|interval| (interval, next)));
                    next
                });
            }
            intervals.sort_by_key(|(interval, _)| start(interval));
            let joined = join(intervals.iter().map(|(interval, _)| *interval));
            filters.push(Selection::Within(Slice { fields: fields.clone(), intervals: joined }));
            if slot_tags.len() > 1 {
                taggings.push(Tagging::new(fields, intervals));
                stride *= slot_tags.len() as u64;
            }
        }
        Self { filter: Selection::all(filters), taggings, places: tags.into_iter().zip(0..).collect() }
    }

    /// The place in the bundle of the portion that a tag stands for.
    pub fn place(&self, tag: u64) -> Option<usize> {
        self.places.get(&tag).copied()
    }
}

fn start(interval: &Interval) -> Option<u32> {
    interval.from.as_ref().map(|cut| cut.rank)
}

fn join<'a>(ascending: impl Iterator<Item = &'a Interval>) -> Vec<Interval> {
    let mut joined: Vec<Interval> = Vec::new();
    for interval in ascending {
        match joined.last_mut() {
            Some(last) if last.to.as_ref().map(|cut| cut.rank) == start(interval) => last.to.clone_from(&interval.to),
            _ => joined.push(interval.clone()),
        }
    }
    joined
}

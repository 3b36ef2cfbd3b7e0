//! Which portions share a statement.

use crate::model::{Plan, PortionId};

/// Bounds the statement's length, and what a worker keeps for each portion.
const MOST_PORTIONS: usize = 4096;
/// What a crash may lose of one bundle, and what it takes in temporary space.
const WANTED_BYTES: u64 = 4_000_000_000;
/// Beyond this, more scans cost more than a crash would.
const MOST_SCANS_PER_WORKER: usize = 4;
/// Scanning this many rows in all takes a few milliseconds, so nothing needs sharing.
const FEW_ROWS: u64 = 10_000;

/// Some portions, divided into bundles.
pub(crate) struct Bundles {
    portions: Vec<(PortionId, u64)>,
    /// Where each bundle ends.
    ends: Vec<u32>,
}

impl Bundles {
    /// Portions go together if they differ only in splits that no index serves. Each comes with its
    /// estimated rows, by which the bundles are balanced.
    pub fn new(plan: &Plan, mut portions: Vec<(PortionId, u64)>, workers: usize) -> Self {
        if plan.estimated_rows.is_some_and(|rows| rows.saturating_mul(plan.portions()) <= FEW_ROWS) {
            return Self { ends: (1..=portions.len() as u32).collect(), portions };
        }
        let group = |(id, _): &(PortionId, u64)| {
            let (mut rest, mut stride, mut group) = (id - 1, 1, 0);
            for split in plan.splits.iter().rev() {
                group += if split.indexed { rest % split.slots * stride } else { 0 };
                (rest, stride) = (rest / split.slots, stride * split.slots);
            }
            group
        };
        portions.sort_by_key(group);
        let groups = || portions.chunk_by(|a, b| group(a) == group(b));
        let for_all_workers = workers.div_ceil(groups().count().max(1));
        let mut ends: Vec<u32> = Vec::new();
        for members in groups() {
            let start = ends.last().copied().unwrap_or(0);
            let bytes = members.iter().map(|(_, rows)| rows).sum::<u64>().saturating_mul(plan.row_bytes);
            let for_size = (bytes.div_ceil(WANTED_BYTES) as usize).clamp(1, MOST_SCANS_PER_WORKER * workers);
            ends.extend(divide(members, for_size.next_multiple_of(for_all_workers)).into_iter().map(|end| start + end));
        }
        Self { portions, ends }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = impl Iterator<Item = PortionId>> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts
            .zip(&self.ends)
            .map(|(start, &end)| self.portions[start as usize..end as usize].iter().map(|(id, _)| *id))
    }
}

/// The ends of about `pieces` runs with the same number of rows.
fn divide(members: &[(PortionId, u64)], pieces: usize) -> Vec<u32> {
    let weight = |(_, rows): &(PortionId, u64)| *rows as f64 + 1.0;
    let share = members.iter().map(weight).sum::<f64>() / pieces as f64;
    let (mut ends, mut passed, mut current, mut start) = (Vec::new(), 0.0, None, 0);
    for (place, member) in members.iter().enumerate() {
        let piece = ((passed + weight(member) / 2.0) / share) as usize;
        if current.replace(piece).is_some_and(|current| current != piece) || place - start == MOST_PORTIONS {
            ends.push(place as u32);
            start = place;
        }
        passed += weight(member);
    }
    ends.push(members.len() as u32);
    ends
}

//! The units of work and of output.

use std::ops::AddAssign;

use chrono::{DateTime, Utc};

use super::Slice;

/// Counts from 1, in plan order.
pub(crate) type PortionId = u32;

#[derive(Clone, Debug)]
pub(crate) struct Portion {
    pub id: PortionId,
    pub label: String,
    /// Its folders, each with a slash, then the part of the label that goes into file names: periods
    /// and values, but no ranges.
    pub name: String,
    /// One for each split.
    pub slices: Vec<Slice>,
    pub estimated_rows: Option<u64>,
    /// When planned, all of them. When run, those that are left to request one by one.
    pub subs: Vec<SubPortion>,
    /// Its packages that are published already.
    pub packages: u32,
}

/// One combination of single values inside a portion.
#[derive(Clone, Debug)]
pub(crate) struct SubPortion {
    /// Counts from 1.
    pub number: u32,
    pub label: String,
    /// One for each field. They take the place of the portion's slices that they divide.
    pub slices: Vec<Slice>,
}

impl AsRef<[Slice]> for Portion {
    fn as_ref(&self) -> &[Slice] {
        &self.slices
    }
}

/// One piece of a portion's output.
#[derive(Clone, Debug, Default)]
pub(crate) struct Package {
    pub portion: PortionId,
    /// Counts from 1.
    pub number: u32,
    /// Relative to the output folder.
    pub path: String,
    pub rows: u64,
    pub bytes: u64,
    pub hash: String,
    /// Of the rows' keys, where rows can move between portions.
    pub checksum: Checksum,
}

/// A portion's output, written but not yet published.
#[derive(Debug)]
pub(crate) struct Delivery {
    pub portion: PortionId,
    pub packages: Vec<Package>,
    /// For a checkpoint, the last sub-portion that the packages hold. Otherwise the portion is done.
    pub through: Option<u32>,
    pub snapshot: Snapshot,
    pub nulled_misfits: u64,
    pub at: DateTime<Utc>,
}

/// The sum of some rows' hashes: order does not matter, and duplicates do not cancel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Checksum(pub u64);

impl AddAssign for Checksum {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}

/// A number of rows, and their checksum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub rows: u64,
    pub checksum: Checksum,
}

impl Tally {
    pub fn of_row(hash: u64) -> Self {
        Self { rows: 1, checksum: Checksum(hash) }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.checksum += other.checksum;
    }
}

/// Names one state of a source. Reads with the same snapshot saw the same rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Snapshot(pub(crate) i64);

impl Snapshot {
    /// That of a source which has none. Nothing is rechecked, and the job's rows are held against
    /// the source's own count at the end.
    pub const UNTRACKED: Self = Self(0);

    /// Of a portion whose parts were read in several, and which is therefore right in none that is known.
    pub(crate) const MIXED: Self = Self(-1);

    /// A snapshot that equals no other.
    pub fn unique() -> Self {
        Self::proven_by(uuid::Uuid::new_v4().to_string())
    }

    /// A snapshot that equals every other with the same proof, which any write must change.
    pub fn proven_by(proof: impl AsRef<[u8]>) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(proof.as_ref()) as i64)
    }
}

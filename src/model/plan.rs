use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Column, Field, Portion, Relation, Selection, Slice};

/// What planning settles, beside the portions themselves.
///
/// It is stored, and later versions read it. So a field that is added here or in any of its parts must
/// have a default that means what was done before.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Plan {
    /// As it was when planned, with the types that a sample decided.
    pub relation: Relation,
    pub columns: Vec<Column>,
    /// The user's selection, which every portion is ANDed with.
    #[serde(skip)]
    pub selection: Selection,
    pub order: Vec<String>,
    /// The first is the outermost.
    pub splits: Vec<SplitShape>,
    /// The fields that sub-portions are combinations of, if each is a request of its own.
    pub requested_fields: Vec<String>,
    pub package_rows: Option<u64>,
    pub package_bytes: Option<u64>,
    /// Whether a change in the source can move a row from one portion to another.
    pub rows_can_move: bool,
    pub estimated_rows: Option<u64>,
    /// The width of a row in memory, from a sample.
    pub row_bytes: u64,
    /// The files that the splits were read from, each with a hash of its bytes.
    pub files: Vec<(PathBuf, u64)>,
    /// What every summary of the job repeats, such as that a window leaves rows out.
    pub notes: Vec<String>,
}

/// What scheduling needs to know of one split.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SplitShape {
    pub slots: u32,
    /// Whether the source finds one slot's rows without reading the others'.
    pub indexed: bool,
    /// Whether sub-portions divide its slots.
    pub is_divided: bool,
}

impl Plan {
    /// The fields whose values are listed again on each run.
    pub fn relisted_fields(&self) -> impl Iterator<Item = &Field> {
        self.relation.fields.iter().filter(|field| field.single_valued && self.requested_fields.contains(&field.name))
    }

    /// The slices of each request that reads a portion.
    pub fn requests<'a>(&'a self, portion: &'a Portion) -> impl Iterator<Item = Vec<Slice>> + 'a {
        let undivided =
            || self.splits.iter().zip(&portion.slices).filter(|(split, _)| !split.is_divided).map(|(_, slice)| slice);
        let by_sub = portion.subs.iter().map(move |sub| undivided().chain(&sub.slices).cloned().collect());
        let needs_values = self.relisted_fields().next().is_some();
        by_sub.chain((portion.subs.is_empty() && !needs_values).then(|| portion.slices.clone()))
    }

    pub fn portions(&self) -> u64 {
        self.splits.iter().map(|split| u64::from(split.slots)).product()
    }
}

//! What the coordinator and the workers say to each other.

use chrono::{DateTime, Utc};

use crate::error::Error;
use crate::model::{Delivery, Portion, PortionId, Snapshot, Tally};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Extract,
    /// Only sum up the rows, to compare them with what was extracted.
    Recheck,
}

/// Portions that are read with one statement.
pub(super) struct Bundle {
    pub purpose: Purpose,
    pub portions: Vec<Portion>,
}

pub(super) enum Report {
    Started {
        portions: Vec<PortionId>,
        worker: usize,
        at: DateTime<Utc>,
    },
    Delivered(Delivery),
    Rechecked {
        portion: PortionId,
        tally: Tally,
        snapshot: Snapshot,
    },
    Failed {
        portions: Vec<PortionId>,
        error: Error,
        is_last: bool,
        at: DateTime<Utc>,
    },
    /// A column must become text before the bundle can go on.
    Misfit {
        column: usize,
        value: String,
    },
    /// The target's ledger has a package whose commit was never confirmed.
    AlreadyCommitted,
    /// The server has no room for this worker, which leaves the bundle to the others.
    Returned {
        bundle: Bundle,
        error: Error,
    },
    /// Nothing more will be said about a bundle.
    Finished,
}

//! The portions that have failed at some time.

use std::collections::BTreeMap;

use apportion::{Attempt, History};

pub struct Trouble<'a> {
    /// The last attempt that failed.
    pub last: &'a Attempt,
    pub failed_attempts: u64,
    /// Whether a later one succeeded.
    pub is_mended: bool,
}

/// By portion.
pub fn troubles(history: &History) -> BTreeMap<u32, Trouble<'_>> {
    let mut attempts: Vec<&Attempt> = history.attempts.iter().collect();
    attempts.sort_by_key(|attempt| (attempt.run, attempt.number));
    let mut troubles = BTreeMap::<u32, Trouble>::new();
    for attempt in attempts {
        if attempt.error.is_some() {
            let failed_attempts = troubles.get(&attempt.portion).map_or(0, |earlier| earlier.failed_attempts) + 1;
            troubles.insert(attempt.portion, Trouble { last: attempt, failed_attempts, is_mended: false });
        } else if attempt.outcome.as_deref() == Some("done") {
            troubles.entry(attempt.portion).and_modify(|trouble| trouble.is_mended = true);
        }
    }
    troubles
}

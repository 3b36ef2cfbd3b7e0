//! A limit on the rows that all workers together read in a second.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::stop::Stop;

/// How much unused time may be made up for, so that a pause is not followed by a burst.
const CREDIT: Duration = Duration::from_millis(100);

pub(super) struct Throttle {
    rows_per_second: f64,
    /// When the rows so far are paid for.
    paid_until: Mutex<Instant>,
}

impl Throttle {
    pub fn new(rows_per_second: u64) -> Self {
        Self { rows_per_second: rows_per_second as f64, paid_until: Mutex::new(Instant::now()) }
    }

    /// Waits until some more rows are within the limit.
    pub fn admit(&self, rows: usize, stop: &Stop) -> Result<()> {
        let now = Instant::now();
        let mut paid_until = self.paid_until.lock().unwrap_or_else(PoisonError::into_inner);
        *paid_until = now.checked_sub(CREDIT).unwrap_or(now).max(*paid_until)
            + Duration::from_secs_f64(rows as f64 / self.rows_per_second);
        let wait = paid_until.saturating_duration_since(now);
        drop(paid_until);
        stop.sleep(wait)
    }
}

//! The figures of the progress display.

use std::time::Instant;

use crate::model::{Delivery, PortionId, Progress};

#[derive(Default)]
pub(super) struct Meter {
    began: Option<Instant>,
    /// As the pass began, but for `done`.
    progress: Progress,
    /// The estimated rows of what was pending then, by id.
    estimates: Vec<(PortionId, u64)>,
    estimated_rows_left: u64,
    delivered_rows: u64,
}

impl Meter {
    pub fn new(progress: Progress, pending: Vec<(PortionId, u64)>) -> Self {
        Self {
            began: Some(Instant::now()),
            progress,
            estimated_rows_left: pending.iter().map(|(_, rows)| rows).sum(),
            estimates: pending,
            delivered_rows: 0,
        }
    }

    pub fn count(&mut self, delivery: &Delivery) {
        self.delivered_rows += delivery.packages.iter().map(|package| package.rows).sum::<u64>();
        if delivery.through.is_some() {
            return;
        }
        self.progress.done += 1;
        if let Ok(place) = self.estimates.binary_search_by_key(&delivery.portion, |(id, _)| *id) {
            self.estimated_rows_left -= self.estimates[place].1;
        }
    }

    pub fn progress(&self, rows_read: u64) -> Progress {
        let Progress { portions, done, rows: earlier_rows, .. } = self.progress;
        let seconds = self.began.map_or(0.0, |began| began.elapsed().as_secs_f64());
        let rows_per_second = rows_read as f64 / seconds.max(0.001);
        let rows = earlier_rows + rows_read;
        let rows_left = (self.estimated_rows_left + self.delivered_rows).saturating_sub(rows_read) as f64;
        let fraction = if rows_left > 0.0 {
            rows as f64 / (rows as f64 + rows_left)
        } else {
            done as f64 / portions.max(1) as f64
        };
        let seconds_left =
            (rows_left > 0.0 && rows_read > 0 && seconds > 0.5).then(|| (rows_left / rows_per_second).ceil() as u64);
        Progress { portions, done, rows, rows_per_second, fraction, seconds_left }
    }
}

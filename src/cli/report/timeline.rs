//! Which worker had which portion, and when.

use std::collections::HashMap;

use apportion::words::{count, shortened};
use apportion::{Attempt, History, Run};

use super::charts::{LEFT, WIDTH, bar, figure, label};
use super::duration;

const TOP: f64 = 20.0;
const LANE: f64 = 26.0;
/// Attempts that would be narrower are drawn as one.
const NARROWEST: f64 = 2.0;

/// Time at work: the runs end to end.
pub struct Clock {
    pub total: f64,
    /// For each run, what turns a moment into time at work, and when it ended.
    runs: HashMap<u32, (f64, f64)>,
}

impl Clock {
    pub fn new(runs: &[Run]) -> Self {
        let mut clock = Self { total: 0.0, runs: HashMap::new() };
        for run in runs {
            clock.runs.insert(run.id, (clock.total - run.start, run.end));
            clock.total += (run.end - run.start).max(0.001);
        }
        Self { total: clock.total.max(0.001), ..clock }
    }

    /// An attempt's start and end, from 0 to 1.
    pub fn span(&self, attempt: &Attempt) -> (f64, f64) {
        let run_end = self.runs.get(&attempt.run).map_or(attempt.start, |(_, end)| *end);
        (self.share(attempt.run, attempt.start), self.share(attempt.run, attempt.end.unwrap_or(run_end)))
    }

    fn share(&self, run: u32, moment: f64) -> f64 {
        ((moment + self.runs.get(&run).map_or(0.0, |(shift, _)| *shift)) / self.total).clamp(0.0, 1.0)
    }

    /// The labels under a chart.
    pub fn axis(&self, y: f64) -> String {
        [(0.0, "start"), (0.5, "middle"), (1.0, "end")]
            .iter()
            .map(|(share, anchor)| label(x(*share), y, anchor, &duration(self.total * share)))
            .collect()
    }
}

fn x(share: f64) -> f64 {
    LEFT + share * WIDTH
}

pub fn draw(history: &History, clock: &Clock) -> String {
    let workers = history.runs.iter().map(|run| run.workers).max().unwrap_or(1);
    let lane = |worker: u32| TOP + f64::from(worker - 1) * LANE;
    let mut shapes: String = (1..=workers)
        .map(|worker| label(LEFT - 8.0, lane(worker) + 15.0, "end", &format!("worker {worker}")))
        .collect();
    // They go on top, where no wider neighbour can hide them.
    let mut failures = String::new();
    for mut attempts in history.attempts.chunk_by(|a, b| (a.run, a.worker) == (b.run, b.worker)) {
        // The portions of a bundle begin together, and are drawn in the order in which they ended.
        let mut drawn_to = 0.0_f64;
        while let Some(first) = attempts.first() {
            let left = x(clock.span(first).0).max(drawn_to);
            let is_close =
                |attempt: &&Attempt| attempt.outcome == first.outcome && x(clock.span(attempt).1) - left < NARROWEST;
            let (together, rest) = attempts.split_at(attempts.iter().take_while(is_close).count().max(1));
            drawn_to = x(clock.span(&together[together.len() - 1]).1).max(left);
            let place = [left, lane(first.worker), (drawn_to - left).max(1.0), LANE - 5.0];
            let layer = if first.error.is_some() { &mut failures } else { &mut shapes };
            *layer += &bar(first.outcome.as_deref().unwrap_or("interrupted"), place, &describe(history, together));
            attempts = rest;
        }
    }
    shapes += &failures;
    let (bottom, mut labelled_to) = (lane(workers + 1), 0.0);
    for run in &history.runs {
        let left = x(clock.share(run.id, run.start));
        shapes += &format!("<line x1=\"{left:.1}\" x2=\"{left:.1}\" y1=\"4\" y2=\"{bottom}\"/>");
        if left > labelled_to {
            shapes += &label(left + 4.0, 13.0, "start", &format!("run {}", run.id));
            labelled_to = left + 50.0;
        }
    }
    figure("Portions by worker over time", bottom + 22.0, &(shapes + &clock.axis(bottom + 14.0)))
}

fn describe(history: &History, attempts: &[Attempt]) -> String {
    let Attempt { portion, start, end, outcome, error, .. } = &attempts[0];
    let (label, rows) = history.portions.get(*portion as usize - 1).cloned().unwrap_or_default();
    let others = if attempts.len() > 1 { format!(", and {} more", attempts.len() - 1) } else { String::new() };
    let result = match (outcome.as_deref(), end) {
        (Some("done"), Some(end)) => format!("{} in {}", count(rows, "row"), duration(end - start)),
        _ => shortened(error.as_deref().unwrap_or("not finished"), 200),
    };
    format!("portion {portion} ({label}): {result}{others}")
}

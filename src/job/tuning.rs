//! How a job runs.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Count, Size, Span, is_default};
use crate::error::{Error, Result};

/// Settings that change how a job runs, but never its rows or files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tuning {
    /// Workers; by default one a core, at most 8.
    pub jobs: Option<u16>,
    /// Further tries after a passing fault; 3 by default.
    pub retries: Option<u32>,
    /// Whether other portions go on after one has failed; true by default.
    pub keep_alive: Option<bool>,
    /// The buffer budget of all workers together; 64MB a worker by default.
    pub memory: Option<Size>,
    /// The state file; by default `_apportion.db` in the output folder, or `TABLE.apportion.db` in the working one.
    pub state: Option<PathBuf>,
    /// Whether workers hold a snapshot of a server for the whole run; true by default.
    pub snapshot: Option<bool>,
    /// How long a server may be silent before it is asked whether it still works; 60s by default.
    pub stall_timeout: Option<Span>,
    /// The most rows that all workers together read in a second. It holds for one run.
    pub max_rows_per_second: Option<Count>,
    /// How long the run may take before it stops, resumably. It holds for one run.
    pub stop_after: Option<Span>,
    /// The user's word that nothing writes to the source, which spares the recheck.
    #[serde(skip_serializing_if = "is_default")]
    pub assume_unchanged: bool,
}

impl Tuning {
    const MOST_JOBS: u16 = 256;
    const LEAST_WORKER_MEMORY: u64 = 1_000_000;

    pub(crate) fn check(&self) -> Result<()> {
        if self.jobs.is_some_and(|jobs| !(1..=Self::MOST_JOBS).contains(&jobs)) {
            return Err(Error::usage("--jobs is out of range").help(format!("give 1 to {}", Self::MOST_JOBS)));
        }
        if (self.worker_memory() as u64) < Self::LEAST_WORKER_MEMORY {
            return Err(Error::usage("--memory leaves a worker less than 1MB").help("raise --memory or lower --jobs"));
        }
        Ok(())
    }

    /// Takes every setting that `newer` gives.
    pub fn update(&mut self, newer: &Self) {
        self.jobs = newer.jobs.or(self.jobs);
        self.retries = newer.retries.or(self.retries);
        self.keep_alive = newer.keep_alive.or(self.keep_alive);
        self.memory = newer.memory.or(self.memory);
        self.max_rows_per_second = newer.max_rows_per_second.or(self.max_rows_per_second);
        self.stop_after = newer.stop_after.or(self.stop_after);
        self.snapshot = newer.snapshot.or(self.snapshot);
        self.stall_timeout = newer.stall_timeout.or(self.stall_timeout);
        self.state = newer.state.clone().or(self.state.take());
        self.assume_unchanged |= newer.assume_unchanged;
    }

    pub(crate) fn workers(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from).min(8);
        self.jobs.map_or_else(cores, usize::from)
    }

    pub(crate) fn retries(&self) -> u32 {
        self.retries.unwrap_or(3)
    }

    pub(crate) fn stall_timeout(&self) -> Duration {
        self.stall_timeout.map_or(Duration::from_secs(60), |span| span.0)
    }

    pub(crate) fn keep_alive(&self) -> bool {
        self.keep_alive.unwrap_or(true)
    }

    pub(crate) fn worker_memory(&self) -> usize {
        self.memory.map_or(64_000_000, |all| all.0 as usize / self.workers())
    }
}

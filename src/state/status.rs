//! How far a job is, for people and programs.

use serde::Serialize;

use super::State;
use crate::error::Result;
use crate::model::Progress;
use crate::model::words::count;

/// Where a job stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// A process is working out the portions.
    Planning,
    /// The plan is stored, and no run has begun.
    Planned,
    /// A process is at work.
    Running,
    /// The last run was stopped or killed.
    Interrupted,
    /// The last run ended with a failure.
    Failed,
    /// Every row is in the output.
    Complete,
}

/// A job's progress. The counts are of portions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Status {
    pub state: Phase,
    pub portions: u64,
    pub pending: u64,
    pub running: u64,
    pub done: u64,
    pub failed: u64,
    /// Rows that are published.
    pub rows: u64,
    pub bytes: u64,
    pub packages: u64,
    /// The table that the job loads, if it writes no files.
    pub table: Option<String>,
    /// Of the portions, how many in a hundred are done.
    pub percent: f64,
    /// The figures of the run that is at work, where another process asks.
    pub live: Option<Progress>,
    /// What each of its workers has.
    pub workers: Vec<Busy>,
    /// The first hundred failed portions.
    pub failures: Vec<Failure>,
    /// What a reader of the output should know.
    pub notes: Vec<String>,
}

/// A worker at work.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Busy {
    /// Counts from 1.
    pub worker: u32,
    /// The first of its portions.
    pub portion: u32,
    /// That portion's label.
    pub label: String,
    /// How many portions it reads at once.
    pub portions: u32,
    /// Since it began them.
    pub seconds: u64,
}

/// A failed portion.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Failure {
    pub portion: u32,
    pub label: String,
    pub attempts: u32,
    pub error: String,
}

/// A portion as the plan has it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct PlannedPortion {
    pub id: u32,
    pub label: String,
    /// Its condition, in the source's own language.
    pub filter: String,
    pub estimated_rows: Option<u64>,
    /// The statement that would read it alone, or one for each of its first thousand sub-portions where each is a request.
    pub sql: String,
}

impl Status {
    /// Where the rows are, such as `12 files`.
    pub fn destination(&self) -> String {
        self.table.as_ref().map_or_else(|| count(self.packages, "file"), |table| format!("table {table:?}"))
    }

    /// Of a job that has no state file yet.
    pub(crate) fn blank(state: Phase) -> Self {
        let (failures, notes) = (Vec::new(), Vec::new());
        Self {
            state,
            portions: 0,
            pending: 0,
            running: 0,
            done: 0,
            failed: 0,
            rows: 0,
            bytes: 0,
            packages: 0,
            live: None,
            workers: Vec::new(),
            table: None,
            percent: 0.0,
            failures,
            notes,
        }
    }
}

impl State {
    /// `live` tells whether a process is at work on the job.
    pub fn status(&self, live: bool) -> Result<Status> {
        // One snapshot, so that the figures agree while a run goes on.
        let _snapshot = self.connection.is_autocommit().then(|| self.connection.unchecked_transaction()).transpose()?;
        let Some(plan) = self.plan()? else {
            return Ok(Status::blank(if live { Phase::Planning } else { Phase::Interrupted }));
        };
        let last_run: Option<String> =
            self.one("SELECT (SELECT coalesce(outcome, 'killed') FROM run ORDER BY id DESC LIMIT 1)")?;
        let state = match last_run.as_deref() {
            _ if self.is_complete()? => Phase::Complete,
            _ if live => Phase::Running,
            None => Phase::Planned,
            Some("failed") => Phase::Failed,
            Some(_) => Phase::Interrupted,
        };
        let mut status = self.read(|db| {
            let progress = "SELECT *, (SELECT count(*) FROM package) FROM progress";
            let (portions, pending, running, done, failed, rows, bytes, percent, packages) =
                db.query_row(progress, [], |row| row.try_into())?;
            let mut failures = db.prepare("SELECT id, label, attempts, error FROM failures LIMIT min(?, 100)")?;
            let failures = failures.query_map([failed], |row| {
                row.try_into().map(|(portion, label, attempts, error)| Failure { portion, label, attempts, error })
            })?;
            let failures = failures.collect::<rusqlite::Result<_>>()?;
            Ok(Status {
                state,
                portions,
                pending,
                running,
                done,
                failed,
                rows,
                bytes,
                packages,
                table: self.job()?.target.table,
                live: None,
                workers: Vec::new(),
                percent,
                failures,
                notes: plan.notes,
            })
        })?;
        if !live {
            status.pending += std::mem::take(&mut status.running);
        } else if status.running > 0 {
            let busy = "SELECT worker, min(id), label, count(*), max(unixepoch() - unixepoch(a.started_at), 0)
                        FROM portion JOIN attempt a ON portion_id = id AND number = attempts
                        WHERE status = 'running' GROUP BY worker";
            let of_row =
                |(worker, portion, label, portions, seconds)| Busy { worker, portion, label, portions, seconds };
            status.workers = self.rows(busy, [], of_row)?;
        }
        let nulled: u64 = self.one("SELECT coalesce(sum(nulled_misfits), 0) FROM portion")?;
        if nulled > 0 {
            status
                .notes
                .push(format!("NULL was written for {} that did not fit the column's type", count(nulled, "value")));
        }
        Ok(status)
    }

    pub fn is_complete(&self) -> Result<bool> {
        self.one("SELECT completed_at IS NOT NULL FROM job")
    }
}

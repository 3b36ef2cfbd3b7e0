//! Everything that has happened to a job, to draw it.

use serde::Serialize;

use super::{State, Status};
use crate::error::Result;

/// A job's runs, portions and attempts. Times are seconds since 1970.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct History {
    /// What the job reads, such as `table "orders"`.
    pub title: String,
    /// The job as a job file, with no password.
    pub definition: String,
    /// Where it stands.
    pub status: Status,
    /// The oldest first.
    pub runs: Vec<Run>,
    /// The label and rows of each portion, in plan order.
    pub portions: Vec<(String, u64)>,
    /// By run and worker, and then in the order in which they ended.
    pub attempts: Vec<Attempt>,
}

/// One process's work on a job.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Run {
    pub id: u32,
    pub workers: u32,
    pub start: f64,
    /// For a run that was killed or goes on, its last sign of life.
    pub end: f64,
    /// `complete`, `failed`, `stopped`, `killed` or `running`.
    pub outcome: String,
}

/// One try at one portion.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Attempt {
    pub portion: u32,
    pub number: u32,
    pub run: u32,
    pub worker: u32,
    pub start: f64,
    pub end: Option<f64>,
    /// `done`, `failed` or `interrupted`; absent while it runs.
    pub outcome: Option<String>,
    pub error: Option<String>,
}

impl State {
    pub fn history(&self, live: bool) -> Result<History> {
        let _snapshot = self.connection.unchecked_transaction()?;
        let seconds = |column: &str| format!("unixepoch({column}, 'subsec')");
        let (start, end) = (seconds("started_at"), seconds("finished_at"));
        let attempts: Vec<Attempt> = self.rows(
            &format!("SELECT portion_id, number, run_id, worker, {start}, {end}, outcome, error FROM attempt ORDER BY run_id, worker, started_at, finished_at"),
            [],
            |(portion, number, run, worker, start, end, outcome, error)| Attempt { portion, number, run, worker, start, end, outcome, error },
        )?;
        let open = if live { "running" } else { "killed" };
        let runs = self.rows(
            &format!("SELECT id, workers, {start}, {end}, coalesce(outcome, ?) FROM run ORDER BY id"),
            [open],
            |(id, workers, start, end, outcome)| {
                let own = attempts.iter().filter(|attempt| attempt.run == id);
                let last_sign = || own.map(|attempt| attempt.end.unwrap_or(attempt.start)).fold(start, f64::max);
                Run { id, workers, start, end: Option::unwrap_or_else(end, last_sign), outcome }
            },
        )?;
        Ok(History {
            title: self.plan()?.map_or_else(|| "a job that is not planned yet".to_owned(), |plan| plan.relation.title),
            definition: self.one("SELECT definition FROM job")?,
            status: self.status(live)?,
            runs,
            portions: self.rows("SELECT label, rows FROM portion ORDER BY id", [], |pair| pair)?,
            attempts,
        })
    }
}

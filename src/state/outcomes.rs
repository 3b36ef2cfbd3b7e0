//! What runs and attempts do to the portions.

use chrono::{DateTime, Utc};
use rusqlite::params;

use super::{State, timestamp};
use crate::error::Result;
use crate::model::{Delivery, Package, PortionId, Progress, Snapshot, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RunOutcome {
    Complete,
    Failed,
    Stopped,
}

impl State {
    /// Re-queues what earlier runs left running or failed.
    pub fn begin_run(&self, workers: usize) -> Result<()> {
        self.transaction(|db| {
            self.interrupt_running(None)?;
            db.execute_batch(
                "UPDATE run SET outcome = 'killed' WHERE outcome IS NULL;
                 UPDATE portion SET status = 'pending' WHERE status = 'failed';
                 UPDATE job SET completed_at = NULL",
            )?;
            Ok(db
                .execute("INSERT INTO run (workers, started_at) VALUES (?, ?)", (workers, timestamp(Utc::now())))
                .map(drop)?)
        })
    }

    pub fn end_run(&self, outcome: RunOutcome) -> Result<()> {
        let now = Utc::now();
        self.transaction(|db| {
            let word = match outcome {
                RunOutcome::Complete => "complete",
                RunOutcome::Failed => "failed",
                RunOutcome::Stopped => "stopped",
            };
            db.execute("UPDATE run SET outcome = ?, finished_at = ? WHERE outcome IS NULL", (word, timestamp(now)))?;
            match outcome {
                RunOutcome::Complete => {
                    Ok(db.execute("UPDATE job SET completed_at = ?", [timestamp(now)]).map(drop)?)
                }
                _ => self.interrupt_running(Some(now)),
            }
        })
    }

    /// `at` is unknown for the attempts of a process that was killed.
    pub fn interrupt_running(&self, at: Option<DateTime<Utc>>) -> Result<()> {
        self.transaction(|db| {
            db.execute(
                "UPDATE attempt SET outcome = 'interrupted', finished_at = ?
                 WHERE (portion_id, number) IN (SELECT id, attempts FROM portion WHERE status = 'running') AND outcome IS NULL",
                [at.map(timestamp)],
            )?;
            Ok(db.execute_batch("UPDATE portion SET status = 'pending' WHERE status = 'running'")?)
        })
    }

    pub fn start_attempt(&self, portion: PortionId, worker: usize, at: DateTime<Utc>) -> Result<()> {
        self.end_attempt(portion, "interrupted", None, at)?;
        self.execute(
            "UPDATE portion SET status = 'running', attempts = attempts + 1, started_at = ?2, finished_at = NULL WHERE id = ?1",
            (portion, timestamp(at)),
        )?;
        self.execute(
            "INSERT INTO attempt (portion_id, number, run_id, worker, started_at)
             SELECT id, attempts, (SELECT max(id) FROM run), ?2, started_at FROM portion WHERE id = ?1",
            (portion, worker),
        )
    }

    /// Records a failed attempt, and unless another follows, that the portion has failed.
    pub fn fail_attempt(&self, portion: PortionId, error: &str, is_last: bool, at: DateTime<Utc>) -> Result<()> {
        self.end_attempt(portion, "failed", Some(error), at)?;
        let (status, finished_at) = if is_last { ("failed", Some(timestamp(at))) } else { ("running", None) };
        self.execute(
            "UPDATE portion SET status = ?, error = ?, finished_at = ? WHERE id = ?",
            (status, error, finished_at, portion),
        )
    }

    /// Records packages that have been published.
    pub fn deliver(&self, delivery: &Delivery) -> Result<()> {
        let (mut rows, mut bytes) = (0, 0);
        for package in &delivery.packages {
            (rows, bytes) = (rows + package.rows, bytes + package.bytes);
            self.execute(
                "INSERT INTO package (portion_id, number, path, rows, bytes, hash, checksum) VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![package.portion, package.number, package.path, package.rows, package.bytes, package.hash, package.checksum.0 as i64],
            )?;
        }
        let Delivery { portion, through, snapshot, nulled_misfits, at, .. } = delivery;
        self.execute(
            "UPDATE sub_portion SET status = 'done' WHERE portion_id = ? AND number <= ? AND status = 'pending'",
            (portion, through.unwrap_or(u32::MAX)),
        )?;
        self.execute(
            "UPDATE portion SET rows = rows + ?, bytes = bytes + ?, nulled_misfits = nulled_misfits + ?,
                                snapshot = iif(coalesce(snapshot, ?4) = ?4, ?4, ?5)
             WHERE id = ?6",
            (rows, bytes, nulled_misfits, snapshot.0, Snapshot::MIXED.0, portion),
        )?;
        if through.is_some() {
            return Ok(());
        }
        self.end_attempt(*portion, "done", None, *at)?;
        self.execute(
            "UPDATE portion SET status = 'done', finished_at = ?, error = NULL WHERE id = ?",
            (timestamp(*at), portion),
        )
    }

    /// Records that a portion's output is right in another snapshot too.
    pub fn confirm(&self, portion: PortionId, snapshot: Snapshot) -> Result<()> {
        self.execute("UPDATE portion SET snapshot = ? WHERE id = ?", (snapshot.0, portion))
    }

    /// Forgets the portions' output, so that they run again.
    pub fn requeue(&self, portions: impl IntoIterator<Item = PortionId>) -> Result<()> {
        self.transaction(|_| {
            portions.into_iter().try_for_each(|portion| {
                self.execute("DELETE FROM package WHERE portion_id = ?", [portion])?;
                self.execute("UPDATE sub_portion SET status = 'pending' WHERE portion_id = ?", [portion])?;
                self.execute(
                    "UPDATE portion SET status = 'pending', rows = 0, bytes = 0, nulled_misfits = 0, snapshot = NULL, finished_at = NULL
                     WHERE id = ?",
                    [portion],
                )
            })?;
            self.execute("UPDATE job SET completed_at = NULL", [])
        })
    }

    /// The portions to run, each with its estimated rows.
    pub fn pending(&self) -> Result<Vec<(PortionId, u64)>> {
        self.pairs("SELECT id, coalesce(estimated_rows, 0) FROM portion WHERE status = 'pending'", [])
    }

    /// All portions, each with its estimated rows.
    pub fn estimates(&self) -> Result<Vec<(PortionId, u64)>> {
        self.pairs("SELECT id, coalesce(estimated_rows, 0) FROM portion", [])
    }

    /// The portions that are done or have a checkpoint.
    pub fn begun(&self) -> Result<Vec<PortionId>> {
        Ok(self
            .pairs::<_, u64>("SELECT id, rows FROM portion WHERE snapshot IS NOT NULL", [])?
            .into_iter()
            .map(|(id, _)| id)
            .collect())
    }

    /// The done portions that are not known to be right in a snapshot, each with its rows.
    pub fn done_outside(&self, snapshot: Option<Snapshot>) -> Result<Vec<(PortionId, u64)>> {
        self.pairs(
            "SELECT id, rows FROM portion WHERE status = 'done' AND snapshot IS NOT ?",
            [snapshot.map(|snapshot| snapshot.0)],
        )
    }

    pub fn is_all_done(&self) -> Result<bool> {
        self.one("SELECT NOT EXISTS (SELECT 1 FROM portion WHERE status <> 'done')")
    }

    pub fn has_failures(&self) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM failures)")
    }

    /// How far the job is, as the state has it.
    pub fn progress(&self) -> Result<Progress> {
        let totals = "SELECT count(*), count(*) FILTER (WHERE status = 'done'), coalesce(sum(rows), 0) FROM portion";
        let (portions, done, rows) = self.read(|db| Ok(db.query_row(totals, [], |row| row.try_into())?))?;
        Ok(Progress { portions, done, rows, ..Progress::default() })
    }

    /// Whether all done portions were read or rechecked in the same snapshot.
    pub fn is_in_one_snapshot(&self) -> Result<bool> {
        let mixed = Snapshot::MIXED.0;
        self.one(&format!("SELECT min(snapshot) IS max(snapshot) AND max(snapshot) IS NOT {mixed} FROM portion"))
    }

    pub fn snapshot_of(&self, portion: PortionId) -> Result<Option<Snapshot>> {
        Ok(self.one::<Option<i64>>(&format!("SELECT snapshot FROM portion WHERE id = {portion}"))?.map(Snapshot))
    }

    pub fn has_any_package(&self) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM package)")
    }

    /// The rows that a portion has delivered, and the checksum of their keys.
    pub fn delivered(&self, portion: PortionId) -> Result<Tally> {
        let mut total = Tally::default();
        self.packages_of(portion)?
            .into_iter()
            .for_each(|Package { rows, checksum, .. }| total += Tally { rows, checksum });
        Ok(total)
    }

    fn end_attempt(&self, portion: PortionId, outcome: &str, error: Option<&str>, at: DateTime<Utc>) -> Result<()> {
        self.execute(
            "UPDATE attempt SET outcome = ?, error = ?, finished_at = ? WHERE portion_id = ? AND outcome IS NULL",
            (outcome, error, timestamp(at), portion),
        )
    }

    pub(super) fn execute(&self, statement: &str, values: impl rusqlite::Params) -> Result<()> {
        self.transaction(|db| Ok(db.prepare_cached(statement)?.execute(values).map(drop)?))
    }

    fn pairs<A, B>(&self, select: &str, values: impl rusqlite::Params) -> Result<Vec<(A, B)>>
    where
        A: rusqlite::types::FromSql,
        B: rusqlite::types::FromSql,
    {
        self.rows(select, values, |pair| pair)
    }
}

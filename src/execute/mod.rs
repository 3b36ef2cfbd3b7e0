//! Running a plan until every portion is done, in one snapshot where that matters.

mod coordinator;
mod ledger;
mod message;
mod meter;
mod packer;
mod pool;

mod setup;
mod spool;
mod throttle;
mod total;
mod worker;

use std::sync::Arc;

use chrono::Utc;

use self::coordinator::{Coordinator, Interruption};
use self::message::Purpose;
use self::packer::Packer;
use self::pool::Pool;
use self::setup::Setup;
use crate::error::{Error, Result};
use crate::hook;
use crate::job::Job;
use crate::model::words::count;
use crate::model::{Event, Plan, PortionId, Snapshot};
use crate::sink::{Records, Sink, Undone};
use crate::source::Source;
use crate::split;
use crate::state::{RunOutcome, State};
use crate::stop::Stop;

pub(crate) const MISFIT_CURE: &str =
    "correct the value, or begin again with --restart and --cast or another --on-misfit";

/// One run of a planned job.
pub(crate) struct Execution<'a> {
    pub job: &'a Job,
    pub plan: Plan,
    pub state: &'a State,
    pub source: Arc<dyn Source>,
    pub sink: Arc<dyn Sink>,
    pub stop: &'a Stop,
    pub observe: &'a dyn Fn(Event),
}

impl Execution<'_> {
    /// Runs what is not done, and the `lost` portions again. Failed portions are no error here:
    /// they are in the state.
    pub fn run(mut self, lost: Vec<PortionId>) -> Result<()> {
        if self.state.has_any_package()? {
            self.sink.check_recorded()?;
        }
        let can_change = self.begin_output()?;
        self.state.start_writing()?;
        self.state.begin_run(self.workers())?;
        let passes = if can_change {
            self.redo(lost).and_then(|()| self.run_passes())
        } else {
            self.follow_ledger().map(|()| true)
        };
        let seal = || self.sink.seal(&self.state.uuid()?, &self.plan, self.state);
        let result = passes.and_then(|is_complete| if is_complete { seal().map(|()| true) } else { Ok(false) });
        if let Ok(true) = result {
            self.state.end_run(RunOutcome::Complete)?;
            self.state.stop_writing();
            return Ok(());
        }
        // The first error is the one to report, and the next run tidies up in any case.
        let _ = self.sink.sweep(self.state);
        let ended = self.state.end_run(if self.stop.is_set() { RunOutcome::Stopped } else { RunOutcome::Failed });
        result.and(ended)
    }

    /// Tells whether the job is complete.
    fn run_passes(&mut self) -> Result<bool> {
        self.follow_ledger()?;
        self.add_new_values()?;
        let mut settling_passes = 0;
        while !self.is_settled()? {
            let interruption = self.pass()?;
            if matches!(interruption, Some(Interruption::Failures)) {
                return Ok(false);
            }
            // Besides commits whose answers were lost, a server that crashed may have lost some that it confirmed.
            self.follow_ledger()?;
            match interruption {
                Some(Interruption::Misfit { column, value }) => self.make_text(column, &value)?,
                Some(_) => {}
                // They failed in a pass that was cut short.
                None if self.state.has_failures()? => return Ok(false),
                None if settling_passes > self.job.run.retries().max(2) && !self.is_settled()? => {
                    return Err(Error::permanent(
                        "the source's snapshot was lost before every portion was checked in it",
                    )
                    .help("resume when the connection is steadier"));
                }
                None => settling_passes += 1,
            }
        }
        self.check_total()?;
        self.write_schema_if_empty()?;
        Ok(true)
    }

    fn begin_output(&self) -> Result<bool> {
        self.sink.begin(&self.plan, self.plan.rows_can_move && self.source.snapshot().is_none())
    }

    fn follow_ledger(&self) -> Result<()> {
        self.sink.ledger()?.map_or(Ok(()), |entries| ledger::reconcile(self.state, &entries))
    }

    fn add_new_values(&self) -> Result<()> {
        if self.plan.relisted_fields().next().is_some() {
            let added = split::add_new_values(&self.plan, self.state, &mut *self.source.reader(false, self.stop)?)?;
            if added > 0 {
                (self.observe)(Event::Note(format!(
                    "added {} for values that are new since the plan",
                    count(added, "sub-portion")
                )));
            }
        }
        Ok(())
    }

    fn must_recheck(&self) -> bool {
        self.plan.rows_can_move && !self.job.run.assume_unchanged
    }

    fn is_settled(&self) -> Result<bool> {
        Ok(self.state.is_all_done()? && (!self.must_recheck() || self.state.is_in_one_snapshot()?))
    }

    fn workers(&self) -> usize {
        self.job.run.workers().min(self.source.most_readers()).min(self.sink.most_writers())
    }

    /// Rechecks what was read in another snapshot, then runs what is pending.
    fn pass(&self) -> Result<Option<Interruption>> {
        let snapshot = self.source.snapshot();
        // Workers that share no snapshot first extract side by side. Then one connection alone rechecks
        // and redoes, so that the job ends even if the source never stops changing.
        let is_alone = snapshot.is_none() && self.state.is_all_done()?;
        if is_alone && !self.source.can_be_steady() {
            return Err(Error::permanent(
                "rows can move between the portions of this plan, and the source has no snapshot to recheck them in",
            )
            .help("if nothing wrote to it meanwhile, resume with --assume-unchanged; otherwise split on its key"));
        }
        let pool = Pool::start(self.setup(is_alone)?, if is_alone { 1 } else { self.workers() }, self.stop);
        let mut coordinator = Coordinator::new(self, pool);
        let doubtful = if self.must_recheck() && (snapshot.is_some() || is_alone) {
            self.state.done_outside(snapshot)?
        } else {
            Vec::new()
        };
        if !doubtful.is_empty() {
            (self.observe)(Event::Note(format!(
                "rechecking {}: they were not all read in one snapshot, and rows can move between the portions of this plan",
                count(doubtful.len() as u64, "done portion")
            )));
            if let Some(interruption) = coordinator.drive(Purpose::Recheck, doubtful)? {
                return Ok(Some(interruption));
            }
            let changed = std::mem::take(&mut coordinator.changed);
            if !changed.is_empty() {
                (self.observe)(Event::Note(format!(
                    "extracting {} again, whose rows have changed",
                    count(changed.len() as u64, "portion")
                )));
                self.redo(changed)?;
            }
        }
        let interruption = coordinator.drive(Purpose::Extract, self.state.pending()?)?;
        if self.source.snapshot() != snapshot {
            (self.observe)(Event::Warning(
                "the source's snapshot was lost, so later portions were read in a newer one".to_owned(),
            ));
        }
        Ok(interruption)
    }

    fn setup(&self, steady: bool) -> Result<Setup> {
        Setup::new(self.job, &self.plan, self.source.clone(), self.sink.clone(), steady)
    }

    fn redo(&self, mut portions: Vec<PortionId>) -> Result<()> {
        let mut has_output = portions.iter().map(|&portion| self.state.has_package(portion, 1));
        if has_output.find(|has| !matches!(has, Ok(false))).transpose()?.is_some()
            && self.sink.undo()? == Undone::Everything
        {
            (self.observe)(Event::Note(
                "a table's rows can't be told apart by portion, so all are loaded again".to_owned(),
            ));
            portions = self.state.begun()?;
        }
        self.state.requeue(portions)?;
        self.sink.sweep(self.state)?;
        self.begin_output().map(drop)
    }

    /// Every file has the same schema, so a column that changes its type takes the done portions with it.
    fn make_text(&mut self, column: usize, misfit: &str) -> Result<()> {
        let column = &mut self.plan.columns[column];
        let before = column.kind();
        let mut message = column.make_text(misfit);
        let is_outdated = column.kind() != before && self.sink.holds_types();
        if is_outdated {
            self.sink.undo()?;
        }
        let outdated = if is_outdated { self.state.begun()? } else { Vec::new() };
        if !outdated.is_empty() {
            message += &format!("; extracting {} again", count(outdated.len() as u64, "done portion"));
        }
        (self.observe)(Event::Note(message));
        self.state.transaction(|_| {
            self.state.interrupt_running(Some(Utc::now()))?;
            self.state.revise_schema(&self.plan)?;
            self.state.requeue(outdated)
        })?;
        hook::reach("widened")?;
        self.redo(Vec::new())?;
        self.follow_ledger()
    }

    /// A job with no rows still gives its readers the columns.
    fn write_schema_if_empty(&self) -> Result<()> {
        if self.state.has_any_package()? {
            return Ok(());
        }
        let (setup, portion) = (self.setup(false)?, self.state.portion(1)?);
        let mut writer = self.sink.writer(&self.plan, setup.memory, self.stop)?;
        let mut packer = Packer::new(&setup.packing, &mut *writer, &portion);
        packer.open()?;
        let delivery = packer.commit(None, self.state.snapshot_of(portion.id)?.unwrap_or_else(Snapshot::unique), 0)?;
        self.sink.publish(&delivery.packages.iter().collect::<Vec<_>>())?;
        self.state.transaction(|_| self.state.deliver(&delivery))
    }
}

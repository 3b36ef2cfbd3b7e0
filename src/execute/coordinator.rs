//! Hands out bundles, publishes what comes back, and alone writes the state.

use std::sync::atomic::Ordering;

use crossbeam_channel::RecvTimeoutError;

use super::Execution;
use super::message::{Bundle, Purpose, Report};
use super::meter::Meter;
use super::pool::Pool;
use crate::error::{Error, ErrorKind, Result};
use crate::hook;
use crate::model::{Event, PortionId};
use crate::scan::Bundles;
use crate::stop::POLL;

/// Enough queued work to keep the workers busy with tiny portions while the disk is flushed.
const QUEUED_PORTIONS: usize = 512;
/// Bounds one transaction, so that a stop is never long in coming.
const MOST_REPORTS_AT_ONCE: usize = 1024;

/// Why a pass ended with portions left.
pub(super) enum Interruption {
    Failures,
    AlreadyCommitted,
    Misfit { column: usize, value: String },
}

pub(super) struct Coordinator<'a> {
    execution: &'a Execution<'a>,
    pool: Pool,
    meter: Meter,
    /// Portions whose recheck found other rows.
    pub changed: Vec<PortionId>,
}

impl<'a> Coordinator<'a> {
    pub fn new(execution: &'a Execution<'a>, pool: Pool) -> Self {
        Self { execution, pool, meter: Meter::default(), changed: Vec::new() }
    }

    /// Works through some portions, each given with its estimated rows.
    pub fn drive(&mut self, purpose: Purpose, portions: Vec<(PortionId, u64)>) -> Result<Option<Interruption>> {
        let Execution { job, plan, state, stop, observe, .. } = self.execution;
        let pending = if purpose == Purpose::Extract { portions.clone() } else { state.pending()? };
        self.meter = Meter::new(state.progress()?, pending);
        let portion_count = portions.len();
        let bundles = Bundles::new(plan, portions, self.pool.size);
        let most_open = (QUEUED_PORTIONS * bundles.len() / portion_count.max(1)).max(2 * self.pool.size);
        let (mut waiting, mut open, mut any_failed) = (bundles.iter(), 0, false);
        loop {
            stop.check()?;
            for bundle in waiting.by_ref().take(most_open - open) {
                let portions = bundle
                    .map(|id| state.portion_to_read(plan, id, purpose == Purpose::Extract))
                    .collect::<Result<_>>()?;
                self.pool.work.send(Bundle { purpose, portions }).map_err(|_| workers_gone())?;
                open += 1;
            }
            if open == 0 {
                return Ok(any_failed.then_some(Interruption::Failures));
            }
            let reports = self.receive()?;
            self.record(purpose, &reports)?;
            for report in reports {
                match report {
                    Report::Finished => open -= 1,
                    Report::AlreadyCommitted => return Ok(Some(Interruption::AlreadyCommitted)),
                    Report::Returned { bundle, error } => {
                        observe(Event::Warning(format!("going on with one worker fewer: {error}")));
                        self.pool.work.send(bundle).map_err(|_| workers_gone())?;
                    }
                    Report::Misfit { column, value } => return Ok(Some(Interruption::Misfit { column, value })),
                    Report::Failed { error, is_last: true, .. } if purpose == Purpose::Recheck => {
                        return Err(error.within("the recheck failed"));
                    }
                    Report::Failed { error, is_last: true, .. }
                        if matches!(error.kind(), ErrorKind::Fatal | ErrorKind::Unreachable) =>
                    {
                        return Err(error);
                    }
                    Report::Failed { is_last: true, .. } if !job.run.keep_alive() => {
                        return Ok(Some(Interruption::Failures));
                    }
                    Report::Failed { portions, error, is_last, .. } => {
                        any_failed |= is_last;
                        observe(Event::Warning(failure_message(&portions, &error, is_last)));
                    }
                    _ => {}
                }
            }
            observe(Event::Progress(self.meter.progress(self.pool.rows_read.load(Ordering::Relaxed))));
        }
    }

    /// Everything that has arrived, after a short wait if nothing has.
    fn receive(&self) -> Result<Vec<Report>> {
        match self.pool.reports.recv_timeout(POLL) {
            Ok(first) => {
                Ok([first].into_iter().chain(self.pool.reports.try_iter().take(MOST_REPORTS_AT_ONCE)).collect())
            }
            Err(RecvTimeoutError::Timeout) => Ok(Vec::new()),
            Err(RecvTimeoutError::Disconnected) => self.execution.stop.check().and(Err(workers_gone())),
        }
    }

    /// Publishes the reports' packages, then commits all that they say at once.
    fn record(&mut self, purpose: Purpose, reports: &[Report]) -> Result<()> {
        let Execution { state, sink, .. } = self.execution;
        if reports.iter().all(|report| matches!(report, Report::Finished)) {
            return Ok(());
        }
        let deliveries = || {
            reports
                .iter()
                .filter_map(|report| if let Report::Delivered(delivery) = report { Some(delivery) } else { None })
        };
        sink.publish(&deliveries().flat_map(|delivery| &delivery.packages).collect::<Vec<_>>())?;
        state.transaction(|_| {
            reports.iter().try_for_each(|report| match report {
                Report::Started { portions, worker, at } => {
                    portions.iter().try_for_each(|&id| state.start_attempt(id, *worker, *at))
                }
                Report::Delivered(delivery) => state.deliver(delivery),
                Report::Failed { portions, error, is_last, at } if purpose == Purpose::Extract => {
                    portions.iter().try_for_each(|&id| state.fail_attempt(id, &error.in_one_line(), *is_last, *at))
                }
                Report::Rechecked { portion, tally, snapshot } if *tally == state.delivered(*portion)? => {
                    state.confirm(*portion, *snapshot)
                }
                Report::Rechecked { portion, .. } => {
                    self.changed.push(*portion);
                    Ok(())
                }
                Report::Failed { .. }
                | Report::Misfit { .. }
                | Report::Returned { .. }
                | Report::AlreadyCommitted
                | Report::Finished => Ok(()),
            })
        })?;
        deliveries().for_each(|delivery| self.meter.count(delivery));
        if deliveries().next().is_some() { hook::reach("committed") } else { Ok(()) }
    }
}

fn failure_message(portions: &[PortionId], error: &Error, is_last: bool) -> String {
    let others = if portions.len() > 1 { format!(" and {} more", portions.len() - 1) } else { String::new() };
    format!("portion {}{others} {}: {error}", portions[0], if is_last { "failed" } else { "will be tried again" })
}

fn workers_gone() -> Error {
    Error::permanent("the workers ended unexpectedly").help("run the same command again")
}

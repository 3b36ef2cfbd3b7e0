//! One worker: it draws bundles, reads them, writes their packages and reports.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use chrono::Utc;
use crossbeam_channel::{Receiver, Sender};

use super::message::{Bundle, Purpose, Report};
use super::packer::Packer;
use super::setup::Setup;
use super::spool::Spool;
use crate::columnar::all_row_hashes;
use crate::error::{Error, ErrorKind, Result};
use crate::hook;
use crate::job::OnMisfit;
use crate::model::{Delivery, Portion, Snapshot};
use crate::scan::Routed;
use crate::sink::{ALREADY_COMMITTED, Writer};
use crate::source::Reader;
use crate::stop::Stop;

/// What an attempt may leave in a bad state, and so is replaced after a fault.
struct Tools {
    reader: Box<dyn Reader>,
    writer: Box<dyn Writer>,
}

/// What an attempt has seen of one portion so far.
#[derive(Clone, Default)]
struct Seen {
    nulled_misfits: u64,
    refusal: Option<Error>,
}

pub(super) struct Worker {
    number: usize,
    setup: Arc<Setup>,
    reports: Sender<Report>,
    rows_read: Arc<AtomicU64>,
    /// This worker's share of `rows_read` that is not delivered yet.
    undelivered_rows: AtomicU64,
    stop: Stop,
}

impl Worker {
    pub fn new(
        number: usize,
        setup: Arc<Setup>,
        reports: Sender<Report>,
        rows_read: Arc<AtomicU64>,
        stop: Stop,
    ) -> Self {
        Self { number, setup, reports, rows_read, undelivered_rows: AtomicU64::new(0), stop }
    }

    pub fn run(self, bundles: &Receiver<Bundle>) {
        let mut tools = None;
        for bundle in bundles {
            if self.work_through(bundle, &mut tools).is_err() {
                return;
            }
            self.report(Report::Finished);
        }
    }

    /// Tries until the bundle is delivered or has failed for good. An error ends the worker.
    fn work_through(&self, mut bundle: Bundle, tools: &mut Option<Tools>) -> Result<()> {
        for retry in 0.. {
            self.stop.check()?;
            let outcome = catch_unwind(AssertUnwindSafe(|| self.attempt(&mut bundle, tools)));
            self.rows_read.fetch_sub(self.undelivered_rows.swap(0, Ordering::Relaxed), Ordering::Relaxed);
            let Err(error) = outcome.unwrap_or_else(|panic| Err(panicked(&*panic))) else { break };
            *tools = None;
            let is_committed = error.code() == Some(ALREADY_COMMITTED);
            if is_committed {
                self.report(Report::AlreadyCommitted);
            }
            if is_committed || error.kind() == ErrorKind::Stopped || self.stop.is_set() {
                // The pass is ending. Until it has, its coordinator must not find the pool empty.
                return self.stop.sleep(Duration::from_secs(u32::MAX.into()));
            }
            let one_fewer = |active: usize| (active > 1).then(|| active - 1);
            if error.kind() == ErrorKind::Crowded
                && self.setup.active.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_fewer).is_ok()
            {
                self.report(Report::Returned { bundle, error: error.clone() });
                return Err(error);
            }
            let is_last = !error.is_passing() || retry >= self.setup.retries;
            self.fail(&bundle.portions, error, is_last);
            if is_last {
                break;
            }
            self.stop.back_off(retry)?;
        }
        Ok(())
    }

    /// Takes each portion out of the bundle as it is settled.
    fn attempt(&self, bundle: &mut Bundle, tools: &mut Option<Tools>) -> Result<()> {
        let Setup { source, sink, plan, memory, .. } = &*self.setup;
        if bundle.purpose == Purpose::Extract {
            let portions = bundle.portions.iter().map(|portion| portion.id).collect();
            self.report(Report::Started { portions, worker: self.number, at: Utc::now() });
            hook::reach("portion")?;
        }
        let tools = match tools {
            Some(tools) => tools,
            None => tools.insert(Tools {
                reader: source.reader(self.setup.steady, &self.stop)?,
                writer: sink.writer(plan, memory / 2, &self.stop)?,
            }),
        };
        match (bundle.purpose, &mut bundle.portions[..]) {
            (Purpose::Recheck, portions) => self.recheck(portions, tools),
            (Purpose::Extract, [only]) => self.extract_one(only, tools),
            (Purpose::Extract, _) => self.extract_several(&mut bundle.portions, tools),
        }
    }

    fn recheck(&self, portions: &[Portion], tools: &mut Tools) -> Result<()> {
        let tallies = self.setup.recheck.tally_portions(
            &mut *tools.reader,
            &self.setup.plan,
            portions,
            &mut |Routed { rows, .. }| self.pace(rows.num_rows()).map(|()| all_row_hashes(rows)),
        )?;
        let snapshot = tools.reader.snapshot();
        portions
            .iter()
            .zip(tallies)
            .for_each(|(portion, tally)| self.report(Report::Rechecked { portion: portion.id, tally, snapshot }));
        Ok(())
    }

    /// Leaves in the portion what no checkpoint holds, for the next attempt.
    fn extract_one(&self, portion: &mut Portion, tools: &mut Tools) -> Result<()> {
        let whole = portion.clone();
        let (mut seen, mut snapshot) = ([Seen::default()], None);
        let mut packer = Packer::new(&self.setup.packing, &mut *tools.writer, &whole);
        for (place, request) in self.setup.plan.requests(&whole).enumerate() {
            self.setup.extraction.run(&mut *tools.reader, &[request], &mut |routed| {
                self.inspect(&routed, &mut seen)?;
                seen[0].refusal.take().map_or_else(|| packer.write(&routed.rows), Err)
            })?;
            let latest = tools.reader.snapshot();
            let is_same = snapshot.is_none_or(|earlier| earlier == latest);
            let shared = *snapshot.insert(if is_same { latest } else { Snapshot::MIXED });
            if place + 1 < whole.subs.len() && packer.is_full() {
                let through = whole.subs[place].number;
                let checkpoint = packer.commit(Some(through), shared, std::mem::take(&mut seen[0].nulled_misfits))?;
                portion.packages += checkpoint.packages.len() as u32;
                portion.subs.retain(|sub| sub.number > through);
                self.deliver(checkpoint);
            }
        }
        self.deliver(packer.commit(
            None,
            snapshot.unwrap_or_else(|| tools.reader.snapshot()),
            seen[0].nulled_misfits,
        )?);
        Ok(())
    }

    fn extract_several(&self, portions: &mut Vec<Portion>, tools: &mut Tools) -> Result<()> {
        let mut seen = vec![Seen::default(); portions.len()];
        let mut spool = Spool::new(portions.len(), &self.setup.spool_folder, self.setup.memory / 5);
        self.setup.extraction.run(&mut *tools.reader, portions, &mut |routed| {
            self.inspect(&routed, &mut seen)?;
            spool.push(routed)
        })?;
        let snapshot = tools.reader.snapshot();
        for (place, seen) in seen.iter_mut().enumerate() {
            if let Some(refusal) = seen.refusal.take() {
                self.fail(&portions[..1], refusal, true);
            } else {
                let mut packer = Packer::new(&self.setup.packing, &mut *tools.writer, &portions[0]);
                spool.replay(place, &mut |rows| self.stop.check().and_then(|()| packer.write(rows)))?;
                self.deliver(packer.commit(None, snapshot, seen.nulled_misfits)?);
            }
            portions.remove(0);
        }
        Ok(())
    }

    fn pace(&self, rows: usize) -> Result<()> {
        self.setup.throttle.as_ref().map_or(Ok(()), |throttle| throttle.admit(rows, &self.stop))?;
        self.stop.check()
    }

    /// Counts a batch, and deals with its misfits as the job says.
    fn inspect(&self, routed: &Routed, seen: &mut [Seen]) -> Result<()> {
        self.pace(routed.rows.num_rows())?;
        for counter in [&*self.rows_read, &self.undelivered_rows] {
            counter.fetch_add(routed.rows.num_rows() as u64, Ordering::Relaxed);
        }
        for misfit in &routed.misfits {
            let Some(place) = routed.place(misfit.row) else { continue };
            match self.setup.on_misfit {
                OnMisfit::Null => seen[place].nulled_misfits += 1,
                OnMisfit::Fail => {
                    seen[place].refusal.get_or_insert_with(|| {
                        Error::permanent(self.setup.plan.columns[misfit.column].misfit(&misfit.value))
                            .help(super::MISFIT_CURE)
                    });
                }
                OnMisfit::Text => {
                    self.report(Report::Misfit { column: misfit.column, value: misfit.value.clone() });
                    return Err(Error::stopped());
                }
            }
        }
        Ok(())
    }

    fn deliver(&self, delivery: Delivery) {
        self.undelivered_rows.fetch_sub(delivery.packages.iter().map(|package| package.rows).sum(), Ordering::Relaxed);
        self.report(Report::Delivered(delivery));
    }

    fn fail(&self, portions: &[Portion], error: Error, is_last: bool) {
        self.report(Report::Failed {
            portions: portions.iter().map(|portion| portion.id).collect(),
            error,
            is_last,
            at: Utc::now(),
        });
    }

    fn report(&self, report: Report) {
        // Nobody listens once the run has left this worker behind.
        let _ = self.reports.send(report);
    }
}

fn panicked(panic: &(dyn Any + Send)) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::permanent(format!("the worker panicked: {}", message.unwrap_or("no message")))
        .help("this is a fault in apportion; please report it")
}

//! Checking a job's output against its state, and against its source.

mod files;
mod parallel;
mod table;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::columnar::Misfit;
use crate::error::Result;
use crate::job::{Job, OnMisfit};
use crate::model::words::{count, one_line};
use crate::model::{Plan, Portion, PortionId};
use crate::scan::{Bundles, Routed, Scan};
use crate::source::{Reader, Source};
use crate::split;
use crate::state::State;
use crate::stop::Stop;

/// Something that is wrong with a job's output.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The portion that it is about, if it is about one.
    pub portion: Option<u32>,
    /// The file, or the portion's label.
    pub place: String,
    /// What is wrong.
    pub problem: String,
}

impl Finding {
    pub(crate) fn new(portion: Option<PortionId>, place: impl AsRef<str>, problem: impl ToString) -> Self {
        Self { portion, place: one_line(place.as_ref()), problem: problem.to_string() }
    }
}

/// One check of the portions that are done.
pub(crate) struct Audit<'a> {
    pub job: &'a Job,
    pub plan: &'a Plan,
    pub state: &'a State,
    /// Absent if the output is only checked against the state.
    pub source: Option<&'a dyn Source>,
    pub stop: &'a Stop,
}

impl Audit<'_> {
    pub fn run(&self) -> Result<Vec<Finding>> {
        let mut findings = if self.job.target.table.is_some() { table::check(self)? } else { files::check(self)? };
        findings.extend(self.unplanned_values()?);
        findings.sort_by_key(|finding| finding.portion);
        Ok(findings)
    }

    /// No portion asks for a variable's new value, so comparing the portions would miss its rows.
    fn unplanned_values(&self) -> Result<Vec<Finding>> {
        let Some(source) = self.source.filter(|_| self.plan.relisted_fields().next().is_some()) else {
            return Ok(Vec::new());
        };
        let counts = split::count_new_values(self.plan, self.state, &mut *source.reader(false, self.stop)?)?;
        let finding = |(field, new)| Finding::new(None, field, format!("it has {}", count(new, "new value")));
        Ok(counts.into_iter().map(finding).collect())
    }

    fn scan(&self) -> Scan {
        Scan { order: Vec::new(), ..Scan::new(self.plan, self.plan.columns.clone(), self.job.run.worker_memory()) }
    }

    /// Has the source's readers do some work for each bundle of done portions.
    fn each_bundle<T: Send>(
        &self,
        source: &dyn Source,
        work: impl Fn(&mut dyn Reader, &[Portion]) -> Result<T> + Sync,
        mut each: impl FnMut(Vec<Portion>, T) -> Result<()>,
    ) -> Result<()> {
        let (workers, stop) = (self.job.run.workers().min(source.most_readers()), self.stop);
        let bundles = Bundles::new(self.plan, self.state.done_outside(None)?, workers);
        let portions = bundles.iter().map(|bundle| {
            bundle.map(|id| self.state.portion_to_read(self.plan, id, false)).collect::<Result<Vec<_>>>()
        });
        let connect = || source.reader(false, stop);
        parallel::map(
            workers,
            portions,
            connect,
            |reader, portions| Ok((work(&mut **reader, &portions)?, portions)),
            |(result, portions)| each(portions, result),
        )
    }
}

/// A batch has NULL in place of each misfit, so its hashes alone would miss a change from one to the other.
fn with_misfits(mut hashes: Vec<u64>, routed: &Routed) -> Vec<u64> {
    for Misfit { column, row, value } in &routed.misfits {
        hashes[*row] = xxh3_64_with_seed(value.as_bytes(), hashes[*row] ^ *column as u64);
    }
    hashes
}

/// The same for the source's rows, where the job may have been told to write NULL for a misfit.
fn as_written(job: &Job, hashes: Vec<u64>, routed: &Routed) -> Vec<u64> {
    if job.target.on_misfit == OnMisfit::Null { hashes } else { with_misfits(hashes, routed) }
}

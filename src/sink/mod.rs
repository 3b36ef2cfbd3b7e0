//! Where rows go.

pub(crate) mod files;
mod table;

use std::sync::Arc;

use arrow_array::RecordBatch;

pub(crate) use self::table::ALREADY_COMMITTED;
use crate::error::Result;
use crate::job::Job;
use crate::model::{Delivery, Package, Plan, Portion, PortionId};
use crate::stop::Stop;

/// Connects to nothing yet.
pub(crate) fn open(job: &Job, uuid: &str, stop: &Stop) -> Arc<dyn Sink> {
    match job.target.table {
        Some(_) => Arc::new(table::Table::new(job, uuid, stop)),
        None => Arc::new(files::Files::new(&job.target)),
    }
}

/// A job's output. Workers write packages, and the coordinator alone publishes and removes them.
pub(crate) trait Sink: Send + Sync {
    /// Refuses a new plan that can't be written here. It changes nothing.
    fn check(&self, _plan: &Plan) -> Result<()> {
        Ok(())
    }

    /// Refuses to go on with a job that has packages, if what became of them can no longer be told.
    fn check_recorded(&self) -> Result<()> {
        Ok(())
    }

    /// Makes ready for writers, and may be repeated. Tells whether the output can still change.
    /// Keys may repeat for a while where workers read different snapshots.
    fn begin(&self, plan: &Plan, keys_may_repeat: bool) -> Result<bool>;

    /// A writer for one worker, which buffers about `memory` bytes at most.
    fn writer(&self, plan: &Plan, memory: usize, stop: &Stop) -> Result<Box<dyn Writer>>;

    fn most_writers(&self) -> usize {
        usize::MAX
    }

    /// Makes committed packages durable and visible. The state may record them once this returns.
    fn publish(&self, packages: &[&Package]) -> Result<()>;

    /// Of each portion, the first package that has gone or changed, as far as can be told without connecting.
    fn lost(&self, _records: &dyn Records) -> Result<Vec<Package>> {
        Ok(Vec::new())
    }

    /// A delivery for each committed package, if the sink keeps a record of its own.
    fn ledger(&self) -> Result<Option<Vec<Delivery>>> {
        Ok(None)
    }

    /// Whether what is written goes out of date when a column changes its type.
    fn holds_types(&self) -> bool;

    /// Comes before packages are taken out of the records, and refuses if they can't be taken back.
    fn undo(&self) -> Result<Undone>;

    /// Removes whatever the job wrote that the records do not hold. No writer may be at work.
    fn sweep(&self, records: &dyn Records) -> Result<()>;

    /// Declares the output complete.
    fn seal(&self, job_uuid: &str, plan: &Plan, records: &dyn Records) -> Result<()>;

    /// Whether that declaration still stands, as far as can be told without connecting.
    fn is_sealed(&self) -> bool;

    /// Comes before the job is discarded for another, and refuses if it can't be.
    fn abandon(&self, successor: &Job) -> Result<()>;
}

/// What a sink can take back.
#[derive(PartialEq, Eq)]
pub(crate) enum Undone {
    /// Whichever packages leave the records, at the next sweep.
    Chosen,
    /// It has dropped them all, since it can't tell their rows apart.
    Everything,
}

/// Writes one package at a time.
pub(crate) trait Writer: Send {
    fn open(&mut self, portion: &Portion, number: u32) -> Result<()>;

    fn write(&mut self, rows: &RecordBatch) -> Result<()>;

    /// About how large the open package would be if it were closed now.
    fn bytes(&self) -> u64;

    /// The same, but measured and not estimated, which has a cost.
    fn measure(&mut self) -> Result<u64> {
        Ok(self.bytes())
    }

    /// The package, without its rows and checksum, which the caller counts.
    fn close(&mut self) -> Result<Package>;

    /// Hands over the packages closed since the last call. Until then, dropping the writer undoes them.
    fn commit(&mut self, delivery: &Delivery) -> Result<()>;
}

/// What the state knows of a job's output.
pub(crate) trait Records {
    /// A portion's part in file names; `None` if the plan has no such portion.
    fn portion_name(&self, portion: PortionId) -> Result<Option<String>>;

    fn has_package(&self, portion: PortionId, number: u32) -> Result<bool>;

    /// The portion and number of each package, ascending.
    fn package_numbers(&self) -> Result<Vec<(PortionId, u32)>>;

    /// In plan order.
    fn each_package(&self, each: &mut dyn FnMut(Package) -> Result<()>) -> Result<()>;
}

//! Where rows go.

pub(crate) mod files;

use arrow_array::RecordBatch;

use crate::error::Result;
use crate::model::{Column, Package, Portion, PortionId};

/// A job's output. Workers write packages, and the coordinator alone publishes and removes them.
pub(crate) trait Sink: Send + Sync {
    /// A writer for one worker, which buffers about `memory` bytes at most.
    fn writer(&self, columns: &[Column], memory: usize) -> Result<Box<dyn Writer>>;

    /// Makes closed packages durable and visible. The state may record them once this returns.
    fn publish(&self, packages: &[&Package]) -> Result<()>;

    /// Whether a published package is still there.
    fn holds(&self, package: &Package) -> Result<bool>;

    /// Removes whatever the job wrote that the records do not hold. No writer may be at work.
    fn sweep(&self, records: &dyn Records) -> Result<()>;

    /// Declares the output complete.
    fn seal(&self, job_uuid: &str, columns: &[Column], records: &dyn Records) -> Result<()>;

    fn is_sealed(&self) -> bool;

    /// Takes the declaration back, durably.
    fn unseal(&self) -> Result<()>;
}

/// Writes one package at a time.
pub(crate) trait Writer: Send {
    fn open(&mut self, portion: &Portion, number: u32) -> Result<()>;

    fn write(&mut self, rows: &RecordBatch) -> Result<()>;

    /// About how large the open package would be if it were closed now.
    fn bytes(&self) -> u64;

    /// The package, without its rows and checksum, which the caller counts.
    fn close(&mut self) -> Result<Package>;

    /// Hands over the packages closed since the last call. Until then, dropping the writer undoes them.
    fn commit(&mut self) -> Result<()>;
}

/// What the state knows of a job's output.
pub(crate) trait Records {
    /// A portion's part in file names; `None` if the plan has no such portion.
    fn portion_name(&self, portion: PortionId) -> Result<Option<String>>;

    fn has_package(&self, portion: PortionId, number: u32) -> Result<bool>;

    /// In plan order.
    fn each_package(&self, each: &mut dyn FnMut(Package) -> Result<()>) -> Result<()>;
}

//! What a pass gives its workers.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::packer::Packing;
use super::throttle::Throttle;
use crate::error::Result;
use crate::job::{Job, OnMisfit};
use crate::model::Plan;
use crate::scan::{Scan, identity_columns};
use crate::sink::Sink;
use crate::source::Source;

/// What all workers of a pass share.
pub(super) struct Setup {
    pub source: Arc<dyn Source>,
    pub sink: Arc<dyn Sink>,
    pub plan: Plan,
    pub extraction: Scan,
    pub recheck: Scan,
    pub packing: Packing,
    pub memory: usize,
    pub on_misfit: OnMisfit,
    pub retries: u32,
    pub spool_folder: PathBuf,
    pub throttle: Option<Throttle>,
    /// Whether a reader must stay in one snapshot.
    pub steady: bool,
    /// Workers that have not given way to the others.
    pub active: AtomicUsize,
}

impl Setup {
    pub fn new(job: &Job, plan: &Plan, source: Arc<dyn Source>, sink: Arc<dyn Sink>, steady: bool) -> Result<Self> {
        let identity = if plan.rows_can_move { identity_columns(plan, job.target.on_misfit)? } else { Vec::new() };
        let mut read = plan.columns.clone();
        read.extend(identity.iter().filter(|column| !plan.columns.contains(column)).cloned());
        let packing = Packing {
            most_rows: plan.package_rows.unwrap_or(u64::MAX),
            most_bytes: plan.package_bytes.unwrap_or(u64::MAX),
            written: (0..plan.columns.len()).collect(),
            summed: identity.iter().filter_map(|column| read.iter().position(|other| other == column)).collect(),
        };
        let (memory, rate) = (job.run.worker_memory(), job.run.max_rows_per_second.map(|rows| rows.0));
        // Under a limit, rows should come in a trickle and not in bursts.
        let batch_rows = rate.map_or(usize::MAX, |rate| (rate / 20).max(1) as usize);
        Ok(Self {
            source,
            sink,
            plan: plan.clone(),
            extraction: Scan { batch_rows, ..Scan::new(plan, read, memory) },
            recheck: Scan { batch_rows, ..Scan::new(plan, identity, memory) },
            packing,
            memory,
            on_misfit: job.target.on_misfit,
            retries: job.run.retries(),
            spool_folder: job.scratch_folder(),
            throttle: rate.map(Throttle::new),
            steady,
            active: AtomicUsize::new(0),
        })
    }
}

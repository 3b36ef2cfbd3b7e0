//! The last check of a source that has no snapshots: its own count against the job's.

use super::Execution;
use crate::error::{Error, ErrorKind, Result};
use crate::model::words::{count, number};
use crate::model::{Event, Routing, Selection, Snapshot};

impl Execution<'_> {
    /// Each request is checked alone. This catches rows that came, went or moved between requests.
    pub(super) fn check_total(&self) -> Result<()> {
        if self.source.snapshot() != Some(Snapshot::UNTRACKED) || self.job.run.assume_unchanged {
            return Ok(());
        }
        let (covered, extracted) = (self.covered()?, self.state.progress()?.rows);
        let to_accept = "resume with --assume-unchanged to accept the rows as they are";
        let mut retry = 0;
        loop {
            match self.source.reader(false, self.stop).and_then(|mut reader| reader.count(&covered)) {
                Ok(counted) if counted == extracted => return Ok(()),
                Ok(counted) => {
                    let (extracted, counted) = (count(extracted, "row"), number(counted));
                    return Err(Error::permanent(format!(
                        "the job has {extracted}, but the source now counts {counted}"
                    ))
                    .help(format!("run it with --restart when the source is at rest, or {to_accept}")));
                }
                Err(error) if error.is_passing() && retry < self.job.run.retries() => self.stop.back_off(retry)?,
                Err(error) if error.is_passing() => return Err(error.within("the last count failed").help(to_accept)),
                // A source that fails when asked for everything is the reason to split at all.
                Err(error) if matches!(error.kind(), ErrorKind::Permanent | ErrorKind::Usage) => {
                    (self.observe)(Event::Warning(format!("the job's total is not checked: {error}")));
                    return Ok(());
                }
                Err(error) => return Err(error),
            }
            retry += 1;
        }
    }

    /// The rows of all portions together, which a window or a value list makes fewer than the selection's.
    fn covered(&self) -> Result<Selection> {
        let (mut covered, mut stride) = (self.plan.selection.clone(), 1);
        for (place, split) in self.plan.splits.iter().enumerate().rev() {
            let slice = |slot| Ok(self.state.portion(1 + slot * stride)?.slices.swap_remove(place));
            let slices = (0..split.slots).map(slice).collect::<Result<Vec<_>>>()?;
            covered = covered.and(Routing::new(&slices.chunks(1).collect::<Vec<_>>()).filter);
            stride *= split.slots;
        }
        Ok(covered)
    }
}

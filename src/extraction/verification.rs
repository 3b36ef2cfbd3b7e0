//! `verify`, with its repair.

use std::path::Path;

use serde::Serialize;

use super::site::{self, Site};
use super::{Changes, Extraction, check_unchanged};
use crate::error::{Error, Result};
use crate::model::Event;
use crate::model::words::count;
use crate::state::{Lock, Status};
use crate::verify::{Audit, Finding};

/// How far a verification goes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checks {
    /// Whether each portion's values are compared with the source's.
    pub source: bool,
    /// Whether the portions that are wrong are extracted again.
    pub repair: bool,
    /// Where the source and target are now, and how to work.
    pub changes: Changes,
}

/// What a verification found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether the job is complete and nothing is wrong.
    pub ok: bool,
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// What was wrong before the repair.
    pub repaired: Vec<Finding>,
    /// The job's progress.
    #[serde(flatten)]
    pub status: Status,
}

impl Extraction<'_> {
    /// Checks the output of the job in an output folder or a state file. What is wrong with it is
    /// no error, but is in the verdict.
    pub fn verify(&self, out: &Path, checks: &Checks) -> Result<Verdict> {
        let verdict = self.audit(out, checks.source, &checks.changes)?;
        if verdict.ok || !checks.repair {
            return Ok(verdict);
        }
        let site = Site::reopen(out, &checks.changes, &self.stop)?;
        if let Some(table) = &site.job.target.table {
            return Err(Error::usage(format!(
                "--repair would have to take rows out of table {table:?}, and apportion never deletes from your tables"
            ))
            .help("run the job again with --restart --if-exists replace"));
        }
        let mut portions: Vec<u32> = verdict.findings.iter().filter_map(|finding| finding.portion).collect();
        portions.dedup();
        if !portions.is_empty() {
            (self.observe)(Event::Note(format!("extracting {} again", count(portions.len() as u64, "portion"))));
        }
        self.execute(site, portions)?;
        // What was just read from the source needs no second look at it.
        let after = self.audit(out, false, &checks.changes)?;
        let is_gone = |finding: &Finding| !after.findings.iter().any(|left| left.place == finding.place);
        Ok(Verdict { repaired: verdict.findings.into_iter().filter(is_gone).collect(), ..after })
    }

    /// Takes no lock, so that it works in a read-only folder.
    fn audit(&self, out: &Path, with_source: bool, changes: &Changes) -> Result<Verdict> {
        let (state, job) = site::locate(out, changes)?;
        if Lock::is_held(state.path()) {
            return Err(Error::usage("the job is running").help("verify it when the run has ended"));
        }
        state.check_whole()?;
        let plan = state.plan()?.ok_or_else(|| Error::permanent("the job has no plan yet").help("resume it first"))?;
        let source = with_source.then(|| self.open(&job, &self.stop)).transpose()?;
        source.iter().try_for_each(|source| check_unchanged(&plan, source.relation()))?;
        let findings =
            Audit { job: &job, plan: &plan, state: &state, source: source.as_deref(), stop: &self.stop }.run()?;
        Ok(Verdict {
            ok: findings.is_empty() && state.is_complete()?,
            findings,
            repaired: Vec::new(),
            status: state.status(false)?,
        })
    }
}

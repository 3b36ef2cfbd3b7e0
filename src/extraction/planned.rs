//! A stored plan, to look at.

use std::sync::Arc;

use super::site::Site;
use crate::error::Result;
use crate::model::{Plan, Selection};
use crate::scan::{Bundles, Scan};
use crate::source::{Read, Source};
use crate::state::{PlannedPortion, Status};

/// Of one portion, which may have a million.
const MOST_STATEMENTS_SHOWN: usize = 1000;

/// A job whose plan is stored. No run can begin until this is dropped.
pub struct Planned {
    /// The job's progress, with the number of its portions.
    pub status: Status,
    /// The statements that reading every portion takes.
    pub statements: u64,
    /// How many times over those statements read the source.
    pub scans: u64,
    /// The rows of all portions, where the plan has an estimate.
    pub estimated_rows: Option<u64>,
    source: Arc<dyn Source>,
    plan: Plan,
    scan: Scan,
    site: Site,
}

impl Planned {
    pub(super) fn new(site: Site, source: Arc<dyn Source>, plan: Plan) -> Result<Self> {
        let state = site.state()?;
        let bundles = Bundles::new(&plan, state.estimates()?, site.job.run.workers()).len() as u64;
        let statements = if plan.requested_fields.is_empty() { bundles } else { state.requests()? };
        let indexed_ranges: u64 =
            plan.splits.iter().filter(|split| split.indexed).map(|split| u64::from(split.slots)).product();
        let scan = Scan::new(&plan, plan.columns.clone(), 0);
        let (status, scans) = (state.status(false)?, bundles.div_ceil(indexed_ranges));
        Ok(Self { status, statements, scans, estimated_rows: plan.estimated_rows, source, plan, scan, site })
    }

    /// The portions in plan order.
    pub fn portions(&self) -> impl Iterator<Item = Result<PlannedPortion>> {
        let fields = self.scan.fields();
        (1..=self.status.portions as u32).map(move |id| {
            let portion = self.site.state()?.portion_to_read(&self.plan, id, false)?;
            let filter = self.scan.selection.and(Selection::within(&portion.slices));
            let statement = |request: Vec<_>| {
                let filter = self.scan.selection.and(Selection::within(&request));
                self.source.statement(&Read { order: &self.scan.order, ..Read::new(&fields, &filter) })
            };
            let shown = self.plan.requests(&portion).take(MOST_STATEMENTS_SHOWN).map(statement);
            let mut sql = shown.collect::<Result<Vec<_>>>()?.join(";\n");
            if portion.subs.len() > MOST_STATEMENTS_SHOWN {
                sql += &format!(";\n-- and {} more", portion.subs.len() - MOST_STATEMENTS_SHOWN);
            }
            Ok(PlannedPortion {
                id,
                label: portion.label,
                filter: self.source.describe(&filter)?,
                estimated_rows: portion.estimated_rows,
                sql,
            })
        })
    }

    /// The command that runs the plan.
    pub fn command(&self) -> String {
        self.site.resume_command()
    }
}

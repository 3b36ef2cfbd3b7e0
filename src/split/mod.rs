//! Planning: from a job and its source to the columns and portions.

mod axis;
mod columns;
mod composite;
mod default;
mod rows;

use self::axis::Axis;
use crate::error::Result;
use crate::hook;
use crate::job::{Job, Split};
use crate::model::{Plan, Portion, Relation, Selection, SplitShape};
use crate::source::{Reader, Source};
use crate::stop::Stop;

const DEFAULT_PACKAGE_BYTES: u64 = 256_000_000;

/// A plan that is not stored yet. Its portions are made one at a time, since there may be a million.
pub(crate) struct Draft {
    pub plan: Plan,
    /// What to tell the user once.
    pub remarks: Vec<String>,
    axes: Vec<Axis>,
}

impl Draft {
    pub fn portions(&self) -> impl Iterator<Item = Portion> {
        composite::product(&self.axes, self.plan.estimated_rows)
    }
}

/// What a split has to work with, and where it leaves what it learns.
struct Planner<'a> {
    reader: &'a mut dyn Reader,
    stop: &'a Stop,
    plan: Plan,
    remarks: Vec<String>,
}

impl Planner<'_> {
    fn relation(&self) -> &Relation {
        &self.plan.relation
    }
}

pub(crate) fn plan(job: &Job, source: &dyn Source, stop: &Stop) -> Result<Draft> {
    hook::reach("plan")?;
    let mut reader = source.reader(stop)?;
    let relation = source.relation().clone();
    let sized_by_split = job.splits.iter().any(|split| matches!(split, Split::Rows { .. }));
    let plan = Plan {
        columns: Vec::new(),
        selection: Selection::EVERYTHING,
        order: order(job, &relation)?,
        splits: Vec::new(),
        package_rows: job.target.package_rows.map(|rows| rows.0),
        package_bytes: job
            .target
            .package_size
            .map(|size| size.0)
            .or((!sized_by_split).then_some(DEFAULT_PACKAGE_BYTES)),
        rows_can_move: false,
        estimated_rows: None,
        row_bytes: 8 * relation.fields.len() as u64,
        notes: Vec::new(),
        relation,
    };
    let mut planner = Planner { reader: &mut *reader, stop, plan, remarks: Vec::new() };
    columns::choose(&mut planner, job)?;
    columns::survey(&mut planner, job)?;
    let mut axes = Vec::new();
    if job.splits.is_empty() {
        axes.extend(default::plan(&mut planner)?);
    }
    for split in &job.splits {
        axes.extend(match split {
            Split::Rows { limit } => rows::plan(&mut planner, limit.0)?,
        });
    }
    composite::check_size(&axes)?;
    for axis in &axes {
        let middle = axis.slot(axis.slots() / 2).slice;
        let indexed = axis.slots() == 1 || planner.reader.is_indexed(&middle, axis.slots() as u64)?;
        planner.plan.splits.push(SplitShape { slots: axis.slots() as u32, indexed });
        planner.plan.rows_can_move |=
            axis.slots() > 1 && !middle.fields.iter().all(|field| planner.relation().key.contains(field));
    }
    Ok(Draft { plan: planner.plan, remarks: planner.remarks, axes })
}

/// The key breaks ties, so that the order is the same on every read.
fn order(job: &Job, relation: &Relation) -> Result<Vec<String>> {
    let order = relation.find_all(&job.target.order_by)?;
    Ok(if order.is_empty() { order } else { followed_by_key(order, relation) })
}

fn followed_by_key(mut fields: Vec<String>, relation: &Relation) -> Vec<String> {
    let rest: Vec<String> = relation.key.iter().filter(|field| !fields.contains(field)).cloned().collect();
    fields.extend(rest);
    fields
}

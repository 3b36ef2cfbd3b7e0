//! Planning: from a job and its source to the columns and portions.

mod axis;
mod calendar;
mod census;
mod columns;
mod composite;
mod dated;
mod default;
mod list;
mod numbers;
mod packing;
mod periods;
mod planner;
mod rows;
mod selection;
mod sheet;
mod size;
mod typing;

use self::axis::Axis;
use self::calendar::Fiscal;
use self::planner::Planner;
pub(crate) use self::planner::check_files;
use crate::error::Result;
use crate::hook;
use crate::job::{Job, Split};
use crate::model::{Plan, Portion, Relation, Selection, SplitShape};
use crate::source::Source;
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
        composite::product(&self.axes)
    }
}

pub(crate) fn plan(job: &Job, source: &dyn Source, stop: &Stop) -> Result<Draft> {
    hook::reach("plan")?;
    let mut reader = source.reader(true, stop)?;
    let relation = source.relation().clone();
    let sized_by_split = job.splits.iter().any(|split| matches!(split, Split::Rows { .. } | Split::Size { .. }));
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
        files: Vec::new(),
        notes: Vec::new(),
        relation,
    };
    let mut planner = Planner { reader: &mut *reader, stop, plan, remarks: Vec::new() };
    columns::infer_types(&mut planner)?;
    planner.plan.selection = selection::build(&mut planner, &job.source.select)?;
    columns::choose(&mut planner, job)?;
    columns::survey(&mut planner, job)?;
    let mut axes = Vec::new();
    if job.splits.is_empty() {
        axes.extend(default::plan(&mut planner)?);
    }
    for split in &job.splits {
        axes.extend(plan_split(&mut planner, job, split)?);
        composite::check_size(&axes)?;
    }
    planner.plan.estimated_rows = composite::estimated_rows(&axes);
    if !sized_by_split && !job.splits.is_empty() {
        planner.plan.notes.extend(axes.iter().filter_map(composite::unevenness));
    }
    for axis in &axes {
        let middle = axis.slot((axis.slots() - 1) / 2).slice;
        let indexed = axis.slots() == 1 || planner.reader.is_indexed(&middle, axis.slots() as u64)?;
        planner.plan.splits.push(SplitShape { slots: axis.slots() as u32, indexed });
        planner.plan.rows_can_move |=
            axis.slots() > 1 && !middle.fields.iter().all(|field| planner.relation().key.contains(field));
    }
    Ok(Draft { plan: planner.plan, remarks: planner.remarks, axes })
}

/// `None` if the split leaves the source whole.
fn plan_split(planner: &mut Planner, job: &Job, split: &Split) -> Result<Option<Axis>> {
    let today = job.today.map_or_else(|| chrono::Local::now().date_naive(), |day| day.0);
    match split {
        Split::Rows { limit, field } => rows::plan(planner, limit.0, field.as_deref()),
        Split::Size { limit, field } => size::plan(planner, &job.target, limit.0, field.as_deref()),
        Split::Time { unit, periods } => periods::plan(planner, periods, unit, today).map(Some),
        Split::Fiscal { unit, variant, variants, encoding, periods } => {
            let calendar = Fiscal::new(variant, variants.as_deref(), encoding.as_deref(), *unit)?;
            variants.iter().try_for_each(|file| planner.remember_file(file))?;
            periods::plan(planner, periods, &calendar, today).map(Some)
        }
        Split::Csv(list) => list::plan(planner, list).map(Some),
    }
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

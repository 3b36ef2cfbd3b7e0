//! Planning: from a job and its source to the columns and portions.

mod auto;
mod axis;
mod calendar;
mod census;
mod columns;
mod composite;
mod dated;
mod default;
mod fitness;
mod hive;
mod list;
mod numbers;
mod packing;
mod periods;
mod planner;
mod relist;
mod rows;
mod selection;
mod sheet;
mod size;
mod typing;

use self::axis::Axis;
use self::calendar::Fiscal;
use self::planner::Planner;
pub(crate) use self::planner::check_files;
pub(crate) use self::relist::{add_new_values, count_new_values};
use crate::error::Result;
use crate::hook;
use crate::job::{Job, Layout, Select, Split};
use crate::model::{Plan, Portion, Relation, Selection, SplitShape};
use crate::source::{Read, Source};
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
        composite::product(&self.axes, &self.plan)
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
        requested_fields: Vec::new(),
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
    for split in &job.splits {
        split.fields().iter().try_for_each(|field| fitness::check_field(planner.relation(), split, field))?;
    }
    columns::infer_types(&mut planner)?;
    // Whether `7` is a number or a text depends on a type that only the plan's first requests may show.
    let (typed, untyped): (Vec<Select>, Vec<Select>) = job.source.select.iter().cloned().partition(|row| {
        !planner.relation().find(&row.field).is_ok_and(|field| columns::awaits_request(planner.relation(), field))
    });
    planner.plan.selection = selection::build(&mut planner, &typed)?;
    columns::choose(&mut planner, job)?;
    columns::survey(&mut planner, job)?;
    let mut axes = Vec::new();
    if job.splits.is_empty() {
        axes.extend(default::plan(&mut planner)?);
    }
    for split in &job.splits {
        let axis = plan_split(&mut planner, job, split)?;
        // A file or the key may have named more fields.
        let mut fields = axis.iter().flat_map(|axis| axis.slot(0).slice.fields);
        fields.try_for_each(|field| fitness::check_field(planner.relation(), split, &field))?;
        axes.extend(axis);
        composite::check_size(&axes)?;
    }
    // A variable's values are counted before any grouping, which says little about the result.
    planner.plan.estimated_rows = composite::estimated_rows(&axes).filter(|_| planner.relation().aliases.is_empty());
    if !sized_by_split && !job.splits.is_empty() && !planner.relation().by_request {
        planner.plan.notes.extend(axes.iter().filter_map(composite::unevenness));
    }
    if job.target.layout == Layout::Hive {
        hive::name_levels(&mut axes, planner.relation())?;
    }
    shape(&mut planner, &axes)?;
    if planner.relation().by_request {
        let plan = planner.plan.clone();
        let requests = composite::product(&axes, &plan).flat_map(|portion| plan.requests(&portion).collect::<Vec<_>>());
        columns::infer_types_by_request(&mut planner, requests)?;
        planner.plan.selection = plan.selection.and(selection::build(&mut planner, &untyped)?);
        columns::choose(&mut planner, job)?;
    }
    let draft = Draft { plan: planner.plan, remarks: planner.remarks, axes };
    // Meets a request that the source can't be asked, such as one that leaves a variable without its value.
    if let Some(request) = draft.portions().take(1).find_map(|portion| draft.plan.requests(&portion).next()) {
        let filter = draft.plan.selection.and(Selection::within(&request));
        source.statement(&Read { order: &draft.plan.order, ..Read::new(&draft.plan.relation.fields, &filter) })?;
    }
    Ok(draft)
}

/// Settles how the portions are read.
fn shape(planner: &mut Planner, axes: &[Axis]) -> Result<()> {
    if !planner.relation().stored {
        planner.plan.requested_fields =
            axes.iter().flat_map(|axis| &axis.factors).map(|(field, _)| field.clone()).collect();
        planner.plan.rows_can_move = fitness::lets_rows_move(&planner.plan, planner.plan.requested_fields.iter());
    }
    let one_by_one = planner.relation().by_request || !planner.plan.requested_fields.is_empty();
    for axis in axes {
        let middle = axis.slot((axis.slots() - 1) / 2).slice;
        let indexed = one_by_one || axis.slots() == 1 || planner.reader.is_indexed(&middle, axis.slots() as u64)?;
        planner.plan.splits.push(SplitShape {
            slots: axis.slots() as u32,
            indexed,
            is_divided: !axis.factors.is_empty(),
        });
        planner.plan.rows_can_move |= axis.slots() > 1 && fitness::lets_rows_move(&planner.plan, middle.fields.iter());
    }
    Ok(())
}

/// `None` if the split leaves the source whole.
fn plan_split(planner: &mut Planner, job: &Job, split: &Split) -> Result<Option<Axis>> {
    let today = job.today.map_or_else(|| chrono::Local::now().date_naive(), |day| day.0);
    match split {
        Split::Rows { limit, field } => rows::plan(planner, limit.0, field.as_deref()),
        Split::Size { limit, field } => size::plan(planner, &job.target, limit.0, field.as_deref()),
        Split::Time { unit, periods } => {
            periods::plan(planner, periods, unit, today).map(|axis| Some(axis.in_units(&format!("{unit:?}"))))
        }
        Split::Fiscal { unit, variant, variants, encoding, periods } => {
            let calendar = Fiscal::new(variant, variants.as_deref(), encoding.as_deref(), *unit)?;
            variants.iter().try_for_each(|file| planner.remember_file(file))?;
            periods::plan(planner, periods, &calendar, today)
                .map(|axis| Some(axis.in_units(&format!("fiscal_{unit:?}"))))
        }
        Split::Auto { field, portions } => auto::plan(planner, field, portions.0).map(Some),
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

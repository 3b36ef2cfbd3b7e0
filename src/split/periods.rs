//! The `time` and `fiscal` splits, which differ only in their calendars.

use std::ops::RangeInclusive;

use chrono::NaiveDate;

use super::Planner;
use super::axis::{Axis, Slot, rest_of};
use super::calendar::Calendar;
use super::census::{Census, Spelling};
use super::composite::{MOST_PORTIONS, too_many};
use super::dated::Dated;
use crate::error::{Error, Result};
use crate::job::{Periods, Window};
use crate::model::words::{count, number};
use crate::model::{Cut, Interval, Selection, Slice};

type Units = RangeInclusive<i64>;

pub(super) fn plan(
    planner: &mut Planner,
    periods: &Periods,
    calendar: &dyn Calendar,
    today: NaiveDate,
) -> Result<Axis> {
    let mut dated = Dated::new(planner, periods, calendar)?;
    let fields = vec![dated.field.name.clone()];
    let step = periods.step.0.min(1 << 32) as i64;
    let window = periods.window.as_ref().map(|window| resolve(window, step, calendar, today)).transpose()?;
    let filtering = window.as_ref().filter(|_| !periods.rest);
    let mut counted = planner.plan.selection.clone();
    // A typed column has one form, so the rows outside the window need not be looked at.
    let is_narrowed = filtering.is_some() && periods.format.is_none() && dated.form.is_some();
    if let Some(window) = filtering.filter(|_| is_narrowed) {
        let Interval { from, to } = interval(&dated, window, *window.start())?.ok_or_else(beyond_dates)?;
        counted = counted.and(Selection::between(&fields, from, to));
    }
    let census = Census::take(planner, &dated, &counted)?;
    dated.settle_form(&census)?;
    if census.has_offsets {
        let note = "is text with offsets from UTC, so each row counts for the day that it spells";
        planner.plan.notes.push(format!("column {:?} {note}", fields[0]));
    }
    let common = census.spellings.first();
    let runs = match (&window, common) {
        (Some(window), _) => runs_of_window(&dated, window, step)?,
        (None, Some(common)) => runs_with_data(common, step)?,
        (None, None) => Vec::new(),
    };
    let (mut slots, mut rows) = (Vec::new(), Vec::new());
    for run in &runs {
        match interval(&dated, run, *runs[0].start())? {
            Some(interval) => slots.push((label(calendar, run), vec![interval])),
            None if window.is_some() => return Err(beyond_dates()),
            // Such as the unit of 9999-12-31, which has no end. Its rows are in the rest.
            None => continue,
        }
        rows.push(common.map_or(0, |common| common.rows_in(run)));
    }
    let other_rows = census.rows - rows.iter().sum::<u64>();
    if let Some(window) = filtering {
        check_one_form(&dated, &census.spellings, window)?;
        let is_uncounted = is_narrowed || planner.relation().by_request;
        let others = if is_uncounted { "rows".to_owned() } else { count(other_rows, "row") };
        planner.plan.notes.push(format!(
            "left out: {others} with {} outside {}; rest=true adds them",
            fields[0],
            label(calendar, window)
        ));
    } else {
        slots.push(("rest".to_owned(), rest_of(slots.iter().flat_map(|(_, intervals)| intervals))));
        rows.push(other_rows);
    }
    Ok(Axis::new(fields[0].clone(), rows, move |slot| {
        let (label, intervals) = slots[slot].clone();
        let partition = vec![Some(label.clone()).filter(|label| label != "rest")];
        Slot { slice: Slice { fields: fields.clone(), intervals }, label, names_files: true, partition }
    }))
}

fn resolve(window: &Window, step: i64, calendar: &dyn Calendar, today: NaiveDate) -> Result<Units> {
    let (units, help) = match window {
        Window::Relative { start, end } => {
            let now = calendar.unit_of(today)?;
            (
                now - i64::from(*start)..=now - i64::from(*end),
                "start and end count back from today, so start is the larger",
            )
        }
        Window::Absolute { from, to } => (calendar.parse(from)?[0]..=calendar.parse(to)?[1], "swap from and to"),
    };
    if units.is_empty() {
        return Err(Error::usage(format!("the window {} ends before it begins", label(calendar, &units))).help(help));
    }
    match ((units.end() - units.start()) / step + 1) as u64 {
        portions if portions > MOST_PORTIONS => Err(too_many(format!("{} by the window", number(portions)))),
        _ => Ok(units),
    }
}

fn runs_of_window(dated: &Dated, window: &Units, step: i64) -> Result<Vec<Units>> {
    interval(dated, window, *window.start())?.ok_or_else(beyond_dates)?;
    if dated.holds_days() {
        window.clone().try_for_each(|unit| dated.calendar.check(unit))?;
    }
    Ok(window.clone().step_by(step as usize).map(|first| first..=(first + step - 1).min(*window.end())).collect())
}

/// Steps count from the first unit with data, and only those that hold some are kept.
fn runs_with_data(spelling: &Spelling, step: i64) -> Result<Vec<Units>> {
    spelling.uncovered.clone().map_or(Ok(()), Err)?;
    let units = || spelling.rows_by_unit.keys().copied();
    let Some((first, last)) = units().next().zip(units().next_back()) else { return Ok(Vec::new()) };
    let mut starts: Vec<i64> = units().map(|unit| unit - (unit - first) % step).collect();
    starts.dedup();
    Ok(starts.into_iter().map(|start| start..=(start + step - 1).min(last)).collect())
}

/// Cuts are ranked by their units, counted from `origin`.
fn interval(dated: &Dated, units: &Units, origin: i64) -> Result<Option<Interval>> {
    let cut =
        |unit: i64| Ok::<_, Error>(dated.start_of(unit)?.map(|value| Cut::before((unit - origin) as usize, &[value])));
    let ends = cut(*units.start())?.zip(cut(units.end() + 1)?);
    Ok(ends.map(|(from, to)| Interval { from: Some(from), to: Some(to) }))
}

/// A window compares in one form, so it would lose its rows that are in another.
fn check_one_form(dated: &Dated, forms: &[Spelling], window: &Units) -> Result<()> {
    match forms.iter().skip(1).find(|other| other.rows_in(window) > 0) {
        None => Ok(()),
        Some(other) => Err(Error::usage(format!(
            "column {:?} spells dates in two ways, {:?} and {:?}",
            dated.field.name, forms[0].example, other.example
        ))
        .help("add rest=true to keep every row, or format= to say which spelling counts")),
    }
}

fn label(calendar: &dyn Calendar, units: &Units) -> String {
    let (first, last) = (calendar.label(*units.start()), calendar.label(*units.end()));
    if first == last { first } else { format!("{first}..{last}") }
}

fn beyond_dates() -> Error {
    Error::usage("the window reaches the year 0 or the end of 9999")
        .help("narrow it; rest=true adds a portion for everything outside it")
}

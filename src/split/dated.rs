//! A field that holds dates or periods: its form, and how many rows each unit has.

use std::collections::BTreeMap;

use chrono::Datelike;
use chrono_tz::Tz;

use super::Planner;
use super::calendar::{Calendar, Form};
use crate::error::{Error, Result};
use crate::job::{FiscalUnit, Periods};
use crate::model::words::shortened;
use crate::model::{ColumnType, Field, Selection, Value};
use crate::source::{Arrangement, Listing};

pub(super) struct Dated<'a> {
    pub field: Field,
    pub calendar: &'a dyn Calendar,
    /// Known from the type or from `format=`, or else after the census.
    pub form: Option<Form>,
    zone: Option<Tz>,
    time_separator: char,
}

/// The rows whose values are in one form.
#[derive(Default)]
pub(super) struct Census {
    pub by_unit: BTreeMap<i64, u64>,
    rows: u64,
    pub example: String,
    /// Why a value has no unit, although it is a date.
    pub uncovered: Option<Error>,
}

impl<'a> Dated<'a> {
    pub fn new(planner: &Planner, periods: &Periods, calendar: &'a dyn Calendar) -> Result<Self> {
        let field = planner.relation().find(&periods.field)?.clone();
        let is_native = !planner.relation().loosely_typed
            && matches!(field.kind, ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant);
        let form = if is_native { Some(Form::Iso) } else { periods.format.as_deref().map(Form::named).transpose()? };
        let zone = periods.zone.as_deref().map(|name| {
            let known = chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(name)).copied();
            known.ok_or_else(|| {
                Error::unknown(
                    format!("there is no time zone {name:?}"),
                    name,
                    chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()),
                )
            })
        });
        let dated = Self { field, calendar, form, zone: zone.transpose()?, time_separator: ' ' };
        if dated.zone.is_some() && is_native && dated.field.kind != ColumnType::Instant {
            return Err(dated.has_no_moments());
        }
        Ok(dated)
    }

    /// Counts the rows of a selection, and settles the form. Gives all rows, then a census for each
    /// form that occurs, the field's own first.
    pub fn take_census(&mut self, planner: &mut Planner, filter: &Selection) -> Result<(u64, Vec<Census>)> {
        let mut forms: BTreeMap<Option<Form>, Census> = BTreeMap::new();
        let (mut all_rows, mut separator, mut has_offsets) = (0, None, false);
        let names = [self.field.name.clone()];
        planner.reader.list(&Listing::new(&names, filter, Arrangement::Tallied), &mut |values, rows| {
            all_rows += rows;
            let value = &values[0];
            let epoch = self.form.filter(|form| matches!(form, Form::Epoch { .. }) && *value != Value::Null);
            if epoch.is_none() && Form::is_no_date(value) {
                return Ok(());
            }
            separator = separator.or_else(|| Form::time_separator(value));
            has_offsets |= Form::has_offset(value);
            let form = epoch
                .or_else(|| Form::of(value))
                .filter(|form| self.form.is_none_or(|given| given == form.held_as(false)));
            let unit = form.and_then(|form| self.unit_of(form, value));
            let census = forms.entry(form.filter(|_| unit.is_some())).or_default();
            if census.rows == 0 {
                census.example = shortened(&value.to_string(), 40);
            }
            census.rows += rows;
            match unit {
                Some(Ok(unit)) => *census.by_unit.entry(unit).or_default() += rows,
                Some(Err(error)) => census.uncovered = Some(error),
                None => {}
            }
            Ok(())
        })?;
        let undated = forms.remove(&None).unwrap_or_default();
        let mut forms: Vec<(Option<Form>, Census)> = forms.into_iter().collect();
        forms.sort_by_key(|(_, census)| std::cmp::Reverse(census.rows));
        let is_date_by_type = matches!(self.field.kind, ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant);
        if forms.is_empty() && undated.rows > 0 && (planner.relation().loosely_typed || !is_date_by_type) {
            return Err(Error::usage(format!(
                "column {:?} holds no dates that sort as dates, but values such as {:?}",
                self.field.name, undated.example
            ))
            .help("it needs YYYY-MM-DD or one of SAP's forms; for seconds since 1970, add format=epoch"));
        }
        let is_number = self.field.kind.is_integer();
        let fallback = if is_number { Form::Digits { width: 8, number: true } } else { Form::Iso };
        let form =
            forms.first().and_then(|(form, _)| *form).unwrap_or(self.form.unwrap_or(fallback).held_as(is_number));
        if self.zone.is_some() && !forms.is_empty() && (has_offsets || separator.is_none() && !form.holds_times()) {
            return Err(self.has_no_moments());
        }
        if has_offsets {
            planner.plan.notes.push(format!(
                "column {:?} is text with offsets from UTC, so each row counts for the day that it spells",
                self.field.name
            ));
        }
        (self.form, self.time_separator) = (Some(form), separator.unwrap_or(' '));
        Ok((all_rows, forms.into_iter().map(|(_, census)| census).collect()))
    }

    /// `None` if the value is no date.
    fn unit_of(&self, form: Form, value: &Value) -> Option<Result<i64>> {
        if let (Some(fiscal), Form::Period { .. } | Form::Digits { width: 4, .. }) = (self.calendar.as_fiscal(), form) {
            let digits = value.to_string();
            return Some(Ok(fiscal.unit_numbered(digits[..4].parse().ok()?, digits[4..].parse().unwrap_or(1))));
        }
        let day = form.day(value, self.zone)?;
        match self.calendar.unit_of(day) {
            // Stand-ins for "always" and "never" are in no calendar file.
            Err(_) if [1, 9999].contains(&day.year()) => None,
            unit => Some(unit),
        }
    }

    /// The lowest value of a unit. `None` beyond the dates that can be written.
    pub fn start_of(&self, unit: i64) -> Result<Option<Value>> {
        let form = self.form.unwrap_or(Form::Iso);
        let too_fine = || {
            Error::usage(format!(
                "column {:?} holds {}, which can't be cut at {}",
                self.field.name,
                form.name(),
                self.calendar.label(unit)
            ))
            .help("choose a larger unit")
        };
        if let (Some(fiscal), false) = (self.calendar.as_fiscal(), self.holds_days()) {
            let (year, period) = fiscal.lowest_number(unit);
            let digits = match form {
                Form::Period { .. } => format!("{year:04}{period:03}"),
                _ if fiscal.unit == FiscalUnit::Year => format!("{year:04}"),
                _ => return Err(too_fine()),
            };
            return Ok((0..=9999).contains(&year).then(|| form.of_digits(&digits)));
        }
        // A day's margin keeps a zone from pushing the value out of range.
        let Some(day) = self
            .calendar
            .start_of(unit)
            .filter(|day| (1..=9999).contains(&day.year()) && (self.zone.is_none() || day.num_days_from_ce() > 1))
        else {
            return Ok(None);
        };
        self.zone
            .map_or_else(|| form.start_of(day), |zone| form.start_in(day, zone, self.time_separator))
            .ok_or_else(too_fine)
            .map(Some)
    }

    /// Whether units are found through their days, and not by their fiscal numbers.
    pub fn holds_days(&self) -> bool {
        self.calendar.as_fiscal().is_none()
            || !matches!(self.form, Some(Form::Period { .. } | Form::Digits { width: 4, .. }))
    }

    fn has_no_moments(&self) -> Error {
        Error::usage(format!("zone= needs moments in UTC, and column {:?} does not hold them", self.field.name))
            .help("leave zone= out")
    }
}

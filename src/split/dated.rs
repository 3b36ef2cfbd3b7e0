//! A field that holds dates or periods: from its values to calendar units, and back.

use chrono::Datelike;
use chrono_tz::Tz;

use super::Planner;
use super::calendar::{Calendar, Form};
use super::census::Census;
use crate::error::{Error, Result};
use crate::job::{FiscalUnit, Periods};
use crate::model::{ColumnType, Field, Value};

pub(super) struct Dated<'a> {
    pub field: Field,
    pub calendar: &'a dyn Calendar,
    /// Known from the type or from `format=`, or else after the census.
    pub form: Option<Form>,
    zone: Option<Tz>,
    /// Whether the source itself keeps the values as dates.
    is_native: bool,
    time_separator: char,
}

impl<'a> Dated<'a> {
    pub fn new(planner: &Planner, periods: &Periods, calendar: &'a dyn Calendar) -> Result<Self> {
        let field = planner.relation().find(&periods.field)?.clone();
        let is_native = !planner.relation().loosely_typed
            && matches!(field.kind, ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant);
        let form = if is_native { Some(Form::Iso) } else { periods.format.as_deref().map(Form::named).transpose()? };
        let zone = periods.zone.as_deref().map(zone_named).transpose()?;
        let dated = Self { field, calendar, form, zone, is_native, time_separator: ' ' };
        if dated.zone.is_some() && is_native && dated.field.kind != ColumnType::Instant {
            return Err(dated.has_no_moments());
        }
        // As text, 999999999 sorts after 1000000000, and the portions would overlap.
        if matches!(form, Some(Form::Epoch { .. })) && dated.field.kind == ColumnType::Text && !dated.field.untyped {
            return Err(Error::usage(format!(
                "column {:?} is text, which does not sort as numbers do",
                dated.field.name
            ))
            .help("read it with a --query that casts it to an integer"));
        }
        Ok(dated)
    }

    /// Takes the form that most rows have, and refuses a field that can't be cut by it.
    pub fn settle_form(&mut self, census: &Census) -> Result<()> {
        let (name, is_number) = (&self.field.name, self.field.kind.is_integer());
        let Some(common) = census.spellings.first() else {
            if let Some(stray) = census.stray.as_ref().filter(|_| !self.is_native) {
                return Err(Error::usage(format!(
                    "column {name:?} holds no dates that sort as dates, but values such as {stray:?}"
                ))
                .help("it needs YYYY-MM-DD or one of SAP's forms; for seconds since 1970, add format=epoch"));
            }
            let usual = if is_number { Form::Digits { width: 8, number: true } } else { Form::Iso };
            self.form = Some(self.form.unwrap_or(usual).held_as(is_number));
            return Ok(());
        };
        // A zone cuts in the middle of a day, where "T" and a space sort apart.
        let sorts_as_moments = !census.has_offsets && (common.form.holds_times() || census.time_separators.len() == 1);
        if self.zone.is_some() && !self.is_native && !sorts_as_moments {
            return Err(self.has_no_moments());
        }
        self.form = Some(common.form);
        self.time_separator = census.time_separators.first().copied().unwrap_or(' ');
        Ok(())
    }

    /// The form that a value has the look of, unless another was asked for.
    pub fn form_of(&self, value: &Value) -> Option<Form> {
        match self.form {
            Some(Form::Epoch { .. }) if self.field.untyped && matches!(value, Value::Text(_)) => None,
            Some(Form::Epoch { .. }) => self.form,
            _ if Form::is_no_date(value) => None,
            given => Form::of(value).filter(|form| given.is_none_or(|given| given == form.held_as(false))),
        }
    }

    /// `None` if the value is no date.
    pub fn unit_of(&self, form: Form, value: &Value) -> Option<Result<i64>> {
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
        Error::usage(format!(
            "zone= needs moments in UTC, all spelt alike, and column {:?} does not hold them",
            self.field.name
        ))
        .help("leave zone= out")
    }
}

fn zone_named(name: &str) -> Result<Tz> {
    let zones = chrono_tz::TZ_VARIANTS.iter();
    let found = zones.clone().find(|zone| zone.name().eq_ignore_ascii_case(name)).copied();
    found.ok_or_else(|| Error::unknown(format!("there is no time zone {name:?}"), name, zones.map(|zone| zone.name())))
}

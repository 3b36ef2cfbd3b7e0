//! How many rows each calendar unit has, and how a field spells its dates.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::Planner;
use super::calendar::Form;
use super::dated::Dated;
use crate::error::{Error, Result};
use crate::model::words::shortened;
use crate::model::{Selection, Value};
use crate::source::{Arrangement, Listing};

#[derive(Default)]
pub(super) struct Census {
    pub rows: u64,
    /// The most common first.
    pub spellings: Vec<Spelling>,
    /// A value that is neither a date nor one of the ways to say "no date".
    pub stray: Option<String>,
    /// What comes between the date and the time in ISO text.
    pub time_separators: BTreeSet<char>,
    pub has_offsets: bool,
}

/// The rows whose dates are in one form.
pub(super) struct Spelling {
    pub form: Form,
    pub example: String,
    pub rows_by_unit: BTreeMap<i64, u64>,
    /// Why some date has no unit.
    pub uncovered: Option<Error>,
    rows: u64,
}

impl Spelling {
    pub fn rows_in(&self, units: &RangeInclusive<i64>) -> u64 {
        self.rows_by_unit.range(units.clone()).map(|(_, rows)| rows).sum()
    }
}

impl Census {
    pub fn take(planner: &mut Planner, dated: &Dated, filter: &Selection) -> Result<Self> {
        let (mut census, names) = (Self::default(), [dated.field.name.clone()]);
        planner.reader.list(&Listing::new(&names, filter, Arrangement::Tallied), &mut |mut values, rows| {
            census.add(dated, &Form::without_fraction(values.swap_remove(0)), rows);
            Ok(())
        })?;
        census.spellings.sort_by_key(|spelling| (Reverse(spelling.rows), spelling.form));
        Ok(census)
    }

    fn add(&mut self, dated: &Dated, value: &Value, rows: u64) {
        let example = || shortened(&value.to_string(), 40);
        self.rows += rows;
        let Some((form, unit)) = dated.form_of(value).and_then(|form| Some((form, dated.unit_of(form, value)?))) else {
            if self.stray.is_none() && !Form::is_no_date(value) {
                self.stray = Some(example());
            }
            return;
        };
        self.time_separators.extend(Form::time_separator(value));
        self.has_offsets |= Form::has_offset(value);
        let place = self.spellings.iter().position(|spelling| spelling.form == form).unwrap_or_else(|| {
            let rows_by_unit = BTreeMap::new();
            self.spellings.push(Spelling { form, example: example(), rows_by_unit, uncovered: None, rows: 0 });
            self.spellings.len() - 1
        });
        let spelling = &mut self.spellings[place];
        spelling.rows += rows;
        match unit {
            Ok(unit) => *spelling.rows_by_unit.entry(unit).or_default() += rows,
            Err(error) => spelling.uncovered = Some(error),
        }
    }
}

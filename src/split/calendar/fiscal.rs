//! Fiscal year variants.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{Datelike, NaiveDate};

use super::Calendar;
use super::t009b::{self, Stretch};
use crate::error::{Error, Result};
use crate::job::{Day, FiscalUnit};

/// The calendar year of the stretches that hold for every year.
const EVERY_YEAR: i32 = 0;
const HIGHEST_SPECIAL_PERIOD: i64 = 16;
/// Each with its first month, and what that month adds to its calendar year.
const BUILT_IN: [(&str, u32, i32); 8] =
    [("K0", 1, 0), ("K1", 1, 0), ("K2", 1, 0), ("K3", 1, 0), ("K4", 1, 0), ("V3", 4, 0), ("V6", 7, 0), ("V9", 10, 1)];

pub(in crate::split) struct Fiscal {
    name: String,
    /// The stretches of each calendar year, in the order of their ends.
    years: BTreeMap<i32, Vec<Stretch>>,
    /// Normal periods in a year.
    periods: i64,
    pub unit: FiscalUnit,
}

/// A stretch in one particular year.
struct Span {
    last_day: NaiveDate,
    /// The fiscal year.
    year: i64,
    period: i64,
}

impl Fiscal {
    /// From a T009B file if it has the variant, and otherwise built in.
    pub fn new(variant: &str, file: Option<&Path>, encoding: Option<&str>, unit: FiscalUnit) -> Result<Self> {
        let mut listed = file.map(|file| t009b::read(file, encoding)).transpose()?.unwrap_or_default();
        let stretches = listed.remove(variant).or_else(|| built_in(variant)).ok_or_else(|| {
            let known: Vec<&str> = listed.keys().map(String::as_str).chain(BUILT_IN.map(|(name, ..)| name)).collect();
            Error::usage(format!("there is no fiscal year variant {variant:?}"))
                .help(format!("choose from {}, or add variants=FILE with an export of table T009B", known.join(", ")))
        })?;
        let periods = stretches.iter().map(|stretch| stretch.period).max().unwrap_or(1).into();
        let mut fiscal = Self { name: variant.to_owned(), years: BTreeMap::new(), periods, unit };
        for stretch in stretches {
            fiscal.years.entry(stretch.year).or_default().push(stretch);
        }
        fiscal.years.values_mut().for_each(|year| year.sort_by_key(|stretch| (stretch.month, stretch.day)));
        fiscal.check_order()?;
        Ok(fiscal)
    }

    /// Period 000 goes with the first, and special periods with the last.
    pub fn unit_numbered(&self, year: i64, period: i64) -> i64 {
        match self.unit {
            FiscalUnit::Period => year * self.periods + period.clamp(1, self.periods) - 1,
            FiscalUnit::Year => year,
        }
    }

    /// The unit's year, and the lowest period number in it.
    pub fn lowest_number(&self, unit: i64) -> (i64, i64) {
        match (self.unit, unit.rem_euclid(self.periods)) {
            (FiscalUnit::Year, _) => (unit, 0),
            (FiscalUnit::Period, 0) => (unit.div_euclid(self.periods), 0),
            (FiscalUnit::Period, earlier) => (unit.div_euclid(self.periods), earlier + 1),
        }
    }

    fn unit_of_span(&self, span: &Span) -> i64 {
        self.unit_numbered(span.year, span.period)
    }

    /// The spans that end in a calendar year, in order.
    fn spans_in(&self, year: i32) -> impl DoubleEndedIterator<Item = Span> {
        let stretches = self.years.get(&year).or(self.years.get(&EVERY_YEAR));
        stretches.into_iter().flatten().filter_map(move |stretch| {
            // February is entered as 29, whatever the year.
            let mut days = (stretch.day.min(28)..=stretch.day).rev();
            let last_day = days.find_map(|day| NaiveDate::from_ymd_opt(year, stretch.month, day))?;
            Some(Span { last_day, year: (year + stretch.shift).into(), period: stretch.period.into() })
        })
    }

    /// The spans that could be of a unit, and those just before them.
    fn spans_around(&self, unit: i64) -> impl DoubleEndedIterator<Item = Span> {
        let year = self.lowest_number(unit).0.clamp(-10, 20_000) as i32;
        (year - 2..=year + 1).flat_map(|year| self.spans_in(year))
    }

    /// `None` if the variant does not cover the day.
    fn span_of(&self, day: NaiveDate) -> Option<Span> {
        self.spans_in(day.year()).next()?;
        self.spans_in(day.year()).chain(self.spans_in(day.year() + 1)).find(|span| span.last_day >= day)
    }

    /// Whether the variant covers every day of a unit. `None` also means no.
    fn covers(&self, unit: i64) -> Option<bool> {
        let (start, next_start) = (self.start_of(unit)?, self.start_of(unit + 1)?);
        let first = self.span_of(start)?;
        let last = self.span_of(next_start.pred_opt()?)?;
        // At the file's edges no neighbour shows that the unit is whole, so its own numbers have to.
        let opens_year = first.period == 1 && first.year == i64::from(start.year());
        let is_closed = self.unit == FiscalUnit::Period || last.period == self.periods;
        let begins = self.span_of(start.pred_opt()?).is_some() || opens_year;
        let ends = self.span_of(next_start).is_some() || is_closed;
        Some(begins && ends)
    }

    fn check_order(&self) -> Result<()> {
        for year in self.years.keys().map(|&year| if year == EVERY_YEAR { 2000 } else { year }) {
            let spans: Vec<Span> = self.spans_in(year).chain(self.spans_in(year + 1)).collect();
            let is_swapped = |pair: &&[Span]| (pair[0].year, pair[0].period) > (pair[1].year, pair[1].period);
            if let Some(pair) = spans.windows(2).find(is_swapped) {
                let [a, b] = [&pair[0], &pair[1]].map(|span| format!("{:04}{:03}", span.year, span.period));
                let [a_end, b_end] = [&pair[0], &pair[1]].map(|span| span.last_day.format("%m-%d"));
                return Err(Error::usage(format!("in variant {}, period {a} ends before {b}", self.name))
                    .help(format!("check BDATJ, POPER and RELJR of the rows that end on {a_end} and {b_end}")));
            }
        }
        Ok(())
    }

    fn lacks(&self, what: impl std::fmt::Display) -> Error {
        Error::usage(format!("variant {} does not cover {what}", self.name))
            .help("add that year's rows to the T009B file, or set a window without it")
    }
}

fn built_in(variant: &str) -> Option<Vec<Stretch>> {
    let (_, first, shift) = BUILT_IN.into_iter().find(|(name, ..)| *name == variant)?;
    let stretch = |month: u32| Stretch {
        year: EVERY_YEAR,
        month,
        day: 31,
        period: (month + 12 - first) % 12 + 1,
        shift: if month >= first { shift } else { shift - 1 },
    };
    Some((1..=12).map(stretch).collect())
}

impl Calendar for Fiscal {
    fn unit_of(&self, day: NaiveDate) -> Result<i64> {
        let span = self.span_of(day).ok_or_else(|| self.lacks(format!("{day}, in the year {}", day.year())))?;
        Ok(self.unit_of_span(&span))
    }

    fn start_of(&self, unit: i64) -> Option<NaiveDate> {
        let before = self.spans_around(unit).rfind(|span| self.unit_of_span(span) < unit);
        let after_previous = before.and_then(|span| span.last_day.succ_opt());
        let own = self.spans_around(unit).find(|span| self.unit_of_span(span) == unit);
        // After a year that the file lacks, the days in between are nobody's.
        match (after_previous, own) {
            (Some(day), Some(_)) if self.span_of(day).is_some() => Some(day),
            (_, Some(own)) => own.last_day.with_ordinal(1),
            (Some(day), None) => Some(day),
            (None, None) => self.spans_around(unit).next()?.last_day.with_ordinal(1),
        }
    }

    fn label(&self, unit: i64) -> String {
        match (self.unit, self.lowest_number(unit)) {
            (FiscalUnit::Year, (year, _)) => format!("{year:04}"),
            (FiscalUnit::Period, (year, period)) => format!("{year:04}{:03}", period.max(1)),
        }
    }

    fn parse(&self, text: &str) -> Result<[i64; 2]> {
        let number = |digits: &str| digits.parse::<u16>().ok().map(i64::from);
        let numbered = match text.split_once(['.', '/']) {
            Some((period, year)) if year.len() == 4 => number(year).zip(number(period)),
            None if text.len() == 7 => {
                text.split_at_checked(4).and_then(|(year, period)| number(year).zip(number(period)))
            }
            _ => None,
        };
        let numbered = numbered.filter(|(_, period)| *period <= self.periods.max(HIGHEST_SPECIAL_PERIOD));
        match (numbered, number(text).filter(|_| text.len() == 4)) {
            (Some((year, period)), _) => Ok([self.unit_numbered(year, period); 2]),
            (_, Some(year)) => Ok([self.unit_numbered(year, 1), self.unit_numbered(year, self.periods)]),
            _ => {
                let refusal =
                    Error::usage(format!("{text:?} is not a fiscal period")).help("write it as 2024003 or 003.2024");
                Ok([self.unit_of(text.parse::<Day>().or(Err(refusal))?.0)?; 2])
            }
        }
    }

    fn check(&self, unit: i64) -> Result<()> {
        if self.covers(unit) == Some(true) { Ok(()) } else { Err(self.lacks(format!("all of {}", self.label(unit)))) }
    }

    fn as_fiscal(&self) -> Option<&Fiscal> {
        Some(self)
    }
}

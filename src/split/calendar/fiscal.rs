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
        let mut fiscal = Self { name: variant.to_owned(), years: BTreeMap::new(), periods, unit: FiscalUnit::Period };
        for stretch in stretches {
            fiscal.years.entry(stretch.year).or_default().push(stretch);
        }
        fiscal.years.values_mut().for_each(|year| year.sort_by_key(|stretch| (stretch.month, stretch.day)));
        fiscal.check_order()?;
        Ok(Self { unit, ..fiscal })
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

    /// The last day and the unit of each stretch in a calendar year.
    fn ends_in(&self, year: i32) -> impl DoubleEndedIterator<Item = (NaiveDate, i64)> {
        let stretches = self.years.get(&year).or(self.years.get(&EVERY_YEAR));
        stretches.into_iter().flatten().filter_map(move |stretch| {
            let end = (stretch.day.min(28)..=stretch.day)
                .rev()
                .find_map(|day| NaiveDate::from_ymd_opt(year, stretch.month, day))?;
            Some((end, self.unit_numbered((year + stretch.shift).into(), stretch.period.into())))
        })
    }

    /// The stretches that could be of a unit, and those just before them.
    fn ends_around(&self, unit: i64) -> impl DoubleEndedIterator<Item = (NaiveDate, i64)> {
        let year = self.lowest_number(unit).0.clamp(-10, 20_000) as i32;
        (year - 2..=year + 1).flat_map(|year| self.ends_in(year))
    }

    fn check_order(&self) -> Result<()> {
        for year in self.years.keys().map(|&year| if year == EVERY_YEAR { 2000 } else { year }) {
            let ends: Vec<_> = self.ends_in(year).chain(self.ends_in(year + 1)).collect();
            if let Some(pair) = ends.windows(2).find(|pair| pair[0].1 > pair[1].1) {
                return Err(Error::usage(format!(
                    "in variant {}, period {} ends before {}",
                    self.name,
                    self.label(pair[0].1),
                    self.label(pair[1].1)
                ))
                .help(format!(
                    "check POPER and RELJR of the rows that end on {} and {}",
                    pair[0].0.format("%m-%d"),
                    pair[1].0.format("%m-%d")
                )));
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
        let year = day.year();
        let next_year = self.ends_in(year).next().map(|_| self.ends_in(year + 1));
        let found = self.ends_in(year).chain(next_year.into_iter().flatten()).find(|(end, _)| *end >= day);
        found.map(|(_, unit)| unit).ok_or_else(|| self.lacks(format!("{day}, in the year {year}")))
    }

    fn start_of(&self, unit: i64) -> Option<NaiveDate> {
        match self.ends_around(unit).rfind(|(_, other)| *other < unit) {
            Some((end, _)) => end.succ_opt(),
            None => self.ends_around(unit).next()?.0.with_ordinal(1),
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
        match (numbered, number(text).filter(|_| text.len() == 4)) {
            (Some((year, period)), _) => Ok([self.unit_numbered(year, period); 2]),
            (_, Some(year)) => Ok([self.unit_numbered(year, 1), self.unit_numbered(year, self.periods)]),
            _ => {
                match text.parse::<Day>() {
                    Ok(day) => Ok([self.unit_of(day.0)?; 2]),
                    Err(_) => Err(Error::usage(format!("{text:?} is not a fiscal period"))
                        .help("write it as 2024003 or 003.2024")),
                }
            }
        }
    }

    fn check(&self, unit: i64) -> Result<()> {
        let ends: Vec<(NaiveDate, i64)> = self.ends_around(unit).collect();
        let (year, period) = self.lowest_number(unit);
        let numbers_reached = |unit| self.ends_around(unit).any(|(_, other)| other == unit);
        // A unit at the edge of the file is whole if it begins or ends a calendar year with shift 0.
        let begins = ends.iter().any(|(_, other)| *other < unit)
            || ends.first().is_some_and(|(end, _)| i64::from(end.year()) == year && period == 0);
        let last_period = self.years.values().flatten().any(|stretch| {
            i64::from(stretch.year + stretch.shift) == year && i64::from(stretch.period) == self.periods
        });
        let finishes = self.unit == FiscalUnit::Period || last_period || ends.iter().any(|(_, other)| *other > unit);
        // A shortened fiscal year has no days in its last periods.
        let is_skipped = ends.iter().any(|(_, other)| self.lowest_number(*other).0 == year)
            && ends.iter().any(|(_, other)| *other > unit);
        if begins && finishes && (numbers_reached(unit) || is_skipped) {
            Ok(())
        } else {
            Err(self.lacks(format!("all of {}", self.label(unit))))
        }
    }

    fn as_fiscal(&self) -> Option<&Fiscal> {
        Some(self)
    }
}

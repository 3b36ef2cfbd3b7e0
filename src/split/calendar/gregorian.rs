//! Days, ISO weeks, months, quarters and years.

use chrono::{Datelike, Months, NaiveDate};

use super::Calendar;
use crate::error::Result;
use crate::job::{Day, TimeUnit};

/// 1970-01-01 was a Thursday, three days into its week.
const EPOCH_WEEKDAY: i64 = 3;

fn months_in(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Quarter => 3,
        TimeUnit::Year => 12,
        _ => 1,
    }
}

impl Calendar for TimeUnit {
    fn unit_of(&self, day: NaiveDate) -> Result<i64> {
        Ok(match self {
            Self::Day => day.to_epoch_days().into(),
            Self::Week => (i64::from(day.to_epoch_days()) + EPOCH_WEEKDAY).div_euclid(7),
            _ => (i64::from(day.year()) * 12 + i64::from(day.month0())).div_euclid(months_in(*self)),
        })
    }

    fn start_of(&self, unit: i64) -> Option<NaiveDate> {
        let month = unit * months_in(*self);
        match self {
            Self::Day => NaiveDate::from_epoch_days(unit.try_into().ok()?),
            Self::Week => NaiveDate::from_epoch_days((unit * 7 - EPOCH_WEEKDAY).try_into().ok()?),
            _ => NaiveDate::from_ymd_opt(month.div_euclid(12).try_into().ok()?, month.rem_euclid(12) as u32 + 1, 1),
        }
    }

    fn label(&self, unit: i64) -> String {
        let start = self.start_of(unit).unwrap_or_default();
        match self {
            Self::Day => start.to_string(),
            Self::Week => start.format("%G-W%V").to_string(),
            Self::Month => start.format("%Y-%m").to_string(),
            Self::Quarter => format!("{:04}-Q{}", start.year(), start.quarter()),
            Self::Year => start.format("%Y").to_string(),
        }
    }

    fn parse(&self, text: &str) -> Result<[i64; 2]> {
        let weekday = |number| NaiveDate::parse_from_str(&format!("{text}-{number}"), "%G-W%V-%u").ok();
        let days = match (months_named(text), weekday(1).zip(weekday(7))) {
            (Some((first, months)), _) => [first, (first + Months::new(months)).pred_opt().unwrap_or(first)],
            (None, Some(week)) => week.into(),
            (None, None) => [text.parse::<Day>()?.0; 2],
        };
        Ok([self.unit_of(days[0])?, self.unit_of(days[1])?])
    }
}

/// The first day and the number of months of `2024`, `2024-Q1`, `2024-03` or `202403`.
fn months_named(text: &str) -> Option<(NaiveDate, u32)> {
    let (year, rest) = text.split_at_checked(4)?;
    let (month, months) = match rest.strip_prefix('-').unwrap_or(rest) {
        "" => (1, 12),
        quarter if quarter.starts_with(['Q', 'q']) => {
            (u32::from(quarter[1..].parse::<u8>().ok()?.checked_sub(1)?) * 3 + 1, 3)
        }
        month if month.len() <= 2 => (month.parse().ok()?, 1),
        _ => return None,
    };
    Some((NaiveDate::from_ymd_opt(year.parse::<u16>().ok()?.into(), month, 1)?, months))
}

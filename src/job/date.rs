//! Dates as people and spreadsheets write them.

use std::str::FromStr;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::DateOrder;
use super::options::{Scalar, from_scalar};
use crate::error::{Error, Result};

/// A date. It parses from `2024-01-31`, `20240131` or `31.01.2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Scalar")]
pub struct Day(pub NaiveDate);

from_scalar!(Day);

/// The days that a text can mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Certain(NaiveDate),
    /// With the day first, and with the month first. At least one is a date.
    ByOrder(Option<NaiveDate>, Option<NaiveDate>),
}

impl Reading {
    pub fn of(text: &str) -> Option<Self> {
        const WITH_MONTH_NAMES: [&str; 5] = ["%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d. %B %Y"];
        if !text.is_ascii() {
            return None;
        }
        let date = |year: &str, month: &str, day: &str| {
            let is_plain =
                year.len() == 4 && [year, month, day].iter().all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
            NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).filter(|_| is_plain)
        };
        let certain = match text.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
            _ if text.contains(char::is_alphabetic) => {
                let has_full_year = text.split(|char: char| !char.is_ascii_digit()).any(|number| number.len() == 4);
                WITH_MONTH_NAMES
                    .iter()
                    .find_map(|form| NaiveDate::parse_from_str(text, form).ok())
                    .filter(|_| has_full_year)
            }
            [digits] if digits.len() == 8 => date(&digits[..4], &digits[4..6], &digits[6..]),
            [year, month, day] if year.len() == 4 => date(year, month, day),
            // Wherever dates have dots, the day comes first.
            [day, month, year] if text.contains('.') => date(year, month, day),
            [first, second, year] => {
                let (dmy, mdy) = (date(year, second, first), date(year, first, second));
                return dmy.or(mdy).map(|day| if dmy == mdy { Self::Certain(day) } else { Self::ByOrder(dmy, mdy) });
            }
            _ => None,
        };
        certain.map(Self::Certain)
    }

    /// The order that the text must be in, if only one makes it a date.
    pub fn order(self) -> Option<DateOrder> {
        match self {
            Self::ByOrder(Some(_), None) => Some(DateOrder::Dmy),
            Self::ByOrder(None, Some(_)) => Some(DateOrder::Mdy),
            _ => None,
        }
    }

    pub fn day(self, order: Option<DateOrder>) -> Option<NaiveDate> {
        match (self, order.or(self.order())) {
            (Self::Certain(day), _) => Some(day),
            (Self::ByOrder(dmy, _), Some(DateOrder::Dmy)) => dmy,
            (Self::ByOrder(_, mdy), Some(DateOrder::Mdy)) => mdy,
            (Self::ByOrder(..), None) => None,
        }
    }
}

impl FromStr for Day {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let problem = match Reading::of(text.trim()).map(|reading| reading.day(None)) {
            Some(Some(day)) => return Ok(Self(day)),
            Some(None) => "could have the day or the month first",
            None => "is not a date",
        };
        Err(Error::usage(format!("{text:?} {problem}")).help("write it as YYYY-MM-DD"))
    }
}

//! Calendars that number their units, and the forms in which fields spell dates.

mod fiscal;
mod form;
mod gregorian;
mod t009b;

use chrono::NaiveDate;

pub(super) use fiscal::Fiscal;
pub(super) use form::Form;

use crate::error::Result;

/// Units such as months or fiscal periods, numbered so that neighbours differ by one.
pub(super) trait Calendar {
    fn unit_of(&self, day: NaiveDate) -> Result<i64>;

    /// `None` beyond the dates that can be written.
    fn start_of(&self, unit: i64) -> Option<NaiveDate>;

    fn label(&self, unit: i64) -> String;

    /// The first and last unit of what a window's end names.
    fn parse(&self, text: &str) -> Result<[i64; 2]>;

    /// Refuses a unit whose days are not known.
    fn check(&self, _unit: i64) -> Result<()> {
        Ok(())
    }

    /// The same calendar, if it is one whose periods fields can hold by number.
    fn as_fiscal(&self) -> Option<&Fiscal> {
        None
    }
}

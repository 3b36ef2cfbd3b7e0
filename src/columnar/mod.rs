//! Rows into Arrow batches and out again, with no value changed on the way.

mod builder;
mod calendar;
mod cell;
mod checksum;
mod collector;
mod convert;
mod digits;
mod list;
mod tagged;
mod view;

pub(crate) use calendar::{DAYS, MICROS_PER_DAY, days_of};
pub use cell::Cell;
pub(crate) use checksum::{all_row_hashes, row_hashes};
pub use collector::Collector;
pub(crate) use collector::{Batch, Misfit, arrow_schema, batch_bytes};
pub(crate) use convert::convert;
pub(crate) use digits::decimal_digits;
pub(crate) use view::View;

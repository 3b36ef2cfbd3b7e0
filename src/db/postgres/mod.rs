//! PostgreSQL: a blocking client, and its dialect.
//!
//! The client is our own thin one over `postgres-protocol`. Every row is a message of its own, and
//! reading those in place takes a fraction of the CPU that an asynchronous driver spends on them.

mod connection;
mod dialect;
mod errors;
mod login;
mod settings;

pub(crate) use connection::{Connection, Described, Form};
pub(crate) use dialect::{Postgres, is_text, is_uuid};
pub(crate) use settings::settings;

/// Its dates count from 2000-01-01, which is this many days after 1970-01-01.
pub(crate) const EPOCH_DAYS: i64 = 10_957;

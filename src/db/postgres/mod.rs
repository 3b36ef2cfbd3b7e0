//! PostgreSQL: a blocking client, and its dialect.
//!
//! The client is our own thin one over `postgres-protocol`. COPY sends a message for every row, and
//! reading those in place takes a fraction of the CPU that an asynchronous driver spends on them.

mod connection;
mod dialect;
mod errors;
mod login;
mod settings;

pub(crate) use connection::{Connection, Described};
pub(crate) use dialect::Postgres;
pub(crate) use settings::settings;

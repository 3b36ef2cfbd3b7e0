//! Connections, dialects and error classes of the databases.

mod dialect;
pub(crate) mod sqlite;

pub(crate) use dialect::Dialect;

//! MySQL and MariaDB: a blocking client, and their dialect.
//!
//! The client is our own thin one over `mysql_common`. The `mysql` crate trusts the public CAs
//! beside the one that is given, which defeats VERIFY_CA, and allocates for every row and text.

mod connection;
mod dialect;
mod errors;
mod login;
mod packets;
mod row;
mod settings;

pub(crate) use connection::Connection;
pub(crate) use dialect::Mysql;
pub(crate) use settings::settings;

//! Connections, dialects and error classes of the databases.

mod dialect;
pub(crate) mod mysql;
#[cfg(feature = "odbc")]
pub(crate) mod odbc;
pub(crate) mod postgres;
mod server;
pub(crate) mod sqlite;
mod tls;
mod wire;

pub(crate) use dialect::{Dialect, Tuples};
pub(crate) use server::{Login, connect_timeout, password_help, variable};
pub(crate) use tls::{certificates, crypto_provider};
pub(crate) use wire::{Bytes, garbled};

use std::time::Duration;

use crate::error::{Error, Result};
use crate::job::Address;
use crate::model::Brand;

/// Which server a URL names, and how to log in to it.
pub(crate) fn server(url: Address, stall_timeout: Duration) -> Result<(Brand, Login)> {
    match url.scheme.as_str() {
        "postgres" | "postgresql" => Ok((Brand::Postgres, postgres::settings(url, stall_timeout)?)),
        "mysql" | "mariadb" => Ok((Brand::Mysql, mysql::settings(url, stall_timeout)?)),
        other => Err(Error::unknown(
            format!("there is no database of the kind {other:?}"),
            other,
            ["postgres", "mysql", "mariadb"],
        )),
    }
}

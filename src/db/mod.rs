//! Connections, dialects and error classes of the databases.

mod dialect;
pub(crate) mod mysql;
pub(crate) mod postgres;
mod server;
pub(crate) mod sqlite;
mod tls;
mod wire;

pub(crate) use dialect::{Dialect, Tuples};
pub(crate) use server::Login;
pub(crate) use wire::{Bytes, garbled};

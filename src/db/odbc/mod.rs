//! Any database with an ODBC driver, through a driver manager that is built in.
//!
//! The calls are our own thin ones over `odbc-sys`. The `odbc-api` crate can't read again the one
//! value of a block that outgrew its buffer, nor ask for indexes, isolation or the order of NULL.

mod column;
mod connection;
mod cursor;
mod dialect;
mod errors;
mod link;
mod product;

pub(crate) use column::Column;
pub(crate) use connection::Connection;
pub(crate) use dialect::Odbc;
pub(crate) use link::Request;
pub(crate) use product::Product;

//! What it takes to log in to a server of either kind.

use std::path::PathBuf;
use std::time::Duration;

use super::tls::Tls;
use super::wire::Endpoint;
use crate::error::{Error, ErrorKind, Result};

/// For a request that a stopping run waits for.
pub(super) const CANCEL_TIMEOUT: Duration = Duration::from_millis(300);
pub(super) const PROGRAM: &str = "apportion";

/// Deliberately not `Debug`.
#[derive(Clone)]
pub(crate) struct Login {
    pub(super) endpoint: Endpoint,
    pub(super) user: String,
    pub(super) password: Option<String>,
    pub(super) database: Option<String>,
    /// PostgreSQL's `options`.
    pub(super) options: Option<String>,
    pub(super) tls: Tls,
    pub(super) connect_timeout: Duration,
    pub(super) stall_timeout: Duration,
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn own_user_name() -> String {
    variable("USER").or_else(|| variable("LOGNAME")).unwrap_or_else(|| "root".to_owned())
}

pub(super) fn port(text: Option<String>, default: u16) -> Result<u16> {
    text.map_or(Ok(default), |text| {
        text.parse().map_err(|_| Error::usage(format!("{text:?} is not a port")).help("give a number up to 65535"))
    })
}

pub(crate) fn connect_timeout(seconds: Option<String>) -> Result<Duration> {
    match seconds.map(|text| text.parse::<u32>()) {
        None | Some(Ok(0)) => Ok(Duration::from_secs(10)),
        Some(Ok(seconds)) => Ok(Duration::from_secs(seconds.into())),
        Some(Err(_)) => Err(Error::usage("connect_timeout is not a number").help("give whole seconds")),
    }
}

/// A connection that is lost before the login has ended did not reach the server.
pub(super) fn unanswered(error: Error) -> Error {
    if error.kind() != ErrorKind::Passing || error.code().is_some() {
        return error;
    }
    Error::new(ErrorKind::Unreachable, format!("cannot log in: {error}"))
        .help("check the network, the port, and that the server is running")
}

/// A certificate without a file for its key must hold the key itself.
pub(super) fn identity(certificate: Option<PathBuf>, key: Option<PathBuf>) -> Option<(PathBuf, PathBuf)> {
    certificate.map(|certificate| (certificate.clone(), key.unwrap_or(certificate)))
}

pub(crate) fn password_help(variable: &str) -> String {
    format!("no password is ever stored: set {variable}, or give it in the URL (for resume, with --source-url)")
}

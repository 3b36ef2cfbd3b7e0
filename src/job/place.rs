//! Where a source or target is: a path, a URL, an ODBC connection string, or `env:NAME` for a variable that holds one.

use std::path::{Path, PathBuf};

use super::ConnectionString;
use super::address::{Address, may_hold_password};
use crate::error::{Error, IoContext, Result};

pub(super) fn is_path(place: &str) -> bool {
    !place.is_empty() && !place.contains("://") && !place.starts_with("env:") && !ConnectionString::is_one(place)
}

/// Refuses a mistyped URL before any message can quote it as a path.
pub(super) fn check(place: &str) -> Result<()> {
    if ConnectionString::parse(place)?.is_some() {
        return Ok(());
    }
    if Address::parse(place)?.is_none() && may_hold_password(place) && !Path::new(place).exists() {
        return Err(Error::usage("a source or target is neither a path nor a URL").help(
            "write a URL as postgres://USER@HOST/DATABASE or mysql://USER@HOST/DATABASE, or odbc:KEY=VALUE;...",
        ));
    }
    Ok(())
}

/// The place, with `env:NAME` looked up.
pub(crate) fn locate(place: &str) -> Result<String> {
    let location = match place.strip_prefix("env:") {
        None => place.to_owned(),
        // A shell may have put the variable's value where its name belongs.
        Some(name) if may_hold_password(name) => {
            return Err(Error::usage("env: is not followed by a name").help("write env:NAME, with no $"));
        }
        Some(name) => std::env::var(name).ok().filter(|value| !value.is_empty()).ok_or_else(|| {
            Error::usage(format!("the environment variable {name} is not set")).help("set it to the path or URL")
        })?,
    };
    check(&location).map(|()| location)
}

/// The place without its password.
pub(super) fn public(place: &str) -> Result<String> {
    if let Some(string) = ConnectionString::parse(place)? {
        return Ok(string.public());
    }
    Ok(Address::parse(place)?.map_or_else(|| place.to_owned(), |address| address.public))
}

/// What says which database a place is, without how to log in to it.
pub(crate) fn identity(place: &str) -> Result<String> {
    if let Some(string) = ConnectionString::parse(place)? {
        return Ok(string.place());
    }
    Ok(Address::parse(place)?.map_or_else(|| place.to_owned(), Address::place))
}

/// Resolves links and `..` as far as the path exists, so that two spellings of a place compare equal.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).doing("find", path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => Ok(real),
        (Err(_), Some(parent), Some(name)) => Ok(absolute(parent)?.join(name)),
        _ => Ok(path),
    }
}

//! Job files.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Job, absolute};
use crate::error::{Error, IoContext, Result};

impl Job {
    /// Reads a job file. Its paths are relative to its folder.
    pub fn load(path: &Path) -> Result<Self> {
        let mut job = Self::from_toml(&read_text(path)?).map_err(|error| error.within(path.display()))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        job.map_paths(&mut |own| Ok(folder.join(own)))?;
        Ok(job)
    }

    /// Writes a job file that [`load`](Self::load) reads as this job, less any password.
    pub fn save(&self, path: &Path) -> Result<()> {
        let folder = absolute(path)?.parent().map(PathBuf::from).unwrap_or_default();
        let mut job = self.clone();
        job.map_paths(&mut |own| {
            let own = absolute(own)?;
            let inside = own.strip_prefix(&folder).ok().filter(|inside| !inside.as_os_str().is_empty());
            Ok(inside.unwrap_or(&own).to_owned())
        })?;
        fs::write(path, job.to_toml()?).doing("write", path)
    }

    pub(crate) fn from_toml(text: &str) -> Result<Self> {
        toml::from_str(text).map_err(|error| {
            // The parser's own display quotes the line, which may hold a password.
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            explain(error.message()).within(format!("line {line}"))
        })
    }

    pub(crate) fn to_toml(&self) -> Result<String> {
        toml::to_string(self).map_err(Error::usage)
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
fn explain(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split_once(" `").map(|(start, _)| start), quoted.next()) {
        (Some("unknown field"), Some(key)) => Error::unknown(format!("unknown key {key:?}"), key, quoted),
        (Some("unknown variant"), Some(value)) => Error::unknown(format!("unknown value {value:?}"), value, quoted),
        _ => Error::usage(message.trim()).help("docs/job-file.md lists the keys and their forms"),
    }
}

/// Reads UTF-8, or whatever a byte-order mark announces.
pub(super) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path)
        .map_err(|error| Error::usage(format!("cannot read {}: {error}", path.display())).help("check the path"))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::usage(format!("{} is not UTF-8 text", path.display())).help("save it as UTF-8")),
    }
}

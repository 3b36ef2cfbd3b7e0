//! Job files.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Job, absolute, may_hold_password, place};
use crate::error::{Error, IoContext, Result};

impl Job {
    /// Reads a job file. Its paths are relative to its folder.
    pub fn load(path: &Path) -> Result<Self> {
        let mut job = Self::from_toml(&read_text(path, None, "save it as UTF-8")?)
            .map_err(|error| error.within(path.display()))?;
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
            let line = error.span().map_or(1, |span| line_at(text, span.start));
            explain(error.message()).within(format!("line {line}"))
        })
    }

    /// Every job that is written anywhere passes through here, and loses its password.
    pub(crate) fn to_toml(&self) -> Result<String> {
        let mut job = self.clone();
        (job.source.url, job.target.to) = (place::public(&job.source.url)?, place::public(&job.target.to)?);
        toml::to_string(&job).map_err(Error::usage)
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
fn explain(message: &str) -> Error {
    let help = "docs/job-file.md lists the keys and their forms";
    if may_hold_password(message) {
        return Error::usage("this key does not take a URL").help(help);
    }
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split_once(" `").map(|(start, _)| start), quoted.next()) {
        (Some("unknown field"), Some(key)) => Error::unknown(format!("unknown key {key:?}"), key, quoted),
        (Some("unknown variant"), Some(value)) => Error::unknown(format!("unknown value {value:?}"), value, quoted),
        _ => Error::usage(message.trim()).help(help),
    }
}

/// Reads what a byte-order mark announces, or else the named encoding, or else UTF-8.
pub(crate) fn read_text(path: &Path, encoding: Option<&str>, cure: &str) -> Result<String> {
    let label = encoding.unwrap_or("utf-8");
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).ok_or_else(|| {
        Error::usage(format!("there is no encoding {label:?}")).help("give one such as windows-1252 or shift_jis")
    })?;
    let bytes = fs::read(path)
        .map_err(|error| Error::usage(format!("cannot read {}: {error}", path.display())).help("check the path"))?;
    let (text, encoding, is_broken) = encoding.decode(&bytes);
    match text.find(|char| char == '\0' || is_broken && char == char::REPLACEMENT_CHARACTER) {
        None => Ok(text.into_owned()),
        Some(at) => Err(Error::usage(format!(
            "{}, line {}: this is not {} text",
            path.display(),
            line_at(&text, at),
            encoding.name()
        ))
        .help(cure)),
    }
}

fn line_at(text: &str, at: usize) -> usize {
    text[..at].matches('\n').count() + 1
}

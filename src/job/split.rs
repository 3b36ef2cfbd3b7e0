//! The splits that a job can ask for.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Count;
use super::options::Options;
use crate::error::{Error, Result};

/// A rule that cuts the source into portions. It parses from the text of `--split`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", try_from = "Options")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Split {
    /// Portions of `limit` rows.
    Rows { limit: Count },
}

impl Split {
    fn from_options(mut options: Options) -> Result<Self> {
        let kind = options.text("kind")?.unwrap_or_default().to_lowercase();
        let owner = format!("the {kind} split");
        let missing = |key: &str| Error::usage(format!("{owner} needs {key}")).help(format!("add {key}=..."));
        // Built apart from reading the options, so that a misspelt key is named before a missing one.
        let split = match kind.as_str() {
            "rows" => options.parsed("limit")?.ok_or_else(|| missing("limit")).map(|limit| Self::Rows { limit }),
            _ => return Err(Error::unknown(format!("there is no split {kind:?}"), &kind, ["rows"])),
        };
        options.finish(&owner)?;
        split
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_options(Options::from_flag(text)?)
    }
}

impl TryFrom<Options> for Split {
    type Error = String;

    fn try_from(options: Options) -> std::result::Result<Self, String> {
        Self::from_options(options).map_err(|error| error.in_one_line())
    }
}

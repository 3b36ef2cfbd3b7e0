//! The splits that a job can ask for. The fields are the keys of `--split` and of `[[split]]`.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::options::Options;
use super::{Count, Size, is_default};
use crate::error::{Error, Result};

/// A rule that cuts the source into portions. It parses from the text of `--split`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", try_from = "Options")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Split {
    /// Portions of `limit` rows, or of whole values of `field` that fit it.
    Rows { limit: Count, field: Option<String> },
    /// The same, with the rows that make a file of `limit` bytes.
    Size { limit: Size, field: Option<String> },
    /// A portion for each calendar unit.
    Time {
        unit: TimeUnit,
        #[serde(flatten)]
        periods: Periods,
    },
    /// A portion for each fiscal period or year.
    Fiscal {
        unit: FiscalUnit,
        variant: String,
        /// An export of SAP table T009B.
        variants: Option<PathBuf>,
        encoding: Option<String>,
        #[serde(flatten)]
        periods: Periods,
    },
    /// A portion for each row of a file.
    Csv(ValueList),
    /// Runs of the values of the field that has the most, each read as every combination of single values.
    Auto { field: Vec<String>, portions: Count },
}

/// What the `time` and `fiscal` splits share.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Periods {
    /// The field that holds the date or period.
    pub field: String,
    /// Units in a portion.
    pub step: Count,
    /// The only units to extract.
    #[serde(flatten)]
    pub window: Option<Window>,
    /// Whether the rows outside the window get a portion too.
    #[serde(skip_serializing_if = "is_default")]
    pub rest: bool,
    /// Where the day of a zoned timestamp begins.
    pub zone: Option<String>,
    /// How the field spells a date, where its values can't say.
    pub format: Option<String>,
}

/// Some units, both ends included.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Window {
    /// Counted back from today's unit.
    Relative {
        start: i32,
        end: i32,
    },
    Absolute {
        from: String,
        to: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum TimeUnit {
    Day,
    /// Monday to Sunday.
    Week,
    Month,
    Quarter,
    Year,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum FiscalUnit {
    Period,
    Year,
}

/// A spreadsheet of values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ValueList {
    /// Its header names fields of the source.
    pub file: PathBuf,
    /// The only column that counts.
    pub field: Option<String>,
    /// Whether the unlisted rows get a portion too.
    #[serde(skip_serializing_if = "is_default")]
    pub rest: bool,
    /// The file's encoding, if it is not UTF-8 and has no byte-order mark.
    pub encoding: Option<String>,
    /// How to read `01/02/2024`.
    pub dates: Option<DateOrder>,
    /// How to read `1,234` and `1.234`.
    pub decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl Split {
    const KINDS: [&str; 6] = ["rows", "size", "time", "fiscal", "csv", "auto"];

    fn from_options(mut options: Options) -> Result<Self> {
        let no_kind = || Error::usage("the split has no kind").help(format!("add kind: {}", Self::KINDS.join(", ")));
        let kind = options.text("kind")?.ok_or_else(no_kind)?.to_lowercase();
        if !Self::KINDS.contains(&kind.as_str()) {
            return Err(Error::unknown(format!("there is no split {kind:?}"), &kind, Self::KINDS));
        }
        let owner = format!("the {kind} split");
        let split = Self::of_kind(&kind, &mut options).map_err(|error| error.within(&owner))?;
        // A misspelt key is named before the key that is then missing.
        options.finish(&owner)?;
        split.map_err(|key| Error::usage(format!("{owner} needs {key}")).help(format!("add {key}=...")))
    }

    /// Reads every option of the kind. The inner error is a key that is needed and not given.
    fn of_kind(kind: &str, options: &mut Options) -> Result<std::result::Result<Self, &'static str>> {
        use TimeUnit::*;
        if kind == "auto" {
            let field = Some(options.all("field")).filter(|fields| !fields.is_empty());
            return Ok(options
                .parsed("portions")?
                .ok_or("portions")
                .and_then(|portions| Ok(Self::Auto { field: field.ok_or("field")?, portions })));
        }
        let field = options.text("field")?;
        Ok(match kind {
            "rows" => options.parsed("limit")?.ok_or("limit").map(|limit| Self::Rows { limit, field }),
            "size" => options.parsed("limit")?.ok_or("limit").map(|limit| Self::Size { limit, field }),
            "time" => {
                let units = [("day", Day), ("week", Week), ("month", Month), ("quarter", Quarter), ("year", Year)];
                let unit = options.choice("unit", &units)?;
                Periods::read(field, options)?.and_then(|periods| Ok(Self::Time { unit: unit.ok_or("unit")?, periods }))
            }
            "fiscal" => {
                let unit = options.choice("unit", &[("period", FiscalUnit::Period), ("year", FiscalUnit::Year)])?;
                let (variant, variants) = (options.text("variant")?, options.text("variants")?.map(PathBuf::from));
                let (unit, encoding) = (unit.unwrap_or(FiscalUnit::Period), options.text("encoding")?);
                Periods::read(field, options)?.and_then(|periods| {
                    Ok(Self::Fiscal {
                        unit,
                        variant: variant.ok_or("variant")?.to_uppercase(),
                        variants,
                        encoding,
                        periods,
                    })
                })
            }
            _ => {
                let (file, rest, encoding) =
                    (options.text("file")?, options.switch("rest")?, options.text("encoding")?);
                let dates = options.choice("dates", &[("dmy", DateOrder::Dmy), ("mdy", DateOrder::Mdy)])?;
                let decimal =
                    options.choice("decimal", &[("point", DecimalMark::Point), ("comma", DecimalMark::Comma)])?;
                file.ok_or("file")
                    .map(|file| Self::Csv(ValueList { file: file.into(), field, rest, encoding, dates, decimal }))
            }
        })
    }

    /// The fields that it names.
    pub(crate) fn fields(&self) -> &[String] {
        match self {
            Self::Rows { field, .. } | Self::Size { field, .. } | Self::Csv(ValueList { field, .. }) => {
                field.as_slice()
            }
            Self::Time { periods, .. } | Self::Fiscal { periods, .. } => std::slice::from_ref(&periods.field),
            Self::Auto { field, .. } => field,
        }
    }

    /// The file that planning reads.
    pub(super) fn file_mut(&mut self) -> Option<&mut PathBuf> {
        match self {
            Self::Fiscal { variants, .. } => variants.as_mut(),
            Self::Csv(list) => Some(&mut list.file),
            _ => None,
        }
    }
}

impl Periods {
    fn read(field: Option<String>, options: &mut Options) -> Result<std::result::Result<Self, &'static str>> {
        let mut shift = |key| -> Result<Option<i32>> {
            let not_whole = |text: &str| {
                Error::usage(format!("{key}={text} is not a number of units")).help("use from= and to= for dates")
            };
            options.text(key)?.map(|text| text.parse().map_err(|_| not_whole(&text))).transpose()
        };
        let window = match (shift("start")?, shift("end")?, options.text("from")?, options.text("to")?) {
            (None, None, None, None) => Ok(None),
            (Some(start), end, None, None) => Ok(Some(Window::Relative { start, end: end.unwrap_or(0) })),
            (None, None, Some(from), Some(to)) => Ok(Some(Window::Absolute { from, to })),
            (None, Some(_), None, None) => Err("start"),
            (None, None, from, _) => Err(if from.is_some() { "to" } else { "from" }),
            _ => return Err(Error::usage("it has two windows").help("give either start and end, or from and to")),
        };
        let (step, rest) = (options.parsed("step")?.unwrap_or(Count(1)), options.switch("rest")?);
        let (zone, format) = (options.text("zone")?, options.text("format")?);
        Ok(window.and_then(|window| Ok(Self { field: field.ok_or("field")?, step, window, rest, zone, format })))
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

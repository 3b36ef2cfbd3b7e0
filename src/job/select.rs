//! The user's selection, as SAP range rows.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::options::Options;
use crate::error::{Error, Result};

/// One condition on a field. It parses from the text of `--select`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Select {
    /// The field's name, in any letter case.
    pub field: String,
    /// Whether the rows that match are included or excluded.
    pub sign: Sign,
    /// How the field is compared.
    pub option: Operator,
    /// The value or pattern, or the lower end of a range.
    pub low: String,
    /// The upper end of a range.
    pub high: Option<String>,
}

/// SAP's `I` or `E`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub enum Sign {
    #[serde(rename = "I")]
    Include,
    #[serde(rename = "E")]
    Exclude,
}

/// SAP's comparison options. `Bt` is between, `Cp` covers a pattern, and `Nb` and `Np` are their opposites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[allow(missing_docs)]
pub enum Operator {
    Eq,
    Ne,
    Gt,
    Ge,
    Lt,
    Le,
    Bt,
    Nb,
    Cp,
    Np,
}

/// The longer symbols come first, so that `>=` is not read as `>`.
const SYMBOLS: [(&str, Sign, Operator); 10] = [
    ("==", Sign::Include, Operator::Eq),
    ("!=", Sign::Exclude, Operator::Eq),
    ("<>", Sign::Exclude, Operator::Eq),
    ("!~", Sign::Exclude, Operator::Cp),
    (">=", Sign::Include, Operator::Ge),
    ("<=", Sign::Include, Operator::Le),
    ("=", Sign::Include, Operator::Eq),
    ("~", Sign::Include, Operator::Cp),
    (">", Sign::Include, Operator::Gt),
    ("<", Sign::Include, Operator::Lt),
];

impl FromStr for Select {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |help: &str| Error::usage(format!("{text:?} is not a condition")).help(help);
        let forms = "write F=v, F=a..b, F>v, F>=v, F<v, F<=v or F~pattern, or exclude with F!=v, F!=a..b or F!~pattern";
        let symbol_at = |rest: &str| SYMBOLS.into_iter().find(|(symbol, ..)| rest.starts_with(symbol));
        let (field, rest) = take_until(text, |rest| symbol_at(rest).is_some());
        let (symbol, sign, option) = symbol_at(rest).filter(|_| !field.is_empty()).ok_or_else(|| refuse(forms))?;
        let value = &rest[symbol.len()..];
        let (low, rest) = take_until(value, |rest| option == Operator::Eq && rest.starts_with(".."));
        let Some(rest) = rest.strip_prefix("..") else { return Ok(Self { field, sign, option, low, high: None }) };
        let (high, _) = take_until(rest, |_| false);
        if low.is_empty() || high.is_empty() {
            return Err(refuse(
                "give both ends of a range, or use >= or <=; put a value that holds .. in double quotes",
            ));
        }
        Ok(Self { field, sign, option: Operator::Bt, low, high: Some(high) })
    }
}

/// The text up to where `ends` holds, trimmed or else in double quotes, and what follows it.
fn take_until(text: &str, ends: impl Fn(&str) -> bool) -> (String, &str) {
    let text = text.trim_start();
    let is_outside_quotes = |at: usize| !text.starts_with('"') || text[..at].matches('"').count().is_multiple_of(2);
    let end = text.char_indices().map(|(at, _)| at).find(|&at| ends(&text[at..]) && is_outside_quotes(at));
    let (piece, rest) = text.split_at(end.unwrap_or(text.len()));
    let quoted = piece.trim_end().strip_prefix('"').and_then(|piece| piece.strip_suffix('"'));
    (quoted.map_or_else(|| piece.trim_end().to_owned(), |inner| inner.replace("\"\"", "\"")), rest)
}

impl Select {
    fn from_row(mut row: Options) -> Result<Self> {
        use Operator::*;
        let (field, low, high) =
            (row.text("field")?, row.text("low")?, row.text("high")?.filter(|high| !high.is_empty()));
        let sign = row.choice("sign", &[("I", Sign::Include), ("E", Sign::Exclude)])?.unwrap_or(Sign::Include);
        let names = ["EQ", "NE", "GT", "GE", "LT", "LE", "BT", "NB", "CP", "NP"];
        let options: Vec<_> = names.into_iter().zip([Eq, Ne, Gt, Ge, Lt, Le, Bt, Nb, Cp, Np]).collect();
        let option = row.choice("option", &options)?.unwrap_or(if high.is_some() { Bt } else { Eq });
        row.finish("a range row")?;
        match (field, low) {
            (Some(field), Some(low)) if high.is_some() == matches!(option, Bt | Nb) => {
                Ok(Self { field, sign, option, low, high })
            }
            _ => Err(Error::usage("a range row needs field and low, and high for just the options BT and NB")),
        }
    }
}

impl TryFrom<toml::Value> for Select {
    type Error = String;

    fn try_from(value: toml::Value) -> std::result::Result<Self, String> {
        let select = match value {
            toml::Value::String(text) => text.parse(),
            row => Self::from_row(row.try_into().map_err(|error| error.message().to_owned())?),
        };
        select.map_err(|error| error.in_one_line())
    }
}

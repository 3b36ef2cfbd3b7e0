//! `key=value` lists, which a flag and a TOML table both turn into, so that one parser reads both.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;

use crate::error::{Error, Result};

/// A TOML string, number, date or boolean, as the text that one would type after a flag.
#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct Scalar(pub String);

impl TryFrom<toml::Value> for Scalar {
    type Error = String;

    fn try_from(value: toml::Value) -> std::result::Result<Self, String> {
        match value {
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Datetime(date) => Ok(Self(date.to_string())),
            toml::Value::Array(_) | toml::Value::Table(_) => Err(format!("expected one value, found {value}")),
            other => Ok(Self(other.to_string())),
        }
    }
}

/// Lets serde read a type through its `FromStr`.
macro_rules! from_scalar {
    ($($parsed:ty),*) => {$(
        impl TryFrom<Scalar> for $parsed {
            type Error = String;

            fn try_from(scalar: Scalar) -> std::result::Result<Self, String> {
                scalar.0.parse().map_err(|error: Error| error.in_one_line())
            }
        }
    )*};
}
pub(super) use from_scalar;

#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<String, toml::Value>")]
pub(super) struct Options {
    given: Vec<(String, String)>,
    asked: Vec<&'static str>,
}

impl TryFrom<BTreeMap<String, toml::Value>> for Options {
    type Error = String;

    fn try_from(table: BTreeMap<String, toml::Value>) -> std::result::Result<Self, String> {
        let mut given = Vec::new();
        for (key, value) in table {
            let values = if let toml::Value::Array(values) = value { values } else { vec![value] };
            for value in values {
                given.push((key.to_lowercase(), Scalar::try_from(value)?.0));
            }
        }
        Ok(Self { given, asked: Vec::new() })
    }
}

/// Splits at commas. A piece, or its part after `=`, may be quoted as in CSV.
pub fn comma_list(text: &str) -> Result<Vec<String>> {
    let (mut pieces, mut piece, mut quoted) = (Vec::new(), String::new(), false);
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '"' if quoted && chars.next_if_eq(&'"').is_some() => piece.push('"'),
            '"' if quoted || piece.is_empty() || piece.ends_with('=') => quoted = !quoted,
            ',' if !quoted => pieces.push(std::mem::take(&mut piece)),
            ' ' if !quoted && piece.is_empty() => {}
            _ => piece.push(char),
        }
    }
    if quoted {
        return Err(
            Error::usage(format!("a quote is not closed in {text:?}")).help("write a quote inside quotes twice")
        );
    }
    pieces.push(piece);
    Ok(pieces)
}

impl Options {
    /// Reads `KIND:key=value,...`.
    pub fn from_flag(text: &str) -> Result<Self> {
        let (kind, list) = text.split_once(':').unwrap_or((text, ""));
        let mut given = vec![("kind".to_owned(), kind.trim().to_owned())];
        for piece in comma_list(list)?.iter().filter(|piece| !piece.is_empty()) {
            let (key, value) = piece.split_once('=').ok_or_else(|| {
                Error::usage(format!("{piece:?} is not key=value"))
                    .help("quote a value that holds a comma: field=\"a,b\"")
            })?;
            given.push((key.trim().to_lowercase(), value.trim().to_owned()));
        }
        Ok(Self { given, asked: Vec::new() })
    }

    pub fn all(&mut self, key: &'static str) -> Vec<String> {
        self.asked.push(key);
        self.given.extract_if(.., |(given, _)| given == key).map(|(_, value)| value).collect()
    }

    pub fn text(&mut self, key: &'static str) -> Result<Option<String>> {
        let mut values = self.all(key);
        if values.len() > 1 {
            return Err(Error::usage(format!("{key} is given twice")).help("keep one"));
        }
        Ok(values.pop())
    }

    pub fn parsed<T: FromStr<Err = Error>>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.text(key)?.map(|text| text.parse().map_err(|error: Error| error.within(key))).transpose()
    }

    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())) {
            Some((_, choice)) => Ok(Some(*choice)),
            None => {
                Err(Error::unknown(format!("{key} can't be {text:?}"), &text, choices.iter().map(|(name, _)| *name)))
            }
        }
    }

    pub fn switch(&mut self, key: &'static str) -> Result<bool> {
        Ok(self.choice(key, &[("true", true), ("false", false)])?.unwrap_or(false))
    }

    /// Refuses whatever nobody asked for.
    pub fn finish(&self, owner: &str) -> Result<()> {
        let Some((key, _)) = self.given.first() else { return Ok(()) };
        let known = self.asked.iter().copied().filter(|&key| key != "kind");
        Err(Error::unknown(format!("{owner} has no option {key:?}"), key, known))
    }
}

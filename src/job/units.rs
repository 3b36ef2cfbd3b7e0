//! Amounts as people type them.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::options::{Scalar, from_scalar};
use crate::error::{Error, Result};

/// A number of bytes, such as `256MB` (10^6 each) or `64MiB` (2^20 each).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Scalar", into = "String")]
pub struct Size(pub u64);

/// A positive number of things, such as `900000` or `900_000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Scalar")]
pub struct Count(pub u64);

/// A length of time, such as `90s`, `30m` or `2h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Scalar", into = "String")]
pub struct Span(pub Duration);

from_scalar!(Size, Count, Span);

const UNITS: [(&str, u64); 9] = [
    ("TB", 1_000_000_000_000),
    ("GB", 1_000_000_000),
    ("MB", 1_000_000),
    ("kB", 1_000),
    ("TiB", 1 << 40),
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("KiB", 1 << 10),
    ("B", 1),
];

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = format!("{}b", unit.trim().trim_end_matches(['b', 'B']));
        let factor = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&unit)).map(|(_, factor)| *factor);
        let bytes =
            factor.zip(number.trim().parse::<f64>().ok()).map(|(factor, number)| (number * factor as f64).round());
        match bytes {
            Some(bytes) if (1.0..1e18).contains(&bytes) => Ok(Self(bytes as u64)),
            _ => Err(Error::usage(format!("{text:?} is not a size")).help("write one such as 100MB, 1.5GB or 64MiB")),
        }
    }
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, factor) = UNITS.into_iter().find(|(_, factor)| self.0.is_multiple_of(*factor)).unwrap_or(("B", 1));
        write!(f, "{}{name}", self.0 / factor)
    }
}

impl From<Size> for String {
    fn from(size: Size) -> Self {
        size.to_string()
    }
}

impl FromStr for Count {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().replace('_', "").parse::<i64>() {
            Ok(count @ 1..) => Ok(Self(count as u64)),
            _ => {
                Err(Error::usage(format!("{text:?} is not a count"))
                    .help("write a whole number above 0, such as 900000"))
            }
        }
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let units = [("ms", 0.001), ("", 1.0), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0), ("d", 86_400.0)];
        let factor =
            units.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim())).map(|(_, seconds)| seconds);
        match factor.zip(number.trim().parse::<f64>().ok()).map(|(factor, number)| factor * number) {
            Some(seconds) if (0.001..1e9).contains(&seconds) => Ok(Self(Duration::from_secs_f64(seconds))),
            _ => {
                Err(Error::usage(format!("{text:?} is not a length of time"))
                    .help("write one such as 90s, 30m or 1.5h"))
            }
        }
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        format!("{}s", span.0.as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_decimal_and_binary_units() {
        for (text, bytes) in
            [("256MB", 256_000_000), ("1.5 gb", 1_500_000_000), ("2MiB", 2 << 20), ("7", 7), ("3k", 3000)]
        {
            let size: Size = text.parse().unwrap();
            assert_eq!(size, Size(bytes));
            assert_eq!(size.to_string().parse::<Size>().unwrap(), size);
        }
        for text in ["", "0", "-1MB", "MB", "1,5GB", "3 parsecs"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}

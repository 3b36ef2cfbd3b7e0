//! The ways in which a field can spell a date. Each sorts as the dates do.

use std::collections::BTreeMap;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta, TimeZone};
use chrono_tz::Tz;

use crate::columnar::Cell;
use crate::error::{Error, Result};
use crate::model::{ColumnType, Value};

/// `number` tells digits that are held as an integer from digits that are held as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::split) enum Form {
    /// A date or timestamp, or text that begins `YYYY-MM-DD`.
    Iso,
    /// `YYYY-MM`.
    IsoMonth,
    /// The first `width` digits of `YYYYMMDDhhmmss`.
    Digits { width: usize, number: bool },
    /// A fiscal period, `YYYYPPP`.
    Period { number: bool },
    /// A count of these parts of a second since 1970.
    Epoch { per_second: i64 },
}

const FORMATS: [(&str, Form); 10] = [
    ("iso", Form::Iso),
    ("YYYY-MM", Form::IsoMonth),
    ("YYYYMMDD", Form::Digits { width: 8, number: false }),
    ("YYYYMM", Form::Digits { width: 6, number: false }),
    ("YYYY", Form::Digits { width: 4, number: false }),
    ("YYYYMMDDhhmmss", Form::Digits { width: 14, number: false }),
    ("YYYYPPP", Form::Period { number: false }),
    ("epoch", Form::Epoch { per_second: 1 }),
    ("epoch_ms", Form::Epoch { per_second: 1000 }),
    ("epoch_us", Form::Epoch { per_second: 1_000_000 }),
];

impl Form {
    /// The form that `format=` names.
    pub fn named(name: &str) -> Result<Self> {
        let found = FORMATS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found
            .map(|(_, form)| *form)
            .ok_or_else(|| Error::unknown(format!("there is no format {name:?}"), name, FORMATS.map(|(name, _)| name)))
    }

    pub fn name(self) -> &'static str {
        FORMATS.iter().find(|(_, form)| *form == self.held_as(false)).map_or("", |(name, _)| name)
    }

    pub fn held_as(self, number: bool) -> Self {
        match self {
            Self::Digits { width, .. } => Self::Digits { width, number },
            Self::Period { .. } => Self::Period { number },
            other => other,
        }
    }

    /// The form that a value has the look of, whether or not it is a real date.
    pub fn of(value: &Value) -> Option<Self> {
        let (text, number) = match value {
            Value::Text(text) => (text.as_str(), false),
            Value::Int(n) => (&*n.to_string(), true),
            _ => return None,
        };
        let all_digits = text.bytes().all(|byte| byte.is_ascii_digit());
        match (text.len(), text.as_bytes()) {
            (7, _) if all_digits => Some(Self::Period { number }),
            (width @ (4 | 6 | 8 | 14), _) if all_digits => Some(Self::Digits { width, number }),
            (7, [_, _, _, _, b'-', ..]) => Some(Self::IsoMonth),
            (10.., [_, _, _, _, b'-', _, _, b'-', ..]) => Some(Self::Iso),
            _ => None,
        }
    }

    /// The form in which most of a sample is dates, if there is one.
    pub fn of_most(sample: &[Value]) -> Option<Self> {
        let mut votes: BTreeMap<Option<Self>, usize> = BTreeMap::new();
        for value in sample.iter().filter(|value| !Self::is_no_date(value)) {
            *votes.entry(Self::of(value).filter(|form| form.day(value, None).is_some())).or_default() += 1;
        }
        votes.into_iter().max_by_key(|(_, votes)| *votes)?.0
    }

    /// Data frames store a column of digits as floats once it has a NULL.
    pub fn without_fraction(value: Value) -> Value {
        match value {
            Value::Real(n) if n == n as i64 as f64 => Value::Int(n as i64),
            other => other,
        }
    }

    /// NULL, blanks, or SAP's zeros.
    pub fn is_no_date(value: &Value) -> bool {
        *value == Value::Null || value.to_string().bytes().all(|byte| b"0 -:".contains(&byte))
    }

    /// What comes after the date in ISO text.
    pub fn time_separator(value: &Value) -> Option<char> {
        let Value::Text(text) = value else { return None };
        text.get(10..)?
            .chars()
            .next()
            .filter(|separator| Self::of(value) == Some(Self::Iso) && " T".contains(*separator))
    }

    pub fn holds_days(self) -> bool {
        matches!(self, Self::Iso | Self::Digits { width: 8.., .. })
    }

    pub fn holds_times(self) -> bool {
        matches!(self, Self::Digits { width: 14, .. } | Self::Epoch { .. })
    }

    /// The day that a value of this form falls on. With a zone, the value is a moment in UTC.
    pub fn day(self, value: &Value, zone: Option<Tz>) -> Option<NaiveDate> {
        let text = value.to_string();
        let piece = |from: usize, to: usize, missing: u32| {
            text.get(from..to).map_or(Some(missing), |digits| digits.parse().ok())
        };
        // Where the month, day, hour and minute begin.
        let [month, day, hour, minute] =
            if matches!(self, Self::Digits { .. }) { [4, 6, 8, 10] } else { [5, 8, 11, 14] };
        let moment = match self {
            Self::Period { .. } => return None,
            Self::Epoch { per_second } => {
                let count = if let Value::Int(n) = value { *n } else { text.parse::<f64>().ok()?.floor() as i64 };
                DateTime::from_timestamp(count.div_euclid(per_second), 0)?.naive_utc()
            }
            _ if text.ends_with(" BC") => return None,
            _ => {
                let date = NaiveDate::from_ymd_opt(
                    piece(0, 4, 0)? as i32,
                    piece(month, month + 2, 1)?,
                    piece(day, day + 2, 1)?,
                )?;
                let time = || NaiveTime::from_hms_opt(piece(hour, hour + 2, 0)?, piece(minute, minute + 2, 0)?, 0);
                date.and_time(time().unwrap_or_default())
            }
        };
        let day = zone.map_or(moment.date(), |zone| zone.from_utc_datetime(&moment).date_naive());
        (1..=9999).contains(&day.year()).then_some(day)
    }

    /// Whether ISO text names a zone other than UTC, and so does not sort as its moments do.
    pub fn has_offset(value: &Value) -> bool {
        let Value::Text(text) = value else { return false };
        let offset = text.get(16..).and_then(|time| time.split_once(['+', '-']));
        offset.is_some_and(|(_, offset)| !offset.trim_matches(['0', ':']).is_empty())
            && Cell::parse(text.as_bytes(), ColumnType::Instant).is_some()
    }

    /// The lowest value of a day. `None` if this form can't cut there.
    pub fn start_of(self, day: NaiveDate) -> Option<Value> {
        self.spell(day, "")
    }

    /// The lowest value of a day in a zone, in a field of UTC moments.
    pub fn start_in(self, day: NaiveDate, zone: Tz, time_separator: char) -> Option<Value> {
        // Where clocks jump over midnight, the day begins with its first quarter of an hour that exists.
        let local = |quarters: i64| {
            zone.from_local_datetime(&(day.and_time(NaiveTime::MIN) + TimeDelta::minutes(quarters * 15))).earliest()
        };
        let moment = (0..=96).find_map(local)?.naive_utc();
        match self {
            Self::Epoch { per_second } => Some(Value::Int(moment.and_utc().timestamp() * per_second)),
            _ => self.spell(moment.date(), &format!("{time_separator}{}", moment.format("%H:%M"))),
        }
    }

    /// A day and a time such as `T10:00:00` as a value.
    pub fn spell(self, day: NaiveDate, time: &str) -> Option<Value> {
        if !(1..=9999).contains(&day.year()) {
            return None;
        }
        match self {
            Self::Iso => Some(Value::Text(format!("{day}{time}"))),
            Self::IsoMonth => (day.day() == 1).then(|| Value::Text(day.format("%Y-%m").to_string())),
            Self::Digits { width, .. } => {
                let all =
                    format!("{}{:0<6}", day.format("%Y%m%d"), time.replace(|char: char| !char.is_ascii_digit(), ""));
                (width == 14 || "00000101000000".ends_with(&all[width..14])).then(|| self.of_digits(&all[..width]))
            }
            Self::Epoch { .. } => self.start_in(day, Tz::UTC, ' '),
            Self::Period { .. } => None,
        }
    }

    pub fn of_digits(self, digits: &str) -> Value {
        let as_number = digits.parse().ok().filter(|_| self != self.held_as(false));
        as_number.map_or_else(|| digits.into(), Value::Int)
    }
}

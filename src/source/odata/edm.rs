//! OData's types: as columns, as JSON, as literals in a URL, and in order.

use std::cmp::Ordering;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::DateTime;

use super::metadata::Property;
use crate::columnar::Cell;
use crate::error::{Error, Result};
use crate::model::words::hex;
use crate::model::{ColumnType, Value};

/// A type with no exact column type is the service's own text.
pub(super) fn column_type(edm: &str, digits: Option<(i64, i64)>, is_day: bool) -> ColumnType {
    match edm {
        "Edm.Boolean" => ColumnType::Bool,
        "Edm.Byte" | "Edm.SByte" | "Edm.Int16" => ColumnType::Int16,
        "Edm.Int32" => ColumnType::Int32,
        "Edm.Int64" => ColumnType::Int64,
        "Edm.Single" => ColumnType::Float32,
        "Edm.Double" => ColumnType::Float64,
        "Edm.Decimal" => digits.and_then(|(all, scale)| ColumnType::decimal(all, scale)).unwrap_or(ColumnType::Text),
        "Edm.DateTime" if is_day => ColumnType::Date,
        "Edm.DateTime" => ColumnType::Timestamp,
        "Edm.DateTimeOffset" => ColumnType::Instant,
        "Edm.Time" => ColumnType::Time,
        "Edm.Binary" => ColumnType::Bytes,
        _ => ColumnType::Text,
    }
}

impl Property {
    /// Reads a value's JSON. What does not fit the type stays text, and so becomes a misfit.
    pub fn value(&self, json: &str) -> Value {
        use ColumnType::*;
        if json == "null" {
            return Value::Null;
        }
        // A number is never parsed as JSON, which would round it.
        let text = json.starts_with('"').then(|| serde_json::from_str(json).ok()).flatten();
        let text: String = text.unwrap_or_else(|| json.to_owned());
        let typed = match self.field.kind {
            Bool => text.parse::<bool>().ok().map(|truth| Value::Int(truth.into())),
            Int16 | Int32 | Int64 => text.parse().ok().map(Value::Int),
            Float32 => text.parse::<f32>().ok().map(|n| Value::Real(n.into())),
            Float64 => text.parse().ok().map(Value::Real),
            Date | Timestamp | Instant => moment(&text, self.field.kind).map(Value::Text),
            Time => time_of_day(&text).map(Value::Text),
            Bytes => BASE64_STANDARD.decode(&text).ok().map(Value::Bytes),
            _ => None,
        };
        typed.unwrap_or(Value::Text(text))
    }

    pub fn cell<'a>(&self, value: &'a Value) -> Cell<'a> {
        match (value, self.field.kind) {
            (Value::Null, _) => Cell::Null,
            (Value::Int(n), ColumnType::Bool) => Cell::Bool(*n != 0),
            (Value::Int(n), _) => Cell::Int(*n),
            (Value::Real(n), ColumnType::Float32) => Cell::Float32(*n as f32),
            (Value::Real(n), _) => Cell::Float64(*n),
            (Value::Text(text), ColumnType::Bytes) => Cell::Text(text.as_bytes()),
            (Value::Text(text), kind) => Cell::parse(text.as_bytes(), kind).unwrap_or(Cell::Text(text.as_bytes())),
            (Value::Bytes(bytes) | Value::RawText(bytes), _) => Cell::Bytes(bytes),
        }
    }

    /// Whatever is not quoted is checked to be a number.
    pub fn literal(&self, value: &Value) -> Result<String> {
        let (cell, edm) = (self.cell(value), self.edm.trim_start_matches("Edm."));
        let text = cell.text();
        let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let iso = || text.replace(' ', "T");
        Ok(match (cell, edm) {
            (Cell::Null, _) => "null".to_owned(),
            (Cell::Bytes(bytes), _) => format!("binary'{}'", hex(bytes)),
            (_, "String") => quoted(&text),
            (_, "Guid") => format!("guid{}", quoted(&text)),
            (Cell::Date(_), _) => format!("datetime'{text}T00:00:00'"),
            (Cell::Timestamp(_), _) => format!("datetime'{}'", iso()),
            // The service may hold a time of day in what it shows as a date.
            (_, "DateTime") => format!("datetime{}", quoted(&iso())),
            (Cell::Instant(_), _) => format!("datetimeoffset'{}'", iso().replace("+00", "Z")),
            (Cell::Time(_), _) => format!("time'PT{}S'", text.replacen(':', "H", 1).replacen(':', "M", 1)),
            (Cell::Float32(_) | Cell::Float64(_), _) if text.ends_with(char::is_alphabetic) => {
                text.replace("Infinity", "INF")
            }
            (Cell::Float32(_), _) => text + "f",
            (Cell::Float64(_), _) => text + "d",
            (Cell::Int(_), "Int64") => text + "L",
            (_, "Decimal") if scaled(&text, &text).is_some() => format!("{}M", text.trim()),
            (Cell::Int(_) | Cell::Bool(_), _) => text,
            _ => {
                return Err(Error::usage(format!("{text:?} is not a value of column {:?}", self.field.name))
                    .help(format!("its type is {}", self.edm)));
            }
        })
    }

    /// Text is in the order of its bytes, which may not be the service's: see [`is_order_certain`](Self::is_order_certain).
    pub fn order(&self, a: &Value, b: &Value) -> Ordering {
        match (self.cell(a), self.cell(b), self.edm.as_str()) {
            (Cell::Null, ..) | (_, Cell::Null, _) | (.., "Edm.String") => a.natural_order(b),
            (Cell::Decimal(a, _), Cell::Decimal(b, _), _) => a.cmp(&b),
            (Cell::Instant(a), Cell::Instant(b), _) => a.cmp(&b),
            (x, y, "Edm.Decimal") => {
                scaled(&x.text(), &y.text()).map_or_else(|| a.natural_order(b), |[a, b]| a.cmp(&b))
            }
            (x, y, "Edm.Guid") => x.text().to_lowercase().cmp(&y.text().to_lowercase()),
            (x, y, _) if matches!(a, Value::Text(_)) => x.text().cmp(&y.text()),
            _ => a.natural_order(b),
        }
    }

    /// Whether common collations all put two values in the order of their bytes.
    pub fn is_order_certain(&self, a: &Value, b: &Value) -> bool {
        let (Value::Text(a), Value::Text(b), "Edm.String" | "Edm.Guid") = (a, b, self.edm.as_str()) else {
            return true;
        };
        let are_alike = |pair: [char; 2]| {
            let all = |is_letter: fn(&char) -> bool| pair.iter().all(|char| char.is_ascii_digit() || is_letter(char));
            all(char::is_ascii_uppercase) || all(char::is_ascii_lowercase)
        };
        a.chars().zip(b.chars()).find(|(a, b)| a != b).is_none_or(|pair| are_alike(pair.into()))
    }
}

/// Two decimals as whole numbers of one scale.
fn scaled(a: &str, b: &str) -> Option<[i128; 2]> {
    let scale = [a, b].map(|text| text.split_once('.').map_or(0, |(_, fraction)| fraction.len()));
    let kind = ColumnType::decimal(38, scale[0].max(scale[1]) as i64)?;
    match [a, b].map(|text| Cell::parse(text.as_bytes(), kind)) {
        [Some(Cell::Decimal(a, _)), Some(Cell::Decimal(b, _))] => Some([a, b]),
        _ => None,
    }
}

/// From `/Date(MILLISECONDS)/`. With `+MINUTES` the milliseconds are those of that zone's wall clock.
fn moment(json: &str, kind: ColumnType) -> Option<String> {
    let inside = json.strip_prefix("/Date(")?.strip_suffix(")/")?;
    let (millis, minutes) = inside.split_at(inside.rfind(['+', '-']).filter(|&at| at > 0).unwrap_or(inside.len()));
    let minutes = if kind == ColumnType::Instant && !minutes.is_empty() { minutes.parse::<i16>().ok()? } else { 0 };
    let moment =
        DateTime::from_timestamp_millis(millis.parse::<i64>().ok()?.checked_sub(i64::from(minutes) * 60_000)?)?;
    let text = format!("{}{}", moment.naive_utc(), if kind == ColumnType::Instant { "+00" } else { "" });
    Some(Cell::parse(text.as_bytes(), kind).map(Cell::text).unwrap_or(text))
}

/// From a duration such as `PT13H20M05.5S`.
fn time_of_day(json: &str) -> Option<String> {
    let mut rest = json.strip_prefix("PT").or_else(|| json.strip_prefix("P0DT"))?;
    let [hours, minutes, seconds] = ['H', 'M', 'S'].map(|unit| {
        let number;
        (number, rest) = rest.split_once(unit).unwrap_or(("0", rest));
        format!("{}{number}", if number.find('.').unwrap_or(number.len()) == 1 { "0" } else { "" })
    });
    let time = format!("{hours}:{minutes}:{seconds}");
    Cell::parse(time.as_bytes(), ColumnType::Time).filter(|_| rest.is_empty()).map(Cell::text)
}

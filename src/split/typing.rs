//! From what a user typed, or a spreadsheet saved, to values of a field.

use chrono::NaiveDate;

use super::Planner;
use super::calendar::Form;
use super::numbers;
use crate::columnar::Cell;
use crate::error::{Error, Result};
use crate::job::{DateOrder, DecimalMark, Reading};
use crate::model::{ColumnType, Field, Selection, Value};
use crate::source::{Arrangement, Listing};

const SAMPLED_VALUES: u64 = 200;

/// Reads texts as values of one field.
pub(super) struct Typist {
    field: Field,
    loosely_typed: bool,
    /// How the field spells dates, if it holds them.
    form: Option<Form>,
    /// What comes between the date and the time, if the field holds times of day.
    time_separator: Option<char>,
    holds_numbers: bool,
    holds_text: bool,
    pub dates: Option<DateOrder>,
    pub decimal: Option<DecimalMark>,
}

impl Typist {
    /// Where the type does not say how the field spells its values, a sample does.
    pub fn new(planner: &mut Planner, name: &str) -> Result<Self> {
        use ColumnType::*;
        let (field, loosely_typed) = (planner.relation().field(name)?.clone(), planner.relation().loosely_typed);
        let mut sample = Vec::new();
        if loosely_typed || planner.relation().stored && matches!(field.kind, Text | Int32 | Int64) {
            let not_null = Selection::Except(Box::new(Selection::IsNull(name.to_owned())));
            let names = [name.to_owned()];
            sample = Listing::new(&names, &not_null, Arrangement::Unsorted)
                .limit(SAMPLED_VALUES)
                .fetch(planner.reader)?
                .concat();
        }
        let native = matches!(field.kind, Date | Timestamp | Instant).then_some(Form::Iso);
        let separator = sample.iter().find_map(Form::time_separator);
        Ok(Self {
            form: Form::of_most(&sample).filter(|form| form.holds_days()).or(native),
            time_separator: separator.or(matches!(field.kind, Timestamp | Instant).then_some(' ')),
            holds_numbers: sample.iter().any(|value| matches!(value, Value::Int(_) | Value::Real(_))),
            holds_text: field.kind == Text
                || loosely_typed && sample.iter().any(|value| matches!(value, Value::Text(_))),
            field,
            loosely_typed,
            dates: None,
            decimal: Some(DecimalMark::Point),
        })
    }

    /// Every value that the text stands for. Nothing stands for NULL and the empty string.
    pub fn values(&self, text: &str) -> Result<Vec<Value>> {
        if text.is_empty() {
            return Ok([Value::Null].into_iter().chain(self.holds_text.then(|| "".into())).collect());
        }
        let value = self.value(text)?;
        // A column with no type at all keeps 7 and '7' apart, and the user can't say which is meant.
        let is_mixed = self.field.declared.is_empty() && self.holds_numbers && self.holds_text;
        let as_text = (is_mixed && !matches!(value, Value::Text(_))).then(|| text.into());
        Ok([value].into_iter().chain(as_text).collect())
    }

    pub fn value(&self, text: &str) -> Result<Value> {
        use ColumnType::*;
        if let Some(value) = self.date_value(text)? {
            return Ok(value);
        }
        let (kind, name) = (self.field.kind, &self.field.name);
        let value = match kind {
            Text if self.field.untyped && self.holds_numbers => {
                let number = text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Real)).ok();
                // SQLite turns '007' into 7 when it compares it with a column that has a declared type.
                let number = number.filter(|number| !self.field.declared.is_empty() || number.to_string() == text);
                Some(
                    number.filter(|_| text.contains(|char: char| char.is_ascii_digit())).unwrap_or_else(|| text.into()),
                )
            }
            Text | List(_) => Some(text.into()),
            Bytes => Some(Value::Bytes(from_hex(text).unwrap_or_else(|| text.into()))),
            Int16 | Int32 | Int64 | UInt64 | Float32 | Float64 | Decimal(..) => {
                numbers::read(text, kind, self.decimal)?.map(|cell| self.of_cell(cell))
            }
            Bool | Date | Time | Timestamp | Instant => {
                Cell::parse(text.as_bytes(), kind).map(|cell| self.of_cell(cell))
            }
        };
        let is_stray_text =
            self.holds_text && self.form.is_none() && !text.contains(|char: char| char.is_ascii_digit());
        value.or(is_stray_text.then(|| text.into())).ok_or_else(|| {
            let example = if self.form.is_some() { "; write dates as YYYY-MM-DD" } else { "" };
            Error::usage(format!("{text:?} is not a value of column {name:?}"))
                .help(format!("its type is {kind}{example}"))
        })
    }

    /// The first value of a day and of the next, if the text is a date and the field holds times of day.
    pub fn whole_day(&self, text: &str) -> Result<Option<[Value; 2]>> {
        let Some(form) = self.form.filter(|form| self.time_separator.is_some() || form.holds_times()) else {
            return Ok(None);
        };
        let Some(day) = self.day(text)? else { return Ok(None) };
        let last_moment = || form.spell(day, " 23:59:59.999999");
        Ok(form
            .start_of(day)
            .zip(day.succ_opt().and_then(|next| form.start_of(next)).or_else(last_moment))
            .map(Into::into))
    }

    fn date_value(&self, text: &str) -> Result<Option<Value>> {
        let Some(form) = self.form else { return Ok(None) };
        let (date, time) = match text.split_once([' ', 'T']) {
            Some((date, time)) if time.contains(':') => (date, time.trim()),
            _ => (text, ""),
        };
        let Some(day) = self.day(date)? else { return Ok(None) };
        let time = match (time.find(':'), self.time_separator) {
            // Spreadsheets add midnight to a date, and drop zeros and seconds from a time.
            (_, None) if time.bytes().all(|byte| b"0:.".contains(&byte)) => String::new(),
            (None, separator) => format!("{}00:00:00", separator.unwrap_or(' ')),
            (Some(hour_digits), separator) => {
                let time = format!("{}{time}", if hour_digits == 1 { "0" } else { "" });
                let fits = |kind| Cell::parse(format!("{day} {time}").as_bytes(), kind).is_some();
                if !fits(ColumnType::Timestamp) && !fits(ColumnType::Instant)
                    || self.field.kind == ColumnType::Date && !self.loosely_typed
                {
                    return Ok(None);
                }
                format!("{}{time}{}", separator.unwrap_or(' '), if time.len() == 5 { ":00" } else { "" })
            }
        };
        Ok(form.spell(day, &time))
    }

    fn day(&self, text: &str) -> Result<Option<NaiveDate>> {
        match Reading::of(text) {
            Some(reading @ Reading::ByOrder(Some(_), Some(_))) if reading.day(self.dates).is_none() => {
                Err(Error::usage(format!("{text:?} could have the day or the month first"))
                    .help("write it as YYYY-MM-DD, or for a value list add dates=dmy or dates=mdy to the split"))
            }
            reading => Ok(reading.and_then(|reading| reading.day(self.dates))),
        }
    }

    fn of_cell(&self, cell: Cell) -> Value {
        let text = cell.text();
        match cell {
            Cell::Bool(truth) => Value::Int(truth.into()),
            Cell::Int(n) => Value::Int(n),
            Cell::Float32(n) if !n.is_nan() => Value::Real(n.into()),
            Cell::Float64(n) if !n.is_nan() => Value::Real(n),
            Cell::Decimal(..) if self.loosely_typed => match Cell::parse(text.as_bytes(), ColumnType::Int64) {
                Some(whole) => self.of_cell(whole),
                None => text.parse().map_or(Value::Null, Value::Real),
            },
            _ => Value::Text(text),
        }
    }
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.strip_prefix("\\x")?;
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

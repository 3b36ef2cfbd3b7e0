//! From what a user typed, or a spreadsheet saved, to values of a field.

use chrono::NaiveDate;

use super::Planner;
use super::calendar::Form;
use super::numbers;
use crate::columnar::Cell;
use crate::error::{Error, ErrorKind, Result};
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
    /// What comes between the date and the time, if the field writes a time.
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
        let (mut field, loosely_typed) = (planner.relation().field(name)?.clone(), planner.relation().loosely_typed);
        let mut sample = Vec::new();
        let is_listable = !planner.relation().by_request || planner.relation().is_variable(name);
        if is_listable && loosely_typed || planner.relation().stored && matches!(field.kind, Text | Int32 | Int64) {
            let not_null = Selection::Except(Box::new(Selection::IsNull(name.to_owned())));
            let names = [name.to_owned()];
            sample = match Listing::new(&names, &not_null, Arrangement::Unsorted)
                .limit(SAMPLED_VALUES)
                .fetch(planner.reader)
            {
                // Its values can't be listed until some variable has its own.
                Err(error) if error.kind() == ErrorKind::Usage && planner.relation().by_request => Vec::new(),
                listed => listed?.concat(),
            };
        }
        let sample: Vec<Value> = sample.into_iter().map(Form::without_fraction).collect();
        let is_number = |value: &Value| matches!(value, Value::Int(_) | Value::Real(_));
        let sampled_form = Form::of_most(&sample).filter(|form| form.holds_days());
        let is_temporal = |field: &Field| matches!(field.kind, Date | Timestamp | Instant);
        // A SQLite DATE may hold seconds or Julian days, which no date's text would ever match.
        if is_temporal(&field) && sampled_form.is_none() && !sample.is_empty() && sample.iter().all(is_number) {
            field.kind = Float64;
        }
        let by_type = (sampled_form.is_none() && matches!(field.kind, Timestamp | Instant)).then_some(' ');
        Ok(Self {
            form: sampled_form.or(is_temporal(&field).then_some(Form::Iso)),
            time_separator: sample.iter().find_map(Form::time_separator).or(by_type),
            holds_numbers: sample.iter().any(is_number),
            holds_text: field.kind == Text && !field.printed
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
            Text if self.field.untyped => Some(self.untyped_number(text).unwrap_or_else(|| text.into())),
            Text | List(_) | Any => Some(text.into()),
            Bytes => Some(match from_hex(text) {
                None if self.holds_text => text.into(),
                bytes => Value::Bytes(bytes.unwrap_or_else(|| text.into())),
            }),
            Int16 | Int32 | Int64 | UInt64 | Float32 | Float64 | Decimal(..) => {
                // A type that was guessed from a sample does not rule out other numbers.
                let other = || self.untyped_number(text).filter(|_| self.field.untyped);
                numbers::read(text, kind, self.decimal)?.map(|cell| self.of_cell(cell)).or_else(other)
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
        let has_times =
            self.time_separator.is_some() || matches!(self.field.kind, ColumnType::Timestamp | ColumnType::Instant);
        let Some(form) = self.form.filter(|form| has_times || form.holds_times()) else { return Ok(None) };
        let Some(day) = self.day(text)? else { return Ok(None) };
        let last_moment = || form.spell(day, " 23:59:59.999999");
        Ok(form
            .start_of(day)
            .zip(day.succ_opt().and_then(|next| form.start_of(next)).or_else(last_moment))
            .map(Into::into))
    }

    /// The number that a text stands for in a column of no known type.
    fn untyped_number(&self, text: &str) -> Option<Value> {
        let number = text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Real)).ok()?;
        // SQLite reads '007' as 7 beside a column with any other declared type, so the two are one value.
        let is_converted = !["", "ANY"].contains(&self.field.declared.to_uppercase().as_str());
        let is_meant = is_converted || self.holds_numbers && number.to_string() == text;
        (is_meant && text.contains(|char: char| char.is_ascii_digit())).then_some(number)
    }

    /// A date, perhaps with a time, as the field spells it.
    fn date_value(&self, text: &str) -> Result<Option<Value>> {
        let Some(form) = self.form else { return Ok(None) };
        let (date, time) = text.split_once([' ', 'T']).filter(|(_, time)| time.contains(':')).unwrap_or((text, ""));
        let Some(day) = self.day(date)? else { return Ok(None) };
        let time = full_time(time.trim());
        // Spreadsheets add midnight to a date.
        if self.time_separator.is_none() && time.bytes().all(|byte| b"0:.".contains(&byte)) {
            return Ok(form.start_of(day));
        }
        let fits = |kind| Cell::parse(format!("{day} {time}").as_bytes(), kind).is_some();
        let is_moment = fits(ColumnType::Timestamp) || form == Form::Iso && fits(ColumnType::Instant);
        let takes_times = self.loosely_typed || self.field.kind != ColumnType::Date;
        let time = format!("{}{time}", self.time_separator.unwrap_or(' '));
        Ok(form.spell(day, &time).filter(|_| is_moment && takes_times))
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

/// Puts back the leading zero and the seconds that spreadsheets drop.
fn full_time(time: &str) -> String {
    let time = match time.find(':') {
        None => "00:00".to_owned(),
        Some(1) => format!("0{time}"),
        Some(_) => time.to_owned(),
    };
    if time.len() == 5 { time + ":00" } else { time }
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.strip_prefix("\\x")?;
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

//! An [`Outline`] from a few hundred index seeks, for engines that can't sample.
//!
//! The key's range is halved again and again, always where the most rows seem to be. Each seek
//! reads a short run of keys, whose spacing tells how dense the table is there. All the arithmetic
//! here only guides the seeks: every mark is a value that the source gave, in the source's order.

use std::collections::BTreeSet;

use super::{Session, Sql};
use crate::columnar::Cell;
use crate::error::Result;
use crate::model::{ColumnType, Cut, Selection, Value};
use crate::source::{Arrangement, Listing, Outline};

/// The keys that one seek reads.
const RUN: usize = 48;
const MOST_STRETCHES: usize = 1024;
/// Small tables need no finer outline than this.
const FEW_ROWS: f64 = 4000.0;
/// How far into a stretch to look for rows that its ends gave no hint of.
const STEP: u64 = 2 * FEW_ROWS as u64;

type Key = Vec<Value>;

/// Some consecutive rows, known by the runs of keys at their two ends.
struct Stretch {
    /// Ascending from the first key.
    head: Vec<Key>,
    /// Descending from the last key.
    tail: Vec<Key>,
    rows: f64,
    can_halve: bool,
    /// Whether `rows` is only a guess that says "few", and so may hide a dense cluster.
    seems_small: bool,
}

struct Prober<'a> {
    session: &'a mut dyn Session,
    sql: &'a Sql,
    fields: &'a [String],
    kinds: Vec<ColumnType>,
    /// The characters that text keys are made of, by which their distance is measured.
    alphabet: Vec<char>,
}

pub(in crate::source) fn outline(session: &mut dyn Session, sql: &Sql, fields: &[String]) -> Result<Outline> {
    let kinds = fields.iter().map(|name| Ok(sql.relation.field(name)?.kind)).collect::<Result<_>>()?;
    let mut prober = Prober { session, sql, fields, kinds, alphabet: Vec::new() };
    let head = prober.run(&Selection::EVERYTHING, Arrangement::Ascending)?;
    let tail = prober.run(&Selection::EVERYTHING, Arrangement::Descending)?;
    prober.alphabet =
        head.iter().chain(&tail).flatten().flat_map(symbols).collect::<BTreeSet<_>>().into_iter().collect();
    let mut stretches = Vec::from_iter((!head.is_empty()).then(|| prober.stretch(head, tail)));
    while stretches.len() < MOST_STRETCHES {
        let total: f64 = stretches.iter().map(|stretch| stretch.rows).sum();
        // Finer for larger tables, which get more portions.
        let enough = (total / 128.0).clamp(FEW_ROWS, 1e6);
        let open = stretches.iter().enumerate().filter(|(_, stretch)| stretch.can_halve && stretch.rows > enough);
        if let Some((place, heaviest)) = open.max_by(|a, b| a.1.rows.total_cmp(&b.1.rows)) {
            match prober.halve(heaviest)? {
                Some(halves) => drop(stretches.splice(place..=place, halves)),
                None => stretches[place].can_halve = false,
            }
        } else if let Some(place) = stretches.iter().position(|stretch| stretch.seems_small) {
            match prober.step_into(&stretches[place])? {
                Some(pieces) => drop(stretches.splice(place..=place, pieces)),
                None => stretches[place].seems_small = false,
            }
        } else {
            break;
        }
    }
    let marks = stretches.into_iter().map(|mut stretch| (stretch.head.swap_remove(0), stretch.rows));
    Ok(Outline { fields: fields.to_vec(), marks: marks.collect() })
}

impl Prober<'_> {
    fn run(&mut self, filter: &Selection, arrangement: Arrangement) -> Result<Vec<Key>> {
        self.session.fetch(&self.sql.list(&Listing::new(self.fields, filter, arrangement).limit(RUN as u64))?)
    }

    fn halve(&mut self, whole: &Stretch) -> Result<Option<[Stretch; 2]>> {
        let (first, last) = (&whole.head[0], &whole.tail[0]);
        let Some(column) = first.iter().zip(last).position(|(a, b)| a != b) else { return Ok(None) };

        for middle in self.middles(column, &first[column], &last[column]) {
            let middle = Cut::before(0, &[&first[..column], &[middle]].concat());
            let upper = Selection::between(self.fields, Some(middle.clone()), None);
            let lower = Selection::between(self.fields, None, Some(middle));
            // Under an odd collation the middle may lie outside, so the source checks that it doesn't.
            let inside = |from: &Key, to: &Key| {
                Selection::between(self.fields, Some(Cut::before(0, from)), Some(Cut::after(0, to)))
            };
            let (head, tail) = (self.run(&upper, Arrangement::Ascending)?, self.run(&lower, Arrangement::Descending)?);
            let (Some(upper_first), Some(lower_last)) = (head.first(), tail.first()) else { continue };
            let is_plain = matches!(first[column], Value::Int(_)) && matches!(last[column], Value::Int(_));
            let mut holds_rows = |filter| {
                self.session.fetch(&self.sql.list(&Listing::new(self.fields, &filter, Arrangement::Unsorted).limit(1))?)
            };
            if is_plain
                || !holds_rows(inside(first, lower_last))?.is_empty()
                    && !holds_rows(inside(upper_first, last))?.is_empty()
            {
                return Ok(Some([self.stretch(whole.head.clone(), tail), self.stretch(head, whole.tail.clone())]));
            }
        }
        Ok(None)
    }

    /// Cuts a stretch after [`STEP`] rows if it has that many, whatever its ends suggest.
    fn step_into(&mut self, whole: &Stretch) -> Result<Option<[Stretch; 2]>> {
        let up_to = |end| Selection::between(self.fields, Some(Cut::before(0, &whole.head[0])), Some(end));
        let inside = up_to(Cut::after(1, &whole.tail[0]));
        let onwards = Listing::new(self.fields, &inside, Arrangement::Ascending).offset(STEP).limit(RUN as u64);
        let head = self.session.fetch(&self.sql.list(&onwards)?)?;
        let Some(upper_first) = head.first() else { return Ok(None) };
        let tail = self.run(&up_to(Cut::before(1, upper_first)), Arrangement::Descending)?;
        Ok((!tail.is_empty()).then(|| {
            let counted =
                Stretch { head: whole.head.clone(), tail, rows: STEP as f64, can_halve: false, seems_small: false };
            [counted, self.stretch(head, whole.tail.clone())]
        }))
    }

    fn stretch(&self, head: Vec<Key>, tail: Vec<Key>) -> Stretch {
        let (first, last) = (&head[0], &tail[0]);
        if let Some(place) = head.iter().position(|key| key == last) {
            return Stretch { rows: place as f64 + 1.0, can_halve: false, seems_small: false, head, tail };
        }
        // The denser end counts, so that the edge of a cluster is looked at more closely.
        let spacing = self.distance(first, &head[head.len() - 1]).min(self.distance(&tail[tail.len() - 1], last));
        let rows = (self.distance(first, last) / spacing * (RUN - 1) as f64).max(RUN as f64).min(1e15);
        let is_narrow = matches!((&first[..], &last[..]), ([Value::Int(a)], [Value::Int(b)]) if a.abs_diff(*b) < STEP);
        Stretch { head, tail, rows, can_halve: true, seems_small: rows <= FEW_ROWS && !is_narrow }
    }

    /// Each further column counts far less than the one before it.
    fn distance(&self, from: &Key, to: &Key) -> f64 {
        let Some(column) = from.iter().zip(to).position(|(a, b)| a != b) else { return f64::MIN_POSITIVE };
        let distance = match (&from[column], &to[column]) {
            (Value::Int(a), Value::Int(b)) => a.abs_diff(*b) as f64,
            (a, b) => match (self.number(column, a), self.number(column, b)) {
                (Some(a), Some(b)) => (b - a).abs(),
                _ => {
                    let (a, b, base) = (self.places(a), self.places(b), self.alphabet.len().max(2) as f64);
                    let digit = |places: &[usize], at: usize| places.get(at).map_or(0.0, |&place| place as f64);
                    let difference = |at| (digit(&b, at) - digit(&a, at)) / base.powi(at as i32);
                    (0..a.len().max(b.len())).map(difference).sum::<f64>().abs()
                }
            },
        };
        distance * 1e-3_f64.powi(column as i32)
    }

    /// Servers give decimals and dates as text.
    fn number(&self, column: usize, value: &Value) -> Option<f64> {
        match (value, self.kinds[column]) {
            (Value::Int(n), _) => Some(*n as f64),
            (Value::Real(n), _) => n.is_finite().then_some(*n),
            (Value::Text(text), ColumnType::UInt64 | ColumnType::Decimal(..)) => text.parse().ok(),
            (Value::Text(text), ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant) => {
                match Cell::parse(text.as_bytes(), ColumnType::Timestamp)? {
                    Cell::Timestamp(micros) => Some(micros as f64),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn places(&self, value: &Value) -> Vec<usize> {
        symbols(value)
            .into_iter()
            .take(64)
            .map(|symbol| self.alphabet.partition_point(|&known| known < symbol))
            .collect()
    }

    /// Values to try between two, the best first.
    fn middles(&self, column: usize, low: &Value, high: &Value) -> Vec<Value> {
        if let (Value::Int(a), Value::Int(b)) = (low, high) {
            return vec![Value::Int(a.midpoint(*b).max(a.saturating_add(1)))];
        }
        if let (Some(a), Some(b)) = (self.number(column, low), self.number(column, high)) {
            let middle = match (self.kinds[column], high) {
                (ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant, Value::Text(_)) => {
                    Value::Text(Cell::Timestamp(a.midpoint(b) as i64).text())
                }
                _ => Value::Real(a.midpoint(b)),
            };
            return vec![middle, high.clone()];
        }
        let (a, b) = (symbols(low), symbols(high));
        let shared = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
        let Some(&upper) = b.get(shared) else { return vec![high.clone()] };
        let between: Vec<char> =
            self.alphabet.iter().copied().filter(|symbol| a.get(shared) < Some(symbol) && *symbol <= upper).collect();
        let candidates = between.get(between.len().saturating_sub(1) / 2).copied().into_iter().chain([upper]);
        let value = |symbol: char| {
            let symbols = b[..shared].iter().copied().chain([symbol]);
            match high {
                Value::Text(_) => Value::Text(symbols.collect()),
                _ => Value::Bytes(symbols.map(|symbol| symbol as u8).collect()),
            }
        };
        candidates.map(value).collect()
    }
}

fn symbols(value: &Value) -> Vec<char> {
    match value {
        Value::Text(text) => text.chars().collect(),
        Value::Bytes(bytes) => bytes.iter().copied().map(char::from).collect(),
        _ => Vec::new(),
    }
}

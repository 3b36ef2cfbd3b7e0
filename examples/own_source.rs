//! A source of your own: a table of squares that is computed, not stored.
//!
//! `cargo run --example own_source` writes it to `squares/`.

use std::ops::Range;
use std::sync::Arc;

use apportion::source::{Cell, Collector, Field, Outline, Read, Reader, Relation, Selection, Source, Value};
use apportion::{ColumnType, Extraction, Job, Result, Status, Stop};

const NUMBERS: Range<i64> = 0..120_000;

fn main() -> Result<()> {
    let status = extract("squares")?;
    println!("{} rows in {} files", status.rows, status.packages);
    Ok(())
}

pub fn extract(out: &str) -> Result<Status> {
    // The URL and the table only name the job.
    let mut job = Job::new("own://squares", "squares", out);
    job.source.select.push("square>=100".parse()?);

    let mut relation = Relation { title: "the squares".to_owned(), by_request: true, ..Relation::default() };
    relation.fields = vec![Field::new("n", ColumnType::Int64), Field::new("square", ColumnType::Int64)];
    relation.key = vec!["n".to_owned()];
    Extraction::new().with_source(Arc::new(Squares(relation))).run(&job)
}

struct Squares(Relation);

impl Source for Squares {
    fn relation(&self) -> &Relation {
        &self.0
    }

    fn reader(&self, _steady: bool, _stop: &Stop) -> Result<Box<dyn Reader>> {
        Ok(Box::new(Calculator))
    }
}

struct Calculator;

impl Reader for Calculator {
    /// Both fields rise with `n`, so the rows are in any order that may be asked for.
    fn read(&mut self, read: &Read, rows: &mut Collector) -> Result<()> {
        for n in selected(read.filter).take(read.limit.map_or(usize::MAX, |limit| limit as usize)) {
            for (column, field) in read.fields.iter().enumerate() {
                rows.push(column, Cell::Int(value(n, &field.name)));
            }
            rows.end_row()?;
        }
        Ok(())
    }

    fn count(&mut self, filter: &Selection) -> Result<u64> {
        Ok(selected(filter).count() as u64)
    }

    /// Lets the default split cut ranges of `n`.
    fn outline(&mut self) -> Result<Option<Outline>> {
        let marks = NUMBERS.step_by(10_000).map(|n| (vec![Value::Int(n)], 10_000.0)).collect();
        Ok(Some(Outline { fields: vec!["n".to_owned()], marks }))
    }
}

/// A real source would turn the selection into its own request.
fn selected(filter: &Selection) -> impl Iterator<Item = i64> {
    NUMBERS.filter(|&n| filter.holds(&|field| Value::Int(value(n, field))))
}

fn value(n: i64, field: &str) -> i64 {
    if field == "n" { n } else { n * n }
}

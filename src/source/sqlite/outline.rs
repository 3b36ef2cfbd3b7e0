//! Which order a SQLite table is cheapest to read in.

use crate::error::Result;
use crate::model::{Comparison, Cut, Selection, Value};
use crate::source::sql::{Session, Sql, probe};
use crate::source::{Arrangement, Listing, Outline, Read};

/// By the key where that follows the rows' places in the file, and otherwise by rowid.
pub(super) fn outline(session: &mut dyn Session, sql: &Sql) -> Result<Option<Outline>> {
    let key = &sql.relation.key;
    let indexed = indexed_start(session, sql)?;
    let Some(address) = &sql.relation.address else {
        return (!indexed.is_empty()).then(|| probe::outline(session, sql, indexed)).transpose();
    };
    let by_rowid = probe::outline(session, sql, std::slice::from_ref(&address.name))?;
    let is_nullable = |name: &String| sql.relation.field(name).is_ok_and(|field| field.nullable);
    if key.is_empty() || indexed != key || key.iter().any(is_nullable) {
        return Ok(Some(by_rowid));
    }
    Ok(Some(by_key(session, sql, &by_rowid)?.unwrap_or(by_rowid)))
}

/// As many of the key's first columns as an index has in order. That is not all of `(a DESC, b)`.
pub(super) fn indexed_start<'a>(session: &mut dyn Session, sql: &'a Sql) -> Result<&'a [String]> {
    for length in (1..=sql.relation.key.len()).rev() {
        let order = &sql.relation.key[..length];
        let sorted = sql.read(&Read { order, ..Read::new(&sql.relation.fields, &Selection::EVERYTHING) })?;
        let steps = session.fetch(&format!("EXPLAIN QUERY PLAN {sorted}"))?;
        if !steps.concat().iter().any(|step| step.to_string().contains("TEMP B-TREE")) {
            return Ok(order);
        }
    }
    Ok(&[])
}

/// The same marks as values of the key, unless reading in its order would jump about the file.
fn by_key(session: &mut dyn Session, sql: &Sql, by_rowid: &Outline) -> Result<Option<Outline>> {
    const PLACES_TRIED: usize = 8;
    let (key, rowid) = (&sql.relation.key, &by_rowid.fields[0]);
    let key_and_rowid = [key.as_slice(), &by_rowid.fields].concat();
    let is_mark = |(mark, _): &(Vec<Value>, f64)| Selection::Compare(rowid.clone(), Comparison::Equal, mark[0].clone());
    let at_marks = Selection::Any(by_rowid.marks.iter().map(is_mark).collect());
    // Through a subquery with a limit, or SQLite would walk the whole index to spare itself the sort.
    let marked =
        sql.list(&Listing::new(&key_and_rowid, &at_marks, Arrangement::Unsorted).limit(by_rowid.marks.len() as u64))?;
    let places: Vec<String> = (1..=key.len()).map(|place| place.to_string()).collect();
    let mut marks = Vec::new();
    for mut values in session.fetch(&format!("SELECT * FROM ({marked}) ORDER BY {}", places.join(", ")))? {
        let own_rowid = values.pop();
        let rows =
            by_rowid.marks.iter().find(|(mark, _)| mark.first() == own_rowid.as_ref()).map_or(0.0, |mark| mark.1);
        marks.push((values, rows));
    }
    let (mut steps, mut jumps) = (0, 0);
    for (mark, _) in marks.iter().step_by(marks.len().div_ceil(PLACES_TRIED).max(1)) {
        let onwards = Selection::between(key, Some(Cut::before(0, mark)), None);
        let run =
            session.fetch(&sql.list(&Listing::new(&key_and_rowid, &onwards, Arrangement::Ascending).limit(200))?)?;
        for pair in run.windows(2) {
            steps += 1;
            jumps += usize::from(
                !matches!((pair[0].last(), pair[1].last()), (Some(Value::Int(a)), Some(Value::Int(b))) if a.abs_diff(*b) < 20),
            );
        }
    }
    Ok((jumps * 10 <= steps).then(|| Outline { fields: key.clone(), marks }))
}

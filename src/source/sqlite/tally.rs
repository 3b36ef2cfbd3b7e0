//! Counting a column's values by hashing, which is several times faster than SQLite's sorting GROUP BY.

use std::collections::BTreeMap;
use std::thread;

use foldhash::HashMap;
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::outline::indexed_start;
use super::scan;
use crate::db::sqlite::owned;
use crate::error::{Error, Result};
use crate::model::{Cut, Selection, Value};
use crate::source::sql::{Session, Sql, probe};
use crate::source::{Arrangement, EachValue, Listing};

/// Beyond this, the counts so far are handed on and counting begins again.
const MOST_VALUES: usize = 1 << 15;
const LONGEST_KEPT_TEXT: usize = 256;

/// Statements that together give a listing's values: several ranges of the table, where the whole
/// table would be scanned anyway.
pub(super) fn shares(session: &mut dyn Session, sql: &Sql, listing: &Listing, most: usize) -> Result<Vec<String>> {
    let select = |filter: &Selection| sql.list(&Listing { arrangement: Arrangement::Unsorted, filter, ..*listing });
    let whole = select(listing.filter)?;
    let steps = session.fetch(&format!("EXPLAIN QUERY PLAN {whole}"))?.concat();
    let is_plain_scan = sql.relation.stored && !steps.iter().any(|step| step.to_string().contains(" USING "));
    if most == 1 || !is_plain_scan {
        return Ok(vec![whole]);
    }
    let fields = match &sql.relation.address {
        Some(rowid) => vec![rowid.name.clone()],
        None => indexed_start(session, sql)?.to_vec(),
    };
    if fields.is_empty() {
        return Ok(vec![whole]);
    }
    let marks = probe::outline(session, &sql.unconditional(), &fields)?.marks;
    let starts =
        marks.iter().step_by(marks.len().div_ceil(most).max(1)).skip(1).map(|(values, _)| Some(Cut::before(0, values)));
    let cuts: Vec<Option<Cut>> = [None].into_iter().chain(starts).chain([None]).collect();
    cuts.windows(2)
        .map(|ends| select(&listing.filter.and(Selection::between(&fields, ends[0].clone(), ends[1].clone()))))
        .collect()
}

pub(super) fn count_side_by_side<'a>(
    shares: impl Iterator<Item = (&'a mut Connection, String)>,
    each: EachValue,
) -> Result<()> {
    thread::scope(|scope| {
        let (send, counts) = crossbeam_channel::bounded(MOST_VALUES);
        for (connection, select) in shares {
            let send = send.clone();
            scope.spawn(move || {
                let outcome = count_values(connection, &select, &mut |value, rows| {
                    send.send(Ok((value, rows))).map_err(|_| Error::stopped())
                });
                let _ = outcome.map_err(|error| send.send(Err(error)));
            });
        }
        drop(send);
        counts.into_iter().try_for_each(|count| count.and_then(|(value, rows)| each(value, rows)))
    })
}

fn count_values(connection: &Connection, select: &str, each: EachValue) -> Result<()> {
    let (mut integers, mut texts, mut nulls) = (HashMap::<i64, u64>::default(), HashMap::<Vec<u8>, u64>::default(), 0);
    let hand_on = |integers: &mut HashMap<i64, u64>, texts: &mut HashMap<Vec<u8>, u64>, each: EachValue| {
        integers.drain().try_for_each(|(n, rows)| each(vec![Value::Int(n)], rows))?;
        texts.drain().try_for_each(|(text, rows)| each(vec![Value::from_text(&text)], rows))
    };
    scan::each_row(connection, select, 1, |row| {
        match row.get(0) {
            ValueRef::Null => nulls += 1,
            ValueRef::Integer(n) => *integers.entry(n).or_default() += 1,
            ValueRef::Text(text) if text.len() <= LONGEST_KEPT_TEXT => match texts.get_mut(text) {
                Some(rows) => *rows += 1,
                None => drop(texts.insert(text.to_vec(), 1)),
            },
            other => each(vec![owned(other)], 1)?,
        }
        if integers.len() + texts.len() < MOST_VALUES { Ok(()) } else { hand_on(&mut integers, &mut texts, each) }
    })?;
    hand_on(&mut integers, &mut texts, each)?;
    if nulls > 0 { each(vec![Value::Null], nulls) } else { Ok(()) }
}

/// Counts the values, and has SQLite sort just those. `None` if there are too many for that to pay.
pub(super) fn distinct(session: &mut dyn Session, sql: &Sql, listing: &Listing) -> Result<Option<Vec<(Value, u64)>>> {
    let (mut values, mut rows) = (Vec::new(), Vec::new());
    let counted = session.tally(sql, listing, &mut |value, count| {
        values.push(value);
        rows.push(count);
        if values.len() < MOST_VALUES { Ok(()) } else { Err(Error::stopped()) }
    });
    if values.len() >= MOST_VALUES {
        return Ok(None);
    }
    counted?;
    if values.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let ranks = session.fetch(&sql.rank(listing.fields, &values)?)?.concat();
    let mut by_rank = BTreeMap::new();
    for ((rank, value), rows) in ranks.iter().zip(values.concat()).zip(rows) {
        by_rank.entry(rank.as_count()).or_insert((value, 0)).1 += rows;
    }
    Ok(Some(by_rank.into_values().collect()))
}

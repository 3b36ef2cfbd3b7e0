//! Which order a PostgreSQL table is cheapest to read in, from a few evenly spread pages.

use super::catalog;
use crate::error::Result;
use crate::model::{Selection, Value};
use crate::source::sql::{Session, Sql, probe};
use crate::source::{Arrangement, Listing, Outline};

/// What the planner makes of a statement.
pub(super) struct Explained {
    pub cost: f64,
    rows: f64,
    /// The conditions that an index or a range of pages serves.
    pub seeks: Vec<String>,
}

pub(super) fn explain(session: &mut dyn Session, select: &str) -> Result<Explained> {
    let lines: Vec<String> =
        session.fetch(&format!("EXPLAIN {select}"))?.concat().iter().map(Value::to_string).collect();
    // The first line ends "(cost=0.00..172.5 rows=6001 width=8)".
    let figure = |before: &str| lines.first()?.rsplit_once(before)?.1.split(' ').next()?.parse().ok();
    let seeks = lines
        .iter()
        .map(|line| line.trim().to_owned())
        .filter(|line| line.starts_with("Index Cond") || line.starts_with("TID Cond"));
    Ok(Explained { cost: figure("..").unwrap_or(0.0), rows: figure("rows=").unwrap_or(0.0), seeks: seeks.collect() })
}

/// By the key where that follows the rows' places, and otherwise by page. A range of pages takes
/// those pages of every partition or child.
pub(super) fn outline(session: &mut dyn Session, sql: &Sql) -> Result<Option<Outline>> {
    let Some(address) = &sql.relation.address else {
        let key = &sql.relation.key;
        return (sql.relation.stored && !key.is_empty()).then(|| probe::outline(session, sql, key)).transpose();
    };
    let sizes = format!(
        "{} SELECT pg_relation_size(oid) / current_setting('block_size')::int FROM family",
        catalog::family(&sql.from)
    );
    let pages: Vec<u64> = session.fetch(&sizes)?.concat().iter().map(Value::as_count).collect();
    let (all_pages, most_pages) = (pages.iter().sum::<u64>(), pages.iter().copied().max().unwrap_or(0));
    let rows_per_page = explain(session, &format!("SELECT FROM {}", sql.from))?.rows / all_pages.max(1) as f64;
    let step = all_pages.div_ceil((all_pages / 10_000).clamp(512, 4096)).max(1);
    let mark = |page: u64| {
        let own_pages: u64 = pages.iter().map(|size| size.saturating_sub(page).min(step)).sum();
        (vec![Value::Text(format!("({page},0)"))], own_pages as f64 * rows_per_page)
    };
    let sampled: Vec<u64> = (0..most_pages).step_by(step as usize).collect();
    let by_page = Outline { fields: vec![address.name.clone()], marks: sampled.iter().copied().map(mark).collect() };
    if sql.relation.key.is_empty() || sampled.is_empty() {
        return Ok(Some(by_page));
    }
    let first_rows: Vec<String> = sampled.iter().map(|page| format!("\"({page},1)\"")).collect();
    let condition = Some(format!("ctid = ANY('{{{}}}'::tid[])", first_rows.join(",")));
    let key_and_place = [&sql.relation.key[..], &by_page.fields].concat();
    let sample = Sql { condition, ..sql.clone() }.list(&Listing::new(
        &key_and_place,
        &Selection::EVERYTHING,
        Arrangement::Ascending,
    ))?;
    let mut keys = session.fetch(&sample)?;
    let page_of =
        |key: &mut Vec<Value>| key.pop()?.to_string().strip_prefix('(')?.split(',').next()?.parse::<u64>().ok();
    let places: Vec<u64> = keys.iter_mut().filter_map(page_of).collect();
    let jumps = places.windows(2).filter(|pair| pair[1] != 0 && pair[0].abs_diff(pair[1]) > 2 * step).count();
    // Updates leave a page's first place empty, and with few left the sample says little.
    if jumps * 5 > places.len() || (places.len() as u64) * 2 < all_pages / step || keys.is_empty() {
        return Ok(Some(by_page));
    }
    let rows = all_pages as f64 * rows_per_page / keys.len() as f64;
    Ok(Some(Outline { fields: sql.relation.key.clone(), marks: keys.into_iter().map(|key| (key, rows)).collect() }))
}

//! Checking a loaded table.
//!
//! Its rows don't say which portion they came from, and another engine may sort them otherwise. So
//! both sides are summed up in buckets by their rows' hashes, and only in buckets that differ are
//! the hashes themselves compared.

use std::collections::BTreeMap;
use std::sync::Mutex;

use foldhash::HashMap;

use super::{Audit, Finding, as_written, with_misfits};
use crate::columnar::all_row_hashes;
use crate::error::{Error, Result};
use crate::job::{IfExists, Job};
use crate::model::words::count;
use crate::model::{Column, ColumnType, PortionId, Relation, Selection, Slice, Tally};
use crate::scan::Scan;
use crate::source::{self, Source};

const BUCKETS: usize = 1 << 16;
/// Held in memory at once. More take further rounds.
const MOST_HASHES: u64 = 4_000_000;

fn bucket(hash: u64) -> usize {
    hash as usize % BUCKETS
}

pub(super) fn check(audit: &Audit) -> Result<Vec<Finding>> {
    let Audit { job, state, stop, .. } = *audit;
    if !state.is_complete()? {
        return Err(Error::permanent("a table can only be verified once it is loaded").help("resume the job first"));
    }
    let name = job.target.table.clone().unwrap_or_default();
    let target =
        source::open(&Job::new(&job.target.to, &name, ""), 1, stop).map_err(|error| error.within("the target"))?;
    let holds_others = job.target.if_exists == IfExists::Append;
    let (rows, loaded) = (target.reader(false, stop)?.count(&Selection::EVERYTHING)?, state.progress()?.rows);
    let mut findings = Vec::new();
    if rows < loaded || rows > loaded && !holds_others {
        findings.push(Finding::new(
            None,
            &name,
            format!("it has {}, and was loaded with {loaded}", count(rows, "row")),
        ));
    }
    if let Some(source) = audit.source {
        let (missing, extra) = Sides::new(audit, source, &*target)?.compare()?;
        for (portion, rows) in missing {
            findings.push(Finding::new(
                Some(portion),
                state.portion(portion)?.label,
                format!("the table lacks {} of the source", count(rows, "row")),
            ));
        }
        findings.extend(
            (extra > 0 && !holds_others)
                .then(|| Finding::new(None, &name, format!("it has {} that the source lacks", count(extra, "row")))),
        );
    }
    Ok(findings)
}

/// The source and the table, read as the same types.
struct Sides<'a> {
    audit: &'a Audit<'a>,
    source: (&'a dyn Source, Scan),
    target: (&'a dyn Source, Scan),
}

impl<'a> Sides<'a> {
    fn new(audit: &'a Audit, source: &'a dyn Source, target: &'a dyn Source) -> Result<Self> {
        let is_own_engine = audit.plan.relation.engine == target.relation().engine;
        let pairs = audit.plan.columns.iter().map(|column| comparable(column, target.relation(), is_own_engine));
        let (own, loaded): (Vec<Column>, Vec<Column>) = pairs.collect::<Result<_>>()?;
        let everything = Scan { columns: loaded, selection: Selection::EVERYTHING, ..audit.scan() };
        Ok(Self { audit, source: (source, Scan { columns: own, ..audit.scan() }), target: (target, everything) })
    }

    /// The rows of each portion that the table lacks, and the table's rows that no portion has.
    fn compare(&self) -> Result<(BTreeMap<PortionId, u64>, u64)> {
        let (mut theirs, mut ours) = (vec![Tally::default(); BUCKETS], vec![Tally::default(); BUCKETS]);
        self.each_of_target(&mut |hash| theirs[bucket(hash)] += Tally::of_row(hash))?;
        self.each_of_source(|_, hash| ours[bucket(hash)] += Tally::of_row(hash))?;
        let mut differing = (0..BUCKETS).filter(|&bucket| theirs[bucket] != ours[bucket]).peekable();
        let (mut missing, mut extra) = (BTreeMap::new(), 0);
        while differing.peek().is_some() {
            let (mut is_open, mut room) = (vec![false; BUCKETS], MOST_HASHES);
            while let Some(bucket) = differing.next_if(|_| room > 0) {
                (is_open[bucket], room) = (true, room.saturating_sub(theirs[bucket].rows));
            }
            let mut unmatched = HashMap::<u64, u64>::default();
            self.each_of_target(&mut |hash| {
                if is_open[bucket(hash)] {
                    *unmatched.entry(hash).or_default() += 1;
                }
            })?;
            self.each_of_source(|portion, hash| match unmatched.get_mut(&hash) {
                Some(left @ 1..) => *left -= 1,
                _ if is_open[bucket(hash)] => *missing.entry(portion).or_default() += 1,
                _ => {}
            })?;
            extra += unmatched.values().sum::<u64>();
        }
        Ok((missing, extra))
    }

    fn each_of_target(&self, each: &mut dyn FnMut(u64)) -> Result<()> {
        let (target, scan) = &self.target;
        scan.run(&mut *target.reader(false, self.audit.stop)?, &[Vec::<Slice>::new()], &mut |routed| {
            with_misfits(all_row_hashes(&routed.rows), &routed).into_iter().for_each(&mut *each);
            Ok(())
        })
    }

    fn each_of_source(&self, each: impl FnMut(PortionId, u64) + Send) -> Result<()> {
        let ((source, scan), &Audit { job, plan, .. }, each) = (&self.source, self.audit, Mutex::new(each));
        self.audit.each_bundle(
            *source,
            |reader, portions| {
                scan.run_portions(reader, plan, portions, &mut |routed| {
                    let hashes = as_written(job, all_row_hashes(&routed.rows), &routed);
                    let mut each = each.lock().expect("counting does not panic");
                    hashes.into_iter().enumerate().for_each(|(row, hash)| {
                        routed.place(row).into_iter().for_each(|place| each(portions[place].id, hash))
                    });
                    Ok(())
                })
            },
            |_, ()| Ok(()),
        )
    }
}

/// A column as the source is to give it, and as the table is.
fn comparable(column: &Column, table: &Relation, is_own_engine: bool) -> Result<(Column, Column)> {
    use ColumnType::*;
    let mut loaded = Column::of(table.find(&column.field.name)?.clone());
    let mut own = column.clone();
    match (column.kind(), loaded.field.kind) {
        (Any, _) => loaded.field.kind = Any,
        (Instant, Timestamp) => {}
        (Text, kind) if kind == Text || is_own_engine && column.as_text => loaded.as_text = column.as_text,
        (kind, _) if loaded.field.untyped => loaded.cast = Some(kind),
        (kind, wanted) if kind != wanted => (own.cast, own.as_text) = (Some(wanted), false),
        _ => {}
    }
    Ok((own, loaded))
}

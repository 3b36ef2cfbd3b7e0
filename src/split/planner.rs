//! What a split has to work with, and where it leaves what it learns.

use std::fs;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, IoContext, Result};
use crate::model::{Plan, Relation, Selection, Slice};
use crate::scan::Scan;
use crate::source::{Arrangement, Listing, Reader};
use crate::stop::Stop;

pub(super) struct Planner<'a> {
    pub reader: &'a mut dyn Reader,
    pub stop: &'a Stop,
    pub plan: Plan,
    /// What to tell the user once.
    pub remarks: Vec<String>,
}

impl Planner<'_> {
    pub fn relation(&self) -> &Relation {
        &self.plan.relation
    }

    /// The selected rows in each of one split's slices, from one statement.
    pub fn count_each(&mut self, slices: &[Slice]) -> Result<Vec<u64>> {
        if self.relation().by_request {
            return slices.iter().map(|slice| self.count_by_listing(slice)).collect();
        }
        if slices.len() == 1 {
            return Ok(vec![self.reader.count(&self.plan.selection.and(Selection::within(slices)))?]);
        }
        let portions: Vec<&[Slice]> = slices.chunks(1).collect();
        let (scan, mut rows) =
            (Scan { order: Vec::new(), ..Scan::new(&self.plan, Vec::new(), 1 << 20) }, vec![0; slices.len()]);
        scan.run(self.reader, &portions, &mut |routed| {
            (0..routed.rows.num_rows()).filter_map(|row| routed.place(row)).for_each(|place| rows[place] += 1);
            Ok(())
        })?;
        Ok(rows)
    }

    /// A variable's values can be listed without running the query.
    fn count_by_listing(&mut self, slice: &Slice) -> Result<u64> {
        let (filter, mut rows) = (self.plan.selection.and(Selection::Within(slice.clone())), 0);
        self.reader.list(&Listing::new(&slice.fields[..1], &filter, Arrangement::Tallied), &mut |_, own| {
            rows += own;
            Ok(())
        })?;
        Ok(rows)
    }

    pub fn remember_file(&mut self, path: &Path) -> Result<()> {
        self.plan.files.push((path.to_owned(), xxh3_64(&fs::read(path).doing("read", path)?)));
        Ok(())
    }
}

/// Refuses to go on as if nothing had happened when a split's file has changed. It may have gone.
pub(crate) fn check_files(plan: &Plan) -> Result<()> {
    match plan.files.iter().find(|(path, hash)| fs::read(path).is_ok_and(|bytes| xxh3_64(&bytes) != *hash)) {
        None => Ok(()),
        Some((path, _)) => Err(Error::usage(format!("{} has changed since the job was planned", path.display()))
            .help("`apportion resume` goes on with the stored plan; --restart discards the output and plans again")),
    }
}

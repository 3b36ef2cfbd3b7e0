//! What a sink may ask of the state.

use std::ops::RangeInclusive;

use rusqlite::OptionalExtension;

use super::State;
use crate::error::Result;
use crate::model::{Checksum, Package, PortionId};
use crate::sink::Records;

impl Records for State {
    fn portion_name(&self, portion: PortionId) -> Result<Option<String>> {
        self.read(|db| {
            Ok(db
                .prepare_cached("SELECT name FROM portion WHERE id = ?")?
                .query_row([portion], |row| row.get(0))
                .optional()?)
        })
    }

    fn has_package(&self, portion: PortionId, number: u32) -> Result<bool> {
        self.read(|db| {
            Ok(db
                .prepare_cached("SELECT 1 FROM package WHERE portion_id = ? AND number = ?")?
                .exists((portion, number))?)
        })
    }

    fn package_numbers(&self) -> Result<Vec<(PortionId, u32)>> {
        self.rows("SELECT portion_id, number FROM package ORDER BY 1, 2", [], |pair| pair)
    }

    fn each_package(&self, each: &mut dyn FnMut(Package) -> Result<()>) -> Result<()> {
        self.each_package_of(1..=PortionId::MAX, each)
    }
}

impl State {
    pub fn packages_of(&self, portion: PortionId) -> Result<Vec<Package>> {
        let mut packages = Vec::new();
        self.each_package_of(portion..=portion, &mut |package| {
            packages.push(package);
            Ok(())
        })?;
        Ok(packages)
    }

    fn each_package_of(
        &self,
        portions: RangeInclusive<PortionId>,
        each: &mut dyn FnMut(Package) -> Result<()>,
    ) -> Result<()> {
        // Not through `read`, which would blame this file for the errors of `each` too.
        let own = |error: rusqlite::Error| self.blame(error.into());
        let select = "SELECT portion_id, number, path, rows, bytes, hash, checksum FROM package
                      WHERE portion_id BETWEEN ? AND ? ORDER BY portion_id, number";
        let mut select = self.connection.prepare_cached(select).map_err(own)?;
        let mut found = select.query(portions.into_inner()).map_err(own)?;
        while let Some(row) = found.next().map_err(own)? {
            let (portion, number, path, rows, bytes, hash, checksum): (_, _, _, _, _, _, i64) =
                row.try_into().map_err(own)?;
            each(Package { portion, number, path, rows, bytes, hash, checksum: Checksum(checksum as u64) })?;
        }
        Ok(())
    }
}

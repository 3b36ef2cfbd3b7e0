//! What a sink may ask of the state.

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

    fn each_package(&self, each: &mut dyn FnMut(Package) -> Result<()>) -> Result<()> {
        let select =
            "SELECT portion_id, number, path, rows, bytes, hash, checksum FROM package ORDER BY portion_id, number";
        let mut select = self.connection.prepare(select)?;
        let mut found = select.raw_query();
        while let Some(row) = found.next()? {
            let (portion, number, path, rows, bytes, hash, checksum): (_, _, _, _, _, _, i64) = row.try_into()?;
            each(Package { portion, number, path, rows, bytes, hash, checksum: Checksum(checksum as u64) })?;
        }
        Ok(())
    }
}

//! Storing the plan, and reading it back.

use rusqlite::params;

use super::{State, blob};
use crate::error::{Error, Result};
use crate::hook;
use crate::model::words::{one_line, shortened};
use crate::model::{Plan, Portion, PortionId, SubPortion};

impl State {
    /// Stores the plan and its portions, each with its filter's text, whole or not at all.
    pub fn store_plan(&self, plan: &Plan, portions: impl Iterator<Item = Result<(Portion, String)>>) -> Result<()> {
        const LONGEST_FILTER: usize = 2000;
        self.transaction(|db| {
            let mut insert = db.prepare(
                "INSERT INTO portion (id, label, filter, name, estimated_rows, selection) VALUES (?, ?, ?, ?, ?, ?)",
            )?;
            for portion in portions {
                let (Portion { id, label, name, slices, estimated_rows, subs, .. }, filter) = portion?;
                self.insert_subs(id, &subs)?;
                insert.execute(params![
                    id,
                    one_line(&label),
                    shortened(&filter, LONGEST_FILTER),
                    name,
                    estimated_rows,
                    blob::encode(&slices)?
                ])?;
            }
            db.execute("UPDATE job SET plan = ?, selection = ?", (to_json(plan)?, blob::encode(&plan.selection)?))?;
            hook::reach("plan-store")
        })
    }

    /// Stores a plan whose columns have changed.
    pub fn revise_schema(&self, plan: &Plan) -> Result<()> {
        let revise = "UPDATE job SET plan = ?, schema_version = schema_version + 1";
        self.transaction(|db| Ok(db.execute(revise, [to_json(plan)?]).map(drop)?))
    }

    pub fn is_planned(&self) -> Result<bool> {
        self.one("SELECT plan IS NOT NULL FROM job")
    }

    pub fn plan(&self) -> Result<Option<Plan>> {
        self.read(|db| {
            let (plan, selection): (Option<String>, Option<Vec<u8>>) =
                db.query_row("SELECT plan, selection FROM job", [], |row| row.try_into())?;
            let Some(plan) = plan else { return Ok(None) };
            let plan = serde_json::from_str(&plan).map_err(|_| blob::damaged())?;
            Ok(Some(Plan { selection: blob::decode(&selection.unwrap_or_default())?, ..plan }))
        })
    }

    /// A portion without its sub-portions.
    pub fn portion(&self, id: PortionId) -> Result<Portion> {
        const SELECT: &str = "
            SELECT label, name, estimated_rows, selection, (SELECT count(*) FROM package WHERE portion_id = id)
            FROM portion WHERE id = ?";
        self.read(|db| {
            let (label, name, estimated_rows, slices, packages): (_, _, _, Vec<u8>, _) =
                db.prepare_cached(SELECT)?.query_row([id], |row| row.try_into())?;
            Ok(Portion { id, label, name, slices: blob::decode(&slices)?, estimated_rows, subs: Vec::new(), packages })
        })
    }

    /// A portion with the sub-portions that it is requested by, if there are such.
    pub fn portion_to_read(&self, plan: &Plan, id: PortionId, only_pending: bool) -> Result<Portion> {
        let subs = if plan.requested_fields.is_empty() { Vec::new() } else { self.sub_portions(id, only_pending)? };
        Ok(Portion { subs, ..self.portion(id)? })
    }

    pub fn sub_portions(&self, id: PortionId, only_pending: bool) -> Result<Vec<SubPortion>> {
        const SELECT: &str = "
            SELECT number, label, selection FROM sub_portion
            WHERE portion_id = ? AND (status = 'pending' OR NOT ?) ORDER BY number";
        let sub = |row: &rusqlite::Row| -> Result<SubPortion> {
            let (number, label, slices): (_, _, Vec<u8>) = row.try_into()?;
            Ok(SubPortion { number, label, slices: blob::decode(&slices)? })
        };
        self.read(|db| db.prepare_cached(SELECT)?.query_and_then((id, only_pending), sub)?.collect())
    }

    /// How many requests the plan takes if each sub-portion is one.
    pub fn requests(&self) -> Result<u64> {
        self.one("SELECT count(*) FROM portion LEFT JOIN sub_portion ON portion_id = id")
    }

    /// Gives a portion more to do, and keeps what it has done.
    pub fn extend_portion(&self, id: PortionId, subs: &[SubPortion]) -> Result<()> {
        self.transaction(|db| {
            self.insert_subs(id, subs)?;
            Ok(db
                .execute(
                    "UPDATE portion SET status = 'pending', finished_at = NULL WHERE id = ? AND ?",
                    (id, !subs.is_empty()),
                )
                .map(drop)?)
        })
    }

    fn insert_subs(&self, id: PortionId, subs: &[SubPortion]) -> Result<()> {
        subs.iter().try_for_each(|sub| {
            self.execute(
                "INSERT INTO sub_portion (portion_id, number, label, selection) VALUES (?, ?, ?, ?)",
                (id, sub.number, one_line(&sub.label), blob::encode(&sub.slices)?),
            )
        })
    }
}

fn to_json(plan: &Plan) -> Result<String> {
    serde_json::to_string(plan).map_err(Error::permanent)
}

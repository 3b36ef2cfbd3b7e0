//! Storing the plan, and reading it back.

use rusqlite::params;

use super::{State, blob};
use crate::error::{Error, Result};
use crate::hook;
use crate::model::words::shortened;
use crate::model::{Plan, Portion, PortionId};

impl State {
    /// Stores the plan and its portions, each with its filter's text, whole or not at all.
    pub fn store_plan(&self, plan: &Plan, portions: impl Iterator<Item = Result<(Portion, String)>>) -> Result<()> {
        const LONGEST_FILTER: usize = 2000;
        self.transaction(|db| {
            let mut insert = db.prepare(
                "INSERT INTO portion (id, label, filter, name, estimated_rows, selection) VALUES (?, ?, ?, ?, ?, ?)",
            )?;
            for portion in portions {
                let (Portion { id, label, name, slices, estimated_rows }, filter) = portion?;
                insert.execute(params![
                    id,
                    label,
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

    pub fn portion(&self, id: PortionId) -> Result<Portion> {
        self.read(|db| {
            let mut select =
                db.prepare_cached("SELECT label, name, estimated_rows, selection FROM portion WHERE id = ?")?;
            let (label, name, estimated_rows, slices): (_, _, _, Vec<u8>) =
                select.query_row([id], |row| row.try_into())?;
            Ok(Portion { id, label, name, slices: blob::decode(&slices)?, estimated_rows })
        })
    }
}

fn to_json(plan: &Plan) -> Result<String> {
    serde_json::to_string(plan).map_err(Error::permanent)
}

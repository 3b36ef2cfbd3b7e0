//! The product's own table in the target, `_apportion_ledger`.
//!
//! A row with a portion above 0 stands for a package, and commits with its rows. Portion 0 holds a
//! job's phase, or, under a hash of a table's name, the job that has claimed the table.

use chrono::Utc;
use xxhash_rust::xxh3::xxh3_128;

use super::database::{Database, Name};
use crate::error::{Error, Result};
use crate::model::{Checksum, Delivery, Package, PortionId, Snapshot, Value};

const TABLE: &str = "_apportion_ledger";
const COLUMNS: &str = "job VARCHAR(36) NOT NULL, portion_id INTEGER NOT NULL, package INTEGER NOT NULL, \
    table_name VARCHAR(255) NOT NULL, note VARCHAR(36), row_count BIGINT, bytes BIGINT, checksum BIGINT, \
    snapshot BIGINT, sub_portion BIGINT, nulled_misfits BIGINT, PRIMARY KEY (job, portion_id, package)";
/// The codes of a duplicate key in PostgreSQL, MySQL and SQLite.
const DUPLICATE: [&str; 3] = ["23505", "1062", "constraint"];

/// The code of the error for a package that an earlier attempt has committed after all.
pub(crate) const ALREADY_COMMITTED: &str = "already committed";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Loading,
    Swapping,
    Complete,
}

pub(super) struct Ledger {
    name: Name,
    /// These four are SQL.
    sql: String,
    job: String,
    claim: String,
    table: String,
}

impl Ledger {
    pub fn new(db: &dyn Database, table: &Name, uuid: &str) -> Self {
        let (name, claim) = (table.sibling(TABLE), format!("{:032x}", xxh3_128(table.name.to_lowercase().as_bytes())));
        Self {
            sql: name.sql(db.dialect()),
            name,
            job: db.text(uuid),
            claim: db.text(&claim),
            table: db.text(&table.name),
        }
    }

    pub fn exists(&self, db: &mut dyn Database) -> Result<bool> {
        Ok(db.look_up(&self.name)?.is_some())
    }

    /// A user who may not create tables can still append, once the ledger has been made for them.
    pub fn create(&self, db: &mut dyn Database) -> Result<()> {
        if self.exists(db)? {
            Ok(())
        } else {
            db.execute(&format!("CREATE TABLE IF NOT EXISTS {} ({COLUMNS}){}", self.sql, db.table_options()))
        }
    }

    pub fn check_unclaimed(&self, db: &mut dyn Database) -> Result<()> {
        let owner = if self.exists(db)? { self.note(db, &self.claim)? } else { None };
        if owner.is_some_and(|owner| db.text(&owner) != self.job) { Err(self.claimed()) } else { Ok(()) }
    }

    pub fn claim(&self, db: &mut dyn Database) -> Result<()> {
        self.check_unclaimed(db)?;
        match self.note(db, &self.claim)? {
            Some(_) => Ok(()),
            None => self
                .insert(db, &self.claim, 0, 0, &self.job)
                .map_err(|error| if is_duplicate(&error) { self.claimed() } else { error }),
        }
    }

    /// Comes with each transaction of rows, so that the next run can wait for it.
    pub fn hold_claim(&self, db: &mut dyn Database) -> Result<()> {
        db.share_lock().map_or(Ok(()), |lock| self.lock_claim(db, lock))
    }

    /// Waits for the transactions that a killed process has left in flight.
    pub fn await_writers(&self, db: &mut dyn Database) -> Result<()> {
        db.share_lock().map_or(Ok(()), |_| self.lock_claim(db, "FOR UPDATE"))
    }

    fn lock_claim(&self, db: &mut dyn Database, lock: &str) -> Result<()> {
        let claim = format!("job = {} AND portion_id = 0 AND package = 0 AND note = {}", self.claim, self.job);
        db.fetch(&format!("SELECT 1 FROM {} WHERE {claim} {lock}", self.sql)).map(drop)
    }

    pub fn release(&self, db: &mut dyn Database) -> Result<()> {
        db.execute(&format!("DELETE FROM {} WHERE job = {} AND note = {}", self.sql, self.claim, self.job))
    }

    fn claimed(&self) -> Error {
        Error::usage(format!("another job that is not finished is loading table {}", self.table)).help(format!(
            "finish that job; or, if its state file is gone: DELETE FROM {} WHERE job = {}",
            self.sql, self.claim
        ))
    }

    /// None before the job has begun, or if its entries have been removed.
    pub fn phase(&self, db: &mut dyn Database) -> Result<Option<Phase>> {
        Ok(self.note(db, &self.job)?.map(|note| match note.as_str() {
            "swapping" => Phase::Swapping,
            "complete" => Phase::Complete,
            _ => Phase::Loading,
        }))
    }

    pub fn set_phase(&self, db: &mut dyn Database, phase: Phase) -> Result<()> {
        let note = db.text(match phase {
            Phase::Loading => "loading",
            Phase::Swapping => "swapping",
            Phase::Complete => "complete",
        });
        match self.note(db, &self.job)? {
            None => self.insert(db, &self.job, 0, 0, &note),
            Some(_) => db.execute(&format!(
                "UPDATE {} SET note = {note} WHERE job = {} AND portion_id = 0 AND package = 0",
                self.sql, self.job
            )),
        }
    }

    /// Goes before the package's rows. It waits for a commit that is still in flight, and then fails.
    pub fn open_package(&self, db: &mut dyn Database, portion: PortionId, number: u32) -> Result<()> {
        self.insert(db, &self.job, portion, number, "NULL")
            .map_err(|error| if is_duplicate(&error) { error.with_code(ALREADY_COMMITTED) } else { error })
    }

    /// Writes down all that the state would, in case this process never tells it.
    pub fn record(&self, db: &mut dyn Database, delivery: &Delivery) -> Result<()> {
        for (place, package) in delivery.packages.iter().enumerate() {
            // Each but the last is as a checkpoint that holds no sub-portion.
            let is_last = place + 1 == delivery.packages.len();
            let (through, nulled) = if is_last { (delivery.through, delivery.nulled_misfits) } else { (Some(0), 0) };
            let through = through.map_or("NULL".to_owned(), |through| through.to_string());
            db.execute(&format!(
                "UPDATE {} SET row_count = {}, bytes = {}, checksum = {}, snapshot = {}, sub_portion = {through}, nulled_misfits = {nulled} \
                 WHERE job = {} AND portion_id = {} AND package = {}",
                self.sql, package.rows, package.bytes, package.checksum.0 as i64, delivery.snapshot.0, self.job, package.portion, package.number
            ))?;
        }
        Ok(())
    }

    /// One for each committed package, in plan order.
    pub fn deliveries(&self, db: &mut dyn Database, table: &str) -> Result<Vec<Delivery>> {
        let rows = db.fetch(&format!(
            "SELECT portion_id, package, row_count, bytes, checksum, snapshot, sub_portion, nulled_misfits FROM {} \
             WHERE job = {} AND portion_id > 0 ORDER BY portion_id, package",
            self.sql, self.job
        ))?;
        let delivery = |row: Vec<Value>| {
            let number = |place: usize| if let Value::Int(n) = row[place] { Some(n) } else { None };
            let [portion, package, rows, bytes, checksum, snapshot, _, nulled] =
                std::array::from_fn(|place| number(place).unwrap_or(0));
            let (portion, checksum) = (portion as PortionId, Checksum(checksum as u64));
            let package = Package {
                portion,
                number: package as u32,
                path: table.to_owned(),
                rows: rows as u64,
                bytes: bytes as u64,
                hash: String::new(),
                checksum,
            };
            let through = number(6).map(|through| through as u32);
            Delivery {
                portion,
                packages: vec![package],
                through,
                snapshot: Snapshot(snapshot),
                nulled_misfits: nulled as u64,
                at: Utc::now(),
            }
        };
        Ok(rows.into_iter().map(delivery).collect())
    }

    pub fn forget_packages(&self, db: &mut dyn Database) -> Result<()> {
        db.execute(&format!("DELETE FROM {} WHERE job = {} AND portion_id > 0", self.sql, self.job))
    }

    pub fn forget_job(&self, db: &mut dyn Database) -> Result<()> {
        db.execute(&format!("DELETE FROM {} WHERE job = {}", self.sql, self.job))
    }

    fn note(&self, db: &mut dyn Database, job: &str) -> Result<Option<String>> {
        Ok(db.texts(&format!("SELECT note FROM {} WHERE job = {job} AND portion_id = 0", self.sql))?.pop())
    }

    fn insert(&self, db: &mut dyn Database, job: &str, portion: PortionId, package: u32, note: &str) -> Result<()> {
        db.execute(&format!(
            "INSERT INTO {} (job, portion_id, package, table_name, note) VALUES ({job}, {portion}, {package}, {}, {note})",
            self.sql, self.table
        ))
    }
}

fn is_duplicate(error: &Error) -> bool {
    error.code().is_some_and(|code| DUPLICATE.contains(&code))
}

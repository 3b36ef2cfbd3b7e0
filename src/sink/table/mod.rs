//! A database table as a sink.
//!
//! Rows commit together with their entry in the [`ledger`], which therefore outranks the state file.
//! Unless the job appends, they go into a staging table, which takes the table's name at the end.

mod database;
mod fit;
mod layout;
mod ledger;
mod limit;
mod loader;
mod mysql;
mod postgres;
mod sqlite;
mod writer;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use self::database::{Database, Name, Swap};
pub(crate) use self::ledger::ALREADY_COMMITTED;
use self::ledger::{Ledger, Phase};
use super::{Records, Sink, Undone, Writer};
use crate::db;
use crate::error::{Error, ErrorKind, Result};
use crate::hook;
use crate::job::{self, Address, IfExists, Job};
use crate::model::{Brand, Delivery, Package, Plan, Relation};
use crate::stop::Stop;

/// How the names of the ledger and the staging tables begin.
const OWN_PREFIX: &str = "_apportion_";

pub(crate) struct Table {
    /// Until it is, the target is only looked at.
    is_begun: AtomicBool,
    job: Job,
    uuid: String,
    stop: Stop,
}

/// A connection, and what it finds in the target.
struct Visit {
    db: Box<dyn Database>,
    table: Name,
    existing: Option<Relation>,
    staging: Name,
    ledger: Ledger,
}

impl Table {
    pub fn new(job: &Job, uuid: &str, stop: &Stop) -> Self {
        Self { is_begun: AtomicBool::new(false), job: job.clone(), uuid: uuid.to_owned(), stop: stop.clone() }
    }

    fn mode(&self) -> IfExists {
        self.job.target.if_exists
    }

    fn connect(&self, stop: &Stop) -> Result<Box<dyn Database>> {
        let location = job::locate(&self.job.target.to)?;
        match Address::parse(&location)?.map(|url| db::server(url, self.job.run.stall_timeout())).transpose()? {
            Some((Brand::Postgres, login)) => postgres::connect(&login, stop),
            Some((_, login)) => mysql::connect(&login, stop),
            None => sqlite::connect(
                Path::new(location.strip_prefix("sqlite:").unwrap_or(&location)),
                self.is_begun.load(Ordering::Relaxed),
                stop,
            ),
        }
    }

    /// Every step connects anew, so that none minds a restart of the server since the last.
    fn visit(&self, stop: &Stop) -> Result<Visit> {
        let mut db = self.connect(stop).map_err(|error| error.within("the target"))?;
        let wanted = self.job.target.table.as_deref().unwrap_or_default();
        let existing = db.find(wanted)?;
        let table = existing.as_ref().map_or_else(|| db.new_name(wanted), |relation| Ok(Name::of(relation)))?;
        let staging = table.sibling(&format!("{OWN_PREFIX}{}", self.uuid.replace('-', "")));
        let ledger = Ledger::new(&*db, &table, &self.uuid);
        Ok(Visit { db, table, existing, staging, ledger })
    }

    /// Refuses a target that the job can't end in.
    fn check_table(&self, visit: &mut Visit, plan: &Plan) -> Result<()> {
        let name = &visit.table.name;
        match (&visit.existing, self.mode()) {
            _ if name.to_lowercase().starts_with(OWN_PREFIX) => {
                Err(Error::usage(format!("apportion keeps names like {name:?} for itself")).help("choose another"))
            }
            (None, _) => layout::definitions(&mut *visit.db, plan, &self.job).map(drop),
            (Some(_), IfExists::Fail) => Err(Error::usage(format!("the target already has a table {name:?}"))
                .help("add --if-exists append or replace, or choose another name")),
            (Some(existing), _) if !existing.stored => {
                Err(Error::usage(format!("the target's {} is not a table of its own", existing.title))
                    .help("load into a table"))
            }
            (Some(existing), IfExists::Append) => {
                visit.db.check_appendable(&visit.table)?;
                layout::matching_fields(&mut *visit.db, plan, existing).map(drop)
            }
            (Some(_), IfExists::Replace) => {
                layout::check_replaceable(&mut *visit.db, &visit.table, plan)?;
                layout::definitions(&mut *visit.db, plan, &self.job).map(drop)
            }
        }
    }

    fn swap(&self, visit: &mut Visit, plan: &Plan) -> Result<()> {
        self.check_table(visit, plan)?;
        let Visit { db, table, staging, existing, ledger } = visit;
        ledger.set_phase(&mut **db, Phase::Swapping)?;
        hook::reach("before-swap")?;
        let key = &layout::Key::of(plan, &self.job);
        let Err(error) = db.swap(&Swap { staging, table, old: existing.as_ref(), key }) else {
            return hook::reach("swapped");
        };
        if error.kind() == ErrorKind::Permanent {
            // Otherwise, whoever cleared the staging table away would make it look swapped.
            *visit = self.visit(&self.stop)?;
            if visit.has_staging()? {
                visit.ledger.set_phase(&mut *visit.db, Phase::Loading)?;
            }
        }
        Err(error.within(format!("the loaded rows can't become table {:?}", visit.table.name)))
    }

    fn in_users_table(&self, what: &str, help: &str) -> Error {
        let name = self.job.target.table.as_deref().unwrap_or_default();
        Error::permanent(format!(
            "{what} would have to take rows out of table {name:?}, and apportion never deletes from your tables"
        ))
        .help(help)
    }
}

impl Visit {
    fn has_staging(&mut self) -> Result<bool> {
        Ok(self.db.look_up(&self.staging)?.is_some())
    }

    /// Whether the staging table has become the user's.
    fn is_swapped(&mut self) -> Result<bool> {
        Ok(match self.ledger.phase(&mut *self.db)? {
            Some(Phase::Complete) => true,
            // MySQL's RENAME commits by itself, so a kill can come between it and the ledger.
            Some(Phase::Swapping) => !self.has_staging()?,
            Some(Phase::Loading) | None => false,
        })
    }

    /// The table goes first: entries without it are forgotten on the next start, but rows without
    /// entries would be loaded again.
    fn drop_staging(&mut self) -> Result<()> {
        self.ledger.set_phase(&mut *self.db, Phase::Loading)?;
        self.db.execute(&format!("DROP TABLE IF EXISTS {}", self.staging.sql(self.db.dialect())))?;
        hook::reach("staging-dropped")?;
        self.ledger.forget_packages(&mut *self.db)
    }
}

impl Sink for Table {
    fn check(&self, plan: &Plan) -> Result<()> {
        let mut visit = self.visit(&self.stop)?;
        layout::check_apart(&mut *visit.db, &visit.table, plan, &self.job)?;
        visit.ledger.check_unclaimed(&mut *visit.db)?;
        self.check_table(&mut visit, plan)
    }

    fn check_recorded(&self) -> Result<()> {
        let Visit { mut db, table, existing, ledger, .. } = self.visit(&self.stop)?;
        let has_users_rows = self.mode() == IfExists::Append && existing.is_some();
        if has_users_rows && (!ledger.exists(&mut *db)? || ledger.phase(&mut *db)?.is_none()) {
            return Err(Error::permanent(format!(
                "the target's ledger no longer knows this job, so going on could double rows of table {:?}",
                table.name
            ))
            .help("take the job's rows out of the table yourself, then begin again with --restart"));
        }
        Ok(())
    }

    fn begin(&self, plan: &Plan, keys_may_repeat: bool) -> Result<bool> {
        self.is_begun.store(true, Ordering::Relaxed);
        let mut visit = self.visit(&self.stop)?;
        if visit.ledger.create(&mut *visit.db).is_err() {
            // Another job may have been making it at the same moment.
            visit = self.visit(&self.stop)?;
            visit.ledger.create(&mut *visit.db)?;
        }
        if visit.is_swapped()? {
            return Ok(false);
        }
        visit.ledger.claim(&mut *visit.db)?;
        visit.ledger.await_writers(&mut *visit.db)?;
        match visit.ledger.phase(&mut *visit.db)? {
            Some(Phase::Loading) => {}
            // A killed process's swap may still be in flight, and no second staging table must follow it.
            Some(_) => return visit.has_staging(),
            // Rows that the ledger has forgotten would be loaded again.
            None => {
                if visit.has_staging()? {
                    visit.db.execute(&format!("DROP TABLE {}", visit.staging.sql(visit.db.dialect())))?;
                }
                visit.ledger.set_phase(&mut *visit.db, Phase::Loading)?;
            }
        }
        let is_ready = if self.mode() == IfExists::Append { visit.existing.is_some() } else { visit.has_staging()? };
        if !is_ready {
            visit.ledger.forget_packages(&mut *visit.db)?;
            // What is appended can't be redone, so a repeated key is better refused at once.
            let (filled, key_now) = if self.mode() == IfExists::Append {
                (&visit.table, true)
            } else {
                (&visit.staging, visit.db.wants_key_early() && !keys_may_repeat)
            };
            layout::create(&mut *visit.db, filled, plan, &self.job, key_now)?;
            if self.mode() != IfExists::Append {
                visit.db.suspend_upkeep(&visit.staging)?;
            }
            hook::reach("staging-created")?;
        }
        Ok(true)
    }

    fn writer(&self, plan: &Plan, _memory: usize, stop: &Stop) -> Result<Box<dyn Writer>> {
        let Visit { mut db, table, staging, ledger, .. } = self.visit(stop)?;
        let filled = if self.mode() == IfExists::Append { table.clone() } else { staging };
        let relation = db
            .look_up(&filled)?
            .ok_or_else(|| Error::permanent(format!("table {:?} has gone from the target", filled.name)))?;
        let fields = layout::matching_fields(&mut *db, plan, &relation)?;
        Ok(Box::new(writer::TableWriter::new(db, ledger, &filled, &table.name, fields, plan)))
    }

    fn most_writers(&self) -> usize {
        if self.job.target.is_sqlite_table() { 1 } else { usize::MAX }
    }

    fn publish(&self, _: &[&Package]) -> Result<()> {
        Ok(())
    }

    fn ledger(&self) -> Result<Option<Vec<Delivery>>> {
        let mut visit = self.visit(&self.stop)?;
        visit.ledger.deliveries(&mut *visit.db, &visit.table.name).map(Some)
    }

    fn holds_types(&self) -> bool {
        self.mode() != IfExists::Append
    }

    fn undo(&self) -> Result<Undone> {
        let mut visit = self.visit(&self.stop)?;
        if self.mode() == IfExists::Append || visit.is_swapped()? {
            return Err(self.in_users_table(
                "the source has changed, and extracting portions again",
                "load into a new table, or accept what is there and go on with --assume-unchanged",
            ));
        }
        visit.drop_staging().map(|()| Undone::Everything)
    }

    fn sweep(&self, _: &dyn Records) -> Result<()> {
        Ok(())
    }

    fn seal(&self, _: &str, plan: &Plan, _: &dyn Records) -> Result<()> {
        let mut visit = self.visit(&self.stop)?;
        if self.mode() != IfExists::Append && !visit.is_swapped()? {
            self.swap(&mut visit, plan)?;
        }
        visit.db.tidy_up(&visit.staging)?;
        visit.ledger.set_phase(&mut *visit.db, Phase::Complete)?;
        visit.ledger.release(&mut *visit.db)
    }

    fn is_sealed(&self) -> bool {
        true
    }

    fn abandon(&self, successor: &Job) -> Result<()> {
        let mut visit = self.visit(&self.stop)?;
        if !visit.ledger.exists(&mut *visit.db)? {
            return Ok(());
        }
        visit.ledger.await_writers(&mut *visit.db)?;
        let is_appended = self.mode() == IfExists::Append && !visit.ledger.deliveries(&mut *visit.db, "")?.is_empty();
        let is_delivered = visit.existing.is_some() && (is_appended || visit.is_swapped()?);
        if is_delivered && successor.target.if_exists != IfExists::Replace {
            return Err(self
                .in_users_table("--restart", "drop the table yourself, or add --if-exists replace")
                .into_usage());
        }
        // While its rows are in the table, so are its entries: the job can be resumed until its state is gone.
        if !is_delivered {
            visit.drop_staging()?;
            visit.ledger.forget_job(&mut *visit.db)?;
        }
        visit.db.tidy_up(&visit.staging)?;
        visit.ledger.release(&mut *visit.db)
    }
}

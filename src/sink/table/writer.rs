//! One worker's transactions in the target.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};

use super::database::{Database, Name};
use super::fit::Fit;
use super::ledger::Ledger;
use super::loader::Loader;
use crate::columnar::batch_bytes;
use crate::error::Result;
use crate::hook;
use crate::model::{Delivery, Field, Package, Plan, Portion};
use crate::sink::Writer;

/// Dropping it closes the connection, which rolls back what is not committed.
pub(super) struct TableWriter {
    loader: Loader,
    ledger: Ledger,
    /// In SQL.
    filled: Arc<str>,
    fields: Arc<[Field]>,
    fits: Vec<Fit>,
    package: Package,
    in_transaction: bool,
}

impl TableWriter {
    pub fn new(
        db: Box<dyn Database>,
        ledger: Ledger,
        filled: &Name,
        table: &str,
        fields: Vec<Field>,
        plan: &Plan,
    ) -> Self {
        let (engine, is_own_engine) = (db.dialect().engine(), plan.relation.engine == db.dialect().engine());
        let fits = plan
            .columns
            .iter()
            .zip(&fields)
            .map(|(column, field)| Fit::new(column, field, engine, is_own_engine))
            .collect();
        let package = Package { path: table.to_owned(), ..Package::default() };
        Self {
            filled: filled.sql(db.dialect()).into(),
            loader: Loader::new(db),
            ledger,
            fields: fields.into(),
            fits,
            package,
            in_transaction: false,
        }
    }
}

impl Writer for TableWriter {
    fn open(&mut self, portion: &Portion, number: u32) -> Result<()> {
        if !std::mem::replace(&mut self.in_transaction, true) {
            self.loader.db()?.execute("BEGIN")?;
            self.ledger.hold_claim(self.loader.db()?)?;
        }
        (self.package.portion, self.package.number, self.package.bytes) = (portion.id, number, 0);
        self.ledger.open_package(self.loader.db()?, portion.id, number)
    }

    fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        let fitted: Vec<ArrayRef> =
            self.fits.iter().zip(rows.columns()).map(|(fit, column)| fit.apply(column)).collect::<Result<_>>()?;
        self.package.bytes += batch_bytes(rows) as u64;
        let named = self.fields.iter().map(|field| &field.name).zip(fitted);
        let (filled, fields, rows) = (self.filled.clone(), self.fields.clone(), RecordBatch::try_from_iter(named)?);
        self.loader.start(move |db| db.load(&filled, &fields, &rows))
    }

    fn bytes(&self) -> u64 {
        self.package.bytes
    }

    fn close(&mut self) -> Result<Package> {
        Ok(self.package.clone())
    }

    fn commit(&mut self, delivery: &Delivery) -> Result<()> {
        if !std::mem::take(&mut self.in_transaction) {
            return Ok(());
        }
        self.ledger.record(self.loader.db()?, delivery)?;
        hook::reach("before-commit")?;
        self.loader.db()?.execute("COMMIT")?;
        hook::reach("after-commit")
    }
}

//! A folder of files as a sink.

mod audit;
mod delimited;
mod durable;
mod encoder;
pub(crate) mod folder;
mod gauge;
mod jsonl;
mod manifest;
mod names;
mod output;
mod parquet;
mod text;
mod writer;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use rustix::fs::{AtFlags, statat};
use rustix::io::Errno;

pub(super) use self::delimited::write_tsv;
pub(crate) use self::gauge::Gauge;
use self::names::{MANIFEST, SUCCESS};
use super::{Records, Sink, Undone, Writer};
use crate::error::{Error, IoContext, Result};
use crate::hook;
use crate::job::{Job, Target};
use crate::model::{Package, Plan, PortionId};
use crate::stop::Stop;

#[derive(Clone)]
pub(crate) struct Files {
    folder: PathBuf,
    target: Target,
}

impl Files {
    pub fn new(target: &Target) -> Self {
        Self { folder: PathBuf::from(&target.to), target: target.clone() }
    }

    fn unseal(&self) -> Result<()> {
        for name in [SUCCESS, MANIFEST] {
            if durable::remove(&self.folder.join(name))? {
                durable::sync(&self.folder)?;
            }
        }
        Ok(())
    }

    fn is_leftover(&self, file: &str, records: &dyn Records) -> Result<bool> {
        let published = names::published(file);
        let name = published.unwrap_or(file);
        let Some((portion, number)) = names::parse_part(name) else {
            return Ok(published.is_some_and(|name| [MANIFEST, SUCCESS].contains(&name)));
        };
        let Some(own) = self.path_of(portion, number, records)? else { return Ok(false) };
        Ok(if published.is_some() {
            names::temporary(&own) == file
        } else {
            own == file && !records.has_package(portion, number)?
        })
    }

    /// `None` if the plan has no such portion.
    fn path_of(&self, portion: PortionId, number: u32, records: &dyn Records) -> Result<Option<String>> {
        Ok(records.portion_name(portion)?.map(|label| names::part(portion, number, &label, &self.target)))
    }
}

impl Sink for Files {
    fn begin(&self, _: &Plan, _: bool) -> Result<bool> {
        self.unseal().map(|()| true)
    }

    fn holds_types(&self) -> bool {
        !self.target.format.is_untyped()
    }

    fn undo(&self) -> Result<Undone> {
        Ok(Undone::Chosen)
    }

    fn abandon(&self, _: &Job) -> Result<()> {
        self.unseal()
    }

    fn writer(&self, plan: &Plan, memory: usize, _: &Stop) -> Result<Box<dyn Writer>> {
        Ok(Box::new(writer::FileWriter::new(self.clone(), &plan.columns, memory)))
    }

    fn publish(&self, packages: &[&Package]) -> Result<()> {
        durable::publish(&self.folder, &packages.iter().map(|package| package.path.as_str()).collect::<Vec<_>>())
    }

    fn lost(&self, records: &dyn Records) -> Result<Vec<Package>> {
        // From the open folder, the system has only a file's own name to look up.
        let folder = fs::File::open(&self.folder).doing("read", &self.folder)?;
        let mut lost: Vec<Package> = Vec::new();
        records.each_package(&mut |package| {
            let is_whole = match statat(&folder, &package.path, AtFlags::empty()) {
                Ok(file) => file.st_size as u64 == package.bytes,
                Err(Errno::NOENT) => false,
                Err(error) => return Err(Error::io("read", &self.folder.join(&package.path), error.into())),
            };
            if !is_whole && lost.last().is_none_or(|last| last.portion != package.portion) {
                lost.push(package);
            }
            Ok(())
        })?;
        Ok(lost)
    }

    fn sweep(&self, records: &dyn Records) -> Result<()> {
        let (recorded, mut emptied) = (records.package_numbers()?, BTreeSet::new());
        folder::each_file(&self.folder, &mut |path| {
            // Nearly every file is, and this spares asking the records about each.
            let is_recorded = names::parse_part(path).is_some_and(|part| recorded.binary_search(&part).is_ok());
            if !is_recorded && self.is_leftover(path, records)? && durable::remove(&self.folder.join(path))? {
                emptied.extend(durable::folders_above(path));
            }
            Ok(())
        })?;
        // The deepest first. One that still holds something stays.
        for below in emptied.iter().rev() {
            if below.is_empty() || fs::remove_dir(self.folder.join(below)).is_err() {
                durable::sync(&self.folder.join(below))?;
            }
        }
        Ok(())
    }

    fn seal(&self, job_uuid: &str, plan: &Plan, records: &dyn Records) -> Result<()> {
        let path = self.folder.join(names::temporary(MANIFEST));
        manifest::write(
            &mut fs::File::create(&path).doing("create", &path)?,
            &path,
            job_uuid,
            &self.target,
            &plan.columns,
            records,
        )?;
        durable::publish(&self.folder, &[MANIFEST])?;
        hook::reach("manifest")?;
        // An empty file is whole as soon as it exists.
        let path = self.folder.join(SUCCESS);
        fs::write(&path, "").doing("write", &path)?;
        durable::sync(&self.folder)
    }

    fn is_sealed(&self) -> bool {
        [SUCCESS, MANIFEST].iter().all(|name| self.folder.join(name).exists())
    }
}

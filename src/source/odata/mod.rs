//! An OData V2 service, which is how SAP BW publishes queries and InfoProviders.

mod client;
mod edm;
mod entity;
mod filter;
mod login;
mod metadata;
mod pages;
mod reader;
mod request;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use self::client::Client;
use self::entity::Entity;
use self::login::Login;
use self::reader::ServiceReader;
use super::{Read, Reader, Source};
use crate::error::{Error, Result};
use crate::job::{Address, Job};
use crate::model::{Relation, Selection};
use crate::stop::Stop;

/// A value's share of a page: its JSON, its place in the parsed row, and its copy.
const CELL_BYTES: usize = 200;
const MOST_PAGE_ROWS: usize = 20_000;

struct Service {
    client: Arc<Client>,
    entity: Entity,
    page_rows: u64,
    /// Whether it has been seen to give `__next`.
    pages_itself: AtomicBool,
}

pub(super) fn open(mut url: Address, job: &Job, stop: &Stop) -> Result<Arc<dyn Source>> {
    let input = &job.source;
    let has_sql = input.condition.is_some() || input.variables.values().any(|variable| variable.values.is_some());
    let (Some(table), false) = (&input.table, has_sql) else {
        return Err(Error::usage("a service takes no SQL").help("give --table ENTITYSET, and filter with --select"));
    };
    if !input.characteristics.is_empty() {
        return Err(Error::usage("a service decides by itself how it adds up")
            .help("choose its dimensions and measures with --columns"));
    }
    let page_rows = url.take("page_rows").map(|text| {
        let rows = text.parse::<u32>().ok().filter(|rows| *rows > 0);
        rows.ok_or_else(|| Error::usage("page_rows is not a number of rows").help("give 1 or more"))
    });
    let page_rows = page_rows.transpose()?;
    let client = Client::new(Login::new(url, job.run.stall_timeout())?);
    let entity =
        Entity::new(metadata::parse(&client.get("$metadata", stop).map_err(Error::into_usage)?, table)?, input)?;
    let fitting = job.run.worker_memory() / 2 / (CELL_BYTES * (entity.relation.fields.len() + 2));
    let page_rows = page_rows.map_or(fitting.clamp(100, MOST_PAGE_ROWS) as u64, u64::from);
    Ok(Arc::new(Arc::new(Service { client, entity, page_rows, pages_itself: AtomicBool::default() })))
}

impl Source for Arc<Service> {
    fn relation(&self) -> &Relation {
        &self.entity.relation
    }

    fn reader(&self, _: bool, stop: &Stop) -> Result<Box<dyn Reader>> {
        Ok(Box::new(ServiceReader { service: self.clone(), stop: stop.clone() }))
    }

    fn describe(&self, selection: &Selection) -> Result<String> {
        let texts =
            self.entity.tests(selection)?.iter().map(|test| self.entity.text(test)).collect::<Result<Vec<_>>>()?;
        Ok(if texts.is_empty() { "true".to_owned() } else { texts.join(" and ") })
    }

    fn statement(&self, read: &Read) -> Result<String> {
        let (requests, shape) = self.entity.prepare(read)?;
        let mut lines = Vec::new();
        for request in requests {
            lines.push(format!("GET {}", request.url(&self.entity, &shape.select, &shape.order, false)?));
            if !request.left.is_empty() {
                lines.push(format!("  keeping rows with {}", self.describe(&Selection::All(request.left))?));
            }
        }
        Ok(lines.join("\n"))
    }
}

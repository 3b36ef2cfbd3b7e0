//! One request's rows, a page at a time, checked against the service's own count.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::atomic::Ordering;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::reader::ServiceReader;
use super::request::Request;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Value;
use crate::model::words::{count, number};

/// What to ask for in each request of a selection.
pub(super) struct Shape {
    /// The fields that the caller wants come first.
    pub select: Vec<String>,
    pub order: Vec<String>,
    /// What tells the rows apart, if `order` ends with it. Only then is `$skip` safe.
    pub key: Option<Vec<usize>>,
}

pub(super) struct Page {
    pub rows: Vec<Vec<Value>>,
    pub total: Option<u64>,
    next: Option<String>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    d: Feed<'a>,
}

#[derive(Deserialize)]
struct Feed<'a> {
    #[serde(borrow)]
    results: Vec<HashMap<Cow<'a, str>, &'a RawValue>>,
    #[serde(rename = "__count")]
    total: Option<&'a RawValue>,
    #[serde(rename = "__next")]
    next: Option<serde_json::Value>,
}

impl ServiceReader {
    /// Gives each row that passes the request's own tests, for as long as `each` wants more.
    pub fn fetch(
        &self,
        request: &Request,
        shape: &Shape,
        each: &mut dyn FnMut(Vec<Value>) -> Result<bool>,
    ) -> Result<()> {
        let (entity, page_rows) = (&self.service.entity, self.service.page_rows);
        let url = request.url(entity, &shape.select, &shape.order, true)?;
        let mut key = shape.key.as_ref().filter(|_| !self.service.pages_itself.load(Ordering::Relaxed));
        let mut page = self.page(&key.map_or(url.clone(), |_| format!("{url}&$top={page_rows}")), shape)?;
        // Its paging and ours must not mix: rows that its links lose would shift our offsets unseen.
        if key.is_some() && page.next.is_some() {
            self.service.pages_itself.store(true, Ordering::Relaxed);
            (key, page) = (None, self.page(&url, shape)?);
        }
        let (total, mut got, mut followed) = (page.total, 0, None);
        loop {
            let key_of =
                |row: &Vec<Value>| key.map(|key| key.iter().map(|&place| row[place].clone()).collect::<Vec<_>>());
            let last_key = page.rows.last().and_then(key_of);
            got += page.rows.len() as u64;
            for row in page.rows {
                let value_of = |name: &str| {
                    shape.select.iter().position(|own| own == name).map_or(Value::Null, |at| row[at].clone())
                };
                let passes = request
                    .left
                    .iter()
                    .try_fold(true, |so_far, test| Result::Ok(so_far && entity.holds(test, &value_of)?));
                if passes? && !each(row)? {
                    return Ok(());
                }
            }
            let is_short = total.is_none_or(|total| got < total);
            page = match page.next {
                Some(link) if key.is_none() && total.is_none_or(|total| got <= total) => {
                    if followed.replace(link.clone()).is_some_and(|last| last == link) {
                        return Err(
                            Error::permanent("the service links a page to itself").help("report it to its owner")
                        );
                    }
                    self.page(&beside(&url, &link), shape)?
                }
                _ if last_key.is_some() && is_short => {
                    // Pages overlap by a row, which shows whether the rows before it have shifted.
                    let mut page = self.page(&format!("{url}&$skip={}&$top={}", got - 1, page_rows + 1), shape)?;
                    if format!("{:?}", page.rows.first().and_then(key_of)) != format!("{last_key:?}") {
                        return Err(unsteady("the service's rows shifted between two pages".to_owned()));
                    }
                    page.rows.remove(0);
                    page
                }
                _ => break,
            };
            if page.total.is_some_and(|now| Some(now) != total) {
                return Err(unsteady("the service's count changed between two pages".to_owned()));
            }
        }
        match total.filter(|total| *total != got) {
            None => Ok(()),
            Some(total) => {
                Err(unsteady(format!("the service gave {} but counted {}", count(got, "row"), number(total))))
            }
        }
    }

    pub fn page(&self, link: &str, shape: &Shape) -> Result<Page> {
        let body = self.service.client.get(link, &self.stop)?;
        let Envelope { d: feed } = serde_json::from_slice(&body).map_err(|error| {
            let kind = if error.is_eof() { ErrorKind::Passing } else { ErrorKind::Permanent };
            Error::new(kind, format!("the service's answer is not OData V2's JSON: {error}"))
                .help("check that no logon page or proxy answers in its place")
        })?;
        let properties: Vec<_> = shape.select.iter().map(|name| (name, self.service.entity.property(name))).collect();
        let mut rows = Vec::with_capacity(feed.results.len());
        for row in &feed.results {
            let values = properties.iter().map(|(name, property)| match row.get(name.as_str()) {
                Some(json) => Ok(property.value(json.get())),
                None => Err(Error::permanent(format!("the service left {name:?} out of a row"))
                    .help("leave it out with --columns")),
            });
            rows.push(values.collect::<Result<_>>()?);
        }
        let next = feed.next.as_ref().and_then(|next| next.as_str().or(next["uri"].as_str())).map(str::to_owned);
        Ok(Page { rows, total: feed.total.and_then(|total| total.get().trim_matches('"').parse().ok()), next })
    }
}

/// A link that is only a query, or only the URL's last segment, has the URL's path.
fn beside(url: &str, link: &str) -> String {
    let path = url.split('?').next().unwrap_or_default();
    match link.split_once('?') {
        Some((own, query)) if own.is_empty() || path.rsplit('/').next() == Some(own) => format!("{path}?{query}"),
        _ => link.to_owned(),
    }
}

fn unsteady(message: String) -> Error {
    Error::new(ErrorKind::Passing, message).help("resume when its data is at rest, or split finer")
}

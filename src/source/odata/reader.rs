//! The questions of splits and workers, put to a service.

use std::collections::HashMap;
use std::sync::Arc;

use super::Service;
use super::entity::Entity;
use super::metadata::Filtering;
use super::pages::Shape;
use super::request::Request;
use crate::columnar::Collector;
use crate::error::{Error, Result};
use crate::model::{ColumnType, Selection, Value};
use crate::source::{Arrangement, EachValue, Listing, Outline, Read, Reader};
use crate::stop::Stop;

const MOST_MARKS: u64 = 32;
const LEAST_MARK_ROWS: u64 = 25_000;

pub(super) struct ServiceReader {
    pub service: Arc<Service>,
    pub stop: Stop,
}

impl Entity {
    pub fn prepare(&self, read: &Read) -> Result<(Vec<Request>, Shape)> {
        let parts = if let Selection::All(parts) = read.filter { parts } else { std::slice::from_ref(read.filter) };
        let slices = parts.iter().filter(|part| matches!(part, Selection::Within(_))).cloned();
        let ranges = Selection::All(self.tests(&Selection::all(slices))?);
        let is_closed = |name: &&String| {
            self.property(name).filtering == Filtering::Nothing
                && !self.relation.aliases.values().any(|own| own == *name)
        };
        if let Some(name) = ranges.fields().into_iter().find(is_closed) {
            return Err(Error::usage(format!(
                "the service can't filter by {name:?}, so each portion would fetch every row"
            ))
            .help("split on another field"));
        }
        let requests = Request::all(self, read.filter)?;
        let wanted: Vec<String> = read.fields.iter().map(|field| field.name.clone()).collect();
        let shape = self.shape(&requests, &wanted, read.order, false)?;
        Ok((requests, shape))
    }

    /// With `may_group`, an aggregate is asked only for the dimensions that are needed.
    fn shape(&self, requests: &[Request], wanted: &[String], order: &[String], may_group: bool) -> Result<Shape> {
        let tested = requests.iter().flat_map(|request| &request.left).flat_map(Selection::fields);
        let needed = followed_by(wanted, tested.chain(order));
        let groups = may_group && self.set.is_aggregate && needed.iter().all(|name| self.relation.key.contains(name));
        let key = if groups { &needed } else { &self.relation.key };
        let is_sortable = |name: &String| self.property(name).is_sortable;
        if let Some(name) = order.iter().find(|name| !is_sortable(name) || requests.len() > 1) {
            let why = if is_sortable(name) { "a selection that takes several requests" } else { "its rows" };
            return Err(Error::usage(format!("the service can't sort {why} by {name:?}"))
                .help("leave out --order-by, and split with auto"));
        }
        let can_skip = self.set.is_pageable && !key.is_empty() && key.iter().all(is_sortable);
        let select = followed_by(&needed, key);
        Ok(Shape {
            order: followed_by(order, key.iter().filter(|_| can_skip)),
            key: can_skip.then(|| (0..select.len()).filter(|&place| key.contains(&select[place])).collect()),
            select,
        })
    }
}

impl ServiceReader {
    /// Gives the rows of a selection, up to a limit. They begin with the wanted fields.
    fn scan(
        &self,
        (requests, shape): (&[Request], &Shape),
        limit: Option<u64>,
        each: &mut dyn FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let mut left = limit.unwrap_or(u64::MAX);
        for request in requests {
            if left > 0 {
                self.fetch(request, shape, &mut |row| {
                    left -= 1;
                    each(row).map(|()| left > 0)
                })?;
            }
        }
        Ok(())
    }

    /// One field's values in order, with their rows. An aggregate gives each value once.
    fn distinct(&self, name: &String, filter: &Selection) -> Result<Vec<(Value, u64)>> {
        let (entity, fields) = (&self.service.entity, std::slice::from_ref(name));
        let (field, property) = (entity.relation.field(name)?, entity.property(name));
        // Ranges of text must follow the service's collation.
        let is_collated = field.kind == ColumnType::Text
            && !field.single_valued
            && property.is_sortable
            && property.filtering == Filtering::Anything
            && Request::all(entity, filter)?.len() == 1;
        // Services put NULL at either end, and some lose rows when they page across it.
        let null = Selection::IsNull(name.clone());
        let parts = if is_collated {
            vec![null.clone(), Selection::Except(Box::new(null))]
        } else {
            vec![Selection::EVERYTHING]
        };
        let (mut values, mut places) = (Vec::<(Value, u64)>::new(), HashMap::new());
        for (place, part) in parts.into_iter().enumerate() {
            let requests = Request::all(entity, &filter.and(part))?;
            let shape = entity.shape(&requests, fields, if place == 1 { fields } else { &[] }, true)?;
            self.scan((&requests, &shape), None, &mut |mut row| {
                let place = *places.entry(format!("{:?}", row[0])).or_insert(values.len());
                values.extend((place == values.len()).then(|| (row.swap_remove(0), 0)));
                values[place].1 += 1;
                Ok(())
            })?;
        }
        if !is_collated {
            values.sort_by(|a, b| property.order(&a.0, &b.0));
        }
        Ok(values)
    }
}

impl Reader for ServiceReader {
    fn read(&mut self, read: &Read, rows: &mut Collector) -> Result<()> {
        let entity = &self.service.entity;
        let (requests, shape) = entity.prepare(read)?;
        let column =
            |name: &String| (entity.property(name), shape.select.iter().take_while(|own| *own != name).count());
        let columns: Vec<_> = read.fields.iter().map(|field| column(&field.name)).collect();
        self.scan((&requests, &shape), read.limit, &mut |row| {
            for (column, (property, place)) in columns.iter().enumerate() {
                rows.push(column, property.cell(&row[*place]));
            }
            rows.end_row()
        })
    }

    fn list(&mut self, listing: &Listing, each: EachValue) -> Result<()> {
        let Listing { fields, filter, .. } = *listing;
        match (listing.arrangement, fields, listing.offset) {
            (Arrangement::Distinct | Arrangement::Tallied, [name], 0) => {
                self.distinct(name, filter)?.into_iter().try_for_each(|(value, rows)| each(vec![value], rows))
            }
            (Arrangement::Ascending, _, 0) => {
                let requests = Request::all(&self.service.entity, filter)?;
                let (shape, mut last) = (self.service.entity.shape(&requests, fields, fields, false)?, Vec::new());
                self.scan((&requests, &shape), listing.limit, &mut |mut row| {
                    row.truncate(fields.len());
                    if let Some(place) =
                        last.iter().zip(&row).position(|(a, b)| a != b).filter(|&at| row[at] == Value::Null)
                    {
                        return Err(Error::usage(format!(
                            "the service does not sort NULL first in {:?}",
                            fields[place]
                        ))
                        .help("split with auto"));
                    }
                    last.clone_from(&row);
                    each(row, 1)
                })
            }
            _ => Err(Error::usage("a service can't list values for this split").help("split with auto")),
        }
    }

    fn count(&mut self, filter: &Selection) -> Result<u64> {
        let (entity, mut rows) = (&self.service.entity, 0);
        for request in Request::all(entity, filter)? {
            // An aggregate with no dimension has its one row only if some figure is asked for.
            let figure = entity.relation.fields.iter().take(usize::from(entity.relation.key.is_empty()));
            let wanted: Vec<String> = figure.map(|field| field.name.clone()).collect();
            let shape = entity.shape(std::slice::from_ref(&request), &wanted, &[], false)?;
            let first_row = request.url(entity, &shape.select, &[], true)? + "&$top=1";
            let can_ask = request.left.is_empty() && entity.set.is_pageable;
            match can_ask.then(|| self.page(&first_row, &shape)).transpose()?.and_then(|page| page.total) {
                Some(total) => rows += total,
                None => self.fetch(&request, &shape, &mut |_| {
                    rows += 1;
                    Ok(true)
                })?,
            }
        }
        Ok(rows)
    }

    /// A service can't be asked this. Its ranks only order single values, which are asked for with `eq`.
    fn rank(&mut self, fields: &[String], tuples: &[Vec<Value>]) -> Result<Vec<u64>> {
        let order = |a: &&Vec<Value>, b: &&Vec<Value>| {
            let orders = fields
                .iter()
                .zip(a.iter().zip(*b))
                .map(|(name, (a, b))| self.service.entity.property(name).order(a, b));
            orders.fold(std::cmp::Ordering::Equal, std::cmp::Ordering::then)
        };
        let mut sorted: Vec<&Vec<Value>> = tuples.iter().collect();
        sorted.sort_by(order);
        Ok(tuples.iter().map(|tuple| sorted.partition_point(|other| order(other, &tuple).is_lt()) as u64).collect())
    }

    /// Looks up the key at evenly spread offsets. For an aggregate each look would run the whole query.
    fn outline(&mut self) -> Result<Option<Outline>> {
        let entity = &self.service.entity;
        let is_free = |name: &&String| entity.property(name).filtering == Filtering::Anything;
        let fields: Vec<String> = entity.relation.key.iter().take_while(is_free).cloned().collect();
        let shape = entity.shape(&[], &fields, &[], false)?;
        let is_plain = !entity.set.is_aggregate && entity.set.navigation.is_none() && shape.key.is_some();
        let (true, false, Ok(requests)) = (is_plain, fields.is_empty(), Request::all(entity, &Selection::EVERYTHING))
        else {
            return Ok(None);
        };
        let url = requests[0].url(entity, &shape.select, &shape.order, true)?;
        let first = self.page(&format!("{url}&$top=1"), &shape)?;
        let Some(total) = first.total else { return Ok(None) };
        let steps = (total / LEAST_MARK_ROWS).clamp(1, MOST_MARKS);
        let mut keys = first.rows;
        for step in 1..steps {
            keys.extend(
                self.page(&format!("{url}&$skip={}&$top=1", step * total / steps), &shape)?.rows.into_iter().take(1),
            );
        }
        // Some services take only simple filters, so cuts have as few fields as tell them apart.
        let differ = |width: &usize| keys.windows(2).all(|pair| pair[0][..*width] != pair[1][..*width]);
        let width = (1..fields.len()).find(differ).unwrap_or(fields.len());
        let runs = keys.chunk_by(|a, b| a[..width] == b[..width]);
        let marks =
            runs.map(|run| (run[0][..width].to_vec(), (run.len() as u64 * total) as f64 / steps as f64)).collect();
        Ok(Some(Outline { fields: fields[..width].to_vec(), marks }))
    }
}

/// Each name once.
fn followed_by<'a>(first: &'a [String], more: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut names = Vec::new();
    for name in first.iter().chain(more) {
        names.extend((!names.contains(name)).then(|| name.clone()));
    }
    names
}

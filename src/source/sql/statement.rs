//! The SELECT statements of a job.

use std::sync::Arc;

use super::predicate::Predicates;
use super::variables::{Lister, Variables, part_on};
use crate::db::Dialect;
use crate::error::Result;
use crate::model::{Field, Relation, Selection, Tagging, Value};
use crate::source::{Arrangement, Listing, Read};

#[derive(Clone)]
pub(in crate::source) struct Sql {
    pub dialect: Arc<dyn Dialect>,
    pub relation: Relation,
    /// What follows FROM. With variables it has no rows, and only lends its types.
    pub from: String,
    pub variables: Option<Arc<Variables>>,
    /// Fields by which rows are tagged, because no index serves them.
    pub unindexed: Vec<String>,
    /// The user's `--where`.
    pub condition: Option<String>,
}

/// A user's query as something to select from.
pub(super) fn subquery(query: &str) -> String {
    let is_blank = |rest: &str| rest.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with("--"));
    // A semicolon inside a text literal is followed by the closing quote, somewhere.
    let closing = query.match_indices(';').map(|(at, _)| at).find(|&at| {
        is_blank(query[at..].trim_start_matches(';')) && query[..at].matches('\'').count().is_multiple_of(2)
    });
    // The line break ends a trailing comment.
    format!("({}\n) q", query[..closing.unwrap_or(query.len())].trim().trim_end_matches(';'))
}

impl Sql {
    /// The same relation without the user's condition.
    pub fn unconditional(&self) -> Self {
        Self { condition: None, ..self.clone() }
    }

    pub fn read(&self, read: &Read) -> Result<String> {
        // Under its own name, a converted field would be what ORDER BY sorts by.
        let output = |(place, field): (usize, &Field)| match self.dialect.output(field) {
            Some(converted) => format!("{converted} AS apportion_{place}"),
            None => self.dialect.quote(&field.name),
        };
        let mut outputs: Vec<String> = read.fields.iter().enumerate().map(output).collect();
        if !read.taggings.is_empty() {
            let tags: Result<Vec<_>> =
                read.taggings.iter().enumerate().map(|(place, tagging)| self.tag(place, tagging)).collect();
            outputs.push(format!("{} AS apportion_tag", tags?.join(" + ")));
        }
        let unindexed: Vec<String> = read.taggings.iter().flat_map(|tagging| tagging.fields.clone()).collect();
        let tagged = (!unindexed.is_empty()).then(|| Self { unindexed, ..self.clone() });
        let mut select = tagged.as_ref().unwrap_or(self).select(&outputs.join(", "), read.filter)?;
        if !read.order.is_empty() {
            select += &format!(" ORDER BY {}", self.compared(read.order)?.join(", "));
        }
        Ok(self.unwrapped(self.limited(select, !read.order.is_empty(), read.limit, 0)))
    }

    fn tag(&self, place: usize, tagging: &Tagging) -> Result<String> {
        let tag = self.predicates().tag(tagging)?;
        let [name] = &tagging.fields[..] else { return Ok(tag) };
        Ok(self.dialect.remembered(place, self.relation.field(name)?, tag))
    }

    /// The user's own query in place of a statement that adds nothing to it, where that would lose its order.
    fn unwrapped(&self, select: String) -> String {
        let query = self.from.strip_prefix('(').and_then(|from| from.strip_suffix(") q"));
        let Some(query) = query.filter(|_| !self.dialect.keeps_inner_order()) else { return select };
        let names: Vec<String> = self.relation.fields.iter().map(|field| self.dialect.quote(&field.name)).collect();
        if select == format!("SELECT {} FROM {}", names.join(", "), self.from) { query.to_owned() } else { select }
    }

    pub fn list(&self, listing: &Listing) -> Result<String> {
        let compared = self.compared(listing.fields)?;
        let count =
            if matches!(listing.arrangement, Arrangement::Distinct | Arrangement::Tallied) { ", count(*)" } else { "" };
        let output = |(place, name): (usize, &String)| self.selected(name, &compared[place], place);
        let outputs: Vec<String> = listing.fields.iter().enumerate().map(output).collect::<Result<_>>()?;
        let select = self.select_listed(&(outputs.join(", ") + count), listing)?;
        let select = match listing.arrangement {
            Arrangement::Unsorted => select,
            Arrangement::Tallied => format!("{select} GROUP BY {}", compared.join(", ")),
            Arrangement::Distinct => format!("{select} GROUP BY {0} ORDER BY {0}", compared.join(", ")),
            Arrangement::Ascending => format!("{select} ORDER BY {}", compared.join(", ")),
            Arrangement::Descending => format!("{select} ORDER BY {} DESC", compared.join(" DESC, ")),
        };
        let is_sorted = !matches!(listing.arrangement, Arrangement::Unsorted | Arrangement::Tallied);
        Ok(self.limited(select, is_sorted, listing.limit, listing.offset))
    }

    /// Gives the first and last timestamp of each day, and its rows.
    pub fn tally_by_day(&self, listing: &Listing) -> Result<String> {
        let field = self.compared(listing.fields)?.concat();
        let end = |function: &str, place| self.selected(&listing.fields[0], &format!("{function}({field})"), place);
        Ok(format!(
            "{} GROUP BY cast({field} AS date)",
            self.select_listed(&format!("{}, {}, count(*)", end("min", 0)?, end("max", 1)?), listing)?
        ))
    }

    /// Gives the rank of each tuple.
    pub fn rank(&self, fields: &[String], tuples: &[Vec<Value>]) -> Result<String> {
        let names: Vec<String> = (0..fields.len()).map(|place| format!("v{place}")).collect();
        let typed = self.compared(fields)?;
        let fields: Vec<&Field> = fields.iter().map(|name| self.relation.field(name)).collect::<Result<_>>()?;
        let row = |(place, tuple): (usize, &Vec<Value>)| {
            let literals = fields.iter().zip(tuple).map(|(field, value)| self.dialect.literal(field, value));
            format!("{place}, {}", literals.collect::<Vec<_>>().join(", "))
        };
        let listed =
            self.dialect.typed_rows(&typed, &self.from, &tuples.iter().enumerate().map(row).collect::<Vec<_>>());
        Ok(format!("SELECT dense_rank() OVER (ORDER BY {}) FROM ({listed}) listed ORDER BY place", names.join(", ")))
    }

    pub fn count(&self, filter: &Selection) -> Result<String> {
        self.select("count(*)", filter)
    }

    /// The condition for a selection and the user's own; empty if that is every row.
    pub fn filter(&self, selection: &Selection) -> Result<String> {
        // A line break ends a trailing comment.
        let own =
            self.condition.iter().map(|own| format!("({own}{})", if own.contains(['-', '#']) { "\n" } else { "" }));
        Ok(own.chain(self.predicates().condition(selection)?).collect::<Vec<_>>().join(" AND "))
    }

    /// What answers a listing in the query's stead.
    pub fn lister(&self, listing: &Listing) -> Option<&Lister> {
        self.variables.as_ref()?.lister(listing)
    }

    fn select(&self, outputs: &str, filter: &Selection) -> Result<String> {
        let Some(variables) = &self.variables else { return Ok(statement(outputs, &self.from, &self.filter(filter)?)) };
        // Applied outside as well, the filter keeps portions apart even where the query uses a
        // variable in only one of its branches.
        let names: Vec<String> = self.relation.fields.iter().map(|field| field.name.clone()).collect();
        let from = variables.fill(&*self.dialect, &variables.from, filter)?;
        Ok(statement(outputs, &from, &self.filter(&part_on(filter, &names))?))
    }

    fn select_listed(&self, outputs: &str, listing: &Listing) -> Result<String> {
        let Some((variables, lister)) = self.variables.as_ref().zip(self.lister(listing)) else {
            return self.select(outputs, listing.filter);
        };
        let from = variables.fill(&*self.dialect, &lister.from, listing.filter)?;
        let outside = self.predicates().condition(&part_on(listing.filter, listing.fields))?;
        Ok(statement(outputs, &from, &outside.unwrap_or_default()))
    }

    fn limited(&self, select: String, is_sorted: bool, limit: Option<u64>, offset: u64) -> String {
        if limit.is_none() && offset == 0 { select } else { self.dialect.limited(select, is_sorted, limit, offset) }
    }

    /// An expression of a field's type as the output at `place`.
    fn selected(&self, name: &str, expression: &str, place: usize) -> Result<String> {
        let converted = self.dialect.selected(self.relation.field(name)?, expression);
        Ok(converted.map_or_else(|| expression.to_owned(), |converted| format!("{converted} AS apportion_{place}")))
    }

    fn compared(&self, names: &[String]) -> Result<Vec<String>> {
        names.iter().map(|name| Ok(self.dialect.compared(self.relation.field(name)?))).collect()
    }

    fn predicates(&self) -> Predicates<'_> {
        Predicates { dialect: &*self.dialect, relation: &self.relation, unindexed: &self.unindexed }
    }
}

fn statement(outputs: &str, from: &str, condition: &str) -> String {
    format!("SELECT {outputs} FROM {from}{}{condition}", if condition.is_empty() { "" } else { " WHERE " })
}

#[cfg(test)]
mod tests {
    use super::subquery;

    #[test]
    fn only_a_closing_semicolon_is_dropped() {
        assert_eq!(subquery("SELECT 1; -- it's done;\n\n"), "(SELECT 1\n) q");
        assert_eq!(subquery("SELECT ';-- a'"), "(SELECT ';-- a'\n) q");
        assert_eq!(subquery("-- it's one\nSELECT 1;\n"), "(-- it's one\nSELECT 1\n) q");
    }
}

//! From a selection to requests that the service takes, and that together give exactly its rows.

use super::client::encode;
use super::entity::Entity;
use super::metadata::{Filtering, Parameter, Property};
use crate::error::{Error, Result};
use crate::model::Comparison::{AtLeast, AtMost, Greater, Less};
use crate::model::{ColumnType, Selection, Value};

/// These keep a URL within what servers and proxies take.
const MOST_VALUES: usize = 40;
const MOST_FILTER_BYTES: usize = 3000;

#[derive(Clone, Default)]
pub(super) struct Request {
    arguments: Vec<String>,
    sent: Vec<Selection>,
    /// What the service can't be asked, and each row is tested for here.
    pub left: Vec<Selection>,
}

impl Request {
    /// The requests for a selection. No row is in two of them.
    pub fn all(entity: &Entity, selection: &Selection) -> Result<Vec<Self>> {
        let left = entity.tests(selection)?;
        let is_empty = left.contains(&Selection::Any(Vec::new()));
        let mut requests = Vec::from_iter((!is_empty).then(|| Self { left, ..Self::default() }));
        let is_upper =
            |own: &Parameter| entity.set.parameters.iter().any(|lower| lower.upper == Some(own.field.clone()));
        for parameter in entity.set.parameters.iter().filter(|own| !is_upper(own)) {
            requests = divide(entity, &parameter.field, requests, |request| request.with_argument(entity, parameter))?;
        }
        for property in &entity.set.properties {
            requests = divide(entity, &property.field.name, requests, |request| request.restricted(entity, property))?;
        }
        requests.into_iter().map(|request| request.completed(entity)).collect()
    }

    fn with_argument(mut self, entity: &Entity, parameter: &Parameter) -> Result<Vec<Self>> {
        let Parameter { property, field, is_optional, upper } = parameter;
        let name = &property.field.name;
        let give = |mut request: Self, ends: Option<[Value; 2]>| {
            // To the service, an empty argument is none at all.
            let ends = ends.filter(|ends| !ends.contains(&Value::Null) && !ends.contains(&"".into()));
            if ends.is_none() && !is_optional {
                let range = if upper.is_some() { format!(" or {name}=LOW..HIGH") } else { String::new() };
                let time = time_of_day_hint(entity, field);
                return Err(Error::usage(format!("parameter {name:?} of {} needs a value", entity.relation.title))
                    .help(format!("add --select {name}=VALUE{range}{time}")));
            }
            let none = if property.edm == "Edm.String" { "".into() } else { Value::Null };
            for (name, value) in [name].into_iter().chain(upper).zip(ends.unwrap_or([none.clone(), none])) {
                request.arguments.push(format!("{name}={}", property.literal(&value)?));
            }
            Ok(request)
        };
        if let Some(points) = self.take_points(entity, field)? {
            let is_column = !entity.is_hidden(field);
            let mut requests = Vec::new();
            for (value, test) in points {
                let mut request = self.clone();
                // Whatever the service makes of the argument, the rows are then those of this value.
                request.left.extend((is_column || value == Value::Null || value == "".into()).then_some(test));
                requests.push(give(request, Some([value.clone(), value]))?);
            }
            return Ok(requests);
        }
        let has_interval = upper.is_some() && self.bounds(field).iter().all(Option::is_some);
        let ends = has_interval.then(|| self.take_bounds(field)).and_then(|[low, high]| low.zip(high));
        Ok(vec![give(self, ends.map(Into::into))?])
    }

    /// Sends as much of the tests on a property as its filter restriction allows.
    fn restricted(mut self, entity: &Entity, property: &Property) -> Result<Vec<Self>> {
        let name = &property.field.name;
        let is_long = |test: &Selection| points(test, name).is_some_and(|points| points.len() > MOST_VALUES);
        let at_once = match property.filtering {
            Filtering::OneValue | Filtering::OneInterval => 1,
            Filtering::SomeValues => MOST_VALUES,
            Filtering::Anything if self.left.iter().any(is_long) => MOST_VALUES,
            Filtering::Anything | Filtering::Nothing => return Ok(vec![self]),
        };
        if let Some(points) = self.take_points(entity, name)? {
            let with = |points: &[(Value, Selection)]| {
                let mut request = self.clone();
                request.sent.push(Selection::Any(points.iter().map(|(_, test)| test.clone()).collect()));
                request
            };
            return Ok(points.chunks(at_once).map(with).collect());
        }
        if property.filtering == Filtering::OneInterval {
            let bounds = [AtLeast, AtMost].into_iter().zip(self.take_bounds(name));
            self.sent.extend(bounds.filter_map(|(side, value)| Some(Selection::Compare(name.clone(), side, value?))));
        }
        Ok(vec![self])
    }

    fn completed(mut self, entity: &Entity) -> Result<Self> {
        let mut bytes = 0;
        for test in std::mem::take(&mut self.left) {
            let length = entity.text(&test)?.len();
            let hidden = test.fields().into_iter().find(|name| entity.is_hidden(name));
            if entity.can_send(&test) && (bytes + length <= MOST_FILTER_BYTES || hidden.is_some()) {
                bytes += length;
                self.sent.push(test);
            } else if let Some(name) = hidden {
                return Err(Error::usage(format!("the service can't be asked for {}", entity.text(&test)?)).help(
                    format!(
                        "select one value of {name}{}; {}",
                        time_of_day_hint(entity, name),
                        cure_for_hidden(entity, name)
                    ),
                ));
            } else {
                self.left.push(test);
            }
        }
        let is_sent = |name: &String| self.sent.iter().any(|test| test.fields().contains(&name));
        match entity.set.properties.iter().find(|own| own.is_required_in_filter && !is_sent(&own.field.name)) {
            None => Ok(self),
            Some(Property { field, .. }) => {
                Err(Error::usage(format!("the service requires a filter on {:?}", field.name))
                    .help(format!("add --select {}=VALUE", field.name)))
            }
        }
    }

    /// If a test allows a field only some values: those that pass its other tests, each with its own.
    fn take_points(&mut self, entity: &Entity, name: &str) -> Result<Option<Vec<(Value, Selection)>>> {
        let lists = self.left.iter().filter_map(|test| points(test, name));
        let Some(mut listed) = lists.min_by_key(Vec::len) else { return Ok(None) };
        let order = |a: &Value, b: &Value| entity.property(name).order(a, b);
        listed.sort_by(|a, b| order(&a.0, &b.0));
        listed.dedup_by(|a, b| order(&a.0, &b.0).is_eq());
        // A range is better left to the service, where it takes one.
        let is_settled_here = |test: &mut Selection| {
            test.fields().iter().all(|own| *own == name) && (points(test, name).is_some() || !entity.can_send(test))
        };
        let (tests, mut passed) = (Selection::All(self.left.extract_if(.., is_settled_here).collect()), Vec::new());
        for (value, test) in listed {
            if entity.holds(&tests, &|_| value.clone())? {
                passed.push((value, test));
            }
        }
        Ok(Some(passed))
    }

    /// The places of a test that bounds a field from below, and of one from above.
    fn bounds(&self, name: &str) -> [Option<usize>; 2] {
        [[AtLeast, Greater], [AtMost, Less]].map(|side| {
            self.left
                .iter()
                .position(|test| matches!(test, Selection::Compare(own, how, _) if own == name && side.contains(how)))
        })
    }

    /// Gives the ends of a closed interval. An end that is excluded leaves its test behind.
    fn take_bounds(&mut self, name: &str) -> [Option<Value>; 2] {
        [0, 1].map(|side| {
            let test = self.left.remove(self.bounds(name)[side]?);
            let Selection::Compare(_, how, value) = test.clone() else { return None };
            self.left.extend(matches!(how, Greater | Less).then_some(test));
            Some(value)
        })
    }

    /// The URL below the service's root, as people read it or as it is sent.
    pub fn url(&self, entity: &Entity, select: &[String], order: &[String], encoded: bool) -> Result<String> {
        let escape = |text: &str| if encoded { encode(text) } else { text.to_owned() };
        let mut path = escape(&entity.set.name);
        if let Some(navigation) = &entity.set.navigation {
            let arguments = self.arguments.iter().filter_map(|argument| argument.split_once('='));
            let arguments: Vec<_> =
                arguments.map(|(name, value)| format!("{}={}", escape(name), escape(value))).collect();
            path += &format!("({})/{}", arguments.join(","), escape(navigation));
        }
        let filter = self.sent.iter().map(|test| entity.text(test)).collect::<Result<Vec<_>>>()?.join(" and ");
        let options = [("select", select.join(",")), ("filter", filter), ("orderby", order.join(","))];
        let given = options.iter().filter(|(_, value)| !value.is_empty());
        let options: String = given.map(|(name, value)| format!("${name}={}&", escape(value))).collect();
        Ok(format!("{path}?{options}$inlinecount=allpages"))
    }
}

/// Divides each request by the values of one field.
fn divide(
    entity: &Entity,
    name: &str,
    requests: Vec<Request>,
    by_values: impl Fn(Request) -> Result<Vec<Request>>,
) -> Result<Vec<Request>> {
    let mut divided = Vec::new();
    for request in requests {
        let parts = by_values(request)?;
        if parts.len() > 1 && entity.is_hidden(name) {
            return Err(Error::usage(format!(
                "these values of {name:?} need several requests, which would give partial sums as it is not in the output"
            ))
            .help(format!("select fewer; {}", cure_for_hidden(entity, name))));
        }
        divided.extend(parts);
    }
    Ok(divided)
}

/// A date alone stands for the range of its moments.
fn time_of_day_hint(entity: &Entity, name: &str) -> &'static str {
    let has_times = matches!(entity.property(name).field.kind, ColumnType::Timestamp | ColumnType::Instant);
    if has_times { ", with a time of day such as 00:00" } else { "" }
}

fn cure_for_hidden(entity: &Entity, name: &str) -> String {
    if entity.set.properties.iter().any(|own| own.field.name == name) {
        "or add it to --columns".to_owned()
    } else {
        format!("or name the column that it filters with --variable {name}=COLUMN")
    }
}

/// The values that a test allows a field, if it lists them.
fn points(test: &Selection, name: &str) -> Option<Vec<(Value, Selection)>> {
    let parts = if let Selection::Any(parts) = test { parts } else { std::slice::from_ref(test) };
    parts.iter().map(|part| Some((part.single_value(name)?.clone(), part.clone()))).collect()
}

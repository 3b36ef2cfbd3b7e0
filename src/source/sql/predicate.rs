//! Selections as SQL conditions.
//!
//! A condition is true for its rows, and false or NULL for the others. None is ever negated with
//! NOT, which would lose the NULLs.

use crate::db::{Dialect, Tuples};
use crate::error::Result;
use crate::model::{Comparison, Cut, Field, Interval, Relation, Selection, Slice, Tagging, Value};

/// Beyond this many intervals, a search tree is cheaper per row than a chain of ORs.
const MOST_CHAINED_INTERVALS: usize = 16;

#[derive(Clone, PartialEq)]
enum Test {
    Always,
    Never,
    Sql(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Below,
    Above,
}

pub(super) struct Predicates<'a> {
    pub dialect: &'a dyn Dialect,
    pub relation: &'a Relation,
    /// Fields whose tests no index serves, so that they only need to be cheap.
    pub unindexed: &'a [String],
}

impl Predicates<'_> {
    /// `None` if the selection is every row.
    pub fn condition(&self, selection: &Selection) -> Result<Option<String>> {
        Ok(Some(self.test(selection)?).filter(|test| *test != Test::Always).map(Test::into_sql))
    }

    /// An expression for a row's tag: a binary search over the cuts.
    pub fn tag(&self, tagging: &Tagging) -> Result<String> {
        Ok(Predicates { unindexed: &tagging.fields, ..*self }
            .search(&self.fields(&tagging.fields)?, &tagging.cuts, &tagging.tags)
            .unwrap_or_default())
    }

    fn search(&self, fields: &[&Field], cuts: &[Cut], tags: &[Option<u64>]) -> Option<String> {
        if cuts.is_empty() {
            return tags[0].map(|tag| tag.to_string());
        }
        let middle = cuts.len() / 2;
        let below = self.search(fields, &cuts[..middle], &tags[..=middle]);
        let above = self.search(fields, &cuts[middle + 1..], &tags[middle + 1..]);
        // The side without NULL needs no test for it.
        let (side, first, second) =
            if self.dialect.nulls_first() { (Side::Above, above, below) } else { (Side::Below, below, above) };
        match (first, second) {
            (Some(first), Some(second)) => {
                let test = self.beyond(fields, &cuts[middle], side, true).into_sql();
                Some(format!("CASE WHEN {test} THEN {first} ELSE {second} END"))
            }
            (only, None) | (None, only) => only,
        }
    }

    fn test(&self, selection: &Selection) -> Result<Test> {
        let tests = |parts: &[Selection]| parts.iter().map(|part| self.test(part)).collect::<Result<Vec<_>>>();
        Ok(match selection {
            Selection::All(parts) => Test::all(tests(parts)?),
            Selection::Any(parts) => Test::any(tests(parts)?),
            Selection::Except(part) => {
                Test::Sql(format!("CASE WHEN {} THEN 0 ELSE 1 END = 1", self.test(part)?.into_sql()))
            }
            Selection::IsNull(name) => self.equal(self.relation.field(name)?, &Value::Null),
            Selection::Compare(name, comparison, value) => self.compare(self.relation.field(name)?, *comparison, value),
            Selection::Matches(name, pattern) => Test::Sql(self.dialect.matches(self.relation.field(name)?, pattern)),
            Selection::Within(slice) => self.within(slice)?,
        })
    }

    fn within(&self, slice: &Slice) -> Result<Test> {
        let fields = self.fields(&slice.fields)?;
        if slice.intervals.len() <= MOST_CHAINED_INTERVALS {
            return Ok(Test::any(slice.intervals.iter().map(|interval| self.interval(&fields, interval)).collect()));
        }
        let mut tagging = Tagging::new(&slice.fields, slice.intervals.iter().map(|interval| (interval, 1)));
        tagging.tags.iter_mut().for_each(|tag| *tag = tag.or(Some(0)));
        let ends = Interval {
            from: slice.intervals[0].from.clone(),
            to: slice.intervals[slice.intervals.len() - 1].to.clone(),
        };
        Ok(Test::all(vec![self.interval(&fields, &ends), Test::Sql(format!("{} = 1", self.tag(&tagging)?))]))
    }

    fn interval(&self, fields: &[&Field], interval: &Interval) -> Test {
        if let Some(values) = interval.point() {
            return Test::all(fields.iter().zip(values).map(|(field, value)| self.equal(field, value)).collect());
        }
        let mut hints = Vec::new();
        if let (Some(from), Some(to)) = (&interval.from, &interval.to)
            && from.values.len() > 1
            && to.values.len() > 1
        {
            // Such as SAP's client, which leads every key and is the same in every row.
            if from.values[0] == to.values[0] {
                let rest = |cut: &Cut| Some(Cut { values: cut.values[1..].to_vec(), ..*cut });
                let others = self.interval(&fields[1..], &Interval { from: rest(from), to: rest(to) });
                return Test::all(vec![self.equal(fields[0], &from.values[0]), others]);
            }
            if self.dialect.tuples() == Tuples::Hinted && fields.iter().all(|field| !field.nullable) {
                hints.extend(
                    [(from, Side::Above), (to, Side::Below)]
                        .map(|(cut, side)| self.past(fields[0], &cut.values[0], side, true, false)),
                );
            }
        }
        let ends = [(&interval.from, Side::Above), (&interval.to, Side::Below)];
        let may_be_null = ends.iter().any(|(cut, _)| cut.as_ref().is_none_or(|cut| cut.values[0] == Value::Null));
        let tests =
            ends.into_iter().filter_map(|(cut, side)| Some(self.beyond(fields, cut.as_ref()?, side, may_be_null)));
        Test::all(hints.into_iter().chain(tests).collect())
    }

    /// The rows on one side of a cut. `may_be_null` is about the first field.
    fn beyond(&self, fields: &[&Field], cut: &Cut, side: Side, may_be_null: bool) -> Test {
        let inclusive = (side == Side::Above) != cut.after;
        let fields = &fields[..cut.values.len()];
        let has_nulls = fields.iter().any(|field| field.nullable) || cut.values.contains(&Value::Null);
        if fields.len() > 1 && !has_nulls && self.dialect.tuples() != Tuples::SpeltOut {
            // Only this form lets an index seek on more than its first column.
            let names: Vec<String> = fields.iter().map(|field| self.dialect.compared(field)).collect();
            let values: Vec<String> =
                fields.iter().zip(&cut.values).map(|(field, value)| self.dialect.literal(field, value)).collect();
            return Test::Sql(format!(
                "({}) {} ({})",
                names.join(", "),
                symbol(side.comparison(inclusive)),
                values.join(", ")
            ));
        }
        let mut pairs = fields.iter().zip(&cut.values).enumerate().rev();
        let step = |place: usize, field: &Field, value: &Value, inclusive: bool| {
            self.past(field, value, side, inclusive, field.nullable && (place > 0 || may_be_null))
        };
        let last = pairs.next().map_or(Test::Always, |(place, (field, value))| step(place, field, value, inclusive));
        pairs.fold(last, |rest, (place, (field, value))| {
            Test::all(vec![step(place, field, value, true), Test::any(vec![step(place, field, value, false), rest])])
        })
    }

    /// The rows whose one field sorts to one side of a value.
    fn past(&self, field: &Field, value: &Value, side: Side, inclusive: bool, may_be_null: bool) -> Test {
        let towards_null = (side == Side::Below) == self.dialect.nulls_first();
        match (value, towards_null, inclusive) {
            (Value::Null, true, true) => self.equal(field, value),
            (Value::Null, true, false) => Test::Never,
            (Value::Null, false, true) => Test::Always,
            (Value::Null, false, false) => Test::Sql(self.dialect.is_not_null(field)),
            _ => {
                let nulls = if towards_null && may_be_null { self.equal(field, &Value::Null) } else { Test::Never };
                Test::any(vec![self.compare(field, side.comparison(inclusive), value), nulls])
            }
        }
    }

    fn equal(&self, field: &Field, value: &Value) -> Test {
        match value {
            Value::Null => Test::Sql(self.dialect.is_null(field)),
            _ => self.compare(field, Comparison::Equal, value),
        }
    }

    fn compare(&self, field: &Field, comparison: Comparison, value: &Value) -> Test {
        let compared = if self.unindexed.contains(&field.name) {
            self.dialect.searched(field, value)
        } else {
            self.dialect.compared(field)
        };
        Test::Sql(format!("{compared} {} {}", symbol(comparison), self.dialect.literal(field, value)))
    }

    fn fields(&self, names: &[String]) -> Result<Vec<&Field>> {
        names.iter().map(|name| self.relation.field(name)).collect()
    }
}

impl Side {
    fn comparison(self, inclusive: bool) -> Comparison {
        match (self, inclusive) {
            (Self::Below, false) => Comparison::Less,
            (Self::Below, true) => Comparison::AtMost,
            (Self::Above, true) => Comparison::AtLeast,
            (Self::Above, false) => Comparison::Greater,
        }
    }
}

fn symbol(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Equal => "=",
        Comparison::AtLeast => ">=",
        Comparison::Greater => ">",
    }
}

impl Test {
    fn all(parts: Vec<Self>) -> Self {
        Self::join(parts, " AND ", Self::Always, Self::Never)
    }

    fn any(parts: Vec<Self>) -> Self {
        Self::join(parts, " OR ", Self::Never, Self::Always)
    }

    fn join(mut parts: Vec<Self>, word: &str, neutral: Self, decisive: Self) -> Self {
        // Engines limit how deep an expression nests, and each link of a chain is one level.
        const LONGEST_CHAIN: usize = 32;
        if parts.contains(&decisive) {
            return decisive;
        }
        parts.retain(|part| *part != neutral);
        if parts.len() < 2 {
            return parts.pop().unwrap_or(neutral);
        }
        let mut links: Vec<String> = parts.into_iter().map(Self::into_sql).collect();
        while links.len() > LONGEST_CHAIN {
            links = links.chunks(LONGEST_CHAIN).map(|chain| format!("({})", chain.join(word))).collect();
        }
        let chain = links.join(word);
        Self::Sql(if neutral == Self::Never { format!("({chain})") } else { chain })
    }

    fn into_sql(self) -> String {
        match self {
            Self::Always => "1 = 1".to_owned(),
            Self::Never => "1 = 0".to_owned(),
            Self::Sql(sql) => sql,
        }
    }
}

//! Selections for a source that has no SQL: taken apart into plain tests, or tried on a row.

use std::cmp::Ordering;

use super::{Comparison, Cut, Interval, PatternPart, Selection, Value};
use crate::error::Result;

/// Says whether a field's value stands so to another. Neither is NULL.
type Judge<'a> = &'a dyn Fn(&str, &Value, Comparison, &Value) -> Result<bool>;

impl Selection {
    /// Whether it holds for a row whose values are in their natural order: NULL first, numbers by
    /// size and text by its bytes.
    pub fn holds(&self, value_of: &dyn Fn(&str) -> Value) -> bool {
        let judge = |_: &str, own: &Value, comparison: Comparison, other: &Value| {
            Ok(comparison.admits(own.natural_order(other)))
        };
        matches!(self.holds_by(value_of, &judge), Ok(true))
    }

    pub(crate) fn holds_by(&self, value_of: &dyn Fn(&str) -> Value, judge: Judge) -> Result<bool> {
        let any_is = |parts: &[Self], truth: bool| {
            parts.iter().try_fold(false, |found, part| Result::Ok(found || part.holds_by(value_of, judge)? == truth))
        };
        Ok(match self {
            Self::All(parts) => !any_is(parts, false)?,
            Self::Any(parts) => any_is(parts, true)?,
            Self::Except(part) => !part.holds_by(value_of, judge)?,
            Self::IsNull(field) => value_of(field) == Value::Null,
            Self::Compare(field, comparison, other) => match value_of(field) {
                Value::Null => false,
                own => judge(field, &own, *comparison, other)?,
            },
            Self::Matches(field, pattern) => match value_of(field) {
                Value::Null => false,
                own => matches_pattern(&own.to_string(), pattern),
            },
            Self::Within(_) => self.plain(&|_| true).holds_by(value_of, judge)?,
        })
    }

    /// The same rows with no `Within`, and `Except` only around single tests. NULL sorts first.
    pub(crate) fn plain(&self, is_nullable: &dyn Fn(&str) -> bool) -> Self {
        self.lowered(true, is_nullable)
    }

    fn lowered(&self, wanted: bool, is_nullable: &dyn Fn(&str) -> bool) -> Self {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                let parts = parts.iter().map(|part| part.lowered(wanted, is_nullable));
                joined(matches!(self, Self::All(_)) == wanted, parts)
            }
            Self::Except(part) => part.lowered(!wanted, is_nullable),
            Self::Within(slice) => ranges(&slice.fields, &slice.intervals).lowered(wanted, is_nullable),
            Self::IsNull(field) if !is_nullable(field) => joined(!wanted, []),
            _ if wanted => self.clone(),
            _ => Self::Except(Box::new(self.clone())),
        }
    }
}

impl Comparison {
    pub(crate) fn admits(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }
}

impl Value {
    pub(crate) fn natural_order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Null, _) | (_, Self::Null) => (*self != Self::Null).cmp(&(*other != Self::Null)),
            (Self::Int(own), Self::Int(other)) => own.cmp(other),
            (Self::Int(own), Self::Real(_)) => Self::Real(*own as f64).natural_order(other),
            (Self::Real(_), Self::Int(_)) => other.natural_order(self).reverse(),
            (Self::Real(own), Self::Real(other)) => own.partial_cmp(other).unwrap_or_else(|| own.total_cmp(other)),
            (Self::Text(own), Self::Text(other)) => own.cmp(other),
            _ => self.to_string().cmp(&other.to_string()),
        }
    }
}

/// All of some parts or any, without nesting or parts that make no difference.
fn joined(all: bool, parts: impl IntoIterator<Item = Selection>) -> Selection {
    let mut flat = Vec::new();
    for part in parts {
        match (part, all) {
            (Selection::All(inner), true) | (Selection::Any(inner), false) => flat.extend(inner),
            (Selection::All(inner) | Selection::Any(inner), _) if inner.is_empty() => return joined(!all, []),
            (other, _) => flat.push(other),
        }
    }
    match (flat.len(), all) {
        (1, _) => flat.remove(0),
        (_, true) => Selection::All(flat),
        (_, false) => Selection::Any(flat),
    }
}

fn ranges(fields: &[String], intervals: &[Interval]) -> Selection {
    let equal = |values: &[Value]| Selection::all(fields.iter().zip(values).map(|(field, value)| is(field, value)));
    // The rest of a value list is told by what it leaves out, so that it depends on no order.
    if let [Interval { from: None, .. }, .., Interval { to: None, .. }] = intervals {
        let gap =
            |pair: &[Interval]| Interval { from: pair[0].to.clone(), to: pair[1].from.clone() }.point().map(equal);
        if let Some(points) = intervals.windows(2).map(gap).collect() {
            return Selection::Except(Box::new(Selection::Any(points)));
        }
    }
    let range = |interval: &Interval| {
        let ends = [(&interval.from, true), (&interval.to, false)];
        let sides = ends.into_iter().filter_map(|(cut, above)| Some(beyond(fields, cut.as_ref()?, above)));
        interval.point().map_or_else(|| Selection::all(sides), equal)
    };
    Selection::Any(intervals.iter().map(range).collect())
}

/// The rows on one side of a cut.
fn beyond(fields: &[String], cut: &Cut, above: bool) -> Selection {
    let side = |field: &String, value: &Value, or_equal: bool| {
        let null = Selection::IsNull(field.clone());
        let compare = |comparison| Selection::Compare(field.clone(), comparison, value.clone());
        match (value, above, or_equal) {
            (Value::Null, true, false) => Selection::Except(Box::new(null)),
            (Value::Null, false, true) => null,
            (Value::Null, ..) => joined(above, []),
            (_, true, _) => compare(if or_equal { Comparison::AtLeast } else { Comparison::Greater }),
            _ => Selection::Any(vec![compare(if or_equal { Comparison::AtMost } else { Comparison::Less }), null]),
        }
    };
    let mut inside_out = fields.iter().zip(&cut.values).rev();
    let last = inside_out.next().map_or(Selection::EVERYTHING, |(field, value)| side(field, value, cut.after != above));
    inside_out.fold(last, |inner, (field, value)| {
        Selection::Any(vec![side(field, value, false), Selection::All(vec![is(field, value), inner])])
    })
}

fn is(field: &str, value: &Value) -> Selection {
    match value {
        Value::Null => Selection::IsNull(field.to_owned()),
        _ => Selection::Compare(field.to_owned(), Comparison::Equal, value.clone()),
    }
}

fn matches_pattern(text: &str, pattern: &[PatternPart]) -> bool {
    let chars: Vec<char> = text.chars().collect();
    // Whether the parts so far match each of the text's beginnings.
    let mut matched: Vec<bool> = (0..=chars.len()).map(|length| length == 0).collect();
    for part in pattern {
        if *part == PatternPart::AnyText {
            (1..matched.len()).for_each(|length| matched[length] |= matched[length - 1]);
        } else {
            let fits = |char: &char| *part == PatternPart::AnyChar || *part == PatternPart::Plain(*char);
            matched = [false].into_iter().chain(chars.iter().zip(matched).map(|(char, so)| so && fits(char))).collect();
        }
    }
    matched[chars.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_divides_tuples_with_nulls_where_they_sort() {
        let values = [Value::Null, Value::Int(1), Value::Int(2)];
        let rows: Vec<Vec<Value>> = (0..9).map(|n| vec![values[n / 3].clone(), values[n % 3].clone()]).collect();
        let fields = ["a".to_owned(), "b".to_owned()];
        for (place, values) in rows.iter().enumerate() {
            for (cut, below) in [(Cut::before(0, values), place), (Cut::after(0, values), place + 1)] {
                let taken = |from, to| -> Vec<usize> {
                    let range = Selection::between(&fields, from, to);
                    (0..9).filter(|&row| range.holds(&|field| rows[row][usize::from(field == "b")].clone())).collect()
                };
                assert_eq!(taken(None, Some(cut.clone())), Vec::from_iter(0..below));
                assert_eq!(taken(Some(cut), None), Vec::from_iter(below..9));
            }
        }
    }
}

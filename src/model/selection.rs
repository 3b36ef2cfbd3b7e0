//! Conditions on fields, as typed data. The order of variants is part of the state file's format.

use serde::{Deserialize, Serialize};

use super::Value;

/// A condition on the fields of a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Selection {
    /// Every part holds. With no parts: every row.
    All(Vec<Selection>),
    /// Some part holds. With no parts: no row.
    Any(Vec<Selection>),
    /// The part does not hold. Unlike SQL's NOT, this keeps rows for which it is NULL.
    Except(Box<Selection>),
    /// The field is NULL.
    IsNull(String),
    /// The field compares so with a value that is not NULL.
    Compare(String, Comparison, Value),
    /// The field's text matches a pattern, in which letter case counts.
    Matches(String, Vec<PatternPart>),
    /// The row lies in some ranges of the source's order.
    Within(Slice),
}

/// How a field stands to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

/// One piece of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PatternPart {
    /// This very character.
    Plain(char),
    /// Any one character.
    AnyChar,
    /// Any text, the empty one too.
    AnyText,
}

/// One split's share in a portion: some intervals of the order of some fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// The fields that are sorted by, the most significant first.
    pub fields: Vec<String>,
    /// Disjoint and ascending.
    pub intervals: Vec<Interval>,
}

/// The rows between two cuts. A missing end is open, and takes in NULL if that sorts there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Interval {
    pub from: Option<Cut>,
    pub to: Option<Cut>,
}

/// A point between rows in the source's order. No row is ever on a cut, so intervals can't overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// The cut's place among the cuts of its split, by which they sort without comparing values.
    pub rank: u32,
    /// Values of the first few fields.
    pub values: Vec<Value>,
    /// Whether the cut is just after the rows with these values, and not just before them.
    pub after: bool,
}

impl Default for Selection {
    fn default() -> Self {
        Self::EVERYTHING
    }
}

impl Selection {
    /// Every row.
    pub const EVERYTHING: Self = Self::All(Vec::new());

    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Self::All(inner) => flat.extend(inner),
                other => flat.push(other),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Self::All(flat) }
    }

    pub(crate) fn and(&self, other: Self) -> Self {
        Self::all([self.clone(), other])
    }

    pub(crate) fn within(slices: &[Slice]) -> Self {
        Self::all(slices.iter().cloned().map(Self::Within))
    }

    /// The fields that it looks at.
    pub fn fields(&self) -> Vec<&String> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::fields).collect(),
            Self::Except(part) => part.fields(),
            Self::IsNull(field) | Self::Compare(field, ..) | Self::Matches(field, _) => vec![field],
            Self::Within(slice) => slice.fields.iter().collect(),
        }
    }

    /// Conditions that together are this one, each on as few fields as may be.
    pub fn conjuncts(&self) -> Vec<Self> {
        let equal = |(field, value): (&String, &Value)| match value {
            Value::Null => Self::IsNull(field.clone()),
            _ => Self::Compare(field.clone(), Comparison::Equal, value.clone()),
        };
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            Self::Any(parts) if parts.len() == 1 => parts[0].conjuncts(),
            Self::Within(Slice { fields, intervals }) if intervals.len() == 1 => match intervals[0].point() {
                Some(values) => fields.iter().zip(values).map(equal).collect(),
                None => vec![self.clone()],
            },
            _ => vec![self.clone()],
        }
    }

    /// The one value that a conjunct allows a field.
    pub fn single_value(&self, field: &str) -> Option<&Value> {
        match self {
            Self::IsNull(own) if own == field => Some(&Value::Null),
            Self::Compare(own, Comparison::Equal, value) if own == field => Some(value),
            _ => None,
        }
    }

    /// The rows between two points of the order of `fields`.
    pub(crate) fn between(fields: &[String], from: Option<Cut>, to: Option<Cut>) -> Self {
        Self::Within(Slice { fields: fields.to_vec(), intervals: vec![Interval { from, to }] })
    }
}

impl Interval {
    /// Holds just these values, which are at `place` among several such intervals in ascending order.
    pub(crate) fn at(place: usize, values: &[Value]) -> Self {
        Self { from: Some(Cut::before(2 * place, values)), to: Some(Cut::after(2 * place + 1, values)) }
    }

    /// The values that every row of the interval has, if it is that narrow.
    pub fn point(&self) -> Option<&[Value]> {
        let (from, to) = (self.from.as_ref()?, self.to.as_ref()?);
        (!from.after && to.after && from.values == to.values).then_some(&from.values)
    }
}

impl Cut {
    pub(crate) fn before(rank: usize, values: &[Value]) -> Self {
        Self { rank: rank as u32, values: values.to_vec(), after: false }
    }

    pub(crate) fn after(rank: usize, values: &[Value]) -> Self {
        Self { after: true, ..Self::before(rank, values) }
    }
}

//! Plain tests as the text of `$filter`, or tried here where the service can't.

use super::entity::Entity;
use super::metadata::Filtering;
use crate::error::{Error, Result};
use crate::model::{Comparison, PatternPart, Selection, Value};

impl Entity {
    /// Patterns are shown but never sent: services differ in whether letter case counts.
    pub fn text(&self, test: &Selection) -> Result<String> {
        let join = |parts: &[Selection], word: &str, if_none: &str| -> Result<String> {
            let texts = parts.iter().map(|part| self.text(part)).collect::<Result<Vec<_>>>()?;
            Ok(match &texts[..] {
                [] => if_none.to_owned(),
                [only] => only.clone(),
                _ => format!("({})", texts.join(word)),
            })
        };
        let compare =
            |name: &str, operator, value| Ok(format!("{name} {operator} {}", self.property(name).literal(value)?));
        match test {
            Selection::All(parts) => join(parts, " and ", "true"),
            Selection::Any(parts) => join(parts, " or ", "false"),
            Selection::IsNull(name) => compare(name, "eq", &Value::Null),
            Selection::Compare(name, comparison, value) => compare(name, operators(*comparison)[0], value),
            // Services differ in what `not` and `ne` make of NULL.
            Selection::Except(part) => match &**part {
                Selection::IsNull(name) => compare(name, "ne", &Value::Null),
                Selection::Compare(name, comparison, value) => {
                    let opposite = compare(name, operators(*comparison)[1], value)?;
                    let is_nullable = self.property(name).field.nullable;
                    Ok(if is_nullable { format!("({opposite} or {name} eq null)") } else { opposite })
                }
                other => Ok(format!("not {}", self.text(other)?)),
            },
            Selection::Matches(name, pattern) => {
                let text = |part: &PatternPart| match part {
                    PatternPart::Plain(char @ ('*' | '+' | '#')) => format!("#{char}"),
                    PatternPart::Plain(char) => char.to_string(),
                    PatternPart::AnyChar => "+".to_owned(),
                    PatternPart::AnyText => "*".to_owned(),
                };
                Ok(format!("{name} ~ '{}'", pattern.iter().map(text).collect::<String>()))
            }
            Selection::Within(_) => self.text(&Selection::All(self.tests(test)?)),
        }
    }

    /// Whether the service takes a test as it is.
    pub fn can_send(&self, test: &Selection) -> bool {
        match test {
            Selection::All(parts) | Selection::Any(parts) => parts.iter().all(|part| self.can_send(part)),
            Selection::Except(part) => self.can_send(part),
            Selection::IsNull(name) | Selection::Compare(name, ..) => {
                self.set.properties.iter().any(|own| own.field.name == *name && own.filtering == Filtering::Anything)
            }
            Selection::Matches(..) | Selection::Within(_) => false,
        }
    }

    /// An error where the answer depends on the service's collation.
    pub fn holds(&self, test: &Selection, value_of: &dyn Fn(&str) -> Value) -> Result<bool> {
        test.holds_by(value_of, &|name, own, comparison, other| {
            let property = self.property(name);
            if comparison != Comparison::Equal && !property.is_order_certain(own, other) {
                return Err(Error::permanent(format!(
                    "the service can't be asked for this range of {name:?}, and only it knows whether {:?} sorts before {:?}",
                    own.to_string(),
                    other.to_string()
                ))
                .help("select single values of it"));
            }
            Ok(comparison.admits(property.order(own, other)))
        })
    }
}

/// The operator, and its opposite.
fn operators(comparison: Comparison) -> [&'static str; 2] {
    match comparison {
        Comparison::Less => ["lt", "ge"],
        Comparison::AtMost => ["le", "gt"],
        Comparison::Equal => ["eq", "ne"],
        Comparison::AtLeast => ["ge", "lt"],
        Comparison::Greater => ["gt", "le"],
    }
}

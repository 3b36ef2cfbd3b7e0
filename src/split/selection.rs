//! From the user's range rows to a typed selection.

use super::Planner;
use super::typing::Typist;
use crate::error::Result;
use crate::job::{Operator, Select, Sign};
use crate::model::{Comparison, PatternPart, Selection, Value};

/// On each field, any inclusion and no exclusion must hold.
pub(super) fn build(planner: &mut Planner, rows: &[Select]) -> Result<Selection> {
    let names: Vec<String> =
        rows.iter().map(|row| Ok(planner.relation().find(&row.field)?.name.clone())).collect::<Result<_>>()?;
    let mut parts = Vec::new();
    for (place, name) in names.iter().enumerate().filter(|(place, name)| !names[..*place].contains(name)) {
        let typist = Typist::new(planner, name)?;
        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for (row, _) in rows.iter().zip(&names).skip(place).filter(|(_, own)| *own == name) {
            let test = test(&typist, name, row).map_err(|error| error.within("--select"))?;
            if row.sign == Sign::Include { included.push(test) } else { excluded.push(test) }
        }
        parts.extend((!included.is_empty()).then_some(Selection::Any(included)));
        parts.extend((!excluded.is_empty()).then_some(Selection::Except(Box::new(Selection::Any(excluded)))));
    }
    Ok(Selection::all(parts))
}

fn test(typist: &Typist, name: &str, row: &Select) -> Result<Selection> {
    use Comparison::*;
    let compare = |comparison, text: &str| -> Result<Selection> {
        let against = |comparison, value| match value {
            Value::Null if comparison == Equal => Selection::IsNull(name.to_owned()),
            value => Selection::Compare(name.to_owned(), comparison, value),
        };
        Ok(match (comparison, typist.whole_day(text)?) {
            (Less | AtLeast, Some([start, _])) => against(comparison, start),
            (AtMost, Some([_, end])) => against(Less, end),
            (Greater, Some([_, end])) => against(AtLeast, end),
            (Equal, Some([start, end])) => Selection::all([against(AtLeast, start), against(Less, end)]),
            (Equal, None) => {
                Selection::Any(typist.values(text)?.into_iter().map(|value| against(Equal, value)).collect())
            }
            (_, None) => against(comparison, typist.value(text)?),
        })
    };
    let matching = match row.option {
        Operator::Eq | Operator::Ne => compare(Equal, &row.low)?,
        Operator::Gt => compare(Greater, &row.low)?,
        Operator::Ge => compare(AtLeast, &row.low)?,
        Operator::Lt => compare(Less, &row.low)?,
        Operator::Le => compare(AtMost, &row.low)?,
        Operator::Bt | Operator::Nb => {
            Selection::all([compare(AtLeast, &row.low)?, compare(AtMost, row.high.as_deref().unwrap_or_default())?])
        }
        Operator::Cp | Operator::Np => Selection::Matches(name.to_owned(), pattern(&row.low)),
    };
    Ok(match row.option {
        // As in SQL, NULL is neither equal nor unequal to anything.
        Operator::Ne | Operator::Nb | Operator::Np => {
            Selection::Except(Box::new(Selection::Any(vec![matching, Selection::IsNull(name.to_owned())])))
        }
        _ => matching,
    })
}

fn pattern(text: &str) -> Vec<PatternPart> {
    let mut chars = text.chars();
    std::iter::from_fn(|| {
        Some(match chars.next()? {
            '*' => PatternPart::AnyText,
            '+' => PatternPart::AnyChar,
            '#' => PatternPart::Plain(chars.next().unwrap_or('#')),
            char => PatternPart::Plain(char),
        })
    })
    .collect()
}

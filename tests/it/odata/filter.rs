//! The test service's reading of `$filter`.

use std::cmp::Ordering;

use serde_json::{Value, json};

pub enum Filter {
    And(Vec<Filter>),
    Or(Vec<Filter>),
    Test(String, String, Value),
}

impl Filter {
    pub fn parse(text: &str) -> Self {
        let mut tokens = split(text, " ()");
        tokens.retain(|token| token != " ");
        tokens.reverse();
        let filter = if tokens.is_empty() { Self::And(Vec::new()) } else { Self::joined(&mut tokens, "or") };
        assert!(tokens.is_empty(), "{text}");
        filter
    }

    fn joined(tokens: &mut Vec<String>, word: &str) -> Self {
        let mut parts = Vec::new();
        while parts.is_empty() || tokens.pop_if(|token| token == word).is_some() {
            parts.push(if word == "or" { Self::joined(tokens, "and") } else { Self::single(tokens) });
        }
        if word == "or" { Self::Or(parts) } else { Self::And(parts) }
    }

    fn single(tokens: &mut Vec<String>) -> Self {
        let first = tokens.pop().unwrap();
        if first != "(" {
            return Self::Test(first, tokens.pop().unwrap(), literal(&tokens.pop().unwrap()));
        }
        let inner = Self::joined(tokens, "or");
        assert_eq!(tokens.pop().unwrap(), ")");
        inner
    }

    /// As in SQL, only `eq null` holds for NULL.
    pub fn holds(&self, row: &Value) -> bool {
        match self {
            Self::And(parts) => parts.iter().all(|part| part.holds(row)),
            Self::Or(parts) => parts.iter().any(|part| part.holds(row)),
            Self::Test(name, operator, Value::Null) => row[name].is_null() == (operator == "eq"),
            Self::Test(name, operator, value) => {
                let true_for = [["lt", "le", "ne"], ["eq", "le", "ge"], ["gt", "ge", "ne"]];
                !row[name].is_null() && true_for[(order(&row[name], value) as i8 + 1) as usize].contains(&&**operator)
            }
        }
    }

    /// The operators that are used on a property, each followed by a space.
    pub fn operators(&self, property: &str) -> String {
        match self {
            Self::And(parts) | Self::Or(parts) => parts.iter().map(|part| part.operators(property)).collect(),
            Self::Test(name, operator, _) if name == property => format!("{operator} "),
            Self::Test(..) => String::new(),
        }
    }
}

/// Cuts at some characters outside quotes, and keeps those as pieces too.
pub fn split(text: &str, separators: &str) -> Vec<String> {
    let (mut pieces, mut is_quoted) = (vec![String::new()], false);
    for char in text.chars() {
        is_quoted ^= char == '\'';
        if !is_quoted && separators.contains(char) {
            pieces.extend([char.to_string(), String::new()]);
        } else {
            pieces.last_mut().unwrap().push(char);
        }
    }
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

pub fn literal(text: &str) -> Value {
    match text.split_once('\'') {
        Some(("datetime", day)) => json!(day.strip_suffix("T00:00:00'").unwrap()),
        Some((_, quoted)) => json!(quoted.strip_suffix('\'').unwrap().replace("''", "'")),
        None => serde_json::from_str(text.trim_end_matches(['L', 'M'])).unwrap(),
    }
}

/// Unlike the client's: NULL is last, and letter case counts least.
pub fn order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => (a.to_lowercase(), a).cmp(&(b.to_lowercase(), b)),
        _ => (a.is_null(), a.as_i64()).cmp(&(b.is_null(), b.as_i64())),
    }
}

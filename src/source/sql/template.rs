//! A query's text with its `{{NAME}}` and `{{NAME.value}}` found. Quoted text and comments have none.

use std::ops::Range;

use crate::error::{Error, Result};

/// Words that end a SELECT's FROM and WHERE.
const AFTER_WHERE: [&str; 11] =
    ["GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "FETCH", "UNION", "INTERSECT", "EXCEPT", ";"];

#[derive(Clone, Debug, PartialEq)]
pub(in crate::source) enum Piece {
    Sql(String),
    /// The condition on these names.
    Condition(Vec<String>),
    /// The single value of this name.
    Value(String),
}

struct Token {
    at: Range<usize>,
    /// How many brackets are open around it.
    depth: usize,
}

/// Words, placeholders, semicolons and closing brackets.
fn tokens(query: &str) -> Vec<Token> {
    let (mut tokens, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    while let Some(first) = query[start..].chars().next() {
        let rest = &query[start..];
        let through = |opening: usize, closing: &str| {
            rest[opening..].find(closing).map_or(rest.len(), |at| opening + at + closing.len())
        };
        let is_word = |char: char| char.is_alphanumeric() || char == '_';
        let (length, is_token) = match first {
            '\'' | '"' | '`' => (through(1, &rest[..1]), false),
            _ if rest.starts_with("--") => (through(2, "\n"), false),
            _ if rest.starts_with("/*") => (through(2, "*/"), false),
            _ if rest.starts_with("{{") => (through(2, "}}"), true),
            _ if is_word(first) => (rest.find(|char| !is_word(char)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), ");".contains(first)),
        };
        depth = (depth + usize::from(first == '(')).saturating_sub(usize::from(first == ')'));
        tokens.extend(is_token.then_some(Token { at: start..start + length, depth }));
        start += length;
    }
    tokens
}

fn placeholder(token: &str) -> Option<&str> {
    Some(token.strip_prefix("{{")?.strip_suffix("}}")?.trim())
}

/// `resolve` gives the name under which a placeholder's variable is known.
pub(super) fn parse(query: &str, resolve: &dyn Fn(&str) -> Result<String>) -> Result<Vec<Piece>> {
    let (mut pieces, mut taken) = (Vec::new(), 0);
    for token in tokens(query).iter().filter(|token| query[token.at.clone()].starts_with("{{")) {
        let name = placeholder(&query[token.at.clone()])
            .ok_or_else(|| Error::usage("a {{ in the query is not closed").help("write {{NAME}}"))?;
        pieces.push(Piece::Sql(query[taken..token.at.start].to_owned()));
        pieces.push(match name.strip_suffix(".value") {
            Some(name) => Piece::Value(resolve(name)?),
            None => Piece::Condition(vec![resolve(name)?]),
        });
        taken = token.at.end;
    }
    pieces.push(Piece::Sql(query[taken..].to_owned()));
    Ok(pieces)
}

/// A query for the rows that a variable's condition filters, before any grouping: the FROM and WHERE
/// around its first `{{NAME}}`, with other outputs.
pub(super) fn rows_under(query: &str, name: &str, outputs: &str) -> Option<String> {
    let tokens = tokens(query);
    let is = |token: &Token, word: &str| query[token.at.clone()].eq_ignore_ascii_case(word);
    let place = tokens
        .iter()
        .position(|token| placeholder(&query[token.at.clone()]).is_some_and(|own| own.eq_ignore_ascii_case(name)))?;
    let mut depth = tokens[place].depth;
    let select = tokens[..place].iter().rposition(|token| {
        depth = depth.min(token.depth);
        token.depth == depth && is(token, "SELECT")
    })?;
    let mut own = tokens[select..].iter().filter(|token| token.depth <= depth);
    let from = own.find(|token| is(token, "FROM"))?.at.start;
    let end = own.find(|token| token.depth < depth || AFTER_WHERE.iter().any(|word| is(token, word)));
    let main = tokens.iter().find(|token| token.depth == 0 && is(token, "SELECT"));
    let with = main.filter(|_| is(&tokens[0], "WITH")).map_or("", |main| &query[..main.at.start]);
    Some(format!("{with}SELECT {outputs} {}", &query[from..end.map_or(query.len(), |end| end.at.start)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_comments_hold_no_placeholders() {
        let pieces =
            parse("a '{{1}}' /* {{x}} */ {{ /A/B }} {{0C.value}} -- {{y}}", &|name| Ok(name.to_owned())).unwrap();
        let found: Vec<&Piece> = pieces.iter().filter(|piece| !matches!(piece, Piece::Sql(_))).collect();
        assert_eq!(found, [&Piece::Condition(vec!["/A/B".into()]), &Piece::Value("0C".into())]);
    }

    #[test]
    fn the_rows_under_a_variable_are_those_of_its_own_select() {
        let under = |query| rows_under(query, "D", "d").unwrap();
        assert_eq!(
            under("select d, sum(x) from t where (y in (select 1) and {{D}}) group by d"),
            "SELECT d from t where (y in (select 1) and {{D}}) "
        );
        assert_eq!(
            under("select * from (select extract(year from d) from t where {{d}}) u"),
            "SELECT d from t where {{d}}"
        );
        assert_eq!(
            under("with w as (select 1) select 2 from w where {{D}};"),
            "with w as (select 1) SELECT d from w where {{D}}"
        );
    }
}

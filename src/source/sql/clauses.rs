//! The parts of the SELECTs around a placeholder, found by keywords and brackets alone.

use super::template::{Template, Token, is_word};

/// Words that end a SELECT's FROM and WHERE.
const AFTER_WHERE: [&str; 11] =
    ["GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "FETCH", "UNION", "INTERSECT", "EXCEPT", ";"];

/// One entry of a select list.
struct Output<'a> {
    expression: &'a [Token<'a>],
    name: &'a str,
}

impl Template<'_> {
    /// A query for the rows that a variable's condition filters, before any grouping: the FROM and
    /// WHERE around its first `{{NAME}}`, with other outputs.
    pub fn rows_under(&self, variable: &str, outputs: &str) -> Option<String> {
        let select = *self.selects_around(variable).first()?;
        let (from, depth) = (self.end_of_list(select)?, self.tokens[select].depth);
        let is_end = |token: &&Token| {
            token.depth < depth || token.depth == depth && AFTER_WHERE.iter().any(|word| token.is(word))
        };
        let end = self.tokens[from..].iter().find(is_end).map_or(self.text.len(), |end| end.at.start);
        let main = self.main_select().filter(|_| self.tokens[0].is("WITH"));
        let with = main.map_or("", |main| &self.text[..self.tokens[main].at.start]);
        Some(format!("{with}SELECT {outputs} {}", &self.text[self.tokens[from].at.start..end]))
    }

    /// The name under which a variable's column would reach the result. `None` if another expression
    /// takes that name on the way, as `sum(amount) AS amount` does.
    pub fn name_of(&self, variable: &str, column: &Template) -> Option<String> {
        let mut name = last_name(&column.tokens).map(str::to_owned);
        for (level, select) in self.selects_around(variable).into_iter().enumerate() {
            let outputs = self.outputs(select);
            let is_named = |other: &str| name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(other));
            let is_column = |output: &&Output| match level {
                0 => is_same(output.expression, &column.tokens),
                _ => last_name(output.expression).is_some_and(is_named),
            };
            name = match outputs.iter().filter(is_column).min_by_key(|output| !is_named(output.name)) {
                Some(output) => Some(output.name.to_owned()),
                None if outputs.iter().any(|output| is_named(output.name)) => return None,
                None => name,
            };
        }
        name
    }

    /// The places of the SELECTs that a variable's first `{{NAME}}` is in, from the inside out.
    fn selects_around(&self, variable: &str) -> Vec<usize> {
        let is_own = |token: &Token| token.placeholder().is_some_and(|own| own.eq_ignore_ascii_case(variable));
        let Some(place) = self.tokens.iter().position(is_own) else { return Vec::new() };
        let (mut selects, mut depth) = (Vec::<usize>::new(), self.tokens[place].depth);
        for (at, token) in self.tokens[..place].iter().enumerate().rev() {
            depth = depth.min(token.depth);
            let is_further_out = selects.last().is_none_or(|&inner| depth < self.tokens[inner].depth);
            selects.extend((token.depth == depth && token.is("SELECT") && is_further_out).then_some(at));
        }
        // After a WITH, the main SELECT comes later than the placeholder.
        selects.extend(self.main_select().filter(|main| *main > place));
        selects
    }

    fn main_select(&self) -> Option<usize> {
        self.tokens.iter().position(|token| token.depth == 0 && token.is("SELECT"))
    }

    /// The place of a SELECT's own FROM.
    fn end_of_list(&self, select: usize) -> Option<usize> {
        let depth = self.tokens[select].depth;
        (select + 1..self.tokens.len()).take_while(|&at| self.tokens[at].depth >= depth).find(|&at| {
            self.tokens[at].depth == depth && self.tokens[at].is("FROM") && !self.tokens[at - 1].is("DISTINCT")
        })
    }

    fn outputs(&self, select: usize) -> Vec<Output<'_>> {
        let list = &self.tokens[select + 1..self.end_of_list(select).unwrap_or(select + 1)];
        let list = &list[usize::from(list.first().is_some_and(|first| first.is("DISTINCT")))..];
        let entries = list.split(|token| token.depth == self.tokens[select].depth && token.is(","));
        entries.filter_map(Output::of).collect()
    }
}

impl<'a> Output<'a> {
    fn of(entry: &'a [Token<'a>]) -> Option<Self> {
        let name = as_name(entry.last()?)?;
        match entry {
            [expression @ .., word, _] if word.is("AS") => Some(Self { expression, name }),
            _ if last_name(entry).is_some() => Some(Self { expression: entry, name }),
            [expression @ .., before, _] if before.is(")") || as_name(before).is_some() => {
                Some(Self { expression: &entry[..=expression.len()], name })
            }
            _ => None,
        }
    }
}

fn as_name<'a>(token: &Token<'a>) -> Option<&'a str> {
    token.text.starts_with(|char| is_word(char) || "\"`".contains(char)).then(|| token.text.trim_matches(['"', '`']))
}

/// The column's own name, if the tokens are just `column` or `table.column`.
fn last_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let is_path = tokens.split(|token| token.is(".")).all(|part| part.len() == 1);
    as_name(tokens.last().filter(|_| is_path)?)
}

/// `s.day` is `day`, but is not `r.day`.
fn is_same(a: &[Token], b: &[Token]) -> bool {
    let is_alike =
        |(a, b): (&Token, &Token)| as_name(a).unwrap_or(a.text).eq_ignore_ascii_case(as_name(b).unwrap_or(b.text));
    let are_names = last_name(a).is_some() && last_name(b).is_some();
    (are_names || a.len() == b.len()) && a.iter().rev().zip(b.iter().rev()).all(is_alike)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::sqlite::Sqlite;

    #[test]
    fn the_rows_under_a_variable_are_those_of_its_own_select() {
        let under = |query| Template::new(query, &Sqlite).rows_under("D", "d").unwrap();
        assert_eq!(
            under("select d, sum(x) from t where (y in (select 1) and {{D}}) group by d"),
            "SELECT d from t where (y in (select 1) and {{D}}) "
        );
        assert_eq!(
            under("select * from (select extract(year from d), a is distinct from b from t where {{d}}) u"),
            "SELECT d from t where {{d}}"
        );
        assert_eq!(
            under("with w as (select 1) select 2 from w where {{D}};"),
            "with w as (select 1) SELECT d from w where {{D}}"
        );
    }

    #[test]
    fn a_column_is_followed_through_the_names_that_it_is_given() {
        for (column, query, name) in [
            ("s.d", "select distinct d, x from s where {{V}}", Some("d")),
            ("d", "select * from s where {{V}}", Some("d")),
            ("d", r#"select s."d" as "0CALDAY" from s where {{V}}"#, Some("0CALDAY")),
            ("date(ts)", "select DATE( ts ) d from s where {{V}}", Some("d")),
            ("d", "with w as (select d as e from s where {{V}}) select w.e f from w", Some("f")),
            ("x", "select d, sum(x) as x from s where {{V}} group by d", None),
            ("r.d", "select s.d from s, r where {{V}}", None),
            ("d", "select max(d) d from (select d from s where {{V}}) u", None),
            ("d", "with w as (select d from s where {{V}}) select min(d) as d from w", None),
        ] {
            let found = Template::new(query, &Sqlite).name_of("V", &Template::new(column, &Sqlite));
            assert_eq!(found.as_deref(), name, "{query}");
        }
    }
}

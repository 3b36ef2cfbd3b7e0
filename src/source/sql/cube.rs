//! A cube: key figures by characteristics, as a query whose variables are all of its table's columns.

use super::Session;
use super::template::Piece;
use super::variables::{Variables, emptied};
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::job::Input;
use crate::model::{ColumnType, Field, Relation};

const FUNCTIONS: [&str; 5] = ["sum", "min", "max", "count", "avg"];

pub(super) fn declare(
    session: &mut dyn Session,
    dialect: &dyn Dialect,
    table: Relation,
    from: &str,
    input: &Input,
) -> Result<(Relation, Variables)> {
    let key = table.find_all(&input.characteristics)?;
    let grouped = key.iter().map(|name| dialect.quote(name)).collect::<Vec<_>>().join(", ");
    let figures =
        input.key_figures.iter().map(|figure| key_figure(dialect, &table, figure)).collect::<Result<Vec<_>>>()?;
    let own = input.condition.as_ref().map(|own| format!("({own}\n) AND ")).unwrap_or_default();
    let names: Vec<String> = table.fields.iter().map(|field| field.name.clone()).collect();
    let select = |outputs: &str| {
        vec![Piece::Sql(format!("SELECT {outputs} FROM {from} WHERE {own}")), Piece::Condition(names.clone())]
    };
    let mut query = select(&figures.iter().fold(grouped.clone(), |outputs, (sql, _)| format!("{outputs}, {sql}")));
    query.push(Piece::Sql(format!(" GROUP BY {grouped}")));
    let mut relation =
        session.describe(&format!("SELECT * FROM {}", emptied(&query))).map_err(|error| error.within("the cube"))?;
    for (field, (_, kind)) in relation.fields.iter_mut().skip(key.len()).zip(figures) {
        if let Some(kind) = kind.filter(|_| field.untyped) {
            (field.kind, field.untyped) = (kind, false);
        }
    }
    if let Some(clash) =
        relation.fields[key.len()..].iter().find(|figure| names.contains(&figure.name) && !key.contains(&figure.name))
    {
        return Err(Error::usage(format!("the key figure {:?} has the name of a column", clash.name))
            .help("name it otherwise with AS"));
    }
    let listers = key.iter().map(|name| (name.clone(), select(&dialect.quote(name)))).collect();
    let relation = Relation {
        title: "the cube".to_owned(),
        hidden: table.fields.iter().filter(|field| !key.contains(&field.name)).cloned().collect(),
        aliases: key.iter().map(|name| (name.clone(), name.clone())).collect(),
        key,
        path: table.path.clone(),
        by_request: true,
        splits_on_key_only: true,
        ..relation
    };
    Ok((relation, Variables { query, inside: table, listers }))
}

/// The SQL for `sum(amount)` or `sum(amount) AS total`, and its type where the engine may not say.
fn key_figure(dialect: &dyn Dialect, table: &Relation, text: &str) -> Result<(String, Option<ColumnType>)> {
    use ColumnType::*;
    let parts = text
        .split_once('(')
        .and_then(|(function, rest)| Some((function.trim().to_lowercase(), rest.rsplit_once(')')?)));
    let Some((function, (column, alias))) = parts.filter(|(function, _)| FUNCTIONS.contains(&function.as_str())) else {
        return Err(Error::usage(format!("{text:?} is not a key figure"))
            .help(format!("write FUNCTION(COLUMN) [AS NAME], with one of {}", FUNCTIONS.join(", "))));
    };
    let field: Option<&Field> = (function != "count" || column.trim() != "*")
        .then(|| table.find(column.trim().trim_matches('"')))
        .transpose()?;
    let alias = alias.trim();
    let alias = alias.get(..3).filter(|word| word.eq_ignore_ascii_case("as ")).map_or(alias, |_| alias[3..].trim());
    let name = match (alias, field) {
        ("", Some(field)) => format!("{function}_{}", field.name),
        ("", None) => function.clone(),
        _ => alias.to_owned(),
    };
    let argument = field.map_or("*".to_owned(), |field| dialect.quote(&field.name));
    let call = format!("{function}({argument})");
    let own = field.filter(|field| !field.untyped).map(|field| field.kind);
    let (sql, kind) = match (function.as_str(), own) {
        ("count", _) => (call, Some(Int64)),
        ("avg", _) => (call, Some(Float64)),
        // A server's sum has no declared precision, and would have to be written as text.
        ("sum" | "min" | "max", Some(Decimal(_, scale))) if !table.loosely_typed => {
            (format!("cast({call} AS decimal(38, {scale}))"), None)
        }
        ("sum", Some(Int64)) if !table.loosely_typed => (format!("cast({call} AS decimal(38, 0))"), None),
        // SQLite adds decimals as floats. Rounding takes off what that adds, unless a value has more digits.
        ("sum", Some(Decimal(_, scale))) => {
            let sql = format!("iif(max(round({argument}, {scale}) <> {argument}), {call}, round({call}, {scale}))");
            (sql, ColumnType::decimal(38, scale.into()))
        }
        ("sum", own) => (call, own.filter(|kind| matches!(kind, Int64 | Float64))),
        (_, own) => (call, own),
    };
    Ok((format!("{sql} AS {}", dialect.quote(&name)), kind))
}

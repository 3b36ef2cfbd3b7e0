//! A cube: key figures by characteristics, as a query whose variables are all of its table's columns.

use super::Session;
use super::template::Piece;
use super::variables::{Lister, Variables, emptied};
use crate::db::Dialect;
use crate::error::{Error, Result};
use crate::job::Input;
use crate::model::{ColumnType, Field, Relation};

const FUNCTIONS: [&str; 5] = ["sum", "min", "max", "count", "avg"];
/// Leaves room in 38 digits for a sum over ten billion rows.
const MOST_SUMMED_DIGITS: u8 = 28;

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
    let select = |outputs: &str, grouping: &str| {
        vec![
            Piece::Sql(format!("(SELECT {outputs} FROM {from} WHERE {own}")),
            Piece::Condition(names.clone()),
            Piece::Sql(format!("{grouping}) q")),
        ]
    };
    let outputs = figures.iter().fold(grouped.clone(), |outputs, (sql, _)| format!("{outputs}, {sql}"));
    let query = select(&outputs, &format!(" GROUP BY {grouped}"));
    let mut relation =
        session.describe(&format!("SELECT * FROM {}", emptied(&query))).map_err(|error| error.within("the cube"))?;
    for (field, (_, kind)) in relation.fields.iter_mut().skip(key.len()).zip(figures) {
        if let Some(kind) = kind.filter(|_| field.untyped) {
            (field.kind, field.untyped) = (kind, false);
            // A large sum is text, which would compare as above every number.
            let as_number = || format!("cast({} AS numeric)", dialect.quote(&field.name));
            field.expression = matches!(kind, ColumnType::Decimal(..)).then(as_number);
        }
    }
    if let Some(clash) =
        relation.fields[key.len()..].iter().find(|figure| names.contains(&figure.name) && !key.contains(&figure.name))
    {
        return Err(Error::usage(format!("the key figure {:?} has the name of a column", clash.name))
            .help("name it otherwise with AS"));
    }
    let lister = |name: &String| (name.clone(), Lister { from: select(&dialect.quote(name), ""), is_foreign: false });
    let listers = names.iter().map(lister).collect();
    let relation = Relation {
        title: "the cube".to_owned(),
        hidden: table.fields.iter().filter(|field| !key.contains(&field.name)).cloned().collect(),
        aliases: names.iter().map(|name| (name.clone(), name.clone())).collect(),
        key,
        path: table.path.clone(),
        by_request: true,
        splits_on_key_only: true,
        ..relation
    };
    Ok((relation, Variables { from: query, inside: table, listers }))
}

/// The SQL for `sum(amount)` or `sum(amount) AS total`, and its type where the engine may not say.
fn key_figure(dialect: &dyn Dialect, table: &Relation, text: &str) -> Result<(String, Option<ColumnType>)> {
    use ColumnType::*;
    let Some((function, column, alias)) = parse(text) else {
        return Err(Error::usage(format!("{text:?} is not a key figure"))
            .help(format!("write FUNCTION(COLUMN) [AS NAME], with one of {}", FUNCTIONS.join(", "))));
    };
    let field: Option<&Field> = (function != "count" || column != "*").then(|| table.find(column)).transpose()?;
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
        ("sum" | "min" | "max", Some(Decimal(precision, scale))) if !table.loosely_typed => {
            // MySQL would cut a sum that is too large for the cast, and only warn.
            let fits = function != "sum" || precision <= MOST_SUMMED_DIGITS;
            (if fits { format!("cast({call} AS decimal(38, {scale}))") } else { call }, None)
        }
        ("sum", Some(Int64 | UInt64)) if !table.loosely_typed => (format!("cast({call} AS decimal(38, 0))"), None),
        ("sum", Some(Decimal(_, scale))) => (sum_of_floats(&argument, scale), ColumnType::decimal(38, scale.into())),
        ("sum", own) => (call, own.filter(|kind| matches!(kind, Int64 | Float64))),
        (_, own) => (call, own),
    };
    Ok((format!("{sql} AS {}", dialect.quote(&name)), kind))
}

/// The function, the column and the name, which may be empty.
fn parse(text: &str) -> Option<(String, &str, &str)> {
    let (function, rest) = text.split_once('(')?;
    let (function, (column, rest)) = (function.trim().to_lowercase(), rest.rsplit_once(')')?);
    let alias = match rest.trim().split_once(' ') {
        Some((word, alias)) if word.eq_ignore_ascii_case("as") => alias,
        _ if rest.trim().is_empty() => "",
        _ => return None,
    };
    let [column, alias] = [column, alias].map(|name| name.trim().trim_matches('"'));
    FUNCTIONS.contains(&function.as_str()).then_some((function, column, alias))
}

/// SQLite keeps decimals as floats, whose sum has 15 digits at best. So the whole parts and the fractions
/// are added as integers, and a total that no float holds is given as text. A value with more
/// decimals than its column declares leaves the sum as SQLite has it.
fn sum_of_floats(column: &str, scale: u8) -> String {
    const MOST_DECIMALS: u8 = 9;
    let plain = format!("sum({column})");
    let total = if scale > MOST_DECIMALS {
        format!("round({plain}, {scale})")
    } else {
        let (one, whole) = (10_i64.pow(scale.into()), format!("cast({column} AS integer)"));
        let fractions = format!("sum(cast(round(({column} - {whole}) * {one}) AS integer))");
        // Without the sign, so that the digits after the point count away from zero.
        let sign = format!("sign({plain})");
        let rest = format!("(({sign} * {fractions} % {one} + {one}) % {one})");
        let units = format!("{sign} * sum({whole}) + ({sign} * {fractions} - {rest}) / {one}");
        let text = format!("printf('%s%d.%0{scale}d', iif({plain} < 0, '-', ''), {units}, {rest})");
        let exact = format!("(sum({whole}) * 1.0 * {one} + {fractions}) / {one}");
        format!("iif(abs({plain}) >= 1e{}, {text}, {exact})", 14 - scale)
    };
    let has_more_decimals = format!("max(typeof({column}) = 'real' AND round({column}, {scale}) <> {column})");
    format!("iif(typeof({plain}) = 'integer' OR {has_more_decimals}, {plain}, {total})")
}

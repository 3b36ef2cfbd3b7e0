//! What the test service holds, and how it answers. It refuses whatever its annotations rule out.

use std::cmp::Ordering;

use chrono::NaiveDate;
use serde_json::{Value, json};

use super::filter::{Filter, literal, order, split};
use super::service::Request;

pub const TYPES: [&str; 5] =
    ["NON-STOCK MATERIAL", "OTHER MATERIAL", "PACKAGING MATERIAL", "SERVICES", "TRADING GOODS"];
pub const DIMENSION: &str = r#"sap:aggregation-role="dimension""#;

#[derive(Default)]
pub struct Model {
    /// Each name with its XML attributes. The first is the key.
    pub properties: Vec<(&'static str, String)>,
    /// Each also with the property that it filters, and the operator.
    pub parameters: Vec<(&'static str, &'static str, &'static str, &'static str)>,
    pub rows: Vec<Value>,
    /// If so, `n` is the measure.
    pub is_aggregate: bool,
    /// More rows than this in a result are too many, whatever `$top` says.
    pub most_rows: Option<usize>,
    /// The rows after which it gives `__next`.
    pub page_rows: Option<usize>,
}

impl Model {
    /// Numbered rows with a nullable `word`.
    pub fn table(rows: usize) -> Self {
        let words = [json!(null), json!("apple"), json!("Banana"), json!("cherry"), json!("O'Neil & Co"), json!("")];
        Self {
            properties: vec![("n", r#"Type="Edm.Int64""#.into()), ("word", r#"Type="Edm.String""#.into())],
            rows: (1..=rows).map(|n| json!({"n": n, "word": words[n % 6]})).collect(),
            ..Self::default()
        }
    }

    /// Each day from 2005-01-01 with each material type, numbered from 1.
    pub fn cube(days: usize) -> Self {
        let row = |n: usize| json!({"day": format!("2005-01-{:02}", n / 5 + 1), "type": TYPES[n % 5], "n": n + 1});
        Self {
            properties: vec![
                ("ID", r#"Type="Edm.String" sap:filterable="false" sap:sortable="false""#.into()),
                ("day", format!(r#"Type="Edm.DateTime" sap:display-format="Date" {DIMENSION}"#)),
                ("type", format!(r#"Type="Edm.String" {DIMENSION}"#)),
                ("n", r#"Type="Edm.Int64" sap:aggregation-role="measure" sap:filterable="false""#.into()),
            ],
            rows: (0..days * 5).map(row).collect(),
            is_aggregate: true,
            ..Self::default()
        }
    }

    pub fn annotated(mut self, property: &str, annotation: &str) -> Self {
        self.properties.iter_mut().find(|(name, _)| *name == property).unwrap().1 += &format!(" sap:{annotation}");
        self
    }

    pub fn metadata(&self) -> String {
        let property = |name: &str, attributes: &str| format!(r#"<Property Name="{name}" {attributes}/>"#);
        let properties: String = self.properties.iter().map(|(name, own)| property(name, own)).collect();
        let parameters: String = self.parameters.iter().map(|(name, own, ..)| property(name, own)).collect();
        let names: String =
            self.parameters.iter().map(|(name, ..)| format!(r#"<PropertyRef Name="{name}"/>"#)).collect();
        let (key, semantics) = (self.properties[0].0, if self.is_aggregate { "aggregate" } else { "" });
        let query = if names.is_empty() { "" } else { r#"<EntitySet Name="Q" EntityType="S.Parameters"/>"# };
        format!(
            r#"<e:Edmx Version="1.0" xmlns:e="http://schemas.microsoft.com/ado/2007/06/edmx"
              xmlns:sap="http://www.sap.com/Protocols/SAPData"><e:DataServices>
            <Schema Namespace="S" xmlns="http://schemas.microsoft.com/ado/2008/09/edm">
              <EntityType Name="Row" sap:semantics="{semantics}"><Key><PropertyRef Name="{key}"/></Key>{properties}</EntityType>
              <EntityType Name="Parameters" sap:semantics="parameters"><Key>{names}</Key>{parameters}
                <NavigationProperty Name="Results" Relationship="S.Link" FromRole="from" ToRole="to"/></EntityType>
              <Association Name="Link"><End Type="S.Parameters" Multiplicity="1" Role="from"/>
                <End Type="S.Row" Multiplicity="*" Role="to"/></Association>
              <EntityContainer Name="C"><EntitySet Name="t" EntityType="S.Row"/>{query}</EntityContainer>
            </Schema></e:DataServices></e:Edmx>"#
        )
    }

    /// The body, or a status and a message.
    pub fn answer(&self, request: &Request) -> Result<Value, (u16, String)> {
        let filter = Filter::parse(request.option("$filter"));
        self.check(request, &filter)?;
        let filter = Filter::And(vec![filter, self.arguments(&request.path)?]);
        let select: Vec<&str> = request.option("$select").split(',').collect();
        let mut rows: Vec<&Value> = self.rows.iter().filter(|row| filter.holds(row)).collect();
        let sums = if self.is_aggregate { added_up(&rows, &select) } else { Vec::new() };
        if self.is_aggregate {
            rows = sums.iter().collect();
        }
        if self.most_rows.is_some_and(|most| rows.len() > most) {
            return Err((500, "Result set too large".into()));
        }
        let by: Vec<&str> = request.option("$orderby").split_terminator(',').collect();
        rows.sort_by(|a, b| by.iter().fold(Ordering::Equal, |so_far, name| so_far.then(order(&a[name], &b[name]))));
        let number = |name| request.option(name).parse::<usize>().ok();
        let start = number("$skiptoken").or(number("$skip")).unwrap_or(0).min(rows.len());
        let wanted = (rows.len() - start).min(number("$top").unwrap_or(usize::MAX));
        let end = start + wanted.min(self.page_rows.unwrap_or(usize::MAX));
        let shown = |row: &&Value| select.iter().map(|name| (*name, self.shown(name, &row[name]))).collect();
        let results: Vec<Value> = rows[start..end].iter().map(shown).collect();
        let mut feed = json!({"results": results, "__count": rows.len().to_string()});
        if end < start + wanted {
            let kept = request.target.split('&').filter(|own| !own.starts_with("$skip") && !own.starts_with("sap-"));
            feed["__next"] = json!(format!("{}&$skiptoken={end}", kept.collect::<Vec<_>>().join("&")));
        }
        Ok(json!({"d": feed}))
    }

    fn check(&self, request: &Request, filter: &Filter) -> Result<(), (u16, String)> {
        for (name, attributes) in &self.properties {
            let (used, says) = (filter.operators(name), |annotation| attributes.contains(annotation));
            if says(r#"filterable="false""#) && !used.is_empty()
                || says("single-value") && !["", "eq "].contains(&&*used)
                || says("multi-value") && !used.replace("eq ", "").is_empty()
                || says(r#""interval""#) && !["", "eq ", "ge ", "le ", "ge le "].contains(&&*used)
                || says(r#"sortable="false""#) && request.option("$orderby").contains(name)
            {
                return Err((400, format!("{name} does not allow this")));
            }
        }
        let is_unordered = !request.option("$skip").is_empty() && request.option("$orderby").is_empty();
        if is_unordered { Err((400, "$skip needs $orderby".into())) } else { Ok(()) }
    }

    fn arguments(&self, path: &str) -> Result<Filter, (u16, String)> {
        let inside = path.strip_prefix("/srv/Q(").and_then(|rest| rest.strip_suffix(")/Results"));
        let (given, mut tests) = (split(inside.unwrap_or_default(), ","), Vec::new());
        for (name, attributes, property, operator) in &self.parameters {
            match given.iter().find_map(|argument| argument.strip_prefix(&format!("{name}="))) {
                Some("''" | "null") if attributes.contains("optional") => {}
                None | Some("''" | "null") => return Err((400, format!("{name} is missing"))),
                Some(value) => tests.push(Filter::Test(property.to_string(), operator.to_string(), literal(value))),
            }
        }
        Ok(Filter::And(tests))
    }

    fn shown(&self, name: &str, value: &Value) -> Value {
        let attributes = &self.properties.iter().find(|(own, _)| *own == name).unwrap().1;
        match value.as_str().and_then(|text| text.parse::<NaiveDate>().ok()) {
            Some(day) => json!(format!("/Date({})/", i64::from(day.to_epoch_days()) * 86_400_000)),
            None if attributes.contains("Int64") && value.is_number() => json!(value.to_string()),
            None => value.clone(),
        }
    }
}

fn added_up(rows: &[&Value], select: &[&str]) -> Vec<Value> {
    let mut sums: Vec<Value> = Vec::new();
    for row in rows {
        match sums.iter_mut().find(|sum| select.iter().all(|name| *name == "n" || sum[name] == row[name])) {
            Some(sum) => sum["n"] = json!(sum["n"].as_i64().unwrap() + row["n"].as_i64().unwrap()),
            None => sums.push((*row).clone()),
        }
    }
    sums
}

//! What `$metadata` and SAP's annotations in it say of one entity set.

use roxmltree::{Document, Node};

use super::edm::column_type;
use crate::error::{Error, Result};
use crate::model::Field;

const SAP: &str = "http://www.sap.com/Protocols/SAPData";

pub(super) struct EntitySet {
    pub name: String,
    /// The variables, and the navigation from them to the result.
    pub parameters: Vec<Parameter>,
    pub navigation: Option<String>,
    pub properties: Vec<Property>,
    pub key: Vec<String>,
    /// Whether `$select` groups.
    pub is_aggregate: bool,
    pub is_pageable: bool,
}

#[derive(Clone)]
pub(super) struct Property {
    pub field: Field,
    pub edm: String,
    pub filtering: Filtering,
    pub is_required_in_filter: bool,
    pub is_sortable: bool,
    pub is_dimension: bool,
    /// The dimension that it is a text or an attribute of.
    pub owner: Option<String>,
}

/// What `$filter` may say of a property.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filtering {
    Anything,
    Nothing,
    OneValue,
    SomeValues,
    OneInterval,
}

pub(super) struct Parameter {
    pub property: Property,
    pub is_optional: bool,
    /// The parameter that ends the interval which this one begins.
    pub upper: Option<String>,
    /// The field whose selection gives its value: itself, unless it stands for a property.
    pub field: String,
}

pub(super) fn parse(xml: &[u8], wanted: &str) -> Result<EntitySet> {
    let xml = String::from_utf8_lossy(xml);
    let document = Document::parse(xml.trim_start_matches('\u{feff}')).map_err(not_odata)?;
    let root = document.root_element();
    if root.tag_name().name() != "Edmx" || !text(root, "Version").starts_with('1') {
        return Err(not_odata("it is not of OData V2"));
    }
    let sets: Vec<Node> = elements(root, "EntitySet").collect();
    let named = |is_it: fn(&str, &str) -> bool| sets.iter().find(|set| is_it(text(**set, "Name"), wanted));
    let mut set = *named(|a, b| a == b).or(named(str::eq_ignore_ascii_case)).ok_or_else(|| {
        let names = sets.iter().map(|set| text(*set, "Name"));
        Error::unknown(format!("the service has no entity set {wanted:?}"), wanted, names)
    })?;
    let type_of = |set: Node| declared(root, "EntityType", text(set, "EntityType"));
    let takes_parameters = |set: Node| type_of(set).is_ok_and(|kind| sap(kind, "semantics") == "parameters");
    // A query's result has a set of its own, but can be reached only through its parameters.
    let leads_here = |from: &&Node| {
        let result = type_of(**from).and_then(|kind| results(root, kind)).ok();
        takes_parameters(**from) && result.map(|(_, kind)| kind) == type_of(set).ok()
    };
    let result_set = set;
    set = *sets.iter().find(leads_here).unwrap_or(&set);
    let (mut kind, mut parameters, mut navigation) = (type_of(set)?, Vec::new(), None);
    if takes_parameters(set) {
        parameters = elements(kind, "Property")
            .filter(|node| key(&[kind]).iter().any(|key| key == text(*node, "Name")))
            .map(|node| parameter(node, kind))
            .collect();
        let (name, result) = results(root, kind)?;
        (navigation, kind) = (Some(name.to_owned()), result);
    }
    let base = |kind: &Node| declared(root, "EntityType", kind.attribute("BaseType")?).ok();
    let mut lineage: Vec<Node> = std::iter::successors(Some(kind), base).take(16).collect();
    lineage.reverse();
    let key = key(&lineage);
    let nodes = lineage.iter().flat_map(|kind| elements(*kind, "Property"));
    let nodes = nodes.filter(|node| sap(*node, "aggregation-role") != "totaled-properties-list");
    Ok(EntitySet {
        name: text(set, "Name").to_owned(),
        parameters,
        navigation,
        properties: nodes.map(|node| property(node, kind, &key)).collect(),
        key,
        is_aggregate: sap(kind, "semantics") == "aggregate",
        is_pageable: ["pageable", "topable"].iter().all(|name| sap(result_set, name) != "false"),
    })
}

fn key(kinds: &[Node]) -> Vec<String> {
    kinds.iter().flat_map(|kind| elements(*kind, "PropertyRef")).map(|node| text(node, "Name").to_owned()).collect()
}

/// The navigation from a parameters type to its rows, and their type.
fn results<'a>(root: Node<'a, 'a>, parameters: Node<'a, 'a>) -> Result<(&'a str, Node<'a, 'a>)> {
    let to_many = |navigation: Node<'a, 'a>| {
        let mut ends = elements(declared(root, "Association", text(navigation, "Relationship")).ok()?, "End");
        let end =
            ends.find(|end| text(*end, "Role") == text(navigation, "ToRole") && text(*end, "Multiplicity") == "*");
        Some((text(navigation, "Name"), declared(root, "EntityType", text(end?, "Type")).ok()?))
    };
    let found =
        elements(parameters, "NavigationProperty").filter_map(to_many).min_by_key(|(name, _)| *name != "Results");
    found.ok_or_else(|| not_odata("its parameters lead to no results"))
}

fn parameter(node: Node, kind: Node) -> Parameter {
    let name = text(node, "Name");
    let names_it = elements(kind, "Property").find(|other| sap(*other, "lower-boundary") == name);
    let upper = node.attribute((SAP, "upper-boundary")).or(names_it.map(|other| text(other, "Name")));
    Parameter {
        property: property(node, kind, &[]),
        is_optional: sap(node, "parameter") == "optional",
        upper: upper.map(str::to_owned),
        field: name.to_owned(),
    }
}

fn property(node: Node, kind: Node, key: &[String]) -> Property {
    let (name, edm) = (text(node, "Name"), text(node, "Type"));
    let digits = text(node, "Precision").parse().ok().map(|all| (all, text(node, "Scale").parse().unwrap_or(0)));
    let is_simple = edm.starts_with("Edm.");
    let filtering = match sap(node, "filter-restriction") {
        _ if sap(node, "filterable") == "false" || !is_simple => Filtering::Nothing,
        // A service may test a measure before or after it adds up.
        _ if sap(node, "aggregation-role") == "measure" => Filtering::Nothing,
        "single-value" => Filtering::OneValue,
        "multi-value" => Filtering::SomeValues,
        "interval" => Filtering::OneInterval,
        _ => Filtering::Anything,
    };
    let mut field = Field::new(name, column_type(edm, digits, sap(node, "display-format") == "Date"));
    field.declared = format!("{edm} as {}", field.kind);
    field.nullable = text(node, "Nullable") != "false" && !key.contains(&field.name);
    field.single_valued = !matches!(filtering, Filtering::Anything | Filtering::Nothing);
    let described = elements(kind, "Property").find(|other| sap(*other, "text") == name && *other != node);
    let owner = node.attribute((SAP, "attribute-for")).or(described.map(|other| text(other, "Name")));
    Property {
        field,
        edm: edm.to_owned(),
        filtering,
        is_required_in_filter: sap(node, "required-in-filter") == "true",
        is_sortable: is_simple && sap(node, "sortable") != "false",
        is_dimension: sap(node, "aggregation-role") == "dimension",
        owner: owner.map(str::to_owned),
    }
}

/// The element that a name such as `Namespace.Order` refers to.
fn declared<'a>(root: Node<'a, 'a>, tag: &'static str, name: &str) -> Result<Node<'a, 'a>> {
    let (namespace, own) = name.rsplit_once('.').unwrap_or(("", name));
    let schemas = root.children().flat_map(|services| services.children());
    let schemas = schemas.filter(|schema| [text(*schema, "Namespace"), text(*schema, "Alias")].contains(&namespace));
    let mut members = schemas.flat_map(|schema| schema.children());
    let found = members.find(|node| node.tag_name().name() == tag && text(*node, "Name") == own);
    found.ok_or_else(|| not_odata(format!("it does not declare {name:?}")))
}

fn elements<'a>(parent: Node<'a, 'a>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.descendants().filter(move |node| node.tag_name().name() == tag)
}

fn text<'a>(node: Node<'a, '_>, attribute: &str) -> &'a str {
    node.attribute(attribute).unwrap_or_default()
}

fn sap<'a>(node: Node<'a, '_>, annotation: &str) -> &'a str {
    node.attribute((SAP, annotation)).unwrap_or_default()
}

fn not_odata(why: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot use the service's $metadata: {why}"))
        .help("give the root of an OData V2 service, such as odata+https://HOST/sap/opu/odata/sap/SERVICE/")
}

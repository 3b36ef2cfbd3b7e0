//! Entity sets that do not aggregate: types, paging, selections and splits.

use serde_json::json;

use super::model::Model;
use super::service::Service;

#[test]
fn values_keep_their_types_and_digits_and_can_be_selected() {
    const WIDE: &str = "-12345678901234567890123456789012345.678";
    const GUID: &str = "005056a5-09b1-1ee1-9a8e-29e2a3a41234";
    let columns = [
        ("wide", r#"Decimal" Precision="38" Scale="3"#, json!(WIDE), "decimal(38,3)", WIDE, "678M"),
        ("free", "Decimal", json!("1.50"), "text", "1.50", "1.50M"),
        (
            "at",
            "DateTime",
            json!("/Date(-1500)/"),
            "timestamp",
            "1969-12-31 23:59:58.5",
            "datetime'1969-12-31T23:59:58.5'",
        ),
        (
            "zoned",
            "DateTimeOffset",
            json!("/Date(7200000+0060)/"),
            "timestamptz",
            "1970-01-01 01:00:00+00",
            "T01:00:00Z'",
        ),
        ("clock", "Time", json!("PT9H05M"), "time", "09:05:00", "time'PT09H05M00S'"),
        ("flag", "Boolean", json!(true), "bool", "true", "eq true"),
        ("ratio", "Double", json!("1.0E-1"), "float64", "0.1", "0.1d"),
        ("blob", "Binary", json!("AP8="), "bytes", "\\x00ff", "binary'00ff'"),
        ("id", "Guid", json!(GUID), "text", GUID, "guid'005056a5-"),
    ];
    let mut model = Model::table(1);
    for (name, edm, value, ..) in &columns {
        model.properties.push((name, format!(r#"Type="Edm.{edm}""#)));
        model.rows[0][name] = value.clone();
    }
    let service = Service::new(model);
    service.run("--format csv").succeeds();
    service.run_into("typed", "").succeeds();
    for (name, _, _, kind, text, literal) in columns {
        assert!(service.sandbox.folder("typed").schema().contains(&format!("{name} {kind}")), "{name}");
        assert_eq!(service.sandbox.out.column(name), [Some(text.to_owned())]);
        let plan = format!("plan '{}' --table t --to {name} --json --select '{name}={text}'", service.url);
        service.sandbox.command(&plan).env("NO_PROXY", "127.0.0.1").succeeds().says(literal);
    }
}

#[test]
fn pages_are_skipped_to_in_key_order_or_followed_with_the_client() {
    for (own_pages, marker) in [(None, "$skip"), (Some(7), "$skiptoken")] {
        let mut service = Service::new(Model { page_rows: own_pages, ..Model::table(95) });
        service.url += "&page_rows=10";
        service.run("").succeeds();
        service.sandbox.out.assert_holds(1..=95);
        let requests = service.requests();
        assert!(requests.iter().filter(|request| !request.option(marker).is_empty()).count() >= 9);
        assert!(requests.iter().all(|request| request.option("sap-client") == "100"));
    }
}

#[test]
fn a_key_that_cannot_be_sorted_is_never_skipped_by() {
    let mut service = Service::new(Model::table(30).annotated("n", r#"sortable="false""#));
    service.url += "&page_rows=10";
    service.run("").succeeds();
    service.sandbox.out.assert_holds(1..=30);
    assert!(service.requests().iter().all(|request| request.option("$skip").is_empty()));
}

#[test]
fn the_default_split_cuts_the_key() {
    let service = Service::new(Model::table(52_000));
    service.run("--columns n").succeeds();
    service.sandbox.out.assert_holds(1..=52_000);
    assert_eq!(service.sandbox.out.rows_per_file(), [26_000, 26_000]);
}

#[test]
fn splits_cover_null_and_follow_the_services_collation() {
    let service = Service::new(Model::table(60));
    service.sandbox.write("words.csv", "word\ncherry\nBanana\nO'Neil & Co\n");
    let splits =
        ["auto:field=word,portions=3", "rows:limit=25", "rows:limit=20,field=word", "csv:file=words.csv,rest=true"];
    for (place, (split, files)) in
        splits.into_iter().zip([&[20, 20, 20][..], &[25, 25, 10], &[20, 20, 20], &[10, 10, 10, 30]]).enumerate()
    {
        service.run_into(&place.to_string(), &format!("--split {split}")).succeeds().never_says("warning");
        let out = service.sandbox.folder(&place.to_string());
        out.assert_holds(1..=60);
        assert_eq!(out.rows_per_file(), files, "{split}");
    }
}

#[test]
fn a_selection_gives_the_same_rows_under_every_restriction() {
    let selections: [(&str, &[i64]); 6] = [
        ("--select word=apple --select word=cherry --select word=apple", &[1, 3]),
        ("--select word!=apple", &[2, 3, 4, 5, 6]),
        ("--select word=", &[5, 6]),
        ("--select word~*an+n*", &[2]),
        ("--select n>2 --select n!=4..5", &[3, 6]),
        ("--select n=2..4 --select word!=cherry", &[2, 4]),
    ];
    let restrictions =
        ["single-value", "multi-value", "interval", ""].map(|kind| format!("filter-restriction=\"{kind}\""));
    for restriction in restrictions.iter().map(String::as_str).chain([r#"filterable="false""#]) {
        let service = Service::new(Model::table(6).annotated("word", restriction).annotated("n", restriction));
        for (place, (select, rows)) in selections.into_iter().enumerate() {
            service.run_into(&place.to_string(), select).succeeds().never_says("warning");
            service.sandbox.folder(&place.to_string()).assert_holds(rows.iter().copied());
        }
    }
}

#[test]
fn what_a_service_cannot_be_asked_is_refused_with_the_reason() {
    let service = Service::new(Model::table(6).annotated("word", r#"filterable="false" sap:sortable="false""#));
    service.run("--split auto:field=word,portions=2").gets_refused().says("can't filter by \"word\"");
    service.run("--order-by word").gets_refused().says("can't sort its rows by \"word\"");
    service.run("--where n>1").gets_refused().says("takes no SQL");
    service.run("--select word>b").exits(1).says("only it knows whether \"Banana\" sorts before \"b\"");
    service.sandbox.out.assert_unfinished();

    let service = Service::new(Model::table(6).annotated("word", r#"required-in-filter="true""#));
    service.run("").gets_refused().says("requires a filter on \"word\"");
    service.run("--select word=apple").succeeds();
    service.sandbox.out.assert_holds([1]);
}

#[test]
fn another_sap_client_is_another_job() {
    let mut service = Service::new(Model::table(6));
    service.run("").succeeds();
    service.url = service.url.replace("=100", "=200");
    service.run("").gets_refused().says("sap-client=100").says("sap-client=200");
}

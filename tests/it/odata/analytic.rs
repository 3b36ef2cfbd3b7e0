//! Queries as SAP BW publishes them: aggregation, variables, and the `auto` split.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use super::model::{Model, TYPES};
use super::service::Service;
use crate::harness::{Signal, wait_until};

const BY_BOTH: &str = "--split auto:field=day,field=type,portions=5";
const VARIABLES: &str = "--variable P_TYPE=type --variable P_DAY=day";

/// The cube behind a single-value variable and an interval variable.
fn query(type_attributes: &'static str) -> Model {
    let parameters = vec![
        ("P_TYPE", type_attributes, "type", "eq"),
        (
            "P_DAY",
            r#"Type="Edm.DateTime" sap:display-format="Date" sap:parameter="optional" sap:upper-boundary="P_DAYTo""#,
            "day",
            "ge",
        ),
        (
            "P_DAYTo",
            r#"Type="Edm.DateTime" sap:display-format="Date" sap:parameter="optional" sap:lower-boundary="P_DAY""#,
            "day",
            "le",
        ),
    ];
    Model { parameters, ..Model::cube(10) }
        .annotated("type", r#"filterable="false""#)
        .annotated("day", r#"filterable="false""#)
}

const OPTIONAL: &str = r#"Type="Edm.String" sap:parameter="optional""#;
const MANDATORY: &str = r#"Type="Edm.String" sap:parameter="mandatory""#;

/// The labels of each portion's sub-portions, and the numbers in each file.
fn outcome(service: &Service) -> (Vec<String>, Vec<Vec<i64>>) {
    let out = &service.sandbox.out;
    out.assert_complete();
    let subs =
        "SELECT group_concat(label, '|' ORDER BY number) FROM sub_portion GROUP BY portion_id ORDER BY portion_id";
    let numbers = |column: Vec<Option<String>>| column.into_iter().map(|n| n.unwrap().parse().unwrap()).collect();
    (out.state(subs), out.tables().into_iter().map(|table| numbers(table.column("n"))).collect())
}

fn days(days: std::ops::RangeInclusive<i64>) -> impl Iterator<Item = String> {
    days.map(|day| format!("2005-01-{day:02}"))
}

/// With ranges in `$filter`, with restrictions, and with variables.
fn three_ways() -> [(Service, &'static str); 3] {
    let restricted = Model::cube(10)
        .annotated("day", r#"filter-restriction="interval""#)
        .annotated("type", r#"filter-restriction="multi-value""#);
    [(Service::new(Model::cube(10)), ""), (Service::new(restricted), ""), (Service::new(query(OPTIONAL)), VARIABLES)]
}

#[test]
fn worked_example_of_a_selection_and_one_field() {
    for (service, options) in three_ways() {
        let select = "--select type=SERVICES --select 'type=TRADING GOODS'";
        service.run(&format!("{options} {select} --split auto:field=day,portions=2")).succeeds().never_says("warning");
        let (subs, files) = outcome(&service);
        assert_eq!(subs, [1..=5, 6..=10].map(|run| Vec::from_iter(days(run)).join("|")));
        assert_eq!(files, [1..=5, 6..=10].map(|run| Vec::from_iter(run.flat_map(|day| [5 * day - 1, 5 * day]))));
    }
}

#[test]
fn worked_example_of_two_fields() {
    for (service, options) in three_ways() {
        service.run(&format!("{options} {BY_BOTH}")).succeeds().never_says("warning");
        let (subs, files) = outcome(&service);
        for portion in 0..5 {
            let labels =
                days(2 * portion + 1..=2 * portion + 2).flat_map(|day| TYPES.map(|kind| format!("{day}, {kind}")));
            assert_eq!(subs[portion as usize], Vec::from_iter(labels).join("|"));
            assert_eq!(files[portion as usize], Vec::from_iter(10 * portion + 1..=10 * portion + 10));
        }
        assert_eq!(service.requests().iter().filter(|request| request.is_read()).count(), 50);
    }
}

/// Also gives the most reads that it has served at once.
fn slow(model: Model) -> (Service, Arc<AtomicUsize>) {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let service = Service::meddled(model, move |request, _, _| {
        if request.is_read() {
            most.fetch_max(now.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            std::thread::sleep(Duration::from_millis(60));
            now.fetch_sub(1, Ordering::SeqCst);
        }
    });
    (service, seen)
}

#[test]
fn worked_example_of_a_composite() {
    let (service, most) = slow(Model::cube(10));
    let window = "--split time:field=day,unit=day,from=2005-01-01,to=2005-01-03";
    service.run(&format!("{window} --split auto:field=type,portions=5 --jobs 5")).succeeds().never_says("warning");
    let (subs, files) = outcome(&service);
    assert!(subs.iter().all(|labels| !labels.contains('|')), "{subs:?}");
    assert_eq!(files, Vec::from_iter((1..=15).map(|n| vec![n])));
    assert!((2..=5).contains(&most.load(Ordering::SeqCst)));
}

#[test]
fn worked_example_of_more_days() {
    let (service, most) = slow(Model::cube(23));
    service.run("--split auto:field=day,portions=10 --jobs 3").succeeds();
    let (_, files) = outcome(&service);
    assert_eq!(Vec::from_iter(files.iter().map(Vec::len)), [15, 15, 15, 10, 10, 10, 10, 10, 10, 10]);
    assert_eq!(files.concat(), Vec::from_iter(1..=115));
    assert!((2..=3).contains(&most.load(Ordering::SeqCst)));
}

#[test]
fn a_query_that_fails_on_many_rows_is_extracted_whole() {
    let service = Service::new(query(OPTIONAL));
    service.run_into("unsplit", "").succeeds();
    service.model.lock().unwrap().most_rows = Some(10);
    service.run_into("failed", "").exits(1).says("Result set too large").says("--split auto");
    service.run(&format!("{VARIABLES} {BY_BOTH}")).succeeds().says("total is not checked");
    service.sandbox.out.assert_holds(1..=50);
    assert_eq!(service.sandbox.out.rows(), service.sandbox.folder("unsplit").rows());
}

#[test]
fn after_a_kill_no_committed_package_is_fetched_again_and_new_values_are_added() {
    let may_go_on = Arc::new(AtomicUsize::new(0));
    let gate = may_go_on.clone();
    let service = Service::meddled(query(OPTIONAL), move |request, _, _| {
        if request.path.contains("2005-01-04") {
            wait_until(|| gate.load(Ordering::SeqCst) > 0);
        }
    });
    let options = format!("{VARIABLES} --split auto:field=day,portions=2 --package-rows 5 --jobs 1");
    let running = service.run(&options).spawn();
    service.sandbox.await_status(|status| status["packages"] == 3);
    running.signal(Signal::KILL);
    running.wait();
    let committed = service.sandbox.out.stamps().into_iter().filter(|(name, _)| name.starts_with("part-")).collect();
    may_go_on.store(1, Ordering::SeqCst);
    service.model.lock().unwrap().rows.push(json!({"day": "2005-02-01", "type": "SERVICES", "n": 51}));
    service.requests();

    service.run(&options).succeeds();
    service.sandbox.out.assert_holds(1..=51);
    service.sandbox.out.assert_kept(&committed);
    let reads = service.requests().into_iter().filter(|request| request.is_read());
    let mut asked: Vec<String> = reads.map(|read| read.path.split_once("datetime'").unwrap().1[..10].into()).collect();
    asked.dedup();
    assert_eq!(asked, Vec::from_iter(days(4..=10).chain(["2005-02-01".to_owned()])));
}

#[test]
fn every_parameter_is_sent_and_a_mandatory_one_needs_a_value() {
    let service = Service::new(query(MANDATORY));
    service.run("").gets_refused().says("add --select P_TYPE=VALUE");
    let both = "--select P_TYPE=SERVICES --select 'P_TYPE=TRADING GOODS'";
    service.run(both).gets_refused().says("partial sums").says("--variable P_TYPE=COLUMN");
    service.run("--split auto:field=P_TYPE,portions=2").gets_refused().says("partial sums");
    service.run("--select P_TYPE=SERVICES --select P_DAY>2005-01-02").gets_refused().says("can't be asked for P_DAY");

    service.run("--select P_TYPE=SERVICES --select P_DAY=2005-01-02..2005-01-02").succeeds();
    service.sandbox.out.assert_holds([9]);
    let days = "--select P_DAY=2005-01-02..2005-01-03 --split auto:field=P_TYPE,portions=2";
    service.run_into("named", &format!("{VARIABLES} {both} {days}")).succeeds().never_says("warning");
    service.sandbox.folder("named").assert_holds([9, 10, 14, 15]);
    let path =
        "/srv/Q(P_TYPE='SERVICES',P_DAY=datetime'2005-01-02T00:00:00',P_DAYTo=datetime'2005-01-03T00:00:00')/Results";
    assert!(service.requests().iter().any(|request| request.path == path));
}

#[test]
fn verify_asks_the_service_again_by_sub_portion() {
    let service = Service::new(Model { most_rows: Some(10), ..query(OPTIONAL) });
    service.run(&format!("{VARIABLES} {BY_BOTH}")).succeeds();
    let verify = || service.sandbox.command("verify out --source").env("NO_PROXY", "127.0.0.1");
    verify().succeeds();
    service.model.lock().unwrap().rows[20]["n"] = json!(99);
    verify().exits(1).says("portion 3");
}

#[test]
fn columns_choose_what_the_service_groups_by() {
    let service = Service::new(Model::cube(3));
    service.run("--columns type,n --split auto:field=day,portions=2").gets_refused().says("partial sums");
    service.run("--split auto:field=n,portions=2").gets_refused().says("can't filter by \"n\"");
    service.run("--columns type,n --select day>2005-01-01 --select n>17 --split auto:field=type,portions=2").succeeds();
    service.sandbox.out.assert_holds([7 + 12, 8 + 13, 9 + 14, 10 + 15]);

    service.run_into("packed", "--split rows:limit=10,field=day").succeeds();
    assert_eq!(service.sandbox.folder("packed").rows_per_file(), [10, 5]);
}

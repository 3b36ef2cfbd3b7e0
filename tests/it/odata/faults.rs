//! Logins, and services that misbehave.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;

use super::model::Model;
use super::service::{Response, Service};
use crate::harness::{Signal, wait_until};

#[test]
fn credentials_come_from_the_url_or_the_environment_and_are_never_kept() {
    const BASIC: &str = "Basic YW5uOnMzY3IzdA==";
    for (user, option, variable, header) in [
        ("ann:s3cr3t@", "", "UNUSED", BASIC),
        ("ann@", "", "APPORTION_ODATA_PASSWORD", BASIC),
        ("", "&token=s3cr3t", "UNUSED", "Bearer s3cr3t"),
        ("", "", "APPORTION_ODATA_TOKEN", "Bearer s3cr3t"),
    ] {
        let mut service = Service::new(Model::table(6));
        service.url = service.url.replace("//", &format!("//{user}")) + option;
        service.run("--json").env(variable, "s3cr3t").succeeds().never_says("s3cr3t");
        assert!(service.requests().iter().all(|request| request.authorization == header));
        for name in service.sandbox.out.names() {
            let bytes = fs::read(service.sandbox.out.join(&name)).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains("s3cr3t"), "{name}");
        }
    }
}

#[test]
fn a_user_with_no_password_is_not_tried() {
    let mut service = Service::new(Model::table(6));
    service.url = service.url.replace("//", "//ann@");
    service.run("").gets_refused().says("APPORTION_ODATA_PASSWORD");
    assert!(service.requests().is_empty());
}

#[test]
fn a_refused_login_is_sent_once_however_many_workers_wait() {
    for first_refused in [0, 1] {
        let service = Service::meddled(Model::table(60), move |request, response, _| {
            if request.authorization == "Bearer wrong" && request.number >= first_refused {
                sleep(Duration::from_millis(100));
                *response = Response::empty(401, "WWW-Authenticate: Bearer");
            }
        });
        let plan = format!("plan '{}' --table t --to out --split rows:limit=5", service.url);
        service.sandbox.command(&plan).env("NO_PROXY", "127.0.0.1").succeeds();
        service.requests();
        service.run("--split rows:limit=5 --jobs 6").env("APPORTION_ODATA_TOKEN", "wrong").exits(1).says("(401)");
        assert_eq!(service.requests().len(), first_refused + 1);
    }
}

#[test]
fn another_origin_is_never_asked() {
    let other = Service::new(Model::table(6));
    for by_redirect in [true, false] {
        let link = other.url.replace("odata+", "").replace("/?", "/t?");
        let service = Service::meddled(Model::table(6), move |request, response, _| match request.is_read() {
            true if by_redirect => *response = Response::empty(302, &format!("Location: {link}")),
            true => response.body = json!({"d": {"results": [], "__next": link}}).to_string(),
            false => {}
        });
        service.run("").env("APPORTION_ODATA_TOKEN", "s3cr3t").exits(1).says("no other origin is ever asked");
        assert!(other.requests().is_empty());
    }
}

#[test]
fn retry_after_and_a_redirect_within_the_origin_are_obeyed() {
    let service = Service::meddled(Model::table(6), |request, response, _| match request.number {
        0 => *response = Response::empty(307, "Location: /srv/$metadata?moved=1"),
        2 => *response = Response::empty(429, "Retry-After: 1"),
        3 => *response = Response::empty(503, "Retry-After: Sat, 01 Jan 2005 00:00:00 GMT"),
        _ => {}
    });
    let began = Instant::now();
    service.run("--retries 0").succeeds();
    assert!(began.elapsed() >= Duration::from_secs(1));
    service.sandbox.out.assert_holds(1..=6);
}

#[test]
fn a_silent_service_times_out_and_does_not_hold_up_a_stop() {
    let service = Service::meddled(Model::table(6), |request, _, _| {
        if request.is_read() {
            sleep(Duration::from_secs(60));
        }
    });
    service.run("--stall-timeout 1s --retries 0").exits(1).says("silent for too long");
    service.requests();
    let running = service.run("--stall-timeout 50s").spawn();
    wait_until(|| service.requests().iter().any(|request| request.is_read()));
    let began = Instant::now();
    running.signal(Signal::INT);
    running.wait().exited(130);
    assert!(began.elapsed() < Duration::from_secs(3));
}

#[test]
fn answers_that_lack_rows_fail_their_portion() {
    for (from, to, message) in [
        (r#""__count":"6""#, r#""__count":"7""#, "gave 6 rows but counted 7"),
        ("}}", "", "not OData V2's JSON"),
        (r#""word":"apple""#, r#""other":1"#, "left \"word\" out of a row"),
    ] {
        let service =
            Service::meddled(Model::table(6), move |_, response, _| response.body = response.body.replace(from, to));
        service.run("--retries 0").exits(1).says(message);
        service.sandbox.out.assert_unfinished();
    }
}

#[test]
fn rows_that_shift_between_pages_are_read_again() {
    let mut service = Service::meddled(Model::table(20), |request, _, model| {
        let rows = &mut model.lock().unwrap().rows;
        if request.is_read() && rows[0]["n"] == 1 {
            rows[0]["n"] = json!(21);
        }
    });
    service.url += "&page_rows=8";
    service.run("").succeeds().says("shifted between two pages");
    service.sandbox.out.assert_holds(2..=21);
}

#[test]
fn a_row_that_arrives_behind_the_reader_withholds_success() {
    let service = Service::meddled(Model::table(20), |request, _, model| {
        if request.option("$filter") == "n ge 11L" {
            model.lock().unwrap().rows.push(json!({"n": 0, "word": "late"}));
        }
    });
    service.run("--split rows:limit=10 --jobs 1").exits(1).says("the job has 20 rows, but the source now counts 21");
    service.sandbox.out.assert_unfinished();
    service.run("--split rows:limit=10 --assume-unchanged").succeeds();
    service.sandbox.out.assert_holds(1..=20);
}

//! A password is shown and stored nowhere.

use std::fs;
use std::path::Path;

use super::logins::{ENCODED, PASSWORD, guarded, with_password};
use crate::harness::*;

/// How both forms of the password begin.
const SECRET: &str = "s3cr3t";

fn assert_in_no_file(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            assert_in_no_file(&path);
        } else if !path.ends_with("given.toml") {
            assert!(!String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(SECRET), "{path:?} has the password");
        }
    }
}

fn a_password_that_works_is_kept_nowhere(engine: Engine) {
    let sandbox = guarded(engine);
    let url = sandbox.source.url();
    let full = with_password(&url, ENCODED);
    for (to, source) in [("a", &*full), ("b", &format!("{url}?password={ENCODED}")), ("c", "env:SHOP"), ("d", &url)] {
        let job = format!("'{source}' --table t --to {to}");
        for (line, code) in [
            (format!("plan {job} --save-job {to}.toml"), 0),
            (format!("plan {job} --json"), 0),
            (format!("run {job} --json"), 0),
            (format!("run {job} --format csv"), 2),
            (format!("run '{}x' --table t --to {to}", full), 2),
            (format!("status {to}"), 0),
            (format!("status {to} --json"), 0),
        ] {
            let command = sandbox.command(&line).env("SHOP", &full);
            command.env(engine.either("PGPASSWORD", "MYSQL_PWD"), PASSWORD).exits(code).never_says(SECRET);
            assert_in_no_file(&sandbox.path(""));
        }
        sandbox.folder(to).assert_holds(1..=3);
    }
}

fn a_password_in_a_malformed_url_or_the_wrong_place_is_not_shown(engine: Engine) {
    let sandbox = guarded(engine);
    let url = sandbox.source.url();
    let full = with_password(&url, SECRET);
    let mut malformed = ["/", "?", "#", "@", "%", "%ff", " ", "\"", "["]
        .map(|odd| with_password(&url, &format!("{SECRET}{odd}{SECRET}")))
        .to_vec();
    malformed.extend(["", ":/", ":", "//", "x://", " ://"].map(|odd| full.replace("://", odd)));
    malformed.extend([
        full.replace('@', ""),
        full.replace('@', ":"),
        full.split_once("://").unwrap().1.to_owned(),
        format!("jdbc:{url}?password={SECRET}"),
        format!("{url}?password=a&{SECRET}"),
        format!("{url}?password=a&{SECRET}=b"),
        format!("{url}&password={SECRET}"),
        format!("{url};password={SECRET}"),
        format!("{url}?connect_timeout=1?password={SECRET}"),
        format!("{url}?sslmode=disable;password={SECRET}"),
        format!("host=127.0.0.1 password={SECRET}"),
    ]);
    let fails_discreetly = |command: Command| {
        let outcome = command.spawn().wait().never_says(SECRET).says("error");
        assert!(matches!(outcome.status.code(), Some(1 | 2)), "{outcome}");
    };
    for source in &malformed {
        fails_discreetly(sandbox.command("plan --table t --to out --save-job job.toml").arg(source));
        fails_discreetly(sandbox.command("run env:SHOP --table t --to out --json").env("SHOP", source));
    }
    for line in ["run a.db --table t --to out", "resume", "status", "", "run --table t a.db --to", "run --jobs"] {
        fails_discreetly(sandbox.command(line).arg(&full));
    }
    for job in
        [format!("[source]\nurl = \"{full}"), format!("source = \"{full}\""), format!("[source]\nuri = \"{full}\"")]
    {
        sandbox.write("given.toml", job);
        fails_discreetly(sandbox.command("run given.toml"));
    }
    assert_in_no_file(&sandbox.path(""));
}

test_on!([Postgres, Mysql]:
    a_password_that_works_is_kept_nowhere,
    a_password_in_a_malformed_url_or_the_wrong_place_is_not_shown,
);

//! The ways to name a server and to log in to it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::*;

pub const PASSWORD: &str = "s3cr3t:/@?#&% ü";
pub const ENCODED: &str = "s3cr3t%3A%2F%40%3F%23%26%25%20%C3%BC";

fn methods(engine: Engine) -> &'static [&'static str] {
    engine.either(&["scram", "md5", "password"], &["mysql_native_password", "ed25519"])
}

fn guarded_by(engine: Engine, method: &str) -> Sandbox {
    let sandbox = Sandbox::on(engine, &numbered(3));
    let (user, hash) = (&sandbox.source.database().name, if method == "md5" { "md5" } else { "scram-sha-256" });
    sandbox.source.execute(&engine.either(
        format!(
            "SET password_encryption = '{hash}'; ALTER USER {user} PASSWORD '{PASSWORD}'; GRANT by_{method} TO {user}"
        ),
        format!("ALTER USER {user} IDENTIFIED VIA {method} USING PASSWORD('{PASSWORD}')"),
    ));
    sandbox
}

/// Its user must give [`PASSWORD`].
pub fn guarded(engine: Engine) -> Sandbox {
    guarded_by(engine, methods(engine)[0])
}

pub fn with_password(url: &str, password: &str) -> String {
    url.replace('@', &format!(":{password}@"))
}

fn variable(engine: Engine) -> &'static str {
    engine.either("PGPASSWORD", "MYSQL_PWD")
}

fn every_method_takes_the_password_and_a_wrong_one_is_tried_once(engine: Engine) {
    for method in methods(engine) {
        let sandbox = guarded_by(engine, method);
        let database = sandbox.source.database();
        let proxy = Proxy::to(database.server.port);
        let url = database.url_at(proxy.port);
        sandbox.run_from(&with_password(&url, "wr0ng"), "out", "").exits(1).says(variable(engine)).never_says("wr0ng");
        assert_eq!(proxy.connections(), 1, "{method}");
        sandbox.run_from(&with_password(&url, ENCODED), "out", "").env(variable(engine), "outranked").succeeds();
        sandbox.assert_copied();
    }
}

fn a_resume_says_how_to_give_the_password_again(engine: Engine) {
    let sandbox = guarded(engine);
    let url = with_password(&sandbox.source.url(), ENCODED);
    for folder in ["a", "b"] {
        sandbox.command(&format!("plan '{url}' --table t --to {folder}")).succeeds();
    }
    sandbox.command("resume a").exits(1).says(variable(engine)).says("--source-url");
    sandbox.command("resume a").env(variable(engine), PASSWORD).succeeds();
    sandbox.command(&format!("resume b --source-url '{url}'")).succeeds();
    sandbox.folder("a").assert_holds(1..=3);
    sandbox.folder("b").assert_holds(1..=3);
}

fn a_job_does_not_go_on_in_another_database(engine: Engine) {
    let [sandbox, other] = [(); 2].map(|()| Sandbox::on(engine, &numbered(3)));
    sandbox.plan("").succeeds();
    sandbox.run_from(&other.source.url(), "out", "").gets_refused().says("--restart");
    // Unless the user says that the source has moved.
    sandbox.resume().arg("--source-url").arg(&other.source.url()).succeeds();
    sandbox.assert_copied();
}

fn a_server_is_found_by_socket_and_by_variables(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(3));
    let Database { server, name } = sandbox.source.database();
    let (port, socket) = (server.port.to_string(), server.socket());
    let (postgres, mysql) = (format!("postgresql://{name}@"), format!("mariadb://{name}@"));
    let ways = engine.either(
        [
            (format!("{postgres}:{port}/{name}?host={socket}"), vec![]),
            (format!("{postgres}{}:{port}", socket.replace('/', "%2F")), vec![]),
            (
                "postgres://".to_owned(),
                vec![("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGUSER", name), ("PGDATABASE", name)],
            ),
            (format!("{postgres}127.0.0.1:{port}"), vec![("PGPORT", "no number"), ("PGDATABASE", name)]),
        ],
        [
            (format!("{mysql}/{name}?socket={socket}"), vec![]),
            (format!("{mysql}/{name}"), vec![("MYSQL_UNIX_PORT", &socket)]),
            (format!("{mysql}/{name}"), vec![("MYSQL_HOST", "127.0.0.1"), ("MYSQL_TCP_PORT", &port)]),
            (format!("{mysql}127.0.0.1:{port}/{name}"), vec![("MYSQL_TCP_PORT", "no number")]),
        ],
    );
    for (index, (url, variables)) in ways.iter().enumerate() {
        let command = sandbox.run_from(url, &index.to_string(), "");
        variables.iter().fold(command, |command, (name, value)| command.env(name, value)).succeeds();
        sandbox.folder(&index.to_string()).assert_holds(1..=3);
    }
}

fn a_mistaken_url_gets_refused(engine: Engine) {
    let sandbox = Sandbox::on(engine, &numbered(3));
    for (ending, words) in [
        ("x", "database"),
        ("?colour=red", "colour"),
        ("?sslmode=verify-fool", "verify-fool"),
        ("?sslmode=verify-ca", engine.either("sslrootcert", "ssl-ca")),
        ("?connect_timeout=soon", "connect_timeout"),
    ] {
        sandbox.run_from(&(sandbox.source.url() + ending), "out", "").gets_refused().says(words);
    }
}

fn the_password_file_is_read_as_by_libpq(engine: Engine) {
    let sandbox = guarded(engine);
    let Database { server, name } = sandbox.source.database();
    let own = format!("127.0.0.1:{}:*:{name}:{}", server.port, PASSWORD.replace(':', "\\:"));
    let write = |file: &str, mode| {
        sandbox.write(file, format!("# note\n*:*:*:other:no\n*:1:*:*:no\n{own}\n*:*:*:*:later\n"));
        fs::set_permissions(sandbox.path(file), PermissionsExt::from_mode(mode)).unwrap();
    };
    write(".pgpass", 0o644);
    sandbox.run("").exits(1).says("PGPASSWORD");
    write("elsewhere", 0o600);
    sandbox.run_into("named", "").env("PGPASSFILE", "elsewhere").succeeds();
    write(".pgpass", 0o600);
    sandbox.run("").succeeds();
    sandbox.assert_copied();
}

test_on!([Postgres, Mysql]:
    every_method_takes_the_password_and_a_wrong_one_is_tried_once,
    a_resume_says_how_to_give_the_password_again,
    a_job_does_not_go_on_in_another_database,
    a_server_is_found_by_socket_and_by_variables,
    a_mistaken_url_gets_refused,
);
test_on!([Postgres]: the_password_file_is_read_as_by_libpq);

//! Each TLS mode against each kind of server.

use std::fs;

use crate::harness::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Got {
    Plain,
    Secure,
    Refused,
}
use Got::*;

/// What a mode gives: with no TLS on the server, with the right CA, with a wrong one, and under a wrong name.
type Mode = (&'static str, [Got; 4]);

/// libpq checks against a CA in every mode that is given one, and `prefer` then falls back.
const POSTGRES: &[Mode] = &[
    ("disable", [Plain, Plain, Plain, Plain]),
    ("allow", [Plain, Plain, Plain, Plain]),
    ("prefer", [Plain, Secure, Plain, Secure]),
    ("require", [Refused, Secure, Refused, Secure]),
    ("verify-ca", [Refused, Secure, Refused, Secure]),
    ("verify-full", [Refused, Secure, Refused, Refused]),
];
const MYSQL: &[Mode] = &[
    ("DISABLED", [Plain, Plain, Plain, Plain]),
    ("PREFERRED", [Plain, Secure, Secure, Secure]),
    ("REQUIRED", [Refused, Secure, Secure, Secure]),
    ("VERIFY_CA", [Refused, Secure, Refused, Secure]),
    ("VERIFY_IDENTITY", [Refused, Secure, Refused, Refused]),
];

/// Writes `NAME.pem` and `NAME.key`. Without a host it is a CA, and otherwise signed by `ca`.
fn certificate(sandbox: &Sandbox, name: &str, host: Option<&str>) {
    let mut line = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
    );
    line.extend(host.map(|host| {
        format!(" -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName={host}")
    }));
    let made =
        std::process::Command::new("openssl").args(line.split(' ')).current_dir(sandbox.path("")).output().unwrap();
    assert!(made.status.success(), "{made:?}");
}

fn restart_as(sandbox: &Sandbox, name: &str) {
    let server = &sandbox.source.database().server;
    let copy = |file: String| server.write(&file, fs::read(sandbox.path(&file)).unwrap());
    let [ca, own, key] = ["ca.pem".to_owned(), format!("{name}.pem"), format!("{name}.key")].map(copy);
    server.stop();
    server.start(&server.engine.either(
        format!("ssl = on\nssl_ca_file = '{ca}'\nssl_cert_file = '{own}'\nssl_key_file = '{key}'"),
        format!("ssl-ca = {ca}\nssl-cert = {own}\nssl-key = {key}"),
    ));
}

/// The one row of `t` says whether the connection that read it was encrypted.
fn connect(sandbox: &Sandbox, parameters: &str) -> Got {
    let outcome =
        sandbox.run_from(&format!("{}?{parameters}", sandbox.source.url()), "out", "--restart").spawn().wait();
    if !outcome.status.success() {
        outcome.exited(1).never_says("panicked");
        return Refused;
    }
    [Plain, Secure][sandbox.out.numbers()[0] as usize]
}

fn each_mode_checks_what_its_name_says(engine: Engine) {
    let view = engine.either(
        "CREATE VIEW t AS SELECT ssl::int AS n FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        "CREATE VIEW t AS SELECT variable_value <> '' AS n FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'",
    );
    let sandbox = Sandbox::served_by(Server::private(engine), view);
    let Database { server, name: user } = sandbox.source.database();
    let (own, other) = (Some("IP:127.0.0.1"), Some("DNS:elsewhere.invalid"));
    for (name, host) in [("ca", None), ("stranger", None), ("own", own), ("misnamed", other), (user, other)] {
        certificate(&sandbox, name, host);
    }
    let (mode_key, ca_key) = engine.either(("sslmode", "sslrootcert"), ("ssl-mode", "ssl-ca"));
    let check = |situation: usize, ca: &str| {
        for (mode, expected) in engine.either(POSTGRES, MYSQL) {
            let parameters = format!("{mode_key}={mode}&{ca_key}={ca}.pem");
            assert_eq!(connect(&sandbox, &parameters), expected[situation], "{parameters} in situation {situation}");
        }
    };
    check(0, "ca");
    assert_eq!(connect(&sandbox, ""), Plain);

    restart_as(&sandbox, "own");
    check(1, "ca");
    check(2, "stranger");
    assert_eq!(connect(&sandbox, ""), Secure);
    assert_eq!(connect(&sandbox, engine.either("sslmode=require", "ssl-mode=REQUIRED")), Secure);
    assert_eq!(connect(&sandbox, &format!("{ca_key}=system")), Refused);

    restart_as(&sandbox, "misnamed");
    check(3, "ca");

    // A server that insists on TLS and a client certificate.
    match engine {
        Engine::Postgres => {
            drop(server.write("data/pg_hba.conf", "local all all trust\nhostssl all all 127.0.0.1/32 cert"))
        }
        _ => sandbox.source.database().alter_user("REQUIRE X509"),
    }
    restart_as(&sandbox, "own");
    let identity = |name| {
        engine.either(
            format!("sslmode=allow&sslcert={name}.pem&sslkey={name}.key"),
            format!("ssl-cert={name}.pem&ssl-key={name}.key"),
        )
    };
    assert_eq!(connect(&sandbox, &identity(user.as_str())), Secure);
    assert_eq!(connect(&sandbox, &identity("stranger")), Refused);
    assert_eq!(connect(&sandbox, ""), Refused);
    let half = format!("{}?{}={user}.pem", sandbox.source.url(), engine.either("sslcert", "ssl-cert"));
    sandbox.run_from(&half, "half", "").gets_refused().says("private key");
}

test_on!([Postgres, Mysql]: each_mode_checks_what_its_name_says);

//! Against pyslet. These do nothing unless `tests/run` has named a Python that has it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::run_into;
use crate::harness::Sandbox;

struct Pyslet {
    server: Child,
    port: String,
}

impl Pyslet {
    fn start(sandbox: &Sandbox, identity: &[&str]) -> Option<Self> {
        let mut python = Command::new(std::env::var_os("APPORTION_TEST_PYTHON")?);
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/odata/serve.py")).arg("shop.db").args(identity);
        let server = python.current_dir(sandbox.path("")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut pyslet = Self { server, port: String::new() };
        pyslet.port = BufReader::new(pyslet.server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Some(pyslet)
    }
}

impl Drop for Pyslet {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
fn every_split_of_an_independent_service_has_all_its_rows() {
    let sandbox = Sandbox::new("");
    let Some(pyslet) = Pyslet::start(&sandbox, &[]) else { return };
    let url = format!("odata+http://127.0.0.1:{}/shop/", pyslet.port);
    let splits =
        ["", "--split rows:limit=70", "--split auto:field=kind,portions=3", "--split time:field=day,unit=month"];
    for (place, (split, files)) in splits.into_iter().zip([1, 4, 3, 3]).enumerate() {
        run_into(&sandbox, &url, &place.to_string(), split).succeeds().never_says("warning");
        let out = sandbox.folder(&place.to_string());
        out.assert_holds(1..=240);
        assert_eq!(out.parts().len(), files, "{split}");
    }

    let select = "--select n<=30 --select kind!=plain --select day>=2024-01-03 --format csv";
    run_into(&sandbox, &format!("{url}?page_rows=7"), "out", select).succeeds();
    sandbox.out.assert_holds((2..=30).filter(|n| n % 6 != 4));
    assert_eq!(sandbox.out.text().lines().nth(1), Some("2,O'Neil & Co,2024-01-03 00:00:00,123456789012340002.25"));
}

#[test]
fn a_private_ca_is_trusted_only_when_named() {
    if std::env::var_os("APPORTION_TEST_PYTHON").is_none() {
        return;
    }
    let sandbox = Sandbox::new("");
    for options in [
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout key.pem -out server.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let line = format!("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 {options}");
        let made = Command::new("openssl").args(line.split(' ')).current_dir(sandbox.path("")).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
    let pyslet = Pyslet::start(&sandbox, &["server.pem", "key.pem"]).unwrap();
    let url = format!("odata+https://127.0.0.1:{}/shop/", pyslet.port);
    run_into(&sandbox, &url, "out", "").exits(1).says("TLS failed").says("ca_file=FILE");
    run_into(&sandbox, &format!("{url}?ca_file=ca.pem"), "out", "").succeeds();
    sandbox.out.assert_holds(1..=240);
}

//! Lets the built-in ODBC driver manager find the drivers of Debian and Ubuntu.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if var("CARGO_FEATURE_ODBC").is_ok() && var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // Their odbcinst.ini gives bare file names, in a folder that only their own manager searches.
        let architecture = var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
        println!("cargo::rustc-link-arg=-Wl,-rpath,/usr/lib/{architecture}-linux-gnu/odbc");
    }
}

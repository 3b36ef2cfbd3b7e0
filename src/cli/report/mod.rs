//! `apportion report`: one HTML page that needs nothing else, not even scripts.

mod charts;
mod page;
mod timeline;
mod trouble;

use std::path::PathBuf;

use apportion::{Error, Result};

use super::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// The job's output folder, or its state file
    out: PathBuf,

    /// Where to write the page [default: _report.html in the output folder, or beside the state file]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { out, output } = arguments;
    let history = apportion::history(out)?;
    // Its underscore hides it from whatever reads the folder's data.
    let path = output
        .clone()
        .unwrap_or_else(|| if out.is_dir() { out.join("_report.html") } else { out.with_extension("html") });
    let is_page = path
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm"));
    if path.is_file() && !is_page {
        return Err(
            Error::usage(format!("{} exists and is not a page", path.display())).help("give a name that ends in .html")
        );
    }
    std::fs::write(&path, page::render(&history)).map_err(|error| {
        Error::usage(format!("cannot write {}: {error}", path.display())).help("give another place with --output")
    })?;
    console.result(&serde_json::json!({ "report": path.to_string_lossy() }), || [format!("wrote {}", path.display())]);
    Ok(())
}

/// Text that stays text, in an element or an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn duration(seconds: f64) -> String {
    match seconds as u64 {
        ..10 => format!("{seconds:.2} s"),
        whole @ ..120 => format!("{whole} s"),
        whole @ ..7200 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}

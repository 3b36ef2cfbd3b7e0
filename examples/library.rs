//! Extracts one plant's orders by quarter, and gives up after a minute. Another run continues.
//!
//! In the repository's folder: `cargo run -- demo && cargo run --example library`

use std::path::Path;
use std::thread;
use std::time::Duration;

use apportion::job::Format;
use apportion::{ErrorKind, Event, Extraction, Job, Result, Status, Stop};

fn main() -> Result<()> {
    let status = extract(Path::new("apportion-demo"))?;
    println!("{:?}: {} rows in {} files", status.state, status.rows, status.packages);
    Ok(())
}

pub fn extract(demo: &Path) -> Result<Status> {
    let (source, out) = (demo.join("shop.db"), demo.join("library"));
    let mut job = Job::new(source.to_string_lossy(), "orders", out.to_string_lossy());
    job.source.select.push("plant=0001".parse()?);
    job.splits.push("time:field=ordered_on,unit=quarter".parse()?);
    job.target.format = Format::Csv;

    let stop = Stop::new();
    let timer = stop.clone();
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(60));
        timer.stop();
    });

    let extraction = Extraction::new().stop_with(&stop).on_event(|event| match event {
        Event::Progress(progress) => eprintln!("{} of {} portions", progress.done, progress.portions),
        Event::Note(text) | Event::Warning(text) => eprintln!("{text}"),
        _ => {}
    });
    match extraction.run(&job) {
        Err(error) if error.kind() == ErrorKind::Stopped => apportion::status(&out),
        outcome => outcome,
    }
}

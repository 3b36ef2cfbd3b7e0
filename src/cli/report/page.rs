//! The page's text and tables.

use apportion::History;
use apportion::words::{count, number, shortened};
use chrono::DateTime;
use indicatif::DecimalBytes;

use super::timeline::Clock;
use super::trouble::{Trouble, troubles};
use super::{charts, duration, escaped, timeline};

const MOST_TABLE_ROWS: usize = 200;
const LARGEST_SHOWN: usize = 5;
/// From this many times the median, the largest portions are listed.
const UNEVEN: f64 = 1.5;

pub fn render(history: &History) -> String {
    let clock = Clock::new(&history.runs);
    let (title, definition, style) = (escaped(&history.title), escaped(&history.definition), include_str!("style.css"));
    let (summary, failures, runs, largest) =
        (summary(history, &clock), failures(history), runs(history), largest(history));
    let (timeline, rows, throughput) =
        (timeline::draw(history, &clock), charts::rows(history), charts::throughput(history, &clock));
    format!(
        r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,"><title>apportion: {title}</title><style>{style}</style></head>
<body><main><h1>Extraction of {title}</h1>
<section id="summary">{summary}</section>
<section id="failures"><h2>Failures</h2>{failures}</section>
<section id="timeline"><h2>Timeline</h2>
<p>Portions by worker, with the pauses between runs left out.
<span class="key done">done</span> <span class="key failed">failed</span> <span class="key interrupted">interrupted or running</span></p>{timeline}{runs}</section>
<section id="rows"><h2>Rows per portion</h2>{rows}{largest}</section>
<section id="throughput"><h2>Throughput</h2><p>Rows a second. The rows of each finished portion are spread over the time that it took.</p>{throughput}</section>
<section id="job"><h2>Job</h2><pre>{definition}</pre></section>
</main></body></html>
"#
    )
}

fn summary(History { status, .. }: &History, clock: &Clock) -> String {
    let state = format!("{:?}", status.state).to_lowercase();
    let figures = [
        ("portions done", format!("{} of {}", number(status.done), number(status.portions))),
        ("rows", number(status.rows)),
        (&format!("in {}", status.destination()), DecimalBytes(status.bytes).to_string()),
        ("at work", duration(clock.total)),
        ("rows a second", number((status.rows as f64 / clock.total) as u64)),
    ];
    let figures: String =
        figures.iter().map(|(name, value)| format!("<div><dt>{}</dt><dd>{value}</dd></div>", escaped(name))).collect();
    let notes: String = status.notes.iter().map(|note| format!("<p class=\"note\">{}</p>", escaped(note))).collect();
    format!("<dl><div><dt>state</dt><dd class=\"{state}\">{state}</dd></div>{figures}</dl>{notes}")
}

/// One row for each portion, and those that still need attention first.
fn failures(history: &History) -> String {
    let mut troubled: Vec<Trouble> = troubles(history).into_values().collect();
    if troubled.is_empty() {
        return "<p>No attempt has failed.</p>".to_owned();
    }
    troubled.sort_by_key(|trouble| trouble.is_mended);
    let row = |Trouble { last, failed_attempts, is_mended }: &Trouble| {
        let label = history.portions.get(last.portion as usize - 1).map_or("", |(label, _)| label);
        let now = if *is_mended { "done" } else { "not done" };
        let error = shortened(last.error.as_deref().unwrap_or_default(), 1000);
        vec![last.portion.to_string(), label.to_owned(), now.to_owned(), number(*failed_attempts), error]
    };
    let headline = format!(
        "{} failed in {}, with {} still not done.",
        count(troubled.iter().map(|trouble| trouble.failed_attempts).sum(), "attempt"),
        count(troubled.len() as u64, "portion"),
        number(troubled.iter().filter(|trouble| !trouble.is_mended).count() as u64)
    );
    let headings = ["portion", "label", "now", "failures", "last error"];
    format!("<p>{headline}</p>{}", table(&headings, troubled.iter().map(row)))
}

fn runs(history: &History) -> String {
    let row = |run: &apportion::Run| {
        let began = DateTime::from_timestamp(run.start as i64, 0).unwrap_or_default().format("%F %T UTC").to_string();
        vec![run.id.to_string(), began, duration(run.end - run.start), run.workers.to_string(), run.outcome.clone()]
    };
    table(&["run", "began", "took", "workers", "outcome"], history.runs.iter().map(row))
}

fn largest(history: &History) -> String {
    let mut portions: Vec<(usize, &(String, u64))> =
        history.portions.iter().enumerate().filter(|(_, (_, rows))| *rows > 0).collect();
    portions.sort_by_key(|(_, (_, rows))| std::cmp::Reverse(*rows));
    let Some((_, (_, median))) = portions.get(portions.len() / 2) else { return String::new() };
    if (portions[0].1.1 as f64) < UNEVEN * *median as f64 {
        return format!("<p>No portion is much larger than the median of {}.</p>", count(*median, "row"));
    }
    let row = |(place, (label, rows)): &(usize, &(String, u64))| {
        vec![(place + 1).to_string(), label.clone(), number(*rows), format!("{:.1}", *rows as f64 / *median as f64)]
    };
    table(&["largest portions", "label", "rows", "times the median"], portions.iter().take(LARGEST_SHOWN).map(row))
}

fn table(headings: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) -> String {
    let more = rows.len().saturating_sub(MOST_TABLE_ROWS);
    let more =
        if more > 0 { format!("<p>The state file has {} more.</p>", number(more as u64)) } else { String::new() };
    let cells = |row: Vec<String>| {
        format!("<tr><td>{}</td></tr>\n", row.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join("</td><td>"))
    };
    format!(
        "<table><tr><th>{}</th></tr>\n{}</table>{more}",
        headings.join("</th><th>"),
        rows.take(MOST_TABLE_ROWS).map(cells).collect::<String>()
    )
}

//! The page's text and tables.

use apportion::History;
use apportion::words::{count, number, shortened};
use chrono::DateTime;
use indicatif::DecimalBytes;

use super::timeline::Clock;
use super::{charts, duration, escaped, timeline};

const MOST_TABLE_ROWS: usize = 200;
const LARGEST_SHOWN: usize = 5;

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
<section id="throughput"><h2>Throughput</h2><p>Rows a second, each portion's spread over the time that it took.</p>{throughput}</section>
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

fn failures(history: &History) -> String {
    let failed: Vec<_> = history.attempts.iter().filter(|attempt| attempt.error.is_some()).collect();
    if failed.is_empty() {
        return "<p>No attempt has failed.</p>".to_owned();
    }
    let row = |attempt: &&apportion::Attempt| {
        let label = history.portions.get(attempt.portion as usize - 1).map_or("", |(label, _)| label);
        let error = shortened(attempt.error.as_deref().unwrap_or_default(), 1000);
        vec![attempt.portion.to_string(), label.to_owned(), attempt.run.to_string(), attempt.number.to_string(), error]
    };
    let headline = format!(
        "{} failed; {} failed for now.",
        count(failed.len() as u64, "attempt"),
        count(history.status.failed, "portion")
    );
    format!(
        "<p>{headline}</p>{}",
        table(&["portion", "label", "run", "attempt", "error"], failed.iter().rev().map(row))
    )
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

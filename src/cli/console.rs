//! Everything that is printed: results to stdout, progress and messages to stderr.

use std::cell::{Cell, OnceCell};
use std::io::{self, BufWriter, IsTerminal, Write, stderr, stdout};
use std::time::{Duration, Instant};

use apportion::job::may_hold_password;
use apportion::words::{count, number};
use apportion::{Error, ErrorKind, Event, Progress, Status};
use indicatif::{FormattedDuration, ProgressBar, ProgressStyle};
use rustix::fs::{FileType, fstat};
use serde::Serialize;

const BAR_STEPS: u64 = 1000;
const PLAIN_LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Console {
    pub json: bool,
    is_terminal: bool,
    /// A file is read later, and nothing else tells when a line was written.
    is_file: bool,
    bar: OnceCell<ProgressBar>,
    last_plain_line: Cell<Instant>,
    /// Goes into the JSON document of an error.
    status: Cell<Option<Status>>,
    /// A command has one result, even if it then fails.
    has_result: Cell<bool>,
    lost_result: Cell<Option<io::Error>>,
}

#[derive(Serialize)]
struct Failed<'a> {
    error: String,
    help: Option<&'a str>,
    #[serde(flatten)]
    status: Option<Status>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        let last_plain_line = Cell::new(Instant::now());
        Self {
            json,
            is_terminal: stderr().is_terminal(),
            is_file: fstat(stderr()).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_file()),
            bar: OnceCell::new(),
            last_plain_line,
            status: Cell::new(None),
            has_result: Cell::new(false),
            lost_result: Cell::new(None),
        }
    }

    pub fn event(&self, event: Event) {
        match event {
            Event::Note(note) => self.log(&format!("note: {note}")),
            Event::Warning(warning) => self.log(&format!("warning: {warning}")),
            Event::Progress(progress) => self.progress(&progress),
            _ => {}
        }
    }

    fn progress(&self, progress: &Progress) {
        let line = || format!("{}/{}, {}", number(progress.done), count(progress.portions, "portion"), pace(progress));
        if self.is_terminal {
            let bar = self.bar.get_or_init(|| {
                let style =
                    ProgressStyle::with_template("{bar:20.cyan/blue} {wide_msg}").expect("the template is valid");
                ProgressBar::new(BAR_STEPS).with_style(style.progress_chars("━╸─"))
            });
            bar.set_position((progress.fraction * BAR_STEPS as f64) as u64);
            bar.set_message(line());
        } else if self.last_plain_line.get().elapsed() >= PLAIN_LINE_INTERVAL {
            self.last_plain_line.set(Instant::now());
            self.log(&line());
        }
    }

    /// A message about something that happens in the course of a run.
    fn log(&self, text: &str) {
        if self.is_file { self.message(&format!("{} {text}", now())) } else { self.message(text) }
    }

    /// A line on stderr. If that is closed, the job still goes on.
    pub fn message(&self, text: &str) {
        let print = || drop(writeln!(stderr(), "{}", printable(&without_passwords(text))));
        self.bar.get().map_or_else(print, |bar| bar.suspend(print));
    }

    /// Prints a command's result: the document under `--json`, and otherwise the lines.
    pub fn result<L: IntoIterator<Item = String>>(&self, document: &impl Serialize, lines: impl FnOnce() -> L) {
        self.clear_bar();
        if self.has_result.replace(true) {
            return;
        }
        let mut out = BufWriter::new(stdout().lock());
        let written = if self.json {
            serde_json::to_writer_pretty(&mut out, document).map_err(Into::into).and_then(|()| writeln!(out))
        } else {
            lines().into_iter().try_for_each(|line| writeln!(out, "{}", printable(&line)))
        };
        // A reader that has gone away, such as `head`, is no fault of the job.
        self.lost_result
            .set(written.and_then(|()| out.flush()).err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe));
    }

    /// Fails if the result could not be written.
    pub fn check_delivered(&self) -> Result<(), Error> {
        self.lost_result
            .take()
            .map_or(Ok(()), |error| Err(Error::permanent(format!("cannot write the result: {error}"))))
    }

    pub fn remember(&self, status: Option<Status>) {
        self.status.set(status);
    }

    pub fn error(&self, error: &Error) {
        self.result(
            &Failed { error: without_passwords(&error.to_string()), help: error.advice(), status: self.status.take() },
            || None,
        );
        match error.kind() {
            ErrorKind::Stopped => self.log(&error.to_string()),
            _ => self.message(&format!("error: {error}")),
        }
        if let Some(help) = error.advice() {
            self.message(&format!("  help: {help}"));
        }
    }

    fn clear_bar(&self) {
        self.bar.get().map(ProgressBar::finish_and_clear);
    }
}

pub fn now() -> String {
    chrono::Local::now().format("%F %T").to_string()
}

/// The rows so far, their rate, and the time left.
pub fn pace(progress: &Progress) -> String {
    let left = progress
        .seconds_left
        .map(|left| format!(", {} left", FormattedDuration(Duration::from_secs(left))))
        .unwrap_or_default();
    format!("{}, {} rows/s{left}", count(progress.rows, "row"), number(progress.rows_per_second as u64))
}

/// A URL that was typed in the wrong place comes back in messages about paths and arguments.
fn without_passwords(text: &str) -> String {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    arguments.filter(|argument| may_hold_password(argument)).fold(text.to_owned(), |text, argument| {
        // In an ODBC connection string, the password may come before a "://".
        let url = argument.rsplit_once("://").filter(|(start, _)| !may_hold_password(start));
        let secret = url.map_or(argument.as_str(), |(_, rest)| rest);
        if secret.contains(['@', '=']) { text.replace(secret, "...") } else { text }
    })
}

/// Values from a source could hold escape sequences, which a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for char in text.chars() {
        if char.is_control() && char != '\n' { safe.extend(char.escape_default()) } else { safe.push(char) }
    }
    safe
}

//! `apportion status --watch`.

use std::path::Path;
use std::time::{Duration, Instant};

use ::console::{Term, truncate_str};
use apportion::{Phase, Result, Status, Stop};

use super::console::{Console, now, printable};
use super::signals;

const ON_A_TERMINAL: Duration = Duration::from_millis(500);
const IN_A_LOG: Duration = Duration::from_secs(5);
/// How long a run that was started just before may take to show itself.
const GRACE: Duration = Duration::from_secs(2);
/// Looking takes at most this share of a core, however many portions there are.
const BUSY_SHARE: u32 = 20;

/// Shows a job until no process is at work on it, and gives how it then stands.
pub fn watch(out: &Path, console: &Console, lines: impl Fn(&Status) -> Vec<String>) -> Result<Status> {
    let (terminal, stop) = (Term::buffered_stderr(), signals::stop_token()?);
    await_run(out, &stop);
    let (mut drawn, mut logged) = (0, None::<Instant>);
    loop {
        let began = Instant::now();
        let status = apportion::status(out)?;
        let is_over = !is_at_work(&status) || stop.is_set();
        if terminal.is_term() {
            let (height, width) = terminal.size();
            let view = if is_over { Vec::new() } else { lines(&status) };
            let _ = terminal.clear_last_lines(std::mem::take(&mut drawn));
            for line in view.iter().take(usize::from(height).saturating_sub(1)) {
                let _ = terminal.write_line(&truncate_str(&printable(line).replace('\n', " "), width.into(), ""));
                drawn += 1;
            }
            let _ = terminal.flush();
        } else if !is_over && logged.is_none_or(|logged| logged.elapsed() >= IN_A_LOG) {
            logged = Some(began);
            console.message(&format!("{}\n{}\n", now(), lines(&status).join("\n")));
        }
        if is_over {
            return Ok(status);
        }
        // A stop only cuts the wait short.
        let _ = stop.sleep(ON_A_TERMINAL.max(began.elapsed() * BUSY_SHARE));
    }
}

fn is_at_work(status: &Status) -> bool {
    matches!(status.state, Phase::Planning | Phase::Running)
}

fn await_run(out: &Path, stop: &Stop) {
    let began = Instant::now();
    let has_begun =
        || apportion::status(out).is_ok_and(|status| is_at_work(&status) || status.state == Phase::Complete);
    while !has_begun() && began.elapsed() < GRACE && stop.sleep(GRACE / 20).is_ok() {}
}

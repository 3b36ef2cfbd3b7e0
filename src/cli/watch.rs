//! `apportion status --watch`.

use std::path::Path;
use std::time::{Duration, Instant};

use ::console::{Term, truncate_str};
use apportion::{Phase, Result, Status};

use super::console::{Console, printable};
use super::signals;

const ON_A_TERMINAL: Duration = Duration::from_millis(500);
const IN_A_LOG: Duration = Duration::from_secs(5);
/// Looking takes at most this share of a core, however many portions there are.
const BUSY_SHARE: u32 = 20;

/// Shows a job until no process is at work on it, and gives how it then stands.
pub fn watch(out: &Path, console: &Console, lines: impl Fn(&Status) -> Vec<String>) -> Result<Status> {
    let (terminal, stop) = (Term::buffered_stderr(), signals::stop_token()?);
    let (mut drawn, mut logged) = (0, None::<Instant>);
    loop {
        let began = Instant::now();
        let status = apportion::status(out)?;
        let is_over = !matches!(status.state, Phase::Planning | Phase::Running) || stop.is_set();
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
            console.message(&(lines(&status).join("\n") + "\n"));
        }
        if is_over {
            return Ok(status);
        }
        // A stop only cuts the wait short.
        let _ = stop.sleep(ON_A_TERMINAL.max(began.elapsed() * BUSY_SHARE));
    }
}

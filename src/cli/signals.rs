//! Ctrl-C and SIGTERM.

use apportion::{Error, Result, Stop};

pub const STOPPED: u8 = 130;

/// The first signal sets the token, and the second ends the process.
pub fn stop_token() -> Result<Stop> {
    let stop = Stop::new();
    let token = stop.clone();
    // SAFETY: ignoring a signal runs no code of ours.
    let ignore = |signal| unsafe { libc::signal(signal, libc::SIG_IGN) };
    // A write past a limit on file size then fails as on a full disk, and doesn't kill.
    ignore(libc::SIGXFSZ);
    // ctrlc takes SIGHUP over too, which would undo `nohup`.
    let under_nohup = ignore(libc::SIGHUP) == libc::SIG_IGN;
    ctrlc::set_handler(move || if token.is_set() { std::process::exit(STOPPED.into()) } else { token.stop() })
        .map_err(Error::permanent)?;
    if under_nohup {
        ignore(libc::SIGHUP);
    }
    Ok(stop)
}

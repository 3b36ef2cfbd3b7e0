//! Starting the binary, and what came of it.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Child, ExitStatus, Stdio};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};

use super::wait_until;

#[must_use]
pub struct Command(process::Command);

impl Command {
    pub(super) fn new(folder: &Path, line: &str) -> Self {
        let mut command = process::Command::new(env!("CARGO_BIN_EXE_apportion"));
        for (index, piece) in line.split('\'').enumerate() {
            if index % 2 == 1 {
                command.arg(piece)
            } else {
                command.args(piece.split_whitespace())
            };
        }
        command.current_dir(folder).stdin(Stdio::null()).env_remove("APPORTION_HOOK");
        // Nothing of the developer's own servers may reach it.
        command.env("HOME", folder);
        for (name, _) in std::env::vars_os() {
            if ["PG", "MYSQL_", "ODBC"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        // The tests themselves may have been started under nohup or in the background.
        Self(command).on_signal(libc::SIGHUP, libc::SIG_DFL).on_signal(libc::SIGINT, libc::SIG_DFL)
    }

    /// One more argument, taken as it is.
    pub fn arg(mut self, argument: &str) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.0.env(name, value);
        self
    }

    /// `POINT:ACTION:N`, as `src/hook.rs` describes.
    #[cfg(feature = "test-hooks")]
    pub fn hook(self, hook: &str) -> Self {
        self.env("APPORTION_HOOK", hook)
    }

    pub fn ignoring(self, signal: Signal) -> Self {
        self.on_signal(signal.as_raw(), libc::SIG_IGN)
    }

    /// Stands in for a full disk: a write fails if it would take a file past `bytes`.
    pub fn file_size_limit(mut self, bytes: u64) -> Self {
        let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        // SAFETY: one system call, which is safe between fork and exec.
        unsafe { self.0.pre_exec(move || Ok(setrlimit(Resource::Fsize, limit)?)) };
        self.ignoring(Signal::XFSZ)
    }

    pub fn open_files_limit(mut self, files: u64) -> Self {
        let limit = Rlimit { current: Some(files), maximum: Some(files) };
        // SAFETY: one system call, which is safe between fork and exec.
        unsafe { self.0.pre_exec(move || Ok(setrlimit(Resource::Nofile, limit)?)) };
        self
    }

    /// Bound by the permissions of files, even if the tests run as root.
    pub fn unprivileged(mut self) -> Self {
        // SAFETY: one system call, which is safe between fork and exec.
        #[cfg(target_os = "linux")]
        unsafe {
            self.0.pre_exec(|| {
                const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
                Ok(())
            })
        };
        self
    }

    /// Runs to its end with these in place of stdout and stderr, and gives its exit code.
    pub fn writing_to(mut self, stdout: impl Into<Stdio>, stderr: impl Into<Stdio>) -> Option<i32> {
        self.0.stdout(stdout).stderr(stderr).status().unwrap().code()
    }

    fn on_signal(mut self, signal: i32, action: libc::sighandler_t) -> Self {
        // SAFETY: one system call, which is safe between fork and exec.
        unsafe {
            self.0.pre_exec(move || {
                libc::signal(signal, action);
                Ok(())
            })
        };
        self
    }

    pub fn spawn(mut self) -> Running {
        // Files, because a pipe that nobody reads would stall the process.
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        self.0.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        Running { child: self.0.spawn().unwrap(), stdout, stderr, command: format!("{:?}", self.0) }
    }

    /// Succeeds with a terminal as its stderr, and gives all that was written there.
    #[cfg(target_os = "linux")]
    pub fn on_terminal(mut self) -> String {
        use std::os::fd::FromRawFd;
        use std::ptr::{null, null_mut};

        let (mut screen, mut line) = (0, 0);
        let size = libc::winsize { ws_row: 24, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the pointers are valid or null, and nothing else owns the two new descriptors.
        let [mut screen, line] = unsafe {
            assert_eq!(libc::openpty(&mut screen, &mut line, null_mut(), null(), &size), 0);
            [screen, line].map(|descriptor| File::from_raw_fd(descriptor))
        };
        assert!(self.0.env("TERM", "xterm").stderr(line).output().unwrap().status.success());
        // Other tests' processes may have inherited the terminal, so its end might never come.
        rustix::fs::fcntl_setfl(&screen, rustix::fs::OFlags::NONBLOCK).unwrap();
        let mut written = Vec::new();
        let _ = screen.read_to_end(&mut written);
        String::from_utf8_lossy(&written).into_owned()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        self.spawn().wait().exited(code)
    }

    #[track_caller]
    pub fn succeeds(self) -> Outcome {
        self.exits(0)
    }

    /// Exits as for a bad job, with an error and no panic.
    #[track_caller]
    pub fn gets_refused(self) -> Outcome {
        self.exits(2).says("error:").never_says("panicked")
    }

    /// Dies of SIGKILL on the Nth visit to a hook's point.
    #[cfg(feature = "test-hooks")]
    #[track_caller]
    pub fn killed_at(self, point: &str, visit: u32) {
        let outcome = self.hook(&format!("{point}:kill:{visit}")).spawn().wait();
        assert!(outcome.was_killed(), "the point was not reached\n{outcome}");
    }
}

/// Killed when dropped, so that a failed test leaves no process behind.
pub struct Running {
    child: Child,
    stdout: File,
    stderr: File,
    command: String,
}

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn is_alive(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// A file about the process in /proc.
    #[cfg(target_os = "linux")]
    pub fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.child.id())).unwrap_or_default()
    }

    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        wait_until(|| !self.is_alive());
        let [stdout, stderr] = [&mut self.stdout, &mut self.stderr].map(|file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        Outcome { status: self.child.wait().unwrap(), stdout, stderr, command: self.command.clone() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Outcome {
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert!(self.status.code() == Some(code), "expected exit code {code}\n{self}");
        self
    }

    #[cfg(feature = "test-hooks")]
    pub fn was_killed(&self) -> bool {
        use std::os::unix::process::ExitStatusExt;
        self.status.signal() == Some(Signal::KILL.as_raw())
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stdout.contains(words) || self.stderr.contains(words), "expected {words:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.stdout.contains(words) && !self.stderr.contains(words), "did not expect {words:?}\n{self}");
        self
    }

    /// All of stdout, which must be one document.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self}"))
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}\n{}\n--- stdout\n{}--- stderr\n{}", self.command, self.status, self.stdout, self.stderr)
    }
}

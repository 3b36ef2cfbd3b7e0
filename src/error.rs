//! The one error type: what went wrong, what to do about it, and how a run should react.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// How a run reacts to an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The job or its input is wrong. Nothing was changed.
    Usage,
    /// Another try would fail the same way.
    Permanent,
    /// Another try may succeed: a dropped connection, a busy database.
    Passing,
    /// The server did not answer the call. Passing, once it has been reached before. When
    /// the tries are used up the run ends, since every portion would wait as long.
    Unreachable,
    /// The server takes no more connections. Passing, and fewer workers would do.
    Crowded,
    /// Every portion would meet it, as with a full disk, so the run ends.
    Fatal,
    /// The stop token was set.
    Stopped,
}

/// A short message naming the cause, and usually a cure.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    /// The server's own code for it.
    code: Option<String>,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), help: None, code: None }))
    }

    /// An error of [`ErrorKind::Usage`].
    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// An error of [`ErrorKind::Permanent`].
    pub fn permanent(message: impl Display) -> Self {
        Self::new(ErrorKind::Permanent, message)
    }

    pub(crate) fn stopped() -> Self {
        Self::new(ErrorKind::Stopped, "stopped")
    }

    /// A failed file operation, as in `io("write", path, error)`.
    pub(crate) fn io(action: &str, path: &Path, error: io::Error) -> Self {
        use io::ErrorKind::*;
        let message = format!("cannot {action} {}: {error}", path.display());
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::disk_full(message),
            PermissionDenied | ReadOnlyFilesystem => {
                Self::new(ErrorKind::Fatal, message).help("check the permissions, or choose another place")
            }
            Interrupted | TimedOut | StaleNetworkFileHandle => Self::new(ErrorKind::Passing, message),
            _ if error.raw_os_error() == Some(libc::EMFILE) => Self::new(ErrorKind::Fatal, message)
                .help("raise the limit on open files (`ulimit -n`), or lower --jobs"),
            _ => Self::permanent(message),
        }
    }

    pub(crate) fn disk_full(message: impl Display) -> Self {
        Self::new(ErrorKind::Fatal, message)
            .help("free some space and run the same command again; finished portions are kept")
    }

    /// A usage error for a name that is not among `known`, suggesting the nearest one.
    pub(crate) fn unknown<'a>(message: impl Display, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 12;
        let known: Vec<&str> = known.into_iter().collect();
        let likeness =
            |other: &str| strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let error = Self::usage(message);
        match nearest {
            None => error,
            Some(nearest) if likeness(nearest) >= 0.6 => error.help(format!("did you mean {nearest:?}?")),
            Some(_) => {
                let more = if known.len() > LISTED { ", ..." } else { "" };
                error.help(format!("choose from: {}{more}", known[..known.len().min(LISTED)].join(", ")))
            }
        }
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    #[must_use]
    pub(crate) fn with_code(mut self, code: impl Into<String>) -> Self {
        self.0.code = Some(code.into());
        self
    }

    pub(crate) fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    /// Whether another try may succeed.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Passing | ErrorKind::Unreachable | ErrorKind::Crowded)
    }

    /// Puts where it happened in front of the message.
    #[must_use]
    pub(crate) fn within(mut self, place: impl Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Blames the job for a permanent fault, for one that is met before any work begins.
    #[must_use]
    pub(crate) fn into_usage(mut self) -> Self {
        if self.0.kind == ErrorKind::Permanent {
            self.0.kind = ErrorKind::Usage;
        }
        self
    }

    /// The message and the cure together, for a parser that takes only one text.
    pub(crate) fn in_one_line(&self) -> String {
        self.advice().map_or_else(|| self.to_string(), |help| format!("{self}; {help}"))
    }

    /// How a run reacts to this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cure, if one is known.
    pub fn advice(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Self {
        Self::permanent(error)
    }
}

/// Names the action and the path of a failed file operation.
pub(crate) trait IoContext<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::io(action, path, error))
    }
}

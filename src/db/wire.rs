//! A buffered connection to a server that never blocks past a stop or a dead network.

use std::io::{self, ErrorKind as IoKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustls::{ClientConnection, StreamOwned};
use socket2::{Socket, TcpKeepalive};

use super::tls::Tls;
use crate::error::{Error, ErrorKind, Result};
use crate::stop::{POLL, Stop};

const BUFFER_BYTES: usize = 512 << 10;

/// Short enough for a socket's buffer to take what a server sends meanwhile.
const GATHERING: Duration = Duration::from_micros(500);

/// Where a server listens.
#[derive(Clone)]
pub(crate) enum Endpoint {
    Tcp(String, u16),
    Unix(PathBuf),
}

impl std::fmt::Display for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Tcp(host, port) => write!(f, "{host}:{port}"),
            Self::Unix(path) => path.display().fmt(f),
        }
    }
}

/// How long to bear with a silent server.
pub(super) struct Patience {
    pub silence: Duration,
    /// Asked after that long. A query that sorts or scans may rightly be silent for hours.
    pub is_at_work: Box<dyn Fn() -> bool + Send>,
}

/// A socket whose calls wake up now and then, to look at the token and the clock.
struct Watched {
    socket: Socket,
    stop: Stop,
    patience: Patience,
}

enum Stream {
    Plain(Watched),
    Secure(Box<StreamOwned<ClientConnection, Watched>>),
}

pub(super) struct Wire {
    stream: Stream,
    buffer: Vec<u8>,
    /// The part of the buffer that is read and not yet taken.
    start: usize,
    end: usize,
    /// Bytes received since the last request, and how many of them the last read gave.
    streamed: usize,
    last_read: usize,
}

impl Wire {
    pub fn connect(endpoint: &Endpoint, timeout: Duration, stop: &Stop) -> Result<Self> {
        let target = endpoint.clone();
        let socket = stop.unless_set(move || open(&target, timeout))?.map_err(|error| {
            Error::new(ErrorKind::Unreachable, format!("cannot connect to {endpoint}: {error}"))
                .help("check the host and port, and that the server is running")
        })?;
        let patience = Patience { silence: timeout, is_at_work: Box::new(|| false) };
        Ok(Self {
            stream: Stream::Plain(Watched { socket, stop: stop.clone(), patience }),
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            streamed: 0,
            last_read: 0,
        })
    }

    pub fn secure(mut self, tls: &Tls, host: &str) -> Result<Self> {
        // Bytes that came before the handshake could be anybody's.
        let (Stream::Plain(mut watched), true) = (self.stream, self.start == self.end) else { return Err(garbled()) };
        let mut session = tls.session(host)?;
        session.complete_io(&mut watched).map_err(lost)?;
        self.stream = Stream::Secure(Box::new(StreamOwned::new(session, watched)));
        Ok(self)
    }

    pub fn is_secure(&self) -> bool {
        matches!(self.stream, Stream::Secure(_))
    }

    pub fn set_patience(&mut self, patience: Patience) {
        match &mut self.stream {
            Stream::Plain(watched) => watched.patience = patience,
            Stream::Secure(stream) => stream.sock.patience = patience,
        }
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.streamed = 0;
        match &mut self.stream {
            Stream::Plain(watched) => watched.write_all(bytes),
            Stream::Secure(stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
        }
        .map_err(lost)
    }

    /// The next `length` bytes.
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&[u8]> {
        if self.end - self.start < length {
            self.fill(length)?;
        }
        self.start += length;
        Ok(&self.buffer[self.start - length..self.start])
    }

    #[inline]
    pub fn take_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| garbled())
    }

    fn fill(&mut self, length: usize) -> Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if length <= BUFFER_BYTES && self.end <= BUFFER_BYTES {
            self.buffer.truncate(BUFFER_BYTES);
            self.buffer.shrink_to_fit();
        }
        while self.end < length {
            // Grown as the bytes come, since a length from the wrong kind of server can be anything.
            if self.end == self.buffer.len() {
                self.buffer.resize(length.min(2 * self.end), 0);
            }
            // A reader that keeps up is woken for every 8 kB that the server sends, which costs both more
            // than the rows do. TLS gives one record a read in any case, so that says nothing about it.
            if self.streamed > BUFFER_BYTES && self.last_read < BUFFER_BYTES / 8 && !self.is_secure() {
                std::thread::sleep(GATHERING);
            }
            let room = &mut self.buffer[self.end..];
            let read = match &mut self.stream {
                Stream::Plain(watched) => watched.read(room),
                Stream::Secure(stream) => stream.read(room),
            };
            match read.map_err(lost)? {
                0 => return Err(lost(io::Error::other("the server closed it"))),
                bytes => (self.end, self.streamed, self.last_read) = (self.end + bytes, self.streamed + bytes, bytes),
            }
        }
        Ok(())
    }
}

fn open(endpoint: &Endpoint, timeout: Duration) -> io::Result<Socket> {
    let socket = match endpoint {
        Endpoint::Unix(path) => Socket::from(UnixStream::connect(path)?),
        Endpoint::Tcp(host, port) => {
            let mut outcome = Err(io::Error::other("the name has no address"));
            for address in (host.as_str(), *port).to_socket_addrs()? {
                outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, timeout));
            }
            let socket = Socket::from(outcome?);
            socket.set_tcp_nodelay(true)?;
            // Firewalls forget connections that are idle, as one that holds a snapshot is.
            socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(60)))?;
            socket
        }
    };
    socket.set_read_timeout(Some(POLL))?;
    socket.set_write_timeout(Some(POLL))?;
    Ok(socket)
}

impl Watched {
    fn patiently(&mut self, mut call: impl FnMut(&mut Socket) -> io::Result<usize>) -> io::Result<usize> {
        let (mut silent_since, mut is_given_up) = (None, false);
        loop {
            self.stop.check().map_err(io::Error::other)?;
            match call(&mut self.socket) {
                Err(error) if matches!(error.kind(), IoKind::WouldBlock | IoKind::Interrupted) => {}
                outcome => return outcome,
            }
            if is_given_up {
                return Err(io::Error::other(format!("the server was silent for {:.0?}", self.patience.silence)));
            }
            // The answer may arrive while the question is being asked, so there is one more try.
            if silent_since.get_or_insert_with(Instant::now).elapsed() > self.patience.silence {
                (silent_since, is_given_up) = (None, !(self.patience.is_at_work)());
            }
        }
    }
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.read(buffer))
    }
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn lost(error: io::Error) -> Error {
    if let Some(refusal) = error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
        return super::tls::refused(refusal);
    }
    error.downcast().unwrap_or_else(|error| Error::new(ErrorKind::Passing, format!("the connection was lost: {error}")))
}

/// The server sent something that its protocol does not allow.
#[cold]
pub(crate) fn garbled() -> Error {
    Error::permanent("the server's answer makes no sense")
        .help("check that the URL's scheme and port are those of this server")
}

/// Reads a message from the front.
pub(crate) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(garbled)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(garbled)?;
        self.0 = rest;
        Ok(*first)
    }

    /// Text that a zero byte ends.
    pub fn terminated(&mut self) -> Result<String> {
        let text = self.take(memchr::memchr(0, self.0).ok_or_else(garbled)? + 1)?;
        Ok(String::from_utf8_lossy(&text[..text.len() - 1]).into_owned())
    }
}

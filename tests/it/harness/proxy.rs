//! A network between the binary and a server, which a test can freeze or break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use super::wait_until;

pub struct Proxy {
    pub port: u16,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The bytes that the server may still send. At 0, nothing moves either way.
    allowance: Option<usize>,
    /// Both ends of each connection so far.
    sockets: Vec<[TcpStream; 2]>,
    /// This many of the first connections lead nowhere.
    forgotten: usize,
    /// The next message to the server that ends in these words is held back.
    awaited: Option<&'static [u8]>,
    is_holding: bool,
    is_closed: bool,
}

impl Proxy {
    pub fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), shared: Arc::default() };
        let shared = proxy.shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut state = shared.state.lock().unwrap();
                if state.is_closed {
                    return;
                }
                let Ok(server) = TcpStream::connect(("127.0.0.1", server_port)) else { continue };
                for (from, to, is_counted) in [(&client, &server, false), (&server, &client, true)] {
                    let [from, to] = [from, to].map(|socket| socket.try_clone().unwrap());
                    let (shared, number) = (shared.clone(), state.sockets.len());
                    thread::spawn(move || shared.forward(number, from, to, is_counted));
                }
                state.sockets.push([client, server]);
            }
        });
        proxy
    }

    /// Lets this many more bytes come from the server, and then holds everything back.
    pub fn freeze_after(&self, bytes: usize) {
        self.change(|state| state.allowance = Some(bytes));
    }

    #[track_caller]
    pub fn await_frozen(&self) {
        wait_until(|| self.shared.state.lock().unwrap().allowance == Some(0));
    }

    pub fn thaw(&self) {
        self.change(|state| state.allowance = None);
    }

    /// The connections so far stay open and silent for ever, as behind a firewall that has lost its table.
    pub fn forget(&self) {
        self.change(|state| state.forgotten = state.sockets.len());
    }

    /// Holds back the next statement of these words, even beyond its client's death.
    #[cfg(feature = "test-hooks")]
    pub fn hold_from(&self, words: &'static [u8]) {
        self.change(|state| state.awaited = Some(words));
    }

    #[cfg(feature = "test-hooks")]
    #[track_caller]
    pub fn await_held(&self) {
        wait_until(|| self.shared.state.lock().unwrap().is_holding);
    }

    #[cfg(feature = "test-hooks")]
    pub fn release(&self) {
        self.change(|state| state.is_holding = false);
    }

    /// Closes the connections so far.
    pub fn cut(&self) {
        self.change(|state| state.sockets.iter().flatten().for_each(|socket| drop(socket.shutdown(Shutdown::Both))));
    }

    /// How many were ever made.
    pub fn connections(&self) -> usize {
        self.shared.state.lock().unwrap().sockets.len()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.shared.state.lock().unwrap());
        self.shared.changed.notify_all();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut();
        self.change(|state| state.is_closed = true);
        // Wakes the listener.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

impl Shared {
    fn forward(&self, number: usize, mut from: TcpStream, mut to: TcpStream, is_counted: bool) {
        let _ = to.set_nodelay(true);
        let mut buffer = [0; 4096];
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            let is_held =
                |state: &mut State| !state.is_closed && (state.allowance == Some(0) || number < state.forgotten);
            let mut state = self.changed.wait_while(self.state.lock().unwrap(), is_held).unwrap();
            if is_counted {
                state.allowance = state.allowance.map(|bytes| bytes.saturating_sub(length));
            }
            let message = buffer[..length].strip_suffix(&[0]).unwrap_or(&buffer[..length]);
            if !is_counted && state.awaited.take_if(|words| message.ends_with(words)).is_some() {
                state.is_holding = true;
                state = self.changed.wait_while(state, |state| state.is_holding && !state.is_closed).unwrap();
            }
            drop(state);
            if length == 0 || to.write_all(&buffer[..length]).is_err() {
                let _ = to.shutdown(Shutdown::Both);
                return;
            }
        }
    }
}

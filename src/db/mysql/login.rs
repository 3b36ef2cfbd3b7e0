//! From a socket to a session that is ready for queries.

use std::collections::HashMap;

use mysql_common::auth::plugins::{AuthProc, ChallengeResponsePlugin, Context};
use mysql_common::constants::{CapabilityFlags, UTF8MB4_GENERAL_CI};
use mysql_common::io::ParseBuf;
use mysql_common::packets::{AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse, SslRequest};
use mysql_common::proto::MySerialize;

use super::packets::Packets;
use crate::db::server::{Login, PROGRAM};
use crate::db::tls::{self, Mode};
use crate::db::wire::{Endpoint, Wire, garbled};
use crate::error::{Error, ErrorKind, Result};
use crate::stop::Stop;

const LARGEST_PACKET: u32 = 1 << 30;
const SCRAMBLE_BYTES: usize = 20;
const CAPABILITIES: CapabilityFlags = CapabilityFlags::CLIENT_PROTOCOL_41
    .union(CapabilityFlags::CLIENT_SECURE_CONNECTION)
    .union(CapabilityFlags::CLIENT_LONG_PASSWORD)
    .union(CapabilityFlags::CLIENT_TRANSACTIONS)
    .union(CapabilityFlags::CLIENT_LOCAL_FILES)
    .union(CapabilityFlags::CLIENT_PLUGIN_AUTH)
    .union(CapabilityFlags::CLIENT_CONNECT_ATTRS);

/// What the login plugins ask about.
#[derive(Clone, Copy)]
struct Secrets<'a> {
    login: &'a Login,
    scramble: &'a [u8],
    is_secure: bool,
}

impl Context for Secrets<'_> {
    fn pass(&self) -> &[u8] {
        self.login.password.as_deref().unwrap_or_default().as_bytes()
    }

    fn is_ipc_transport(&self) -> bool {
        matches!(self.login.endpoint, Endpoint::Unix(_))
    }

    fn is_tls_transport(&self) -> bool {
        self.is_secure
    }

    fn scramble(&self) -> &[u8] {
        self.scramble
    }

    fn server_key_pem(&self) -> Option<&[u8]> {
        None
    }
}

pub(super) fn log_in(login: &Login, stop: &Stop) -> Result<Packets> {
    let mut packets = Packets::new(Wire::connect(&login.endpoint, login.connect_timeout, stop)?, 0);
    let greeting = ParseBuf(packets.receive()?).parse::<HandshakePacket>(()).map_err(|_| garbled())?.into_owned();
    let mut capabilities = CAPABILITIES;
    capabilities.set(CapabilityFlags::CLIENT_CONNECT_WITH_DB, login.database.is_some());
    if let (Endpoint::Tcp(host, _), true) = (&login.endpoint, login.tls.mode > Mode::Off) {
        if greeting.capabilities().contains(CapabilityFlags::CLIENT_SSL) {
            capabilities |= CapabilityFlags::CLIENT_SSL;
            packets.send(&serialized(&SslRequest::new(capabilities, LARGEST_PACKET, UTF8MB4_GENERAL_CI as u8)))?;
            packets = Packets::new(packets.wire.secure(&login.tls, host)?, packets.sequence);
        } else if login.tls.mode >= Mode::Required {
            return Err(tls::not_offered());
        }
    }
    let mut scramble = greeting.nonce();
    scramble.resize(SCRAMBLE_BYTES, 0);
    let plugin = greeting
        .auth_plugin()
        .filter(|plugin| *plugin == AuthPlugin::CachingSha2Password)
        .unwrap_or(AuthPlugin::MysqlNativePassword);
    let is_secure = packets.wire.is_secure();
    let mut exchange = begin(&plugin, login, is_secure)?;
    let answer = exchange.run(Secrets { login, scramble: &scramble, is_secure }, &scramble).map_err(refused)?;
    let names = HashMap::from(["program_name", "_client_name"].map(|key| (key.to_owned(), PROGRAM.to_owned())));
    let (user, database) = (Some(login.user.as_bytes()), login.database.as_deref().map(str::as_bytes));
    // The version only decides that the character set is utf8mb4.
    let response = HandshakeResponse::new(
        answer.data(),
        (5, 5, 3),
        user,
        database,
        Some(plugin),
        capabilities,
        Some(names),
        LARGEST_PACKET,
    );
    packets.send(&serialized(&response))?;
    loop {
        let challenge = match packets.receive()? {
            [0, ..] => break,
            switch @ [0xfe, ..] => {
                let switch = ParseBuf(switch).parse::<AuthSwitchRequest>(()).map_err(|_| garbled())?;
                exchange = begin(&switch.auth_plugin(), login, is_secure)?;
                scramble = switch.plugin_data().to_vec();
                scramble.clone()
            }
            [1, more @ ..] | more => more.to_vec(),
        };
        let answer = exchange.run(Secrets { login, scramble: &scramble, is_secure }, &challenge).map_err(refused)?;
        answer.data().map_or(Ok(()), |data| packets.send(data))?;
    }
    Ok(packets)
}

fn begin(plugin: &AuthPlugin, login: &Login, is_secure: bool) -> Result<AuthProc> {
    let is_private = is_secure && login.tls.mode >= Mode::VerifyCa || matches!(login.endpoint, Endpoint::Unix(_));
    match plugin {
        AuthPlugin::MysqlClearPassword | AuthPlugin::MysqlOldPassword if !is_private => {
            Err(refused("the server asks for the password unprotected").help("use ssl-mode=VERIFY_CA or a socket"))
        }
        _ => AuthProc::init(plugin).map_err(refused),
    }
}

fn refused(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Fatal, format!("cannot log in: {problem}"))
}

fn serialized(packet: &impl MySerialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    packet.serialize(&mut bytes);
    bytes
}

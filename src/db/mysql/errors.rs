//! MySQL's errors, classified by their number.

use crate::db::server::password_help;
use crate::db::wire::garbled;
use crate::error::{Error, ErrorKind};

/// Reads an ERR packet.
pub(super) fn from_packet(packet: &[u8]) -> Error {
    let (code, message) = match packet {
        [_, low, high, b'#', _, _, _, _, _, message @ ..] | [_, low, high, message @ ..] => {
            (u16::from_le_bytes([*low, *high]), message)
        }
        _ => return garbled(),
    };
    let error = |kind| Error::new(kind, String::from_utf8_lossy(message)).with_code(code.to_string());
    match code {
        1040 | 1203 | 1226 => error(ErrorKind::Crowded).help("lower --jobs"),
        1045 | 1698 => error(ErrorKind::Fatal).help(password_help("MYSQL_PWD")),
        1129 | 1130 | 3159 => {
            error(ErrorKind::Fatal).help("check the server's rules for this host, and the URL's ssl-mode")
        }
        1044 | 1049 => {
            error(ErrorKind::Usage).help("check the database's name in the URL, and the user's rights on it")
        }
        1142 | 1143 => error(ErrorKind::Permanent).help("have the privilege granted to this user"),
        1969 | 3024 => error(ErrorKind::Passing).help("use smaller portions, or raise the server's time limit"),
        // Shutdown, network faults, lock waits, deadlocks, killed queries and connections, a node not ready.
        1047 | 1053 | 1152 | 1158..=1161 | 1184 | 1205 | 1213 | 1317 | 1412 | 1927 | 4031 => error(ErrorKind::Passing),
        _ => error(ErrorKind::Permanent),
    }
}

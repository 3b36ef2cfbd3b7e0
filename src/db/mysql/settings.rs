//! Connection settings from the URL and from the variables that the `mysql` client reads.

use std::path::PathBuf;
use std::time::Duration;

use crate::db::server::{self, Login, variable};
use crate::db::tls::{Mode, Tls};
use crate::db::wire::Endpoint;
use crate::error::{Error, Result};
use crate::job::Address;

const PARAMETERS: &str = "socket, connect_timeout, ssl-mode, ssl-ca, ssl-cert and ssl-key";
const MODES: [(&str, Mode); 5] = [
    ("DISABLED", Mode::Off),
    ("PREFERRED", Mode::Preferred),
    ("REQUIRED", Mode::Required),
    ("VERIFY_CA", Mode::VerifyCa),
    ("VERIFY_IDENTITY", Mode::VerifyName),
];

pub(crate) fn settings(mut url: Address, stall_timeout: Duration) -> Result<Login> {
    let roots = url.take("ssl-ca").map(PathBuf::from);
    let mode = url.take("ssl-mode").map(|name| Mode::named("ssl-mode", &name, &MODES)).transpose()?;
    let mode = mode.unwrap_or(if roots.is_some() { Mode::VerifyCa } else { Mode::Preferred });
    if mode >= Mode::VerifyCa && roots.is_none() {
        return Err(Error::usage("this ssl-mode needs a CA").help("add ssl-ca=FILE, or ssl-ca=system"));
    }
    let identity = server::identity(url.take("ssl-cert").map(PathBuf::from), url.take("ssl-key").map(PathBuf::from));
    let tls = Tls { mode, roots: roots.filter(|_| mode >= Mode::VerifyCa), identity };
    let host = url.host.take().or_else(|| variable("MYSQL_HOST"));
    let socket =
        url.take("socket").or(url.take("unix_socket")).or_else(|| host.clone().filter(|host| host.starts_with('/')));
    let endpoint = match socket.or_else(|| variable("MYSQL_UNIX_PORT").filter(|_| host.is_none())) {
        Some(socket) => Endpoint::Unix(socket.into()),
        None => Endpoint::Tcp(
            host.unwrap_or_else(|| "localhost".to_owned()),
            url.port.map_or_else(|| server::port(variable("MYSQL_TCP_PORT"), 3306), Ok)?,
        ),
    };
    let connect_timeout = server::connect_timeout(url.take("connect_timeout"))?;
    let user = url.take("user").or(url.user.take()).unwrap_or_else(server::own_user_name);
    url.check_all_taken(PARAMETERS)?;
    let password = url.password.or_else(|| variable("MYSQL_PWD"));
    Ok(Login { endpoint, user, password, database: url.path, options: None, tls, connect_timeout, stall_timeout })
}

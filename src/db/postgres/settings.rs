//! Connection settings from where libpq takes them: the URL, `PG*` variables and the password file.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::db::server::{self, Login, variable};
use crate::db::tls::{Mode, Tls};
use crate::db::wire::Endpoint;
use crate::error::{Error, Result};
use crate::job::Address;

const PARAMETERS: &str =
    "host, port, user, dbname, passfile, options, connect_timeout, sslmode, sslrootcert, sslcert and sslkey";
const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Off),
    ("allow", Mode::Allowed),
    ("prefer", Mode::Preferred),
    ("require", Mode::Required),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyName),
];
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

pub(crate) fn settings(mut url: Address, stall_timeout: Duration) -> Result<Login> {
    let mut setting = |parameter: &str, name: &str| url.take(parameter).or_else(|| variable(name));
    let _ = setting("application_name", "PGAPPNAME");
    let tls = tls(&mut setting)?;
    let (options, passfile) = (setting("options", "PGOPTIONS"), setting("passfile", "PGPASSFILE"));
    let connect_timeout = server::connect_timeout(setting("connect_timeout", "PGCONNECT_TIMEOUT"))?;
    let user =
        url.take("user").or(url.user.take()).or_else(|| variable("PGUSER")).unwrap_or_else(server::own_user_name);
    let database =
        url.take("dbname").or(url.path.take()).or_else(|| variable("PGDATABASE")).unwrap_or_else(|| user.clone());
    let port =
        server::port(url.take("port").or(url.port.map(|port| port.to_string())).or_else(|| variable("PGPORT")), 5432)?;
    let socket = |folder: &str| Path::new(folder).join(format!(".s.PGSQL.{port}"));
    let host = url.take("host").or(url.host.take()).or_else(|| variable("PGHOST"));
    let host = host.unwrap_or_else(|| {
        SOCKET_FOLDERS.into_iter().find(|folder| socket(folder).exists()).unwrap_or("localhost").to_owned()
    });
    url.check_all_taken(PARAMETERS)?;
    let endpoint =
        if host.starts_with('/') { Endpoint::Unix(socket(&host)) } else { Endpoint::Tcp(host.clone(), port) };
    let password = url.password.or_else(|| variable("PGPASSWORD")).or_else(|| {
        let file = passfile.map(PathBuf::from).or_else(|| in_home(".pgpass"))?;
        let host = if SOCKET_FOLDERS.contains(&host.as_str()) { "localhost" } else { &host };
        from_password_file(&file, [host, &port.to_string(), &database, &user])
    });
    Ok(Login { endpoint, user, password, database: Some(database), options, tls, connect_timeout, stall_timeout })
}

fn tls(setting: &mut dyn FnMut(&str, &str) -> Option<String>) -> Result<Tls> {
    let mut file = |parameter, name, default| setting(parameter, name).map(PathBuf::from).or_else(|| in_home(default));
    // As in libpq, a root certificate that is there is used in every mode.
    let roots = file("sslrootcert", "PGSSLROOTCERT", ".postgresql/root.crt");
    let identity = server::identity(
        file("sslcert", "PGSSLCERT", ".postgresql/postgresql.crt"),
        file("sslkey", "PGSSLKEY", ".postgresql/postgresql.key"),
    );
    let is_system = roots.as_deref() == Some(Path::new("system"));
    let mode = setting("sslmode", "PGSSLMODE").map(|name| Mode::named("sslmode", &name, &MODES)).transpose()?;
    match mode.unwrap_or(if is_system { Mode::VerifyName } else { Mode::Preferred }) {
        mode if is_system && mode < Mode::VerifyName => {
            Err(Error::usage("anyone can get a certificate from the system's CAs, so its name must be checked")
                .help("use sslmode=verify-full"))
        }
        mode if mode >= Mode::VerifyCa && roots.is_none() => {
            Err(Error::usage("this sslmode needs a root certificate")
                .help("add sslrootcert=FILE, or sslrootcert=system"))
        }
        mode => Ok(Tls { mode, roots, identity }),
    }
}

fn in_home(name: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(name)).filter(|path| path.exists())
}

/// Lines of `host:port:database:user:password`. libpq too ignores a file that others can read.
fn from_password_file(path: &Path, wanted: [&str; 4]) -> Option<String> {
    path.metadata().ok().filter(|file| file.permissions().mode() & 0o077 == 0)?;
    std::fs::read_to_string(path).ok()?.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let (mut fields, mut chars) = (vec![String::new()], line.chars());
        while let Some(char) = chars.next() {
            match char {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.push(chars.next().unwrap_or(char)),
                _ => fields.last_mut()?.push(char),
            }
        }
        let matches = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

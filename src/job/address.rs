//! The URL of a server. No message here quotes it, since a malformed one may hold a password anywhere.

use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};

const SECRET_PARAMETERS: [&str; 4] = ["password", "pwd", "passwd", "sslpassword"];

/// `scheme://user:password@host:port/path?key=value`, with its parts decoded.
#[derive(Clone, Default)]
pub(crate) struct Address {
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    pub token: Option<String>,
    pub host: Option<String>,
    pub port: Option<u16>,
    /// Without its first slash.
    pub path: Option<String>,
    parameters: Vec<(String, String)>,
    /// The URL as it was written, less the password and the token.
    pub public: String,
}

impl Address {
    /// These choose the data of a SAP service.
    pub const SAP_PARAMETERS: [&str; 2] = ["sap-client", "sap-language"];

    /// `None` if the text does not begin like a URL.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+');
        let Some((scheme, rest)) = text.trim().split_once("://") else { return Ok(None) };
        let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if !is_scheme(scheme) || tail.contains('@') {
            return Err(malformed());
        }
        let (credentials, server) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (host, port) = server.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((server, ""));
        // Without its `@`, the user and password would pass for a host's name.
        if host.contains(':') && !host.starts_with('[') {
            return Err(malformed());
        }
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        let mut address = Self {
            scheme: scheme.to_lowercase(),
            user: decode(user)?,
            password: decode(password)?,
            host: decode(host.trim_matches(['[', ']']))?,
            port: (!port.is_empty()).then(|| port.parse().map_err(|_| malformed())).transpose()?,
            path: decode(path.strip_prefix('/').unwrap_or(path))?,
            ..Self::default()
        };
        let mut public_parameters = Vec::new();
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let (key, value) = parameter.split_once('=').ok_or_else(malformed)?;
            let key = decode(key)?.unwrap_or_default();
            if SECRET_PARAMETERS.contains(&key.to_lowercase().as_str()) {
                address.password = decode(value)?;
            } else if key.eq_ignore_ascii_case("token") {
                address.token = decode(value)?;
            } else {
                address.parameters.push((key, decode(value)?.unwrap_or_default()));
                public_parameters.push(parameter);
            }
        }
        let (at, question) =
            (if user.is_empty() { "" } else { "@" }, if public_parameters.is_empty() { "" } else { "?" });
        address.public = format!("{scheme}://{user}{at}{server}{path}{question}{}", public_parameters.join("&"));
        // After a wrong separator, the password would be part of the database's name or of another value.
        if names_password(&address.public) { Err(malformed()) } else { Ok(Some(address)) }
    }

    /// Takes out a parameter. Letter case, `-` and `_` don't count in its name.
    pub fn take(&mut self, name: &str) -> Option<String> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_'], "");
        self.parameters.extract_if(.., |(key, _)| plain(key) == plain(name)).last().map(|(_, value)| value)
    }

    /// Refuses the parameters that nobody took.
    pub fn check_all_taken(&self, known: &str) -> Result<()> {
        let Some((key, _)) = self.parameters.first() else { return Ok(()) };
        // After `password=a&b=c`, the unknown name is a piece of the password.
        let name = if self.password.is_none() && self.token.is_none() { format!(" {key:?}") } else { String::new() };
        Err(Error::usage(format!("the URL has an unknown parameter{name}")).help(format!("it takes {known}")))
    }

    /// What says which database this is, as against how to log in to it.
    pub fn place(mut self) -> String {
        let host = self.take("host").or(self.take("socket")).or(self.host.clone()).unwrap_or_default();
        let port = self
            .take("port")
            .or(self.port.map(|port| port.to_string()))
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        let sap = Self::SAP_PARAMETERS.map(|name| self.take(name).map(|value| format!(" {name}={value}")));
        let sap: String = sap.into_iter().flatten().collect();
        format!("{host}{port}/{}{sap}", self.take("dbname").or(self.path).unwrap_or_default())
    }
}

fn decode(text: &str) -> Result<Option<String>> {
    let decoded =
        percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0')).ok_or_else(malformed)?;
    Ok((!decoded.is_empty()).then(|| decoded.into_owned()))
}

fn malformed() -> Error {
    Error::usage("the URL is malformed")
        .help("write SCHEME://USER:PASSWORD@HOST:PORT/DATABASE, with / ? @ & % in a password as %2F %3F %40 %26 %25")
}

/// Whether something that is not a URL may be a mistyped one, and so must not be shown.
pub fn may_hold_password(text: &str) -> bool {
    text.split_once(':').is_some_and(|(_, rest)| rest.contains('@') || rest.starts_with("//")) || names_password(text)
}

pub(super) fn names_password(text: &str) -> bool {
    let plain = text.to_lowercase().replace(' ', "");
    SECRET_PARAMETERS.iter().chain(&["token"]).any(|key| plain.contains(&format!("{key}=")))
}

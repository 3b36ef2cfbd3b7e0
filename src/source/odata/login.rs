//! Where a service is, and how to be let in.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::client::encode;
use crate::db::{certificates, connect_timeout, crypto_provider, variable};
use crate::error::{Error, Result};
use crate::job::Address;

/// Deliberately not `Debug`.
pub(super) struct Login {
    pub agent: Agent,
    /// Scheme, host and port: the only place that is ever asked.
    pub origin: String,
    /// The service's path, between slashes.
    pub root: String,
    /// The options that go with every request, as `name=value`.
    pub standing: Vec<String>,
    pub authorization: Option<String>,
}

impl Login {
    pub fn new(mut url: Address, stall_timeout: Duration) -> Result<Self> {
        let standing =
            Address::SAP_PARAMETERS.iter().filter_map(|name| Some(format!("{name}={}", encode(&url.take(name)?))));
        let standing = standing.collect();
        let (ca_file, connect_timeout) = (url.take("ca_file"), connect_timeout(url.take("connect_timeout"))?);
        url.check_all_taken("sap-client, sap-language, token, ca_file, connect_timeout and page_rows")?;
        let scheme = url.scheme.trim_start_matches("odata+");
        let host = url.host.as_ref().filter(|_| ["http", "https"].contains(&scheme)).ok_or_else(|| {
            Error::usage("the URL names no host, or neither http nor https")
                .help("write odata+https://HOST/sap/opu/odata/sap/SERVICE/")
        })?;
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let port = url.port.map(|port| format!(":{port}")).unwrap_or_default();
        let segments = url.path.iter().flat_map(|path| path.split('/')).filter(|segment| !segment.is_empty());
        let root: String =
            segments.map(|segment| encode(segment).replace("%3B", ";").replace("%3D", "=") + "/").collect();
        let trusted = if scheme == "https" {
            certificates(Path::new(ca_file.as_deref().unwrap_or("system")))?
        } else {
            Vec::new()
        };
        let trusted = trusted.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(crypto_provider())
            .root_certs(RootCerts::Specific(Arc::new(trusted)));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(256)
            .max_idle_connections_per_host(256)
            .user_agent(concat!("apportion/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(connect_timeout))
            .timeout_connect(Some(connect_timeout))
            .timeout_per_read(Some(stall_timeout))
            .timeout_per_write(Some(stall_timeout));
        Ok(Self {
            agent: config.build().new_agent(),
            origin: format!("{scheme}://{host}{port}"),
            root: format!("/{root}"),
            standing,
            authorization: authorization(&url)?,
        })
    }
}

/// What the URL says outranks the environment.
fn authorization(url: &Address) -> Result<Option<String>> {
    let token = url.token.clone().or_else(|| variable("APPORTION_ODATA_TOKEN").filter(|_| url.user.is_none()));
    let user = url.user.clone().or_else(|| variable("APPORTION_ODATA_USER"));
    match (token, user, url.password.clone().or_else(|| variable("APPORTION_ODATA_PASSWORD"))) {
        (Some(token), ..) => Ok(Some(format!("Bearer {}", token.trim()))),
        (None, Some(user), Some(password)) => {
            Ok(Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))))
        }
        // Trying an empty one would count as a failed logon.
        (None, Some(user), None) => Err(Error::usage(format!("user {user:?} has no password"))
            .help(crate::db::password_help("APPORTION_ODATA_PASSWORD"))),
        (None, None, _) => Ok(None),
    }
}

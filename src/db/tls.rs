//! TLS, with as much of the server's certificate checked as its mode asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::error::{Error, ErrorKind, Result};

/// From the weakest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Off,
    /// Only if the server insists.
    Allowed,
    /// If the server offers it.
    Preferred,
    Required,
    VerifyCa,
    VerifyName,
}

#[derive(Clone)]
pub(super) struct Tls {
    pub mode: Mode,
    /// A file of trusted certificates, or `system`. Without one, any certificate is taken.
    pub roots: Option<PathBuf>,
    /// The client's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl Mode {
    pub fn named(parameter: &str, name: &str, modes: &[(&str, Self)]) -> Result<Self> {
        let found =
            modes.iter().find(|(known, _)| known.replace('-', "_").eq_ignore_ascii_case(&name.replace('-', "_")));
        found.map(|(_, mode)| *mode).ok_or_else(|| {
            Error::unknown(format!("{parameter} can't be {name:?}"), name, modes.iter().map(|(name, _)| *name))
        })
    }
}

impl Tls {
    pub fn session(&self, host: &str) -> Result<ClientConnection> {
        let provider = crypto_provider();
        let trusted = self.roots.as_deref().map(certificates).transpose()?.unwrap_or_default();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier {
            checks_chain: self.roots.is_some(),
            checks_name: self.mode == Mode::VerifyName,
            trusted,
            roots,
            algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| refused(&error))?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let key = PrivateKeyDer::from_pem_file(key)
                    .map_err(|error| unreadable(key, format!("it has no private key ({error})")))?;
                builder
                    .with_client_auth_cert(certificates(certificate)?, key)
                    .map_err(|error| unreadable(certificate, error))?
            }
        };
        let name =
            ServerName::try_from(host.to_owned()).map_err(|_| Error::usage(format!("{host:?} is no name for TLS")))?;
        ClientConnection::new(Arc::new(config), name).map_err(|error| refused(&error))
    }
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than the other provider")]
pub(crate) fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

pub(crate) fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    if path == Path::new("system") {
        return Ok(rustls_native_certs::load_native_certs().certs);
    }
    let found: Vec<_> =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|error| unreadable(path, error))?;
    if found.is_empty() { Err(unreadable(path, "it holds no certificate")) } else { Ok(found) }
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot read {}: {error}", path.display())).help("give a PEM file that is not encrypted")
}

pub(super) fn refused(error: &rustls::Error) -> Error {
    Error::new(ErrorKind::Fatal, format!("TLS failed: {error}"))
        .help("check the CA file, and that the server's certificate names its host")
}

pub(super) fn not_offered() -> Error {
    Error::new(ErrorKind::Fatal, "the server does not offer TLS, which the URL requires")
        .help("turn it on in the server, or lower the TLS mode")
}

#[derive(Debug)]
struct Verifier {
    checks_chain: bool,
    checks_name: bool,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verdict<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        // A self-signed certificate is commonly given as its own CA.
        if self.checks_chain && !self.trusted.contains(own) {
            verify_server_cert_signed_by_trust_anchor(
                &ParsedCertificate::try_from(own)?,
                &self.roots,
                chain,
                now,
                self.algorithms.all,
            )?;
        }
        if self.checks_name {
            verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    // A signature proves nothing if any certificate is taken, and checking it would shut out old ones.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        if self.checks_chain {
            verify_tls12_signature(message, own, signature, &self.algorithms)
        } else {
            Ok(HandshakeSignatureValid::assertion())
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        if self.checks_chain {
            verify_tls13_signature(message, own, signature, &self.algorithms)
        } else {
            Ok(HandshakeSignatureValid::assertion())
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

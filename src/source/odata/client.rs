//! GET requests to one origin, which never outlast a stop or repeat a refused login.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use chrono::{DateTime, Utc};
use flate2::read::GzDecoder;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::{HeaderMap, StatusCode, Uri};

use super::login::Login;
use crate::error::{Error, ErrorKind, Result};
use crate::model::words::shortened;
use crate::stop::Stop;

/// Of redirects and of waits, for one request.
const MOST_DETOURS: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(900);
const MOST_ANSWER_BYTES: u64 = 500_000_000;

pub(super) struct Client {
    login: Login,
    /// Until the login has been good for rows, requests take turns: `$metadata` may be open to all.
    turn: Mutex<()>,
    is_let_in: AtomicBool,
    refusal: OnceLock<Error>,
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Client {
    pub fn new(login: Login) -> Arc<Self> {
        Arc::new(Self { login, turn: Mutex::default(), is_let_in: AtomicBool::default(), refusal: OnceLock::new() })
    }

    /// `link` is a whole URL, or is relative to the service's root.
    pub fn get(self: &Arc<Self>, link: &str, stop: &Stop) -> Result<Vec<u8>> {
        let (mut target, mut detours) = (self.target(link)?, 0);
        loop {
            let (client, own_target, own_stop) = (self.clone(), target.clone(), stop.clone());
            let answer = stop.unless_set(move || client.call(&own_target, &own_stop))??;
            detours += 1;
            match (answer.status.as_u16(), answer.header("location"), answer.retry_after()) {
                (200, ..) => return Ok(answer.body),
                (300..400, Some(location), _) if detours <= MOST_DETOURS => target = self.target(location)?,
                (429 | 503, _, Some(wait)) if detours <= MOST_DETOURS && wait <= LONGEST_WAIT => stop.sleep(wait)?,
                _ => return Err(answer.error()),
            }
        }
    }

    /// The path and query of a link, with the standing options that it lacks.
    fn target(&self, link: &str) -> Result<String> {
        const NEVER_IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');
        let Login { origin, root, standing, .. } = &self.login;
        let link = utf8_percent_encode(link, NEVER_IN_URL).to_string();
        let mut target = match link.split_once("//").filter(|(scheme, _)| !scheme.contains(['/', '?', '('])) {
            None if link.starts_with('/') => link,
            None => format!("{root}{link}"),
            Some((_, rest)) if origin_of(&link).is_some() && origin_of(&link) == origin_of(origin) => {
                rest.find('/').map_or("/", |path| &rest[path..]).to_owned()
            }
            Some(_) => {
                let other = origin_of(&link).unwrap_or_else(|| "another place".to_owned());
                return Err(Error::new(
                    ErrorKind::Fatal,
                    format!("the service points to {other}, which is not {origin}"),
                )
                .help("no other origin is ever asked; if that is the service, give it in the URL"));
            }
        };
        for option in standing {
            let name = option.split_inclusive('=').next().unwrap_or_default();
            let (path, query) = target.split_once('?').unwrap_or((&target, ""));
            let others = query.split('&').filter(|own| !own.is_empty() && !own.starts_with(name));
            target = format!("{path}?{}", others.chain([option.as_str()]).collect::<Vec<_>>().join("&"));
        }
        Ok(target)
    }

    fn call(&self, target: &str, stop: &Stop) -> Result<Answer> {
        let _turn = Some(self.turn.lock()).filter(|_| !self.is_let_in.load(Ordering::Relaxed));
        self.refusal.get().cloned().map_or_else(|| stop.check(), Err)?;
        let Login { agent, origin, authorization, .. } = &self.login;
        let is_metadata = target.split('?').next().is_some_and(|path| path.ends_with("/$metadata"));
        let mut request = agent
            .get(format!("{origin}{target}"))
            .header("Accept", if is_metadata { "application/xml" } else { "application/json" })
            .header("Accept-Encoding", "gzip")
            .header("MaxDataServiceVersion", "2.0");
        if let Some(authorization) = authorization {
            request = request.header("Authorization", authorization);
        }
        let (head, body) = request.call().map_err(|error| self.fault(error))?.into_parts();
        let mut answer = Answer { status: head.status, headers: head.headers, body: Vec::new() };
        if answer.status == StatusCode::UNAUTHORIZED {
            return Err(self.refusal.get_or_init(refusal).clone());
        }
        self.is_let_in.fetch_or(answer.status.is_success() && !is_metadata, Ordering::Relaxed);
        let (body, is_zipped) = (body.into_reader(), answer.header("content-encoding") == Some("gzip"));
        let body: Box<dyn Read> = if is_zipped { Box::new(GzDecoder::new(body)) } else { Box::new(body) };
        let bytes =
            body.take(MOST_ANSWER_BYTES).read_to_end(&mut answer.body).map_err(|error| self.fault(error.into()))?;
        if bytes as u64 == MOST_ANSWER_BYTES {
            return Err(
                Error::permanent("one answer of the service is over 500MB").help("lower page_rows, or split finer")
            );
        }
        Ok(answer)
    }

    fn fault(&self, error: ureq::Error) -> Error {
        use ureq::Error::*;
        use ureq::Timeout::{Connect, Resolve};
        let origin = &self.login.origin;
        let unreachable = || {
            Error::new(ErrorKind::Unreachable, format!("cannot connect to {origin}: {error}"))
                .help("check the host and port, and that the server is running")
        };
        let tls_error = match &error {
            Rustls(error) => Some(error),
            Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        match (tls_error, &error) {
            (Some(error), _) => Error::new(ErrorKind::Fatal, format!("TLS failed: {error}"))
                .help("check that the certificate names its host; for a private CA, add ca_file=FILE to the URL"),
            (_, HostNotFound | ConnectionFailed | Timeout(Connect | Resolve)) => unreachable(),
            (_, Io(error)) if error.kind() == std::io::ErrorKind::ConnectionRefused => unreachable(),
            (_, Timeout(_)) => Error::new(ErrorKind::Passing, format!("{origin} was silent for too long"))
                .help("raise --stall-timeout, or split finer"),
            (_, Http(_) | BadUri(_)) => {
                Error::permanent("the request can't be sent").help("check the URL and the token")
            }
            _ => Error::new(ErrorKind::Passing, format!("the connection to {origin} failed: {error}")),
        }
    }
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn retry_after(&self) -> Option<Duration> {
        let text = self.header("retry-after")?;
        let until = || DateTime::parse_from_rfc2822(text).ok().map(|end| end.to_utc() - Utc::now());
        text.parse().ok().map(Duration::from_secs).or_else(|| Some(until()?.to_std().unwrap_or_default()))
    }

    fn error(&self) -> Error {
        let json = serde_json::from_slice::<serde_json::Value>(&self.body).unwrap_or_default();
        let (message, body) = (&json["error"]["message"], String::from_utf8_lossy(&self.body));
        let in_xml = || body.split_once("<message")?.1.split(['>', '<']).nth(1);
        let reason = message["value"].as_str().or(message.as_str()).or_else(in_xml);
        let reason = reason.map(|reason| format!(": {}", shortened(reason, 300))).unwrap_or_default();
        let (kind, help) = match self.status.as_u16() {
            403 => (ErrorKind::Fatal, "check the user's authorisations, and that the service is active"),
            404 => (ErrorKind::Permanent, "check the service's path"),
            408 | 429 | 502..=504 => (ErrorKind::Passing, "try later, or with fewer --jobs"),
            500.. => (ErrorKind::Permanent, "if it was asked for too much, add --split auto:field=F,portions=N"),
            _ => (ErrorKind::Permanent, "`apportion plan --json` shows the requests"),
        };
        Error::new(kind, format!("the service answered {}{reason}", self.status)).help(help)
    }
}

fn refusal() -> Error {
    Error::new(ErrorKind::Fatal, "the service refused the login (401); another try could lock the user")
        .help("check sap-client, and the user and APPORTION_ODATA_PASSWORD, or APPORTION_ODATA_TOKEN")
}

fn origin_of(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let port = uri.port_u16().unwrap_or(if uri.scheme_str()? == "https" { 443 } else { 80 });
    Some(format!("{}://{}:{port}", uri.scheme_str()?, uri.host()?).to_lowercase())
}

/// Escapes a name or a value for any place in a URL.
pub(super) fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'\'').remove(b',');
    utf8_percent_encode(text, RESERVED).to_string()
}

//! The test service's HTTP side, on 127.0.0.1. It logs each request, and a test may step in.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::model::Model;
use crate::harness::{Command, Sandbox};

#[derive(Clone)]
pub struct Request {
    /// Counts from 0, which is `$metadata`.
    pub number: usize,
    /// As it was sent.
    pub target: String,
    pub path: String,
    pub authorization: String,
    options: HashMap<String, String>,
}

impl Request {
    pub fn option(&self, name: &str) -> &str {
        self.options.get(name).map_or("", String::as_str)
    }

    /// Whether it asks for a page of rows with their measure, and not for values or a count.
    pub fn is_read(&self) -> bool {
        self.option("$select").split(',').any(|name| name == "n") && self.option("$top") != "1"
    }
}

pub struct Response {
    pub status: u16,
    pub header: String,
    pub body: String,
}

impl Response {
    pub fn empty(status: u16, header: &str) -> Self {
        Self { status, header: header.to_owned(), body: String::new() }
    }
}

/// Gets each answer before it is sent.
type Meddler = dyn Fn(&Request, &mut Response, &Mutex<Model>) + Send + Sync;

pub struct Service {
    pub sandbox: Sandbox,
    pub url: String,
    pub model: Arc<Mutex<Model>>,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Service {
    pub fn new(model: Model) -> Self {
        Self::meddled(model, |_, _, _| {})
    }

    pub fn meddled(
        model: Model,
        meddle: impl Fn(&Request, &mut Response, &Mutex<Model>) + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("odata+http://{}/srv/?sap-client=100", listener.local_addr().unwrap());
        let service = Self { sandbox: Sandbox::new(""), url, model: Arc::new(Mutex::new(model)), log: Arc::default() };
        let shared = Arc::new((service.model.clone(), service.log.clone(), meddle));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || serve(&stream, &shared.0, &shared.1, &shared.2));
            }
        });
        service
    }

    pub fn run(&self, options: &str) -> Command {
        self.run_into("out", options)
    }

    pub fn run_into(&self, folder: &str, options: &str) -> Command {
        super::run_into(&self.sandbox, &self.url, folder, options)
    }

    /// The requests since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

fn serve(mut stream: &TcpStream, model: &Mutex<Model>, log: &Mutex<Vec<Request>>, meddle: &Meddler) -> Option<()> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    loop {
        let target = lines.next()?.split(' ').nth(1)?.to_owned();
        let headers: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let authorization = headers.iter().find_map(|line| line.strip_prefix("authorization: ")).unwrap_or_default();
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let options = query.split('&').filter_map(|option| option.split_once('='));
        let (path, options) = (decode(path), options.map(|(name, value)| (decode(name), decode(value))).collect());
        let request = {
            let mut log = log.lock().unwrap();
            let request = Request { number: log.len(), target, path, authorization: authorization.to_owned(), options };
            log.push(request.clone());
            request
        };
        let answer = match &*model.lock().unwrap() {
            _ if request.option("sap-client").is_empty() => Err((400, "no sap-client".to_owned())),
            model if request.path == "/srv/$metadata" => Ok(model.metadata()),
            model => model.answer(&request).map(|body| body.to_string()),
        };
        let (status, body) = match answer {
            Ok(body) => (200, body),
            Err((status, message)) => (status, json!({"error": {"message": {"value": message}}}).to_string()),
        };
        let mut response = Response { status, header: "Server: test".to_owned(), body };
        meddle(&request, &mut response, model);
        let Response { status, header, body } = response;
        let message = format!("HTTP/1.1 {status} X\r\n{header}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(message.as_bytes()).ok()?;
    }
}

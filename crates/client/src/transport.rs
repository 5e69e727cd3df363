//! One HTTP exchange, and retrying it.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Body};

use crate::{Error, Result, api, local_token_file};

pub(crate) type Reply = ureq::BodyReader<'static>;

#[derive(Clone)]
pub(crate) struct Transport {
    agent: Agent,
    pub(crate) url: String,
    token: Option<String>,
    /// Read for each call, because a server writes a new token when it restarts.
    token_file: Option<PathBuf>,
    /// A server that was never reached is more likely a wrong address than a restart, and is not waited for.
    ever_reached: Arc<AtomicBool>,
    pub(crate) patience: Duration,
    /// For one whole exchange.
    pub(crate) time_limit: Option<Duration>,
}

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) path: &'a str,
    /// With one, the call is a POST.
    pub(crate) body: Option<&'a [u8]>,
    pub(crate) idempotency_key: Option<&'a str>,
}

impl Transport {
    pub(crate) fn new(url: Option<&str>, token: Option<&str>) -> Self {
        let given = |text: Option<&str>| text.map(str::trim).filter(|text| !text.is_empty()).map(String::from);
        let url = given(url).unwrap_or_else(|| api::DEFAULT_ADDRESS.into());
        let url = format!("{}{}", if url.contains("://") { "" } else { "http://" }, url.trim_end_matches('/'));
        let local =
            url.parse::<Uri>().ok().filter(|uri| matches!(uri.host(), Some("127.0.0.1" | "localhost" | "[::1]")));
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let mut config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(256)
            .max_idle_connections_per_host(256)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_recv_response(Some(Duration::from_secs(3600)));
        if local.is_some() {
            config = config.proxy(None);
        }
        Self {
            agent: config.build().into(),
            token: given(token),
            token_file: local.and_then(|uri| local_token_file(uri.port_u16()?)),
            url,
            ever_reached: Arc::default(),
            patience: Duration::from_secs(60),
            time_limit: None,
        }
    }

    pub(crate) fn failed(&self, cause: impl ToString) -> Error {
        Error::Connection { url: self.url.clone(), cause: cause.to_string() }
    }

    pub(crate) fn encode(&self, request: &impl Serialize) -> Result<Vec<u8>> {
        serde_json::to_vec(request).map_err(|error| self.failed(error))
    }

    pub(crate) fn decode<T: DeserializeOwned>(&self, mut reply: impl Read) -> Result<T> {
        let mut bytes = Vec::new();
        reply.read_to_end(&mut bytes).map_err(|error| self.failed(format!("the reply was cut off ({error})")))?;
        serde_json::from_slice(&bytes).map_err(|error| self.failed(format!("the reply is not Milepost's ({error})")))
    }

    fn run(&self, request: Request<impl AsSendBody>) -> std::result::Result<Response<Body>, ureq::Error> {
        match self.time_limit {
            None => self.agent.run(request),
            limit => self.agent.run(self.agent.configure_request(request).timeout_global(limit).build()),
        }
    }

    pub(crate) fn call(&self, call: Call<'_>) -> Result<Reply> {
        let mut request = Request::builder().uri(format!("{}{}", self.url, call.path));
        if let Some(token) = self.token.clone().or_else(|| std::fs::read_to_string(self.token_file.as_ref()?).ok()) {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        if let Some(key) = call.idempotency_key {
            request = request.header("idempotency-key", key);
        }
        let sent = match call.body {
            Some(body) => {
                request.method("POST").header("content-type", "application/json").body(body).map(|it| self.run(it))
            }
            None => request.body(()).map(|it| self.run(it)),
        };
        let response = sent.map_err(|error| self.failed(error))?.map_err(|error| self.failed(error))?;
        self.ever_reached.store(true, Ordering::Relaxed);
        let (status, body) = (response.status(), response.into_body());
        match body.mime_type() {
            Some("application/problem+json") => Err(Error::Refused(self.decode(body.into_reader())?)),
            // 422 that is no problem is a receipt with rejections.
            _ if status.is_success() || status == 422 => Ok(body.into_reader()),
            _ => Err(self.failed(format!("something else answered with {status}"))),
        }
    }

    pub(crate) fn call_patiently(&self, call: Call<'_>) -> Result<Reply> {
        let (started, mut pause) = (Instant::now(), Duration::from_millis(100));
        loop {
            let outcome = self.call(call);
            let passing = match &outcome {
                Err(Error::Refused(problem)) => matches!(problem.status, 429 | 503),
                Err(Error::Connection { .. }) => self.ever_reached.load(Ordering::Relaxed),
                Ok(_) => false,
            };
            if !passing || started.elapsed() + pause > self.patience {
                return outcome;
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_secs(5));
        }
    }
}

//! Milepost's HTTP API, and the portal's files.

mod audit;
mod auth;
mod body;
mod metrics;
mod otlp;
mod portal;
mod problem;
mod routes;
mod tls;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::serve::ListenerExt;
use futures::FutureExt;
use milepost_access::Access;
pub use milepost_access::{Provider, write_secret};
use milepost_alerts::{Alerts, Running};
use milepost_engine::{Engine, Error, Settings};
use milepost_outbox::Outboxes;
pub use milepost_query::Limits as QueryLimits;
use milepost_query::Queries;
use tokio::net::TcpListener;

use self::body::Budget;
pub use self::tls::Tls;

/// How long requests under way get to finish when the server stops.
const STOP_GRACE: Duration = Duration::from_secs(10);

pub struct Config {
    pub data: PathBuf,
    pub listen: String,
    /// Where browsers reach the portal, if not at the address that it listens on.
    pub public_url: Option<String>,
    pub tls: Option<Tls>,
    /// Requests come through a proxy, which says where each is from.
    pub is_behind_proxy: bool,
    /// Replaces the stored admin token. If there is neither, one is generated.
    pub admin_token: Option<String>,
    pub provider: Option<Provider>,
    pub query_limits: QueryLimits,
}

/// A server that has its data and its port, and is not answering yet.
pub struct Server {
    alerting: Running,
    app: Arc<App>,
    listener: TcpListener,
    identity: Option<tls::Identity>,
    pub address: SocketAddr,
    /// Where this machine reaches it.
    pub url: String,
    /// An admin token that lasts only as long as this process.
    pub local_token: String,
    /// Where the admin token was written, if it was generated now.
    pub generated_token_file: Option<PathBuf>,
}

struct App {
    engine: Arc<Engine>,
    /// Routes use [`auth::Asker::queries`].
    admins_queries: Queries,
    access: Arc<Access>,
    alerts: Arc<Alerts>,
    outboxes: Outboxes,
    /// Browsers share cookies among the ports of a host, so each server has its own name.
    cookie_name: String,
    is_behind_proxy: bool,
    budget: Budget,
}

impl App {
    /// Another's database that is away is a fault to show, and no reason to fail `/healthz` and be restarted.
    fn status(&self) -> milepost_api::Status {
        let mut status = self.engine.status();
        status.faults.extend(self.outboxes.faults());
        status
    }

    /// Runs work that uses the disk or the network, off the async threads.
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> milepost_engine::Result<T> + Send + 'static,
    ) -> problem::Result<T> {
        let app = self.clone();
        Ok(tokio::task::spawn_blocking(move || work(&app)).await.map_err(Error::internal)??)
    }
}

impl Config {
    fn check(&self) -> anyhow::Result<()> {
        let is_sendable = |token: &str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let token = self.admin_token.as_deref().map(str::trim);
        ensure!(
            token.is_none_or(is_sendable),
            "MILEPOST_ADMIN_TOKEN must be letters, digits and punctuation, with no spaces"
        );
        let is_root = |url: &str| {
            let host = ["http://", "https://"].iter().find_map(|scheme| url.strip_prefix(scheme)).unwrap_or_default();
            is_sendable(host.trim_end_matches('/')) && !host.trim_end_matches('/').contains(['/', '?', '#', '|', '>'])
        };
        ensure!(
            self.public_url.as_deref().is_none_or(is_root),
            "--public-url must be like https://milepost.example.com, with no path"
        );
        self.provider.iter().try_for_each(Provider::check)
    }
}

fn local_url(mut address: SocketAddr, is_encrypted: bool) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("{}://{address}", if is_encrypted { "https" } else { "http" })
}

impl Server {
    pub async fn open(config: Config) -> anyhow::Result<Self> {
        config.check()?;
        let identity = config.tls.as_ref().map(Tls::load).transpose()?;
        let engine = Arc::new(Engine::open(&config.data, Settings { needs_watcher: true, ..Settings::default() })?);
        let listener = TcpListener::bind(&config.listen).await;
        let listener = listener
            .with_context(|| format!("cannot listen on {}; choose another address with --listen", config.listen))?;
        let (address, local_token) = (listener.local_addr()?, milepost_access::new_token());
        let url = local_url(address, identity.is_some());
        let public_url = config.public_url.as_deref().unwrap_or(&url).trim_end_matches('/').to_owned();

        let (token_file, mut generated_token_file) = (config.data.join("admin.token"), None);
        let before_change = |new: Option<&str>| match new {
            Some(token) => write_secret(generated_token_file.insert(token_file), token),
            None => Ok(_ = std::fs::remove_file(token_file)),
        };
        let admin_token = config.admin_token.as_deref().map(str::trim);
        let access = Arc::new(Access::open(
            engine.clone(),
            admin_token,
            &local_token,
            config.provider,
            public_url,
            before_change,
        )?);
        let admins_queries = Queries::new(engine.clone(), &config.data.join("scratch"), config.query_limits)?;
        let alerting = Alerts::start(engine.clone(), admins_queries.clone(), access.clone())?;
        let app = Arc::new(App {
            alerts: alerting.alerts.clone(),
            cookie_name: format!("milepost-{}", address.port()),
            is_behind_proxy: config.is_behind_proxy,
            budget: Budget::default(),
            outboxes: Outboxes::default(),
            engine,
            admins_queries,
            access,
        });
        Ok(Self { alerting, app, listener, identity, address, url, local_token, generated_token_file })
    }

    pub async fn run_until(self, stop: impl Future<Output = ()> + Send + 'static) -> anyhow::Result<()> {
        let (stop, _alerting) = (stop.shared(), self.alerting);
        let draining = self.app.outboxes.clone().run(self.app.engine.clone());
        let service = routes::router(self.app).into_make_service_with_connect_info::<SocketAddr>();
        let serving = match self.identity {
            None => {
                let listener = self.listener.tap_io(|stream| _ = stream.set_nodelay(true));
                axum::serve(listener, service).with_graceful_shutdown(stop.clone()).into_future().left_future()
            }
            Some(identity) => {
                let listener = identity.listen(self.listener).tap_io(|stream| _ = stream.get_ref().0.set_nodelay(true));
                axum::serve(listener, service).with_graceful_shutdown(stop.clone()).into_future().right_future()
            }
        };
        tokio::select! {
            outcome = serving => Ok(outcome?),
            () = draining => Ok(()),
            () = stop.then(|()| tokio::time::sleep(STOP_GRACE)) => Ok(()),
        }
    }
}

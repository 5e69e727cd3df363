//! Milepost's HTTP API, and the portal's files.

mod auth;
mod body;
mod metrics;
mod otlp;
mod portal;
mod problem;
mod routes;
mod sign_ins;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::serve::ListenerExt;
use futures::FutureExt;
use milepost_engine::{Engine, Settings};
pub use milepost_query::Limits as QueryLimits;
use milepost_query::Queries;
use tokio::net::TcpListener;

use self::auth::Tokens;
pub use self::auth::write_secret;
use self::body::Budget;
use self::sign_ins::SignIns;

/// How long requests under way get to finish when the server stops.
const STOP_GRACE: Duration = Duration::from_secs(10);

pub struct Config {
    pub data: PathBuf,
    pub listen: String,
    /// Replaces the stored admin token. If there is neither, one is generated.
    pub admin_token: Option<String>,
    pub query_limits: QueryLimits,
}

/// A server that has its data and its port, and is not answering yet.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    pub address: SocketAddr,
    /// An admin token that lasts only as long as this process.
    pub local_token: String,
    /// Where the admin token was written, if it was generated now.
    pub generated_token_file: Option<PathBuf>,
}

struct App {
    engine: Arc<Engine>,
    queries: Queries,
    tokens: Tokens,
    sign_ins: SignIns,
    /// Browsers share cookies among the ports of a host, so each server has its own name.
    cookie_name: String,
    budget: Budget,
}

impl Server {
    pub async fn open(config: Config) -> anyhow::Result<Self> {
        let engine = Arc::new(Engine::open(&config.data, Settings::default())?);
        let listener = TcpListener::bind(&config.listen).await;
        let listener = listener
            .with_context(|| format!("cannot listen on {}; choose another address with --listen", config.listen))?;
        let local_token = auth::new_token();
        let (tokens, generated_token_file) = Tokens::load(&engine, &config, &local_token)?;
        let queries = Queries::new(engine.clone(), &config.data.join("scratch"), config.query_limits)?;
        let (sign_ins, address) = (SignIns::load(&engine)?, listener.local_addr()?);
        let cookie_name = format!("milepost-{}", address.port());
        let app = Arc::new(App { engine, queries, tokens, sign_ins, cookie_name, budget: Budget::default() });
        Ok(Self { app, address, listener, local_token, generated_token_file })
    }

    pub async fn run_until(self, stop: impl Future<Output = ()> + Send + 'static) -> anyhow::Result<()> {
        let stop = stop.shared();
        let listener = self.listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let serving = axum::serve(listener, routes::router(self.app)).with_graceful_shutdown(stop.clone());
        tokio::select! {
            outcome = serving => Ok(outcome?),
            () = stop.then(|()| tokio::time::sleep(STOP_GRACE)) => Ok(()),
        }
    }
}

//! `milepost serve`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use milepost_client::api::DEFAULT_ADDRESS;
use milepost_server::{Config, Provider, QueryLimits, Server, Tls};

use crate::output::Output;

#[derive(clap::Args)]
#[command(
    after_help = "The admin token is MILEPOST_ADMIN_TOKEN. Without it, the first start writes one to DIR/admin.token."
)]
pub(crate) struct Args {
    /// The data folder. It is created if need be
    #[arg(long, value_name = "DIR", default_value = "milepost-data")]
    data: PathBuf,
    #[command(flatten)]
    serving: Serving,
}

#[derive(clap::Args)]
pub(crate) struct Serving {
    /// Port 0 takes any free port
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Where browsers reach the portal, for links in notices and for the OpenID provider [default: the address]
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Serve HTTPS with this certificate and its chain, in PEM. A renewed file is taken up by itself
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Take each request's address from X-Forwarded-For. Only the proxy must be able to connect
    #[arg(long)]
    behind_proxy: bool,
    #[command(flatten)]
    open_id: OpenId,
    /// The time limit of a query
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    query_seconds: u32,
    /// The memory that all queries share
    #[arg(long, value_name = "N", default_value_t = 384, value_parser = clap::value_parser!(u32).range(1..))]
    query_memory_mb: u32,
}

#[derive(clap::Args)]
struct OpenId {
    /// Let users sign in through this OpenID Connect provider. Its client secret is MILEPOST_OIDC_SECRET
    #[arg(long, value_name = "URL", requires = "oidc_client")]
    oidc_issuer: Option<String>,
    #[arg(long, value_name = "ID", requires = "oidc_issuer")]
    oidc_client: Option<String>,
    /// A scope to ask for, besides openid, profile and email
    #[arg(long, value_name = "SCOPE", requires = "oidc_issuer")]
    oidc_scope: Vec<String>,
    /// The claim that lists a user's groups
    #[arg(long, value_name = "CLAIM", default_value = "groups")]
    oidc_groups_claim: String,
    /// A claim that becomes an attribute for row filters
    #[arg(long, value_name = "[NAME=]CLAIM", requires = "oidc_issuer")]
    oidc_attribute: Vec<String>,
}

fn secret(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|secret| !secret.is_empty())
}

impl Serving {
    fn config(self, data: PathBuf) -> Config {
        let OpenId { oidc_issuer, oidc_client, oidc_scope, oidc_groups_claim, oidc_attribute } = self.open_id;
        let attribute = |given: &String| {
            given.split_once('=').map_or((given.clone(), given.clone()), |(name, claim)| (name.into(), claim.into()))
        };
        let provider = oidc_issuer.zip(oidc_client).map(|(issuer, client)| Provider {
            issuer,
            client,
            secret: secret("MILEPOST_OIDC_SECRET"),
            scopes: oidc_scope,
            groups_claim: oidc_groups_claim,
            attribute_claims: oidc_attribute.iter().map(attribute).collect(),
        });
        Config {
            data,
            listen: self.listen,
            public_url: self.public_url,
            tls: self.tls_cert.zip(self.tls_key).map(|(certificate, key)| Tls { certificate, key }),
            is_behind_proxy: self.behind_proxy,
            admin_token: secret("MILEPOST_ADMIN_TOKEN"),
            provider,
            query_limits: QueryLimits {
                time: Duration::from_secs(self.query_seconds.into()),
                memory_bytes: (self.query_memory_mb as usize) << 20,
            },
        }
    }
}

pub(crate) fn run(args: Args, output: &Output) -> Result<()> {
    let output = *output;
    serve(args.data, args.serving, move |url, _| {
        output.print(&serde_json::json!({ "url": url }), |page| {
            page.line(format!("Milepost is listening on {url}"));
            page.line("That is the portal's address too. `milepost portal` prints a link that signs in.");
        })
    })
}

/// Serves until a signal comes. `ready` runs beside the server, with its URL and a token; if it fails, so does this.
pub(crate) fn serve(
    data: PathBuf,
    serving: Serving,
    ready: impl FnOnce(String, String) -> Result<()> + Send + 'static,
) -> Result<()> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    let config = serving.config(data);
    let is_encrypted = config.tls.is_some() || config.is_behind_proxy;
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let signal = stop_signal()?;
        let server = Server::open(config).await?;
        let (address, url, token) = (server.address, server.url.clone(), server.local_token.clone());
        if let Some(file) = &server.generated_token_file {
            eprintln!("The admin token is in {}", file.display());
        }
        if !address.ip().is_loopback() && !is_encrypted {
            tracing::warn!(%address, "other machines can connect, and traffic is not encrypted; give --tls-cert and --tls-key");
        }
        let is_localhost = address.ip().is_unspecified() || [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].contains(&address.ip());
        let _token_file = is_localhost.then(|| LocalToken::leave(address.port(), &token));

        let (report, mut failure) = tokio::sync::mpsc::channel(1);
        std::thread::spawn(move || ready(url, token).map_err(|error| report.blocking_send(error)));
        tokio::select! {
            outcome = server.run_until(signal) => outcome,
            Some(error) = failure.recv() => Err(error),
        }
    });
    runtime.shutdown_timeout(Duration::from_secs(5));
    outcome
}

/// Lets this user's commands on this machine work without a token. It goes when the server stops.
struct LocalToken(PathBuf);

impl LocalToken {
    fn leave(port: u16, token: &str) -> Option<Self> {
        let path = milepost_client::local_token_file(port)?;
        let written = milepost_server::write_secret(&path, token);
        written
            .inspect_err(|error| tracing::warn!("local commands will need MILEPOST_TOKEN: {error:#}"))
            .ok()
            .map(|()| Self(path))
    }
}

impl Drop for LocalToken {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
    }
}

/// Listens from now on, so that a signal during start-up is not missed.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        tracing::info!("stopping");
    })
}

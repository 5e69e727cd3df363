//! `milepost serve`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use milepost_client::api::DEFAULT_ADDRESS;
use milepost_server::{Config, QueryLimits, Server};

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
    /// The time limit of a query
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    query_seconds: u32,
    /// The memory that all queries share
    #[arg(long, value_name = "N", default_value_t = 384, value_parser = clap::value_parser!(u32).range(1..))]
    query_memory_mb: u32,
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
    let query_limits = QueryLimits {
        time: Duration::from_secs(serving.query_seconds.into()),
        memory_bytes: (serving.query_memory_mb as usize) << 20,
    };
    let admin_token = std::env::var("MILEPOST_ADMIN_TOKEN").ok().filter(|token| !token.is_empty());
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let signal = stop_signal()?;
        let server = Server::open(Config { data, listen: serving.listen, admin_token, query_limits }).await?;
        let (mut address, token) = (server.address, server.local_token.clone());
        if let Some(file) = &server.generated_token_file {
            eprintln!("The admin token is in {}", file.display());
        }
        if !address.ip().is_loopback() {
            tracing::warn!(%address, "other machines can connect, and traffic is not encrypted; put a TLS proxy in front");
        }
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        let is_localhost = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].contains(&address.ip());
        let _token_file = is_localhost.then(|| LocalToken::leave(address.port(), &token));

        let (report, mut failure) = tokio::sync::mpsc::channel(1);
        std::thread::spawn(move || ready(format!("http://{address}"), token).map_err(|error| report.blocking_send(error)));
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

//! Opens a connection to PostgreSQL. Beyond this machine it is encrypted and verified, unless its URL says otherwise.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use milepost_api::{Address, Secret};
use milepost_model::definitions::Connection;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::time::timeout;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_rustls::rustls::ClientConfig;

const PATIENCE: Duration = Duration::from_secs(10);

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn config(connection: &Connection) -> Result<Config> {
    let reveal = |secret: &Secret| secret.reveal().map_err(|error| anyhow!(error));
    let url = match connection.url.as_ref().context("it has no url")? {
        Address::Plain(url) => url.clone(),
        Address::Secret(secret) => reveal(secret)?,
    };
    // `require` verifies here, and the library has no other word for that.
    let url = url.replace("sslmode=verify-full", "sslmode=require").replace("sslmode=verify-ca", "sslmode=require");
    let mut config: Config = url.parse().context("its url cannot be read")?;
    if let Some(password) = &connection.password {
        config.password(reveal(password)?);
    }
    if config.get_ssl_mode() == SslMode::Prefer {
        let stays_here =
            config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(if stays_here { SslMode::Disable } else { SslMode::Require });
    }
    config.application_name("milepost").keepalives_idle(3 * PATIENCE);
    Ok(config)
}

pub(crate) async fn connect(connection: &Connection) -> Result<Client> {
    let config = config(connection)?;
    // The task ends when its client is dropped, and the client reports its errors.
    let open = async {
        anyhow::Ok(match config.get_ssl_mode() {
            SslMode::Disable => config.connect(NoTls).await.map(|(client, work)| (client, tokio::spawn(work)))?.0,
            _ => {
                let tls = MakeRustlsConnect::new(ClientConfig::with_platform_verifier()?);
                config.connect(tls).await.map(|(client, work)| (client, tokio::spawn(work)))?.0
            }
        })
    };
    timeout(PATIENCE, open).await.context("no answer in time").flatten().context("cannot connect")
}

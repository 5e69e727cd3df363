//! Serves over TLS, and takes up a renewed certificate without a restart.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use axum::serve::Listener;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::server::TlsStream;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

/// PEM files.
#[derive(Clone)]
pub struct Tls {
    /// With its chain.
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub(crate) struct Identity {
    files: Tls,
    changed_at: [Option<SystemTime>; 2],
    acceptor: TlsAcceptor,
}

impl Tls {
    fn changed_at(&self) -> [Option<SystemTime>; 2] {
        [&self.certificate, &self.key].map(|path| path.metadata().and_then(|file| file.modified()).ok())
    }

    pub(crate) fn load(&self) -> anyhow::Result<Identity> {
        let (changed_at, (certificate, key)) = (self.changed_at(), (self.certificate.display(), self.key.display()));
        let chain = CertificateDer::pem_file_iter(&self.certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain
            .ok()
            .filter(|chain| !chain.is_empty())
            .with_context(|| format!("cannot read a certificate in PEM from {certificate}"))?;
        let secret = PrivateKeyDer::from_pem_file(&self.key)
            .with_context(|| format!("cannot read an unencrypted key in PEM from {key}"))?;
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config =
            config.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, secret);
        let mut config = config.with_context(|| format!("{key} is not a usable key for {certificate}"))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Identity { files: self.clone(), changed_at, acceptor: Arc::new(config).into() })
    }
}

impl Identity {
    fn acceptor(&mut self) -> TlsAcceptor {
        let changed_at = self.files.changed_at();
        if changed_at != self.changed_at {
            self.changed_at = changed_at;
            match self.files.load() {
                Ok(renewed) => *self = renewed,
                Err(error) => tracing::warn!("the old certificate stays in use: {error:#}"),
            }
        }
        self.acceptor.clone()
    }

    pub(crate) fn listen(self, tcp: TcpListener) -> TlsListener {
        TlsListener { tcp, identity: self, handshakes: JoinSet::new() }
    }
}

pub(crate) struct TlsListener {
    tcp: TcpListener,
    identity: Identity,
    /// Each on its own task, so that a slow client holds up no other.
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, address) = Listener::accept(&mut self.tcp) => {
                    let handshake = tokio::time::timeout(HANDSHAKE_TIME, self.identity.acceptor().accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, address)) });
                }
                Some(outcome) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = outcome {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

//! Drains the events that applications write to a PostgreSQL table inside their own transactions.
//!
//! Rows are deleted, and no position is kept: transactions commit out of order, so a position would pass over a slow one.

mod connect;
mod drain;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use milepost_engine::Engine;
use milepost_model::definitions::Connection;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::drain::Drain;

const POLL: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);

/// Clones share their faults.
#[derive(Clone, Default)]
pub struct Outboxes {
    /// By connection.
    faults: Arc<Mutex<BTreeMap<String, String>>>,
}

impl Outboxes {
    pub fn faults(&self) -> Vec<String> {
        self.faults
            .lock()
            .iter()
            .map(|(name, error)| format!("the outbox of connection {name} fails: {error}"))
            .collect()
    }

    /// Follows the deployed connections until it is dropped.
    pub async fn run(self, engine: Arc<Engine>) {
        loop {
            let (connections, mut tasks) = (engine.state().definitions().connections.clone(), JoinSet::new());
            for (name, connection) in connections.iter().filter(|(_, connection)| connection.outbox.is_some()) {
                tasks.spawn(self.clone().keep_draining(engine.clone(), name.into(), connection.clone()));
            }
            while engine.state().definitions().connections == connections {
                sleep(POLL).await;
            }
            tasks.shutdown().await;
            self.faults.lock().clear();
        }
    }

    async fn keep_draining(self, engine: Arc<Engine>, name: String, connection: Connection) {
        loop {
            let Err(error) = self.drain_until_failure(&engine, &name, &connection).await;
            let error = format!("{error:#}");
            if self.faults.lock().insert(name.clone(), error.clone()).is_none() {
                tracing::error!(connection = name, error, "an outbox is failing");
            }
            sleep(RETRY).await;
        }
    }

    async fn drain_until_failure(
        &self,
        engine: &Engine,
        name: &str,
        connection: &Connection,
    ) -> Result<std::convert::Infallible> {
        let mut drain = Drain::prepare(connect::connect(connection).await?, name, connection).await?;
        loop {
            let taken = drain.round(engine).await?;
            if self.faults.lock().remove(name).is_some() {
                tracing::info!(connection = name, "an outbox works again");
            }
            if taken < drain::ROWS_PER_ROUND {
                sleep(POLL).await;
            }
        }
    }
}

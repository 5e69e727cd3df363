//! Moves rows from one outbox table to the journal.
//!
//! The rows' deletion commits only after the journal has them. A failure in between sends them again, which changes
//! nothing, because each is dated by its row.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use milepost_api::Mode;
use milepost_engine::{Caller, Engine};
use milepost_model::definitions::Connection;
use tokio::time::timeout;
use tokio_postgres::{Client, Statement};

pub(crate) const ROWS_PER_ROUND: u64 = 20_000;
const EVENTS_PER_SEND: u64 = 20_000;
const BYTES_PER_SEND: usize = 8 << 20;
const ROUND_PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Drain {
    client: Client,
    take: Statement,
    source: String,
}

/// A row holds an event or a list of them. Anything else becomes text, and so a reject.
fn statement(table: &str) -> String {
    let table = Vec::from_iter(table.split('.').map(|part| format!("\"{}\"", part.replace('"', "\"\"")))).join(".");
    format!(
        "with taken as (
           delete from {table}
           where id = any (array(select id from {table} order by id limit {ROWS_PER_ROUND} for update skip locked))
           returning id, created_at, event::jsonb)
         select case
           when jsonb_typeof(one) <> 'object' then to_jsonb(one::text)
           when one ->> 'at' is not null then jsonb_build_object('source', $1::text) || one
           else jsonb_build_object('source', $1::text, 'seq', id * 1000000::bigint + place) || one || jsonb_build_object('at', created_at::timestamptz)
         end::text
         from taken, jsonb_array_elements(case jsonb_typeof(event) when 'array' then event else jsonb_build_array(event) end)
           with ordinality as events (one, place)
         order by id, place"
    )
}

impl Drain {
    pub(crate) async fn prepare(client: Client, name: &str, connection: &Connection) -> Result<Self> {
        let table = connection.outbox.as_deref().unwrap_or_default();
        let prepared = async {
            // A server that hangs must not hold the application's rows, and old zones have offsets that JSON's times lack.
            let settings = format!(
                "set time zone 'UTC'; set idle_in_transaction_session_timeout = {}",
                ROUND_PATIENCE.as_millis()
            );
            client.batch_execute(&settings).await?;
            client.prepare(&statement(table)).await
        };
        let take = timeout(ROUND_PATIENCE, prepared).await.context("the table stays locked")?;
        let take =
            take.with_context(|| format!("{table} must be a table with the columns id, event and created_at"))?;
        Ok(Self { client, take, source: name.into() })
    }

    /// Gives the number of events taken.
    pub(crate) async fn round(&mut self, engine: &Engine) -> Result<u64> {
        let round = async {
            let transaction = self.client.transaction().await?;
            let mut rows = pin!(transaction.query_raw(&self.take, [&self.source]).await?);
            let (mut body, mut count) = (Vec::new(), 0);
            while let Some(row) = rows.try_next().await? {
                body.extend(row.try_get::<_, &str>(0)?.as_bytes());
                body.push(b'\n');
                count += 1;
                if body.len() >= BYTES_PER_SEND || count % EVENTS_PER_SEND == 0 {
                    send(engine, std::mem::take(&mut body)).await?;
                }
            }
            send(engine, body).await?;
            transaction.commit().await?;
            Ok(count)
        };
        timeout(ROUND_PATIENCE, round).await.context("the database does not answer")?
    }
}

async fn send(engine: &Engine, body: Vec<u8>) -> Result<()> {
    if !body.is_empty() {
        engine.send(Caller::admin().into(), body, Mode::Buffered, None).await?;
    }
    Ok(())
}

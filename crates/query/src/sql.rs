//! Runs users' SQL and streams its result.

use std::sync::Arc;

use bytes::Bytes;
use datafusion::execution::SessionState;
use datafusion::physical_plan::execute_stream;
use datafusion::prelude::SQLOptions;
use futures::TryStreamExt;
use milepost_api::Sql;
use milepost_engine::{Error, Result, State};

use crate::Queries;
use crate::catalog::{CATALOG, SCHEMA, catalogs};
use crate::export::Encoder;
use crate::runner::{Chunks, Output, explain};
use crate::statement::{self, Parsed, READ_ONLY};

/// A result up to this size is one chunk, so an error in it can still be answered as one.
const CHUNK_BYTES: usize = 4 << 20;

impl Queries {
    pub async fn sql(&self, request: Sql) -> Result<Chunks> {
        let state = self.engine.state();
        self.runner.start(|session, output| run(session, state, request, output)).await
    }
}

async fn run(mut session: SessionState, state: Arc<State>, request: Sql, output: Output<Bytes>) -> Result<()> {
    let Parsed { statement, spellings } = statement::parse(&request.sql, state.definitions())?;
    session.register_catalog_list(catalogs(state.clone()).map_err(explain)?);
    let statement = datafusion::sql::parser::Statement::Statement(Box::new(statement));
    let plan =
        session.statement_to_plan(statement).await.map_err(|error| name_missing_table(explain(error), &state))?;
    let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(|_| Error::Invalid(READ_ONLY.into()))?;

    let physical = session.create_physical_plan(&plan).await.map_err(explain)?;
    let mut batches = execute_stream(physical, session.task_ctx()).map_err(explain)?;
    let schema = batches.schema();
    let names = schema.fields().iter().map(|field| spellings.get(field.name()).unwrap_or(field.name()).clone());
    let mut encoder = Encoder::new(request.format, &schema, names.collect())?;
    while let Some(batch) = batches.try_next().await.map_err(explain)? {
        encoder.write(&batch)?;
        if encoder.buffer().len() >= CHUNK_BYTES {
            output.send(std::mem::take(encoder.buffer()).into()).await?;
        }
    }
    output.send(encoder.finish()?.into()).await
}

fn name_missing_table(error: Error, state: &State) -> Error {
    let message = error.to_string();
    let table =
        message.strip_prefix(&format!("table '{CATALOG}.{SCHEMA}.")).and_then(|rest| rest.strip_suffix("' not found"));
    table.and_then(|name| state.definitions().named(name).err()).map_or(error, Error::Invalid)
}

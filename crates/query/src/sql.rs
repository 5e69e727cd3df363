//! Runs users' SQL and streams its result.

use std::sync::Arc;

use bytes::Bytes;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::execute_stream;
use datafusion::prelude::SQLOptions;
use futures::TryStreamExt;
use milepost_api::{Sql, TableFormat};
use milepost_engine::{Error, Result};

use crate::catalog::{catalogs, name_missing_table};
use crate::export::Encoder;
use crate::rollup::Rollups;
use crate::runner::{Chunks, Output, explain};
use crate::statement::{self, Parsed, READ_ONLY};
use crate::view::Context;
use crate::{Queries, biztalk};

/// A result up to this size is one chunk, so an error in it can still be answered as one.
const CHUNK_BYTES: usize = 4 << 20;

impl Queries {
    pub async fn sql(&self, request: Sql) -> Result<Chunks> {
        let (rollups, format, scope) = (self.rollups.clone(), request.format, Default::default());
        Ok(self
            .analyse(&scope, |context, output| run(Arc::new(context), rollups, request, output))
            .await?
            .timed_for(format))
    }
}

async fn run(context: Arc<Context>, rollups: Arc<Rollups>, request: Sql, output: Output<Bytes>) -> Result<()> {
    let Parsed { statement, is_report, mut spellings } = statement::parse(&request.sql, context.state.definitions())?;
    let mut session = context.session.clone();
    let biztalks = Arc::new(biztalk::Tables::new(context.clone(), rollups));
    session.register_catalog_list(catalogs(context.clone(), biztalks.clone()));
    if is_report {
        biztalk::take_meanings(&mut session).map_err(explain)?;
    }
    let statement = datafusion::sql::parser::Statement::Statement(Box::new(statement));
    let plan =
        session.statement_to_plan(statement).await.map_err(|error| name_missing_table(explain(error), &context))?;
    let plan = if is_report { biztalk::with_meanings(plan).map_err(explain)? } else { plan };
    for (name, spelling) in biztalks.spellings.lock().drain() {
        spellings.entry(name).or_insert(spelling);
    }
    let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(|_| Error::Invalid(READ_ONLY.into()))?;
    let names = plan.schema().fields().iter().map(|field| spellings.get(field.name()).unwrap_or(field.name()).clone());
    let names = names.collect();
    // These give few rows, and must stay at the top of a plan.
    let explains = matches!(plan, LogicalPlan::Explain(_) | LogicalPlan::Analyze(_));
    if explains && !context.caller.reads_all() {
        return Err(Error::Forbidden(
            "a plan tells of hidden rows, so only designers and operators may EXPLAIN".into(),
        ));
    }
    let plan = match request.limit.filter(|_| !explains) {
        Some(limit) => {
            LogicalPlanBuilder::from(plan).limit(0, Some(limit as usize)).and_then(|it| it.build()).map_err(explain)?
        }
        None => plan,
    };
    stream(&session, &plan, names, request.format, None, output).await
}

/// Rows past `limit` are never read.
pub(crate) async fn stream(
    session: &SessionState,
    plan: &LogicalPlan,
    names: Vec<String>,
    format: TableFormat,
    limit: Option<usize>,
    output: Output<Bytes>,
) -> Result<()> {
    let physical = session.create_physical_plan(plan).await.map_err(explain)?;
    let mut batches = execute_stream(physical, session.task_ctx()).map_err(explain)?;
    let mut encoder = Encoder::new(format, &batches.schema(), names)?;
    let mut wanted = limit.unwrap_or(usize::MAX);
    while wanted > 0
        && let Some(batch) = batches.try_next().await.map_err(explain)?
    {
        let batch = batch.slice(0, batch.num_rows().min(wanted));
        wanted -= batch.num_rows();
        encoder.write(&batch)?;
        if let Some(chunk) = encoder.take(CHUNK_BYTES) {
            output.send(chunk.into()).await?;
        }
    }
    output.send(encoder.finish()?.into()).await
}

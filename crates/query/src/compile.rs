//! Makes expressions ready to run on batches, with the meaning that they have in SQL and without a whole query plan.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{EmptyRelation, Expr, LogicalPlan, Projection};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::physical_plan::PhysicalExpr;

pub(crate) fn compile(
    session: &SessionState,
    input: &SchemaRef,
    exprs: Vec<Expr>,
) -> Result<Vec<Arc<dyn PhysicalExpr>>> {
    let schema = Arc::new(DFSchema::try_from(input.clone())?);
    let rows = LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema: schema.clone() });
    let named = exprs.into_iter().enumerate().map(|(position, expr)| expr.alias(position.to_string()));
    let plan = LogicalPlan::Projection(Projection::try_new(named.collect(), Arc::new(rows))?);
    let plan = session.analyzer().execute_and_check(plan, session.config_options(), |_, _| {})?;
    let now = session.execution_props().query_execution_start_time;
    let context = SimplifyContext::builder().with_schema(schema.clone()).with_query_execution_start_time(now);
    let simplifier = ExprSimplifier::new(context.build());
    let ready = |expr: Expr| session.create_physical_expr(simplifier.simplify(expr.unalias())?, &schema);
    plan.expressions().into_iter().map(ready).collect()
}

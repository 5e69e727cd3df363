//! Conditions that are written in SQL.

use std::ops::ControlFlow;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Schema};
use datafusion::common::DFSchema;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::logical_expr::{Expr, ExprSchemable, lit};
use datafusion::sql::sqlparser::ast::{self, ExprWithAlias, visit_expressions};
use foldhash::HashMap;
use milepost_engine::rows::Column;

use super::kernel::ago;
use super::rows::bind;
use super::{Field, Fit, Lens};
use crate::compile::compile;
use crate::runner::explain;
use crate::statement;

const REMEDY: &str = "write a condition on one instance, such as City = 'Oslo' and Amount > 100";

impl Lens<'_> {
    /// `field` says what a name stands for.
    pub(super) fn condition<'f>(&self, sql: &str, field: impl Fn(&str) -> Fit<&'f Field>) -> Fit<Expr> {
        let parsed = statement::parse_condition(sql).map_err(|error| format!("{error}; {REMEDY}"))?;
        let mut fields = HashMap::default();
        let look = |expr: &ast::Expr| match expr {
            ast::Expr::Identifier(name) => match field(&name.value) {
                Ok(found) => ControlFlow::Continue(_ = fields.insert(name.value.clone(), found)),
                Err(error) if name.quote_style.is_some() => {
                    ControlFlow::Break(format!("{error} (text goes in single quotes)"))
                }
                Err(error) => ControlFlow::Break(error),
            },
            ast::Expr::Subquery(_) | ast::Expr::InSubquery { .. } | ast::Expr::Exists { .. } => {
                ControlFlow::Break(format!("a condition cannot hold a query; {REMEDY}"))
            }
            _ => ControlFlow::Continue(()),
        };
        visit_expressions(&parsed, look).break_value().map_or(Ok(()), Err)?;
        match self.plan_condition(parsed, &fields) {
            Ok((condition, _)) if condition.is_volatile() => {
                Err(format!("it gives another result each time; {REMEDY}"))
            }
            Ok((condition, DataType::Boolean)) => Ok(condition),
            Ok(_) => Err(format!("it is neither true nor false; {REMEDY}")),
            Err(error) => Err(format!("{}; {REMEDY}", explain(error))),
        }
    }

    fn plan_condition(
        &self,
        expr: ast::Expr,
        fields: &HashMap<String, &Field>,
    ) -> datafusion::error::Result<(Expr, DataType)> {
        let named =
            fields.iter().map(|(name, field)| arrow::datatypes::Field::new(name, field.data_type.clone(), true));
        let schema = DFSchema::try_from(Schema::new(named.collect::<Vec<_>>()))?;
        let session = &self.context.session;
        let planned = session.create_logical_expr_from_sql_expr(ExprWithAlias { expr, alias: None }, &schema)?;
        let data_type = planned.get_type(&schema)?;
        let replace = |expr: Expr| match &expr {
            Expr::Column(column) if fields.contains_key(&column.name) => {
                Ok(Transformed::yes(fields[&column.name].expr.clone()))
            }
            Expr::ScalarFunction(call) if call.name() == "now" => {
                Ok(Transformed::yes(ago(self.context.now, 0, lit(true))))
            }
            Expr::Alias(alias) => Ok(Transformed::yes(*alias.expr.clone())),
            _ => Ok(Transformed::no(expr)),
        };
        let condition = bind(planned.transform_up(replace).data()?, &self.context.caller)?;
        // This finds what planning alone lets through, such as an aggregate or a text that is no number.
        let stored = Column::schema(&self.table.columns);
        for compiled in compile(session, &stored, vec![condition.clone()])? {
            compiled.evaluate(&RecordBatch::new_empty(stored.clone()))?;
        }
        Ok((condition, data_type))
    }
}

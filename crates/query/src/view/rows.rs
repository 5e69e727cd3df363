//! Which instances a view shows to one caller.
//!
//! A row filter may compare a column with an attribute, as in `Customer = $partner`. That holds for any of the caller's
//! values, and always for someone who reads everything. A reader who lacks an attribute gets no rows at all.

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result as Planned;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlanBuilder, Operator, cast, lit};
use milepost_engine::{Caller, Result, RowTest, Window};
use milepost_model::definitions::views::Facet;
use milepost_model::names::fold_case;

use super::field::text;
use super::{Fit, Lens, Role};
use crate::Probe;
use crate::barrier::Barrier;
use crate::runner::explain;
use crate::statement;
use crate::table::{ActivityTable, STORED_ROWS};

fn values_of(caller: &Caller, placeholder: &str) -> Vec<String> {
    caller.attributes.get(&*fold_case(&placeholder[1..])).cloned().unwrap_or_default()
}

/// The caller's values for each attribute that the row filter names. Callers with the same get the same rows.
pub(crate) fn binding(facet: &Facet, caller: &Caller) -> Vec<Vec<String>> {
    let filter = facet.rows.as_deref().filter(|_| !caller.reads_all());
    filter.map(statement::placeholders).unwrap_or_default().iter().map(|name| values_of(caller, name)).collect()
}

/// Puts the caller's values in the place of attributes. They are values, and never SQL.
pub(super) fn bind(condition: Expr, caller: &Caller) -> Planned<Expr> {
    let compare = |expr: Expr| {
        let sides = match &expr {
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) => (&**left, &**right),
            Expr::InList(among) if !among.negated && among.list.len() == 1 => (&*among.expr, &among.list[0]),
            _ => return Ok(Transformed::no(expr)),
        };
        let ((own, Expr::Placeholder(attribute)) | (Expr::Placeholder(attribute), own)) = sides else {
            return Ok(Transformed::no(expr));
        };
        // `binding` knows no other spelling.
        if !attribute.id.starts_with('$') {
            return Ok(Transformed::no(expr));
        }
        let values: Vec<Expr> = values_of(caller, &attribute.id).iter().map(|value| text(value)).collect();
        Ok(Transformed::yes(match caller.reads_all() || values.is_empty() {
            true => lit(caller.reads_all()),
            false => cast(own.clone(), DataType::Utf8View).in_list(values, false),
        }))
    };
    let bound = condition.transform_up(compare).data()?;
    if bound.exists(|expr| Ok(matches!(expr, Expr::Placeholder(_))))? {
        return datafusion::common::plan_err!("an attribute can only be compared, as in Customer = $partner");
    }
    Ok(bound)
}

impl Lens<'_> {
    pub(super) fn row_filter(&self) -> Fit<Expr> {
        let Some(sql) = &self.facet.rows else { return Ok(lit(true)) };
        if binding(self.facet, &self.context.caller).iter().any(Vec::is_empty) {
            return Ok(lit(false));
        }
        self.condition(sql, |name| self.sole_source(name))
    }

    pub(crate) fn rows(&self) -> &Expr {
        &self.rows
    }

    /// A plan for its rows that meet `condition`, with their stored columns. It keeps the files that it will read.
    pub(crate) fn scan(&self, condition: Expr) -> Planned<LogicalPlanBuilder> {
        let table = Arc::new(ActivityTable::new(self.table.clone()));
        let rows = LogicalPlanBuilder::scan(STORED_ROWS, provider_as_source(table), None)?;
        if !self.context.guards_rows || self.facet.rows.is_none() {
            return rows.filter(self.rows.clone().and(condition));
        }
        let shown = Barrier(rows.filter(self.rows.clone())?.build()?);
        LogicalPlanBuilder::scan(STORED_ROWS, provider_as_source(Arc::new(shown)), None)?.filter(condition)
    }

    pub(crate) fn window(&self) -> Result<Window> {
        let items = self.shown.iter().rev().filter_map(|field| match field.role {
            Role::Item(no) => Some((no, field.name.clone())),
            _ => None,
        });
        let test = self.facet.rows.as_ref().map(|_| Probe::new(self, Vec::new())).transpose().map_err(explain)?;
        Ok(Window {
            activity: self.activity.no,
            items: items.collect(),
            is_whole: self.facet.show.is_none(),
            rows: test.map(|test| Arc::new(test) as Arc<dyn RowTest>),
        })
    }
}

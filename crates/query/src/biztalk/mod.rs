//! Lets reports that were written for BizTalk's databases run: its tables' names, and the everyday parts of T-SQL.
//!
//! T-SQL's syntax and functions work in any query. Its meanings, where they differ from ours, hold only in one that
//! names one of BizTalk's tables.

mod aggregations;
mod conversions;
mod dates;
mod functions;
mod instances;
mod is_null;
mod meanings;
mod metadata;
mod names;
mod script;
mod selects;
mod syntax;
mod tracking;

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::datasource::ViewTable;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, ScalarUDF};
use milepost_model::names::fold_case;

pub(crate) use self::meanings::{take_meanings, with_meanings};
pub(crate) use self::names::{SCHEMA, Tables};
pub(crate) use self::script::{drop_surroundings, is_report};
pub(crate) use self::selects::unquote_aliases;
pub(crate) use self::syntax::translate;

pub(crate) fn functions() -> impl Iterator<Item = ScalarUDF> {
    dates::functions().into_iter().chain([is_null::function()])
}

/// A table whose name does not depend on the definitions.
type Fixed = (&'static str, fn(&crate::view::Context) -> Result<Shape>);

/// Some rows, and the columns to make of them, under their names as they are shown.
struct Shape {
    rows: LogicalPlanBuilder,
    columns: Vec<(String, Expr)>,
}

impl Shape {
    fn of<N: Into<String>>(rows: LogicalPlanBuilder, columns: impl IntoIterator<Item = (N, Expr)>) -> Self {
        let mut taken = foldhash::HashSet::default();
        // An item of ours may have the name of one of BAM's own columns, and a measure that of a level.
        let distinct = |(name, expr): (N, Expr)| {
            let mut name: String = name.into();
            while !taken.insert(fold_case(&name).into_owned()) {
                name.push('_');
            }
            (name, expr)
        };
        Self { rows, columns: columns.into_iter().map(distinct).collect() }
    }

    fn into_table(self) -> Result<Arc<dyn TableProvider>> {
        let columns = self.columns.into_iter().map(|(name, expr)| expr.alias(fold_case(&name)));
        Ok(Arc::new(ViewTable::new(self.rows.project(columns)?.build()?, None)))
    }
}

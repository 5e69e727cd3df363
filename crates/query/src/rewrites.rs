//! Rewrites the expressions for which DataFusion silently gives a wrong result, or has no limit.

use std::sync::Arc;

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::DFSchema;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::functions::datetime::date_part;
use datafusion::functions::math::round;
use datafusion::functions::string::rtrim;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    Between, BinaryExpr, Expr, ExprSchemable, LogicalPlan, Operator, binary_expr, cast, lit,
};
use datafusion::optimizer::{Analyzer, AnalyzerRule};

use crate::checked::checked;

/// An expression's replacement, if it needs one.
type Rule = fn(&Expr, &DFSchema) -> Option<Expr>;

/// DataFusion's own rules settle types. Rules that change a type come before them, and those that need one after.
pub(crate) fn analyzer_rules() -> Vec<Arc<dyn AnalyzerRule + Send + Sync>> {
    let mut rules = Analyzer::new().rules;
    rules.insert(0, Arc::new(Rewrite(&[widen_sum, divide_as_floats, sign_ranks, intervals_as_durations])));
    rules.push(Arc::new(Rewrite(&[check_arithmetic, compare_lengths, trim_decimal_text, crate::growth::bound])));
    rules
}

#[derive(Debug)]
pub(crate) struct Rewrite(pub(crate) &'static [Rule]);

impl Rewrite {
    /// Other parts of the plan refer to an expression by its name, so the name stays.
    fn named(&self, expr: Expr, names: &NamePreserver, schema: &DFSchema) -> Result<Transformed<Expr>> {
        if matches!(expr, Expr::GroupingSet(_)) {
            return expr.map_children(|member| self.named(member, names, schema));
        }
        let name = names.save(&expr);
        let rewrite = |expr: Expr| {
            Ok(self.0.iter().find_map(|rule| rule(&expr, schema)).map_or(Transformed::no(expr), Transformed::yes))
        };
        Ok(expr.transform_up(rewrite)?.update_data(|expr| name.restore(expr)))
    }
}

impl AnalyzerRule for Rewrite {
    fn name(&self) -> &str {
        "milepost"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let mut any_changed = false;
        let rewrite = |plan: LogicalPlan| {
            let (schema, names) = (merge_schema(&plan.inputs()), NamePreserver::new(&plan));
            let rewritten = plan.map_expressions(|expr| self.named(expr, &names, &schema))?;
            any_changed |= rewritten.transformed;
            if any_changed { rewritten.map_data(LogicalPlan::recompute_schema) } else { Ok(rewritten) }
        };
        plan.transform_up_with_subqueries(rewrite).data()
    }
}

fn is_integer(expr: &Expr, schema: &DFSchema) -> bool {
    expr.get_type(schema).is_ok_and(|data_type| data_type == DataType::Int64)
}

/// Replaces those of an expression's operands for which `replace` gives something. `None` if there are none.
pub(crate) fn with_operands(
    expr: &Expr,
    schema: &DFSchema,
    replace: impl Fn(&Expr, DataType) -> Option<Expr>,
) -> Option<Expr> {
    let replaced = expr.clone().map_children(|operand| {
        let replacement = operand.get_type(schema).ok().and_then(|data_type| replace(&operand, data_type));
        Ok(replacement.map_or(Transformed::no(operand), Transformed::yes))
    });
    replaced.ok().filter(|replaced| replaced.transformed).map(|replaced| replaced.data)
}

/// A quotient of decimals would be cut after four more places, which makes 1 / 86400.0 zero.
fn divide_as_floats(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Divide, right }) = expr else { return None };
    let types = [left.get_type(schema).ok()?, right.get_type(schema).ok()?];
    let has_decimal = types.iter().any(DataType::is_decimal);
    let as_float = |operand: &Expr| cast(operand.clone(), DataType::Float64);
    (has_decimal && types.iter().all(DataType::is_numeric))
        .then(|| checked(Operator::Divide, as_float(left), as_float(right)))
}

/// Ranks have no sign, so the difference of two would wrap around.
fn sign_ranks(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    matches!(expr, Expr::BinaryExpr(BinaryExpr { op, .. }) if op.is_numerical_operators()).then_some(())?;
    with_operands(expr, schema, |operand, data_type| {
        (data_type == DataType::UInt64).then(|| cast(operand.clone(), DataType::Int64))
    })
}

fn seconds(interval: &Expr) -> Expr {
    date_part().call(vec![lit("epoch"), interval.clone()])
}

/// Where the two meet, a duration would become an interval with no days, and 29 hours less than a day.
fn intervals_as_durations(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let mut duration = None;
    let look = |operand: &Expr| {
        duration = duration
            .take()
            .or(operand.get_type(schema).ok().filter(|data_type| matches!(data_type, DataType::Duration(_))));
        Ok(TreeNodeRecursion::Continue)
    };
    expr.apply_children(look).ok()?;
    let duration = duration?;
    with_operands(expr, schema, |operand, data_type| {
        matches!(data_type, DataType::Interval(_)).then(|| {
            let micros = cast(round().call(vec![seconds(operand) * lit(1e6)]), DataType::Int64);
            cast(cast(micros, DataType::Duration(TimeUnit::Microsecond)), duration.clone())
        })
    })
}

/// A column's decimals are padded to at least six places, and results show them without.
fn trim_decimal_text(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let Expr::Cast(conversion) = expr else { return None };
    let text_type = expr.get_type(schema).ok().filter(DataType::is_string)?;
    let trim =
        |text: Expr, end: &str| cast(rtrim().call(vec![text, cast(lit(end), text_type.clone())]), text_type.clone());
    matches!(conversion.expr.get_type(schema), Ok(DataType::Decimal128(_, 6..) | DataType::Decimal256(_, 6..)))
        .then(|| trim(trim(expr.clone(), "0"), "."))
}

/// A sum of integers would wrap around, so it is taken as a decimal, as in PostgreSQL. A decimal with many places
/// leaves too few digits for a sum, and gets twice the width.
fn widen_sum(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let mut widened = matches!(expr, Expr::AggregateFunction(_) | Expr::WindowFunction(_)).then(|| expr.clone())?;
    let summed = match &mut widened {
        Expr::AggregateFunction(call) if call.func.name() == "sum" => call.params.args.first_mut(),
        Expr::WindowFunction(call) if call.fun.name() == "sum" => call.params.args.first_mut(),
        _ => None,
    }?;
    let wider = match summed.get_type(schema).ok()? {
        DataType::Int64 => DataType::Decimal128(20, 0),
        DataType::Decimal128(38, places @ 10..) => DataType::Decimal256(50, places),
        _ => return None,
    };
    *summed = cast(std::mem::take(summed), wider);
    Some(widened)
}

/// Integer `+`, `-` and `*` would wrap around, so they fail instead.
fn check_arithmetic(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Plus | Operator::Minus | Operator::Multiply), right }) =
        expr
    else {
        return None;
    };
    (is_integer(right, schema) && is_integer(left, schema)).then(|| checked(*op, *left.clone(), *right.clone()))
}

/// Intervals would be compared field by field, which makes 60 days less than a month. Their seconds are compared.
fn compare_lengths(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let is_interval = |expr: &Expr| matches!(expr.get_type(schema), Ok(DataType::Interval(_)));
    match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right })
            if op.swap().is_some() && op.negate().is_some() && is_interval(right) =>
        {
            Some(binary_expr(seconds(left), *op, seconds(right)))
        }
        Expr::Between(Between { expr, negated, low, high }) if is_interval(low) => {
            let [expr, low, high] = [expr, low, high].map(|length| Box::new(seconds(length)));
            Some(Expr::Between(Between::new(expr, *negated, low, high)))
        }
        _ => None,
    }
}

//! What operators mean in SQL Server with BAM's usual collation, where that differs from DataFusion.

use std::sync::Arc;

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::DFSchema;
use datafusion::common::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::functions::datetime::expr_fn::to_char;
use datafusion::functions::math::expr_fn::round;
use datafusion::functions::regex::expr_fn::regexp_replace;
use datafusion::functions::string::expr_fn::{lower, rtrim};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::logical_expr::{
    Between, BinaryExpr, Expr, ExprSchemable, LogicalPlan, Operator, binary_expr, cast, lit,
};
use datafusion::optimizer::AnalyzerRule;
use datafusion::sql::sqlparser::ast::BinaryOperator;
use milepost_model::time::DAY_MICROS;

use super::conversions::USUAL_STYLE;
use super::dates::{DAY_ZERO_MICROS, to_time};
use crate::rewrites::{Rewrite, with_operands};
use crate::table::STORED_ROWS;

/// For planning a report.
pub(crate) fn take_meanings(session: &mut SessionState) -> Result<()> {
    session.config_mut().options_mut().set("datafusion.sql_parser.default_null_ordering", "nulls_min")?;
    session.register_expr_planner(Arc::new(Sums))
}

pub(crate) fn with_meanings(plan: LogicalPlan) -> Result<LogicalPlan> {
    Rewrite(&[meaning]).analyze(plan, &ConfigOptions::default())
}

fn meaning(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    // The plan holds the tables' own expressions too, and a view's row filter must go on comparing exactly.
    if schema.iter().any(|(table, _)| table.is_some_and(|table| table.table() == STORED_ROWS)) {
        return None;
    }
    [compare_dates, compare_lengths, ignore_case, dates_as_days, as_text].iter().find_map(|rule| rule(expr, schema))
}

/// `+` joins texts, and a number beside a date counts days.
#[derive(Debug)]
struct Sums;

impl ExprPlanner for Sums {
    fn plan_binary_op(&self, sum: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        let op = match sum.op {
            BinaryOperator::Plus => Operator::Plus,
            BinaryOperator::Minus => Operator::Minus,
            _ => return Ok(PlannerResult::Original(sum)),
        };
        Ok(match (sum.left.get_type(schema), sum.right.get_type(schema)) {
            (Ok(left), Ok(right)) if left.is_string() && right.is_string() && op == Operator::Plus => {
                PlannerResult::Planned(binary_expr(sum.left, Operator::StringConcat, sum.right))
            }
            (Ok(DataType::Timestamp(..)), Ok(right)) if right.is_numeric() => {
                let micros = round(vec![cast(sum.right, DataType::Float64) * lit(DAY_MICROS as f64)]);
                let length = cast(cast(micros, DataType::Int64), DataType::Duration(TimeUnit::Microsecond));
                PlannerResult::Planned(binary_expr(sum.left, op, length))
            }
            _ => PlannerResult::Original(sum),
        })
    }
}

fn compared(expr: &Expr) -> Option<Vec<&Expr>> {
    match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.swap().and(op.negate()).is_some() => {
            Some(vec![left, right])
        }
        Expr::Between(Between { expr, low, high, .. }) => Some(vec![expr, low, high]),
        Expr::InList(among) => Some([&*among.expr].into_iter().chain(&among.list).collect()),
        _ => None,
    }
}

/// Text beside a date may be written like `20270104`.
fn compare_dates(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let is_date = |operand: &&Expr| matches!(operand.get_type(schema), Ok(DataType::Timestamp(..) | DataType::Date32));
    compared(expr)?.iter().any(is_date).then_some(())?;
    with_operands(expr, schema, |operand, kind| kind.is_string().then(|| to_time().call(vec![operand.clone()])))
}

/// The time between two dates compares with a number of days.
fn compare_lengths(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    compared(expr)?.iter().any(|operand| operand.get_type(schema).is_ok_and(|kind| kind.is_numeric())).then_some(())?;
    with_operands(expr, schema, |operand, kind| matches!(kind, DataType::Duration(_)).then(|| days(operand.clone())))
}

fn days(time: Expr) -> Expr {
    let micros = cast(to_time().call(vec![time]), DataType::Int64) - lit(DAY_ZERO_MICROS);
    cast(micros, DataType::Float64) / lit(DAY_MICROS as f64)
}

fn collated(text: Expr) -> Expr {
    lower(rtrim(vec![text]))
}

fn ignore_case(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let is_text = |operand: &&Expr| operand.get_type(schema).is_ok_and(|kind| kind.is_string());
    if let Expr::Case(case) = expr {
        let mut case = case.clone();
        case.expr = Some(collated(*case.expr.filter(|own| is_text(&&**own))?).into());
        case.when_then_expr
            .iter_mut()
            .filter(|it| is_text(&&*it.0))
            .for_each(|(when, _)| **when = collated(*when.clone()));
        return Some(Expr::Case(case));
    }
    // One ID is spelled alike in all tables, and a plain join lets a filter on it reach both sides.
    let is_id = |operand: &&Expr| matches!(operand, Expr::Column(column) if column.name == "activityid");
    // The planner joins a subquery only on plain columns of the outer one.
    compared(expr)
        .filter(|_| !expr.contains_outer())
        .filter(|operands| operands.iter().all(is_text) && !operands.iter().all(is_id))?;
    with_operands(expr, schema, |operand, _| Some(collated(operand.clone())))
}

/// As a number, a date counts days from 1900, and the time between two counts days.
fn dates_as_days(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let Expr::Cast(conversion) = expr else { return None };
    let target = expr.get_type(schema).ok().filter(|it| it.is_floating() || *it == DataType::Int32)?;
    matches!(conversion.expr.get_type(schema).ok()?, DataType::Timestamp(..) | DataType::Duration(_)).then_some(())?;
    let days = days(*conversion.expr.clone());
    Some(cast(if target.is_floating() { days } else { round(vec![days]) }, target))
}

/// A date is like `Jan  4 2027  9:30AM`, and a whole float has no `.0`.
fn as_text(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let Expr::Cast(conversion) = expr else { return None };
    let (own, target) = (*conversion.expr.clone(), expr.get_type(schema).ok().filter(DataType::is_string)?);
    let text = match own.get_type(schema).ok()? {
        DataType::Timestamp(..) => to_char(own, lit(USUAL_STYLE)),
        DataType::Float64 => regexp_replace(expr.clone(), lit(r"\.0$"), lit(""), None),
        _ => return None,
    };
    Some(cast(text, target))
}

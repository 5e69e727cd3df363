//! Rewrites the expressions for which DataFusion silently gives a wrong result, or has no limit.

use std::sync::Arc;

use arrow::compute::kernels::numeric;
use arrow::datatypes::DataType;
use datafusion::common::DFSchema;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::functions::datetime::date_part;
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::{
    Between, BinaryExpr, ColumnarValue, Expr, ExprSchemable, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, Volatility, binary_expr, cast, lit,
};
use datafusion::optimizer::analyzer::function_rewrite::ApplyFunctionRewrites;

/// An expression's replacement, if it needs one.
type Rule = fn(&Expr, &DFSchema) -> Option<Expr>;

#[derive(Debug)]
struct Rewrite(Rule);

impl FunctionRewrite for Rewrite {
    fn name(&self) -> &str {
        "milepost"
    }

    fn rewrite(&self, expr: Expr, schema: &DFSchema, _: &ConfigOptions) -> Result<Transformed<Expr>> {
        Ok(self.0(&expr, schema).map_or(Transformed::no(expr), Transformed::yes))
    }
}

pub(crate) fn install(session: &mut SessionState) -> Result<()> {
    // The first changes types, so it runs before they are settled. The others need them settled.
    session.register_function_rewrite(Arc::new(Rewrite(widen_sum)))?;
    let later = [check_arithmetic as Rule, compare_lengths, crate::growth::bound]
        .map(|rule| Arc::new(Rewrite(rule)) as Arc<dyn FunctionRewrite + Send + Sync>);
    session.add_analyzer_rule(Arc::new(ApplyFunctionRewrites::new(later.into())));
    Ok(())
}

fn is_integer(expr: &Expr, schema: &DFSchema) -> bool {
    expr.get_type(schema).is_ok_and(|data_type| data_type == DataType::Int64)
}

/// A sum of integers would wrap around, so it is taken as a decimal, as in PostgreSQL.
fn widen_sum(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let mut widened = matches!(expr, Expr::AggregateFunction(_) | Expr::WindowFunction(_)).then(|| expr.clone())?;
    let summed = match &mut widened {
        Expr::AggregateFunction(call) if call.func.name() == "sum" => call.params.args.first_mut(),
        Expr::WindowFunction(call) if call.fun.name() == "sum" => call.params.args.first_mut(),
        _ => None,
    };
    let summed = summed.filter(|summed| is_integer(summed, schema))?;
    *summed = cast(std::mem::take(summed), DataType::Decimal128(20, 0));
    Some(widened)
}

/// Integer `+`, `-` and `*` would wrap around, so they fail instead.
fn check_arithmetic(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Plus | Operator::Minus | Operator::Multiply), right }) =
        expr
    else {
        return None;
    };
    let checked = || ScalarUDF::from(Checked(*op, Signature::uniform(2, vec![DataType::Int64], Volatility::Immutable)));
    (is_integer(right, schema) && is_integer(left, schema)).then(|| checked().call(vec![*left.clone(), *right.clone()]))
}

/// Intervals would be compared field by field, which makes 29 hours less than a day. Their seconds are compared.
fn compare_lengths(expr: &Expr, schema: &DFSchema) -> Option<Expr> {
    let is_interval = |expr: &Expr| matches!(expr.get_type(schema), Ok(DataType::Interval(_)));
    let seconds = |length: &Expr| date_part().call(vec![lit("epoch"), length.clone()]);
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

#[derive(Debug, PartialEq, Eq, Hash)]
struct Checked(Operator, Signature);

impl ScalarUDFImpl for Checked {
    fn name(&self) -> &str {
        match self.0 {
            Operator::Plus => "checked_add",
            Operator::Minus => "checked_subtract",
            _ => "checked_multiply",
        }
    }

    fn signature(&self) -> &Signature {
        &self.1
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Int64)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let arrays = ColumnarValue::values_to_arrays(&call.args)?;
        let kernel = match self.0 {
            Operator::Plus => numeric::add,
            Operator::Minus => numeric::sub,
            _ => numeric::mul,
        };
        Ok(ColumnarValue::Array(kernel(&arrays[0], &arrays[1])?))
    }
}

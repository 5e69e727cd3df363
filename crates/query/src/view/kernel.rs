//! Functions of our own inside DataFusion's expressions, and which rows they make depend on the clock.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, TimestampMicrosecondType};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility, ident, lit,
};
use milepost_engine::rows::time_type;
use milepost_model::time::Time;

pub(crate) const CLOCK: &str = "_now";

type Run = dyn Fn(&[ColumnarValue]) -> Result<ColumnarValue> + Send + Sync;

/// Two with one name count as equal, so a name holds everything that the result depends on but the clock.
struct Kernel {
    name: String,
    returns: DataType,
    signature: Signature,
    /// If it reads the clock: how far back, and the rows for which that may come to matter.
    clock: Option<(i64, Expr)>,
    run: Box<Run>,
}

impl Kernel {
    fn function(name: String, returns: DataType, arity: usize, clock: Option<(i64, Expr)>, run: Box<Run>) -> ScalarUDF {
        let arguments = if arity == 0 { TypeSignature::Nullary } else { TypeSignature::Any(arity) };
        let signature = Signature::new(arguments, Volatility::Immutable);
        ScalarUDF::from(Self { name, returns, signature, clock, run })
    }
}

pub(crate) fn kernel(
    name: String,
    returns: DataType,
    args: Vec<Expr>,
    run: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Expr {
    function(&name, returns, args.len(), run).call(args)
}

/// It takes `arity` arguments of any types.
pub(crate) fn function(
    name: &str,
    returns: DataType,
    arity: usize,
    run: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> ScalarUDF {
    let run = move |args: &[ColumnarValue]| run(&ColumnarValue::values_to_arrays(args)?).map(ColumnarValue::Array);
    Kernel::function(name.into(), returns, arity, None, Box::new(run))
}

pub(crate) fn instant(time: Time) -> ScalarValue {
    ScalarValue::TimestampMicrosecond(Some(time.0), Some("UTC".into()))
}

/// The time `micros` before `now`. Rows other than the `unsettled` ones would give the same result a little later.
pub(crate) fn ago(now: Time, micros: i64, unsettled: Expr) -> Expr {
    let run = move |_: &[ColumnarValue]| Ok(ColumnarValue::Scalar(instant(Time(now.0.saturating_sub(micros)))));
    Kernel::function(format!("ago_{micros}"), time_type(), 0, Some((micros, unsettled)), Box::new(run)).call(Vec::new())
}

fn clock_of(expr: &Expr) -> Option<&(i64, Expr)> {
    let Expr::ScalarFunction(call) = expr else { return None };
    call.func.inner().downcast_ref::<Kernel>()?.clock.as_ref()
}

/// The same expression, taking the time from the column [`CLOCK`].
pub(crate) fn with_clock_column(expr: Expr) -> Result<Expr> {
    let replace = |expr: Expr| {
        let Some(&(micros, _)) = clock_of(&expr) else { return Ok(Transformed::no(expr)) };
        Ok(Transformed::yes(kernel(format!("before_{micros}"), time_type(), vec![ident(CLOCK)], move |times| {
            let times = times[0].as_primitive::<TimestampMicrosecondType>();
            let earlier = times.unary::<_, TimestampMicrosecondType>(|time| time.saturating_sub(micros));
            Ok(Arc::new(earlier.with_data_type(time_type())))
        })))
    };
    expr.transform_up(replace).data()
}

/// The rows for which these expressions may give another result a little later.
pub(crate) fn unsettled_rows<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Option<Expr> {
    let mut conditions = Vec::new();
    let mut look = |expr: &Expr| {
        if let Expr::ScalarFunction(call) = expr {
            let moves = call.func.signature().volatility != Volatility::Immutable;
            let own = clock_of(expr).map(|(_, unsettled)| unsettled.clone());
            conditions.extend(own.or(moves.then(|| lit(true))).filter(|new| !conditions.contains(new)));
        }
        Ok(TreeNodeRecursion::Continue)
    };
    exprs.into_iter().for_each(|expr| _ = expr.apply(&mut look));
    conditions.into_iter().reduce(Expr::or)
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        (self.run)(&call.args)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

//! Bounds the text that expressions build, which DataFusion's memory limit does not count.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::compute::cast;
use arrow::compute::kernels::length::length;
use arrow::datatypes::{DataType, FieldRef, Float64Type, Int64Type};
use datafusion::common::{DFSchema, internal_err, resources_err};
use datafusion::error::Result;
use datafusion::logical_expr::{
    BinaryExpr, ColumnarValue, Expr, Operator, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, Volatility,
};

/// For one expression over one batch of rows.
const MAX_BYTES: f64 = (128 << 20) as f64;
const GROWING: [&str; 7] = ["repeat", "lpad", "rpad", "replace", "regexp_replace", "concat", "concat_ws"];

pub(crate) fn bound(expr: &Expr, _: &DFSchema) -> Option<Expr> {
    let (function, args) = match expr {
        Expr::ScalarFunction(call) if GROWING.contains(&call.name()) => (Some(call.func.clone()), call.args.clone()),
        // This one is measured afterwards, when it can be at most twice the limit.
        Expr::BinaryExpr(BinaryExpr { op: Operator::StringConcat, .. }) => (None, vec![expr.clone()]),
        _ => return None,
    };
    // Unless it is volatile, a constant is built once and then copied to every row unchecked.
    let volatility = if expr.any_column_refs() { Volatility::Immutable } else { Volatility::Volatile };
    Some(ScalarUDF::from(Bounded { function, signature: Signature::variadic_any(volatility) }).call(args))
}

/// Calls `function` if its result will fit. With no function, passes on a value that fits.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Bounded {
    function: Option<Arc<ScalarUDF>>,
    signature: Signature,
}

impl ScalarUDFImpl for Bounded {
    fn name(&self) -> &str {
        "bounded"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("the field is asked for instead")
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs<'_>) -> Result<FieldRef> {
        match &self.function {
            Some(function) => function.return_field_from_args(args),
            None => Ok(args.arg_fields[0].clone()),
        }
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let sizes = call.args.iter().map(sizes).collect::<Result<Vec<_>>>()?;
        let size = |arg: usize, row: usize| sizes.get(arg).map_or(0.0, |sizes| sizes[row % sizes.len()]);
        let name = self.function.as_ref().map(|function| function.name());
        let most_bytes = |row: usize| match name {
            Some("repeat") => size(0, row) * size(1, row),
            Some("lpad" | "rpad") => size(1, row),
            Some("replace") => size(0, row) * (size(2, row) / size(1, row).max(1.0)).max(1.0),
            Some("regexp_replace") if sizes.len() > 3 => (size(0, row) + 1.0) * size(2, row).max(1.0),
            _ => (0..sizes.len()).map(|arg| size(arg, row)).sum(),
        };
        if (0..call.number_rows).map(most_bytes).sum::<f64>() > MAX_BYTES {
            return resources_err!("text grows too large");
        }
        // DataFusion panics on a negative length that comes from a column.
        if let (Some("lpad" | "rpad"), Some(ColumnarValue::Array(lengths))) = (name, call.args.get_mut(1))
            && let Some(signed) = lengths.as_primitive_opt::<Int64Type>()
        {
            *lengths = Arc::new(signed.unary::<_, Int64Type>(|length| length.max(0)));
        }
        match &self.function {
            Some(function) => function.invoke_with_args(call),
            None => Ok(call.args.swap_remove(0)),
        }
    }
}

/// A text's length or a number's value, for each row or once for all.
fn sizes(value: &ColumnarValue) -> Result<Vec<f64>> {
    let array = value.to_array(1)?;
    let numbers = if array.data_type().is_numeric() || array.data_type().is_null() { array } else { length(&array)? };
    Ok(cast(&numbers, &DataType::Float64)?
        .as_primitive::<Float64Type>()
        .iter()
        .map(|size| size.unwrap_or(0.0).max(0.0))
        .collect())
}

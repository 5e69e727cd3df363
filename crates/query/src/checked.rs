//! Arithmetic that fails where DataFusion's own would wrap around or give infinity.

use arrow::array::AsArray;
use arrow::compute::kernels::numeric;
use arrow::datatypes::{DataType, Float64Type};
use arrow::error::ArrowError;
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, Expr, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

/// `+`, `-` or `*` of two integers, or `/` of two floats.
pub(crate) fn checked(operator: Operator, left: Expr, right: Expr) -> Expr {
    let signature = Signature::uniform(2, vec![operand_type(operator)], Volatility::Immutable);
    ScalarUDF::from(Checked { operator, signature }).call(vec![left, right])
}

fn operand_type(operator: Operator) -> DataType {
    if operator == Operator::Divide { DataType::Float64 } else { DataType::Int64 }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Checked {
    operator: Operator,
    signature: Signature,
}

impl ScalarUDFImpl for Checked {
    fn name(&self) -> &str {
        match self.operator {
            Operator::Plus => "checked_add",
            Operator::Minus => "checked_subtract",
            Operator::Multiply => "checked_multiply",
            _ => "checked_divide",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(operand_type(self.operator))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let arrays = ColumnarValue::values_to_arrays(&call.args)?;
        let (left, right) = (&arrays[0], &arrays[1]);
        Ok(ColumnarValue::Array(match self.operator {
            Operator::Plus => numeric::add(left, right)?,
            Operator::Minus => numeric::sub(left, right)?,
            Operator::Multiply => numeric::mul(left, right)?,
            _ => {
                let divide =
                    |left: f64, right: f64| if right == 0.0 { Err(ArrowError::DivideByZero) } else { Ok(left / right) };
                let (left, right) = (left.as_primitive::<Float64Type>(), right.as_primitive::<Float64Type>());
                std::sync::Arc::new(arrow::compute::try_binary::<_, _, _, Float64Type>(left, right, divide)?)
            }
        }))
    }
}

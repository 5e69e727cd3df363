//! T-SQL's `ISNULL`. Unlike `coalesce`, it converts the substitute to the value's type.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::compute::is_null;
use arrow::compute::kernels::zip::zip;
use arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};

use super::dates::{converted, times};

#[derive(Debug, PartialEq, Eq, Hash)]
struct IsNull(Signature);

pub(super) fn function() -> ScalarUDF {
    IsNull(Signature::any(2, Volatility::Immutable)).into()
}

impl ScalarUDFImpl for IsNull {
    fn name(&self) -> &str {
        "isnull"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        Ok(types[usize::from(types[0].is_null())].clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let (arrays, own) = (ColumnarValue::values_to_arrays(&call.args)?, call.return_type());
        let is_empty = matches!(&call.args[1], ColumnarValue::Scalar(text) if text.try_as_str() == Some(Some("")));
        let substitute: ArrayRef = match own {
            DataType::Timestamp(..) => Arc::new(times(&arrays[1])?),
            _ if is_empty && own.is_numeric() => Arc::new(Int64Array::from_value(0, arrays[1].len())),
            _ => arrays[1].clone(),
        };
        let (values, substitute) = (converted(&arrays[0], own)?, converted(&substitute, own)?);
        Ok(ColumnarValue::Array(zip(&is_null(&values)?, &substitute, &values)?))
    }
}

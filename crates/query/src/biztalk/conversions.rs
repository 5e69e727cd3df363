//! Rewrites T-SQL's `CAST` and `CONVERT`.

use datafusion::sql::sqlparser::ast::{CastKind, CharacterLength, DataType, ExactNumberInfo, Expr, Value};

use super::dates::{READ_TIME, TO_TIME};
use super::functions::{call, cast, text};

pub(super) const USUAL_STYLE: &str = "%b %e %Y %l:%M%p";
/// Those of `CONVERT` that reports use, each with its format for `to_char`.
const STYLES: [(&str, &str); 16] = [
    ("0 100", USUAL_STYLE),
    ("106", "%d %b %Y"),
    ("107", "%b %d, %Y"),
    ("101", "%m/%d/%Y"),
    ("102", "%Y.%m.%d"),
    ("103", "%d/%m/%Y"),
    ("104", "%d.%m.%Y"),
    ("105", "%d-%m-%Y"),
    ("8 24 108", "%H:%M:%S"),
    ("110", "%m-%d-%Y"),
    ("111", "%Y/%m/%d"),
    ("112", "%Y%m%d"),
    ("23", "%Y-%m-%d"),
    ("20 120", "%Y-%m-%d %H:%M:%S"),
    ("21 25 121", "%Y-%m-%d %H:%M:%S%.3f"),
    ("126 127", "%Y-%m-%dT%H:%M:%S%.3f"),
];

/// With the meanings that T-SQL gives its types.
pub(super) fn conversion(
    value: Expr,
    data_type: DataType,
    kind: CastKind,
    style: Option<&Expr>,
) -> Result<Expr, String> {
    let format = style.map(|style| {
        let found = STYLES.iter().find(|(numbers, _)| numbers.split(' ').any(|own| own == style.to_string()));
        found
            .map(|it| text(it.1))
            .ok_or_else(|| format!("the style {style} of CONVERT is not supported; use 120, or to_char"))
    });
    let name = data_type.to_string().to_lowercase();
    let is_time = name.starts_with("datetime") || name == "smalldatetime";
    let read = |value, format: Option<Expr>| match format {
        Some(format) => call(READ_TIME, [format, value]),
        None => call(TO_TIME, [value]),
    };
    Ok(match (data_type, format.transpose()?) {
        (_, format) if is_time => read(value, format),
        (DataType::Date, format) => cast(read(value, format), DataType::Date, kind),
        (DataType::Varchar(length) | DataType::Nvarchar(length) | DataType::Char(length), format) => {
            let whole = match format {
                Some(format) => call("to_char", [call(TO_TIME, [value]), format]),
                None => cast(value, DataType::Text, kind),
            };
            match length {
                Some(CharacterLength::IntegerLength { length, .. }) => {
                    call("left", [whole, Expr::value(Value::Number(length.to_string(), false))])
                }
                _ => whole,
            }
        }
        (DataType::Decimal(ExactNumberInfo::None) | DataType::Numeric(ExactNumberInfo::None), _) => {
            cast(value, DataType::Decimal(ExactNumberInfo::PrecisionAndScale(18, 0)), kind)
        }
        (DataType::Float(_), _) => cast(value, DataType::Double(ExactNumberInfo::None), kind),
        (DataType::Bit(_), _) => cast(cast(value, DataType::Boolean, kind.clone()), DataType::Int(None), kind),
        (other, _) => cast(value, other, kind),
    })
}

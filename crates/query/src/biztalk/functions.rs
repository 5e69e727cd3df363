//! Rewrites calls of T-SQL's functions, and its conversions, as DataFusion's.

use datafusion::sql::sqlparser::ast::helpers::attached_token::AttachedToken;
use datafusion::sql::sqlparser::ast::{
    CaseWhen, CastKind, CharacterLength, DataType, ExactNumberInfo, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArgumentList, FunctionArguments, Ident, ObjectName, Value,
};

use super::dates::{TO_TIME, Unit};

/// Those of `CONVERT` that reports use, each with its format for `to_char`.
const STYLES: [(&str, &str); 13] = [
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

pub(super) fn text(text: &str) -> Expr {
    Expr::value(Value::SingleQuotedString(text.into()))
}

fn call(name: &str, args: impl IntoIterator<Item = Expr>) -> Expr {
    let args = args.into_iter().map(|arg| FunctionArg::Unnamed(FunctionArgExpr::Expr(arg))).collect();
    Expr::Function(Function {
        name: ObjectName::from(vec![Ident::new(name)]),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(FunctionArgumentList { duplicate_treatment: None, args, clauses: Vec::new() }),
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    })
}

fn cast(expr: Expr, data_type: DataType, kind: CastKind) -> Expr {
    Expr::Cast { kind, expr: expr.into(), data_type, format: None }
}

fn unit(arg: &Expr) -> Result<Expr, String> {
    let name = match arg {
        Expr::Identifier(name) => name.value.clone(),
        other => other.to_string().trim_matches('\'').into(),
    };
    Unit::named(&name).map(|_| text(&name)).map_err(|error| error.message().into())
}

/// Its words are folded. `None` leaves it as it is.
pub(super) fn rewrite_call(function: &mut Function) -> Result<Option<Expr>, String> {
    let name = function.name.to_string();
    if let Some((_, own)) = [("count_big", "count"), ("stdev", "stddev")].into_iter().find(|it| it.0 == name) {
        function.name = ObjectName::from(vec![Ident::new(own)]);
    }
    let FunctionArguments::List(list) = &mut function.args else { return Ok(None) };
    let plain = list
        .args
        .iter_mut()
        .map(|arg| if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = arg { Some(expr) } else { None });
    let Some(mut args) = plain.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let take = |arg: &mut Expr| std::mem::replace(arg, Expr::value(Value::Null));
    Ok(Some(match (&*name, &mut args[..]) {
        ("getutcdate" | "sysutcdatetime" | "getdate" | "sysdatetime", []) => call(TO_TIME, [call("now", [])]),
        ("dateadd", [part, count, time]) => call("dateadd", [unit(part)?, take(count), take(time)]),
        ("datediff" | "datediff_big", [part, from, to]) => call("datediff", [unit(part)?, take(from), take(to)]),
        // With its unit in quotes, it is DataFusion's own.
        ("datepart", [part @ Expr::Identifier(_), time]) => call("part_of_date", [unit(part)?, take(time)]),
        ("year" | "month" | "day", [time]) => call("part_of_date", [text(&name), take(time)]),
        ("len", [value]) => {
            call("character_length", [call("rtrim", [cast(take(value), DataType::Text, CastKind::Cast)])])
        }
        ("charindex", [part, whole]) => call("strpos", [call("lower", [take(whole)]), call("lower", [take(part)])]),
        ("iif", [condition, then, otherwise]) => Expr::Case {
            case_token: AttachedToken::empty(),
            end_token: AttachedToken::empty(),
            operand: None,
            conditions: vec![CaseWhen { condition: take(condition), result: take(then) }],
            else_result: Some(take(otherwise).into()),
        },
        _ => return Ok(None),
    }))
}

/// `CAST` and `CONVERT`, with the meanings that T-SQL gives its types.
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
    let is_time = matches!(&*data_type.to_string().to_lowercase(), "smalldatetime" | "datetimeoffset")
        || data_type.to_string().to_lowercase().starts_with("datetime");
    let read = |value: Expr, format: Option<Expr>| match (format, &value) {
        (Some(format), Expr::Value(_)) => call("to_timestamp", [value, format]),
        _ => value,
    };
    Ok(match (data_type, format.transpose()?) {
        (_, format) if is_time => call(TO_TIME, [read(value, format)]),
        (DataType::Date, format) => cast(call(TO_TIME, [read(value, format)]), DataType::Date, kind),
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
        (DataType::Float(_), _) => cast(value, DataType::Double(ExactNumberInfo::None), kind),
        (DataType::Bit(_), _) => cast(cast(value, DataType::Boolean, kind.clone()), DataType::Int(None), kind),
        (other, _) => cast(value, other, kind),
    })
}

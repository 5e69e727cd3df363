//! Rewrites calls of T-SQL's functions as DataFusion's.

use datafusion::sql::sqlparser::ast::helpers::attached_token::AttachedToken;
use datafusion::sql::sqlparser::ast::{
    CaseWhen, CastKind, DataType, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList,
    FunctionArguments, Ident, ObjectName, Value,
};

use super::dates::{TO_TIME, Unit};

pub(super) fn text(text: &str) -> Expr {
    Expr::value(Value::SingleQuotedString(text.into()))
}

pub(super) fn call(name: &str, args: impl IntoIterator<Item = Expr>) -> Expr {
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

pub(super) fn cast(expr: Expr, data_type: DataType, kind: CastKind) -> Expr {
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
pub(super) fn rewrite_call(function: &mut Function, is_report: bool) -> Result<Option<Expr>, String> {
    let name = function.name.to_string();
    if let Some((_, own)) =
        [("count_big", "count"), ("stdev", "stddev"), ("ceiling", "ceil")].into_iter().find(|it| it.0 == name)
    {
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
        ("datename", [part, time]) => match Unit::named(unit(part)?.to_string().trim_matches('\'')) {
            Ok(own @ (Unit::Month | Unit::Weekday)) => {
                call("to_char", [call(TO_TIME, [take(time)]), text(if own == Unit::Month { "%B" } else { "%A" })])
            }
            _ => cast(call("part_of_date", [unit(part)?, take(time)]), DataType::Text, CastKind::Cast),
        },
        ("log", [number]) if is_report => call("ln", [take(number)]),
        ("log", [number, base]) if is_report => call("log", [take(base), take(number)]),
        // Text at the end may stand for a date or a number.
        ("coalesce", [others @ .., last @ Expr::Value(_)])
            if is_report && !others.is_empty() && last.to_string().starts_with('\'') =>
        {
            call("isnull", [call("coalesce", others.iter_mut().map(|other| take(other))), take(last)])
        }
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

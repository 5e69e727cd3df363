//! Turns T-SQL's syntax into DataFusion's.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, CastKind, Expr, Ident, ObjectName, ObjectNamePart, Query, Select, Statement, UnaryOperator, Value,
    VisitMut, VisitorMut,
};
use itertools::Itertools;
use milepost_model::definitions::Definitions;

use super::conversions::conversion;
use super::functions::{rewrite_call, text};
use super::script::is_table;
use super::{SCHEMA, selects};

/// Its words are folded.
pub(crate) fn translate(statement: &mut Statement, definitions: &Definitions, is_report: bool) -> Result<(), String> {
    statement.visit(&mut Translator { definitions, is_report }).break_value().map_or(Ok(()), Err)
}

struct Translator<'a> {
    definitions: &'a Definitions,
    is_report: bool,
}

fn flow(outcome: Result<(), String>) -> ControlFlow<String> {
    outcome.err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
}

/// T-SQL's patterns have sets in brackets, and no escape unless they name one.
fn pattern_as_regex(pattern: &str) -> String {
    let (mut regex, mut rest) = (String::from("(?s)^"), pattern);
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match (next, rest.split_once(']')) {
            ('%', _) => regex += ".*",
            ('_', _) => regex += ".",
            ('[', Some((set, after))) => {
                let (not, set) = set.strip_prefix('^').map_or(("", set), |set| ("^", set));
                (regex, rest) = (format!("{regex}[{not}{}]", set.split('-').map(regex::escape).join("-")), after);
            }
            _ => regex += &regex::escape(next.encode_utf8(&mut [0; 4])),
        }
    }
    regex + "$"
}

impl Translator<'_> {
    fn expr(&self, expr: &mut Expr) -> Result<(), String> {
        let taken = |inner: &mut Expr| std::mem::replace(inner, Expr::value(Value::Null));
        *expr = match expr {
            Expr::Value(given) => match &given.value {
                Value::NationalStringLiteral(own) => text(own),
                _ => return Ok(()),
            },
            Expr::Function(function) => match rewrite_call(function, self.is_report)? {
                Some(rewritten) => rewritten,
                None => return Ok(()),
            },
            _ if !self.is_report => return Ok(()),
            Expr::Identifier(name) if name.quote_style.is_none() => match &*name.value {
                "true" | "false" => Expr::value(Value::Boolean(name.value == "true")),
                variable if variable.starts_with('@') => {
                    return Err(format!("there are no variables; write the value of {variable}"));
                }
                _ => return Ok(()),
            },
            Expr::CompoundIdentifier(parts) if parts.len() == 4 && parts[1].value == SCHEMA => {
                Expr::CompoundIdentifier(parts.split_off(1))
            }
            Expr::Cast { kind, expr, data_type, .. } => conversion(taken(expr), data_type.clone(), kind.clone(), None)?,
            Expr::Convert { is_try, expr, data_type: Some(data_type), styles, .. } => conversion(
                taken(expr),
                data_type.clone(),
                if *is_try { CastKind::TryCast } else { CastKind::Cast },
                styles.first(),
            )?,
            Expr::Like { negated, any, expr, pattern, escape_char } => match (&**pattern, &*escape_char) {
                (Expr::Value(given), None) if given.to_string().contains(['[', '\\']) => {
                    let regex = text(&pattern_as_regex(&given.value.clone().into_string().unwrap_or_default()));
                    let matches = Expr::BinaryOp {
                        left: taken(expr).into(),
                        op: BinaryOperator::PGRegexIMatch,
                        right: regex.into(),
                    };
                    if *negated { Expr::UnaryOp { op: UnaryOperator::Not, expr: matches.into() } } else { matches }
                }
                _ => Expr::ILike {
                    negated: *negated,
                    any: *any,
                    expr: taken(expr).into(),
                    pattern: taken(pattern).into(),
                    escape_char: escape_char.take(),
                },
            },
            _ => return Ok(()),
        };
        Ok(())
    }
}

impl VisitorMut for Translator<'_> {
    type Break = String;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<String> {
        flow(selects::limit_rows(query))
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<String> {
        selects::group_by_sets(select);
        ControlFlow::Continue(())
    }

    /// BizTalk's databases are all one here. Hints such as NOLOCK need nothing: the planner passes over them.
    fn pre_visit_relation(&mut self, name: &mut ObjectName) -> ControlFlow<String> {
        let words = Vec::from_iter(name.0.iter().filter_map(|part| Some(&*part.as_ident()?.value)));
        if let [table] | [_, SCHEMA | "", table] = words[..]
            && is_table(table, self.definitions)
        {
            name.0 = [SCHEMA, table].map(|part| ObjectNamePart::Identifier(Ident::with_quote('"', part))).into();
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<String> {
        flow(self.expr(expr))
    }
}

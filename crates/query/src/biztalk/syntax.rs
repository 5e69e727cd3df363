//! Turns T-SQL's syntax into DataFusion's.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, CastKind, Expr, Ident, LimitClause, ObjectName, ObjectNamePart, Query, SetExpr, Statement, Top,
    TopQuantity, UnaryOperator, Value, VisitMut, VisitorMut,
};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Whitespace};
use itertools::Itertools;
use milepost_model::definitions::Definitions;

use super::SCHEMA;
use super::functions::{conversion, rewrite_call, text};

/// Settings that change nothing here.
const IDLE_LINES: [&str; 6] =
    ["use ", "set nocount ", "set transaction isolation ", "set ansi_", "set quoted_identifier on", "--"];

fn is_table(name: &str, definitions: &Definitions) -> bool {
    let has_prefix = |prefix: &str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    (has_prefix("bam_") || has_prefix("dtav_")) && definitions.named(name).is_err()
}

/// Whether it names one of BizTalk's tables.
pub(crate) fn is_report(tokens: &[TokenWithSpan], definitions: &Definitions) -> bool {
    let words = tokens.iter().map(|token| &token.token).filter(|token| !matches!(token, Token::Whitespace(_)));
    [&Token::EOF].into_iter().chain(words).tuple_windows().any(|three| match three {
        (_, Token::Word(schema), Token::Period) => schema.value.eq_ignore_ascii_case(SCHEMA),
        (Token::Period, Token::Period, Token::Word(name)) => is_table(&name.value, definitions),
        (_, Token::Word(before), Token::Word(name)) => {
            matches!(before.keyword, Keyword::FROM | Keyword::JOIN | Keyword::DESCRIBE)
                && is_table(&name.value, definitions)
        }
        _ => false,
    })
}

/// `(NOLOCK)` with no `WITH` before it would be read as a list of columns.
pub(crate) fn drop_bare_hints(tokens: &mut [TokenWithSpan]) {
    let is =
        |token: &Token, wanted: &str| matches!(token, Token::Word(word) if word.value.eq_ignore_ascii_case(wanted));
    let words = Vec::from_iter(tokens.iter().positions(|token| !matches!(token.token, Token::Whitespace(_))));
    for four in words.array_windows::<4>() {
        if let [before, Token::LParen, hint, Token::RParen] = four.map(|at| &tokens[at].token)
            && is(hint, "nolock")
            && !is(before, "with")
        {
            four[1..].iter().for_each(|at| tokens[*at].token = Token::Whitespace(Whitespace::Space));
        }
    }
}

/// Empties the lines that a script has before and after its query, so that errors still name the right line.
pub(crate) fn without_preamble(sql: &str) -> String {
    let is_go = |line: &&str| ["go", ""].iter().any(|idle| line.trim().eq_ignore_ascii_case(idle));
    let is_idle = |line: &&str| {
        let line = line.trim().to_ascii_lowercase();
        is_go(&&*line)
            || (IDLE_LINES.iter().any(|idle| line.starts_with(idle))
                && !line.contains("select")
                && !line.contains('\r'))
    };
    let lines = Vec::from_iter(sql.split('\n'));
    let first = lines.iter().take_while(|line| is_idle(line)).count();
    let end = lines.len() - lines[first..].iter().rev().take_while(|line| is_go(line)).count();
    "\n".repeat(first) + &lines[first..end].join("\n")
}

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

fn limit(top: Top) -> Result<Option<LimitClause>, String> {
    let count = top.quantity.map(|quantity| match quantity {
        TopQuantity::Expr(count) => count,
        TopQuantity::Constant(count) => Expr::value(Value::Number(count.to_string(), false)),
    });
    match count {
        Some(count) if top.percent && count.to_string() == "100" => Ok(None),
        _ if top.percent || top.with_ties => {
            Err("TOP takes a count of rows; for PERCENT or WITH TIES, filter on a rank".into())
        }
        limit => Ok(Some(LimitClause::LimitOffset { limit, offset: None, limit_by: Vec::new() })),
    }
}

/// Each side of a UNION has a TOP of its own.
fn enclose_tops(body: &mut SetExpr) {
    let SetExpr::SetOperation { left, right, .. } = body else { return };
    for side in [left, right] {
        enclose_tops(side);
        if matches!(&**side, SetExpr::Select(select) if select.top.is_some()) {
            let (with, order_by, limit_clause, fetch, locks, for_clause, settings, format_clause, pipe_operators) =
                Default::default();
            let body = side.clone();
            **side = SetExpr::Query(
                Query {
                    with,
                    body,
                    order_by,
                    limit_clause,
                    fetch,
                    locks,
                    for_clause,
                    settings,
                    format_clause,
                    pipe_operators,
                }
                .into(),
            );
        }
    }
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
            Expr::Function(function) => match rewrite_call(function)? {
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
        enclose_tops(&mut query.body);
        if let Some(LimitClause::LimitOffset { limit: limit @ None, .. }) = &mut query.limit_clause {
            *limit = query
                .fetch
                .take_if(|it| !it.percent && !it.with_ties && it.quantity.is_some())
                .and_then(|it| it.quantity);
        }
        let SetExpr::Select(select) = &mut *query.body else { return ControlFlow::Continue(()) };
        flow(match select.top.take() {
            Some(_) if query.limit_clause.is_some() => Err("a query has both TOP and LIMIT or OFFSET; keep one".into()),
            Some(top) => limit(top).map(|limit| query.limit_clause = limit),
            None => Ok(()),
        })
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

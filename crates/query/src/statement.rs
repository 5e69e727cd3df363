//! Reads users' SQL: one statement that only reads, with identifiers that ignore case even in quotes.
//!
//! Every word is folded before planning, and the result's columns get their spelling back afterwards.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Expr, Ident, OrderBy, OrderByKind, SelectItem, SetExpr, Statement, Visit, visit_expressions,
    visit_relations,
};
use datafusion::sql::sqlparser::dialect::{Dialect, GenericDialect, MsSqlDialect};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};
use foldhash::HashMap;
use milepost_engine::{Error, Result};
use milepost_model::definitions::Definitions;
use milepost_model::definitions::views::Facet;
use milepost_model::names::fold_case;

use crate::biztalk;

const MAX_BYTES: usize = 1 << 20;
/// Bounds how deep a statement's tree can be. Lists of values and columns do not count.
const MAX_OPERATORS: usize = 2000;
/// Planning a chain of arithmetic takes cubic time, and cannot be interrupted.
const MAX_CHAIN: usize = 100;

pub(crate) struct Parsed {
    pub(crate) statement: Statement,
    /// It names one of BizTalk's tables.
    pub(crate) is_report: bool,
    /// How to show a folded name.
    pub(crate) spellings: HashMap<String, String>,
}

fn invalid(error: impl ToString) -> Error {
    Error::Invalid(error.to_string())
}

fn tokenize(sql: &str) -> Result<Vec<TokenWithSpan>> {
    if sql.len() > MAX_BYTES {
        return Err(Error::TooLarge(format!("a query has at most {MAX_BYTES} bytes")));
    }
    let in_dialect = |dialect: &dyn Dialect| Tokenizer::new(dialect, sql).tokenize_with_location().map_err(invalid);
    // There are no arrays here, so brackets can only be T-SQL's quotes.
    let usual = in_dialect(&GenericDialect).ok().filter(|tokens| tokens.iter().all(|it| it.token != Token::LBracket));
    let tokens = usual.map_or_else(|| in_dialect(&MsSqlDialect {}), Ok)?;
    if tokens.iter().filter(|token| is_operator(&token.token)).count() > MAX_OPERATORS {
        return Err(invalid(format!(
            "a query has at most {MAX_OPERATORS} operators and keywords; use IN for long lists"
        )));
    }
    Ok(tokens)
}

/// Gives the spelling that each word had.
fn fold_words(tokens: &mut [TokenWithSpan]) -> HashMap<String, String> {
    let mut spellings = HashMap::default();
    for token in tokens {
        let Token::Word(word) = &mut token.token else { continue };
        let folded = fold_case(&word.value).into_owned();
        let typed = std::mem::replace(&mut word.value, folded.clone());
        if !folded.starts_with('_') {
            spellings.entry(folded).or_insert(typed);
        }
    }
    spellings
}

fn check_chains(tree: &impl Visit) -> Result<()> {
    let check =
        |expr: &Expr| if chain_length(expr) > MAX_CHAIN { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let too_long = || format!("an expression chains at most {MAX_CHAIN} operators; work out parts of it in a subquery");
    visit_expressions(tree, check).continue_value().ok_or_else(|| invalid(too_long()))
}

/// Each with its `$`.
pub(crate) fn placeholders(sql: &str) -> Vec<String> {
    let name = |token: TokenWithSpan| if let Token::Placeholder(name) = token.token { Some(name) } else { None };
    tokenize(sql).into_iter().flatten().filter_map(name).collect()
}

/// One expression, as after WHERE.
pub(crate) fn parse_condition(sql: &str) -> Result<Expr> {
    let mut tokens = tokenize(sql)?;
    fold_words(&mut tokens);
    let mut parser = Parser::new(&GenericDialect).with_tokens_with_locations(tokens);
    let condition =
        parser.parse_expr().and_then(|expr| parser.expect_token(&Token::EOF).map(|_| expr)).map_err(invalid)?;
    check_chains(&condition).map(|()| condition)
}

pub(crate) fn parse(sql: &str, definitions: &Definitions) -> Result<Parsed> {
    let mut tokens = tokenize(sql)?;
    biztalk::drop_surroundings(&mut tokens);
    let is_report = biztalk::is_report(&tokens, definitions);
    // A report may still use what only our own dialect has.
    let parse = |tokens: &[TokenWithSpan]| match is_report {
        true => one_statement(tokens, &MsSqlDialect {})
            .or_else(|error| one_statement(tokens, &GenericDialect).or(Err(error))),
        false => one_statement(tokens, &GenericDialect),
    };
    let mut as_typed = parse(&tokens)?;
    let mut spellings = fold_words(&mut tokens);
    let mut statement = parse(&tokens)?;
    check_chains(&statement)?;
    biztalk::unquote_aliases(&mut as_typed, is_report, str::to_owned);
    biztalk::unquote_aliases(&mut statement, is_report, |name| fold_case(name).into());
    _ = visit_relations(&statement, |table| {
        let mut parts = table.0.iter().rev().filter_map(|part| Some(&part.as_ident()?.value));
        let activity = parts.next().and_then(|name| definitions.named(name).ok());
        let facet = parts.next().and_then(|view| definitions.views.get(view)?.facets.get(&activity?.no));
        let items = activity.into_iter().flat_map(|activity| activity.items_in_use().map(|(_, item)| item.name()));
        // Of two that differ only in case, the later holds, as it does in the view.
        let dimensions = facet.into_iter().flat_map(|facet| facet.dimensions.iter().map(|(name, _)| name));
        let names = dimensions.chain(items).chain(facet.into_iter().flat_map(Facet::own_columns));
        spellings.extend(names.map(|name| (fold_case(name).into_owned(), name.to_owned())));
        ControlFlow::<()>::Continue(())
    });
    let aliases = name_results(select_items(&mut statement), select_items(&mut as_typed), &mut spellings);
    order_by_aliases(&mut statement, &aliases);
    biztalk::translate(&mut statement, definitions, is_report).map_err(invalid)?;
    Ok(Parsed { statement, is_report, spellings })
}

fn chain_length(expr: &Expr) -> usize {
    match expr {
        Expr::BinaryOp { op: BinaryOperator::And | BinaryOperator::Or, .. } => 0,
        Expr::BinaryOp { left, right, .. } => 1 + chain_length(left).max(chain_length(right)),
        Expr::Nested(inner) => chain_length(inner),
        _ => 0,
    }
}

fn is_operator(token: &Token) -> bool {
    match token {
        Token::Word(word) => !matches!(word.keyword, Keyword::NoKeyword | Keyword::AS),
        Token::Whitespace(_) | Token::Comma | Token::LParen | Token::RParen => false,
        Token::Number(..) | Token::SingleQuotedString(_) => false,
        _ => true,
    }
}

fn one_statement(tokens: &[TokenWithSpan], dialect: &dyn Dialect) -> Result<Statement> {
    let statements =
        Parser::new(dialect).with_tokens_with_locations(tokens.into()).parse_statements().map_err(invalid)?;
    if statements.iter().any(|statement| matches!(statement, Statement::Declare { .. })) {
        return Err(invalid("there are no variables; write their values into the query"));
    }
    let Ok([statement]) = <[Statement; 1]>::try_from(statements) else {
        return Err(invalid("send exactly one statement"));
    };
    let explained = if let Statement::Explain { statement, .. } = &statement { statement } else { &statement };
    match explained {
        Statement::Query(_)
        | Statement::ExplainTable { .. }
        | Statement::ShowTables { .. }
        | Statement::ShowColumns { .. } => Ok(statement),
        _ => Err(invalid(READ_ONLY)),
    }
}

pub(crate) const READ_ONLY: &str = "SQL is read-only: use SELECT, and change data by sending events";

/// The list that names the result's columns.
fn select_items(statement: &mut Statement) -> &mut [SelectItem] {
    let Statement::Query(query) = statement else { return &mut [] };
    let mut body = &mut *query.body;
    loop {
        body = match body {
            SetExpr::Select(select) => return &mut select.projection,
            SetExpr::Query(query) => &mut query.body,
            SetExpr::SetOperation { left, .. } => left,
            _ => return &mut [],
        };
    }
}

/// With DISTINCT, the planner no longer sees that a sort key is in the result once that has an alias.
fn order_by_aliases(statement: &mut Statement, aliases: &[(Expr, Ident)]) {
    let Statement::Query(query) = statement else { return };
    let Some(OrderBy { kind: OrderByKind::Expressions(keys), .. }) = &mut query.order_by else { return };
    for key in keys.iter_mut().filter(|key| !matches!(key.expr, Expr::Value(_) | Expr::Identifier(_))) {
        if let Some((_, alias)) = aliases.iter().find(|(expr, _)| *expr == key.expr) {
            key.expr = Expr::Identifier(alias.clone());
        }
    }
}

/// An expression with no alias is named by its own text. Gives every expression that then has an alias.
fn name_results(
    items: &mut [SelectItem],
    as_typed: &[SelectItem],
    spellings: &mut HashMap<String, String>,
) -> Vec<(Expr, Ident)> {
    for (position, (item, typed)) in items.iter_mut().zip(as_typed).enumerate() {
        match (&*item, typed) {
            (SelectItem::UnnamedExpr(Expr::Identifier(_) | Expr::CompoundIdentifier(_)), _) => {}
            (SelectItem::UnnamedExpr(expr), _) => {
                let alias = format!("#{position}");
                spellings.insert(alias.clone(), typed.to_string());
                *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias: Ident::with_quote('"', alias) };
            }
            (SelectItem::ExprWithAlias { alias, .. }, SelectItem::ExprWithAlias { alias: typed, .. }) => {
                spellings.insert(alias.value.clone(), typed.value.clone());
            }
            _ => {}
        }
    }
    let aliased = |item: &SelectItem| match item {
        SelectItem::ExprWithAlias { expr, alias } => Some((expr.clone(), alias.clone())),
        _ => None,
    };
    items.iter().filter_map(aliased).collect()
}

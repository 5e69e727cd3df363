//! Reads users' SQL: one statement that only reads, with identifiers that ignore case even in quotes.
//!
//! Every word is folded before planning, and the result's columns get their spelling back afterwards.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, SelectItem, SetExpr, Statement, Value,
    visit_expressions,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};
use foldhash::HashMap;
use milepost_engine::{Error, Result};
use milepost_model::definitions::Definitions;
use milepost_model::names::fold_case;

const MAX_BYTES: usize = 1 << 20;
/// Bounds how deep a statement's tree can be. Lists of values and columns do not count.
const MAX_OPERATORS: usize = 2000;
/// Text that functions make is not counted against the memory limit, so their growth is bounded here.
const MAX_TEXT_GROWTH: u64 = 10_000;

pub(crate) struct Parsed {
    pub(crate) statement: Statement,
    /// How to show a folded name.
    pub(crate) spellings: HashMap<String, String>,
}

fn invalid(error: impl ToString) -> Error {
    Error::Invalid(error.to_string())
}

pub(crate) fn parse(sql: &str, definitions: &Definitions) -> Result<Parsed> {
    if sql.len() > MAX_BYTES {
        return Err(Error::TooLarge(format!("a query has at most {MAX_BYTES} bytes")));
    }
    let mut tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location().map_err(invalid)?;
    if tokens.iter().filter(|token| is_operator(&token.token)).count() > MAX_OPERATORS {
        return Err(invalid(format!(
            "a query has at most {MAX_OPERATORS} operators and keywords; use IN for long lists"
        )));
    }
    let mut as_typed = one_statement(tokens.clone())?;
    let (mut spellings, mut items) = (HashMap::default(), HashMap::default());
    for token in &mut tokens {
        let Token::Word(word) = &mut token.token else { continue };
        let folded = fold_case(&word.value).into_owned();
        if !spellings.contains_key(&folded) {
            let named = definitions.in_use().filter(|activity| activity.label.answers_to(&folded));
            let names = named.flat_map(|activity| activity.items_in_use().map(|(_, item)| item.name()));
            items.extend(names.map(|name| (fold_case(name).into_owned(), name.to_owned())));
            spellings.insert(folded.clone(), if folded.starts_with('_') { folded.clone() } else { word.value.clone() });
        }
        word.value = folded;
    }
    spellings.extend(items);
    let mut statement = one_statement(tokens)?;
    check_text_growth(&statement)?;
    name_results(select_items(&mut statement), select_items(&mut as_typed), &mut spellings);
    Ok(Parsed { statement, spellings })
}

fn is_operator(token: &Token) -> bool {
    match token {
        Token::Word(word) => !matches!(word.keyword, Keyword::NoKeyword | Keyword::AS),
        Token::Whitespace(_) | Token::Comma | Token::LParen | Token::RParen => false,
        Token::Number(..) | Token::SingleQuotedString(_) => false,
        _ => true,
    }
}

fn one_statement(tokens: Vec<TokenWithSpan>) -> Result<Statement> {
    let statements =
        Parser::new(&GenericDialect).with_tokens_with_locations(tokens).parse_statements().map_err(invalid)?;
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

/// An expression with no alias is named by its own text.
fn name_results(items: &mut [SelectItem], as_typed: &[SelectItem], spellings: &mut HashMap<String, String>) {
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
}

fn check_text_growth(statement: &Statement) -> Result<()> {
    let mut growth: u64 = 1;
    let checked = visit_expressions(statement, |expr| {
        let Expr::Function(function) = expr else { return ControlFlow::Continue(()) };
        let literal = |position: usize| match &function.args {
            FunctionArguments::List(list) => match list.args.get(position)? {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Value(value))) => Some(&value.value),
                _ => None,
            },
            _ => None,
        };
        let count =
            if let Some(Value::Number(digits, _)) = literal(1) { digits.parse().unwrap_or(u64::MAX) } else { u64::MAX };
        let length = |position| {
            literal(position).and_then(|value| value.clone().into_string()).map_or(1, |text| text.len().max(1) as u64)
        };
        let (factor, padding) = match function.name.0.last().and_then(|part| part.as_ident()).map(|name| &*name.value) {
            Some("repeat") => (count, 0),
            Some("lpad" | "rpad") => (1, count),
            Some("replace" | "regexp_replace") => (length(2) / length(1), 0),
            _ => (1, 0),
        };
        growth = growth.saturating_mul(factor.max(1));
        if growth.max(padding) > MAX_TEXT_GROWTH {
            ControlFlow::Break(function.name.to_string())
        } else {
            ControlFlow::Continue(())
        }
    });
    checked.break_value().map_or(Ok(()), |name| {
        Err(invalid(format!(
            "{name} could pass the memory limit; give it a plain number, and grow text at most {MAX_TEXT_GROWTH} times"
        )))
    })
}

//! Rewrites T-SQL's own clauses of a SELECT.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, GroupByExpr, GroupByWithModifier, Ident,
    LimitClause, OrderBy, OrderByKind, Query, Select, SelectItem, SetExpr, Statement, Top, TopQuantity, Value,
    VisitMut, VisitorMut,
};

pub(super) fn limit_rows(query: &mut Query) -> Result<(), String> {
    enclose_tops(&mut query.body);
    if let Some(LimitClause::LimitOffset { limit: limit @ None, .. }) = &mut query.limit_clause {
        *limit =
            query.fetch.take_if(|it| !it.percent && !it.with_ties && it.quantity.is_some()).and_then(|it| it.quantity);
    }
    let SetExpr::Select(select) = &mut *query.body else { return Ok(()) };
    match select.top.take() {
        Some(_) if query.limit_clause.is_some() => Err("a query has both TOP and LIMIT or OFFSET; keep one".into()),
        Some(top) => limit(top).map(|limit| query.limit_clause = limit),
        None => Ok(()),
    }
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

/// The planner passes over `WITH ROLLUP`, and T-SQL's parser takes `ROLLUP(…)` for a function.
pub(super) fn group_by_sets(select: &mut Select) {
    let GroupByExpr::Expressions(keys, modifiers) = &mut select.group_by else { return };
    let sets = |keys: Vec<Expr>| {
        keys.into_iter().map(|key| if let Expr::Tuple(all) = key { all } else { vec![key] }).collect()
    };
    for key in keys.iter_mut() {
        let Expr::Function(call) = key else { continue };
        let FunctionArguments::List(list) = &call.args else { continue };
        let plain = |arg: &FunctionArg| {
            if let FunctionArg::Unnamed(FunctionArgExpr::Expr(it)) = arg { Some(it.clone()) } else { None }
        };
        match (&*call.name.to_string(), list.args.iter().map(plain).collect()) {
            ("rollup", Some(inner)) => *key = Expr::Rollup(sets(inner)),
            ("cube", Some(inner)) => *key = Expr::Cube(sets(inner)),
            _ => {}
        }
    }
    match modifiers[..] {
        [GroupByWithModifier::Rollup] => *keys = vec![Expr::Rollup(sets(std::mem::take(keys)))],
        [GroupByWithModifier::Cube] => *keys = vec![Expr::Cube(sets(std::mem::take(keys)))],
        _ => {}
    }
}

/// Makes names of the texts that stand for them, as in `Cost AS 'Total'` and `ORDER BY 'Total'`. `spell` may fold them.
pub(crate) fn unquote_aliases(statement: &mut Statement, is_report: bool, spell: fn(&str) -> String) {
    _ = statement.visit(&mut Aliases { is_report, spell });
}

struct Aliases {
    is_report: bool,
    spell: fn(&str) -> String,
}

impl Aliases {
    fn name(&self, expr: &Expr) -> Option<Ident> {
        let Expr::Value(given) = expr else { return None };
        let Value::SingleQuotedString(text) = &given.value else { return None };
        self.is_report.then(|| Ident::with_quote('"', (self.spell)(text)))
    }
}

impl VisitorMut for Aliases {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        if let Some(OrderBy { kind: OrderByKind::Expressions(keys), .. }) = &mut query.order_by {
            for key in keys {
                if let Some(name) = self.name(&key.expr) {
                    key.expr = Expr::Identifier(name);
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        for item in &mut select.projection {
            match item {
                SelectItem::ExprWithAlias { alias, .. } if alias.quote_style == Some('\'') => {
                    *alias = Ident::with_quote('"', (self.spell)(&alias.value));
                }
                SelectItem::UnnamedExpr(Expr::BinaryOp { left, op: BinaryOperator::Eq, right }) => {
                    if let Some(alias) = self.name(left) {
                        *item = SelectItem::ExprWithAlias { expr: *right.clone(), alias };
                    }
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }
}

//! Which instances a request is about, as one condition.

use arrow::datatypes::DataType;
use datafusion::logical_expr::{Expr, Like, lit};
use itertools::Itertools;
use milepost_api::{Filter, Members, Operator, Scalar, Scope};
use milepost_engine::rows::Part;
use milepost_model::correlation::Status;
use milepost_model::limits;
use milepost_model::names::quote;
use milepost_model::time::{Period, Time};

use super::field::text;
use super::kernel::{ago, instant};
use super::{Field, Fit, Lens, Role, has_status, is_text, stored};
use crate::statement;

const MAX_CLAUSES: usize = 1000;
const MAX_DEPTH: usize = 32;
/// Roll-ups with a sliding edge last this long. They leave out the rows that the edge passes meanwhile.
const EDGE_STEP_MICROS: i64 = 600_000_000;

/// Balanced, so that a long list makes no deep tree.
pub(crate) fn all_of(conditions: Vec<Expr>) -> Expr {
    conditions.into_iter().tree_reduce(Expr::and).unwrap_or(lit(true))
}

fn size(filter: &Filter, depth: usize) -> usize {
    let inner = filter.all.iter().chain(&filter.any).flatten().chain(filter.not.as_deref());
    // A condition in SQL can be as long as a statement, and is planned on its own.
    let own = filter.sql.as_ref().map_or(1, |_| MAX_CLAUSES / 20);
    if depth > MAX_DEPTH { MAX_CLAUSES + 1 } else { own + inner.map(|inner| size(inner, depth + 1)).sum::<usize>() }
}

fn list(value: &Scalar) -> Fit<Vec<Scalar>> {
    let values = value.list();
    if values.len() > limits::PAGE {
        return Err(format!("a list has at most {} values; ask in several requests", limits::PAGE));
    }
    values.iter().try_for_each(|value| single(value).map(drop)).map(|()| values)
}

fn single(value: &Scalar) -> Fit<String> {
    match value.json().starts_with(['[', '{']) {
        true => Err(format!("{} is not one value; give text, a number or a boolean", quote(value.json()))),
        false => Ok(value.text().into()),
    }
}

impl Lens<'_> {
    /// It does not include the view's own row filter.
    pub(crate) fn scope(&self, Scope { slices, filter, window, .. }: &Scope) -> Fit<Expr> {
        if slices.len() + filter.as_ref().map_or(0, |filter| size(filter, 1)) > MAX_CLAUSES {
            return Err(format!(
                "a filter has at most {MAX_CLAUSES} parts, nested {MAX_DEPTH} deep, and one in SQL counts as 50; use `in` for lists"
            ));
        }
        let recent = |window: &String| {
            let last_at = stored(Part::LastAt);
            let edge = self.edge(&last_at, Period::parse(window)?.micros);
            Ok::<_, String>(stored(Part::Status).not_eq(text(Status::Completed.name())).or(last_at.gt_eq(edge)))
        };
        let filter = filter.iter().map(|filter| self.filter(filter));
        Ok(all_of([self.members(slices)].into_iter().chain(filter).chain(window.iter().map(recent)).try_collect()?))
    }

    /// The instances that a pivot counts in the cell with these members.
    pub(crate) fn cell(&self, members: &Members) -> Fit<Expr> {
        Ok(self.members(members)?.and(!has_status(Status::Orphan)))
    }

    fn members(&self, members: &Members) -> Fit<Expr> {
        Ok(all_of(members.iter().map(|(level, members)| self.among(&self.level(level)?, members)).try_collect()?))
    }

    fn among(&self, field: &Field, members: &Scalar) -> Fit<Expr> {
        let (empty, given): (Vec<_>, Vec<_>) = list(members)?.into_iter().partition(Scalar::is_null);
        let values: Vec<Expr> = given.iter().map(|value| self.value(field, &value.text())).try_collect()?;
        let listed = (!values.is_empty()).then(|| field.expr.clone().in_list(values, false));
        let empty = (!empty.is_empty()).then(|| field.expr.clone().is_null());
        Ok(listed.into_iter().chain(empty).reduce(Expr::or).unwrap_or(lit(false)))
    }

    /// A misspelt member would otherwise look like one that has no instances.
    fn value(&self, field: &Field, given: &str) -> Fit<Expr> {
        match &field.role {
            Role::Listed(members) if !members.iter().any(|member| member == given) => {
                let hint = milepost_model::names::suggest(given, members.iter().map(String::as_str).unique());
                Err(format!("{} has no member {}; {hint}", field.name, quote(given)))
            }
            Role::Period(level) => level
                .read_member(given, &self.zone)
                .map(|it| text(&it))
                .map_err(|error| format!("{}: {error}", field.name)),
            _ => field.literal(given, &self.zone),
        }
    }

    /// The time `micros` before now, for comparing `time` with.
    fn edge(&self, time: &Expr, micros: i64) -> Expr {
        let now = self.context.now;
        let first = (now.0 - now.0.rem_euclid(EDGE_STEP_MICROS)).saturating_sub(micros);
        let [first, last] = [first, first + EDGE_STEP_MICROS].map(|edge| lit(instant(Time(edge))));
        ago(now, micros, time.clone().between(first, last))
    }

    fn filter(&self, filter: &Filter) -> Fit<Expr> {
        let each = |filters: &[Filter]| filters.iter().map(|filter| self.filter(filter)).collect::<Fit<Vec<_>>>();
        let Filter { all, any, not, sql, field, op, value } = filter;
        match (all, any, not, sql, field, op, value) {
            (Some(all), None, None, None, None, None, None) => Ok(all_of(each(all)?)),
            (None, Some(any), None, None, None, None, None) => {
                Ok(each(any)?.into_iter().tree_reduce(Expr::or).unwrap_or(lit(false)))
            }
            (None, None, Some(not), None, None, None, None) => Ok(self.filter(not)?.is_not_true()),
            (None, None, None, Some(sql), None, None, None) if !statement::placeholders(sql).is_empty() => {
                Err("only a view's row filter can name an attribute; write the value".into())
            }
            (None, None, None, Some(sql), None, None, None) => self.condition(sql, |name| self.field(name)),
            (None, None, None, None, Some(field), Some(op), Some(value)) if field == "_path" => {
                self.follows_path(*op, &list(value)?)
            }
            (None, None, None, None, Some(field), Some(op), value) => {
                self.clause(&self.column_or_level(field)?, *op, value.as_ref())
            }
            _ => Err("a filter is not of one kind; give it all, any, not, sql, or field and op".into()),
        }
    }

    fn clause(&self, field: &Field, op: Operator, value: Option<&Scalar>) -> Fit<Expr> {
        let own = field.expr.clone();
        let value = match (op, value) {
            (Operator::Empty, None) => return Ok(own.is_null()),
            (Operator::NotEmpty, None) => return Ok(own.is_not_null()),
            (Operator::Empty | Operator::NotEmpty, Some(_)) => {
                return Err(format!("{op} takes no value; leave it out"));
            }
            (_, None) => return Err(format!("{} {op} needs a value; give one, or use empty", field.name)),
            (Operator::In, Some(values)) => return self.among(field, values),
            (_, Some(value)) => single(value)?,
        };
        let like = |negated: bool, before: &str, after: &str| {
            field.must_be(is_text(field) || field.data_type == DataType::Int64, "text or a whole number")?;
            let escaped = value.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
            let (own, pattern) = (
                datafusion::logical_expr::cast(own.clone(), DataType::Utf8View),
                text(&format!("{before}{escaped}{after}")),
            );
            Ok(Expr::Like(Like::new(negated, own.into(), pattern.into(), None, true)))
        };
        let edge = || Ok::<_, String>(self.edge(&field.milestone()?.expr, Period::parse(&value)?.micros));
        let compare = |how: fn(Expr, Expr) -> Expr| {
            let rank = |expr: Expr| Field { expr: expr.clone(), ..field.clone() }.ranking().map_or(expr, |it| it.expr);
            Ok(how(rank(own.clone()), rank(self.value(field, &value)?)))
        };
        match op {
            Operator::Equal => Ok(own.eq(self.value(field, &value)?)),
            Operator::NotEqual => Ok(own.not_eq(self.value(field, &value)?)),
            Operator::Less => compare(Expr::lt),
            Operator::AtMost => compare(Expr::lt_eq),
            Operator::Greater => compare(Expr::gt),
            Operator::AtLeast => compare(Expr::gt_eq),
            Operator::Contains | Operator::NotContains => like(op == Operator::NotContains, "%", "%"),
            Operator::StartsWith => like(false, "", "%"),
            Operator::EndsWith => like(false, "%", ""),
            Operator::InLast => Ok(own.clone().gt_eq(edge()?).and(own.lt_eq(self.edge(&field.expr, 0)))),
            Operator::BeforeLast => Ok(own.lt(edge()?)),
            Operator::In | Operator::Empty | Operator::NotEmpty => unreachable!("handled above"),
        }
    }
}

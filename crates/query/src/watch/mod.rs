//! What an alert's rule means in rows: a condition on instances, or a total.

mod overdue;
mod trial;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type};
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::{Expr, Volatility};
use milepost_api::{AlertKind, AlertRule, Filter, Operator, Pivot, Scope};
use milepost_engine::{Caller, Error, Result, State};
use milepost_model::alerts::{self, Fault};
use milepost_model::correlation::Status;
use milepost_model::definitions::{Definitions, ItemNo};
use milepost_model::names::{fold_case, quote};
use milepost_model::time::{self, Time};

use crate::rollup::Rollups;
use crate::runner::{explain, on_large_stack};
use crate::view::{Context, Fit, Function, Lens, Role, binding, has_status, need_all};
use crate::{Probe, Queries, Subject, pivot};

/// A rule that fits the definitions and the rights of whoever it is judged for.
#[derive(Default)]
pub struct Watch {
    /// For the kinds that are about single instances.
    pub probe: Option<Probe>,
    /// The milestone that a deadline waits for.
    pub awaited: Option<ItemNo>,
}

pub(crate) fn subject_of(rule: &AlertRule) -> Subject {
    Subject { view: rule.view.clone(), activity: rule.activity.clone() }
}

/// The same for callers to whom a rule's view shows the same rows. `None` if it shows the caller none. It is stored.
pub fn audience(rule: &AlertRule, definitions: &Definitions, caller: &Caller) -> Option<u64> {
    let view = rule.view.as_deref()?;
    let (activity, _, facet) = subject_of(rule).resolve(definitions, caller).ok()?;
    let described = serde_json::to_vec(&(fold_case(view), activity.no, &facet.rows, binding(facet, caller))).ok()?;
    Some(xxhash_rust::xxh3::xxh3_64(&described))
}

fn clause(field: &str, op: Operator, value: String) -> Filter {
    Filter { field: Some(field.into()), op: Some(op), value: Some(value.into()), ..Filter::default() }
}

fn scope_of(rule: &AlertRule, more: impl IntoIterator<Item = Filter>) -> Scope {
    let when = rule.when.clone().map(|sql| Filter { sql: Some(sql), ..Filter::default() });
    let recent =
        rule.time.as_ref().zip(rule.window.clone()).map(|(time, window)| clause(time, Operator::InLast, window));
    let all = Some(when.into_iter().chain(rule.filter.clone()).chain(recent).chain(more).collect());
    let window = rule.window.clone().filter(|_| rule.time.is_none());
    Scope { slices: rule.slice.clone(), filter: Some(Filter { all, ..Filter::default() }), window, ..Scope::default() }
}

/// The instances that the rule is about. Orphans never are.
fn narrowed(lens: &Lens<'_>, rule: &AlertRule) -> Fit<Expr> {
    let condition = lens.scope(&scope_of(rule, None))?.and(!has_status(Status::Orphan));
    let moves = |expr: &Expr| {
        Ok(matches!(expr, Expr::ScalarFunction(it) if it.func.signature().volatility != Volatility::Immutable))
    };
    if [&condition, lens.rows()].into_iter().any(|expr| expr.exists(moves).unwrap_or(true)) {
        return Err("an alert cannot follow that function of the clock; write it with now()".into());
    }
    Ok(condition)
}

fn arrival(rule: &AlertRule) -> &str {
    rule.expect.as_ref().and_then(|expect| expect.milestone.as_deref()).unwrap_or("_first_at")
}

pub(crate) fn check<'a>(
    rule: &AlertRule,
    definitions: &Definitions,
    lens: impl FnOnce() -> Result<Lens<'a>>,
) -> std::result::Result<Watch, Fault> {
    alerts::check(rule, definitions)?;
    if rule.kind().is_about_server() {
        return Ok(Watch::default());
    }
    let at = |key: &'static str| move |error: String| (key, error);
    let lens = &lens().map_err(|error| ("", error.to_string()))?;
    let when = AlertRule { when: rule.when.clone(), ..AlertRule::default() };
    narrowed(lens, &when).map_err(at("when"))?;
    let (mut stages, mut awaited) = (vec![narrowed(lens, rule).map_err(at(""))?], None);
    if let Some(overdue) = &rule.overdue {
        let deadline = lens.deadline(overdue).map_err(at("overdue"))?;
        stages = deadline.stages(stages.remove(0));
        awaited =
            lens.field(&overdue.to).ok().and_then(|to| if let Role::Item(no) = to.role { Some(no) } else { None });
    }
    if let Some(name) = &rule.measure {
        let measure = lens.measures(std::slice::from_ref(name)).map_err(at("measure"))?.remove(0);
        if matches!(measure.function, Function::Min | Function::Max) && measure.field.is_some_and(|it| it.is_time()) {
            return Err(("measure", format!("{} is a time; name a measure that is a number", quote(name))));
        }
    }
    lens.field(arrival(rule)).and_then(|field| field.milestone()).map_err(at("expect"))?;
    let probe = matches!(rule.kind(), AlertKind::Match | AlertKind::Overdue).then(|| Probe::new(lens, stages));
    Ok(Watch { probe: probe.transpose().map_err(|error| ("", explain(error).to_string()))?, awaited })
}

/// Checks a rule for the context's caller.
fn watch(context: &Context, rule: &AlertRule) -> Result<Watch> {
    // First, so that a refusal stays one and names no hidden view.
    let lens =
        if rule.view.is_some() || rule.activity.is_some() { Some(context.lens(&subject_of(rule))?) } else { None };
    lens.as_ref().map_or_else(|| need_all(&context.caller), |_| Ok(()))?;
    let lens = || lens.ok_or_else(|| Error::internal("a rule on instances has no subject"));
    check(rule, context.state.definitions(), lens)
        .map_err(|(key, error)| Error::Invalid(if key.is_empty() { error } else { format!("{key}: {error}") }))
}

/// A rule's measure, or with `stretch` how many instances came in that. A sum of nothing is 0.
async fn total(
    context: &Context,
    rollups: &Rollups,
    rule: &AlertRule,
    stretch: Option<&Range<Time>>,
) -> Result<Option<f64>> {
    let lens = context.lens(&subject_of(rule))?;
    let bounds = stretch.map(|it| [(Operator::AtLeast, it.start), (Operator::AtMost, it.end)]).into_iter().flatten();
    let existed = context.looks_back.then(|| clause("_first_at", Operator::AtMost, context.now.to_string()));
    let scope = scope_of(rule, bounds.map(|(op, time)| clause(arrival(rule), op, time.to_string())).chain(existed));
    let measures = vec![rule.measure.clone().unwrap_or_else(|| "count()".into())];
    let is_sum = lens.measures(&measures).map_err(Error::Invalid)?[0].function == Function::Sum;
    let (rows, ..) = pivot::work_out(&lens, rollups, &Pivot { measures, scope, ..Pivot::default() }).await?;
    let value = cast(rows.column(0), &DataType::Float64).map_err(Error::internal)?;
    Ok(value.is_valid(0).then(|| value.as_primitive::<Float64Type>().value(0)).or(is_sum.then_some(0.0)))
}

impl Queries {
    fn context_for(&self, rule: &AlertRule, state: Arc<State>) -> Context {
        // Readers see what an alert finds, whoever made it.
        let zone = rule.zone.as_deref().and_then(|name| time::zone(name).ok());
        Context { zone, guards_rows: true, ..self.context(state) }
    }

    /// For rows that have the types of `state`. It neither reads nor waits for the store.
    pub fn watch(&self, rule: &AlertRule, state: Arc<State>) -> Result<Watch> {
        let context = self.context_for(rule, state);
        on_large_stack(|| watch(&context, rule))
    }

    /// As [`total`]. The caller's thread has a stack of [`STACK_BYTES`](crate::STACK_BYTES), and waits.
    pub fn total(
        &self,
        rule: &AlertRule,
        state: Arc<State>,
        now: Time,
        stretch: Option<&Range<Time>>,
    ) -> Result<Option<f64>> {
        let context = Context { now, ..self.context_for(rule, state) };
        let limited = async {
            tokio::time::timeout(self.runner.limits.time, total(&context, &self.alerts_rollups, rule, stretch)).await
        };
        self.runner
            .runtime()
            .block_on(limited)
            .map_err(|_| Error::Invalid("it takes longer than a query may".into()))?
    }

    /// The state, once every file of rows is known to be sound. The caller's thread waits.
    pub fn sound_state(&self) -> Result<Arc<State>> {
        self.runner.runtime().block_on(self.engine.sound_state())
    }
}

//! What a rule would have fired on. It works from today's rows, in which only milestones tell when they were set.

use datafusion::logical_expr::lit;
use milepost_api::{AlertKind, AlertRule, AlertTrial, AlertTried, Reading};
use milepost_engine::rows::Part;
use milepost_engine::{Error, Result};
use milepost_model::alerts::{Schedule, is_over_line, summary, watched};
use milepost_model::time::{DAY_MICROS, Time};

use super::overdue::{first_rows, named};
use super::{narrowed, subject_of, total, watch};
use crate::Queries;
use crate::rollup::Rollups;
use crate::view::{Context, instant, stored};

const MAX_DAYS: u32 = 92;
const LISTED: usize = 20;
/// Each reading of a measure scans the rows, and together they scan about this many.
const SCANNED_ROWS: u64 = 100_000_000;

impl Queries {
    pub async fn try_alert(&self, AlertTrial { rule, days }: AlertTrial) -> Result<AlertTried> {
        let days = Some(days.unwrap_or(30)).filter(|days| (1..=MAX_DAYS).contains(days));
        let days = days.ok_or_else(|| Error::Invalid(format!("a trial looks back 1 to {MAX_DAYS} days")))?;
        // Its channels need not be deployed yet.
        let rule = watched(&rule);
        let context = self.context_for(&rule, self.engine.sound_state().await?);
        let run = |_| async move {
            watch(&context, &rule)?;
            let from = Time(context.now.0 - i64::from(days) * DAY_MICROS);
            let (count, instances, readings, caveat) = Default::default();
            let (summary, to) = (summary(&rule), context.now.to_string());
            let mut tried = AlertTried { summary, from: from.to_string(), to, count, instances, readings, caveat };
            match rule.kind() {
                AlertKind::Match | AlertKind::Overdue => on_instances(&context, &rule, from, &mut tried).await?,
                AlertKind::Measure => on_measure(&context, &rule, days.into(), &mut tried).await?,
                AlertKind::Expect => on_days(&context, &rule, from, &mut tried).await?,
                kind => {
                    return Err(Error::Invalid(format!("no history is kept that a {kind} alert could be tried on")));
                }
            }
            tried.count += tried.readings.iter().filter(|reading| reading.fires).count() as u64;
            Ok(tried)
        };
        self.runner.run(run).await
    }
}

async fn on_instances(context: &Context, rule: &AlertRule, from: Time, tried: &mut AlertTried) -> Result<()> {
    let lens = context.lens(&subject_of(rule))?;
    let fired = || match &rule.overdue {
        Some(overdue) => Ok(lens.deadline(overdue)?.missed_since(from)),
        None => Ok::<_, String>(stored(Part::LastAt).gt_eq(lit(instant(from)))),
    };
    let condition = fired().and_then(|fired| Ok(fired.and(narrowed(&lens, rule)?))).map_err(Error::Invalid)?;
    let order = stored(Part::LastAt).sort(false, false);
    let (rows, count) = first_rows(&lens, &Rollups::default(), condition, order, LISTED, &[]).await?;
    (tried.instances, tried.count) = (named(&lens, &rows), count);
    let caveat = "These match now and had an event in that time. One that matched only for a while is not among them.";
    tried.caveat = rule.overdue.is_none().then(|| caveat.into());
    Ok(())
}

async fn on_measure(context: &Context, rule: &AlertRule, days: i64, tried: &mut AlertTried) -> Result<()> {
    let rows = context.state.instance_count(context.lens(&subject_of(rule))?.activity.no);
    let steps = ((SCANNED_ROWS / rows.max(1)) as i64).clamp(1, 4 * days);
    let (step_micros, mut was_over) = (days * DAY_MICROS / steps, false);
    for steps_back in (0..=steps).rev() {
        let then = Context { now: Time(context.now.0 - steps_back * step_micros), looks_back: true, ..context.clone() };
        let value = total(&then, &Rollups::default(), rule, None).await?;
        let is_over = value.is_some_and(|value| is_over_line(rule, value));
        tried.readings.push(Reading { at: then.now.to_string(), value, fires: is_over && !was_over });
        was_over = is_over;
    }
    let hours = step_micros / 3_600_000_000;
    tried.caveat =
        Some(format!("It was read every {hours} hours, with the milestones reached by then and today's other values."));
    Ok(())
}

async fn on_days(context: &Context, rule: &AlertRule, from: Time, tried: &mut AlertTried) -> Result<()> {
    let schedule = Schedule::of(rule, context.state.definitions()).map_err(Error::Invalid)?;
    let expected = rule.expect.as_ref().map_or(0, |expect| expect.at_least) as f64;
    for stretch in schedule.ending_between(from, context.now) {
        let value = total(context, &Rollups::default(), rule, Some(&stretch)).await?;
        tried.readings.push(Reading { at: stretch.end.to_string(), value, fires: value < Some(expected) });
    }
    tried.caveat = Some("Instances that were reported late count here by their own times.".into());
    Ok(())
}

//! A milestone that must follow another in time.

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::functions::core::expr_fn::least;
use datafusion::logical_expr::{Case, Expr, ident, lit, not};
use milepost_api::Overdue;
use milepost_engine::rows::Part;
use milepost_model::correlation::Status;
use milepost_model::names::quote;
use milepost_model::time::{Period, Time};

use super::filter::all_of;
use super::kernel::{CLOCK, ago, instant};
use super::{Fit, Lens, has_status, stored};

impl Lens<'_> {
    pub(crate) fn deadline(&self, rule: &Overdue) -> Fit<Deadline> {
        let milestone = |name: &String| Ok::<_, String>(self.field(name)?.milestone()?.expr.clone());
        let (from, ends) = (milestone(&rule.from)?, [&rule.to].into_iter().chain(&rule.unless).map(milestone));
        let (ends, calendar) = (ends.collect::<Fit<Vec<_>>>()?, rule.calendar.as_deref());
        if ends.contains(&from) {
            return Err(format!(
                "{} both starts and ends it, so nothing is ever overdue; name another",
                quote(&rule.from)
            ));
        }
        let allowed = match calendar {
            Some(name) => self.definitions.timetable(name)?.length(&rule.within)?,
            None => Period::parse(&rule.within)?.micros,
        };
        let waits = ends
            .iter()
            .map(|end| end.clone().is_null())
            .chain([has_status(Status::Active), from.clone().is_not_null()]);
        let pending = all_of(waits.collect());
        let waited = self.micros_between(vec![from.clone(), ident(CLOCK)], calendar)?;
        let [now, latest] = [0, allowed].map(|micros| ago(self.context.now, micros, pending.clone()));
        let has_passed = waited.gt_eq(lit(allowed));
        let (old_enough, worked) = (from.clone().lt_eq(latest), calendar.map(|_| at_time(&has_passed, &now)));
        Ok(Deadline { from, pending, old_enough, worked, ends, now, has_passed })
    }
}

pub(crate) struct Deadline {
    pub(crate) from: Expr,
    /// The instance is waiting for its milestone.
    pending: Expr,
    /// The time is up by the clock, which no working time outruns. A plain comparison spares reading most files.
    old_enough: Expr,
    /// It is up by the calendar, if there is one.
    worked: Option<Expr>,
    ends: Vec<Expr>,
    now: Expr,
    /// With [`CLOCK`] in the place of the time.
    has_passed: Expr,
}

fn at_time(condition: &Expr, time: &Expr) -> Expr {
    let replace = |expr| Ok(if expr == ident(CLOCK) { Transformed::yes(time.clone()) } else { Transformed::no(expr) });
    condition.clone().transform_up(replace).data().expect("replacing cannot fail")
}

impl Deadline {
    /// What holds for those of `among` that are overdue now, the cheapest first.
    pub(crate) fn stages(self, among: Expr) -> Vec<Expr> {
        [self.old_enough, self.pending.and(among)].into_iter().chain(self.worked).collect()
    }

    /// It passed after `time` while the instance was still waiting, whatever came since.
    pub(crate) fn missed_since(&self, time: Time) -> Expr {
        let completed = Expr::Case(Case::new(
            None,
            vec![(has_status(Status::Completed).into(), stored(Part::LastAt).into())],
            None,
        ));
        let end = least([self.ends.clone(), vec![completed, self.now.clone()]].concat());
        at_time(&self.has_passed, &end).and(not(at_time(&self.has_passed, &lit(instant(time)))))
    }
}

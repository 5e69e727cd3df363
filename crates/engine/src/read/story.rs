//! One instance with its events, and where it stands.

use std::borrow::Cow;
use std::sync::Arc;

use milepost_api as api;
use milepost_model::correlation::{Conflict, Correlation, Group, Instance, Run, Status};
use milepost_model::definitions::{Activity, ItemNo};
use milepost_model::event::Event;
use milepost_model::names::quote;
use milepost_model::time::Time;
use milepost_model::tracking;
use milepost_model::value::Value;

use super::screen::Mask;
use crate::watch::IdRun;
use crate::{rows, wire};

/// Words name this many IDs, and count the rest.
const LISTED: usize = 20;
/// One token that every sender names makes a conflict for each of them.
const LISTED_CONFLICTS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Story<'a> {
    pub(crate) activity: &'a Activity,
    pub(super) group: &'a Group<'a>,
    pub(crate) correlation: &'a Correlation,
    pub(crate) instance: &'a Instance,
    pub(super) archived: bool,
    /// Behind a screen. `activity` is then the mask's.
    pub(super) mask: Option<&'a Mask>,
}

impl<'a> Story<'a> {
    pub(crate) fn id(&self) -> &'a str {
        self.run_id(self.instance.root)
    }

    /// Tells instances apart, since no two events share an arrival time.
    pub(crate) fn identity(&self) -> Time {
        self.group.events[self.instance.events[0]].arrival
    }

    fn run_id(&self, run: usize) -> &'a str {
        self.correlation.run(run).id(self.group)
    }

    /// With their IDs, the root first.
    pub(crate) fn runs(&self) -> impl Iterator<Item = (&'a str, &'a Run)> {
        self.instance.runs.iter().map(|run| (self.run_id(*run), self.correlation.run(*run)))
    }

    pub(crate) fn id_runs(&self) -> Vec<IdRun> {
        let ignores_case = self.activity.ids_ignore_case;
        self.runs().map(|(id, run)| IdRun { id: id.into(), ignores_case, times: run.from..=run.to }).collect()
    }

    pub(crate) fn row(&self) -> Arc<[u8]> {
        rows::pack(
            self.group,
            self.correlation,
            std::slice::from_ref(self.instance),
            self.activity,
            self.archived,
            true,
        )
    }

    /// Whether it shows more than its items: references, and a record's properties.
    pub(super) fn is_whole(&self) -> bool {
        self.mask.is_none_or(|mask| mask.is_whole && !self.activity.is_tracking())
    }

    /// Two senders may have used one ID, and then each one's events are not for the other's readers.
    pub(super) fn shows_history(&self) -> bool {
        let is_mixed = |conflict: &Conflict| matches!(conflict, Conflict::BeginsDisagree { .. });
        !self.mask.is_some_and(|mask| mask.is_among_hidden && self.instance.conflicts.iter().any(is_mixed))
    }

    /// The event as it is shown. One that tells only of hidden items is not, since its time would tell of them.
    pub(super) fn shown(&self, event: &'a Event<'a>) -> Option<Cow<'a, Event<'a>>> {
        if self.mask.is_none() {
            return Some(Cow::Borrowed(event));
        }
        let (mut shown, is_shown) = (event.clone(), |item: &ItemNo| !self.activity.item(*item).label.removed);
        shown.data.retain(|(item, _)| is_shown(item));
        shown.step = event.step.filter(is_shown);
        shown.related.clear();
        shown.references.retain(|_| self.is_whole());
        let tells = event.data.is_empty() || !shown.data.is_empty();
        (tells && self.shows_history()).then_some(Cow::Owned(shown))
    }

    pub(crate) fn history(&self) -> impl Iterator<Item = &'a Event<'a>> + use<'a> {
        self.instance.history(self.group)
    }

    pub(crate) fn extent(&self) -> (Time, Time) {
        self.instance.extent(self.group)
    }

    /// Without removed items.
    pub(super) fn values(&self) -> Vec<(ItemNo, &'a Value<'a>)> {
        let mut values = self.instance.values(self.group, self.activity);
        values.retain(|(item, _)| !self.activity.item(*item).label.removed);
        values
    }

    /// Working out the values reads the whole history, so ask for several at once.
    pub(crate) fn texts<const N: usize>(&self, items: [ItemNo; N]) -> [Option<String>; N] {
        let values = self.values();
        items.map(|item| values.iter().find(|(own, _)| *own == item).map(|(_, value)| value.to_string()))
    }

    pub(crate) fn text(&self, item: ItemNo) -> Option<String> {
        let [text] = self.texts([item]);
        text
    }

    pub(super) fn steps(&self) -> Vec<(ItemNo, Time)> {
        self.instance.steps(self.group, self.activity, &self.values())
    }

    /// The milestones that are set, earliest first. Those of one time are in the order of their events.
    pub(super) fn milestones(&self) -> Vec<String> {
        let values = self.values();
        let mut reached = Vec::new();
        for (item, value) in self.history().flat_map(|event| &event.data) {
            let held = || {
                values.binary_search_by_key(item, |(no, _)| *no).is_ok_and(|index| std::ptr::eq(values[index].1, value))
            };
            if let (Value::Time(time), true) = (value, matches!(value, Value::Time(_)) && held()) {
                reached.push((*time, *item));
            }
        }
        reached.sort_by_key(|(time, _)| *time);
        reached.into_iter().map(|(_, item)| self.activity.item(item).name().to_owned()).collect()
    }

    pub(super) fn standing(&self) -> api::Standing {
        let waiting_for: Vec<String> = self.runs().filter(|(_, run)| !run.ended).map(|(id, _)| id.into()).collect();
        let mut lacks = Vec::new();
        if self.instance.status == Status::Orphan {
            lacks.push(format!("a begin, or a continue that names {}", quote(self.id())));
        }
        lacks.extend(waiting_for.iter().take(LISTED).map(|id| format!("an end from {}", quote(id))));
        lacks.extend(waiting_for.len().checked_sub(LISTED + 1).map(|more| format!("an end from {} more", more + 1)));
        let (first_at, last_at) = self.extent();
        api::Standing {
            activity: self.activity.name().into(),
            id: self.id().into(),
            status: wire::status(self.instance.status),
            first_at: first_at.to_string(),
            last_at: last_at.to_string(),
            event_count: self.instance.event_count,
            archived: self.archived,
            last_milestone: self.milestones().pop(),
            waiting_for,
            lacks,
            conflicts: self
                .instance
                .conflicts
                .iter()
                .take(LISTED_CONFLICTS)
                .map(|conflict| self.explain(conflict))
                .collect(),
            error: self.activity.is_tracking().then(|| self.text(tracking::ERROR)).flatten(),
        }
    }

    fn explain(&self, conflict: &Conflict) -> api::Conflict {
        let id = |run: &usize| quote(self.run_id(*run));
        let (kind, message, remedy) = match conflict {
            Conflict::SecondParent { token, parent, refused } => (
                "second-parent",
                format!("{} continues as {}, which already belongs to {}", id(refused), id(token), id(parent)),
                "give each instance a token of its own, or link them with \"related\"",
            ),
            Conflict::Cycle { sender, token } => (
                "cycle",
                format!("{} continues as {}, which leads back to it", id(sender), id(token)),
                "send \"continue\" only from the earlier ID to the later one",
            ),
            Conflict::BeginsDisagree { item, first, second } => {
                let value = |event: &usize| self.group.events[*event].value(*item).map(|value| quote(&value.text()));
                let [one, other] = [first, second].map(|event| value(event).unwrap_or_default());
                (
                    "begins-disagree",
                    format!("two begins disagree on {}: {one} and {other}", self.activity.item(*item).name()),
                    "if these are two instances, make their IDs unique, such as by putting the sender's name first",
                )
            }
        };
        // It may name a hidden item or instance.
        let message = if self.mask.is_some() { "its events contradict each other".into() } else { message };
        api::Conflict { kind: kind.into(), message, remedy: remedy.into() }
    }
}

//! Which alerts and notices one caller sees and may change.
//!
//! A notice tells of rows, so a reader of views sees an alert only if it is judged on the very rows that they are shown.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use milepost_access::Directory;
use milepost_api::AlertRule;
use milepost_engine::{Caller, Error, Result, State};
use milepost_query::audience;

use crate::Alerts;
use crate::notices::Notice;
use crate::registry::{Alert, Registry};

/// A view and an activity.
type Subject = (Option<String>, Option<String>);

pub(crate) struct Viewer<'a> {
    pub(crate) caller: &'a Caller,
    pub(crate) registry: Arc<Registry>,
    pub(crate) directory: Arc<Directory>,
    pub(crate) state: Arc<State>,
    /// The caller's own.
    audiences: RefCell<HashMap<Subject, Option<u64>>>,
}

impl Alerts {
    pub(crate) fn viewer<'a>(&self, caller: &'a Caller) -> Viewer<'a> {
        let (directory, state) = (self.access.directory(), self.engine.state());
        Viewer { caller, registry: self.registry(), directory, state, audiences: RefCell::default() }
    }
}

impl Viewer<'_> {
    fn is_among(&self, subject: Subject, theirs: impl FnOnce() -> Option<u64>) -> bool {
        let own = |(view, activity): &Subject| {
            let rule = AlertRule { view: view.clone(), activity: activity.clone(), ..AlertRule::default() };
            audience(&rule, self.state.definitions(), self.caller)
        };
        self.caller.reads_all()
            || self
                .audiences
                .borrow_mut()
                .entry(subject)
                .or_insert_with_key(own)
                .is_some_and(|own| Some(own) == theirs())
    }

    /// Those who subscribed while it was public stay until they leave or are taken off.
    fn is_open(&self, alert: &Alert) -> bool {
        alert.public || self.may_change(alert) || alert.subscribers.contains_key(&self.caller.number)
    }

    pub(crate) fn may_change(&self, alert: &Alert) -> bool {
        self.caller.rights.admin
            || alert.owners.contains(&self.caller.number)
            || (alert.deployed && self.caller.reads_all())
    }

    pub(crate) fn sees(&self, alert: &Alert) -> bool {
        let theirs = || audience(&alert.rule, self.state.definitions(), &alert.judged_for(&self.directory).ok()?);
        // Its own reader still sees it after losing the view, to delete it.
        let is_own = alert.reader == Some(self.caller.number);
        self.is_open(alert) && (is_own || self.is_among((alert.rule.view.clone(), alert.rule.activity.clone()), theirs))
    }

    pub(crate) fn reads(&self, notice: &Notice) -> bool {
        self.registry.alerts.get(&notice.alert).map_or(self.caller.rights.admin, |alert| self.is_open(alert))
            && self.is_among((notice.view.clone(), notice.activity.clone()), || notice.audience)
    }

    pub(crate) fn need(&self, number: u64) -> Result<&Alert> {
        let found = self.registry.alerts.get(&number).filter(|alert| self.sees(alert));
        found.map(|alert| &**alert).ok_or_else(|| Error::NotFound(format!("there is no alert {number} for you")))
    }

    pub(crate) fn need_own(&self, number: u64) -> Result<&Alert> {
        let own = Some(self.need(number)?).filter(|alert| self.may_change(alert));
        own.ok_or_else(|| Error::Forbidden("only its owners and admins change an alert".into()))
    }

    /// One of the caller's that is not deployed.
    pub(crate) fn need_made(&self, number: u64) -> Result<&Alert> {
        let made = Some(self.need_own(number)?).filter(|alert| !alert.deployed);
        made.ok_or_else(|| {
            Error::Conflict("this alert is deployed; change it in its file, or remove it with removed = true".into())
        })
    }
}

//! Lists and changes alerts, as far as the caller may.

use std::collections::BTreeMap;
use std::sync::Arc;

use milepost_api as api;
use milepost_engine::{Caller, Candidate, Error, Result, page_size, time_given};
use milepost_model::alerts::{Pace, summary};
use milepost_model::limits;
use milepost_model::names::{check_name, quote, same_name};

use crate::Alerts;
use crate::registry::Alert;
use crate::viewer::Viewer;

fn check_room(viewer: &Viewer<'_>, number: u64, name: &str) -> Result<()> {
    check_name(name).map_err(|rule| Error::Invalid(format!("{} is not a valid name; {rule}", quote(name))))?;
    let others = || viewer.registry.alerts.iter().filter(|(other, _)| **other != number).map(|(_, alert)| alert);
    if others().any(|alert| {
        same_name(&alert.name, name)
            && viewer.sees(alert)
            && (alert.deployed || alert.owners.contains(&viewer.caller.number))
    }) {
        return Err(Error::Conflict(format!("there is an alert {} already; choose another name", quote(name))));
    }
    let own = others().filter(|alert| alert.reader == Some(viewer.caller.number)).count();
    if own >= limits::ALERTS_PER_READER || others().filter(|alert| !alert.deployed).count() >= limits::ALERTS {
        let (each, all) = (limits::ALERTS_PER_READER, limits::ALERTS);
        return Err(Error::TooLarge(format!("a reader has at most {each} alerts, and all users {all}; delete some")));
    }
    Ok(())
}

impl Alerts {
    fn described(&self, viewer: &Viewer<'_>, alerts: impl IntoIterator<Item = u64>) -> Vec<api::Alert> {
        let (plan, mut fired) = (self.plan(&viewer.state), BTreeMap::new());
        for notice in self.readable(viewer).iter().filter(|notice| notice.state == api::NoticeState::Fired) {
            fired.entry(notice.alert).or_insert((notice.at, 0)).1 += u64::from(notice.is_open());
        }
        let name = |user: &u64| viewer.directory.name_of(*user).map(String::from);
        let told = |number: u64| {
            let alert = viewer.registry.alerts.get(&number)?;
            Some(api::Alert {
                number,
                name: alert.name.clone(),
                kind: alert.rule.kind(),
                summary: summary(&alert.rule),
                rule: alert.rule.clone(),
                deployed: alert.deployed,
                public: alert.public,
                owners: alert.owners.iter().filter_map(name).collect(),
                enabled: alert.enabled,
                may_change: viewer.may_change(alert),
                subscribed: alert.subscribers.contains_key(&viewer.caller.number),
                subscribers: alert.subscribers.keys().filter(|_| viewer.may_change(alert)).filter_map(name).collect(),
                raised: !alert.memory.raised.is_empty()
                    || (alert.rule.overdue.is_some() && self.books.lock().flags.any(number)),
                problem: plan.problems.get(&number).cloned().or_else(|| self.problems.lock().get(&number).cloned()),
                last_fired_at: fired.get(&number).map(|(at, _)| at.to_string()),
                unacknowledged: fired.get(&number).map_or(0, |(_, open)| *open),
            })
        };
        alerts.into_iter().filter_map(told).collect()
    }

    pub fn list(&self, caller: &Caller) -> api::Alerts {
        let viewer = self.viewer(caller);
        let seen = viewer.registry.alerts.iter().filter(|(_, alert)| viewer.sees(alert));
        api::Alerts { alerts: self.described(&viewer, seen.map(|(number, _)| *number)) }
    }

    /// `change` gives an alert's number and what becomes of it.
    fn edit(&self, caller: &Caller, change: impl FnOnce(&Viewer<'_>) -> Result<(u64, Alert)>) -> Result<api::Alert> {
        let mut books = self.books.lock();
        let (number, alert) = change(&self.viewer(caller))?;
        self.save(&mut books, vec![(number, Some(alert))], Vec::new())?;
        let viewer = self.viewer(caller);
        drop(books);
        self.described(&viewer, [number]).pop().ok_or_else(|| Error::internal("an alert that was just stored is gone"))
    }

    /// Makes an alert, or with a number changes that one.
    pub fn put(&self, caller: &Arc<Caller>, number: Option<u64>, new: api::NewAlert) -> Result<api::Alert> {
        self.queries.for_caller(caller.clone()).watch(&new.rule, self.engine.state())?;
        if !caller.reads_all() && Pace::of(&new.rule).is_faster_than_usual() {
            return Err(Error::Forbidden("only a designer or an operator sets at_most_every below a minute".into()));
        }
        self.edit(caller, |viewer| {
            let mut alert = match number {
                Some(number) => viewer.need_made(number)?.with_rule(&new.name, new.rule),
                None => Alert { owners: vec![caller.number], ..Alert::new(&new.name, new.rule) },
            };
            let number = number.unwrap_or(viewer.registry.last_number + 1);
            check_room(viewer, number, &new.name)?;
            if let Some(owners) = new.owners.filter(|owners| !owners.is_empty()) {
                alert.owners = owners.iter().map(|name| viewer.directory.user_named(name)).collect::<Result<_>>()?;
            }
            // An admin's edit must not widen it: its channels were chosen for one reader's rows.
            alert.reader = if caller.reads_all() { alert.reader } else { Some(caller.number) };
            Ok((number, Alert { public: new.public, ..alert }))
        })
    }

    pub fn delete(&self, caller: &Caller, number: u64) -> Result<()> {
        let mut books = self.books.lock();
        self.viewer(caller).need_made(number)?;
        self.save(&mut books, vec![(number, None)], Vec::new())
    }

    pub fn enable(&self, caller: &Caller, number: u64, enabled: bool) -> Result<api::Alert> {
        self.edit(caller, |viewer| Ok((number, Alert { enabled, ..viewer.need_own(number)?.clone() })))
    }

    pub fn subscribe(&self, caller: &Caller, number: u64, request: &api::Subscribing) -> Result<api::Alert> {
        self.edit(caller, |viewer| {
            let mut alert = viewer.need(number)?.clone();
            let user = request
                .user
                .as_deref()
                .map(|name| viewer.directory.user_named(name))
                .transpose()?
                .unwrap_or(caller.number);
            if user != caller.number && (request.subscribed || !viewer.may_change(&alert)) {
                return Err(Error::Forbidden(
                    "everyone subscribes for themselves, and only owners take others off".into(),
                ));
            }
            if !request.subscribed {
                alert.subscribers.remove(&user);
                return Ok((number, alert));
            }
            let no_address = "subscribing takes a user with an e-mail address; an admin can set one";
            viewer.directory.email_of(user).ok_or_else(|| Error::Invalid(no_address.into()))?;
            let mut for_mail = viewer.state.definitions().channels.iter().filter(|(_, channel)| channel.smtp.is_some());
            let channel =
                for_mail.find(|(name, _)| request.channel.as_ref().is_none_or(|wanted| same_name(wanted, name)));
            let (channel, _) = channel
                .ok_or_else(|| Error::Invalid("there is no such e-mail channel; an admin defines them".into()))?;
            alert.subscribers.insert(user, channel.into());
            Ok((number, alert))
        })
    }

    pub async fn overdue(&self, caller: &Caller, query: api::OverdueQuery) -> Result<api::OverdueList> {
        let (limit, run_at) = (page_size(query.limit, 10)?, time_given("at", query.at.as_deref())?);
        if query.id.is_some() && query.activity.is_none() {
            return Err(Error::Invalid("an id needs its activity; give that too".into()));
        }
        let (state, mut deadlines) = (self.engine.state(), Vec::new());
        let is_meant =
            |no| query.activity.as_ref().is_none_or(|name| state.definitions().activity(no).label.answers_to(name));
        let plan = self.plan(&state);
        for armed in plan.armed.values() {
            let activity = armed.probe.as_ref().map(|probe| probe.activity).filter(|no| is_meant(*no));
            let Some((rule, activity)) = armed.rule.overdue.clone().zip(activity) else { continue };
            let Ok(alert) = self.viewer(caller).need(armed.number).map(|alert| alert.name.clone()) else { continue };
            let only = query.id.clone().map(|id| Candidate { activity, id, run_at });
            let (instances, total) = match armed.queries.overdue(armed.rule.clone(), only, limit).await {
                // One rule that fails on some row must not hide what the others find.
                Err(Error::Invalid(_)) if self.problems.lock().contains_key(&armed.number) => continue,
                found => found?,
            };
            let (alert_number, view) = (armed.number, armed.rule.view.clone());
            deadlines.extend((total > 0).then_some(api::MissedDeadline {
                alert,
                alert_number,
                view,
                rule,
                total,
                instances,
            }));
        }
        Ok(api::OverdueList { deadlines, now: self.engine.now().to_string() })
    }
}

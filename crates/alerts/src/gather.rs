//! Turns firings into notices. While an alert must wait for its pace, they gather, and then become one.

use itertools::Itertools;
use milepost_api::{AlertKind, NoticeState};
use milepost_engine::watch::IdRun;
use milepost_engine::{Record, Result, Shelf, decode, encode};
use milepost_model::alerts::Pace;
use milepost_model::definitions::ActivityNo;
use milepost_model::limits;
use milepost_model::names::fold_case;

use crate::firings::{Firing, Name, keys_of};
use crate::notices::{Delivery, Notice};
use crate::registry::Alert;
use crate::{Alerts, Books};

/// Different remarks in one notice.
const REMARKS: usize = 10;

fn joined(firings: Vec<Firing>) -> Firing {
    let remark = firings
        .iter()
        .map(|firing| &firing.remark)
        .filter(|remark| !remark.is_empty())
        .unique()
        .tail(REMARKS)
        .join(" ");
    let all = firings.into_iter().reduce(|mut all, firing| {
        all.count += firing.count;
        all.instances.extend(firing.instances.into_iter().take(limits::NOTICE_INSTANCES - all.instances.len()));
        all
    });
    Firing { remark, ..all.unwrap_or_default() }
}

fn in_words(firing: &Firing) -> String {
    let (count, rule) = (firing.count, &firing.rule);
    let (instances, are) = if count == 1 { ("instance", "is") } else { ("instances", "are") };
    let text = match firing.kind {
        AlertKind::Match => format!("{count} {instances} came to match: {rule}."),
        AlertKind::Overdue if firing.is_resolution => format!("{count} {instances} {are} no longer overdue. {rule}."),
        AlertKind::Overdue => format!("{count} {instances} {are} overdue. {rule}."),
        AlertKind::Rejects => format!("{count} {} rejected.", if count == 1 { "event was" } else { "events were" }),
        AlertKind::Silent => String::new(),
        AlertKind::Measure | AlertKind::Expect | AlertKind::Backlog => format!("{rule}."),
    };
    format!("{text} {}", firing.remark).trim().into()
}

impl Alerts {
    pub(crate) fn gather(&self) -> Result<()> {
        let mut books = self.books.lock();
        let (registry, now) = (self.registry(), self.engine.now());
        let may_go = |number: &u64| {
            registry.alerts.get(number).is_none_or(|it| Pace::of(&it.rule).take(it.rested_at, now).is_some())
        };
        let ready = self.inbox.lock().fired.extract_if(.., may_go).collect_vec();
        self.gather_from(&mut books, &ready).inspect_err(|_| self.inbox.lock().fired.extend(&ready))
    }

    /// It is one commit for all, since each waits for the fold's.
    fn gather_from(&self, books: &mut Books, numbers: &[u64]) -> Result<()> {
        let (registry, now) = (self.registry(), self.engine.now());
        let (mut records, mut changes, mut notices) = (Vec::<Record>::new(), Vec::new(), Vec::new());
        for number in numbers {
            let stored = self.engine.stored_in(Shelf::Firings, keys_of(*number), usize::MAX)?;
            records.extend(stored.iter().map(|(key, _)| (Shelf::Firings, *key, None)));
            let Some(alert) = registry.alerts.get(number).filter(|_| !stored.is_empty()) else { continue };
            let firings: Vec<Firing> = stored.iter().map(|(_, bytes)| decode(bytes)).try_collect()?;
            let kinds = firings
                .into_iter()
                .into_group_map_by(|it| (it.is_resolution, it.audience, it.activity, it.rule.clone()));
            for (_, firings) in kinds.into_iter().sorted_by_key(|(kind, _)| kind.clone()) {
                let firing = joined(firings);
                let notice = self.new_notice(*number, alert, &firing);
                records.extend([
                    notice.record()?,
                    (Shelf::NoticeInstances, notice.number, Some(encode(&firing.instances))),
                ]);
                notices.push(notice);
            }
            let rested_at = Pace::of(&alert.rule).take(alert.rested_at, now).unwrap_or(alert.rested_at);
            changes.push((*number, Some(Alert { rested_at, ..Alert::clone(alert) })));
        }
        let expired = books.notices.expired(now, notices.len());
        records.extend(
            expired
                .iter()
                .flat_map(|number| [Shelf::Notices, Shelf::NoticeInstances].map(|shelf| (shelf, *number, None))),
        );
        if !records.is_empty() {
            self.save(books, changes, records)?;
            expired.iter().for_each(|number| books.notices.remove(*number));
            notices.into_iter().for_each(|notice| books.notices.put(notice));
        }
        Ok(())
    }

    fn new_notice(&self, number: u64, alert: &Alert, firing: &Firing) -> Notice {
        let to_channels = alert.rule.notify.iter().unique_by(|name| fold_case(name)).map(|channel| (channel, None));
        let to_subscribers = alert.subscribers.iter().map(|(user, channel)| (channel, Some(*user)));
        let delivery = |(channel, subscriber): (&String, _)| Delivery {
            channel: channel.clone(),
            subscriber,
            since: self.engine.now(),
            ..Delivery::default()
        };
        Notice {
            number: self.engine.next_number(),
            at: self.engine.now(),
            alert: number,
            name: alert.name.clone(),
            view: alert.rule.view.clone(),
            activity: alert.rule.activity.clone(),
            about: firing.activity,
            audience: firing.audience,
            kind: firing.kind,
            state: if firing.is_resolution { NoticeState::Resolved } else { NoticeState::Fired },
            priority: alert.rule.priority,
            text: in_words(firing),
            message: alert.rule.message.clone(),
            count: firing.count,
            acknowledged: None,
            deliveries: to_channels.chain(to_subscribers).map(delivery).collect(),
        }
    }

    /// Takes instances out of every flag, firing and notice. The counts stay.
    pub(crate) fn forget_instances(&self, activity: ActivityNo, runs: &[IdRun]) -> Result<()> {
        let mut books = self.books.lock();
        let without = |names: &mut Vec<Name>| {
            names.extract_if(.., |(id, at)| runs.iter().any(|run| run.has(id, *at))).count() > 0
        };
        let flags = books.flags.forgetting(activity, runs);
        let mut records = flags.records().collect_vec();
        for (key, bytes) in self.engine.stored_in(Shelf::Firings, Shelf::KEYS, usize::MAX)? {
            let mut firing: Firing = decode(&bytes)?;
            if firing.activity == activity && without(&mut firing.instances) {
                records.push((Shelf::Firings, key, Some(encode(&firing))));
            }
        }
        for notice in books.notices.newest_first().filter(|notice| notice.about == activity) {
            let mut names = self.instances_of(notice.number)?;
            records.extend(without(&mut names).then(|| (Shelf::NoticeInstances, notice.number, Some(encode(&names)))));
        }
        self.engine.store(records).map(|()| books.flags.apply(flags))
    }
}

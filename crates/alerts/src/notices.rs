//! Keeps, lists and acknowledges notices. Each is stored as JSON under its number, and its instances apart from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use milepost_api::{self as api, AlertKind, DeliveryState, NoticeState, Priority};
use milepost_engine::{Caller, Engine, Error, Record, Result, Shelf, decode, page_size};
use milepost_model::definitions::ActivityNo;
use milepost_model::limits;
use milepost_model::time::{DAY_MICROS, Time};
use serde::{Deserialize, Serialize};

use crate::Alerts;
use crate::firings::Name;
use crate::registry::json;
use crate::viewer::Viewer;

const KEPT_MICROS: i64 = 90 * DAY_MICROS;
const LISTED_INSTANCES: usize = 5;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub(crate) number: u64,
    pub(crate) at: Time,
    pub(crate) alert: u64,
    /// The alert's, as are the next two.
    pub(crate) name: String,
    pub(crate) view: Option<String>,
    pub(crate) activity: Option<String>,
    /// The activity of its instances.
    pub(crate) about: ActivityNo,
    pub(crate) audience: Option<u64>,
    pub(crate) kind: AlertKind,
    pub(crate) state: NoticeState,
    pub(crate) priority: Priority,
    pub(crate) text: String,
    pub(crate) message: String,
    pub(crate) count: u64,
    /// By whom, and when.
    pub(crate) acknowledged: Option<(String, Time)>,
    pub(crate) deliveries: Vec<Delivery>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Delivery {
    pub(crate) channel: String,
    pub(crate) subscriber: Option<u64>,
    pub(crate) state: DeliveryState,
    pub(crate) attempt_count: u32,
    /// When it was made or someone last asked for a retry, and how often it has failed since.
    pub(crate) since: Time,
    pub(crate) failures: u32,
    /// The last few, each with its error.
    pub(crate) attempts: Vec<(Time, Option<String>)>,
}

impl Notice {
    pub(crate) fn record(&self) -> Result<Record> {
        Ok((Shelf::Notices, self.number, Some(json(self)?)))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.state == NoticeState::Fired && self.acknowledged.is_none()
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    all: BTreeMap<u64, Arc<Notice>>,
    /// Those with a delivery that is pending.
    undelivered: BTreeSet<u64>,
}

impl Ledger {
    pub(crate) fn load(engine: &Engine) -> anyhow::Result<Self> {
        let mut ledger = Self::default();
        for (_, json) in engine.stored_in(Shelf::Notices, Shelf::KEYS, usize::MAX)? {
            ledger.put(serde_json::from_slice(&json)?);
        }
        Ok(ledger)
    }

    pub(crate) fn put(&mut self, notice: Notice) {
        match notice.deliveries.iter().any(|delivery| delivery.state == DeliveryState::Pending) {
            true => self.undelivered.insert(notice.number),
            false => self.undelivered.remove(&notice.number),
        };
        self.all.insert(notice.number, notice.into());
    }

    pub(crate) fn remove(&mut self, number: u64) {
        self.all.remove(&number);
    }

    pub(crate) fn get(&self, number: u64) -> Option<&Arc<Notice>> {
        self.all.get(&number)
    }

    pub(crate) fn newest_first(&self) -> impl Iterator<Item = &Arc<Notice>> {
        self.all.values().rev()
    }

    pub(crate) fn undelivered(&self) -> impl Iterator<Item = &Arc<Notice>> {
        self.undelivered.iter().filter_map(|number| self.all.get(number))
    }

    /// Those that are too old, or must make room for `coming` more. One that is still to be delivered stays.
    pub(crate) fn expired(&self, now: Time, coming: usize) -> Vec<u64> {
        let settled = || self.all.values().filter(|notice| !self.undelivered.contains(&notice.number));
        let mut expired =
            settled().take_while(|notice| now.0 - notice.at.0 > KEPT_MICROS).map(|it| it.number).collect_vec();
        let surplus = (self.all.len() + coming).saturating_sub(limits::NOTICES + expired.len());
        if surplus > 0 && coming > 0 {
            // A busy alert pushes out its own, and not a quiet one's.
            let by_alert = settled().skip(expired.len()).map(|it| (it.alert, it.number)).into_group_map();
            let ranked = by_alert.values().flat_map(|own| own.iter().rev().enumerate());
            expired.extend(ranked.k_largest(surplus).map(|(_, number)| *number));
        }
        expired
    }
}

impl Alerts {
    pub(crate) fn instances_of(&self, notice: u64) -> Result<Vec<Name>> {
        self.engine.stored(Shelf::NoticeInstances, notice)?.map_or(Ok(Vec::new()), |bytes| decode(&bytes))
    }

    pub(crate) fn named_instances(&self, notice: &Notice, limit: usize) -> Result<Vec<api::NoticedInstance>> {
        let activity = self.engine.state().definitions().activity(notice.about).name().to_owned();
        let named = |(id, at): Name| api::NoticedInstance { activity: activity.clone(), id, at: at.to_string() };
        Ok(self.instances_of(notice.number)?.into_iter().take(limit).map(named).collect())
    }

    fn told(&self, viewer: &Viewer<'_>, notice: &Notice, instances: usize) -> Result<api::Notice> {
        let (caller, alert) = (viewer.caller, viewer.registry.alerts.get(&notice.alert));
        let sees_all = caller.rights.admin || alert.is_some_and(|alert| viewer.may_change(alert));
        let shown =
            notice.deliveries.iter().filter(|it| sees_all || it.subscriber.is_none_or(|user| user == caller.number));
        let attempt = |(at, error): &(Time, Option<String>)| api::Attempt {
            at: at.to_string(),
            // The cause can name servers and people.
            error: error
                .as_ref()
                .map(|error| if caller.reads_all() { error.clone() } else { "it did not arrive".into() }),
        };
        let delivery = |delivery: &Delivery| api::Delivery {
            channel: delivery.channel.clone(),
            subscriber: delivery.subscriber.map(|user| viewer.directory.name_of(user).unwrap_or("(deleted)").into()),
            state: delivery.state,
            attempt_count: delivery.attempt_count,
            attempts: delivery.attempts.iter().map(attempt).collect(),
            next_at: delivery.next_at().map(|at| at.to_string()),
        };
        let (acknowledged_by, at) = notice.acknowledged.clone().unzip();
        Ok(api::Notice {
            number: notice.number,
            alert: notice.name.clone(),
            alert_number: notice.alert,
            view: notice.view.clone(),
            kind: notice.kind,
            state: notice.state,
            priority: notice.priority,
            at: notice.at.to_string(),
            text: notice.text.clone(),
            message: notice.message.clone(),
            count: notice.count,
            instances: self.named_instances(notice, instances)?,
            acknowledged_by,
            acknowledged_at: at.map(|at| at.to_string()),
            deliveries: shown.map(delivery).collect(),
        })
    }

    pub(crate) fn readable(&self, viewer: &Viewer<'_>) -> Vec<Arc<Notice>> {
        let all: Vec<_> = self.books.lock().notices.newest_first().cloned().collect();
        all.into_iter().filter(|notice| viewer.reads(notice)).collect()
    }

    pub fn notices(&self, caller: &Caller, query: &api::NoticesQuery) -> Result<api::Notices> {
        let (viewer, limit) = (self.viewer(caller), page_size(query.limit, 100)?);
        let mut found = self.readable(&viewer);
        found.retain(|it| {
            query.alert.is_none_or(|alert| alert == it.alert) && (query.open != Some(true) || it.is_open())
        });
        let rest = &found[found.partition_point(|notice| query.before.is_some_and(|before| notice.number >= before))..];
        let notices = rest
            .iter()
            .take(limit)
            .map(|notice| self.told(&viewer, notice, LISTED_INSTANCES))
            .collect::<Result<_>>()?;
        Ok(api::Notices {
            notices,
            total: found.len() as u64,
            next: (rest.len() > limit).then(|| rest[limit - 1].number),
        })
    }

    fn need_notice(&self, viewer: &Viewer<'_>, number: u64) -> Result<Arc<Notice>> {
        let found = self.books.lock().notices.get(number).cloned().filter(|notice| viewer.reads(notice));
        found.ok_or_else(|| Error::NotFound(format!("there is no notice {number} for you; they are kept for 90 days")))
    }

    pub fn notice(&self, caller: &Caller, number: u64) -> Result<api::Notice> {
        let viewer = self.viewer(caller);
        self.told(&viewer, &*self.need_notice(&viewer, number)?, usize::MAX)
    }

    pub(crate) fn change_notices(&self, numbers: &[u64], change: impl Fn(&mut Notice)) -> Result<()> {
        let mut books = self.books.lock();
        let mut notices: Vec<Notice> =
            numbers.iter().filter_map(|number| Some(Notice::clone(books.notices.get(*number)?))).collect();
        notices.iter_mut().for_each(change);
        self.engine.store(notices.iter().map(Notice::record).collect::<Result<_>>()?)?;
        notices.into_iter().for_each(|notice| books.notices.put(notice));
        Ok(())
    }

    fn acknowledge_all(&self, caller: &Caller, notices: &[u64]) -> Result<()> {
        self.change_notices(notices, |notice| {
            _ = notice.acknowledged.get_or_insert((caller.name.clone(), self.engine.now()))
        })
    }

    pub fn acknowledge(&self, caller: &Caller, notice: u64) -> Result<()> {
        self.acknowledge_all(caller, &[self.need_notice(&self.viewer(caller), notice)?.number])
    }

    pub fn acknowledge_alert(&self, caller: &Caller, alert: u64) -> Result<()> {
        let viewer = self.viewer(caller);
        viewer.need(alert)?;
        let open = self.readable(&viewer).into_iter().filter(|notice| notice.alert == alert && notice.is_open());
        self.acknowledge_all(caller, &Vec::from_iter(open.map(|notice| notice.number)))
    }

    /// Has whatever did not arrive tried again at once.
    pub fn retry(&self, caller: &Caller, notice: u64) -> Result<()> {
        self.change_notices(&[self.need_notice(&self.viewer(caller), notice)?.number], |notice| {
            for delivery in notice.deliveries.iter_mut().filter(|delivery| delivery.state != DeliveryState::Delivered) {
                (delivery.state, delivery.since, delivery.failures) = (DeliveryState::Pending, self.engine.now(), 0);
            }
        })?;
        self.bells.post.ring();
        Ok(())
    }
}

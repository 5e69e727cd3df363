//! Delivers notices at least once. An attempt is stored after it is made, so a kill in between repeats it under the same ID.
//!
//! Each channel that has work gets a thread, so a slow one holds up no other.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::{Duration, Instant};

use milepost_api::{self as api, DeliveryState, Dispatch, NoticeState};
use milepost_engine::{Caller, Error, Result};
use milepost_model::names::{fold_case, same_name};
use milepost_model::time::{DAY_MICROS, Time};

use crate::notices::{Delivery, Notice};
use crate::{Alerts, channels};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const KEPT_ATTEMPTS: usize = 10;

/// A notice, and one of its deliveries.
type Key = (u64, usize);

impl Delivery {
    fn pause(&self) -> Duration {
        (FIRST_PAUSE * (1 << self.failures.saturating_sub(1).min(16))).min(LONGEST_PAUSE)
    }

    /// A notice that the receiver refuses, or that is stale, must not hold up those behind it for long.
    fn is_hopeless(&self, error: &Error, now: Time) -> bool {
        let days = (now.0 - self.since.0) / DAY_MICROS;
        match error {
            Error::Unavailable(_) => days >= 7 || (days >= 3 && self.failures >= 10),
            Error::Invalid(_) => self.failures >= 5,
            _ => true,
        }
    }

    pub(crate) fn next_at(&self) -> Option<Time> {
        let (last, _) = self.attempts.last().filter(|_| self.state == DeliveryState::Pending)?;
        Some(Time(last.0 + self.pause().as_micros() as i64))
    }
}

#[derive(Default)]
pub(crate) struct Post {
    /// By channel. Each tells when it tried what, and hangs up when it is done.
    carriers: BTreeMap<String, Receiver<(Key, Instant)>>,
    /// Pauses go by this, which no change of the clock moves. After a restart, everything is tried at once.
    tried_at: BTreeMap<Key, Instant>,
}

impl Post {
    pub(crate) fn dispatch(&mut self, alerts: &Arc<Alerts>) -> Result<()> {
        self.carriers.retain(|_, carrier| {
            loop {
                match carrier.try_recv() {
                    Ok((key, at)) => _ = self.tried_at.insert(key, at),
                    Err(cause) => break cause == TryRecvError::Empty,
                }
            }
        });
        self.tried_at.retain(|_, at| at.elapsed() < LONGEST_PAUSE);
        let (mut due, mut lanes) = (BTreeMap::<String, Vec<Key>>::new(), HashSet::new());
        for notice in alerts.books.lock().notices.undelivered() {
            for (index, delivery) in
                notice.deliveries.iter().enumerate().filter(|(_, it)| it.state == DeliveryState::Pending)
            {
                let (key, channel) = ((notice.number, index), fold_case(&delivery.channel).into_owned());
                // One alert's notices reach a recipient in order, so that "resolved" never comes first.
                let is_first = lanes.insert((notice.alert, channel.clone(), delivery.subscriber));
                let has_rested = self.tried_at.get(&key).is_none_or(|at| at.elapsed() >= delivery.pause());
                if is_first && has_rested && !self.carriers.contains_key(&channel) {
                    due.entry(channel).or_default().push(key);
                }
            }
        }
        for (name, keys) in due {
            let (alerts, (report, reports)) = (alerts.clone(), channel());
            let carry = move || {
                // Nobody listens once the server is stopping.
                _ = keys.into_iter().try_for_each(|key| {
                    alerts.attempt(key);
                    report.send((key, Instant::now()))
                });
                drop(report);
                alerts.bells.post.ring();
            };
            std::thread::Builder::new().name("delivery".into()).spawn(carry).map_err(Error::internal)?;
            self.carriers.insert(name, reports);
        }
        Ok(())
    }
}

impl Alerts {
    fn attempt(&self, (number, index): Key) {
        let Some(notice) = self.books.lock().notices.get(number).cloned() else { return };
        let outcome = self.deliver(&notice, index);
        let stored = self.change_notices(&[number], |notice| {
            let delivery = &mut notice.deliveries[index];
            delivery.attempts.push((self.engine.now(), outcome.as_ref().err().map(Error::to_string)));
            delivery.attempts.drain(..delivery.attempts.len().saturating_sub(KEPT_ATTEMPTS));
            (delivery.attempt_count, delivery.failures) = (delivery.attempt_count + 1, delivery.failures + 1);
            delivery.state = match &outcome {
                Ok(()) => DeliveryState::Delivered,
                Err(error) if delivery.is_hopeless(error, self.engine.now()) => DeliveryState::Failed,
                Err(_) => DeliveryState::Pending,
            };
        });
        if let Err(error) = outcome {
            tracing::warn!(channel = notice.deliveries[index].channel, notice = number, %error, "a notice did not arrive");
        }
        // Without its record it will be sent again, and a full disk must not make that a flood.
        if stored.is_err() {
            std::thread::sleep(LONGEST_PAUSE);
        }
    }

    fn deliver(&self, notice: &Notice, index: usize) -> Result<()> {
        let (Delivery { channel, subscriber, .. }, state) = (&notice.deliveries[index], self.engine.state());
        let (_, channel) = state.definitions().channels.named("channel", channel).map_err(Error::NotFound)?;
        let directory = self.access.directory();
        let address = |user: u64| {
            let reader = directory.caller(user).filter(|caller| self.viewer(caller).reads(notice));
            let address = reader.and(directory.email_of(user)).filter(|_| channel.smtp.is_some());
            address.ok_or_else(|| {
                Error::Forbidden("the subscriber may no longer read it, or has no way to get mail".into())
            })
        };
        let dispatch = Dispatch {
            id: format!("{}-{index}", notice.number),
            alert: notice.name.clone(),
            state: notice.state,
            priority: notice.priority,
            at: notice.at.to_string(),
            text: notice.text.clone(),
            message: notice.message.clone(),
            count: notice.count,
            instances: self.named_instances(notice, usize::MAX)?,
            url: format!("{}/alerts?notice={}", self.access.public_url, notice.number),
        };
        channels::send(channel, &dispatch, subscriber.map(address).transpose()?, self.engine.now())
    }

    pub fn channels(&self, caller: &Caller) -> api::Channels {
        let (state, books) = (self.engine.state(), self.books.lock());
        let failing = || books.notices.undelivered().flat_map(|it| &it.deliveries).filter(|it| it.next_at().is_some());
        let listed = |(name, channel): (&str, &api::Channel)| api::ListedChannel {
            name: name.into(),
            kind: channels::kind(channel).into(),
            settings: caller.rights.admin.then(|| channel.clone()),
            waiting: failing().filter(|delivery| caller.reads_all() && same_name(&delivery.channel, name)).count()
                as u64,
        };
        api::Channels { channels: state.definitions().channels.iter().map(listed).collect() }
    }

    /// Sends a notice that is not kept. Mail goes to the channel's own addresses, or else to the caller.
    pub fn test_channel(&self, caller: &Caller, name: &str) -> Result<()> {
        let (state, directory, now) = (self.engine.state(), self.access.directory(), self.engine.now());
        let (name, channel) = state.definitions().channels.named("channel", name).map_err(Error::NotFound)?;
        let dispatch = Dispatch {
            id: format!("test-{}", self.engine.next_number()),
            alert: "Test".into(),
            state: NoticeState::Fired,
            priority: api::Priority::Low,
            at: now.to_string(),
            text: format!("This is a test of the channel {name}."),
            message: String::new(),
            count: 0,
            instances: Vec::new(),
            url: format!("{}/alerts", self.access.public_url),
        };
        let address = directory.email_of(caller.number).filter(|_| channel.to.is_empty());
        channels::send(channel, &dispatch, address, now)
            .map_err(|error| Error::Invalid(format!("it did not arrive: {error}")))
    }
}

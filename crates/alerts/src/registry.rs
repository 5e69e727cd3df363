//! Every alert, deployed or made by a user, with its state. Each is stored as JSON under its number.

use std::collections::BTreeMap;
use std::sync::Arc;

use milepost_access::Directory;
use milepost_api::AlertRule;
use milepost_engine::{Caller, Engine, Error, Record, Result, Shelf, State};
use milepost_model::alerts::watched;
use milepost_model::names::same_name;
use milepost_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::plan::Armed;
use crate::{Alerts, Books};

/// Where the last number that was given out is kept.
const LAST_NUMBER_KEY: u64 = 0;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alert {
    pub(crate) name: String,
    pub(crate) rule: AlertRule,
    pub(crate) deployed: bool,
    pub(crate) public: bool,
    pub(crate) enabled: bool,
    pub(crate) owners: Vec<u64>,
    /// The reader of views whose rows it is judged on. Without one, it is judged on all.
    pub(crate) reader: Option<u64>,
    /// Each user's channel.
    pub(crate) subscribers: BTreeMap<u64, String>,
    /// When it began to watch for what it does. What held before then fires nothing.
    pub(crate) since: Time,
    pub(crate) memory: Memory,
    /// See [`Pace::take`](milepost_model::alerts::Pace::take).
    pub(crate) rested_at: Time,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// What has fired and still holds, and since when: silent sources by name, and a total or the backlog by none.
    pub(crate) raised: BTreeMap<String, Time>,
    /// When each of the last days that were judged ended.
    pub(crate) judged_days: Vec<Time>,
    /// When it last told that its deadlines' source is silent.
    pub(crate) outage_told_at: Option<Time>,
}

#[derive(Clone, Default)]
pub(crate) struct Registry {
    pub(crate) alerts: BTreeMap<u64, Arc<Alert>>,
    pub(crate) last_number: u64,
    /// It rises with each change that bears on how alerts are judged.
    pub(crate) edition: u64,
    followed_version: Option<u64>,
}

impl Alert {
    pub(crate) fn new(name: &str, rule: AlertRule) -> Self {
        Self { name: name.into(), enabled: rule.enabled != Some(false), rule, ..Self::default() }
    }

    /// `enabled` counts only where the rule changes it, so that a deployment leaves someone's switch alone.
    pub(crate) fn with_rule(&self, name: &str, rule: AlertRule) -> Self {
        let enabled = if rule.enabled == self.rule.enabled { self.enabled } else { rule.enabled != Some(false) };
        Self { name: name.into(), rule, enabled, ..self.clone() }
    }

    pub(crate) fn judged_for(&self, directory: &Directory) -> Result<Caller> {
        let gone = || Error::Forbidden("the user for whom it is judged is deleted or disabled".into());
        self.reader.map_or(Some(Caller::admin()), |reader| directory.caller(reader)).ok_or_else(gone)
    }

    fn watches_as(&self, other: &Self) -> bool {
        (self.enabled, self.reader) == (other.enabled, other.reader) && watched(&self.rule) == watched(&other.rule)
    }
}

impl Registry {
    pub(crate) fn load(engine: &Engine) -> anyhow::Result<Self> {
        let mut registry = Self::default();
        for (number, json) in engine.stored_in(Shelf::Alerts, Shelf::KEYS, usize::MAX)? {
            match number {
                LAST_NUMBER_KEY => registry.last_number = serde_json::from_slice(&json)?,
                _ => _ = registry.alerts.insert(number, serde_json::from_slice(&json)?),
            }
        }
        Ok(registry)
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(Error::internal)
}

impl Alerts {
    pub(crate) fn registry(&self) -> Arc<Registry> {
        self.registry.read().clone()
    }

    /// `None` if it has been deleted or has started afresh.
    pub(crate) fn current(&self, armed: &Armed) -> Option<Arc<Alert>> {
        self.registry().alerts.get(&armed.number).filter(|alert| alert.since == armed.since).cloned()
    }

    /// Stores alerts, or with `None` deletes them, in one commit with `records`. One that now watches for something else
    /// starts afresh.
    pub(crate) fn save(
        &self,
        books: &mut Books,
        changes: Vec<(u64, Option<Alert>)>,
        mut records: Vec<Record>,
    ) -> Result<()> {
        let (mut next, mut restarted) = (Registry::clone(&self.registry()), Vec::new());
        for (number, mut alert) in changes {
            if !next.alerts.get(&number).zip(alert.as_ref()).is_some_and(|(old, new)| old.watches_as(new)) {
                alert = alert.map(|it| Alert {
                    since: Time(self.engine.next_number() as i64),
                    memory: Memory::default(),
                    ..it
                });
                let flags = books.flags.clearing(number);
                records.extend(flags.records());
                restarted.push((number, flags));
            }
            if number > next.last_number {
                next.last_number = number;
                records.push((Shelf::Alerts, LAST_NUMBER_KEY, Some(json(&number)?)));
            }
            records.push((Shelf::Alerts, number, alert.as_ref().map(json).transpose()?));
            match alert {
                Some(alert) => next.alerts.insert(number, alert.into()),
                None => next.alerts.remove(&number),
            };
        }
        self.engine.store(records)?;
        next.edition += restarted.len() as u64;
        for (number, flags) in restarted {
            books.flags.apply(flags);
            self.problems.lock().remove(&number);
        }
        *self.registry.write() = next.into();
        Ok(())
    }

    /// Brings the deployed alerts in line with the definitions. Those that stay keep their state and subscribers.
    pub(crate) fn follow_definitions(&self, state: &State) -> Result<()> {
        let mut books = self.books.lock();
        let (registry, rules) = (self.registry(), &state.definitions().alerts);
        if registry.followed_version >= Some(state.definitions_version()) {
            return Ok(());
        }
        let deployed = || registry.alerts.iter().filter(|(_, alert)| alert.deployed);
        let mut changes: Vec<_> =
            deployed().filter(|(_, it)| rules.get(&it.name).is_none()).map(|(number, _)| (*number, None)).collect();
        let mut last_number = registry.last_number;
        for (name, rule) in rules.iter() {
            match deployed().find(|(_, alert)| same_name(&alert.name, name)) {
                Some((_, old)) if old.rule == *rule => {}
                Some((number, old)) => changes.push((*number, Some(old.with_rule(name, rule.clone())))),
                None => {
                    last_number += 1;
                    changes.push((
                        last_number,
                        Some(Alert { deployed: true, public: true, ..Alert::new(name, rule.clone()) }),
                    ));
                }
            }
        }
        self.save(&mut books, changes, Vec::new())?;
        Arc::make_mut(&mut self.registry.write()).followed_version = Some(state.definitions_version());
        Ok(())
    }
}

//! The instances for which a clocked condition has fired, and still held when last seen.

use std::collections::{BTreeMap, BTreeSet};

use milepost_engine::watch::IdRun;
use milepost_engine::{Engine, Record, Result, Shelf, decode, encode};
use milepost_model::definitions::ActivityNo;
use milepost_model::names::fold_case;
use milepost_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::firings::{Name, split};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Flag {
    key: u64,
    activity: ActivityNo,
    name: Name,
    pub(super) fired_at: Time,
}

/// By alert, and by ID in folded case.
#[derive(Default)]
pub(crate) struct Flags(BTreeMap<u64, BTreeMap<String, Vec<Flag>>>);

#[derive(Default)]
pub(crate) struct Changes {
    added: BTreeMap<Name, Flag>,
    removed: BTreeSet<Flag>,
}

impl Changes {
    /// This and the next say whether that is a further change. Two nominees can be one instance.
    pub(super) fn add(&mut self, key: u64, activity: ActivityNo, name: Name, fired_at: Time) -> bool {
        self.added.insert(name.clone(), Flag { key, activity, name, fired_at }).is_none()
    }

    pub(super) fn remove(&mut self, flags: impl Iterator<Item = Flag>) -> bool {
        let count = self.removed.len();
        self.removed.extend(flags);
        self.removed.len() > count
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Record> {
        let added = self.added.values().map(|flag| (Shelf::Flags, flag.key, Some(encode(flag))));
        self.removed.iter().map(|flag| (Shelf::Flags, flag.key, None)).chain(added)
    }
}

impl Flags {
    pub(crate) fn load(engine: &Engine) -> Result<Self> {
        let mut flags = Self::default();
        for (_, bytes) in engine.stored_in(Shelf::Flags, Shelf::KEYS, usize::MAX)? {
            let flag = decode(&bytes)?;
            flags.of_id(&flag).push(flag);
        }
        Ok(flags)
    }

    fn of_id(&mut self, flag: &Flag) -> &mut Vec<Flag> {
        self.0.entry(split(flag.key).0).or_default().entry(fold_case(&flag.name.0).into()).or_default()
    }

    fn of(&self, alert: u64) -> impl Iterator<Item = &Flag> {
        self.0.get(&alert).into_iter().flat_map(BTreeMap::values).flatten()
    }

    fn alike(&self, alert: u64, id: &str) -> &[Flag] {
        self.0.get(&alert).and_then(|flags| flags.get(&*fold_case(id))).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn last_serial(&self) -> u64 {
        self.0.keys().flat_map(|alert| self.of(*alert)).map(|flag| split(flag.key).1).max().unwrap_or(0)
    }

    pub(crate) fn any(&self, alert: u64) -> bool {
        self.of(alert).next().is_some()
    }

    pub(super) fn names(&self, alert: u64) -> impl Iterator<Item = Name> {
        self.of(alert).map(|flag| flag.name.clone())
    }

    pub(super) fn may_have(&self, alert: u64, id: &str) -> bool {
        !self.alike(alert, id).is_empty()
    }

    pub(super) fn exactly(&self, alert: u64, name: &Name) -> impl Iterator<Item = Flag> {
        self.alike(alert, &name.0).iter().filter(move |flag| flag.name == *name).cloned()
    }

    /// An instance's own. It has several if instances that had each fired have merged.
    pub(super) fn within(&self, alert: u64, runs: &[IdRun]) -> Vec<Flag> {
        let own = runs
            .iter()
            .flat_map(|run| self.alike(alert, &run.id).iter().filter(|flag| run.has(&flag.name.0, flag.name.1)));
        own.cloned().collect()
    }

    /// Removes those of every alert.
    pub(crate) fn forgetting(&self, activity: ActivityNo, runs: &[IdRun]) -> Changes {
        let flags = self.0.keys().flat_map(|alert| self.within(*alert, runs));
        Changes { removed: flags.filter(|flag| flag.activity == activity).collect(), ..Changes::default() }
    }

    pub(crate) fn deletions(&self, alert: u64) -> impl Iterator<Item = Record> {
        self.of(alert).map(|flag| (Shelf::Flags, flag.key, None))
    }

    /// This and the next follow what has been stored.
    pub(crate) fn clear(&mut self, alert: u64) {
        self.0.remove(&alert);
    }

    pub(crate) fn apply(&mut self, changes: Changes) {
        for flag in changes.removed {
            let alike = self.of_id(&flag);
            alike.retain(|other| *other != flag);
            if alike.is_empty() {
                self.0.entry(split(flag.key).0).or_default().remove(&*fold_case(&flag.name.0));
            }
        }
        changes.added.into_values().for_each(|flag| self.of_id(&flag).push(flag));
    }
}

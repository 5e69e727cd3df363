//! The instances for which a clocked condition has fired, and still held when last seen.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use milepost_engine::watch::{IdRun, id_term};
use milepost_engine::{Engine, Record, Result, Shelf, decode, encode};
use milepost_model::definitions::ActivityNo;
use milepost_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::firings::{Name, split};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Flag {
    key: u64,
    activity: ActivityNo,
    pub(super) name: Name,
    pub(super) fired_at: Time,
}

impl Flag {
    fn alert(&self) -> u64 {
        split(self.key).0
    }
}

#[derive(Default)]
pub(crate) struct Flags {
    /// By the term of the ID.
    all: HashMap<u64, Vec<Flag>>,
    /// By alert.
    counts: BTreeMap<u64, usize>,
}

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
            flags.insert(decode(&bytes)?);
        }
        Ok(flags)
    }

    fn insert(&mut self, flag: Flag) {
        *self.counts.entry(flag.alert()).or_default() += 1;
        self.all.entry(id_term(&flag.name.0)).or_insert_with(|| Vec::with_capacity(1)).push(flag);
    }

    fn of(&self, alert: u64) -> impl Iterator<Item = &Flag> {
        let all = self.any(alert).then(|| self.all.values().flatten());
        all.into_iter().flatten().filter(move |flag| flag.alert() == alert)
    }

    fn under(&self, term: u64) -> impl Iterator<Item = &Flag> {
        self.all.get(&term).into_iter().flatten()
    }

    fn in_runs(&self, runs: &[IdRun]) -> impl Iterator<Item = &Flag> {
        runs.iter().flat_map(|run| self.under(id_term(&run.id)).filter(|flag| run.has(&flag.name.0, flag.name.1)))
    }

    pub(crate) fn last_serial(&self) -> u64 {
        self.all.values().flatten().map(|flag| split(flag.key).1).max().unwrap_or(0)
    }

    pub(crate) fn any(&self, alert: u64) -> bool {
        self.counts.get(&alert).is_some_and(|count| *count > 0)
    }

    pub(super) fn names(&self, alert: u64) -> impl Iterator<Item = Name> {
        self.of(alert).map(|flag| flag.name.clone())
    }

    /// Each with its alert.
    pub(super) fn touched(&self, terms: &[u64]) -> impl Iterator<Item = (u64, Name)> {
        terms.iter().flat_map(|term| self.under(*term)).map(|flag| (flag.alert(), flag.name.clone()))
    }

    pub(super) fn exactly(&self, alert: u64, name: &Name) -> impl Iterator<Item = Flag> {
        self.under(id_term(&name.0)).filter(move |flag| flag.alert() == alert && flag.name == *name).cloned()
    }

    /// An instance's own. It has several if instances that had each fired have merged.
    pub(super) fn within(&self, alert: u64, runs: &[IdRun]) -> Vec<Flag> {
        self.in_runs(runs).filter(|flag| flag.alert() == alert).cloned().collect()
    }

    /// Removes those of every alert.
    pub(crate) fn forgetting(&self, activity: ActivityNo, runs: &[IdRun]) -> Changes {
        let removed = self.in_runs(runs).filter(|flag| flag.activity == activity).cloned().collect();
        Changes { removed, ..Changes::default() }
    }

    pub(crate) fn clearing(&self, alert: u64) -> Changes {
        Changes { removed: self.of(alert).cloned().collect(), ..Changes::default() }
    }

    /// It follows what has been stored.
    pub(crate) fn apply(&mut self, changes: Changes) {
        for flag in changes.removed {
            let term = id_term(&flag.name.0);
            let alike = self.all.entry(term).or_default();
            *self.counts.entry(flag.alert()).or_default() -= alike.extract_if(.., |other| *other == flag).count();
            if alike.is_empty() {
                self.all.remove(&term);
            }
        }
        changes.added.into_values().for_each(|flag| self.insert(flag));
    }
}

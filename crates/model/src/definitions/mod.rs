//! What is tracked: activities and their items, and the views of them.
//!
//! Activities and items keep their numbers for good. Removing one only hides it, so stored events always
//! make sense and a removal can be undone.

pub mod alerts;
mod changes;
mod connections;
mod entry;
mod export;
mod read;
mod rollback;
pub mod tracking;
pub mod views;
mod whole;

use std::borrow::Cow;

use milepost_api::{AlertRule, Channel};
use milepost_content::Namespaces;
use serde::{Deserialize, Serialize};

pub use self::changes::{describe_changes, needs_rework};
pub use self::connections::Connection;
pub use self::export::to_toml;
pub use self::read::{Problem, Reading, apply_file, apply_sections};
pub use self::rollback::roll_back;
use self::tracking::{Profile, Service};
use self::views::{Facet, Named, View};
use crate::calendar::{Calendar, Timetable};
use crate::names::{fold_case, quote, same_name, suggest};
use crate::time::Period;
use crate::value::{ItemType, Usage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ActivityNo(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemNo(pub u16);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    /// Every activity ever defined, each at the index of its number. The first is message tracking's.
    pub activities: Vec<Activity>,
    pub views: Named<View>,
    pub calendars: Named<Calendar>,
    pub namespaces: Namespaces,
    pub profiles: Named<Profile>,
    pub services: Named<Service>,
    pub channels: Named<Channel>,
    pub alerts: Named<AlertRule>,
    pub connections: Named<Connection>,
}

impl Default for Definitions {
    fn default() -> Self {
        let (views, calendars, namespaces, profiles, services, channels, alerts, connections) = Default::default();
        Self {
            activities: vec![crate::tracking::activity()],
            views,
            calendars,
            namespaces,
            profiles,
            services,
            channels,
            alerts,
            connections,
        }
    }
}

/// What an activity or item is called, and whether it is still in use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub former_names: Vec<String>,
    pub removed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub no: ActivityNo,
    pub label: Label,
    pub description: String,
    pub ids_ignore_case: bool,
    pub zone: Option<String>,
    pub reuse_after: Period,
    pub online_window: Period,
    pub keep: Period,
    pub keys: Vec<ItemNo>,
    /// Every item ever defined, each at the index of its number.
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub label: Label,
    pub kind: ItemType,
    pub take_first: bool,
}

/// What an activity's stored data allows a change of definition to do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredData {
    pub any: bool,
    items: Vec<Usage>,
}

impl StoredData {
    pub fn usage(&self, item: ItemNo) -> Usage {
        self.items.get(usize::from(item.0)).copied().unwrap_or_default()
    }

    /// It rises whenever the type of some column widens.
    pub fn decimal_places(&self) -> u64 {
        self.items.iter().map(|usage| u64::from(usage.places)).sum()
    }

    pub fn note(&mut self, event: &crate::event::Event<'_>) {
        self.any = true;
        for (item, value) in &event.data {
            let index = usize::from(item.0);
            if self.items.len() <= index {
                self.items.resize(index + 1, Usage::default());
            }
            self.items[index].note(value);
        }
    }
}

impl Label {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), former_names: Vec::new(), removed: false }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.former_names).map(String::as_str)
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.names().any(|own| same_name(own, name))
    }

    fn rename(&mut self, name: &str) {
        let old = std::mem::replace(&mut self.name, name.into());
        self.former_names.push(old);
        self.former_names.retain(|former| !same_name(former, name));
    }
}

impl Definitions {
    pub fn activity(&self, no: ActivityNo) -> &Activity {
        &self.activities[usize::from(no.0)]
    }

    pub fn in_use(&self) -> impl Iterator<Item = &Activity> {
        self.activities.iter().filter(|activity| !activity.label.removed)
    }

    /// Those in use that users defined.
    pub fn in_business(&self) -> impl Iterator<Item = &Activity> {
        self.in_use().filter(|activity| !activity.is_tracking())
    }

    /// As [`Self::named`], for an activity that takes events.
    pub fn named_for_events(&self, name: &str) -> Result<&Activity, String> {
        let activity = Some(self.named(name)?).filter(|activity| !activity.is_tracking());
        activity.ok_or_else(|| format!("{} is built in, and takes only messages; name another activity", quote(name)))
    }

    /// What a view shows of each of its activities that is in use.
    pub fn facets<'a>(&'a self, view: &'a View) -> impl Iterator<Item = (&'a Activity, &'a Facet)> {
        view.facets
            .iter()
            .map(|(no, facet)| (self.activity(*no), facet))
            .filter(|(activity, _)| !activity.label.removed)
    }

    pub fn timetable(&self, calendar: &str) -> Result<Timetable, String> {
        Timetable::new(self.calendars.named("calendar", calendar)?.1).map_err(|(_, error)| error)
    }

    /// Finds an activity in use by any name that it has had.
    pub fn named(&self, name: &str) -> Result<&Activity, String> {
        match self.activities.iter().find(|activity| activity.label.answers_to(name)) {
            Some(activity) if !activity.label.removed => Ok(activity),
            Some(_) => Err(format!("activity {} was removed; deploy it again to get it back", quote(name))),
            None => {
                let hint = suggest(name, self.in_business().map(Activity::name));
                Err(format!("unknown activity {} ({hint}); correct the name or deploy the activity", quote(name)))
            }
        }
    }
}

impl Activity {
    pub fn new(no: ActivityNo, name: &str) -> Self {
        Self {
            no,
            label: Label::new(name),
            description: String::new(),
            ids_ignore_case: false,
            zone: None,
            reuse_after: Period::of_days("30 days", 30),
            online_window: Period::of_days("6 months", 181),
            keep: Period::forever(),
            keys: Vec::new(),
            items: Vec::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.label.name
    }

    pub fn is_tracking(&self) -> bool {
        self.no == crate::tracking::ACTIVITY
    }

    /// As it is before a file says anything about it.
    fn blank(&self) -> Self {
        if self.is_tracking() { crate::tracking::activity() } else { Self::new(self.no, self.name()) }
    }

    pub fn item(&self, no: ItemNo) -> &Item {
        &self.items[usize::from(no.0)]
    }

    pub fn numbered_items(&self) -> impl Iterator<Item = (ItemNo, &Item)> {
        (0..).map(ItemNo).zip(&self.items)
    }

    pub fn items_in_use(&self) -> impl Iterator<Item = (ItemNo, &Item)> {
        self.numbered_items().filter(|(_, item)| !item.label.removed)
    }

    /// Finds an item, removed or not, by any name that it has had.
    pub fn item_named(&self, name: &str) -> Option<ItemNo> {
        self.numbered_items().find(|(_, item)| item.label.answers_to(name)).map(|(no, _)| no)
    }

    pub fn unknown_item(&self, name: &str) -> String {
        let hint = suggest(name, self.items_in_use().map(|(_, item)| item.name()));
        format!("activity {} has no item {} ({hint}); correct the name or add the item", self.name(), quote(name))
    }

    /// The form in which two spellings of one ID are equal.
    pub fn id_key<'a>(&self, id: &'a str) -> Cow<'a, str> {
        if self.ids_ignore_case { fold_case(id) } else { Cow::Borrowed(id) }
    }
}

impl Item {
    pub fn new(name: &str, kind: ItemType) -> Self {
        Self { label: Label::new(name), kind, take_first: false }
    }

    pub fn name(&self) -> &str {
        &self.label.name
    }
}

fn ids_word(ignore_case: bool) -> &'static str {
    if ignore_case { "ignore-case" } else { "exact" }
}

fn take_word(first: bool) -> &'static str {
    if first { "first" } else { "last" }
}

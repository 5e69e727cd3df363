//! Applies a TOML file to the definitions. What the file does not mention stays.

use std::ops::Range;

use toml_edit::Document;

use super::entry::{Entry, entries};
use super::{Activity, ActivityNo, Definitions, Item, ItemNo, Label, StoredData, alerts, connections, tracking, views};
use crate::limits;
use crate::names::{quote, same_name, suggest};
use crate::value::ItemType;

const SECTIONS: [&str; 9] =
    ["activities", "views", "calendars", "namespaces", "profiles", "services", "channels", "alerts", "connections"];
const ACTIVITY_KEYS: [&str; 10] =
    ["items", "keys", "ids", "zone", "reuse_after", "online_window", "keep", "description", "was", "removed"];
const ITEM_KEYS: [&str; 4] = ["type", "take", "was", "removed"];

#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    /// Bytes of the file.
    pub span: Range<usize>,
    pub message: String,
    pub remedy: String,
}

impl Problem {
    pub fn line_in(&self, text: &str) -> u64 {
        1 + text.bytes().take(self.span.start).filter(|byte| *byte == b'\n').count() as u64
    }

    /// For errors of the form "what is wrong; what to do".
    pub fn explained(span: Range<usize>, error: &str) -> Self {
        let (message, remedy) = error.rsplit_once("; ").unwrap_or((error, "correct the value"));
        Self { span, message: message.into(), remedy: remedy.into() }
    }
}

/// Everything wrong with a file. With any problem, the definitions are unusable.
#[derive(Debug, Default)]
pub struct Reading {
    pub problems: Vec<Problem>,
    /// Where the file mentions each part of a view, by [`views::place`], and each of a profile, service or alert.
    pub places: Vec<(String, Range<usize>)>,
}

/// `stored` is indexed by activity number, and may be short.
pub fn apply_file(definitions: &mut Definitions, text: &str, stored: &[StoredData]) -> Reading {
    apply_sections(definitions, text, stored, |_| true)
}

/// The same, passing over the sections that are not `wanted`.
pub fn apply_sections(
    definitions: &mut Definitions,
    text: &str,
    stored: &[StoredData],
    wanted: fn(&str) -> bool,
) -> Reading {
    let mut reading = Reading::default();
    let document = match Document::parse(text) {
        Ok(document) => document,
        Err(error) => {
            let (span, message) = (error.span().unwrap_or(0..0), error.message().trim().to_owned());
            reading.problems.push(Problem { span, message, remedy: "correct the TOML syntax".into() });
            return reading;
        }
    };
    let mut sections = entries(document.as_table());
    sections.retain(|section| wanted(section.key));
    // Views name activities, so those come first.
    sections.sort_by_key(|section| section.key != "activities");
    for section in sections {
        let outcome = match section.key {
            "activities" => section.children().map(|activities| {
                let mut seen = Vec::new();
                for entry in activities {
                    let outcome = apply_activity(definitions, &entry, stored, &mut seen, &mut reading.problems);
                    reading.problems.extend(outcome.err());
                }
            }),
            "views" => views::read::apply_views(definitions, &section, &mut reading),
            "calendars" => views::read::apply_calendars(definitions, &section, &mut reading),
            "namespaces" => tracking::read::apply_namespaces(definitions, &section),
            "profiles" => tracking::read::apply_profiles(definitions, &section, &mut reading),
            "services" => tracking::read::apply_services(definitions, &section, &mut reading),
            "channels" => alerts::apply_channels(definitions, &section, &mut reading),
            "alerts" => alerts::apply_alerts(definitions, &section, &mut reading),
            "connections" => connections::apply_connections(definitions, &section, &mut reading),
            _ => Err(section.unknown(&SECTIONS)),
        };
        reading.problems.extend(outcome.err());
    }
    reading.problems.sort_by_key(|problem| problem.span.start);
    reading
}

fn apply_activity(
    definitions: &mut Definitions,
    entry: &Entry<'_>,
    stored: &[StoredData],
    seen: &mut Vec<usize>,
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let mut settings = entry.children()?;
    let labels: Vec<&Label> = definitions.activities.iter().map(|activity| &activity.label).collect();
    let naming = Naming::read(entry, &settings, &labels, 1..1 + limits::ACTIVITIES, seen)?;
    if naming.index == definitions.activities.len() {
        definitions.activities.push(Activity::new(ActivityNo(naming.index as u16), entry.key));
    }
    let activity = &mut definitions.activities[naming.index];
    let is_settable = |setting: &&Entry<'_>| ["items", "keys", "online_window", "keep"].contains(&setting.key);
    if let Some(setting) = settings.iter().find(|setting| activity.is_tracking() && !is_settable(setting)) {
        let message =
            format!("{} is message tracking's own activity, and its {} is fixed", activity.name(), setting.key);
        return Err(setting.problem(message, "set only online_window, keep, keys and items, or choose another name"));
    }
    naming.apply(&mut activity.label);
    let stored = stored.get(naming.index).cloned().unwrap_or_default();
    // `keys` names items, so they come first.
    settings.sort_by_key(|setting| setting.key != "items");
    for setting in &settings {
        let outcome = apply_setting(activity, setting, &stored, problems);
        problems.extend(outcome.err());
    }
    Ok(())
}

fn apply_setting(
    activity: &mut Activity,
    setting: &Entry<'_>,
    stored: &StoredData,
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    match setting.key {
        "items" => {
            let mut seen = Vec::new();
            for entry in setting.children()? {
                problems.extend(apply_item(activity, &entry, stored, &mut seen).err());
            }
        }
        "keys" => {
            let key = |name: &str| activity.item_named(name).ok_or_else(|| activity.unknown_item(name));
            let keys: Result<Vec<_>, _> = setting.texts()?.into_iter().map(key).collect();
            activity.keys = keys.map_err(|error| setting.explained(&error))?;
            activity.keys.extend(activity.blank().keys);
            activity.keys.sort();
            activity.keys.dedup();
        }
        "ids" => {
            let ignore_case = setting.one_of(&["exact", "ignore-case"])? == 1;
            if ignore_case != activity.ids_ignore_case && stored.any {
                let message = format!("ids cannot change, because {} already has data", activity.name());
                return Err(setting.problem(message, "keep the setting, or define a new activity"));
            }
            activity.ids_ignore_case = ignore_case;
        }
        "zone" if setting.text()? == "none" => activity.zone = None,
        "zone" => activity.zone = Some(setting.zone()?),
        "reuse_after" => activity.reuse_after = setting.period()?,
        "online_window" => activity.online_window = setting.period()?,
        "keep" => activity.keep = setting.period()?,
        "description" => activity.description = setting.text()?.into(),
        "was" | "removed" => {}
        _ => return Err(setting.unknown(&ACTIVITY_KEYS)),
    }
    Ok(())
}

fn apply_item(
    activity: &mut Activity,
    entry: &Entry<'_>,
    stored: &StoredData,
    seen: &mut Vec<usize>,
) -> Result<(), Problem> {
    let settings = if entry.value.is_table_like() { entry.children()? } else { Vec::new() };
    if let Some(setting) = settings.iter().find(|setting| !ITEM_KEYS.contains(&setting.key)) {
        return Err(setting.unknown(&ITEM_KEYS));
    }
    let setting = |key: &str| settings.iter().find(|setting| setting.key == key);
    let labels: Vec<&Label> = activity.items.iter().map(|item| &item.label).collect();
    let naming = Naming::read(entry, &settings, &labels, 0..limits::ITEMS_PER_ACTIVITY, seen)?;
    let type_entry = if entry.value.is_table_like() { setting("type") } else { Some(entry) };
    let kind = match (type_entry, activity.items.get(naming.index)) {
        (Some(type_entry), _) => ItemType::ALL[type_entry.one_of(&ItemType::ALL.map(ItemType::name))?],
        (None, Some(item)) => item.kind,
        (None, None) => return Err(entry.problem(format!("item {} has no type", entry.key), "add type = \"text\"")),
    };
    if activity.is_tracking() && (naming.index < crate::tracking::OWN_ITEMS || kind != ItemType::Text) {
        let message = format!("{} is built in, and its own items are fixed", activity.name());
        return Err(entry.problem(message, "add text items under other names, which take the property of that name"));
    }
    if naming.index == activity.items.len() {
        activity.items.push(Item::new(entry.key, kind));
    }
    let item = &mut activity.items[naming.index];
    let usage = stored.usage(ItemNo(naming.index as u16));
    if !usage.fits(kind) {
        let possible: Vec<_> = ItemType::ALL.into_iter().filter(|kind| usage.fits(*kind)).map(ItemType::name).collect();
        let message = format!("{} holds {} values that {kind} cannot keep exactly", item.name(), item.kind);
        return Err(entry.problem(message, &format!("use {}, or add a new item", possible.join(" or "))));
    }
    item.kind = kind;
    if let Some(take) = setting("take") {
        item.take_first = take.one_of(&["last", "first"])? == 1;
    }
    naming.apply(&mut item.label);
    Ok(())
}

/// Which activity or item an entry is about, and what it says about its name.
struct Naming<'a> {
    /// One past the end for something new.
    index: usize,
    name: &'a str,
    was: Vec<&'a str>,
    removed: bool,
}

impl<'a> Naming<'a> {
    fn read(
        entry: &Entry<'a>,
        settings: &[Entry<'a>],
        labels: &[&Label],
        room: Range<usize>,
        seen: &mut Vec<usize>,
    ) -> Result<Self, Problem> {
        let setting = |key: &str| settings.iter().find(|setting| setting.key == key);
        let was = setting("was").map(Entry::texts).transpose()?.unwrap_or_default();
        let removed = entry.is_removed()?;
        let mut index = labels.len();
        entry.check_name(entry.key)?;
        for name in std::iter::once(&entry.key).chain(&was) {
            // An old name is no column's, so it may start as Milepost's own do.
            entry.check_name(&name.replace('_', "-"))?;
            let Some(found) = labels.iter().position(|label| label.answers_to(name)) else { continue };
            if index != labels.len() && index != found {
                let message = format!("{} and {} both exist, and cannot be merged", entry.key, quote(name));
                return Err(entry.problem(message, "choose a name that was never used"));
            }
            index = found;
        }
        if index < labels.len() && seen.contains(&index) {
            let message =
                format!("{} is {} again: names ignore case, and old names stay", entry.key, labels[index].name);
            return Err(entry.problem(message, "keep one of the two entries"));
        }
        if index == labels.len() && removed && setting("type").or(setting("items")).is_none() {
            let remedy = suggest(entry.key, labels.iter().map(|label| &*label.name));
            return Err(entry.problem(format!("there is no {} to remove", quote(entry.key)), &remedy));
        }
        if index >= room.end {
            let limit = room.len();
            return Err(entry.problem(format!("there are already {limit}, removed ones included"), "split the work"));
        }
        seen.push(index);
        Ok(Self { index, name: entry.key, was, removed })
    }

    fn apply(&self, label: &mut Label) {
        // Another case alone is no rename, unless `was` asks for it.
        if !same_name(&label.name, self.name) || !self.was.is_empty() {
            label.rename(self.name);
        }
        for name in &self.was {
            if !label.answers_to(name) {
                label.former_names.push((*name).into());
            }
        }
        label.removed = self.removed;
    }
}

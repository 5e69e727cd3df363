//! What differs between two versions of the definitions.

use super::export::{settings, table_of};
use super::views::{Facet, Named, View};
use super::{Activity, Definitions, Label, take_word};
use crate::value::ItemType;

/// One line for each difference, in words for the person who deploys.
pub fn describe_changes(old: &Definitions, new: &Definitions) -> Vec<String> {
    let mut lines = Vec::new();
    for activity in &new.activities {
        let name = activity.name();
        let blank = Activity::new(activity.no, name);
        let before = old.activities.get(usize::from(activity.no.0)).unwrap_or_else(|| {
            lines.push(format!("add activity {name}"));
            &blank
        });
        describe_label(&mut lines, "activity ", &before.label, &activity.label);
        for (index, item) in activity.items.iter().enumerate() {
            let path = format!("{name}.{}", item.name());
            let Some(was) = before.items.get(index) else {
                lines.push(format!("add item {path} ({})", item.kind));
                continue;
            };
            describe_label(&mut lines, &format!("item {name}."), &was.label, &item.label);
            if was.kind != item.kind {
                lines.push(format!("change item {path} from {} to {}", was.kind, item.kind));
            }
            if was.take_first != item.take_first {
                lines.push(format!("make item {path} take the {} value", take_word(item.take_first)));
            }
        }
        for ((key, value), (_, was)) in settings(activity).into_iter().zip(settings(before)) {
            let changed =
                if key == "keys" { activity.keys != before.keys } else { value.to_string() != was.to_string() };
            if changed {
                lines.push(format!("set {key} of {name} to {value}"));
            }
        }
    }
    describe_named(&mut lines, "calendar ", &old.calendars, &new.calendars);
    for (name, view) in new.views.iter() {
        describe_view(&mut lines, name, old.views.get(name), view, new);
    }
    lines.extend(old.views.missing_from(&new.views).map(|name| format!("remove view {name}")));
    let changed = new.namespaces.iter().filter(|(prefix, uri)| old.namespaces.get(*prefix) != Some(uri));
    lines.extend(changed.map(|(prefix, uri)| format!("set namespace {prefix} to {uri:?}")));
    let dropped = old.namespaces.keys().filter(|prefix| !new.namespaces.contains_key(*prefix));
    lines.extend(dropped.map(|prefix| format!("remove namespace {prefix}")));
    describe_named(&mut lines, "profile ", &old.profiles, &new.profiles);
    describe_named(&mut lines, "settings of service ", &old.services, &new.services);
    describe_named(&mut lines, "channel ", &old.channels, &new.channels);
    describe_named(&mut lines, "alert ", &old.alerts, &new.alerts);
    describe_named(&mut lines, "connection ", &old.connections, &new.connections);
    lines
}

fn describe_named<T: PartialEq>(lines: &mut Vec<String>, prefix: &str, old: &Named<T>, new: &Named<T>) {
    for (name, part) in new.iter() {
        match old.get(name) {
            None => lines.push(format!("add {prefix}{name}")),
            Some(was) if was != part => lines.push(format!("change {prefix}{name}")),
            Some(_) => {}
        }
    }
    lines.extend(old.missing_from(new).map(|name| format!("remove {prefix}{name}")));
}

fn describe_view(lines: &mut Vec<String>, name: &str, old: Option<&View>, new: &View, definitions: &Definitions) {
    lines.extend(old.is_none().then(|| format!("add view {name}")));
    let (blank, no_facet) = (View::default(), Facet::default());
    let old = old.unwrap_or(&blank);
    for (key, was, text) in [("description", &old.description, &new.description), ("zone", &old.zone, &new.zone)] {
        lines.extend((was != text).then(|| format!("set {key} of view {name} to {text:?}")));
    }
    for (no, facet) in &new.facets {
        let path = format!("{name}.{}", definitions.activity(*no).name());
        let before = old.facets.get(no).unwrap_or_else(|| {
            lines.push(format!("add {} to view {name}", definitions.activity(*no).name()));
            &no_facet
        });
        let (table, before_table) = (table_of(facet), table_of(before));
        for (key, usual) in [("show", "all"), ("rows", "all"), ("bam_name", ""), ("bam_cubes", "")] {
            let [text, was] =
                [&table, &before_table].map(|it| it.get(key).map_or(format!("{usual:?}"), |it| it.to_string()));
            lines.extend((text != was).then(|| format!("set {key} of {path} to {text}")));
        }
        describe_named(lines, &format!("alias {path}."), &before.aliases, &facet.aliases);
        describe_named(lines, &format!("group {path}."), &before.groups, &facet.groups);
        describe_named(lines, &format!("duration {path}."), &before.durations, &facet.durations);
        describe_named(lines, &format!("dimension {path}."), &before.dimensions, &facet.dimensions);
        describe_named(lines, &format!("measure {path}."), &before.measures, &facet.measures);
        describe_named(lines, &format!("layout {path}."), &before.layouts, &facet.layouts);
        describe_named(lines, &format!("aggregation {path}."), &before.aggregations, &facet.aggregations);
    }
    let dropped = old.facets.keys().filter(|no| !new.facets.contains_key(no));
    lines.extend(dropped.map(|no| format!("remove {} from view {name}", definitions.activity(*no).name())));
}

fn describe_label(lines: &mut Vec<String>, prefix: &str, old: &Label, new: &Label) {
    if old.name != new.name {
        lines.push(format!("rename {prefix}{} to {}", old.name, new.name));
    } else if old.former_names != new.former_names {
        lines.push(format!("let {prefix}{} answer to {}", new.name, new.former_names.join(", ")));
    }
    match (old.removed, new.removed) {
        (false, true) => lines.push(format!("remove {prefix}{} (its data is kept)", new.name)),
        (true, false) => lines.push(format!("restore {prefix}{}", new.name)),
        _ => {}
    }
}

/// Whether stored instances must be worked out again from their events. Every other change is applied on reading.
pub fn needs_rework(old: &Activity, new: &Activity) -> bool {
    old.reuse_after.micros != new.reuse_after.micros
        || new.keys.iter().any(|key| !old.keys.contains(key) && usize::from(key.0) < old.items.len())
        || old.items.iter().zip(&new.items).any(|(old, new)| {
            let cast_is_exact = old.kind == new.kind || (old.kind == ItemType::Integer && new.kind != ItemType::Text);
            old.take_first != new.take_first || !cast_is_exact
        })
}

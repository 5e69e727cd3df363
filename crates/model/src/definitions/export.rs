//! Writes definitions as the TOML that `apply_file` reads.

use toml_edit::{Array, DocumentMut, InlineTable, Item as Toml, Table, value};

use super::{Activity, Item, Label, ids_word, take_word};

/// Settings at their defaults are left out.
pub fn to_toml<'a>(activities: impl IntoIterator<Item = &'a Activity>) -> String {
    let mut section = Table::new();
    section.set_implicit(true);
    for activity in activities {
        section.insert(activity.name(), Toml::Table(activity_table(activity)));
    }
    let mut document = DocumentMut::new();
    document.insert("activities", Toml::Table(section));
    document.to_string()
}

fn activity_table(activity: &Activity) -> Table {
    let usual = Activity::new(activity.no, activity.name());
    let mut table = label_settings(&activity.label).into_table();
    table.set_implicit(true);
    for ((key, own), (_, default)) in settings(activity).into_iter().zip(settings(&usual)) {
        if own.to_string() != default.to_string() {
            table.insert(key, own);
        }
    }
    let items = activity.items.iter().map(|item| (item.name(), item_value(item)));
    table.insert("items", Toml::Table(items.collect()));
    table
}

/// The activity's own settings, as a file writes them.
pub(super) fn settings(activity: &Activity) -> [(&'static str, Toml); 6] {
    [
        ("description", value(&activity.description)),
        ("keys", value(activity.keys.iter().map(|key| activity.item(*key).name()).collect::<Array>())),
        ("ids", value(ids_word(activity.ids_ignore_case))),
        ("zone", value(activity.zone.as_deref().unwrap_or("none"))),
        ("reuse_after", value(&activity.reuse_after.text)),
        ("online_window", value(&activity.online_window.text)),
    ]
}

fn item_value(item: &Item) -> Toml {
    let mut table = InlineTable::from_iter([("type", item.kind.name())]);
    if item.take_first {
        table.insert("take", take_word(true).into());
    }
    table.extend(label_settings(&item.label));
    if table.len() == 1 { value(item.kind.name()) } else { value(table) }
}

fn label_settings(label: &Label) -> InlineTable {
    let mut table = InlineTable::new();
    if !label.former_names.is_empty() {
        table.insert("was", label.former_names.iter().collect::<Array>().into());
    }
    if label.removed {
        table.insert("removed", true.into());
    }
    table
}

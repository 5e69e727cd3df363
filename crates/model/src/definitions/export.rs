//! Writes definitions as the TOML that `apply_file` reads.

use toml_edit::{Array, DocumentMut, InlineTable, Item as Toml, Table, value};

use super::views::Named;
use super::{Activity, Definitions, Item, Label, ids_word, take_word};

/// Settings at their defaults are left out.
pub fn to_toml(definitions: &Definitions) -> String {
    let activities = definitions.activities.iter().filter(|it| !it.is_tracking() || **it != it.blank());
    let activities = activities.map(|activity| (activity.name(), activity_table(activity)));
    let calendars = definitions.calendars.iter().map(|(name, calendar)| (name, table_of(calendar)));
    let views = definitions.views.iter().map(|(name, view)| {
        let mut table = Table::new();
        table.extend([("description", &view.description), ("zone", &view.zone)].map(|(key, text)| (key, value(text))));
        let facets = view.facets.iter().map(|(no, facet)| (definitions.activity(*no).name(), table_of(facet)));
        table.insert("activities", Toml::Table(section(facets)));
        (name, table)
    });
    let mut namespaces: Table = definitions.namespaces.iter().map(|(prefix, uri)| (prefix, value(uri))).collect();
    namespaces.set_implicit(true);
    let profiles = definitions.profiles.iter().map(|(name, profile)| (name, table_with(profile, |key| key == "data")));
    let sections = [
        ("activities", section(activities)),
        ("calendars", section(calendars)),
        ("views", section(views)),
        ("namespaces", namespaces),
        ("profiles", section(profiles)),
        ("services", section(definitions.services.iter().map(|(name, service)| (name, table_of(service))))),
        ("channels", whole_entries(&definitions.channels)),
        ("alerts", whole_entries(&definitions.alerts)),
        ("connections", whole_entries(&definitions.connections)),
    ];
    DocumentMut::from(section(sections)).to_string()
}

fn whole_entries<T: Default + serde::Serialize>(entries: &Named<T>) -> Table {
    section(entries.iter().map(|(name, entry)| (name, table_with(&super::whole::written(entry), |_| false))))
}

/// Tables under a header that is not written.
fn section<'a>(tables: impl IntoIterator<Item = (&'a str, Table)>) -> Table {
    let mut section: Table = tables.into_iter().map(|(name, table)| (name, Toml::Table(table))).collect();
    section.set_implicit(true);
    section
}

/// Its own tables get headers, and deeper ones stand on one line.
pub(super) fn table_of(settings: &impl serde::Serialize) -> Table {
    table_with(settings, |_| true)
}

fn table_with(settings: &impl serde::Serialize, has_header: fn(&str) -> bool) -> Table {
    let document = toml_edit::ser::to_document(settings).expect("these types mirror the file");
    let unfold = |item: Toml| item.into_table().map_or_else(|other| other, Toml::Table);
    document
        .into_table()
        .into_iter()
        .map(|(key, item)| if has_header(&key) { (key, unfold(item)) } else { (key, item) })
        .collect()
}

fn activity_table(activity: &Activity) -> Table {
    let usual = activity.blank();
    let mut table = label_settings(&activity.label).into_table();
    table.set_implicit(true);
    for ((key, own), (_, default)) in settings(activity).into_iter().zip(settings(&usual)) {
        if own.to_string() != default.to_string() {
            table.insert(key, own);
        }
    }
    let items = activity.items.iter().skip(usual.items.len()).map(|item| (item.name(), item_value(item)));
    table.insert("items", Toml::Table(items.collect()));
    table
}

/// The activity's own settings, as a file writes them.
pub(super) fn settings(activity: &Activity) -> [(&'static str, Toml); 7] {
    [
        ("description", value(&activity.description)),
        ("keys", value(activity.keys.iter().map(|key| activity.item(*key).name()).collect::<Array>())),
        ("ids", value(ids_word(activity.ids_ignore_case))),
        ("zone", value(activity.zone.as_deref().unwrap_or("none"))),
        ("reuse_after", value(&activity.reuse_after.text)),
        ("online_window", value(&activity.online_window.text)),
        ("keep", value(&activity.keep.text)),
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

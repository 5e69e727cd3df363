//! Fits a converted definition to those that are deployed, so that deploying it undoes nothing unseen.

use anyhow::Result;
use itertools::Itertools;
use milepost_model::definitions::views::Facet;
use milepost_model::definitions::{Definitions, to_toml};
use milepost_model::names::same_name;

use super::Notes;

/// A key replaces its deployed value, so those that users may have set are given it, or left out.
pub(super) fn as_toml(mut own: Definitions, before: &Definitions, notes: &mut Notes) -> Result<String> {
    for activity in own.activities.iter_mut().filter(|activity| !activity.is_tracking()) {
        let Ok(earlier) = before.named(activity.name()) else { continue };
        activity.zone = activity.zone.take().filter(|_| earlier.zone.is_none());
        let keys = earlier.keys.iter().map(|key| activity.item_named(earlier.item(*key).name()));
        // With a key that the file does not know, the deployed ones stay as they are.
        let keys = keys.chain(activity.keys.iter().copied().map(Some)).collect::<Option<Vec<_>>>();
        activity.keys = keys.unwrap_or_default().into_iter().sorted().dedup().collect();
    }
    for (name, view) in own.views.iter() {
        for (activity, facet) in own.facets(view) {
            let earlier = before.named(activity.name()).ok().and_then(|it| before.views.get(name)?.facets.get(&it.no));
            let is_gone = |column: &&str| !columns(facet).any(|own| same_name(own, column));
            let gone = earlier.into_iter().flat_map(Facet::own_columns).filter(is_gone).join(", ");
            if !gone.is_empty() {
                notes.push(format!("{name}.{} goes on showing {gone}, which the file does not mention; deploy removed = true for each that should go", activity.name()));
            }
        }
    }
    let mut toml: toml_edit::DocumentMut = to_toml(&own).parse()?;
    let views =
        toml.get_mut("views").and_then(|views| views.as_table_mut()).into_iter().flat_map(|views| views.iter_mut());
    for view in views.filter_map(|(_, view)| view.as_table_mut()) {
        view.retain(|key, _| !["zone", "description"].contains(&key));
    }
    Ok(toml.to_string())
}

fn columns(facet: &Facet) -> impl Iterator<Item = &str> {
    facet.own_columns().chain(facet.show.iter().flatten().map(String::as_str))
}

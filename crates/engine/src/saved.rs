//! Saved searches and pivot layouts. They follow an activity's renames, and outlive a view that is removed.

use std::sync::Arc;

use itertools::Itertools;
use milepost_api::{Saved, SavedList, Saving};
use milepost_model::definitions::ActivityNo;
use milepost_model::definitions::views::place;
use milepost_model::limits;
use milepost_model::names::{check_name, quote, same_name};
use milepost_model::time::Time;
use milepost_store::{Shelf, Snapshot};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::clock::Clock;
use crate::records::{encode, records_from};
use crate::{Caller, Engine, Error, Result, State};

/// Kept under the time at which its name was first saved.
#[derive(Serialize, Deserialize)]
struct Record {
    activity: ActivityNo,
    saved_at: Time,
    /// The number of the only one who sees it. A reader's filter may name what other readers must not learn.
    owner: Option<u64>,
    /// A [`Saving`].
    json: String,
}

/// Whether it picks instances in a view whose readers each get other rows.
fn may_name_a_partner(content: &Saving, activity: ActivityNo, state: &State) -> bool {
    let facet = content.view.as_ref().and_then(|view| state.definitions().views.get(view)?.facets.get(&activity));
    let mut scopes = content.search.iter().map(|it| &it.scope).chain(content.pivot.iter().map(|it| &it.scope));
    let picks = scopes.any(|it| it.filter.is_some() || !it.slices.is_empty())
        || content.search.iter().any(|it| it.cell.is_some() || it.after.is_some());
    picks && facet.is_some_and(|facet| facet.rows.as_ref().is_some_and(|rows| rows.contains('$')))
}

/// Those that the caller sees, with the names that their activities and views have now. Those of removed activities are left out.
fn all(store: &dyn Snapshot, state: &State, caller: &Caller) -> Result<Vec<Saved>> {
    let told = |record: Result<(u64, Record)>| {
        let (number, record) = record?;
        let activity = state.definitions().activity(record.activity);
        let mut content: Saving = serde_json::from_str(&record.json).map_err(Error::internal)?;
        content.activity = activity.name().into();
        content.view = content.view.map(|view| match state.definitions().views.named("view", &view) {
            Ok((name, _)) => name.into(),
            Err(_) => view,
        });
        let is_seen = content.view.as_ref().map_or(caller.reads_all(), |view| caller.reads(view))
            && record.owner.map_or_else(
                || caller.reads_all() || !may_name_a_partner(&content, activity.no, state),
                |owner| owner == caller.number,
            );
        let saved =
            Saved { number, saved_at: Some(record.saved_at.to_string()), shared: record.owner.is_none(), content };
        Ok((is_seen && !activity.label.removed).then_some(saved))
    };
    records_from(store, Shelf::Saved, 0).map(told).flatten_ok().collect()
}

/// The layouts of the views that the caller reads.
fn deployed(state: &State, caller: &Caller) -> Vec<Saved> {
    let (definitions, mut all) = (state.definitions(), Vec::new());
    for (view_name, view) in definitions.views.iter().filter(|(name, _)| caller.reads(name)) {
        for (activity, facet) in definitions.facets(view) {
            all.extend(facet.layouts.iter().map(|(name, layout)| {
                // Short enough to be below the times that number the others.
                let number = xxh3_64(place(view_name, activity.name(), name).as_bytes()) >> 24;
                let (view, activity) = (Some(view_name.into()), activity.name().into());
                let content =
                    Saving { name: name.into(), view, activity, pivot: Some(layout.pivot()), ..Saving::default() };
                Saved { number, saved_at: None, shared: true, content }
            }));
        }
    }
    all
}

impl Engine {
    pub async fn saved(&self, caller: Arc<Caller>) -> Result<SavedList> {
        self.blocking(move |core| {
            let state = core.state();
            Ok(SavedList {
                saved: [deployed(&state, &caller), all(&*core.store.snapshot()?, &state, &caller)?].concat(),
            })
        })
        .await
    }

    /// Replaces one of the same name, kind, view and activity. It is durable when this returns.
    pub async fn save(&self, caller: Arc<Caller>, content: Saving) -> Result<Saved> {
        check_name(&content.name)
            .map_err(|rule| Error::Invalid(format!("{} is not a valid name; {rule}", quote(&content.name))))?;
        let json = serde_json::to_string(&content).map_err(Error::internal)?;
        if json.len() > limits::SAVED_BYTES {
            return Err(Error::TooLarge(format!("what is saved has at most {} KiB", limits::SAVED_BYTES >> 10)));
        }
        self.blocking(move |core| {
            let _editing = core.editing.lock();
            let (store, state) = (core.store.snapshot()?, core.state());
            let activity = state.activity(&content.activity)?;
            let shared = caller.reads_all();
            let is_namesake = |Saved { content: other, shared: is_shared, .. }: &Saved| {
                let views = [&other.view, &content.view].map(|view| view.as_deref().unwrap_or_default());
                *is_shared == shared
                    && same_name(&other.name, &content.name)
                    && same_name(views[0], views[1])
                    && other.activity == activity.name()
                    && other.pivot.is_some() == content.pivot.is_some()
            };
            let seen = all(&*store, &state, &caller)?;
            let limit = if shared { limits::SAVED } else { limits::SAVED_PER_READER };
            let number = match seen.iter().find(|saved| is_namesake(saved)) {
                Some(old) => old.number,
                None if seen.iter().filter(|saved| saved.shared == shared).count() >= limit => {
                    return Err(Error::TooLarge(format!(
                        "there are already {limit} saved searches and layouts; delete some"
                    )));
                }
                None => core.next_key(&*store, Shelf::Saved, usize::MAX, "")?,
            };
            let record = Record {
                activity: activity.no,
                saved_at: Clock::now(),
                owner: (!shared).then_some(caller.number),
                json,
            };
            drop(store);
            core.put(Shelf::Saved, [(number, Some(encode(&record)))])?;
            Ok(Saved { number, saved_at: Some(record.saved_at.to_string()), shared, content })
        })
        .await
    }

    pub async fn delete_saved(&self, caller: Arc<Caller>, number: u64) -> Result<()> {
        self.blocking(move |core| {
            let _editing = core.editing.lock();
            if deployed(&core.state(), &caller).iter().any(|layout| layout.number == number) {
                return Err(Error::Invalid("this layout is part of its view; deploy it with removed = true".into()));
            }
            let found =
                all(&*core.store.snapshot()?, &core.state(), &caller)?.into_iter().find(|it| it.number == number);
            let saved = found.ok_or_else(|| Error::NotFound(format!("nothing is saved under the number {number}")))?;
            if saved.shared && !caller.reads_all() {
                return Err(Error::Forbidden("this is shared, and only a designer or an operator deletes it".into()));
            }
            core.put(Shelf::Saved, [(number, None)])
        })
        .await
    }
}

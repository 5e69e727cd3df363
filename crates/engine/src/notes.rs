//! Notes on instances.
//!
//! A note is no event: it changes no row, total or idle time. It names its instance by an ID and a time within that
//! ID's run, so it follows merges, and goes when its instance is erased or purged.

use std::sync::Arc;

use milepost_api::{NewNote, Notes, NotesQuery};
use milepost_model::definitions::ActivityNo;
use milepost_model::limits;
use milepost_model::time::Time;
use milepost_store::Shelf;
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::read::{Fetched, Reader, Screen, Story, page_size, time_given};
use crate::records::{decode, encode, records_from};
use crate::{Caller, Core, Engine, Error, Result};

const NOTES_PER_READ: usize = 1024;

/// Kept under the time at which it was written.
#[derive(Serialize, Deserialize)]
struct Note {
    activity: ActivityNo,
    id: String,
    run_at: Time,
    text: String,
    author: String,
    /// Its writer's number.
    owner: u64,
    resolved_at: Option<Time>,
}

impl Note {
    /// A note may tell of anything, so a reader of views sees only their own.
    fn is_for(&self, caller: &Caller) -> bool {
        caller.reads_all() || self.owner == caller.number
    }

    fn told(&self, number: u64, story: &Story<'_>) -> milepost_api::Note {
        milepost_api::Note {
            number,
            activity: story.activity.name().into(),
            id: story.id().into(),
            first_at: story.extent().0.to_string(),
            text: self.text.clone(),
            author: self.author.clone(),
            written_at: Time(number as i64).to_string(),
            resolved_at: self.resolved_at.map(|at| at.to_string()),
        }
    }
}

/// The notes on activities in use that `wanted` picks, oldest first.
fn notes(reader: &Reader<'_>, wanted: impl Fn(&Note) -> bool) -> Result<Vec<(u64, Note)>> {
    let keep = |note: &Note| !reader.state.definitions().activity(note.activity).label.removed && wanted(note);
    let all = records_from(&*reader.stock.store, Shelf::Notes, 0);
    all.filter(|record| record.as_ref().map_or(true, |(_, note)| keep(note))).collect()
}

/// Gives each note with its instance, if that still exists.
fn place(
    reader: &Reader<'_>,
    notes: &[(u64, Note)],
    mut take: impl FnMut(u64, &Note, Option<Story<'_>>),
) -> Result<()> {
    for notes in notes.chunks(NOTES_PER_READ) {
        let fetched = Fetched::by_ids(reader, notes.iter().map(|(_, note)| &*note.id), false)?;
        let stories = fetched.open()?;
        for (number, note) in notes {
            // The nearest run would be another customer's order, once this one is erased.
            let own = stories.uses(note.activity, &note.id).find(|(_, from, to)| (*from..=*to).contains(&note.run_at));
            take(*number, note, own.map(|(story, ..)| story));
        }
    }
    Ok(())
}

fn check(request: &NewNote) -> Result<()> {
    let length = request.text.trim().chars().count();
    if !(1..=limits::NOTE_CHARS).contains(&length) {
        return Err(Error::Invalid(format!("a note has 1 to {} characters, not {length}", limits::NOTE_CHARS)));
    }
    if request.author.chars().count() > limits::NAME_CHARS {
        return Err(Error::Invalid(format!("an author's name has at most {} characters", limits::NAME_CHARS)));
    }
    Ok(())
}

impl Engine {
    /// The note is durable when this returns.
    pub async fn add_note(&self, caller: Arc<Caller>, screen: Screen, request: NewNote) -> Result<milepost_api::Note> {
        check(&request)?;
        let at = time_given("at", request.at.as_deref())?;
        self.blocking(move |core| {
            let _editing = core.editing.lock();
            let reader = core.reader_behind(screen)?;
            let activity = reader.state.activity(&request.activity)?;
            let fetched = Fetched::by_ids(&reader, std::iter::once(&*request.id), false)?;
            let stories = fetched.open()?;
            let story = stories.need(activity, &request.id, at)?;
            let note = Note {
                activity: activity.no,
                id: story.id().into(),
                run_at: story.correlation.run(story.instance.root).from,
                text: request.text.trim().into(),
                author: if caller.is_user { caller.name.clone() } else { request.author.trim().into() },
                owner: caller.number,
                resolved_at: None,
            };
            let number = core.next_key(&*reader.stock.store, Shelf::Notes, limits::NOTES, "notes")?;
            drop(reader);
            core.put(Shelf::Notes, [(number, Some(encode(&note)))])?;
            Ok(note.told(number, &story))
        })
        .await
    }

    pub async fn notes(&self, caller: Arc<Caller>, screen: Screen, query: NotesQuery) -> Result<Notes> {
        let (at, limit) = (time_given("at", query.at.as_deref())?, page_size(query.limit, 100)?);
        self.blocking(move |core| {
            let reader = core.reader_behind(screen)?;
            let activity = query.activity.as_deref().map(|name| reader.state.activity(name)).transpose()?;
            let fetched = Fetched::by_ids(&reader, query.id.as_deref().into_iter(), false)?;
            let stories = fetched.open()?;
            let only = match (activity, &query.id) {
                (Some(activity), Some(id)) => Some(stories.need(activity, id, at)?),
                (None, Some(_)) => return Err(Error::Invalid("an id needs its activity; give that too".into())),
                (_, None) => None,
            };
            let ids: foldhash::HashSet<_> =
                only.iter().flat_map(|story| story.runs().map(|(id, _)| story.activity.id_key(id))).collect();
            let candidates = notes(&reader, |note| {
                note.is_for(&caller)
                    && activity.is_none_or(|activity| activity.no == note.activity)
                    && only.is_none_or(|story| ids.contains(&story.activity.id_key(&note.id)))
                    && !(query.open == Some(true) && note.resolved_at.is_some())
            })?;
            let mut found = Vec::new();
            place(&reader, &candidates, |number, note, story| {
                let story = story.filter(|story| only.is_none_or(|only| only.identity() == story.identity()));
                found.extend(story.map(|story| note.told(number, &story)));
            })?;
            Ok(Notes { total: found.len() as u64, notes: found.into_iter().rev().take(limit).collect() })
        })
        .await
    }

    pub async fn resolve_note(&self, caller: Arc<Caller>, number: u64) -> Result<()> {
        self.change_note(caller, number, |note| {
            Some(Note { resolved_at: note.resolved_at.or(Some(Clock::now())), ..note })
        })
        .await
    }

    pub async fn delete_note(&self, caller: Arc<Caller>, number: u64) -> Result<()> {
        self.change_note(caller, number, |_| None).await
    }

    async fn change_note(&self, caller: Arc<Caller>, number: u64, change: fn(Note) -> Option<Note>) -> Result<()> {
        self.blocking(move |core| {
            let _editing = core.editing.lock();
            let stored = core.store.snapshot()?.get(Shelf::Notes, &[number])?.remove(0);
            let note = stored.map(|bytes| decode::<Note>(&bytes)).transpose()?.filter(|note| note.is_for(&caller));
            let note = note.ok_or_else(|| Error::NotFound(format!("there is no note {number}")))?;
            core.put(Shelf::Notes, [(number, change(note).map(|note| encode(&note)))])
        })
        .await
    }
}

impl Core {
    /// Deletes the notes whose instances are gone.
    pub(crate) fn drop_stray_notes(&self) -> Result<()> {
        let _editing = self.editing.lock();
        let (reader, mut strays) = (self.reader()?, Vec::new());
        place(&reader, &notes(&reader, |_| true)?, |number, _, story| {
            strays.extend(story.is_none().then_some((number, None)))
        })?;
        drop(reader);
        self.put(Shelf::Notes, strays)
    }
}

//! Exported rows as events.
//!
//! Every event follows from its row, or from what the server already says and will go on saying. So loading again sends
//! the same events, and a later export sends later ones, in whatever order the two are loaded.

use std::hash::BuildHasher;

use anyhow::Result;
use foldhash::HashMap;
use milepost_api::{Event, IMPORT_SOURCE, InstanceName, Reference};
use milepost_model::names::{fold_case, same_name};
use milepost_model::time::Time;
use milepost_model::value::Value;

use super::table::{Column, Table};
use super::{Export, Options, Row, State};

/// Dates a link whose instance is unknown. Anything learned about that later is later than this.
const UNDATED: Time = Time(0);

/// Takes a line of the file with an event.
type Send<'a> = &'a mut dyn FnMut(u64, &Event) -> Result<()>;

/// An instance as the server has it.
#[derive(Clone, Copy)]
pub struct Standing {
    pub first_at: Time,
    pub last_at: Time,
}

/// Loads the exports of one activity: first the instances, then the links, then what follows for open tokens.
pub struct Loader<'a> {
    options: &'a Options,
    hasher: foldhash::quality::RandomState,
    /// By the hash of an ID, its latest row. Only hashes are kept, since exports can be larger than memory.
    rows: HashMap<u64, (Time, State)>,
    /// For the IDs that links name, when their latest instance starts.
    starts: HashMap<u64, Option<Time>>,
    /// The tokens that the exports call open, if they tell.
    open_tokens: Option<foldhash::HashSet<u64>>,
    /// Rows whose ID another row of their file has.
    pub repeated_ids: u64,
    /// Links of IDs that have no instance.
    pub stray_links: u64,
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (hasher, rows, starts, open_tokens, repeated_ids, stray_links) = Default::default();
        Self { options, hasher, rows, starts, open_tokens, repeated_ids, stray_links }
    }

    fn key(&self, id: &str) -> u64 {
        self.hasher.hash_one(fold_case(id))
    }

    fn event(&self, id: &str, at: Time) -> Event {
        Event { at: Some(at.to_string()), source: Some(IMPORT_SOURCE.into()), ..Event::new(&self.options.activity, id) }
    }

    pub fn send_instances(&mut self, export: &Export, send: Send<'_>) -> Result<()> {
        let (options, mut seen) = (self.options, foldhash::HashSet::default());
        export.each_row(options, |row| {
            let (id, at, state, values) =
                (row.need(Column::Id)?, row.modified(options)?, row.state()?, row.values(options)?);
            self.repeated_ids += u64::from(!seen.insert(self.key(id)));
            let latest = self.rows.entry(self.key(id)).or_insert((at, state));
            if (at, state == State::Completed) > (latest.0, latest.1 == State::Completed) {
                *latest = (at, state);
            }
            let (has_begun, end) = match state {
                State::Completed => (true, true),
                State::Active { has_ended } => (true, has_ended),
                State::Hidden { has_ended } => (false, has_ended),
            };
            // BAM keeps no time of beginning. The first milestone is near it, which tells a reused ID from a slow instance.
            let times =
                values.iter().filter_map(|(_, value)| if let Value::Time(time) = value { Some(*time) } else { None });
            let start = times.filter(|time| *time > UNDATED).fold(at, Time::min);
            if has_begun {
                send(row.cells.line(), &Event { begin: true, seq: Some(-1), ..self.event(id, start) })?;
            }
            let data =
                values.iter().map(|(item, value)| (options.items[*item].name().to_owned(), (&*value.text()).into()));
            send(row.cells.line(), &Event { end, seq: Some(0), data: data.collect(), ..self.event(id, at) })
        })
    }

    fn owner<'r>(row: &Row<'r>) -> Result<&'r str> {
        row.need(if row.export.table == Table::Continuations { Column::Parent } else { Column::Id })
    }

    /// Links have no time in BAM, and are dated by their instance's start. This notes whose are wanted.
    pub fn expect_links(&mut self, export: &Export) -> Result<()> {
        export.each_row(self.options, |row| Ok(_ = self.starts.insert(self.key(Self::owner(row)?), None)))
    }

    pub fn note_start(&mut self, id: &str, first_at: Time) {
        if let Some(start) = self.starts.get_mut(&self.hasher.hash_one(fold_case(id))) {
            *start = (*start).max(Some(first_at));
        }
    }

    /// A relation to an activity that is not among `activities` stays a reference.
    pub fn send_links(&mut self, export: &Export, activities: &[String], send: Send<'_>) -> Result<()> {
        if export.table == Table::Continuations {
            self.open_tokens.get_or_insert_default();
        }
        export.each_row(self.options, |row| {
            let id = Self::owner(row)?;
            let start = self.starts.get(&self.key(id)).copied().flatten();
            self.stray_links += u64::from(start.is_none());
            let (mut event, text) =
                (self.event(id, start.unwrap_or(UNDATED)), |column| row.text(column).unwrap_or_default());
            let (kind, name, value) =
                (text(Column::Type), text(Column::Name), [text(Column::Data), text(Column::MoreData)].concat());
            if export.table == Table::Continuations {
                let token = self.key(text(Column::Id));
                self.open_tokens.get_or_insert_default().insert(token);
                event.continues.push(text(Column::Id).into());
            } else if same_name(kind, "Activity")
                && !value.is_empty()
                && activities.iter().any(|own| same_name(own, name))
            {
                event.related.push(InstanceName { activity: name.into(), id: value });
            } else {
                let body = row.text(Column::LongData).map(String::from);
                event.references.push(Reference { kind: kind.into(), name: name.into(), value, body });
            }
            send(row.cells.line(), &event)
        })
    }

    /// The `end` that a token lacks here, if the exports show that BAM has had it.
    pub fn closing(&self, token: &str, parent: &str, standing: Standing) -> Option<Event> {
        let (at, state) = *self.rows.get(&self.key(parent))?;
        let is_gone = self.open_tokens.as_ref().is_some_and(|open| !open.contains(&self.key(token)));
        let has_ended =
            if state == State::Completed { standing.first_at <= at } else { is_gone && standing.last_at <= at };
        has_ended.then(|| Event { end: true, ..self.event(token, at) })
    }
}

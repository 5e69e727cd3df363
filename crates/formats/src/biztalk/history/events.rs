//! Exported rows as events.
//!
//! Every event follows from its row, or from what the server already says and will go on saying. So loading again sends
//! the same events, and a later export sends later ones, in whatever order the two are loaded.

use anyhow::Result;
use foldhash::HashMap;
use milepost_api::{Event, IMPORT_SOURCE, InstanceName, Reference};
use milepost_model::correlation::Status;
use milepost_model::names::same_name;
use milepost_model::time::Time;
use milepost_model::value::Value;

use super::table::{Column, Table};
use super::{Export, Options, State, key};

/// Dates a link whose instance is unknown. Anything learned about that later is later than this.
const UNDATED: Time = Time(0);

/// Takes a line of the file with an event.
type Send<'a> = &'a mut dyn FnMut(u64, &Event) -> Result<()>;

/// An instance as the server has it.
#[derive(Clone, Copy)]
pub struct Standing {
    pub status: Status,
    pub first_at: Time,
    pub last_at: Time,
}

/// Loads the exports of one activity: first the instances, then the links, then what follows for open tokens.
pub struct Loader<'a> {
    options: &'a Options,
    /// By the key of an ID, its latest row.
    rows: HashMap<u64, (Time, State)>,
    /// For each ID of the exports, its latest instance on the server.
    standings: HashMap<u64, Option<Standing>>,
    /// The IDs whose open rows the server is ahead of.
    outdated: foldhash::HashSet<u64>,
    /// The tokens that the exports call open, if they tell.
    open_tokens: Option<foldhash::HashSet<u64>>,
    /// Rows whose ID another row of their file has.
    pub repeated_ids: u64,
    /// Links of IDs that have no instance.
    pub stray_links: u64,
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a Options, exports: &[Export]) -> Self {
        let standings = exports.iter().flat_map(|export| &export.summary.keys).map(|key| (*key, None)).collect();
        let (rows, outdated, open_tokens, repeated_ids, stray_links) = Default::default();
        Self { options, rows, standings, outdated, open_tokens, repeated_ids, stray_links }
    }

    fn event(&self, id: &str, at: Time) -> Event {
        Event { at: Some(at.to_string()), source: Some(IMPORT_SOURCE.into()), ..Event::new(&self.options.activity, id) }
    }

    pub fn send_instances(&mut self, export: &Export, send: Send<'_>) -> Result<()> {
        let (options, mut seen) = (self.options, foldhash::HashSet::default());
        export.each_row(options, |row| {
            let (id, at, state, values) =
                (row.need(Column::Id)?, row.modified(options)?, row.state()?, row.values(options)?);
            self.repeated_ids += u64::from(!seen.insert(key(id)));
            let known = self.standing(id);
            // Its tokens would be opened again, and its `end` could part it from what came after.
            if matches!(state, State::Active { .. })
                && known.is_some_and(|it| it.status == Status::Completed && it.last_at > at)
            {
                self.outdated.insert(key(id));
                return Ok(());
            }
            let latest = self.rows.entry(key(id)).or_insert((at, state));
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
            // A second `begin`, long after the first, would make two instances of one.
            let is_here = |it: Standing| {
                it.first_at <= at
                    && (it.status == Status::Active || (it.status == Status::Completed && at <= it.last_at))
            };
            if has_begun && !known.is_some_and(is_here) {
                send(row.cells.line, &Event { begin: true, seq: Some(-1), ..self.event(id, start) })?;
            }
            let data =
                values.iter().map(|(item, value)| (options.items[*item].name().to_owned(), (&*value.text()).into()));
            send(row.cells.line, &Event { end, seq: Some(0), data: data.collect(), ..self.event(id, at) })
        })
    }

    /// Tell it of every instance on the server: first, and again before the links.
    pub fn note(&mut self, id: &str, standing: Standing) {
        if let Some(latest) = self.standings.get_mut(&key(id)) {
            *latest = latest.filter(|latest| latest.first_at > standing.first_at).or(Some(standing));
        }
    }

    fn standing(&self, id: &str) -> Option<Standing> {
        self.standings.get(&key(id)).copied().flatten()
    }

    /// Links have no time in BAM, and are dated by their instance's start.
    ///
    /// A relation to an activity that is not among `activities` stays a reference.
    pub fn send_links(&mut self, export: &Export, activities: &[String], send: Send<'_>) -> Result<()> {
        if export.table == Table::Continuations {
            self.open_tokens.get_or_insert_default();
        }
        export.each_row(self.options, |row| {
            let id = row.owner()?;
            if export.table == Table::Continuations && self.outdated.contains(&key(id)) {
                return Ok(());
            }
            let start = self.standing(id).map(|standing| standing.first_at);
            self.stray_links += u64::from(start.is_none());
            let (mut event, text) =
                (self.event(id, start.unwrap_or(UNDATED)), |column| row.text(column).unwrap_or_default());
            let (kind, name, value) =
                (text(Column::Type), text(Column::Name), [text(Column::Data), text(Column::MoreData)].concat());
            if export.table == Table::Continuations {
                let token = key(text(Column::Id));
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
            send(row.cells.line, &event)
        })
    }

    /// The `end` that a token lacks here, if the exports show that BAM has had it.
    pub fn closing(&self, token: &str, parent: &str, standing: Standing) -> Option<Event> {
        let (at, state) = *self.rows.get(&key(parent))?;
        let is_gone = self.open_tokens.as_ref().is_some_and(|open| !open.contains(&key(token)));
        let has_ended =
            if state == State::Completed { standing.first_at <= at } else { is_gone && standing.last_at <= at };
        has_ended.then(|| Event { end: true, ..self.event(token, at) })
    }
}

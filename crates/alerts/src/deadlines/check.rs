//! Judges nominees by their events, and stores what fires together with its flags.

use itertools::Itertools;
use milepost_engine::{Candidate, Result};
use milepost_model::time::Time;
use milepost_query::Probe;

use super::flags::Changes;
use crate::Alerts;
use crate::firings::{Firing, Name, Named};
use crate::plan::{Armed, columns};
use crate::registry::Alert;

const NOMINEES_PER_READ: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outage {
    None,
    /// The next firing tells of it.
    Begun,
    /// It has been told of, and nothing fires.
    Held,
}

impl Alerts {
    /// Fires for the nominees that hold and have no flag, and resolves those that have one and no longer hold.
    pub(super) fn check(
        &self,
        armed: &Armed,
        probe: &Probe,
        nominees: &[Name],
        now: Time,
        remark: &str,
        outage: Outage,
    ) -> Result<()> {
        let mut books = self.books.lock();
        let Some(alert) = self.current(armed) else { return Ok(()) };
        let (columns, is_deadline) = (columns([probe]), armed.rule.overdue.is_some());
        let mut fired = Firing { remark: remark.into(), ..Firing::of(armed) };
        let (mut resolved, mut changes) = (Firing { is_resolution: true, ..Firing::of(armed) }, Changes::default());
        for nominees in nominees.chunks(NOMINEES_PER_READ) {
            let candidate = |(id, at): &Name| Candidate { activity: probe.activity, id: id.clone(), run_at: Some(*at) };
            let (rows, located) = self.engine.rows_of(&nominees.iter().map(candidate).collect_vec(), &columns)?;
            let flags = located.iter().flatten().map(|it| books.flags.within(armed.number, &it.runs)).collect_vec();
            // A clock that is set back must not resolve what would then fire again.
            let clock = |row: usize| flags[row].iter().map(|flag| flag.fired_at).fold(now, Time::max);
            let (holds, named) = (self.holds(armed, &rows, &clock), Named::of(&rows));
            let (is_history, is_old) = (self.history(armed, &rows, now), self.held_at_first(armed, &rows));
            for (nominee, located) in nominees.iter().zip(&located) {
                let own = located.as_ref().map_or(&[][..], |it| &flags[it.row]);
                // Its instance was purged.
                changes.remove(books.flags.exactly(armed.number, nominee).filter(|flag| !own.contains(flag)));
                let Some(row) = located.as_ref().map(|it| it.row) else { continue };
                if own.is_empty() {
                    let is_news =
                        holds.value(row) && outage != Outage::Held && !is_history.value(row) && !is_old.value(row);
                    if is_news && changes.add(self.next_key(armed.number), probe.activity, named.name(row), now) {
                        fired.add(|| named.name(row));
                    }
                } else if !is_deadline && is_history.value(row) {
                    changes.remove(own.iter().cloned());
                } else if !holds.value(row) && changes.remove(own.iter().cloned()) && is_deadline {
                    // Under the names that they fired with, which later events can change.
                    own.iter().for_each(|flag| resolved.add(|| flag.name.clone()));
                }
            }
        }
        let mut next = Alert::clone(&alert);
        next.memory.outage_told_at = match outage {
            Outage::None => None,
            Outage::Begun if fired.count > 0 => Some(now),
            _ => alert.memory.outage_told_at,
        };
        let firings =
            [resolved, fired].into_iter().filter(|firing| firing.count > 0).map(|it| self.record(armed.number, &it));
        let records = changes.records().chain(firings).collect_vec();
        if !records.is_empty() || next != *alert {
            self.save(&mut books, vec![(armed.number, Some(next))], records)?;
            books.flags.apply(changes);
            self.announce([armed.number]);
        }
        Ok(())
    }
}

//! Works out one cluster. Nothing is changed here, so an attempt can be thrown away.

use std::borrow::Cow;
use std::sync::Arc;

use milepost_model::correlation::{Correlation, Group};
use milepost_model::definitions::Activity;
use milepost_model::event::Event;
use milepost_model::time::Time;
use milepost_store::{Sealed, SealedRange, Snapshot};
use xxhash_rust::xxh3::xxh3_64;

use super::trail::Trail;
use crate::bodies::{Sha256, bodies_in};
use crate::numbers::{mentions, terms};
use crate::records::{self, Reject, Tally};
use crate::watch::Wanted;
use crate::{Error, Result, Settings, rows};

pub(super) struct Rules<'a> {
    pub(super) activity: &'a Activity,
    /// The definitions changed, so nothing that was derived under the old ones is trusted.
    pub(super) reworking: bool,
    /// The arrival times of events to leave out, sorted. This needs `reworking`.
    pub(super) erased: &'a [Time],
    pub(super) store: &'a dyn Snapshot,
    pub(super) settings: &'a Settings,
    /// By alerts.
    pub(super) wanted: Option<&'a Wanted>,
    pub(super) rows: &'a rows::Rows,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) groups: Vec<Folded>,
    /// Stored groups that were merged into others.
    pub(super) gone: Vec<u64>,
    pub(super) regrouped_in_rework: bool,
    pub(super) tally_change: Tally,
    pub(super) mentions: Vec<(u64, u64)>,
    pub(super) body_uses: Vec<(Sha256, i64)>,
    pub(super) sealed: Vec<Sealed>,
    pub(super) unsealed: Vec<SealedRange>,
    /// The sources of the events that were not new.
    pub(super) resends: Vec<String>,
    pub(super) corrections: Vec<String>,
    /// Each with its source.
    pub(super) set_aside: Vec<(u64, Reject, String)>,
    pub(super) trail: Option<Trail>,
}

pub(super) struct Folded {
    /// `None` for a group that needs a number.
    pub(super) number: Option<u64>,
    /// `None` for a group that stays in the archive.
    pub(super) record: Option<Vec<u8>>,
    pub(super) rows: Arc<[u8]>,
    /// Terms of IDs that do not lead to this group yet.
    pub(super) new_terms: Vec<u64>,
}

/// A group as it was stored.
struct Former {
    /// A new group that holds this event takes over the number.
    oldest_arrival: Option<Time>,
    number: u64,
    terms: Vec<u64>,
    taken_over: bool,
    /// For an archived group, what must still hold for it to stay there.
    archived_as: Option<(Tally, u64)>,
}

fn oldest_arrival(group: &Group<'_>) -> Option<Time> {
    group.events.iter().map(|event| event.arrival).min()
}

/// The same for the same events, in any order.
fn digest(group: &Group<'_>) -> u64 {
    group.events.iter().fold(0, |digest, event| digest ^ xxh3_64(&event.arrival.0.to_le_bytes()))
}

impl Rules<'_> {
    pub(super) fn work_out(&self, stored: &[(u64, Vec<u8>)], events: &[&[u8]]) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let (mut all, mut former) = (Group::default(), Vec::with_capacity(stored.len()));
        let (mut trail, traced) =
            (Trail::default(), self.wanted.filter(|it| !it.each_event.is_empty() && !events.is_empty()));
        // A row has its steps only if all of its events are at hand.
        let unseals = self.reworking || traced.is_some_and(Wanted::has_steps);
        for (number, record) in stored {
            let (tally, group) = records::decode_group(record)?;
            if let Some(wanted) = traced {
                let is_single = tally.active + tally.completed + tally.orphans == 1 && !self.reworking;
                let row = is_single.then(|| self.rows.in_memory(*number)).flatten();
                trail.start_from(&group, row, self.activity, wanted);
            }
            outcome.tally_change += tally.negated();
            if unseals {
                outcome.unsealed.extend(records::sealed_ranges(record, self.activity)?);
            }
            former.push(Former {
                oldest_arrival: oldest_arrival(&group),
                number: *number,
                terms: terms(&group),
                taken_over: false,
                archived_as: (tally.archived > 0).then(|| (tally, digest(&group))),
            });
            all.merge(group);
        }
        let history = if unseals { self.store.sealed(&outcome.unsealed)? } else { Vec::new() };
        if unseals {
            records::unseal(&mut all, &history)?;
            let erased = Vec::from_iter(all.events.extract_if(.., |it| self.erased.binary_search(&it.arrival).is_ok()));
            outcome.body_uses.extend(bodies_in(&erased, self.activity).map(|body| (body, -1)));
        }

        let mut incoming = events.iter().map(|bytes| Ok(records::take_event(bytes)?.1)).collect::<Result<Vec<_>>>()?;
        all.date_table_rows(&mut incoming, self.activity);
        let sealed_twins = self.sealed_twins(&all, &incoming)?;
        let known = all.events.len();
        let resends = all.add(incoming, &records::decode_sealed(&sealed_twins)?, self.activity);
        let source = |event: &Event<'_>| Cow::into_owned(event.source.clone());
        outcome.resends = resends.iter().map(source).collect();
        if all.events.len() == known && !self.reworking {
            return Ok(Outcome { resends: outcome.resends, ..Outcome::default() });
        }
        outcome.corrections = all.events[known..].iter().filter(|event| event.correction).map(source).collect();
        outcome.body_uses.extend(bodies_in(&all.events[known..], self.activity).map(|body| (body, 1)));
        for event in &all.events[if self.reworking { 0 } else { known }..] {
            outcome.mentions.extend(mentions(event, self.activity));
        }

        if let Some(wanted) = traced {
            trail.retrace(&mut all, known, self.activity, wanted);
        }
        outcome.trail = (self.wanted.is_some() && all.events.len() > known).then_some(trail);
        former.sort_by_key(|group| group.oldest_arrival);
        for (group, correlation) in all.regroup(self.activity) {
            if correlation.run_count() > self.settings.linked_runs && !events.is_empty() {
                return Err(Error::TooLarge(format!(
                    "continuations would tie more than {} IDs together; use \"related\" for links that are not one to one",
                    self.settings.linked_runs
                )));
            }
            self.finish(group, &correlation, &mut former, &mut outcome);
        }
        outcome.regrouped_in_rework = self.reworking && former.len().max(outcome.groups.len()) > 1;
        outcome.gone.extend(former.iter().filter(|group| !group.taken_over).map(|group| group.number));
        if let Some(trail) = &mut outcome.trail {
            trail.touched = itertools::concat(former.into_iter().map(|group| group.terms));
        }
        Ok(outcome)
    }

    fn sealed_twins(&self, group: &Group<'_>, incoming: &[Event<'_>]) -> Result<Vec<Vec<u8>>> {
        if group.spans.is_empty() {
            return Ok(Vec::new());
        }
        let twins_of = |event: &Event<'_>| SealedRange {
            fingerprint: Some(event.fingerprint(self.activity)),
            ..records::sealed_range(self.activity, &event.id, event.at, event.at)
        };
        let ranges: Vec<_> = group.may_be_sealed(incoming, self.activity).into_iter().map(twins_of).collect();
        Ok(self.store.sealed(&ranges)?)
    }

    fn finish(&self, mut group: Group<'_>, correlation: &Correlation, former: &mut [Former], outcome: &mut Outcome) {
        let (mut number, mut new_terms, tally) = (None, terms(&group), Tally::of(correlation));
        let mut archived = false;
        if let Ok(index) = former.binary_search_by_key(&oldest_arrival(&group), |former| former.oldest_arrival) {
            let former = &mut former[index];
            new_terms.retain(|term| former.terms.binary_search(term).is_err());
            (number, former.taken_over) = (Some(former.number), true);
            archived = former.archived_as.is_some_and(|was| was == (tally.in_archive(), digest(&group)));
        }
        let rows = rows::encode(&group, correlation, self.activity, archived);
        if let Some(trail) = &mut outcome.trail {
            trail.add(&group, correlation, rows.clone());
        }
        let mut record = (!archived).then(|| records::encode_group(tally, &mut group));
        if let Some(record) = record.as_mut().filter(|record| record.len() > self.settings.seal_bytes) {
            outcome
                .sealed
                .extend(group.seal(self.activity).iter().map(|event| records::seal_event(event, self.activity)));
            *record = records::encode_group(tally, &mut group);
        }
        outcome.tally_change += if archived { tally.in_archive() } else { tally };
        outcome.groups.push(Folded { number, record, rows, new_terms });
    }
}

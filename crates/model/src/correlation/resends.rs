//! Keeps a group a set: an event that is already there is not added again.

use std::borrow::Cow;

use super::Group;
use crate::definitions::Activity;
use crate::event::Event;

impl<'a> Group<'a> {
    /// A table's row is newer than the one before it even if its date has moved back. It then keeps the old
    /// date, and so corrects that row. Call this first.
    pub fn date_table_rows(&self, incoming: &mut [Event<'a>], activity: &Activity) {
        if !incoming.iter().any(Event::is_table_row) {
            return;
        }
        let mut latest = foldhash::HashMap::default();
        let mut at_least_latest = |row: &Event<'_>| {
            let at = latest.entry((activity.id_key(&row.id).into_owned(), row.occurrence)).or_insert(row.at);
            *at = row.at.max(*at);
            *at
        };
        self.events.iter().filter(|event| event.is_table_row()).for_each(|row| _ = at_least_latest(row));
        incoming.iter_mut().filter(|event| event.is_table_row()).for_each(|row| row.at = at_least_latest(row));
    }

    /// Those of `incoming` that may equal a sealed event. The caller fetches these for [`Group::add`].
    pub fn may_be_sealed<'e>(&self, incoming: &'e [Event<'a>], activity: &Activity) -> Vec<&'e Event<'a>> {
        let mut spans: Vec<(Cow<'_, str>, _, _)> =
            self.spans.iter().map(|span| (activity.id_key(&span.id), span.from, span.to)).collect();
        spans.sort();
        let covered = |event: &&Event<'_>| {
            let key = activity.id_key(&event.id);
            let after = spans.partition_point(|(id, from, _)| (id, *from) <= (&key, event.at));
            spans[..after].last().is_some_and(|(id, _, to)| *id == key && event.at <= *to)
        };
        incoming.iter().filter(covered).collect()
    }

    /// Appends the events that are new, and returns those that are not. `incoming` is in journal order.
    pub fn add(&mut self, incoming: Vec<Event<'a>>, sealed: &[Event<'a>], activity: &Activity) -> Vec<Event<'a>> {
        let verdicts = judge(self.events.iter().chain(sealed), &incoming, activity);
        let mut resends = Vec::new();
        for (mut event, verdict) in incoming.into_iter().zip(verdicts) {
            match verdict {
                Verdict::New => self.events.push(event),
                Verdict::Resend => resends.push(event),
                Verdict::Correction { seq } => {
                    (event.correction, event.seq) = (true, seq);
                    self.events.push(event);
                }
            }
        }
        resends
    }
}

#[derive(Clone, Copy)]
enum Verdict {
    New,
    Resend,
    /// It never comes before the row that it corrects. It comes later if a longer export put rows before it.
    Correction {
        seq: Option<i64>,
    },
}

fn judge<'e>(
    known: impl Iterator<Item = &'e Event<'e>>,
    incoming: &'e [Event<'e>],
    activity: &Activity,
) -> Vec<Verdict> {
    let mut verdicts = vec![Verdict::New; incoming.len()];
    let mut all: Vec<(&Event<'_>, Option<usize>)> = known.map(|event| (event, None)).collect();
    all.extend(incoming.iter().zip((0..).map(Some)));
    all.sort_by_key(|(event, _)| event.at);
    // Most events have their time to themselves, and need no closer look.
    for same_time in all.chunk_by(|a, b| a.0.at == b.0.at).filter(|events| events.len() > 1) {
        if same_time.iter().all(|(_, index)| index.is_none()) {
            continue;
        }
        let mut keyed: Vec<_> = same_time
            .iter()
            .map(|(event, index)| ((activity.id_key(&event.id), event.fingerprint(activity)), *index, *event))
            .collect();
        keyed.sort_by(|a, b| (&a.0, a.1, a.2.arrival).cmp(&(&b.0, b.1, b.2.arrival)));
        for alike in keyed.chunk_by(|a, b| a.0 == b.0).filter(|events| events.len() > 1) {
            let mut earlier = Vec::new();
            for (_, index, event) in alike {
                let verdict = index.map_or(Verdict::New, |index| {
                    verdicts[index] = verdict(event, &earlier, activity);
                    verdicts[index]
                });
                if !matches!(verdict, Verdict::Resend) {
                    earlier.push(*event);
                }
            }
        }
    }
    verdicts
}

/// `earlier` shares the event's ID and time, and is in order of arrival.
fn verdict(event: &Event<'_>, earlier: &[&Event<'_>], activity: &Activity) -> Verdict {
    if event.occurrence.is_none() {
        return if earlier.iter().any(|other| event.same_as(other, activity)) { Verdict::Resend } else { Verdict::New };
    }
    let tellings = || earlier.iter().filter(|other| (other.occurrence, other.step) == (event.occurrence, event.step));
    let Some(seq) = tellings().map(|other| other.seq).max() else { return Verdict::New };
    let told = |check: &dyn Fn(&Event<'_>) -> bool| tellings().any(|other| check(other));
    let holds =
        |item, value| tellings().rev().find_map(|other| other.value(item)).is_some_and(|held| held.same_as(value));
    let says_nothing_new = event.seq <= seq
        && event.data.iter().all(|(item, value)| holds(*item, value))
        && (!event.begin || told(&|other| other.begin))
        && (!event.underway || told(&|other| other.underway))
        && (!event.end || told(&|other| other.end))
        && event.continues.iter().all(|token| told(&|other| other.continues.contains(token)))
        && event.related.iter().all(|relation| told(&|other| other.related.contains(relation)))
        && event.references.iter().all(|reference| told(&|other| other.references.contains(reference)));
    if says_nothing_new { Verdict::Resend } else { Verdict::Correction { seq: seq.max(event.seq) } }
}

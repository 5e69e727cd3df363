//! Parts each ID's events into runs.
//!
//! A part is a stretch of an ID's use with no gap over `reuse_after`. More events can only merge parts, never
//! split one, which is what lets a [`Span`](super::Span) stand in for events.

use std::borrow::Cow;

use super::Group;
use crate::definitions::Activity;
use crate::time::Time;

/// One use of an ID, or one part of it.
#[derive(Clone, Debug)]
pub struct Run {
    /// Where the ID is first spelled: an event, and an index into [`Event::ids`](crate::event::Event::ids).
    spelling: Option<(usize, usize)>,
    pub from: Time,
    pub to: Time,
    /// It has a `begin`, or a `continue` names it.
    opened: bool,
    pub begun: bool,
    pub ended: bool,
}

impl Run {
    pub fn id<'g>(&self, group: &'g Group<'_>) -> &'g str {
        match self.spelling {
            Some((event, 0)) => &group.events[event].id,
            Some((event, token)) => &group.events[event].continues[token - 1].0,
            None => "",
        }
    }

    fn extend(&mut self, later: &Run) {
        self.spelling = self.spelling.or(later.spelling);
        self.to = self.to.max(later.to);
        self.opened |= later.opened;
        self.begun |= later.begun;
        self.ended |= later.ended;
    }
}

/// One token of one `continue`.
pub(super) struct Link {
    pub(super) event: usize,
    pub(super) token_part: usize,
}

#[derive(Default)]
pub(super) struct Runs {
    pub(super) all: Vec<Run>,
    pub(super) parts: Vec<Run>,
    pub(super) run_of_part: Vec<usize>,
    pub(super) part_of_event: Vec<usize>,
    pub(super) part_of_span: Vec<usize>,
    pub(super) links: Vec<Link>,
}

/// One mention of an ID on its time line.
struct Mark<'g> {
    key: Cow<'g, str>,
    origin: Origin,
    extent: Run,
}

#[derive(Clone, Copy)]
enum Origin {
    Event(usize),
    Continue(usize),
    Span(usize),
}

impl Runs {
    pub(super) fn of(group: &Group<'_>, activity: &Activity) -> Self {
        let mut runs = Self {
            part_of_event: vec![0; group.events.len()],
            part_of_span: vec![0; group.spans.len()],
            ..Self::default()
        };
        for marks in sorted_marks(group, activity).chunk_by(|a, b| a.key == b.key) {
            let first_part = runs.parts.len();
            for mark in marks {
                match runs.parts[first_part..].last_mut() {
                    Some(part) if mark.extent.from.0 - part.to.0 <= activity.reuse_after.micros => {
                        part.extend(&mark.extent)
                    }
                    _ => runs.parts.push(mark.extent.clone()),
                }
                let part = runs.parts.len() - 1;
                match mark.origin {
                    Origin::Event(event) => runs.part_of_event[event] = part,
                    Origin::Continue(event) => runs.links.push(Link { event, token_part: part }),
                    Origin::Span(span) => runs.part_of_span[span] = part,
                }
            }
            let first_run = runs.all.len();
            for part in &runs.parts[first_part..] {
                match runs.all[first_run..].last_mut() {
                    Some(run) if !(part.opened && (run.opened || run.begun) && run.ended) => run.extend(part),
                    _ => runs.all.push(part.clone()),
                }
                runs.run_of_part.push(runs.all.len() - 1);
            }
        }
        runs.links.sort_by_key(|link| group.events[link.event].order());
        runs
    }

    pub(super) fn of_event(&self, event: usize) -> usize {
        self.run_of_part[self.part_of_event[event]]
    }
}

fn sorted_marks<'g>(group: &'g Group<'_>, activity: &Activity) -> Vec<Mark<'g>> {
    let stretch = |from, to| Run { spelling: None, from, to, opened: false, begun: false, ended: false };
    let mut marks = Vec::with_capacity(group.events.len() + group.spans.len() + 2);
    for (index, event) in group.events.iter().enumerate() {
        for (position, id) in event.ids().enumerate() {
            let point = Run { spelling: Some((index, position)), ..stretch(event.at, event.at) };
            let (origin, extent) = if position == 0 {
                let begun = event.begin || event.underway;
                (Origin::Event(index), Run { opened: event.begin, begun, ended: event.end, ..point })
            } else {
                (Origin::Continue(index), Run { opened: true, ..point })
            };
            marks.push(Mark { key: activity.id_key(id), origin, extent });
        }
    }
    for (index, span) in group.spans.iter().enumerate() {
        marks.push(Mark {
            key: activity.id_key(&span.id),
            origin: Origin::Span(index),
            extent: stretch(span.from, span.to),
        });
    }
    let order =
        |mark: &Mark<'_>| (mark.extent.from, mark.extent.spelling.map(|(event, _)| group.events[event].order()));
    marks.sort_unstable_by(|a, b| a.key.cmp(&b.key).then_with(|| order(a).cmp(&order(b))));
    marks
}

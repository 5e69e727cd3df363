//! A message event or a track record, and the event that stores it.

use std::borrow::Cow;

use super::{
    BODY, BODY_BYTES, BODY_WITHHELD, DIRECTION, ENDED, ERROR, KIND, MESSAGE, OWN_ITEMS, PROPERTIES, Properties,
    SERVICE, STAGE, STARTED, THINNED, TRACE, TYPE,
};
use crate::definitions::{Activity, ItemNo};
use crate::event::Event;
use crate::time::Time;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Receive,
    Process,
    Send,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Receive, Self::Process, Self::Send];

    pub fn name(self) -> &'static str {
        ["receive", "process", "send"][self as usize]
    }
}

impl Direction {
    pub const ALL: [Self; 2] = [Self::In, Self::Out];

    pub fn name(self) -> &'static str {
        ["in", "out"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct BodyFacts<'a> {
    /// In lower-case hex.
    pub sha256: Cow<'a, str>,
    pub bytes: u64,
}

/// Empty text is no value.
#[derive(Clone, Debug, Default)]
pub struct Record<'a> {
    pub instance: Cow<'a, str>,
    pub service: Cow<'a, str>,
    pub kind: Option<Kind>,
    pub direction: Option<Direction>,
    pub message: Cow<'a, str>,
    pub message_type: Cow<'a, str>,
    pub stage: Cow<'a, str>,
    pub error: Cow<'a, str>,
    /// Set on each record of a span. The one with `seq` 0 tells all about the span.
    pub trace: Cow<'a, str>,
    pub at: Time,
    pub seq: Option<i64>,
    /// Set if the service instance has got to an end.
    pub ended_at: Option<Time>,
    /// As [`pack_properties`](super::pack_properties) gives them.
    pub properties: Cow<'a, str>,
    /// Some properties were not kept.
    pub is_thinned: bool,
    pub body: Option<BodyFacts<'a>>,
    pub body_withheld: Cow<'a, str>,
}

impl<'a> Event<'a> {
    /// Empty if it has none.
    pub fn text(&self, item: ItemNo) -> &str {
        if let Some(Value::Text(text)) = self.value(item) { text } else { "" }
    }

    /// The message that it puts out. It must be a service instance's.
    pub fn output(&self) -> Option<&str> {
        (self.text(DIRECTION) == Direction::Out.name()).then(|| self.text(MESSAGE))
    }

    /// It must be a service instance's.
    pub fn properties(&self) -> Properties<'_> {
        Properties::of(self.text(PROPERTIES))
    }
}

impl<'a> Record<'a> {
    pub fn of(event: &'a Event<'a>) -> Self {
        let text = |item| Cow::Borrowed(event.text(item));
        Self {
            instance: Cow::Borrowed(&event.id),
            service: text(SERVICE),
            kind: Kind::ALL.into_iter().find(|kind| kind.name() == text(KIND)),
            direction: Direction::ALL.into_iter().find(|direction| direction.name() == text(DIRECTION)),
            message: text(MESSAGE),
            message_type: text(TYPE),
            stage: text(STAGE),
            error: text(ERROR),
            trace: text(TRACE),
            at: event.at,
            seq: event.seq,
            ended_at: if let Some(Value::Time(time)) = event.value(ENDED) { Some(*time) } else { None },
            properties: text(PROPERTIES),
            is_thinned: event.value(THINNED).is_some(),
            body: match event.value(BODY_BYTES) {
                Some(Value::Integer(bytes)) => Some(BodyFacts { sha256: text(BODY), bytes: *bytes as u64 }),
                _ => None,
            },
            body_withheld: text(BODY_WITHHELD),
        }
    }

    pub fn properties(&self) -> Properties<'_> {
        Properties::of(&self.properties)
    }

    pub fn is_track_record(&self) -> bool {
        self.direction.is_none() || !self.stage.is_empty()
    }

    pub fn is_whole_span(&self) -> bool {
        !self.trace.is_empty() && self.seq == Some(0)
    }

    /// It only ties a span to another.
    pub fn is_span_link(&self) -> bool {
        !self.trace.is_empty() && !self.is_whole_span() && !self.is_track_record()
    }

    /// `activity` is the built-in one.
    pub fn event<'r>(&'r self, arrival: Time, activity: &Activity) -> Event<'r> {
        let text = |text: &'r str| (!text.is_empty()).then(|| Value::Text(text.into()));
        let own = [
            (SERVICE, text(&self.service)),
            (KIND, self.kind.map(Kind::name).and_then(text)),
            (ERROR, text(&self.error)),
            (TYPE, text(&self.message_type)),
            (MESSAGE, text(&self.message)),
            (TRACE, text(&self.trace)),
            (STARTED, Some(Value::Time(self.at))),
            (ENDED, self.ended_at.map(Value::Time)),
            (DIRECTION, self.direction.map(Direction::name).and_then(text)),
            (STAGE, text(&self.stage)),
            (PROPERTIES, text(&self.properties)),
            (BODY, self.body.as_ref().and_then(|body| text(&body.sha256))),
            (BODY_BYTES, self.body.as_ref().map(|body| Value::Integer(body.bytes as i64))),
            (BODY_WITHHELD, text(&self.body_withheld)),
            (THINNED, self.is_thinned.then_some(Value::Boolean(true))),
        ];
        let mut data = Vec::with_capacity(12);
        data.extend(own.into_iter().filter_map(|(item, value)| Some((item, value?))));
        if activity.items.len() > OWN_ITEMS {
            let properties = self.properties();
            let added = activity.numbered_items().skip(OWN_ITEMS);
            data.extend(added.filter_map(|(no, item)| {
                Some((no, Value::Text(item.label.names().find_map(|name| properties.get(name))?)))
            }));
        }
        Event {
            id: Cow::Borrowed(&self.instance),
            at: self.at,
            seq: self.seq,
            arrival,
            underway: true,
            end: self.ended_at.is_some(),
            source: Cow::Borrowed(&self.service),
            data,
            ..Event::default()
        }
    }
}

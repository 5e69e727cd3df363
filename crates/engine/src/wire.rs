//! Stored things in the forms of the API.

use indexmap::IndexMap;
use milepost_api as api;
use milepost_model::correlation::Status;
use milepost_model::definitions::{Activity, Definitions, ItemNo};
use milepost_model::event::{Event, Reference};
use milepost_model::value::Value;

pub(crate) fn status(status: Status) -> api::InstanceStatus {
    match status {
        Status::Active => api::InstanceStatus::Active,
        Status::Completed => api::InstanceStatus::Completed,
        Status::Orphan => api::InstanceStatus::Orphan,
    }
}

pub(crate) fn data<'v>(
    values: impl Iterator<Item = (ItemNo, &'v Value<'v>)>,
    activity: &Activity,
) -> IndexMap<String, api::Scalar> {
    let entry = |(no, value): (ItemNo, &Value<'_>)| {
        let item = activity.item(no);
        let scalar = match value.clone().shown_as(item.kind) {
            Value::Integer(number) => number.into(),
            Value::Float(number) => number.into(),
            Value::Boolean(flag) => flag.into(),
            Value::Decimal(number) => api::Scalar::from_json(number.to_string()).expect("a decimal is a JSON number"),
            text => (&*text.text()).into(),
        };
        (item.name().to_owned(), scalar)
    };
    values.map(entry).collect()
}

/// The event as a sender would write it.
pub(crate) fn sent(event: &Event<'_>, activity: &Activity, definitions: &Definitions) -> api::Event {
    let values = event.data.iter().filter(|(item, _)| Some(*item) != event.step).map(|(item, value)| (*item, value));
    api::Event {
        activity: activity.name().into(),
        id: event.id.to_string(),
        at: Some(event.at.to_string()),
        seq: event.seq,
        begin: event.begin,
        underway: event.underway,
        end: event.end,
        milestone: event.step.map(|step| activity.item(step).name().into()),
        occurrence: event.occurrence,
        source: some(&event.source),
        data: data(values, activity),
        continues: event.continues.iter().map(|token| token.0.to_string()).collect(),
        related: (event.related.iter())
            .map(|to| api::InstanceName {
                activity: definitions.activity(to.activity).name().into(),
                id: to.id.to_string(),
            })
            .collect(),
        references: (event.references.iter()).map(reference).collect(),
    }
}

pub(crate) fn recorded(event: &Event<'_>, activity: &Activity, definitions: &Definitions) -> api::RecordedEvent {
    let api::Event { id, seq, begin, underway, end, milestone, source, data, continues, related, references, .. } =
        sent(event, activity, definitions);
    let (at, received_at, corrections) = (event.at.to_string(), event.arrival.to_string(), Vec::new());
    api::RecordedEvent {
        id,
        at,
        received_at,
        source,
        seq,
        begin,
        underway,
        end,
        milestone,
        data,
        continues,
        related,
        references,
        corrections,
    }
}

pub(crate) fn reference(to: &Reference<'_>) -> api::Reference {
    let [kind, name, value] = [&to.kind, &to.name, &to.value].map(ToString::to_string);
    api::Reference { kind, name, value, body: some(&to.body) }
}

fn some(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

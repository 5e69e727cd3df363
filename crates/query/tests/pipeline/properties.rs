//! Holds the engine to the naive model under shuffling, resending, re-batching, restarts, archiving and deployments.

use std::collections::BTreeSet;

use milepost_api::{Depth, FindQuery, InstanceQuery, Mode};
use milepost_engine::Settings;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::naive::{self, Event, ITEMS, Rules};
use crate::rig::{Rig, config, cramped, day, sorted};

#[derive(Clone, Debug)]
enum Step {
    /// Indexes into the events. The same one may come many times.
    Send(Vec<prop::sample::Index>, Mode),
    Restart,
    Archive,
    Deploy(Rules),
}

fn event(ids: u8, days: i64) -> impl Strategy<Value = Event> {
    let id = move || (0..ids).prop_map(|id| format!("id{id}"));
    let value = || prop::option::weighted(0.25, (0..4u8).prop_map(|value| format!("value{value}")));
    let continues = prop_oneof![5 => Just(BTreeSet::new()), 2 => prop::collection::btree_set(id(), 1..3)];
    let seq = prop::option::weighted(0.2, -1..2i64);
    // Steps of ten days meet `reuse_after` exactly, as well as falling on either side of it.
    (id(), 0..days, seq, prop::bool::weighted(0.25), prop::bool::weighted(0.4), [value(), value(), value()], continues)
        .prop_map(|(id, day, seq, begin, end, data, continues)| Event {
            id,
            day: day * 10,
            seq,
            begin,
            end,
            data,
            continues,
        })
}

fn rules() -> impl Strategy<Value = Rules> {
    (prop::sample::select(&[10, 30, 70][..]), any::<bool>())
        .prop_map(|(reuse_after_days, b_takes_first)| Rules { reuse_after_days, b_takes_first })
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    (1..9u8, prop::sample::select(&[3, 20, 60][..]))
        .prop_flat_map(|(ids, days)| prop::collection::vec(event(ids, days), 1..50))
}

fn step() -> impl Strategy<Value = Step> {
    let mode = prop_oneof![Just(Mode::Direct), Just(Mode::Buffered)];
    prop_oneof![
        10 => (prop::collection::vec(any::<prop::sample::Index>(), 1..10), mode).prop_map(|(events, mode)| Step::Send(events, mode)),
        1 => Just(Step::Restart),
        2 => Just(Step::Archive),
        1 => rules().prop_map(Step::Deploy),
    ]
}

fn definitions(Rules { reuse_after_days, b_takes_first }: Rules) -> String {
    let take = if b_takes_first { "first" } else { "last" };
    format!(
        "[activities.Order]\nkeys = ['Ref']\nreuse_after = '{reuse_after_days} days'
        items = {{ Ref = 'text', A = 'text', B = {{ type = 'text', take = '{take}' }} }}"
    )
}

fn as_json(event: &Event) -> Value {
    let data: serde_json::Map<_, _> =
        ITEMS.iter().zip(&event.data).map(|(item, value)| (item.to_string(), json!(value))).collect();
    json!({"id": event.id, "at": day(event.day), "seq": event.seq, "begin": event.begin, "end": event.end, "data": data, "continue": event.continues})
}

fn check(rig: &Rig, sent: &[Event], rules: Rules) {
    rig.send([]);
    let expected = naive::instances(sent, rules);
    let row = |it: &naive::Instance| {
        let data = it.data.clone().map(Option::unwrap_or_default).join(",");
        format!("{},{},{},{},{},{data}", it.id, day(it.first_day), day(it.last_day), it.status, it.events)
    };
    let rows = rig.rows("select _id, _first_at, _last_at, _status, _events, Ref, A, B from Order");
    assert_eq!(sorted(rows), sorted(expected.iter().map(row).collect()));

    let (counts, count) =
        (rig.engine.status().counts, |status| expected.iter().filter(|it| it.status == status).count() as u64);
    assert_eq!([counts.active, counts.completed, counts.orphans], ["active", "completed", "orphan"].map(count));
    assert_eq!(counts.conflicts, expected.iter().filter(|it| it.in_conflict).count() as u64);
    assert_eq!(counts.events, expected.iter().map(|it| it.events as u64).sum::<u64>());

    for it in &expected {
        let told = rig
            .instance("Order", &it.id, InstanceQuery { at: Some(day(it.run_day)), ..InstanceQuery::default() })
            .unwrap();
        assert_eq!(
            (&told.standing.id, told.standing.status.word(), told.story.events.len()),
            (&it.id, it.status, it.events)
        );
        assert_eq!(sorted(told.standing.waiting_for), it.waiting_for);
        assert_eq!(!told.standing.conflicts.is_empty(), it.in_conflict);
        assert_eq!(ITEMS.map(|item| told.story.data.get(item).map(ToString::to_string)), it.data);
    }
    for (text, depth) in [("value1", Depth::Keys), ("alue2", Depth::All)] {
        let found = rig
            .run(rig.queries.find(FindQuery { q: text.into(), depth: Some(depth), ..FindQuery::default() }))
            .unwrap();
        let holders = expected.iter().filter(|it| {
            let others = it.data.iter().flatten().filter(|_| depth == Depth::All);
            it.refs_held.iter().chain(others).any(|value| value.contains(text))
        });
        let found = found.hits.into_iter().map(|hit| hit.standing.id + &hit.standing.first_at);
        assert_eq!(
            sorted(found.collect()),
            sorted(holders.map(|it| it.id.clone() + &day(it.first_day)).collect()),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn the_engine_agrees_with_the_naive_model(
        events in events(), steps in prop::collection::vec(step(), 1..25), mut rules in rules(), tight in prop::bool::weighted(0.7),
    ) {
        let mut rig = Rig::with(&definitions(rules), if tight { cramped() } else { Settings::default() });
        let mut sent = Vec::new();
        for step in steps {
            match step {
                Step::Send(chosen, mode) => {
                    rig.send_in(mode, chosen.iter().map(|index| as_json(index.get(&events))));
                    sent.extend(chosen.iter().map(|index| index.get(&events).clone()));
                }
                Step::Restart => rig = rig.restart(),
                Step::Archive => rig.archive(),
                Step::Deploy(next) => {
                    rules = next;
                    rig.deploy(&definitions(rules)).unwrap();
                }
            }
        }
        check(&rig, &sent, rules);
    }
}

proptest! {
    #![proptest_config(config(40))]

    /// With no ties, the model is given the events in one order and the engine in another.
    #[test]
    fn the_order_of_arrival_changes_nothing(
        (events, shuffled) in events().prop_flat_map(|mut events| {
            (0..).zip(&mut events).for_each(|(seq, event)| event.seq = Some(seq));
            (Just(events.clone()), Just([events.clone(), events].concat()).prop_shuffle())
        }),
        batch in 1..20usize,
        rules in rules(),
    ) {
        let rig = Rig::with(&definitions(rules), cramped());
        shuffled.chunks(batch).for_each(|events| rig.send(events.iter().map(as_json)));
        check(&rig.restart(), &events, rules);
    }
}

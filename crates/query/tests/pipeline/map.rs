//! The process map.

use std::collections::BTreeMap;

use itertools::Itertools;
use milepost_engine::Settings;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::rig::{Rig, config, cramped, day, sorted};

const DEFINITIONS: &str = "activities.Order.items = { A = 'milestone', B = 'milestone', C = 'milestone' }
    views.V.activities.Order = {}";

#[test]
fn it_shows_loops_paths_and_where_instances_wait() {
    let rig = Rig::with(DEFINITIONS, Settings::default());
    let step = |id, name, days| json!({"id": id, "at": day(days), "milestone": name, "begin": name == "A", "end": name == "C"});
    rig.send([step(1, "A", 0), step(1, "B", 1), step(1, "B", 4), step(1, "C", 5), step(2, "A", 0), step(2, "B", 2)]);
    // A sender that repeats all it knows adds no step.
    rig.send([step(3, "B", 0), json!({"id": 2, "at": day(3), "data": {"A": day(0), "B": day(2)}})]);
    let map = rig.map(json!({"now": day(6)}));
    let pick = |list: &str, keys: &[&str]| -> Value {
        map[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| keys.iter().map(|key| it[key].clone()).collect::<Value>())
            .collect()
    };
    let edges = json!([["A", "B", 2, 129_600.0], ["B", "B", 1, 259_200.0], ["B", "C", 1, 86_400.0]]);
    assert_eq!(pick("edges", &["from", "to", "count", "median_seconds"]), edges);
    let steps = json!([["B", 3, 2, 0, 0], ["A", 2, 2, 2, 0], ["C", 1, 1, 0, 1]]);
    assert_eq!(pick("steps", &["name", "count", "instances", "starts", "ends"]), steps);
    assert_eq!(pick("paths", &["steps", "active"]), json!([[["A", "B"], 1], [["A", "B", "B", "C"], 0]]));
    assert_eq!(pick("waiting", &["step", "count", "longest_seconds"]), json!([["B", 1, 345_600.0]]));
    assert_eq!([&map["instances"], &map["orphans"]], [2, 1]);
    let looping = json!({"field": "_path", "op": "contains", "value": ["B", "B"]});
    assert_eq!(rig.pages(json!({"scope": {"filter": looping}})), ["1"]);
}

proptest! {
    #![proptest_config(config(20))]

    /// Cramped settings seal most histories, whose steps then come from the store.
    #[test]
    fn edges_count_neighbours_in_any_order_of_arrival(
        (steps, order) in prop::collection::vec((0..5, prop::sample::select(&["A", "B", "C"][..])), 1..60)
            .prop_flat_map(|steps| (Just(steps.clone()), Just(Vec::from_iter(0..steps.len())).prop_shuffle())),
        tight: bool,
    ) {
        let rig = Rig::with(DEFINITIONS, if tight { cramped() } else { Settings::default() });
        let event = |index: &usize| {
            let (id, name) = steps[*index];
            json!({"id": id, "at": day(*index as i64 / 10), "seq": index, "milestone": name, "begin": true, "end": true})
        };
        for (round, indexes) in order.chunks(15).enumerate() {
            rig.send(indexes.iter().map(event));
            rig.map(json!({}));
            if round == 1 {
                rig.archive();
            }
        }
        let cases: BTreeMap<_, _> = steps.iter().copied().into_group_map().into_iter().collect();
        let pairs = cases.values().flat_map(|names| names.iter().tuple_windows::<(_, _)>()).counts();
        let expected = pairs.iter().map(|((from, to), count)| json!([from, to, count]).to_string());
        let map = rig.map(json!({}));
        let edges = map["edges"].as_array().unwrap().iter().map(|it| json!([it["from"], it["to"], it["count"]]).to_string());
        prop_assert_eq!(sorted(edges.collect()), sorted(expected.collect()));
    }
}

//! Trying a deployment on the stored data.

use serde_json::{Value, json};

use crate::rig::{Rig, assert_refused, day, parsed};

const DRAFT: &str = "
[activities.Order.items]
Town = { was = 'City' }
Quantity = 'text'
Rush = 'boolean'
[views.V.activities.Order]
durations.Lead = { from = 'Received', to = 'Shipped', unit = 'days' }
measures.Slowest = 'max(Lead)'";

fn preview(rig: &Rig, text: &str, mut request: Value) -> milepost_engine::Result<Value> {
    request["files"] = json!([{"name": "draft", "text": text}]);
    rig.run(rig.queries.preview(parsed(&request.to_string())))
        .map(|reply| parsed(&serde_json::to_string(&reply).unwrap()))
}

#[test]
fn a_preview_gives_what_the_deployment_then_does_and_stores_nothing() {
    let rig = Rig::new();
    let order = |id, days| {
        json!({"id": id, "at": day(days), "begin": true, "end": true,
            "data": {"City": "Oslo", "Quantity": days, "Received": day(0), "Shipped": day(days)}})
    };
    rig.send([order("a", 2)]);
    rig.archive();
    rig.send([order("b", 3), json!({"id": "b", "at": day(4)})]);
    let (version, search, pivot) = (
        rig.engine.status().definitions_version,
        json!({"columns": ["Town", "Quantity", "Rush", "Lead", "_elapsed"]}),
        json!({"dimensions": ["Town"]}),
    );
    let seen =
        preview(&rig, DRAFT, json!({"view": "V", "activity": "Order", "search": search, "pivot": pivot})).unwrap();
    assert_eq!(seen["matches"]["rows"], json!([["Oslo", "3", null, 3.0, 86_400.0], ["Oslo", "2", null, 2.0, 0.0]]));
    assert_eq!(seen["shown"]["units"], json!({"Lead": "days"}));
    assert_eq!(rig.engine.status().definitions_version, version);

    assert_eq!(seen["changes"], json!(rig.deploy(DRAFT).unwrap().changes));
    assert_eq!(seen["matches"]["rows"], rig.search(search).unwrap()["rows"]);
    assert_eq!(seen["pivot"]["rows"], rig.pivot(pivot).unwrap()["rows"]);

    let new = preview(&rig, "activities.Claim.items.Filed = 'milestone'", json!({"activity": "Claim", "search": {}}));
    assert_eq!(new.unwrap()["matches"]["total"], 0);
    assert_refused(preview(&rig, "views.V.activities.Order.measures.X = 'sum(Town)'", json!({})), "not a number");
}

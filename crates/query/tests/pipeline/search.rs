//! Filters, sorting and paging.

use milepost_engine::Settings;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::rig::{ORDERS, Rig, assert_refused, config, cramped, day, sorted};

const SIZE: &str = "{ number = 'Quantity', ranges = [{ name = 'Small', to = 2 }, { name = 'Large', from = 2 }] }";

fn rig(settings: Settings) -> Rig {
    Rig::with(
        &format!("{ORDERS}[views.V]\nzone = 'Europe/Berlin'\nactivities.Order.dimensions.Size = {SIZE}"),
        settings,
    )
}

fn clause(field: &str, op: &str, value: impl Into<Value>) -> Value {
    json!({"field": field, "op": op, "value": value.into()})
}

#[test]
fn every_operator_and_any_nesting() {
    let rig = rig(Settings::default());
    rig.send([
        json!({"id": "a", "data": {"City": "Oslo", "Quantity": 1, "Amount": 19.99, "Received": "2027-01-03T23:00:00Z"}}),
        json!({"id": "b", "data": {"City": "100%_\\", "Quantity": 2, "Amount": 20, "Received": "2027-01-04T11:30:00Z"}}),
        json!({"id": "c", "data": {"City": "", "Quantity": 12, "Received": "2027-01-05T00:00:00Z"}}),
        json!({"id": "d"}),
    ]);
    let search = |filter: Value| json!({"sort": ["_id"], "scope": {"filter": filter, "now": "2027-01-04T12:00:00Z"}});
    let oslo = || clause("City", "=", "Oslo");
    for (filter, expected) in [
        (clause("Received", "=", "2027-01-04"), "a"),
        (clause("Received", "<=", "2027-01-04 12:30"), "ab"),
        (clause("Received", ">=", "2027-01-04T11:30:00Z"), "bc"),
        (clause("Received", "<", "2027-01-04"), ""),
        (clause("Received", ">", "2027-01-04"), "bc"),
        (clause("Received", "in-last", "30 minutes"), "b"),
        (clause("Received", "before-last", "30 minutes"), "a"),
        (clause("Received.day", "=", "2027-01-04"), "ab"),
        (clause("Received.hour", "=", "2027-01-04T11:45Z"), "b"),
        (clause("Received.hour", "<", "2027-01-04 12:00"), "a"),
        (clause("Received.week", "=", "2027-w01"), "abc"),
        (clause("Size", ">", "Small"), "bc"),
        (json!({"sql": "Received < current_date"}), "a"),
        (clause("Amount", "=", 19.99), "a"),
        (clause("Amount", "<", "19.9900001"), "a"),
        (clause("Quantity", "!=", 2), "ac"),
        (clause("Quantity", ">", 1.5), "bc"),
        (clause("Quantity", "in", json!([1, 12, null])), "acd"),
        (clause("Quantity", "contains", 2), "bc"),
        (clause("City", "=", "oslo"), ""),
        (clause("City", "=", "x' or '1'='1"), ""),
        (clause("City", "contains", "SL"), "a"),
        (clause("City", "contains", "%_\\"), "b"),
        (clause("City", "not-contains", "_"), "ac"),
        (clause("City", "starts-with", "o"), "a"),
        (clause("City", "ends-with", "\\"), "b"),
        (json!({"field": "City", "op": "empty"}), "d"),
        (json!({"field": "City", "op": "not-empty"}), "abc"),
        (json!({"not": oslo()}), "bcd"),
        (json!({"all": [{"any": [oslo(), clause("Quantity", "=", 2)]}, {"sql": "Amount >= 20"}]}), "b"),
        (json!({"any": []}), ""),
    ] {
        assert_eq!(rig.pages(search(filter.clone())).concat(), expected, "{filter}");
    }
    for (filter, phrase) in [
        (clause("Cty", "=", "Oslo"), "City"),
        (clause("Received.month", "=", "2027-1"), "write it like 2027-01"),
        (clause("Amount", ">", "much"), "much"),
        (clause("City", "in-last", "1 day"), "is not a milestone"),
        (json!({"field": "City", "op": "="}), "needs a value"),
        (json!({"sql": "true", "any": []}), "not of one kind"),
        ((0..40).fold(oslo(), |inner, _| json!({"not": inner})), "nested 32 deep"),
    ] {
        assert_refused(rig.search(search(filter)), phrase);
    }
    assert_eq!(rig.pages(json!({"sort": ["-Size"], "limit": 1})), ["b", "c", "a", "d"]);
    assert_eq!(
        rig.search(json!({"sort": ["-Size"], "columns": ["_id"], "offset": 3})).unwrap()["rows"],
        json!([["d"]])
    );
    let on_the_third = |zone| json!({"scope": {"filter": clause("Received.day", "=", "2027-01-03"), "zone": zone}});
    assert_eq!([rig.pages(on_the_third("UTC")), rig.pages(on_the_third("Europe/Berlin"))], [vec!["a"], vec![]]);
    assert_refused(rig.search(on_the_third("Mars/Olympus")), "Mars/Olympus");
    assert_refused(rig.search(json!({"after": "nonsense"})), "start from the first page");
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn pages_list_each_instance_once_and_in_order_while_others_arrive(
        values in prop::collection::vec((prop::option::of(0..3), prop::option::of(0..3i64)), 5..20),
        sort in prop::sample::subsequence(&["-Quantity", "City", "-Received", "Amount"][..], 0..3).prop_shuffle(),
        limit in 1..6,
    ) {
        let rig = rig(cramped());
        let event = |id: String, (number, days): (Option<i32>, Option<i64>)| {
            let amount = number.map(|number| f64::from(number) / 4.0);
            json!({"id": id, "at": day(days.unwrap_or(0)), "begin": true, "end": true,
                "data": {"Quantity": number, "Amount": amount, "City": days.map(day), "Received": days.map(day)}})
        };
        rig.send(values.iter().enumerate().map(|(index, values)| event(format!("old{index}"), *values)));
        let keys = sort.iter().map(|key| key.strip_prefix('-').map_or(key.to_string(), |key| format!("{key} desc nulls last")));
        let keys: Vec<_> = keys.chain(sort.is_empty().then(|| "_first_at desc".into())).collect();
        let expected = rig.rows(&format!("select _id from Order order by {}, _id", keys.join(", ")));

        for offset in 0..values.len() + 2 {
            let found = rig.search(json!({"columns": ["_id"], "sort": sort, "limit": 2, "offset": offset})).unwrap();
            let ids: Vec<_> = found["rows"].as_array().unwrap().iter().map(|row| row[0].as_str().unwrap()).collect();
            prop_assert_eq!(ids, expected.iter().skip(offset).take(2).collect::<Vec<_>>());
        }

        let (mut request, mut listed) = (json!({"columns": ["_id"], "sort": sort, "limit": limit}), Vec::new());
        for page in 0.. {
            let found = rig.search(request.clone()).unwrap();
            prop_assert_eq!(found["total"].as_u64(), (page == 0).then_some(values.len() as u64));
            listed.extend(found["rows"].as_array().unwrap().iter().map(|row| row[0].as_str().unwrap().to_owned()));
            request["after"] = found["next"].clone();
            if found["next"].is_null() {
                break;
            }
            rig.send(values.get(page).map(|values| event(format!("new{page}"), *values)));
            if page == 1 {
                rig.archive();
            }
        }
        prop_assert!(sorted(listed.clone()).windows(2).all(|pair| pair[0] != pair[1]));
        listed.retain(|id| id.starts_with("old"));
        prop_assert_eq!(listed, expected);
    }
}

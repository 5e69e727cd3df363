//! What views show, and what their authors and readers are told.

use milepost_api::Rollback;
use milepost_engine::Settings;
use serde_json::{Value, json};

use crate::rig::{ORDERS, Rig, assert_refused};

const FACET: &str = "[views.V.activities.Order]\n";

fn order(id: &str, received: &str, shipped: Option<&str>) -> Value {
    json!({"id": id, "at": received, "begin": true, "end": shipped.is_some(),
        "data": {"Received": received, "Shipped": shipped, "City": "Oslo", "Amount": 10}})
}

#[test]
fn a_new_view_covers_old_instances_and_hides_what_it_does_not_show() {
    let rig = Rig::new();
    rig.send([order("a", "2020-01-01T00:00:00Z", Some("2020-01-01T01:30:00Z")), json!({"id": "b", "begin": true})]);
    rig.archive();
    let view = "show = ['Received']\naliases.Town = 'City'\nrows = 'Amount > 5'\nmeasures.Revenue = 'sum(Amount)'
        durations.Lead = { from = 'Received', to = 'Shipped', unit = 'hours' }";
    rig.deploy(&format!("{FACET}{view}")).unwrap();
    assert_eq!(rig.rows(r#"select _id, Town, Lead, _archived from "V"."Order""#), ["a,Oslo,1.5,true"]);
    assert_eq!(rig.pivot(json!({"dimensions": ["town"]})).unwrap()["rows"], json!([["Oslo", 10]]));
    assert_eq!(rig.map(json!({}))["paths"][0]["steps"], json!(["Received"]));
    for request in [
        json!({"measures": ["sum(Amount)"]}),
        json!({"dimensions": ["Shipped.month"]}),
        json!({"scope": {"filter": {"sql": "City = 'Oslo'"}}}),
        json!({"scope": {"filter": {"sql": "item_3 = 'Oslo'"}}}),
        json!({"scope": {"filter": {"field": "_path", "op": "contains", "value": ["Shipped"]}}}),
    ] {
        assert_refused(rig.pivot(request), "there is no");
    }
    assert_refused(rig.search(json!({"sort": ["Amount"]})), "there is no");
    assert_refused(rig.export("select Amount from v.order", Default::default()), "amount");

    rig.deploy("activities.Order.items.Sum = { was = 'Amount' }").unwrap();
    assert_eq!(rig.pivot(json!({})).unwrap()["rows"], json!([[10]]));
    assert_refused(rig.deploy("activities.Order.items.Sum = { removed = true }"), "is removed");
}

#[test]
fn working_time_follows_the_calendar_through_holidays_and_clock_changes() {
    let view = "durations.Work = { from = 'Received', to = 'Shipped', unit = 'days', calendar = 'C', so_far = true }
        [calendars.C]\nzone = 'Europe/Berlin'\nhours.mon-fri = ['08:00-12:00', '13:00-17:00']\nholidays = ['12-25', 2026-12-28]";
    let rig = Rig::with(&format!("{ORDERS}{FACET}{view}"), Settings::default());
    rig.send([
        order("32 hours", "2026-06-01T08:00:00+02:00", Some("2026-06-04T17:00:00+02:00")),
        order("holidays", "2026-12-24T15:00:00+01:00", Some("2026-12-29T10:00:00+01:00")),
        order("open", "2027-01-04T11:00:00+01:00", None),
        order("spring", "2026-03-27T16:00:00+01:00", Some("2026-03-30T09:00:00+02:00")),
    ]);
    let request =
        json!({"dimensions": ["_id"], "measures": ["sum(Work)"], "scope": {"now": "2027-01-04T14:00:00+01:00"}});
    let days = |rig: &Rig| {
        let pivot = rig.pivot(request.clone()).unwrap();
        assert_eq!(pivot["measures"][0]["unit"], "working days");
        [0, 1, 2, 3].map(|row| pivot["rows"][row][1].as_f64().unwrap())
    };
    assert_eq!(days(&rig), [4.0, 0.5, 0.25, 0.25]);
    rig.deploy("calendars.C.holidays = []").unwrap();
    assert_eq!(days(&rig), [4.0, 2.5, 0.25, 0.25]);
}

#[test]
fn a_pivot_says_what_it_leaves_out_and_totals_both_ways() {
    let view = "durations.Lead = { from = 'Received', to = 'Shipped', unit = 'hours' }";
    let rig = Rig::with(&format!("{ORDERS}{FACET}{view}"), Settings::default());
    rig.send([
        order("a", "2026-01-31T00:00:00Z", Some("2026-01-31T03:00:00Z")),
        order("b", "2026-02-01T00:00:00Z", None),
        json!({"id": "orphan"}),
    ]);
    let request =
        json!({"dimensions": ["City"], "across": ["Received.month"], "measures": ["avg(Lead)"], "subtotals": true});
    let pivot = rig.pivot(request).unwrap();
    let rows = json!([
        ["Oslo", "2026-01", 3.0, 0],
        ["Oslo", "2026-02", null, 0],
        ["Oslo", null, 3.0, 2],
        [null, "2026-01", 3.0, 1],
        [null, "2026-02", null, 1],
        [null, null, 3.0, 3]
    ]);
    assert_eq!(pivot["rows"], rows);
    assert_eq!([&pivot["instances"], &pivot["orphans"], &pivot["measures"][0]["omitted_open"]], [2, 1, 1]);
}

#[test]
fn a_sum_past_38_digits_is_right_or_refused() {
    let rig = Rig::with(&format!("{ORDERS}{FACET}"), Settings::default());
    let amounts = ["99999999999999999999", "99999999999999999999", "0.000000000000000001"];
    rig.send((0..3).map(|id| json!({"id": id, "begin": true, "data": {"Amount": amounts[id]}})));
    assert_eq!(
        rig.rows("select sum(Amount), sum(Amount) / 2 from Order"),
        ["199999999999999999998.000000000000000001,1e20"]
    );
    assert_refused(rig.pivot(json!({"measures": ["sum(Amount)"]})), "over 38 digits");
}

#[test]
fn a_view_that_does_not_fit_is_refused_with_its_line() {
    let rig = Rig::new();
    for (part, phrase) in [
        ("show = ['Cty']", "City"),
        ("rows = 'City ='", "write a condition"),
        ("rows = 'count(*) > 1'", "write a condition"),
        ("rows = 'random() < 0.5'", "another result each time"),
        ("rows = \"Ref = 'EU'\"\naliases.Ref = 'City'", "both an item and"),
        ("measures.M = 'sum(Amount) / count()'", "use SQL"),
        ("rows = 'City in (select 1)'", "cannot hold a query"),
        ("groups.G = ['Received', 'City']", "is not a milestone"),
        ("durations.D = { from = 'Received', unit = 'days' }", "has no end"),
        ("durations.D = { from = 'Received', to = 'Shipped', unit = 'days', calendar = 'X' }", "unknown calendar"),
        ("dimensions.D = { time = 'Received', levels = ['mnth'] }", "month"),
        ("dimensions.D = { number = 'City', ranges = [{ name = 'A', to = 1 }] }", "is not a number"),
        ("dimensions.D = { progress = [{ name = 'A' }] }", "at"),
        ("measures.M = 'sum(City)'", "is not a number"),
        ("measures.M = 'p101(Amount)'", "no percentile"),
        ("mesures.M = 'count()'", "measures"),
    ] {
        let refused = rig.deploy(&format!("{FACET}{part}"));
        assert_refused(refused.clone(), phrase);
        assert_refused(refused, "line: 2");
    }
    assert_eq!(rig.engine.state().definitions_version(), 1);
}

#[test]
fn views_merge_by_part_export_whole_and_roll_back() {
    let rig = Rig::new();
    let measures = |rig: &Rig| {
        let views = rig.run(rig.queries.views()).unwrap().views;
        views.iter().flat_map(|view| &view.activities[0].measures).map(|it| it.name.clone()).collect::<Vec<_>>()
    };
    rig.deploy(&format!("{FACET}measures = {{ A = 'count()', B = 'sum(Amount)' }}")).unwrap();
    rig.deploy(&format!("{FACET}measures = {{ a = {{ removed = true }}, C = 'count(City)' }}")).unwrap();
    assert_eq!(measures(&rig), ["B", "C"]);
    rig.deploy("views.V.removed = true").unwrap();
    assert_refused(rig.pivot(json!({})), "unknown view");
    rig.run(rig.queries.roll_back(Rollback { version: 2, dry_run: false })).unwrap();
    assert_eq!(measures(&rig.restart()), ["A", "B"]);
}

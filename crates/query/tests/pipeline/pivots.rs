//! Holds pivots and their drill-through to plain SQL over the activity's table, which uses nothing of the view.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use itertools::Itertools;
use milepost_api::{Mode, TableFormat};
use milepost_engine::Settings;
use milepost_model::time::Time;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use serde_json::{Value, json};

use crate::rig::{ORDERS, Rig, config, cramped, parsed, sorted};

const VIEW: &str = r#"
[views.V.activities.Order]
rows = "Quantity is distinct from 3"
aliases.Town = "City"
groups.Last = ["Shipped", "Received"]
durations.Lead = { from = "Received", to = "Shipped", unit = "hours" }
durations.Age = { from = "Received", to = "Shipped", unit = "minutes", so_far = true }
[views.V.activities.Order.dimensions]
Place = { items = ["Town", "Ref"] }
When = { time = "Received", levels = ["year", "quarter", "month", "week", "day", "hour", "minute"] }
Size = { number = "Amount", ranges = [{ name = "S", from = 0, to = 1.5 }, { name = "L", from = 1.5, to = 4 }] }
Stage = { progress = [{ name = "New", at = "Received" }, { name = "Done", stages = [{ name = "Sent", at = "Shipped" }] }] }
[views.V.activities.Order.measures]
Orders = "count()"
Revenue = "sum(Amount)"
Most = "max(Quantity)"
MeanLead = "avg(Lead)"
Slow = "p90(Lead)"
Towns = "distinct(Town)"
MeanAge = "avg(Age)"
"#;

/// In SQL, `LOCAL` is `Received` in the view's zone, and `NOW` the pivot's clock.
const LEVELS: &[(&str, &str)] = &[
    ("Place.Town", "City"),
    ("Place.Ref", "Ref"),
    ("When.year", "to_char(LOCAL, '%Y')"),
    ("When.quarter", "to_char(LOCAL, '%Y-Q%q')"),
    ("When.month", "to_char(LOCAL, '%Y-%m')"),
    ("When.week", "to_char(LOCAL, '%G-W%V')"),
    ("When.day", "to_char(LOCAL, '%F')"),
    ("When.hour", "replace(to_char(LOCAL, '%FT%H:00%:z'), '+00:00', 'Z')"),
    ("When.minute", "replace(to_char(LOCAL, '%FT%R%:z'), '+00:00', 'Z')"),
    (
        "Size",
        "case when Amount < 0 or Amount >= 4 then '(Out of range)' when Amount < 1.5 then 'S' when Amount < 4 then 'L' end",
    ),
    ("Stage", "case when Shipped is not null then 'Sent' when Received is not null then 'New' end"),
    ("Stage.1", "case when Shipped is not null then 'Done' when Received is not null then 'New' end"),
    ("Quantity", "Quantity"),
    ("Last", "coalesce(Shipped, Received)"),
];
const MEASURES: &[(&str, &str)] = &[
    ("Orders", "count(*)"),
    ("Revenue", "sum(Amount)"),
    ("Most", "max(Quantity)"),
    ("MeanLead", "avg(extract(epoch from Shipped - Received)) / 3600"),
    ("Slow", "percentile_cont(extract(epoch from Shipped - Received), 0.9) / 3600"),
    ("Towns", "count(distinct City)"),
    (
        "MeanAge",
        "avg(extract(epoch from coalesce(Shipped, case when _status = 'active' then NOW end) - Received)) / 60",
    ),
    ("median(Amount)", "median(Amount::double)"),
    ("min(Last)", "min(coalesce(Shipped, Received))"),
    ("sum(Quantity)", "sum(Quantity)"),
    ("omitted(Lead)", "count(*) filter (where _status = 'active' and (Shipped is null or Received is null))"),
];
const SCOPES: &[(&str, &str)] = &[
    ("{}", "true"),
    ("{}", "true"),
    (r#"{"slices": {"Place.Town": ["Oslo", null]}}"#, "City = 'Oslo' or City is null"),
    (r#"{"slices": {"Size": "L", "Stage.1": "Done"}}"#, "Amount >= 1.5 and Amount < 4 and Shipped is not null"),
    (r#"{"filter": {"sql": "Town <> 'Oslo' and Amount > 0"}}"#, "City <> 'Oslo' and Amount > 0"),
    (r#"{"filter": {"not": {"field": "Town", "op": "=", "value": "Oslo"}}}"#, "City is distinct from 'Oslo'"),
    (r#"{"window": "63 minutes"}"#, "_status <> 'completed' or _last_at >= NOW - interval '63 minutes'"),
    (
        r#"{"filter": {"field": "Received", "op": "in-last", "value": "1 hour"}}"#,
        "Received between NOW - interval '1 hour' and NOW",
    ),
];
/// Each with an instant at which its clocks change, or its year does.
const ZONES: &[(&str, &str)] = &[
    ("Europe/Berlin", "2026-10-25T01:00:00Z"),
    ("Europe/Berlin", "2026-03-29T01:00:00Z"),
    ("America/Santiago", "2025-04-06T03:00:00Z"),
    ("Australia/Lord_Howe", "2026-04-04T15:00:00Z"),
    ("Asia/Kathmandu", "2026-12-31T18:15:00Z"),
    ("UTC", "2024-12-30T00:00:00Z"),
];

type Zone = (&'static str, &'static str);

fn near((_, change): Zone, minutes: i64) -> String {
    Time(Time::parse(change, None).unwrap().0 + minutes * 60_000_000).to_string()
}

fn event(zone: Zone) -> impl Strategy<Value = Value> {
    let maybe = |values: Vec<Value>| prop::option::weighted(0.6, select(values));
    let data = (
        maybe(vec![json!("Oslo"), json!("Bern"), json!("")]),
        maybe(vec![json!("a"), json!("b")]),
        maybe((1..5).map(Value::from).collect()),
        maybe([-1.0, 0.0, 1.25, 1.5, 3.99, 4.0].map(Value::from).into()),
    );
    let marks = (prop::bool::weighted(0.7), any::<bool>(), prop::option::weighted(0.1, 0..25));
    (0..25, -25..25i64, maybe(vec![json!("Received"), json!("Received"), json!("Shipped")]), data, marks).prop_map(
        move |(id, step, milestone, (city, reference, quantity, amount), (begin, end, token))| {
            json!({"id": id, "at": near(zone, step * 5), "milestone": milestone, "begin": begin, "end": end,
                "continue": Vec::from_iter(token),
                "data": {"City": city, "Ref": reference, "Quantity": quantity, "Amount": amount}})
        },
    )
}

#[derive(Clone, Debug)]
struct Question {
    zone: Zone,
    levels: Vec<(&'static str, &'static str)>,
    measures: Vec<(&'static str, &'static str)>,
    scope: (&'static str, &'static str),
    subtotals: bool,
}

fn question(zone: Zone) -> impl Strategy<Value = Question> {
    // The first six measures are those that a cube can hold.
    let measures = prop_oneof![subsequence(&MEASURES[..6], 1..4), subsequence(MEASURES, 1..6)];
    (subsequence(LEVELS, 0..3).prop_shuffle(), measures, select(SCOPES), prop::bool::weighted(0.3))
        .prop_map(move |(levels, measures, scope, subtotals)| Question { zone, levels, measures, scope, subtotals })
}

/// Under how many levels are not totalled, and the members: the measures, and the instances.
type Cells = BTreeMap<(usize, String), (Vec<Value>, Vec<String>)>;

fn as_rows(ids: &[String]) -> Value {
    ids.iter().map(|id| json!([id])).collect()
}

fn rig_in((zone, _): Zone, settings: Settings) -> Rig {
    Rig::with(&format!("{ORDERS}\n[views.V]\nzone = '{zone}'\n{VIEW}"), settings)
}

impl Question {
    fn scope(&self, now: i64) -> Value {
        let mut scope: Value = parsed(self.scope.0);
        scope["now"] = near(self.zone, now).into();
        scope
    }

    fn sql(&self, rig: &Rig, now: i64, columns: &[&str], rest: &str) -> Vec<Vec<Value>> {
        let rows = format!("Quantity is distinct from 3 and ({})", self.scope.1);
        let sql = format!(
            "select {} from Order where {rows} and {rest}",
            columns.iter().zip(0..).map(|(it, n)| format!("{it} as c{n}")).join(", ")
        )
        .replace("LOCAL", &format!("arrow_cast(Received, 'Timestamp(Microsecond, Some({:?}))')", self.zone.0))
        .replace("NOW", &format!("('{}'::timestamp at time zone 'UTC')", near(self.zone, now)));
        parsed(&parsed::<Value>(&rig.export(&sql, TableFormat::Json).unwrap())["rows"].to_string())
    }

    fn by_sql(&self, rig: &Rig, now: i64) -> Cells {
        let mut cells = Cells::new();
        for kept in (if self.subtotals { 0 } else { self.levels.len() })..=self.levels.len() {
            let columns = self.levels[..kept].iter().chain(&self.measures).map(|it| it.1);
            let grouping = if kept == 0 { String::new() } else { format!("group by {}", (1..=kept).join(", ")) };
            let columns: Vec<_> = columns.chain(["coalesce(string_agg(_id, ' '), '')"]).collect();
            for mut row in self.sql(rig, now, &columns, &format!("_status <> 'orphan' {grouping}")) {
                let ids = row.pop().unwrap().as_str().unwrap().split_whitespace().map(String::from).collect();
                cells.insert((kept, json!(row[..kept]).to_string()), (row[kept..].into(), sorted(ids)));
            }
        }
        cells
    }

    fn ask(&self, rig: &Rig, now: i64) -> Value {
        let names = |list: &[(&'static str, &str)]| list.iter().map(|it| it.0).collect_vec();
        let request = json!({"dimensions": names(&self.levels), "measures": names(&self.measures),
            "scope": self.scope(now), "subtotals": self.subtotals});
        rig.pivot(request).unwrap()
    }

    fn agrees(&self, pivot: &Value, cells: &Cells) -> bool {
        let (rows, levels) = (parsed::<Vec<Vec<Value>>>(&pivot["rows"].to_string()), self.levels.len());
        // SQL's percentiles interpolate in steps of a millionth.
        let is_close =
            |(a, b): (&Value, &Value)| a.as_f64().zip(b.as_f64()).map_or(a == b, |(a, b)| (a - b).abs() < 1e-5);
        let key = |row: &Vec<Value>| {
            let totalled = row.get(levels + self.measures.len()).map_or(0, |mask| mask.as_u64().unwrap().count_ones());
            let kept = levels - totalled as usize;
            (kept, json!(row[..kept]).to_string())
        };
        sorted(rows.iter().map(key).collect()).iter().eq(cells.keys())
            && rows.iter().all(|row| row[levels..].iter().zip(&cells[&key(row)].0).all(is_close))
    }

    fn drill(&self, rig: &Rig, now: i64, members: &str, limit: usize) -> Value {
        let cell: BTreeMap<_, _> = self.levels.iter().map(|it| it.0).zip(parsed::<Vec<Value>>(members)).collect();
        rig.search(json!({"columns": ["_id"], "scope": self.scope(now), "cell": cell, "sort": ["_id"], "limit": limit}))
            .unwrap()
    }

    fn check(&self, rig: &Rig, now: i64) {
        let (pivot, cells) = (self.ask(rig, now), self.by_sql(rig, now));
        assert!(self.agrees(&pivot, &cells), "{self:?}\n{pivot}\n{cells:?}");
        assert_eq!(pivot["orphans"], self.sql(rig, now, &["count(*)"], "_status = 'orphan'")[0][0]);
        for ((_, members), (_, ids)) in cells.iter().step_by(cells.len() / 2 + 1) {
            assert_eq!(self.drill(rig, now, members, 1000)["rows"], as_rows(ids), "{self:?} {members}");
            assert_eq!(self.drill(rig, now, members, 1)["total"], ids.len(), "{self:?} {members}");
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Then {
    Nothing,
    Archive,
    Prepare,
    Restart,
}

/// Events, what happens after them, and the minute at which the questions are asked again.
type Round = (Vec<Value>, Then, i64);

fn story() -> impl Strategy<Value = (Vec<Question>, Vec<Round>)> {
    select(ZONES).prop_flat_map(|zone| {
        let then = select(&[Then::Nothing, Then::Archive, Then::Archive, Then::Prepare, Then::Prepare, Then::Restart]);
        // The clock mostly stays within the ten minutes for which a window's roll-up lasts.
        let round = (prop::collection::vec(event(zone), 0..25), then, 30..42i64);
        (prop::collection::vec(question(zone), 2), prop::collection::vec(round, 2..6))
    })
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn pivots_and_drill_through_equal_plain_sql((questions, rounds) in story(), tight: bool) {
        let mut rig = rig_in(questions[0].zone, if tight { cramped() } else { Settings::default() });
        for (events, then, now) in rounds {
            rig.send(events);
            match then {
                Then::Nothing => {}
                Then::Archive => rig.archive(),
                Then::Prepare => rig.run(rig.queries.prepare()).unwrap(),
                Then::Restart => rig = rig.restart(),
            }
            questions.iter().for_each(|question| question.check(&rig, now));
        }
    }
}

/// Each answer must be that of some whole number of requests, between those sent before it and those sent after.
#[test]
fn they_do_so_while_events_arrive_and_files_are_rewritten() {
    let (zone, mut runner) = (ZONES[0], proptest::test_runner::TestRunner::new(config(1)));
    let requests =
        prop::collection::vec(prop::collection::vec(event(zone), 4), 60).new_tree(&mut runner).unwrap().current();
    let levels = vec![LEVELS[4], LEVELS[10]];
    let question = Question { zone, levels, measures: MEASURES[..6].into(), scope: SCOPES[0], subtotals: false };
    let calm = rig_in(zone, Settings::default());
    let after = |request: &Vec<Value>| {
        calm.send(request.clone());
        question.by_sql(&calm, 0)
    };
    let expected: Vec<Cells> = [Vec::new()].iter().chain(&requests).map(after).collect();

    let busy = rig_in(zone, Settings { changed_rows_bytes: 100, seal_bytes: 40, ..Settings::default() });
    busy.deploy("activities.Order.online_window = '0 seconds'").unwrap();
    let (sent, mut seen) = (AtomicUsize::new(0), Vec::new());
    std::thread::scope(|scope| {
        let sender = scope.spawn(|| {
            for request in &requests {
                busy.send_in(Mode::Direct, request.clone());
                sent.fetch_add(1, SeqCst);
                std::thread::sleep(std::time::Duration::from_millis(40));
            }
        });
        let upkeep = scope.spawn(|| {
            while sent.load(SeqCst) < requests.len() {
                busy.maintain();
                if sent.load(SeqCst) > requests.len() / 2 {
                    busy.run(busy.queries.prepare()).unwrap();
                }
            }
        });
        while !sender.is_finished() && !upkeep.is_finished() {
            let members = r#"["2026-10","New"]"#;
            let (before, pivot, ids) =
                (sent.load(SeqCst), question.ask(&busy, 0), question.drill(&busy, 0, members, 1000));
            let possible = &expected[before..=requests.len().min(sent.load(SeqCst) + 1)];
            assert!(possible.iter().any(|cells| question.agrees(&pivot, cells)), "{}\n{possible:?}", pivot["rows"]);
            let in_cell = |cells: &Cells| cells.get(&(2, members.into())).map_or(Vec::new(), |cell| cell.1.clone());
            assert!(possible.iter().any(|cells| as_rows(&in_cell(cells)) == ids["rows"]), "{ids:?}");
            seen.push(before);
        }
    });
    assert!(seen.iter().unique().count() > 1 && busy.engine.status().counts.archived > 0);
    question.check(&busy, 0);
}

//! The sequences that BizTalk's BAM gets wrong or right, each with Milepost's outcome.
//!
//! `B`egin, `U`pdate, `E`nd, `C`ontinue and `A`dd a reference are dated a day apart; `later` lets 60 days pass.
//! An update sets `Quantity` to its own place in the sequence.

use milepost_api::InstanceQuery;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::rig::{Rig, day};

const SCENARIOS: [(u8, &str, &str); 34] = [
    (1, "B:R U:R E:R", "R completed quantity=2"),
    (2, "B:R E:R", "R completed"),
    (3, "U:R B:R", "R active quantity=1 waits=R"),
    (4, "U:R E:R", "R orphan quantity=1"),
    (5, "U:R E:R B:R U:R", "R completed quantity=4"),
    (6, "B:R U:R B:R", "R active quantity=2 waits=R"),
    (7, "B:R C:R>T E:R", "R active tokens=T waits=T"),
    (7, "B:R C:R>T E:R U:T E:T", "R completed quantity=4 tokens=T"),
    (8, "B:R C:R>T U:T E:T E:R", "R completed quantity=3 tokens=T"),
    (9, "U:T E:T B:R C:R>T E:R", "R completed quantity=1 tokens=T"),
    (10, "U:T B:R C:R>T E:R E:T", "R completed quantity=1 tokens=T"),
    (11, "B:R C:R>T1 C:R>T2 E:T2 E:R", "R active tokens=T1,T2 waits=T1"),
    (11, "B:R C:R>T1 C:R>T2 E:T2 E:R E:T1", "R completed tokens=T1,T2"),
    (12, "B:R C:R>T1 C:T1>T2 E:R E:T2", "R active tokens=T1,T2 waits=T1"),
    (13, "U:T1 C:T1>T2 E:T1 U:T2 B:R C:R>T1 E:R E:T2", "R completed quantity=4 tokens=T1,T2"),
    (14, "B:R E:R C:R>T U:T E:T", "R completed quantity=4 tokens=T"),
    (15, "B:R C:R>T1 E:T1 C:T1>T2 U:T2", "R active quantity=5 tokens=T1,T2 waits=R,T2"),
    (16, "B:R C:R>T E:R U:R", "R active quantity=4 tokens=T waits=T"),
    (17, "B:R E:R U:R later U:R", "R completed quantity=5"),
    (18, "B:R C:R>T E:T U:T", "R active quantity=4 tokens=T waits=R"),
    (19, "B:R C:R>T E:R E:R", "R active tokens=T waits=T"),
    (20, "B:R C:R>T E:R E:T E:R E:T", "R completed tokens=T"),
    (21, "B:R C:R>T C:R>T", "R active tokens=T waits=R,T"),
    (
        21,
        "B:R1 B:R2 C:R1>T C:R2>T",
        "R1 active tokens=T waits=R1,T conflicts=second-parent; R2 active waits=R2 conflicts=second-parent",
    ),
    (22, "B:R C:R>T E:T C:R>T", "R active tokens=T waits=R"),
    (23, "B:R C:R>T B:T", "R active tokens=T waits=R,T"),
    (24, "B:T U:T B:R C:R>T", "R active quantity=2 tokens=T waits=R,T"),
    (25, "B:T E:T B:R C:R>T E:R", "R completed tokens=T"),
    (26, "B:R C:R>T E:R later", "R active tokens=T waits=T"),
    (27, "B:R E:R B:R B:S E:S later B:S", "R completed; S completed; S active waits=S"),
    (28, "B:R E:R B:R E:R", "R completed"),
    (29, "B:R U:R E:R later B:R U:R E:R", "R completed quantity=2; R completed quantity=6"),
    (30, "B:R E:R later A:R", "R completed references=1"),
    (
        31,
        "B:R C:R>R B:S C:S>T C:T>S U:S",
        "R active waits=R conflicts=cycle; S active quantity=6 tokens=T waits=S,T conflicts=cycle",
    ),
];

fn events(script: &str, prefix: &str) -> Vec<Value> {
    let (mut events, mut days) = (Vec::new(), 0);
    for (place, word) in (1..).zip(script.split(' ')) {
        days += if word == "later" { 60 } else { 1 };
        let Some((call, ids)) = word.split_once(':') else { continue };
        let (id, token) = ids.split_once('>').unwrap_or((ids, ""));
        let mut event = match call {
            "B" => json!({"begin": true}),
            "U" => json!({"data": {"Quantity": place}}),
            "E" => json!({"end": true}),
            "C" => json!({"continue": [format!("{prefix}{token}")]}),
            _ => json!({"references": [{"type": "DocumentUrl", "name": "Scan", "value": "scan.pdf"}]}),
        };
        (event["id"], event["at"]) = (format!("{prefix}{id}").into(), day(days).into());
        events.push(event);
    }
    events
}

fn outcome(rig: &Rig, prefix: &str) -> String {
    let describe = |row: String| {
        let (id, at) = row.split_once(',').unwrap();
        let it = rig.instance("Order", id, InstanceQuery { at: Some(at.into()), ..InstanceQuery::default() }).unwrap();
        let facts = [
            ("quantity", it.story.data.get("Quantity").map(ToString::to_string).unwrap_or_default()),
            ("tokens", it.story.tokens.join(",")),
            ("waits", it.standing.waiting_for.join(",")),
            ("conflicts", it.standing.conflicts.iter().map(|conflict| &*conflict.kind).collect()),
            ("references", it.story.references.iter().map(|_| "1").collect()),
        ];
        let facts: String =
            facts.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!(" {name}={text}")).collect();
        format!("{id} {}{facts}", it.standing.status).replace(prefix, "")
    };
    let rows = rig.rows(&format!("select _id, _first_at from Order where _id like '{prefix}%' order by 1, 2"));
    rows.into_iter().map(describe).collect::<Vec<_>>().join("; ")
}

#[test]
fn every_scenario_has_one_outcome_in_any_order_of_arrival() {
    let (rig, mut random) = (Rig::new(), rand::rngs::StdRng::seed_from_u64(1));
    for (index, (number, script, expected)) in SCENARIOS.into_iter().enumerate() {
        for order in ["forward", "backward", "shuffled"] {
            let prefix = format!("{index}-{order}/");
            let mut events = events(script, &prefix);
            match order {
                "backward" => events.reverse(),
                "shuffled" => {
                    events.extend(events.clone());
                    events.shuffle(&mut random);
                }
                _ => {}
            }
            events.into_iter().for_each(|event| rig.send([event]));
            assert_eq!(outcome(&rig, &prefix), expected, "scenario {number}, {order}: {script}");
        }
    }
}

//! What users write, and what they are told when it is wrong.
#![allow(clippy::unwrap_used)]

use milepost_model::definitions::{Definitions, apply_file, describe_changes, to_toml};
use milepost_model::json::{EventParser, Fields, Pieces};
use milepost_model::time::Time;

const ORDERS: &str = r#"
[activities.Order]
keys = ["Ref"]
items = { Received = "milestone", Ref = "text", Quantity = "integer", Rush = "boolean" }
"#;

fn deploy(files: &[&str]) -> Definitions {
    let mut definitions = Definitions::default();
    for file in files {
        assert_eq!(apply_file(&mut definitions, file, &[]).problems, [], "{file}");
    }
    definitions
}

#[test]
fn a_mistake_in_a_file_comes_with_its_place_and_remedy() {
    for (file, place, words) in [
        ("[activites.Order]", "activites", "unknown key \"activites\": did you mean \"activities\"?"),
        ("[activities.Order]\nkyes = []", "kyes = []", "did you mean \"keys\"?"),
        ("[activities.Order]\nkeys = ['Reff']", "keys = ['Reff']", "no item \"Reff\" (did you mean \"Ref\"?)"),
        ("[activities.Order]\nzone = 'Mars'", "zone = 'Mars'", "use a name such as Europe/Berlin"),
        ("[activities.Order]\nreuse_after = 30", "reuse_after = 30", "write text in quotes"),
        ("[activities.Order]\nonline_window = 'long'", "online_window = 'long'", "\"6 months\""),
        ("[activities.Order.items]\nA = 'txt'\nB = 'text'", "A = 'txt'", "did you mean \"text\"?"),
        ("[activities.Order.items]\nA = { take = 'first' }", "A = { take = 'first' }", "has no type"),
        ("[activities.Order.items]\nA = { tpye = 'text' }", "tpye = 'text'", "did you mean \"type\"?"),
        ("[activities.Order.items]\n_id = 'text'", "_id = 'text'", "Milepost's own columns"),
        ("[activities.Order.items]\nA = 'text'\na = 'text'", "a = 'text'", "names ignore case"),
        ("[activities.Order.items]\nRush = { was = 'Ref' }", "Rush = { was = 'Ref' }", "cannot be merged"),
        (
            "[activities.Order.items]\nRusch = { removed = true }",
            "Rusch = { removed = true }",
            "did you mean \"Rush\"?",
        ),
        ("[activities.Order.items]\nA = text", "text", "correct the TOML syntax"),
    ] {
        let problems = apply_file(&mut deploy(&[ORDERS]), file, &[]).problems;
        let [problem] = &problems[..] else { panic!("{file}: {problems:?}") };
        let told = format!("{}: {}", problem.message, problem.remedy);
        assert!(told.contains(words), "{file}: {told}");
        assert_eq!(&file[problem.span.clone()], place);
    }
}

#[test]
fn an_export_deploys_to_the_same_definitions_and_a_repeat_changes_nothing() {
    let change = r#"
        [activities."Order \"B\""]
        was = "Order"
        zone = "Europe/Berlin"
        ids = "ignore-case"
        reuse_after = "never"
        items = { "Ref no." = { was = "Ref", take = "first" }, Rush = { removed = true }, Quantity = "decimal" }
        [activities.Empty]"#;
    let (before, after) = (deploy(&[ORDERS]), deploy(&[ORDERS, change]));
    assert_eq!(deploy(&[&to_toml(&after)]), after);
    assert_eq!(deploy(&[ORDERS, change, change, &to_toml(&after)]), after);
    assert_eq!(describe_changes(&after, &after), [""; 0]);
    assert_eq!(
        describe_changes(&before, &after)[..5],
        [
            "rename activity Order to Order \"B\"",
            "rename item Order \"B\".Ref to Ref no.",
            "make item Order \"B\".Ref no. take the first value",
            "change item Order \"B\".Quantity from integer to decimal",
            "remove item Order \"B\".Rush (its data is kept)",
        ]
    );
}

#[test]
fn a_bad_event_is_told_its_item_value_and_remedy() {
    let parser = EventParser::new(deploy(&[ORDERS]));
    let long = "x".repeat(70_000);
    for (fields, words) in [
        (r#""activity":"Ordr","id":"1""#.into(), r#"unknown activity "Ordr" (did you mean "Order"?)"#),
        (r#""id":"1""#.into(), r#"field "activity" is missing"#),
        (r#""activity":"Order","id":" ""#.into(), r#"field "id" is missing or empty"#),
        (format!(r#""activity":"Order","id":"{long}""#), "is over 1024 bytes"),
    ]
    .into_iter()
    .chain(
        [
            (r#""data":{"Quantty":1}"#.into(), r#"no item "Quantty" (did you mean "Quantity"?)"#),
            (r#""data":{"Quantity":1.5}"#.into(), r#"item Quantity: "1.5" is not a whole number; widen"#),
            (r#""data":{"Quantity":"1,000"}"#.into(), "no thousands separator"),
            (r#""data":{"Quantity":1,"quantity":2}"#.into(), r#"given both "1" and "2""#),
            (r#""data":{"Rush":"maybe"}"#.into(), "write true or false"),
            (r#""data":{"Ref":["a"]}"#.into(), "give one value"),
            (format!(r#""data":{{"Ref":"{long}"}}"#), "is over 65536 bytes"),
            (r#""data":{"Received":"2027-01-04T09:00:00"}"#.into(), "has no offset; add one"),
            (r#""at":"04/01/2027""#.into(), r#"field "at": "04/01/2027" is not a time"#),
            (r#""milestone":"Ref""#.into(), "is text, not a milestone"),
            (r#""continues":["a"]"#.into(), r#"did you mean "continue"?"#),
            (r#""continue":[null]"#.into(), r#"field "continue" is missing or empty"#),
            (r#""related":[{"activity":"Bill","id":1}]"#.into(), r#"in "related": unknown activity"#),
        ]
        .map(|(fields, words): (String, _)| (format!(r#""activity":"Order","id":"1",{fields}"#), words)),
    ) {
        let body = format!("{{{fields}}}");
        let piece = Pieces::<Fields<'_>>::new(body.as_bytes(), true).next().unwrap();
        let error = parser.parse(&piece.value.unwrap(), Time(1), Time(1)).unwrap_err();
        assert!(error.contains(words) && error.len() < 300, "{fields:.80}: {error}");
    }
}

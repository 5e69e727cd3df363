//! Changing definitions over stored data, and under load.

use milepost_api::{Depth, Mode, Rollback};
use serde_json::json;

use crate::rig::{ORDERS, Rig, cramped, day};

fn items(lines: &str) -> String {
    format!("[activities.Order.items]\n{lines}")
}

fn roll_back(rig: &Rig, version: u64) -> Vec<String> {
    rig.run(rig.queries.roll_back(Rollback { version, dry_run: false })).unwrap().notes
}

#[test]
fn items_change_over_rows_in_files_and_nothing_is_lost() {
    let rig = Rig::with(ORDERS, cramped());
    let first = json!({"id": "1", "at": day(0), "milestone": "Received", "data": {"City": "Oslo", "Quantity": "3.0", "Amount": 1.5}});
    rig.send([first.clone(), json!({"id": "0"})]);
    rig.wait_for_segment();

    rig.deploy(&items("Town = { was = 'City' }\nQuantity = 'decimal'\nAmount = { removed = true }\nRush = 'boolean'\nShipped = 'float'")).unwrap();
    rig.send([first.clone(), json!({"id": "2", "data": {"City": "Rome", "Quantity": 0.123456789, "Amount": 2, "Rush": true, "Shipped": 0.5}})]);
    let shown = "select * exclude (_status, _first_at, _last_at, _archived, Ref, Received) from Order where _id > '0' order by 1";
    assert_eq!(rig.rows(shown), ["1,1,,Oslo,3,", "2,1,0.5,Rome,0.123456789,true"]);
    let refusal = rig.deploy(&items("Quantity = 'integer'")).unwrap_err().to_string();
    assert!(
        refusal.contains("test.toml:2: Quantity holds decimal values that integer cannot keep exactly"),
        "{refusal}"
    );

    rig.deploy(&items("Quantity = 'text'\nReceived = 'text'")).unwrap();
    assert_eq!(
        rig.rows("select Quantity || '!', Received || '!' from Order where _id = '1'"),
        ["3!,2027-01-01T00:00:00Z!"]
    );

    assert_eq!(roll_back(&rig, 1).len(), 2, "Quantity and Shipped hold values that their first types cannot");
    let rig = rig.restart();
    rig.send([first]);
    assert_eq!(rig.rows(shown), ["1,1,,Oslo,3,1.5", "2,1,0.5,Rome,0.123456789,2"]);
    assert_eq!(rig.rows("select date_part('year', Received) from Order where _id = '1'"), ["2027"]);
    roll_back(&rig, 2);
    assert_eq!(rig.rows("select Rush from Order where Town = 'Rome'"), ["true"]);
}

#[test]
fn a_new_key_finds_values_that_were_stored_before() {
    let rig = Rig::with(ORDERS, cramped());
    rig.send(["Oslo", "Rome", "Lima", "Bern"].map(|city| json!({"id": "1", "data": {"City": city}})));
    assert_eq!(rig.find("Rome", Depth::All), [""; 0]);
    rig.deploy("[activities.Order]\nkeys = ['City']").unwrap();
    assert_eq!([rig.find("Rome", Depth::Keys), rig.find("om", Depth::All)], [["1 City"]; 2]);
}

#[test]
fn a_removed_activity_comes_back_with_its_data() {
    let rig = Rig::new();
    rig.send([json!({"id": "1"})]);
    assert!(
        rig.deploy("[activities.Order]\nids = 'ignore-case'").unwrap_err().to_string().contains("already has data")
    );
    rig.deploy("[activities.Order]\nremoved = true").unwrap();
    assert_eq!(rig.find("1", Depth::All), [""; 0]);
    assert!(
        rig.send_text(r#"{"activity":"Order","id":"2"}"#, Mode::Direct).unwrap().rejected[0]
            .error
            .contains("was removed")
    );
    rig.deploy("[activities.Sale]\nwas = 'Order'").unwrap();
    rig.send([json!({"id": "3"})]);
    assert_eq!(rig.rows("select _id from Sale order by 1"), ["1", "3"]);
}

#[test]
fn deployments_under_load_lose_no_event() {
    let rig = Rig::new();
    let changes =
        ["Town = { was = 'City' }", "Quantity = 'decimal'", "Amount = { removed = true }", "Ref = { take = 'first' }"];
    let sent = std::thread::scope(|scope| {
        let deploying = scope.spawn(|| {
            for _ in 0..3 {
                for change in changes {
                    assert_eq!(rig.deploy(&items(change)).unwrap().changes.len(), 1);
                    rig.rows("select * from Order limit 5");
                }
                assert_eq!(roll_back(&rig, 1), [""; 0]);
            }
        });
        let batches = (0..).take_while(|batch| *batch == 0 || !deploying.is_finished());
        let event = |n: i64| json!({"id": n, "data": {"City": "Oslo", "Quantity": 2, "Amount": 1}});
        batches.map(|batch| rig.send((batch * 20..batch * 20 + 20).map(event))).count() * 20
    });
    assert_eq!(
        rig.rows("select count(City), sum(Quantity), sum(Amount) from Order"),
        [format!("{sent},{},{sent}", 2 * sent)]
    );
}

//! SQL, its limits and its formats, and `find`.

use std::time::Duration;

use milepost_api::{Depth, Mode, TableFormat};
use milepost_query::Limits;
use serde_json::json;

use crate::rig::{ORDERS, Rig, cramped, day};

#[test]
fn identifiers_ignore_case_and_results_keep_their_spelling_and_digits() {
    let rig = Rig::new();
    let body = r#"{"activity":"Order","id":"1","at":"2027-01-04T10:00:00.5+05:00","milestone":"Received",
        "data":{"Amount":1234567890123456789.123456789,"Quantity":9223372036854775807,"City":"\"Köln\"\n"}}"#;
    rig.send_text(body, Mode::Direct).unwrap();
    let sql = r#"select "RECEIVED", o.city, "amount" as Sum, Max(Quantity) over (), _ID, Shipped from "ORDER" O where Amount > 19.99"#;
    let expected = concat!(
        r#"{"columns":[{"name":"Received","type":"timestamp"},{"name":"City","type":"text"},{"name":"Sum","type":"decimal"},"#,
        r#"{"name":"Max(Quantity) OVER ()","type":"integer"},{"name":"_id","type":"text"},{"name":"Shipped","type":"timestamp"}],"#,
        r#""rows":[["2027-01-04T05:00:00.5Z","\"Köln\"\n",1234567890123456789.123456789,9223372036854775807,"1",null]]}"#
    );
    assert_eq!(rig.export(sql, TableFormat::Json).unwrap(), expected);
    assert_eq!(rig.order("1").story.data["Amount"].json(), "1234567890123456789.123456789");
    let header = "_id,_status,_first_at,_last_at,_events,_archived,Total\n";
    assert_eq!(rig.export("select * from invoice", TableFormat::Csv).unwrap(), header);
}

#[test]
fn sums_of_integers_do_not_wrap_around() {
    let rig = Rig::new();
    rig.send([1, 2].map(|id| json!({"id": id, "data": {"Quantity": i64::MAX}})));
    for sql in [
        "select sum(Quantity) from Order",
        "select distinct sum(Quantity) over () from Order",
        "select n from (select City, sum(Quantity) n from Order group by 1 having sum(Quantity) > 0) union select 1 order by 1 desc limit 1",
        "select (select sum(Quantity - 1 + 1) from Order)",
    ] {
        assert_eq!(rig.rows(sql), ["18446744073709551614"], "{sql}");
    }
    assert_eq!(
        rig.rows("select _events * 2 + 1, sum(_events) * 2 - count(*) from Order group by _events * 2 + 1"),
        ["3,2"]
    );
}

#[test]
fn durations_compare_by_their_length() {
    let rig = Rig::new();
    rig.send([json!({"id": 1, "data": {"Received": "2027-01-04T09:00:00Z", "Shipped": "2027-01-05T14:00:00.5Z"}})]);
    let sql = "select d, d > interval '1 day', interval '2 days' > d, d < interval '1 month', d between interval '1 day' and interval '30 hours',
        d = interval '1 day 5 hours 500 milliseconds', interval '24 hours' = interval '1 day' from (select Shipped - Received d from Order)";
    assert_eq!(rig.rows(sql), ["104400.5,true,true,true,true,true,true"]);
    assert_eq!(rig.rows("select count(*) from Order having avg(Shipped - Received) >= interval '1 day'"), ["1"]);
}

#[test]
fn everyday_expressions_give_what_people_expect() {
    let rig = Rig::new();
    let order = |id, days, quantity, amount| json!({"id": id, "data": {"Received": day(0), "Shipped": day(days), "Quantity": quantity, "Amount": amount}});
    rig.send([order("a", 1, 1, "19.99"), order("b", 5, 2, "100")]);
    for (sql, expected) in [
        ("select _id from t where d in (interval '1 day', interval '3 days')", "a"),
        (
            "select least(d, interval '2 days'), d - interval '1 day' from t order by _id",
            "86400.0,0.0 172800.0,345600.0",
        ),
        (
            "select case d when interval '1 day' then 'yes' end, now() - Received > interval '900000 hours' from t order by _id",
            "yes,false ,false",
        ),
        (
            "select round(100 * (2 / 3.0), 2), Quantity / 80000.0, 5 / 2, Amount * 1.19 from t where _id = 'a'",
            "66.67,0.0000125,2,23.7881",
        ),
        ("select lpad(_id, Quantity * 3 - 4, '0') || '!' from t order by _id", "! 0b!"),
        ("select sum(Quantity) / count(*) from t", "1.5"),
        ("select rank() over (order by _id) - rank() over (order by _id desc) from t order by _id", "-1 1"),
        ("select Quantity + 1, count(*) from t group by rollup (Quantity + 1, _id || '!') having count(*) > 1", ",2"),
        ("select distinct Quantity + 1 from t order by quantity + 1 desc", "3 2"),
        (
            "select 'EUR ' || Amount, Amount::text, Amount::decimal(9, 2)::text from t order by _id",
            "EUR 19.99,19.99,19.99 EUR 100,100,100.00",
        ),
    ] {
        assert_eq!(
            rig.rows(&format!("with t as (select *, Shipped - Received d from Order) {sql}")).join(" "),
            expected,
            "{sql}"
        );
    }
    assert!(rig.export("select Amount / 0 from Order", TableFormat::Json).is_err());
}

#[test]
fn sql_only_reads_and_says_what_is_wrong() {
    let rig = Rig::new();
    let file = rig.folder.path().join("out.csv").display().to_string();
    for (sql, expected) in [
        ("delete from Order".into(), "read-only"),
        ("create table t as select 1".into(), "read-only"),
        ("select 1 as x into t".into(), "read-only"),
        ("set datafusion.execution.batch_size = 1".into(), "read-only"),
        (format!("explain analyze copy (select 1) to '{file}'"), "read-only"),
        (format!("select * from '{file}'"), "unknown activity"),
        ("select 1; select 2".into(), "exactly one statement"),
        ("select * from Ordr".into(), "did you mean \"Order\"?"),
        ("select _aliases from Order".into(), "No field named _aliases"),
        ("select 9223372036854775807 + count(*) + 1 from Order".into(), "overflow"),
        ("with recursive t(s) as (select 'x' union all select s || s from t) select * from t".into(), "Recursive"),
        ("select 1 / 0".into(), "Divide by zero"),
        (format!("select {}1{}", "(".repeat(5000), ")".repeat(5000)), "recursion limit"),
        (format!("select 1{}", "+1".repeat(100_000)), "at most 2000 operators"),
        (format!("select 1{}", "/2.0".repeat(101)), "at most 100 operators"),
        ("select repeat(repeat('x', 90000), 90000)".into(), "memory limit"),
        ("select lpad('', 1000000) from generate_series(1, 5000)".into(), "memory limit"),
        ("select s || s from (select repeat('x', value) s from generate_series(10000, 18000))".into(), "memory limit"),
    ] {
        let error = rig.export(&sql, TableFormat::Json).unwrap_err().to_string();
        assert!(error.contains(expected), "{:.60}: {error}", sql);
    }
    assert!(!std::path::Path::new(&file).exists());
    rig.send([json!({"id": 47, "data": {"Quantity": 2}})]);
    let text = "select lpad(_id, 5, '0'), repeat('ab', Quantity), concat(_id, City, Quantity), replace(_id, '4', '44') || '!', count(*)
        from Order where _id = '4' || '7' group by 1, 2, 3, 4 order by 1";
    assert_eq!(rig.rows(text), ["00047,abab,472,447!,1"]);
}

#[test]
fn queries_stop_at_their_limits() {
    let rig = Rig::new().limited(Limits { time: Duration::from_millis(300), memory_bytes: 64 << 20 });
    let endless = rig.export("select sum(value) from generate_series(1, 1000000000000000)", TableFormat::Json);
    assert!(endless.unwrap_err().to_string().contains("time limit"));
    let rig = rig.limited(Limits { time: Duration::from_secs(60), memory_bytes: 1 << 20 });
    let greedy = rig.export("select count(distinct value) from generate_series(1, 10000000)", TableFormat::Json);
    assert!(greedy.unwrap_err().to_string().contains("memory limit"));
    assert_eq!(rig.rows("select 1"), ["1"]);
}

#[test]
fn csv_keeps_formulas_from_running_unless_asked() {
    let rig = Rig::new();
    rig.send([json!({"id": "=1+1", "data": {"City": "a,\"b\"", "Quantity": -5}})]);
    let export = |format| rig.export("select _id, City, Quantity from Order", format).unwrap();
    assert_eq!(export(TableFormat::Csv), "_id,City,Quantity\n'=1+1,\"a,\"\"b\"\"\",-5\n");
    assert_eq!(export(TableFormat::RawCsv), "_id,City,Quantity\n=1+1,\"a,\"\"b\"\"\",-5\n");
}

#[test]
fn find_puts_exact_matches_first_in_memory_and_in_files() {
    for rig in [Rig::new(), Rig::with(ORDERS, cramped())] {
        rig.send([
            json!({"id": "in-text", "data": {"City": "Road 4711"}}),
            json!({"id": "PO-4711"}),
            json!({"id": "padded", "data": {"Ref": "0000004711"}}),
            json!({"id": "amount", "data": {"Amount": "4711.00"}}),
            json!({"id": "old-key", "at": day(1), "data": {"Ref": "4711"}}),
            json!({"id": "old-key", "at": day(2), "data": {"Ref": "other"}}),
            json!({"id": "parent", "continue": ["4711"]}),
            json!({"activity": "Invoice", "id": "4711"}),
            json!({"id": "100%_Ü", "data": {"Quantity": 47110}}),
        ]);
        let all =
            ["4711 id", "parent token", "old-key Ref", "amount Amount", "PO-4711 id", "padded Ref", "in-text City"];
        assert_eq!(rig.find(" 4711 ", Depth::Auto), all);
        assert_eq!(rig.find("4711", Depth::Keys), all[..3]);
        assert_eq!([rig.find("%_ü", Depth::All), rig.find("%", Depth::All)], [["100%_Ü id"]; 2]);
    }
}

#[test]
fn a_row_counts_exactly_once_while_it_moves_between_memory_and_files() {
    let rig = Rig::with(ORDERS, milepost_engine::Settings { changed_rows_bytes: 100, ..Default::default() });
    rig.send((0..3000).map(|n| json!({"id": n, "data": {"Quantity": 0}})));
    for round in 1..=25 {
        rig.send_in(Mode::Buffered, (0..100).map(|n| json!({"id": round * 100 + n, "data": {"Quantity": 1}})));
        assert_eq!(rig.rows("select count(*), count(distinct _id), sum(Quantity) % 100 from Order"), ["3000,3000,0"]);
    }
    rig.send([]);
    assert_eq!(rig.rows("select count(*) from Order where Quantity = 1"), ["2500"]);
}

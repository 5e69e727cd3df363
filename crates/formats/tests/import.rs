//! Files as people save them give the clean file's events, or a refusal that names the remedy.
#![allow(clippy::unwrap_used)]

use std::io::Write;
use std::sync::Arc;

use milepost_formats::{DateOrder, DecimalMark, Ending, Import, Input, Options, TimeCount};
use milepost_model::definitions::Item;
use milepost_model::value::ItemType;
use serde_json::Value;

const LOG: &str = "\
Case ID,Activity,Timestamp,Customer,Amount
0047,Received,2027-01-04T09:00:00Z,\"Müller, Söhne\",1234.5
0047,Shipped,2027-01-15T14:30:00Z,,
";
const LOG_READ: &str = "\
0047 Received 2027-01-04T09:00:00Z Amount=1234.5 Customer=Müller, Söhne
0047 Shipped 2027-01-15T14:30:00Z
Received = \"milestone\"; Shipped = \"milestone\"; Customer = \"text\"; Amount = \"decimal\"";

/// One line for each event, then the items; or the error.
fn read(file: impl AsRef<[u8]>, options: &Options) -> String {
    let mut saved = tempfile::NamedTempFile::new().unwrap();
    saved.write_all(file.as_ref()).unwrap();
    let options = Options { activity: "Order".into(), ..options.clone() };
    let import = match Import::prepare(Input::new(saved.path(), None, Arc::new(|_| {})), &options) {
        Ok(import) => import,
        Err(error) => return format!("{error:#}"),
    };
    let mut lines = Vec::new();
    let mut describe = |_, json: &[u8]| {
        let event: Value = serde_json::from_slice(json)?;
        let mut words: Vec<String> =
            ["id", "milestone", "at"].iter().filter_map(|key| Some(event[key].as_str()?.into())).collect();
        words.extend((event["seq"] != 0).then(|| format!("seq={} occurrence={}", event["seq"], event["occurrence"])));
        words.extend((event["end"] == false).then(|| "open".into()));
        let mut data: Vec<_> = event["data"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(item, value)| format!("{item}={}", value.as_str().unwrap()))
            .collect();
        data.sort();
        lines.push([words, data].concat().join(" "));
        Ok(())
    };
    import.convert(&mut describe).unwrap();
    lines.push(
        import
            .definitions()
            .lines()
            .skip_while(|line| !line.ends_with(".items]"))
            .skip(1)
            .collect::<Vec<_>>()
            .join("; "),
    );
    lines.join("\n")
}

fn plainly(file: impl AsRef<[u8]>) -> String {
    read(file, &Options::default())
}

#[test]
fn a_log_reads_alike_however_it_was_saved() {
    let german = "Case ID;Activity;Timestamp;Customer;Amount\r\n0047;Received;04.01.2027 09:00;Müller, Söhne;1.234,5\r\n0047;Shipped;15.01.2027 14:30;;\r\n";
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(LOG.as_bytes()).unwrap();
    let texts = [
        LOG.into(),
        format!("\u{feff}{LOG}"),
        LOG.replace('\n', "\r"),
        LOG.trim_end().into(),
        LOG.replace("ü", "u\u{308}"),
        LOG.replace(",\"", ", \"").replace(",2027", " , 2027"),
        LOG.replace("0047", "=\"0047\""),
        LOG.replace('\n', ",\n") + ",,,,,\n  \n",
        format!("Orders, January\nExported,2027-02-01\n\n{LOG}Total,,,,1234.5\n(2 rows affected)\n"),
        format!("Who,,,What,\n{}", LOG.replacen('\n', "\n,,UTC,,EUR\n", 1)),
        LOG.replace("2027-01-04T09:00:00Z", "1/4/2027 9:00 AM")
            .replace("2027-01-15T14:30:00Z", "1/15/2027 2:30 PM")
            .replace("1234.5", "\"$1,234.5\""),
        LOG.replace("T09:00:00Z", " 14:30:00+05:30").replace("Z,,", "Z,,n/a"),
        german.into(),
        german.replace("Timestamp", "Datum;Uhrzeit").replace("2027 ", "2027;"),
        german
            .replace("Timestamp", "UDATE;UTIME")
            .replace("04.01.2027 09:00", "20270104;090000")
            .replace("15.01.2027 14:30", "20270115;143000")
            .replace("UDATE", "Date"),
        german.replace("04.01.2027", "04/01/27").replace("15.01.2027", "15/01/27"),
        format!("sep=;\n{german}"),
        german.replace(';', "\t"),
        german.replace(';', "|").replace("1.234", "1\u{a0}234"),
    ];
    let encoded = [
        encoding_rs::WINDOWS_1252.encode(german).0.into_owned(),
        format!("\u{feff}{german}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzipped.finish().unwrap(),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(plainly(&file), LOG_READ, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_line_and_remedy() {
    let log = |rows: &str| format!("case;activity;time;x\n{rows}\n");
    for (file, words) in [
        (
            log("1;A;04/01/2027;1"),
            "\"04/01/2027\" on line 2 is an ambiguous date; add --dates day-first or --dates month-first",
        ),
        (
            log("1;A;13/01/2027;1\r\n\r\n1;B;01/13/2027;1"),
            "on line 4 and \"13/01/2027\" on line 2 have day and month in different orders",
        ),
        (log("1;A;2027-01-04;1.234"), "column \"x\": \"1.234\" on line 2 is an ambiguous number; add --decimal"),
        ("case;activity;time;x;y\n1;A;2027-01-04;1.500;2.1".into(), "ambiguous number"),
        (
            "Doc,Material No,Created\n1,M-1,2027-01-04\n1,M-2,2027-01-04".into(),
            "the ID \"1\" of column \"Doc\" comes twice",
        ),
        (log("1;A;46391,375;1"), "add --dates serial"),
        (log("1;A;2027-01-04;\"a\nb\"\n1;B;2027-02-30;1"), "\"2027-02-30\" on line 4 is not a date"),
        (log("1;A;2027-01-04 09:00Z;1\n1;B;2027-01-04 10:00;1"), "name its time zone with --zone"),
        (log("1;A;;1"), "line 2: the time is missing"),
        (log(";A;2027-01-04;1"), "line 2: the ID is missing"),
        (log("1,2E+11;A;2027-01-04;1"), "was rounded by a spreadsheet"),
        (log("1;A;2027-01-04;1;2"), "line 2 has more cells than the header's 4"),
        (log("1;A;2027-01-04;\"12\n1;B;2027-01-05;1"), "line 2: a quote opens and does not close"),
        (log(""), "no rows of data"),
        ("Order;State;Changed\n1;A;2027-01-04\n1;B;2027-01-05".into(), "If this is a log, name its --step"),
        ("Order;Due\n1;2027-01-04\n2;soon".into(), "\"soon\" on line 3 is not a date"),
        ("Order;Due\n1;46391".into(), "name the milestone columns with --milestones"),
        ("<log><trace><event>".into(), "cut short"),
        ("<html></html>".into(), "the root element is <html>"),
        ("PK\u{3}\u{4}".into(), "save it as CSV"),
        (" \n".into(), "the file is empty"),
    ] {
        let told = plainly(&file);
        assert!(told.contains(words), "{file}\n{told}");
    }
}

#[test]
fn options_and_other_columns_settle_what_is_ambiguous() {
    let first = |file: &str, options: Options| {
        read(format!("case;activity;time;x;y\n{file}"), &options).lines().next().unwrap().to_owned()
    };
    let usual = Options::default;
    let berlin = Options { zone: Some("Europe/Berlin".into()), ..usual() };
    let later = Options { clock_change: Some(milepost_model::time::ClockChange::Later), ..berlin.clone() };
    let has_integer = Options { existing: vec![Item::new("X", ItemType::Integer)], ..usual() };
    for (file, options, expected) in [
        ("1;A;04/01/2027", Options { dates: Some(DateOrder::MonthFirst), ..usual() }, "1 A 2027-04-01T00:00:00Z"),
        ("1;A;04/01/2027;13/01/2027", usual(), "1 A 2027-01-04T00:00:00Z x=2027-01-13T00:00:00Z"),
        ("1;A;46391,375", Options { time_count: Some(TimeCount::Serial), ..usual() }, "1 A 2027-01-04T09:00:00Z"),
        (
            "1;A;20270104;1.234",
            Options { decimal: Some(DecimalMark::Comma), ..usual() },
            "1 A 2027-01-04T00:00:00Z x=1234",
        ),
        ("1;A;1799053200500", Options { time_count: Some(TimeCount::Unix), ..usual() }, "1 A 2027-01-04T09:00:00.5Z"),
        ("1;A;20270104;09:05", Options { time: Some("time+x".into()), ..usual() }, "1 A 2027-01-04T09:05:00Z"),
        ("1;A;20270104;09:05", usual(), "1 A 2027-01-04T00:00:00Z x=09:05"),
        ("1;A;20270104;$1,500;$ -", usual(), "1 A 2027-01-04T00:00:00Z x=1500 y=0"),
        ("1;A;20270104;1.234;0,5", usual(), "1 A 2027-01-04T00:00:00Z x=1234 y=0.5"),
        ("1;A;20270104;1.230", Options { text: vec!["X".into()], ..usual() }, "1 A 2027-01-04T00:00:00Z x=1.230"),
        ("1;A;2027-07-04 09:00", berlin.clone(), "1 A 2027-07-04T07:00:00Z"),
        ("1;A;2027-10-31 02:30", berlin, "--clock-change earlier or"),
        ("1;A;2027-10-31 02:30", later, "1 A 2027-10-31T01:30:00Z"),
        ("1;A;20270104;007", has_integer, "\"007\" on line 2 does not fit the item's type, integer"),
    ] {
        let told = first(file, options);
        assert!(told.contains(expected), "{file}: {told}");
    }
}

#[test]
fn rows_of_one_time_keep_their_order_and_count_their_occurrences() {
    let file = "case,activity,time\n1,B,20270104\n2,B,20270104\n1,A,20270104\n1,b,20270104\n1,A,20270104\n";
    let expected = "\
1 B 2027-01-04T00:00:00Z open
2 B 2027-01-04T00:00:00Z open
1 A 2027-01-04T00:00:00Z seq=1 occurrence=0
1 b 2027-01-04T00:00:00Z seq=2 occurrence=1 open
1 A 2027-01-04T00:00:00Z seq=3 occurrence=1
B = \"milestone\"; A = \"milestone\"";
    assert_eq!(read(file, &Options { ending: Ending::At(vec!["a".into()]), ..Options::default() }), expected);
}

#[test]
fn an_erp_table_keeps_leading_zeros_and_finds_its_milestones() {
    let file = "Auftragsliste;;;;\n\nVBELN;PLZ;Betrag;Erfasst;Versandt\n0000004711;01067;1.234,56;04.01.2027;15.01.2027\n\
        0000004712;80331;12,00-;05.01.2027;00.00.0000\nSumme;;1.222,56;;\n";
    let expected = "\
0000004711 2027-01-04T00:00:00Z Betrag=1234.56 Erfasst=2027-01-04T00:00:00Z PLZ=01067 Versandt=2027-01-15T00:00:00Z
0000004712 2027-01-05T00:00:00Z open Betrag=-12.00 Erfasst=2027-01-05T00:00:00Z PLZ=80331
PLZ = \"text\"; Betrag = \"decimal\"; Erfasst = \"milestone\"; Versandt = \"milestone\"";
    assert_eq!(read(file, &Options { ending: Ending::At(vec!["Versandt".into()]), ..Options::default() }), expected);
}

#[test]
fn a_table_leaves_out_totals_footers_and_dates_that_mean_none() {
    let file = "Customer ID,Sales Order,Action,Net,Ordered,Paid\n7,A1,Call,£1.50,2027-01-04,1900-01-01\n,A1 Ergebnis,,£1.50\n\
        7,A2,Hélène,£2,2027-01-05,2027-01-06\n*,,,£3.50\n,Total général,,£3.50\n\n,Exported on,2027-01-20\n,Rows,2\n";
    let events = plainly(encoding_rs::WINDOWS_1252.encode(file).0);
    let expected = [
        "A1 2027-01-04T00:00:00Z Action=Call Customer ID=7 Net=1.50 Ordered=2027-01-04T00:00:00Z",
        "A2 2027-01-05T00:00:00Z Action=Hélène Customer ID=7 Net=2 Ordered=2027-01-05T00:00:00Z Paid=2027-01-06T00:00:00Z",
    ];
    assert_eq!(events.rsplit_once('\n').unwrap().0, expected.join("\n"));
}

#[test]
fn other_code_pages_are_told_from_the_western_one() {
    for (encoding, name) in
        [(encoding_rs::WINDOWS_1250, "Łódź Świętokrzyska, żółć"), (encoding_rs::WINDOWS_1251, "Нижний Новгород")]
    {
        let read = plainly(encoding.encode(&format!("Order;City;Ordered\n1;{name};04.01.2027\n")).0);
        assert!(read.contains(name), "{read}");
    }
}

#[test]
fn xes_keeps_its_types_and_tells_cases_steps_and_attributes_apart() {
    let file = r#"<?xml version="1.0" encoding="ISO-8859-1"?>
        <log><global scope="event"><string key="concept:name" value="UNKNOWN"/></global>
          <trace>
            <event>
              <string key="concept:name" value="Test"/><date key="time:timestamp" value="2027-01-04T10:00:00+05:00"/>
              <float key="Test" value="1.5"/><string key="id" value="12"/><float key="Gone" value="nan"/>
            </event>
            <string key="concept:name" value="A &amp; Ö"/><int key="id" value="7"/>
          </trace>
        </log>"#;
    let expected = "A & Ö Test 2027-01-04T05:00:00Z Test value=1.5 case:id=7 id=12\n\
        Test = \"milestone\"; \"Test value\" = \"float\"; id = \"text\"; \"case:id\" = \"integer\"";
    assert_eq!(plainly(encoding_rs::WINDOWS_1252.encode(file).0), expected);
}

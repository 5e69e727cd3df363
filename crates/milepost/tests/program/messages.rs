//! Messages and traces over HTTP, and their commands.

use base64::Engine;
use serde_json::{Value, json};

use crate::http::respond;
use crate::running::{Server, TOKEN, assert_says, gzip, utf16};

/// The reply's status, media type and body.
pub fn post(server: &Server, path: &str, media_type: &str, body: &[u8]) -> (u16, String, Vec<u8>) {
    let headers = [("authorization", &*format!("Bearer {TOKEN}")), ("content-type", media_type)];
    let mut reply = respond(server, "POST", path, &headers, body);
    (reply.status().as_u16(), reply.body().mime_type().unwrap().into(), reply.body_mut().read_to_vec().unwrap())
}

#[test]
fn bodies_return_byte_for_byte_after_a_kill() {
    let mut server = Server::empty();
    let large = (0..5u32 << 20).map(|n| (n.wrapping_mul(n) >> 7) as u8).collect();
    let bodies = [utf16("<?xml version='1.0'?><a>ü</a>"), b"\xef\xbb\xbf<a>\r\n<b></a>".into(), Vec::new(), large];
    let record = |(index, body): (usize, &Vec<u8>)| {
        let body = base64::prelude::BASE64_STANDARD.encode(body);
        json!({"service": "S", "instance": "s", "direction": "in", "message": format!("a/{index}"), "body_base64": body})
    };
    server.write("records.json", Value::from_iter(bodies.iter().enumerate().map(record)).to_string());
    assert_says(&server.ok(&["messages", "send", "records.json", "--mode", "buffered"]), &["4 records accepted"]);
    server.kill_and_restart();
    server.ok(&["maintain"]);
    for (index, body) in bodies.iter().enumerate() {
        assert!(
            server.command(&["messages", "body", &format!("a/{index}")]).output().unwrap().stdout == *body,
            "{index}"
        );
    }
}

#[test]
fn the_commands_lead_from_a_sample_to_a_failed_hop() {
    let server = Server::with_orders();
    let profile = "[profiles.Seen]\nactivity = 'Order'\non.root = 'Order'\nid.xpath = '/Order/@no'\nbegin = true\ndata.Amount.xpath = '//Sum'";
    _ = (server.write("profile.toml", profile), server.write("order.xml", "<Order no='PO-1'><Sum>5</Sum></Order>"));
    server.write("bad.xml", "<Order no='PO-2'><Sum>five</Sum></Order>");
    assert_says(&server.ok(&["profiles", "paths", "order.xml"]), &["/Order/@no", "PO-1"]);
    assert_says(
        &server.ok(&["profiles", "try", "order.xml", "--with", "profile.toml"]),
        &["Order PO-1: begin; Amount = 5"],
    );
    server.ok(&["messages", "track", "order.xml", "--id", "m-1", "--direction", "out", "--property", "Partner=ACME"]);
    server.ok(&["deploy", "profile.toml"]);
    assert_says(&server.ok(&["profiles", "backfill", "Seen"]), &["1 record gave 1 event and 0 rejects"]);
    assert_says(
        &server.fails(&["messages", "track", "bad.xml", "--id", "m-2"]),
        &["item Amount: \"five\" is not a number"],
    );

    server.write(
        "hop.json",
        r#"{"service":"ToErp","instance":"s","direction":"in","message":"m-1","error":"no \u001b[31m route"}"#,
    );
    server.ok(&["messages", "send", "hop.json"]);
    assert_says(&server.ok(&["show", "Order", "PO-1"]), &["m-1", "ToErp: no \\u{1b}[31m route"]);
    assert_says(&server.ok(&["messages", "flow", "m-1"]), &["└ ToErp  failed", "Order       PO-1"]);
    assert_says(&server.ok(&["messages", "show", "m-1"]), &["Partner = ACME", "Body: 37 bytes"]);
    assert_says(&server.ok(&["messages", "diff", "m-1", "m-2"]), &["-  <Sum>5</Sum>\n", "+  <Sum>five</Sum>\n"]);
    assert_eq!(server.json(&["messages", "search", "FIVE"])["records"][0]["message"], "m-2");
    assert_says(&server.ok(&["find", "m-1"]), &["ServiceInstance  s ", "failed"]);
}

#[test]
fn spans_join_by_parent_and_link_and_bad_ones_are_counted() {
    let server = Server::empty();
    let (one, other) = ("a".repeat(32), "b".repeat(32));
    let span = |trace: &str, id: &str, parent: &str| json!({"traceId": trace, "spanId": id.repeat(16), "parentSpanId": parent.repeat(16), "name": id, "startTimeUnixNano": id, "endTimeUnixNano": 9000});
    let mut spans = [
        span(&one, "3", "2"),
        span(&one, "2", "1"),
        span(&one, "1", ""),
        span(&one, "4", "1"),
        span(&other, "5", ""),
        span("not hex", "6", ""),
    ];
    spans[0]["status"] = json!({"code": 2});
    spans[0]["events"] =
        json!([{"name": "exception", "attributes": [{"key": "exception.message", "value": {"stringValue": "boom"}}]}]);
    spans[1]["attributes"] =
        json!([{"key": "a", "value": {"arrayValue": {}}}, {"key": "b", "value": {"doubleValue": "NaN"}}]);
    (spans[2]["parentSpanId"], spans[2]["kind"]) = (Value::Null, json!("SPAN_KIND_SERVER"));
    spans[4]["links"] = json!([{"traceId": one, "spanId": "3".repeat(16)}]);
    let export = gzip(json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string().as_bytes());
    let (status, _, reply) = post(&server, "/v1/traces", "application/json", &export);
    assert_eq!(
        (status, &serde_json::from_slice::<Value>(&reply).unwrap()["partialSuccess"]["rejectedSpans"]),
        (200, &json!("1"))
    );
    let names = |id: &str| {
        let flow = server.json(&["messages", "flow", id]);
        String::from_iter(flow["services"].as_array().unwrap().iter().map(|it| it["type"].as_str().unwrap()))
    };
    assert_eq!([names(&one), names(&other), names(&format!("{one}-{}", "4".repeat(16)))], ["12345", "1235", "14"]);
    assert_eq!(
        server.rows("select type, service, error from tracking.service_instances where state = 'failed'"),
        "3,unknown_service,boom"
    );
    assert_eq!(server.json(&["status"])["rejected"], 1);
    assert_eq!(server.rows("select property(properties, 'b') from tracking.message_events where type = '2'"), "NaN");

    assert_eq!(post(&server, "/v1/traces", "application/json", b"{}"), (200, "application/json".into(), b"{}".into()));
    for (media_type, body) in
        [("application/x-protobuf", &b"\x0a\xff"[..]), ("application/json", br#"{"resource_spans":[]}"#)]
    {
        let (status, reply_type, reply) = post(&server, "/v1/traces", media_type, body);
        assert_eq!((status, &*reply_type), (400, media_type));
        assert_says(&String::from_utf8_lossy(&reply), &["not an OTLP export"]);
    }
}

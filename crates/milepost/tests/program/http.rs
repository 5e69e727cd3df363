//! The HTTP API as any client meets it.

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request, Response};

use crate::running::{Server, TOKEN, assert_says, gzip, utf16};

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}

pub fn respond(
    server: &Server,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Response<ureq::Body> {
    let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let request = Request::builder().method(method).uri(format!("{}{path}", server.url));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let response =
        if method == "POST" { agent.run(request.body(body).unwrap()) } else { agent.run(request.body(()).unwrap()) };
    response.unwrap()
}

pub fn call(server: &Server, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
    let (head, mut body) = respond(server, method, path, headers, body).into_parts();
    Reply { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string().unwrap() }
}

pub fn call_as(token: &str, server: &Server, method: &str, path: &str, body: &[u8]) -> Reply {
    let headers =
        [("authorization", &*format!("Bearer {token}")), ("content-type", "application/x-www-form-urlencoded")];
    call(server, method, path, &headers, body)
}

fn get(server: &Server, path: &str) -> Reply {
    call_as(TOKEN, server, "GET", path, b"")
}

fn post(server: &Server, path: &str, body: impl AsRef<[u8]>) -> Reply {
    call_as(TOKEN, server, "POST", path, body.as_ref())
}

#[test]
fn the_description_defines_all_that_it_refers_to() {
    let description = get(&Server::empty(), "/api/v1/openapi.json");
    assert_eq!(
        description.json()["components"]["schemas"]["InstanceStatus"]["enum"],
        json!(["active", "completed", "orphan"])
    );
    for name in description.text.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(
            description.json()["components"]["schemas"][name].is_object(),
            "{name} is referred to and not described"
        );
    }
}

#[test]
fn events_come_in_any_wrapping() {
    let server = Server::with_orders();
    let event = |id| json!({"activity": "Order", "id": id, "at": "2027-01-04T09:00:00Z", "data": {"City": "Köln"}});
    let (lines, array) = (format!("{}\r\n\r\n{}", event(1), event(2)), json!([event(1), event(2)]));
    let bodies = [
        lines.clone().into(),
        array.to_string().into(),
        format!("\u{feff}{array:#}").into(),
        format!("{:#}{:#}", event(1), event(2)).into(),
        gzip(lines.as_bytes()),
        utf16(&lines),
    ];
    for (body, mode) in bodies.iter().zip(["?mode=buffered", "", "?mode=direct"].into_iter().cycle()) {
        let reply = post(&server, &format!("/api/v1/events{mode}"), body);
        assert_eq!((reply.status, reply.json()), (200, json!({"accepted": 2, "rejected": []})));
    }
    let table =
        post(&server, "/api/v1/sql", r#"{"sql": "select City, sum(_events) as n from Order group by 1"}"#).json();
    assert_eq!(
        table,
        json!({"columns": [{"name": "City", "type": "text"}, {"name": "n", "type": "integer"}], "rows": [["Köln", 2]]})
    );

    let mixed = post(&server, "/api/v1/events", json!([event(3), {"activity": "Order"}]).to_string());
    assert_eq!(
        (mixed.status, &mixed.json()["accepted"], &mixed.json()["rejected"][0]["line"]),
        (422, &json!(1), &json!(2))
    );
    assert_says(&post(&server, "/api/v1/events", format!("[{},", event(1))).text, &["\"accepted\":1", "no closing ]"]);
    let latin = post(&server, "/api/v1/events", b"{\"activity\":\"Order\",\"id\":\"K\xf6ln\"}");
    assert_says(&latin.text, &["not UTF-8"]);
    assert_says(&get(&server, "/api/v1/rejects").text, &[r"K\\xf6ln"]);
}

#[test]
fn errors_are_problems() {
    let server = Server::with_orders();
    let (huge, many) = (vec![b' '; (64 << 20) + 1], "{}".repeat(250_001));
    for (reply, status, words) in [
        (get(&server, "/api/v1/nothing"), 404, "no route"),
        (get(&server, "/api/v1/events"), 405, "no route"),
        (get(&server, "/api/v1/find"), 400, "`q`"),
        (get(&server, "/api/v1/find?q=a&limit=0"), 400, "a page has"),
        (get(&server, "/api/v1/activities/Ordr/instances/1"), 404, "did you mean"),
        (post(&server, "/api/v1/events?mode=fast", ""), 400, "buffered"),
        (post(&server, "/api/v1/events", &gzip(b"{}")[..15]), 400, "compressed body is damaged"),
        (post(&server, "/api/v1/events", &huge), 413, "64 MiB"),
        (post(&server, "/api/v1/events", gzip(&huge)), 413, "64 MiB"),
        (post(&server, "/api/v1/events", many), 413, "250000 events"),
        (post(&server, "/api/v1/sql", "select 1"), 400, "not the JSON"),
        (post(&server, "/api/v1/sql", r#"{"sql": "drop table Order"}"#), 400, "read-only"),
    ] {
        assert_eq!(
            (reply.status, reply.headers["content-type"].to_str().unwrap()),
            (status, "application/problem+json"),
            "{words}"
        );
        assert_says(reply.json()["detail"].as_str().unwrap(), &[words]);
    }
    assert_eq!(get(&server, "/api/v1/status").json()["rejected"], 0);
}

#[test]
fn metrics_count_by_activity_and_source() {
    let server = Server::with_orders();
    post(
        &server,
        "/api/v1/events",
        json!({"activity": "Order", "id": 1, "at": "2027-01-01T00:00:00Z", "source": "a\"b\nc"}).to_string(),
    );
    let expected = [
        "\nmilepost_backlog_events 0\n",
        "\nmilepost_instances{activity=\"Order\",status=\"orphan\"} 1\n",
        "\nmilepost_source_events_total{source=\"a\\\"b\\nc\"} 1\n",
        "\nmilepost_source_last_event_timestamp_seconds{source=\"a\\\"b\\nc\"} 1798761600\n",
    ];
    assert_says(&get(&server, "/metrics").text, &expected);
}

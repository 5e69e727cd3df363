//! Users, groups, tokens, the audit log and TLS, by their commands.

use crate::access::PASSWORD;
use crate::http::call_as;
use crate::portal::{SignedIn, try_password};
use crate::running::{Server, TOKEN, assert_says, eventually, run};
use serde_json::json;

fn add_ann(server: &Server, more: &[&str]) {
    let ran = run(&mut server.command(&[&["user", "add", "Ann"], more].concat()), format!("{PASSWORD}\r\n").as_bytes());
    assert!(ran.ok, "{}", ran.err);
}

#[test]
fn rights_follow_groups_at_once_and_secrets_are_not_stored() {
    let mut server = Server::with_orders();
    assert_says(&server.fails(&["group", "grant", "Desk", "--view", "Sales"]), &["unknown view"]);
    server.ok(&["group", "grant", "Desk", "--role", "operator"]);
    assert_says(&run(&mut server.command(&["user", "add", "Ann"]), b"short").err, &["10 to 256"]);
    add_ann(&server, &["--group", "desk"]);
    let ann = SignedIn::from(try_password(&server, "ann", PASSWORD));
    let [lasting, brief] =
        ["never", "1 second"].map(|life| server.json(&["token", "create", "--write", "Order", "--expires-in", life]));
    server.kill_and_restart();
    let status =
        |token: &serde_json::Value| call_as(token["token"].as_str().unwrap(), &server, "GET", "/api/v1/me", b"").status;
    eventually("the token expires", || status(&brief) == 401);
    assert_eq!([status(&lasting), ann.ask(&server, "GET", "/api/v1/status", "").status], [200, 200]);
    for file in std::fs::read_dir(server.home.path().join("data")).unwrap() {
        let text = String::from_utf8_lossy_owned(std::fs::read(file.unwrap().path()).unwrap_or_default());
        assert!([PASSWORD, lasting["token"].as_str().unwrap(), TOKEN].iter().all(|secret| !text.contains(secret)));
    }

    let own = ann.ask(&server, "POST", "/api/v1/tokens", "{}").json();
    assert_eq!(call_as(own["token"].as_str().unwrap(), &server, "POST", "/api/v1/tokens", b"{}").status, 403);
    assert_eq!(ann.ask(&server, "POST", "/api/v1/tokens", r#"{"rights": {"admin": true}}"#).status, 403);
    server.ok(&["token", "revoke", &lasting["about"]["number"].to_string()]);
    server.ok(&["group", "revoke", "Desk", "--role", "operator"]);
    assert_eq!([status(&lasting), status(&own), ann.ask(&server, "GET", "/api/v1/status", "").status], [401, 200, 403]);
    server.ok(&["user", "disable", "ann"]);
    assert_eq!([status(&own), try_password(&server, "ann", PASSWORD).status], [401, 401]);
    server.ok(&["user", "enable", "ann"]);
    assert!(!ann.works(&server) && status(&own) == 200);
    let ann = SignedIn::from(try_password(&server, "ann", PASSWORD));
    assert_eq!(
        ann.ask(&server, "POST", "/api/v1/me/password", &json!({"old": PASSWORD, "new": "battery staple"}).to_string())
            .status,
        204
    );
    assert!(!ann.works(&server) && try_password(&server, "ann", "battery staple").status == 200);
    server.ok(&["user", "delete", "ann"]);
    assert_eq!(status(&own), 401);
}

#[test]
fn guessing_a_password_is_cut_short() {
    let server = Server::empty();
    add_ann(&server, &[]);
    let statuses = Vec::from_iter((0..11).map(|_| try_password(&server, "ann", "a wrong guess").status));
    assert_eq!(statuses, [&[401; 10][..], &[429]].concat());
    assert_eq!(try_password(&server, "ANN", PASSWORD).status, 429);
    assert_eq!(try_password(&server, "nobody", PASSWORD).text, try_password(&server, "nobody else", "x").text);
}

#[test]
fn the_audit_log_tells_who_did_what_and_keeps_no_erased_id() {
    let mut server = Server::with_orders();
    let token = server.ok(&["token", "create", "--role", "operator", "--bodies", "--name", "desk"]);
    let as_desk = |args: &[&str]| run(server.command(args).env("MILEPOST_TOKEN", token.trim()), b"");
    server.send([json!({"id": "PO-77"})]);
    run(&mut server.command(&["send", "-"]), br#"{"activity": "Claim", "id": "1"}"#);
    run(
        &mut server.command(&["messages", "send", "-"]),
        br#"{"service": "S", "instance": "s", "direction": "in", "message": "m-1", "body": "x"}"#,
    );
    as_desk(&["rejects", "replay", "--all"]);
    assert_eq!(as_desk(&["messages", "body", "m-1"]).out, "x");
    server.client().erase("Order", &serde_json::from_value(json!({"id": "PO-77"})).unwrap()).unwrap();
    server.kill_and_restart();

    let entries = server.client().audit(&Default::default()).unwrap().entries;
    let told = Vec::from_iter(entries.iter().rev().map(|it| format!("{} {} {}", it.who, it.action, it.outcome)));
    let expected = [
        "(admin token) deploy",
        "(admin token) grant",
        "(token desk) replay",
        "(token desk) read-body",
        "(admin token) erase",
    ];
    assert_eq!(told, expected.map(|it| format!("{it} done")));
    assert!(
        entries
            .iter()
            .all(|it| !it.what.contains("PO-77") && !it.what.contains(token.trim()) && it.address == "127.0.0.1")
    );
    assert_says(&server.ok(&["audit", "--containing", "PO-77"]), &["erase"]);
    assert_says(&server.ok(&["audit", "--action", "deploy"]), &["add activity Order"]);
    let first = server.json(&["audit", "--limit", "4"]);
    assert_eq!(server.json(&["audit", "--before", &first["next"].to_string()])["entries"][0]["action"], "deploy");
}

/// Only there does an environment variable say which certificates to trust.
#[cfg(target_os = "linux")]
#[test]
fn tls_is_served_and_a_renewed_certificate_is_taken_up() {
    let mut server = Server::empty();
    let trusted = server.certify("own");
    server.restart_with(|command| command.args(["--tls-cert", "own.crt", "--tls-key", "own.key"]));
    let status = |trusted: &std::path::Path| run(server.command(&["status"]).env("SSL_CERT_FILE", trusted), b"");
    let _silent = std::net::TcpStream::connect(server.url.strip_prefix("https://").unwrap()).unwrap();
    assert!(status(&trusted).ok, "{}", status(&trusted).err);
    let old = server.write("old.crt", std::fs::read(&trusted).unwrap());
    server.certify("own");
    assert_eq!([status(&trusted).ok, status(&old).ok], [true, false]);
    server.certify("other");
    assert_says(&server.fails(&["serve", "--tls-cert", "own.crt", "--tls-key", "other.key"]), &["not a usable key"]);
}

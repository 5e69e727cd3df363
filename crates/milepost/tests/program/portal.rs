//! What the server and the commands do for the portal. `portal/tests` drives its pages.

use serde_json::json;

use crate::http::{Reply, call};
use crate::running::{Server, TOKEN, assert_says, program, run, spawn};

pub struct SignedIn {
    cookie: String,
    proof: String,
}

fn try_sign_in(server: &Server, secret: &str, origin: &str) -> Reply {
    let headers = [("content-type", "application/json"), ("origin", origin)];
    call(server, "POST", "/api/v1/sign-in", &headers, json!({"secret": secret}).to_string().as_bytes())
}

pub fn try_password(server: &Server, user: &str, password: &str) -> Reply {
    let body = json!({"user": user, "secret": password}).to_string();
    call(server, "POST", "/api/v1/sign-in", &[("content-type", "application/json")], body.as_bytes())
}

impl SignedIn {
    fn with(server: &Server, secret: &str) -> Self {
        Self::from(try_sign_in(server, secret, &server.url))
    }

    pub fn from(reply: Reply) -> Self {
        let cookie = reply.headers["set-cookie"].to_str().unwrap();
        assert_says(cookie, &["HttpOnly", "SameSite=Strict"]);
        let value = cookie.split(['=', ';']).nth(1).unwrap();
        Self { cookie: value.into(), proof: reply.json()["proof"].as_str().unwrap().into() }
    }

    pub fn ask(&self, server: &Server, method: &str, path: &str, body: &str) -> Reply {
        let cookie = format!("other=1; milepost-{}={}", server.url.rsplit(':').next().unwrap(), self.cookie);
        call(server, method, path, &[("cookie", &cookie), ("milepost-proof", &self.proof)], body.as_bytes())
    }

    fn call(&self, server: &Server, method: &str, path: &str) -> u16 {
        self.ask(server, method, path, "").status
    }

    pub fn works(&self, server: &Server) -> bool {
        self.call(server, "GET", "/api/v1/me") == 200
    }
}

#[test]
fn a_sign_in_needs_both_secrets_and_lasts_until_it_or_its_token_ends() {
    let mut server = Server::empty();
    assert_eq!(try_sign_in(&server, "wrong", &server.url).status, 401);
    assert_eq!(try_sign_in(&server, &"x".repeat(20_000), &server.url).status, 413);
    let behind_tls = try_sign_in(&server, TOKEN, "https://milepost.example");
    assert_says(behind_tls.headers["set-cookie"].to_str().unwrap(), &["Secure"]);

    let [one, other] = [(); 2].map(|()| SignedIn::with(&server, TOKEN));
    assert!(one.works(&server) && other.works(&server));
    for (cookie, proof) in [(&*one.cookie, ""), ("", &*one.proof), (&*one.cookie, &*other.proof)] {
        assert!(!SignedIn { cookie: cookie.into(), proof: proof.into() }.works(&server));
    }
    assert_eq!(other.call(&server, "POST", "/api/v1/sign-out"), 204);
    server.kill_and_restart();
    assert_eq!([one.works(&server), other.works(&server)], [true, false]);

    server.process.kill().unwrap();
    server.process.wait().unwrap();
    let mut serve = program(server.home.path());
    (server.process, server.url) = spawn(serve.env("MILEPOST_ADMIN_TOKEN", "new").args(["serve", "--data", "data"]));
    assert!(!one.works(&server));
}

#[test]
fn a_printed_link_signs_in_once() {
    let server = Server::empty();
    let link = server.ok(&["portal"]);
    let code = link.trim().strip_prefix(&format!("{}/#sign-in=", server.url)).unwrap();
    assert_eq!(
        call(&server, "GET", "/api/v1/status", &[("authorization", &format!("Bearer {code}"))], b"").status,
        401
    );
    assert!(SignedIn::with(&server, code).works(&server));
    assert_eq!(try_sign_in(&server, code, &server.url).status, 401);
}

#[test]
fn browsers_get_pages_and_programs_get_errors() {
    let server = Server::empty();
    let page = call(&server, "GET", "/instance?id=1", &[("accept", "text/html")], b"");
    assert_says(&page.text, &["<title>Milepost</title>"]);
    assert_says(page.headers["content-security-policy"].to_str().unwrap(), &["default-src 'none'", "frame-ancestors"]);
    let script = page.text.split("src=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_says(call(&server, "GET", script, &[], b"").headers["content-type"].to_str().unwrap(), &["javascript"]);
    for (method, path, accept) in
        [("GET", "/api/v2/find", "text/html"), ("POST", "/", "text/html"), ("GET", "/assets/../../Cargo.toml", "*/*")]
    {
        assert_eq!(call(&server, method, path, &[("accept", accept)], b"").status, 404, "{path}");
    }
}

#[test]
fn notes_and_saved_searches_from_the_command_line() {
    let mut server = Server::with_orders();
    let events = br#"{"activity": "Order", "id": "A", "begin": true, "data": {"City": "Oslo"}}"#;
    assert!(run(&mut server.command(&["send", "-"]), events).ok);
    let number = server.json(&["notes", "add", "Order", "A", "Where is it?", "--author", "Desk"])["number"].to_string();
    assert_says(&server.fails(&["notes", "add", "Order", "B", "?"]), &["no instance"]);
    let save = |saving| server.client().save(&serde_json::from_str(saving).unwrap());
    save(r#"{"name": "Cities", "activity": "order", "search": {"columns": ["Amount"]}}"#).unwrap();
    save(r#"{"name": "cities", "activity": "Order", "search": {"columns": ["City"]}}"#).unwrap();
    save(r#"{"name": "Count", "activity": "Order", "pivot": {"dimensions": ["City"]}}"#).unwrap();
    let misspelt = save(r#"{"name": "Bad", "activity": "Order", "pivot": {"dimensions": ["Cty"]}}"#);
    assert_says(&misspelt.unwrap_err().to_string(), &["did you mean"]);

    server.kill_and_restart();
    server.write("rename.toml", "activities.Sale.was = 'Order'");
    server.ok(&["deploy", "rename.toml"]);
    assert_says(&server.ok(&["notes"]), &["Sale A", "Desk", "Where is it?"]);
    server.ok(&["notes", "resolve", &number]);
    assert_says(&server.ok(&["notes"]), &["No note asks"]);
    assert_says(&server.ok(&["show", "Sale", "A"]), &["resolved", "Where is it?"]);
    server.ok(&["notes", "delete", &number]);
    assert_says(&server.ok(&["notes", "--all"]), &["no notes"]);

    assert_eq!(server.json(&["saved", "run", "Cities"])["rows"], json!([["Oslo"]]));
    assert_eq!(server.json(&["saved", "run", "count"])["rows"], json!([["Oslo", 1]]));
    server.ok(&["saved", "delete", "Count"]);
    let saved = server.client().saved().unwrap().saved;
    assert_eq!(
        saved.iter().map(|it| (&*it.content.name, &*it.content.activity)).collect::<Vec<_>>(),
        [("cities", "Sale")]
    );
}

#[test]
fn the_status_tells_throughput_storage_and_retired_sources() {
    let mut server = Server::with_orders();
    let send = |server: &Server, id: &str| {
        let event = json!({"activity": "Order", "id": id, "source": "erp"}).to_string();
        assert!(run(&mut server.command(&["send", "-"]), event.as_bytes()).ok);
    };
    ["A", "B"].into_iter().for_each(|id| send(&server, id));
    let status = server.client().status().unwrap();
    assert_eq!(status.throughput.events.iter().sum::<u64>(), 2);
    assert!(status.storage.store > 0 && status.storage.journal > 0 && status.storage.archive == 0);

    assert_says(&server.fails(&["status", "--retire", "erb"]), &["no source", "erp"]);
    server.ok(&["status", "--retire", "erp"]);
    server.kill_and_restart();
    assert_says(&server.ok(&["status"]), &["erp (retired)"]);
    let unknown = br#"{"activity": "Order", "id": "M\u00fcller\/7", "source": "erp", "data": {"Cty": "Oslo"}}"#;
    assert!(!run(&mut server.command(&["send", "-"]), unknown).ok);
    assert_says(&server.ok(&["find", "müller/7"]), &["A rejected event mentions it"]);
    server.ok(&["rejects", "replay", "--all", "--replace", "Cty", "City"]);
    assert!(server.client().status().unwrap().sources[0].retired);
    send(&server, "C");
    assert!(!server.client().status().unwrap().sources[0].retired);
}

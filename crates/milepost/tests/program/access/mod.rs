//! What each role may call, and that a reader of a view learns nothing beyond it.

mod routes;
mod views;

use serde_json::{Value, json};

use crate::alerts::ago;
use crate::http::{Reply, call, call_as};
use crate::portal::{SignedIn, try_password};
use crate::running::{Server, TOKEN, eventually};

/// Everything that ACME's readers must not learn has "SECRET" in it.
const DEFINITIONS: &str = r#"
[activities.Order]
keys = ["TrackingNo", "Card"]
items = { Received = "milestone", Checked = "milestone", Shipped = "milestone", Customer = "text", City = "text", Card = "text", TrackingNo = "text", Amount = "decimal" }
[activities.SECRETInvoice.items]
Total = "text"

[views.Partner.activities.Order]
show = ["Received", "Shipped", "City"]
aliases.Parcel = "TrackingNo"
rows = "Customer = $partner"
[views.SECRETSales.activities.Order]

[channels.files]
folder = "SECRET-folder"
[channels.mail]
smtp = "127.0.0.1:1"
from = "SECRET@example.com"

[alerts.SECRETAll]
view = "Partner"
when = "City <> 'SECRET-rule'"
notify = ["files"]
[alerts.SECRETLate]
view = "Partner"
overdue = { from = "Received", to = "Shipped", within = "1 second" }

[profiles.P]
activity = "Order"
on = { service = "Elsewhere" }
id = { xpath = "/a" }
"#;

pub const PASSWORD: &str = "correct horse";

enum Key {
    Nothing,
    Token(String),
    Person(SignedIn),
}

impl Key {
    fn ask(&self, server: &Server, method: &str, path: &str, body: &str) -> Reply {
        let path = if path.starts_with('/') { path.into() } else { format!("/api/v1/{path}") };
        match self {
            Self::Nothing => call(server, method, &path, &[], body.as_bytes()),
            Self::Token(token) => call_as(token, server, method, &path, body.as_bytes()),
            Self::Person(signed_in) => signed_in.ask(server, method, &path, body),
        }
    }

    /// With no body, a GET. It must succeed.
    #[track_caller]
    fn json(&self, server: &Server, path: &str, body: Value) -> Value {
        let reply = self.ask(server, if body.is_null() { "GET" } else { "POST" }, path, &body.to_string());
        assert_eq!(reply.status, 200, "{path}: {}", reply.text);
        reply.json()
    }

    fn token(server: &Server, grant: &str) -> Self {
        Self::Token(server.ok(&Vec::from_iter(["token", "create"].into_iter().chain(grant.split(' ')))).trim().into())
    }

    fn person(server: &Server, name: &str) -> Self {
        Self::Person(SignedIn::from(try_password(server, name, PASSWORD)))
    }
}

/// Ann reads ACME's orders, and Bob those of a rival.
fn furnished() -> Server {
    let (server, admin) = (Server::empty(), Key::Token(TOKEN.into()));
    server.deploy(DEFINITIONS);
    for (name, partner) in [("ann", "ACME"), ("bob", "SECRET-rival")] {
        let attributes = json!({"partner": [partner]});
        let user = json!({"name": name, "password": PASSWORD, "email": "a@example.com", "rights": {"views": ["Partner"], "bodies": true}, "attributes": attributes});
        admin.json(&server, "users", user);
    }
    let (bob, rule) = (Key::person(&server, "bob"), json!({"view": "Partner", "when": "City <> 'SECRET-bobs'"}));
    bob.json(&server, "alerts", json!({"name": "SECRET-bobs", "rule": rule, "public": true}));
    Key::person(&server, "ann").json(
        &server,
        "alerts",
        json!({"name": "Mine", "rule": {"view": "Partner", "when": "City is not null"}}),
    );

    let reference = json!([{"type": "Mail", "name": "n", "value": "SECRET-reference"}, {"type": "Message", "name": "m", "value": "SECRET-m"}]);
    let related = json!([{"activity": "Order", "id": "SECRET-1"}, {"activity": "Order", "id": "SECRET-unborn"}, {"activity": "SECRETInvoice", "id": "I"}, {"activity": "Order", "id": "A-2"}]);
    let order = |id, minutes, customer, city, card| {
        let data = json!({"Customer": customer, "City": city, "Card": card, "TrackingNo": format!("{city}-parcel"), "Amount": 5});
        json!({"id": id, "at": ago(minutes), "begin": true, "milestone": "Received", "data": data})
    };
    server.send([
        order("A-1", 9, "ACME", "Oslo", "SECRET-old-card"),
        json!({"id": "A-1", "at": ago(8), "milestone": "Checked", "data": {"Card": "SECRET-card"}, "source": "SECRET-checker"}),
        json!({"id": "A-1", "at": ago(7), "data": {"City": "Oslo"}, "related": related, "references": reference}),
        json!({"id": "A-1", "at": ago(6), "continue": ["ship-1"]}),
        order("A-2", 9, "ACME", "Bergen", "SECRET-one"),
        order("A-2", 8, "ACME", "Bergen", "SECRET-other"),
        order("SECRET-1", 9, "SECRET-rival", "SECRET-city", "SECRET-card"),
        json!({"id": "SECRET-1", "at": ago(5), "continue": ["ship-1"], "related": [{"activity": "Order", "id": "A-1"}]}),
        json!({"id": "SECRET-orphan", "data": {"City": "SECRET-nobodys"}}),
        order("both", 300_000, "ACME", "Tromsø", "SECRET-card"),
        json!({"id": "both", "at": ago(299_999), "end": true}),
        order("both", 9, "SECRET-rival", "SECRET-later", "SECRET-card"),
        json!({"activity": "SECRETInvoice", "id": "I", "begin": true, "data": {"Total": "SECRET-total"}}),
    ]);
    let message = json!({"service": "S", "instance": "s", "direction": "in", "message": "SECRET-m", "body": "<a>SECRET-body</a>"});
    admin.json(&server, "messages", message);
    admin.ask(&server, "POST", "messages", r#"{"service": "S", "body": "SECRET-body"}"#);
    admin.json(&server, "notes", json!({"activity": "Order", "id": "A-1", "text": "SECRET-note"}));
    admin.json(&server, "saved", json!({"name": "SECRET-saved", "activity": "Order", "search": {}}));
    bob.json(&server, "saved", json!({"name": "SECRET-saved", "view": "Partner", "activity": "Order", "search": {}}));
    eventually("all alerts have fired", || admin.json(&server, "notices", Value::Null)["total"] == 4);
    server
}

//! Events that an application writes in its own transaction.

use crate::postgres::{PASSWORD, Postgres};
use crate::running::{Server, assert_says, eventually, run};

/// Its first block of SQL makes the table.
const MANUAL: &str = include_str!("../../../../docs/outbox.md");

fn connect(server: &Server, url: &str) {
    server.write("password", PASSWORD);
    server.deploy(&format!(
        "connections.erp = {{ url = '{url}', password = {{ file = 'password' }}, outbox = 'public.milepost_outbox' }}"
    ));
}

fn make_table(postgres: &Postgres) {
    postgres.connect().run(MANUAL.split("```sql").nth(1).unwrap().split("```").next().unwrap());
}

fn insert(event: &str) -> String {
    format!("insert into milepost_outbox (event) values ('{event}')")
}

fn order(id: &str) -> String {
    insert(&format!(r#"{{"activity": "Order", "id": "{id}", "begin": true}}"#))
}

fn faults(server: &Server) -> String {
    server.client().status().unwrap().faults.join("\n")
}

#[test]
#[ignore = "needs MILEPOST_POSTGRES"]
fn a_rollback_tracks_nothing_and_a_slow_transaction_is_not_missed() {
    let server = Server::with_orders();
    let (postgres, ids) = (Postgres::start(&server.certify("pg")), || server.rows("select _id from Order order by 1"));
    connect(&server, &postgres.url());
    eventually("the missing table is a fault", || faults(&server).contains("must be a table with the columns"));
    make_table(&postgres);

    let (mut slow, mut quick) = (postgres.connect(), postgres.connect());
    slow.run(&format!("begin; {}", order("slow")));
    quick.run(&format!("begin; {}; rollback; {}", order("undone"), order("quick")));
    eventually("the later row is taken", || ids() == "quick");
    slow.run("commit");
    eventually("the earlier row is taken", || ids() == "quick slow");
    assert_eq!(
        server.rows(
            "select _id from Order where _first_at between now() - interval '1 hour' and now() order by _first_at"
        ),
        "slow quick"
    );

    let list = r#"[{"activity": "Order", "id": "quick", "data": {"Amount": 12345678901234567.89}}, {"activity": "Order", "id": "quick", "data": {"Amount": 1}}, {"activity": "Order", "id": "quick", "data": {"Amount": 12345678901234567.89}}]"#;
    quick.run(&[insert(r#"{"activity": "Claim", "id": 1}"#), insert("[[1]]"), insert("null"), insert(list)].join(";"));
    eventually("bad rows hold up no other", || {
        server.rows("select Amount from Order where _id = 'quick'") == "12345678901234567.89"
    });
    eventually("the table is empty", || quick.run("select count(*) from milepost_outbox") == "0");
    let status = server.client().status().unwrap();
    assert_eq!((status.rejected, &*status.sources[0].name, status.faults), (3, "erp", vec![]));
}

#[test]
#[ignore = "needs MILEPOST_POSTGRES"]
fn each_row_counts_once_whichever_side_is_killed() {
    let mut server = Server::with_orders();
    let postgres = Postgres::start(&server.certify("pg"));
    make_table(&postgres);
    connect(&server, &postgres.url());
    for round in 0..6 {
        let events = "select jsonb_build_object('activity', 'Order', 'id', n % 1000) from generate_series(1, 5000) n";
        postgres.connect().run(&format!("insert into milepost_outbox (event) {events}"));
        std::thread::sleep(std::time::Duration::from_millis(80 * round));
        if round == 3 {
            postgres.control("stop");
            eventually("the outage is a fault", || faults(&server).contains("the outbox of connection erp fails"));
            postgres.control("start");
        } else {
            server.kill_and_restart();
        }
    }
    let mut psql = postgres.connect();
    eventually("all are taken", || {
        psql.run("select count(*) from milepost_outbox") == "0" && server.client().status().unwrap().backlog == 0
    });
    assert_eq!(server.rows("select count(*), sum(_events) from Order"), "1000,30000");
}

#[test]
#[ignore = "needs MILEPOST_POSTGRES"]
fn tls_is_verified() {
    let mut server = Server::with_orders();
    let certificate = server.certify("pg");
    let postgres = Postgres::start(&certificate);
    make_table(&postgres);
    postgres.connect().run(&order("PO-1"));
    connect(&server, &format!("{}?sslmode=verify-full", postgres.url()));
    eventually("an unknown certificate is a fault", || faults(&server).contains("certificate"));
    server.restart_with(|command| command.env("SSL_CERT_FILE", &certificate));
    eventually("the row is taken", || server.rows("select _id from Order") == "PO-1");
}

#[test]
fn only_an_admin_names_a_connection_and_never_its_password() {
    let server = Server::empty();
    for (url, error) in
        [("postgres://app:secret@db/erp", "holds a password"), ("mysql://db/erp", "no URL of PostgreSQL")]
    {
        server.write("erp.toml", format!("connections.erp.url = '{url}'"));
        assert_says(&server.fails(&["deploy", "erp.toml"]), &[error]);
    }
    server.write("erp.toml", "connections.erp.url = { env = 'ERP' }");
    let designer = server.ok(&["token", "create", "--role", "designer"]);
    assert_says(
        &run(server.command(&["deploy", "erp.toml"]).env("MILEPOST_TOKEN", designer.trim()), b"").err,
        &["only an admin"],
    );
    server.ok(&["deploy", "erp.toml"]);
    assert_says(&server.ok(&["definitions", "export"]), &["[connections.erp]\nurl = { env = \"ERP\" }"]);
}

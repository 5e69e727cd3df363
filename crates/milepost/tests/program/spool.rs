//! The Rust client's buffered stream.

use std::sync::mpsc::channel;

use milepost_client::api::Event;
use milepost_client::{BufferedStream, Client, Trouble};

use crate::running::{Server, TOKEN, assert_says, eventually};

#[test]
fn events_wait_on_disk_while_the_server_is_away_and_keep_their_order() {
    let mut server = Server::with_orders();
    let (folder, (tell, troubles)) = (server.home.path().join("spool"), channel());
    let open = |client: Client| {
        let tell = tell.clone();
        BufferedStream::new(client, &folder, move |trouble| tell.send(trouble).unwrap()).unwrap()
    };
    let send = |stream: &BufferedStream, amounts: std::ops::Range<i64>| {
        amounts.for_each(|amount| {
            stream.send(Event::new("Order", format!("PO-{}", amount % 10)).with("Amount", amount)).unwrap()
        });
    };
    let stream = open(server.client());
    send(&stream, 0..500);
    eventually("the stream sends by itself", || server.rows("select sum(_events) from Order") == "500");
    server.process.kill().unwrap();
    server.process.wait().unwrap();
    send(&stream, 500..1000);
    stream.send(Event::new("Order", "PO-0").with("Town", "Oslo")).unwrap();
    drop(stream);
    assert!(matches!(troubles.try_iter().last(), Some(Trouble::Unsent { .. })));

    server.kill_and_restart();
    drop(open(Client::new(Some(&server.url), Some("wrong"))));
    assert_says(&troubles.try_iter().last().unwrap().to_string(), &["events wait in", "not valid"]);
    drop([open(server.client()), open(Client::new(Some(&server.url), Some(TOKEN)))]);
    eventually("all are visible", || server.rows("select sum(_events), min(Amount) from Order") == "1000,990");
    assert_says(&troubles.try_iter().last().unwrap().to_string(), &["rejected", "Town"]);
    assert_eq!((folder.read_dir().unwrap().count(), server.json(&["status"])["rejected"].as_u64()), (0, Some(1)));
}

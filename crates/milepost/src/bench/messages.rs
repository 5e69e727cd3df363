//! The message workloads: flows of three services with no bodies, and then XML orders with a profile on.

use std::fmt::Write;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use milepost_client::Client;
use milepost_client::api::{Backfill, BodyQuery, FindQuery, MessageSearch, Mode, PageQuery, ServiceState};
use milepost_model::time::Time;

use super::deploy;
use super::figures::{Figures, QUERY_RUNS, seconds};
use super::subject::{Subject, folder_bytes};
use super::workload::{START, draw, uuid};
use crate::sender::{Sender, Stream, send_all};

const SERVICES: [(&str, &str); 3] = [("ReceiveOrders", "receive"), ("ProcessOrder", "process"), ("SendToErp", "send")];
const EVENTS_PER_FLOW: u64 = 6;
/// So one flow's events lie this far apart.
const FLOWS_UNDER_WAY: u64 = 1000;
const BODY_BYTES: usize = 10_240;

/// A flow has four messages, and three service instances.
fn message_id(flow: u64, index: u64) -> String {
    uuid(flow * 8 + index, 0)
}

fn record(flow: u64, step: u64) -> String {
    let ((service, kind), direction) = (SERVICES[step as usize / 2], ["in", "out"][step as usize % 2]);
    let (instance, message) = (uuid(flow * 8 + 4 + step / 2, 0), message_id(flow, step.div_ceil(2)));
    let (at, partner) = (Time(START + (flow * 1000 + step * 5000) as i64), draw(flow, 2) % 200);
    let error = if step == 5 && flow % 1000 == 999 { r#","error":"the ERP did not answer""# } else { "" };
    format!(
        r#"{{"service":"{service}","kind":"{kind}","instance":"{instance}","direction":"{direction}","message":"{message}","at":"{at}","type":"Order","properties":{{"Partner":"P{partner}","OrderNo":"PO-{flow:09}"}}{error}}}"#
    )
}

fn send_flows(flows: u64, sender: &mut Sender) -> Result<()> {
    for first in (0..flows).step_by(FLOWS_UNDER_WAY as usize) {
        for step in 0..EVENTS_PER_FLOW {
            (first..flows.min(first + FLOWS_UNDER_WAY))
                .try_for_each(|flow| sender.push(0, record(flow, step).as_bytes()))?;
        }
    }
    Ok(())
}

/// No two are alike, and their lines are random enough to compress as real ones do.
fn body(number: u64) -> String {
    let (buyer, total) = (draw(number, 3) % 20_000, draw(number, 4) % 500_000);
    let mut xml = format!(
        "<?xml version=\"1.0\"?>\n<Order xmlns=\"urn:example:orders\">\n <ID>PO-{number:09}</ID>\n <Buyer><Name>Customer {buyer}</Name></Buyer>\n"
    );
    for line in 1.. {
        if xml.len() >= BODY_BYTES {
            break;
        }
        let bits = draw(number * 256 + line, 5);
        let (sku, quantity, price, product) = (bits >> 24, bits % 20, (bits >> 8) % 900, (bits >> 16) % 500);
        _ = write!(
            xml,
            " <Line number=\"{line}\">\n  <Sku>{sku:010X}</Sku>\n  <Description>Product {product}, boxed and labelled</Description>\n  <Quantity unit=\"EA\">{quantity}</Quantity>\n  <Price currency=\"EUR\">{price}.50</Price>\n </Line>\n"
        );
    }
    xml + &format!(" <Total>{}.{:02}</Total>\n</Order>", total / 100, total % 100)
}

fn send_bodies(flows: Range<u64>, sender: &mut Sender) -> Result<()> {
    flows.into_iter().try_for_each(|flow| {
        let record = record(flow, 0);
        sender.push(
            0,
            format!("{},\"body\":{}}}", &record[..record.len() - 1], serde_json::to_string(&body(flow))?).as_bytes(),
        )
    })
}

/// There are a tenth as many messages with bodies as there are flows.
pub(super) fn measure(figures: &mut Figures, flows: u64, folder: &Path) -> Result<()> {
    let subject = Subject::start(folder)?;
    let (client, with_bodies) = (&subject.client, flows..flows + flows / 10);
    let send = |produce: &dyn Fn(&mut Sender) -> Result<()>| {
        seconds(|| send_all(client, Stream::Messages, Mode::Direct, produce).map(drop))
    };
    deploy(client, include_str!("messages.toml"))?;
    let (events, bodies) = (flows * EVENTS_PER_FLOW, flows / 10);
    figures.add(
        "Message events, until visible",
        events as f64 / send(&|sender| send_flows(flows, sender))?,
        "events/s",
    );
    let before = folder_bytes(folder)?;
    figures.add("Disk, for each message event", before as f64 / events as f64, "bytes");
    let elapsed = send(&|sender| send_bodies(with_bodies.clone(), sender))?;
    figures.add("Messages with 10 KB of XML and a profile, until visible", bodies as f64 / elapsed, "messages/s");
    subject.note_peak(figures, "Peak memory while ingesting");

    let counts = "select (select count(*) from tracking.message_events), (select count(Total) from Purchase)";
    figures.time("Counting all message events in SQL", |_| {
        let found = client.sql(counts)?.rows.concat();
        ensure!(found == [(events + bodies).into(), bodies.into()], "the counts are wrong: {found:?}");
        Ok(())
    })?;
    time_reads(figures, client, flows, &with_bodies)?;
    let backfill = || Ok(client.backfill("Ordered", &Backfill::default()).map(drop)?);
    figures.add("Running the profile over them again", bodies as f64 / seconds(backfill)?, "messages/s");
    subject.note_peak(figures, "Peak memory while reading");
    Ok(())
}

fn time_reads(figures: &mut Figures, client: &Client, flows: u64, with_bodies: &Range<u64>) -> Result<()> {
    let among = |range: &Range<u64>, run: u64| range.start + (range.end - range.start) * run / QUERY_RUNS;
    let any_message = |run| message_id(among(&(0..flows), run), 2);
    figures.time("A message's flow", |run| {
        ensure!(client.flow(&any_message(run), &PageQuery::default())?.services.len() == 3, "a flow is wrong");
        Ok(())
    })?;
    figures.time("Find by message ID", |run| {
        ensure!(
            client.find(&FindQuery { q: any_message(run), ..FindQuery::default() })?.hits.len() == 2,
            "a message is lost"
        );
        Ok(())
    })?;
    figures.time("A body", |run| {
        let (flow, mut stored) = (among(with_bodies, run), String::new());
        client.body(&message_id(flow, 0), &BodyQuery::default())?.read_to_string(&mut stored)?;
        ensure!(stored == body(flow), "a body has changed");
        Ok(())
    })?;
    let search = |request: MessageSearch, least: usize| {
        ensure!(client.search_messages(&request)?.records.len() >= least, "a search misses records");
        Ok(())
    };
    let (all, order) = (MessageSearch::default, [("OrderNo".into(), "PO-000000007".into())]);
    figures.time("Search: the newest 100", |_| search(all(), 100))?;
    figures.time("Search: failed", |_| {
        search(MessageSearch { state: Some(ServiceState::Failed), ..all() }, usize::from(flows >= 1000))
    })?;
    figures.time("Search: one order's property", |_| {
        search(MessageSearch { properties: order.clone().into(), ..all() }, 6)
    })?;
    let mut request = MessageSearch {
        text: Some("in no body".into()),
        from: Some(Time(START + flows as i64 * 1000).to_string()),
        ..all()
    };
    let elapsed = seconds(|| {
        while let Some(next) = client.search_messages(&request)?.next {
            request.after = Some(next);
        }
        Ok(())
    })?;
    figures.add("Search: text in bodies", (with_bodies.end - with_bodies.start) as f64 / elapsed, "bodies/s");
    Ok(())
}

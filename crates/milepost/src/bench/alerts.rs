//! What 100 alerts and a pending deadline for each of many orders cost the order workload, and how soon a webhook is called.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{Event, Mode, NoticesQuery, OverdueQuery};

use super::figures::{Figures, seconds};
use super::subject::Subject;
use super::{deploy, ingest, workload};
use crate::output::number;
use crate::sender::{Stream, send_all};

const ROUNDS: usize = 3;
/// An alert sends this many notices at once before it gathers them.
const HOOKS: u64 = 20;
const COUNTED: &str = "Amount > 4990";

/// The workload is dated in the past, and none of it may be passed over as history.
fn alert(name: &str, rule: &str) -> String {
    format!("[alerts.{name}]\nview = 'Sales'\nnotify = ['files']\nignore_older_than = 'never'\n{rule}\n")
}

/// 60 conditions on instances, 20 deadlines, 15 measures, 2 daily counts and 3 on the server.
fn alerts(folder: &Path) -> String {
    let conditions = (1..60).map(|n| match n % 4 {
        0 => format!("when = \"Amount > {} and Quantity >= {}\"", 4000 + 10 * n, 10 + n % 10),
        1 => format!("when = \"City = 'City {}' and Product = 'Product {n}'\"", n % 50),
        2 => format!("when = \"Customer in ('Customer {n}', 'Customer {}') and Shipped is null\"", 100 + n),
        _ => format!("when = \"LeadTime > {} and Warehouse = 'W{}'\"", 40 + n % 3, n % 8),
    });
    let deadline = |n| {
        format!(
            "overdue = {{ from = 'Approved', to = 'Shipped', within = '{} days', unless = ['Denied'] }}",
            20_000 + n
        )
    };
    let missed =
        "when = \"Product = 'Product 7'\"\noverdue = { from = 'Approved', to = 'Shipped', within = '1 hour' }".into();
    let measures = (0..15).map(|n| match n % 3 {
        0 => format!("measure = 'Orders'\nslice = {{ Stage = 'Packing', Place = 'City {n}' }}\nabove = 100"),
        1 => format!("measure = 'Revenue'\nslice = {{ Place = 'City {n}' }}\nabove = 1e7"),
        _ => format!("measure = 'MeanLead'\nwindow = '{n} hours'\ntime = 'Delivered'\nabove = 20"),
    });
    let daily = ["09:00", "17:00"].map(|by| format!("expect = {{ at_least = 100, by = '{by}' }}"));
    let rules = conditions.chain((0..19).map(deadline)).chain([missed]).chain(measures).chain(daily);
    let on_server =
        "alerts.Silent.silent = {}\nalerts.Backlog.backlog_above = 10_000_000\nalerts.Rejects.rejects = true";
    let counted = alert("Counted", &format!("when = '{COUNTED}'\nat_most_every = '1 second'"));
    let folder = serde_json::Value::from(folder.join("notices").display().to_string());
    format!(
        "channels.files.folder = {folder}\n{on_server}\n{counted}{}",
        rules.enumerate().map(|(n, it)| alert(&format!("A{n}"), &it)).join("")
    )
}

fn leave_pending(client: &Client, orders: u64) -> Result<()> {
    let event = |order| {
        let (id, city) = (workload::uuid(order, 14), order % 50);
        format!(
            r#"{{"activity":"Order","id":"{id}","begin":true,"milestone":"Approved","data":{{"City":"City {city}","Amount":10}}}}"#
        )
    };
    let send = send_all(client, Stream::Events, Mode::Direct, |sender| {
        (0..orders).try_for_each(|order| sender.push(0, event(order).as_bytes()))
    });
    send.map(drop)
}

/// A new server with the pending orders. Gives it with its rate on the workload.
fn round(folder: &Path, orders: u64, has_alerts: bool) -> Result<(Subject, f64)> {
    let subject = Subject::start(&folder.join("data"))?;
    deploy(&subject.client, include_str!("orders.toml"))?;
    if has_alerts {
        deploy(&subject.client, &alerts(folder))?;
    }
    leave_pending(&subject.client, orders)?;
    let rate = ingest(&subject.client, 0..orders, orders)?;
    Ok((subject, rate))
}

fn check(client: &Client, orders: u64) -> Result<()> {
    let count = |condition: &str| {
        Ok::<u64, anyhow::Error>(
            client.sql(&format!("select count(*) from Order where {condition}"))?.rows[0][0].json().parse()?,
        )
    };
    ensure!(
        count("Approved is not null and Shipped is null and _status = 'active'")? == orders,
        "the deadlines are not pending"
    );
    let alerts = client.alerts()?.alerts;
    ensure!(alerts.len() == 100 && alerts.iter().all(|alert| alert.problem.is_none()), "not all 100 alerts work");
    let query = NoticesQuery {
        alert: alerts.iter().find(|it| it.name == "Counted").map(|it| it.number),
        limit: Some(10_000),
        ..NoticesQuery::default()
    };
    std::thread::sleep(Duration::from_secs(2));
    let (told, matching) =
        (client.notices(&query)?.notices.iter().map(|notice| notice.count).sum::<u64>(), count(COUNTED)?);
    ensure!(told == matching, "{matching} orders match, and notices tell of {told}");
    Ok(())
}

/// Waits for one request, and says that it has arrived.
fn receive(listener: &TcpListener) -> Result<()> {
    let (mut stream, mut length) = (BufReader::new(listener.accept()?.0), 0);
    for line in stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        length = line.to_lowercase().strip_prefix("content-length:").map_or(Ok(length), |it| it.trim().parse())?;
    }
    stream.read_exact(&mut vec![0; length])?;
    Ok(stream.get_mut().write_all(b"HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n")?)
}

fn time_webhook(figures: &mut Figures, client: &Client) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let hook = format!("channels.hook.webhook = 'http://{}'", listener.local_addr()?);
    deploy(
        client,
        &format!("{hook}\nalerts.Hook = {{ view = 'Sales', when = \"City = 'Hook'\", notify = ['hook'] }}"),
    )?;
    let time = |index| {
        let event = Event { begin: true, ..Event::new("Order", format!("hook-{index}")) }.with("City", "Hook");
        seconds(|| client.send(&[event], Mode::Buffered).map_err(Into::into).and_then(|_| receive(&listener)))
    };
    let mut times = (0..HOOKS).map(time).collect::<Result<Vec<_>>>()?;
    figures.add_quantile("From an event to its webhook, median", &mut times, 0.5);
    figures.add_quantile("From an event to its webhook, slowest", &mut times, 1.0);
    Ok(())
}

/// Rounds with and without alerts take turns, so that a busy machine slows both alike.
pub(super) fn measure(figures: &mut Figures, orders: u64, folder: &Path) -> Result<()> {
    let (mut rates, started) = ([Vec::new(), Vec::new()], Instant::now());
    for (index, has_alerts) in [false, true].repeat(ROUNDS).into_iter().enumerate() {
        let folder = tempfile::tempdir_in(folder)?;
        let (subject, rate) = round(folder.path(), orders, has_alerts)?;
        eprintln!(
            "measured: {} events/s {} alerts, after {:.0?}",
            number(rate as u64),
            if has_alerts { "with" } else { "without" },
            started.elapsed()
        );
        rates[usize::from(has_alerts)].push(rate);
        if index >= 2 * (ROUNDS - 1) {
            subject
                .note_peak(figures, if has_alerts { "Peak memory with alerts" } else { "Peak memory without alerts" });
        }
        if index == 2 * ROUNDS - 1 {
            let client = &subject.client;
            check(client, orders)?;
            figures.time_first_and_later("Listing the overdue", || {
                Ok(client.overdue(&OverdueQuery::default()).map(drop)?)
            })?;
            time_webhook(figures, client)?;
        }
    }
    let [without, with] =
        rates.map(|rates| rates.into_iter().sorted_by(f64::total_cmp).nth(ROUNDS / 2).context("no round ran"));
    let (without, with) = (without?, with?);
    figures.add("Ingest without alerts", without, "events/s");
    figures.add(format!("Ingest with 100 alerts, and {} orders pending", number(orders)), with, "events/s");
    figures.add("What the alerts cost", 100.0 * (1.0 - with / without), "%");
    Ok(())
}

//! `milepost bench`: times a server of its own through the HTTP API, and checks its answers.

mod alerts;
mod biztalk;
mod figures;
mod messages;
mod reads;
mod subject;
mod workload;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use milepost_client::Client;
use milepost_client::api::{Deploy, Event, File, InstanceQuery, Mode};
use milepost_model::time::Time;

use self::figures::{Figures, seconds};
use self::reads::Reads;
use self::subject::{Subject, folder_bytes};
use crate::output::{Output, number};
use crate::sender::{Stream, send_all};

const CONNECTIONS: u64 = 64;
/// How many more orders are sent while reads are timed, at most.
const ORDERS_WHILE_READING: u64 = 1_000_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Each order is six events
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(100..))]
    orders: u64,
    /// Measure message tracking instead: each order is a flow of six message events, and a tenth as many have bodies
    #[arg(long, conflicts_with = "load")]
    messages: bool,
    /// Measure what 100 alerts cost instead, with as many orders again that wait for a deadline
    #[arg(long, conflicts_with_all = ["load", "messages"])]
    alerts: bool,
    /// Measure loading an export of BAM's, old reports and downloads instead
    #[arg(long, conflicts_with_all = ["load", "messages", "alerts"])]
    biztalk: bool,
    /// Where to put its throw-away data [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    in_folder: Option<PathBuf>,
    /// Measure nothing, and load the orders into the running server, which must be empty
    #[arg(long, conflicts_with = "in_folder")]
    load: bool,
}

fn deploy(client: &Client, text: &str) -> Result<()> {
    Ok(client
        .deploy(&Deploy { files: vec![File { name: "bench".into(), text: text.into() }], dry_run: false })
        .map(drop)?)
}

/// Gives the events per second, until the last is visible.
fn ingest(client: &Client, orders: Range<u64>, per_year: u64) -> Result<f64> {
    let events = (orders.end - orders.start) * workload::EVENTS_PER_ORDER;
    let send = || {
        send_all(client, Stream::Events, Mode::Direct, |sender| {
            workload::generate(orders, per_year, |event| sender.push(0, event))
        })
    };
    Ok(events as f64 / seconds(|| send().map(drop))?)
}

pub(crate) fn run(args: &Args, client: &Client, output: &Output) -> Result<()> {
    if !args.load {
        return measure(args, output);
    }
    ensure!(client.activities()?.activities.is_empty(), "--load is for an empty server, and this one has activities");
    deploy(client, include_str!("orders.toml"))?;
    ingest(client, 0..args.orders, args.orders).map(drop)
}

fn measure(args: &Args, output: &Output) -> Result<()> {
    let folder = tempfile::Builder::new()
        .prefix("milepost-bench-")
        .tempdir_in(args.in_folder.clone().unwrap_or_else(std::env::temp_dir))?;
    let (mut figures, orders) = (Figures::default(), args.orders);
    let workload = match args {
        Args { messages: true, .. } => messages::measure,
        Args { alerts: true, .. } => alerts::measure,
        Args { biztalk: true, .. } => biztalk::measure,
        _ => measure_orders,
    };
    workload(&mut figures, orders, folder.path())?;
    output.print(&serde_json::json!({ "orders": orders, "figures": figures.0 }), |page| {
        page.line(format!("{} orders", number(orders)));
        let shown = |value: f64| if value < 100.0 { format!("{value:.2}") } else { number(value.round() as u64) };
        page.table(
            ["What", ">Figure", "Unit"],
            figures.0.iter().map(|it| [it.name.clone(), shown(it.value), it.unit.into()]),
        );
    })
}

fn measure_orders(figures: &mut Figures, orders: u64, folder: &Path) -> Result<()> {
    let events = orders * workload::EVENTS_PER_ORDER;
    let subject = Subject::start(folder)?;
    deploy(&subject.client, include_str!("orders.toml"))?;
    figures.add("Ingest, until visible", ingest(&subject.client, 0..orders, orders)?, "events/s");
    subject.note_peak(figures, "Peak memory while ingesting");
    figures.add("Disk", folder_bytes(folder)? as f64 / 1e6, "MB");
    drop(subject);

    let started = Instant::now();
    let subject = Subject::start(folder)?;
    figures.add("Restart after a kill", started.elapsed().as_secs_f64(), "s");
    let client = &subject.client;
    let stored = client.sql("select count(*), sum(_events) from Order where _status = 'completed'")?.rows.concat();
    ensure!(
        stored == [orders.into(), events.into()],
        "expected {orders} completed orders of {events} events, and found {stored:?}"
    );
    let (reads, all) = (Reads { client, orders }, orders + orders.min(ORDERS_WHILE_READING));
    reads.at_rest(figures)?;
    subject.note_peak(figures, "Peak memory while reading");
    let rate = reads.during(figures, || ingest(client, orders..all, orders))?;
    figures.add("Ingest meanwhile", rate, "events/s");
    reads.check_pivot()?;
    time_archiving(figures, &reads, all, folder)?;
    subject.note_peak(figures, "Peak memory since the restart");
    time_single_events(figures, client, orders.min(CONNECTIONS * 1000))?;
    for length in [orders.min(100_000) / 10, orders.min(100_000)] {
        time_long_instance(figures, client, length)?;
    }
    Ok(())
}

fn time_archiving(figures: &mut Figures, reads: &Reads<'_>, orders: u64, folder: &Path) -> Result<()> {
    let (client, before) = (reads.client, reads.pivot(&[])?.rows);
    deploy(client, "activities.Order.online_window = '0 seconds'")?;
    figures.add("Archiving", orders as f64 / seconds(|| Ok(client.maintain().map(drop)?))?, "orders/s");
    deploy(client, "activities.Order.online_window = '6 months'")?;
    ensure!(client.status()?.counts.archived == orders, "not every order was archived");
    ensure!(reads.pivot(&[])?.rows == before, "archiving changed a pivot");
    figures.add("Disk once archived, for each order", folder_bytes(folder)? as f64 / orders as f64, "bytes");
    reads.in_archive(figures)
}

fn time_single_events(figures: &mut Figures, client: &Client, count: u64) -> Result<()> {
    let send_share = |first: u64| {
        (first..count).step_by(CONNECTIONS as usize).try_for_each(|index| {
            let event = Event {
                begin: true,
                milestone: Some("Received".into()),
                ..Event::new("Order", format!("single-{index}"))
            };
            ensure!(client.send(&[event], Mode::Direct)?.accepted == 1, "an event was rejected");
            Ok(())
        })
    };
    let elapsed = seconds(|| {
        std::thread::scope(|scope| {
            let senders: Vec<_> = (0..CONNECTIONS).map(|first| scope.spawn(move || send_share(first))).collect();
            senders.into_iter().try_for_each(|sender| sender.join().map_err(|_| anyhow!("a sender failed"))?)
        })
    })?;
    figures.add(format!("One direct event a request, {CONNECTIONS} connections"), count as f64 / elapsed, "events/s");
    Ok(())
}

/// Sends one instance's events out of order, 100 to a direct request, so that each request is a fold of its own.
fn time_long_instance(figures: &mut Figures, client: &Client, length: u64) -> Result<()> {
    let id = format!("meter-{length}");
    let event = |index: u64| {
        let at = Time(1_800_000_000_000_000 + (index * 1_000_003 % length) as i64 * 1_000_000).to_string();
        Event { at: Some(at), begin: index == 0, milestone: Some("Read".into()), ..Event::new("Meter", &id) }
            .with("Reading", index)
    };
    let events: Vec<Event> = (0..length).map(event).collect();
    let elapsed =
        seconds(|| events.chunks(100).try_for_each(|events| Ok(client.send(events, Mode::Direct).map(drop)?)))?;
    let stored = client.instance("Meter", &id, &InstanceQuery::default())?.standing.event_count;
    ensure!(stored == length, "expected {length} events, and found {stored}");
    figures.add(format!("One instance of {} events", number(length)), elapsed, "s");
    Ok(())
}

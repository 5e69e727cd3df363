//! `milepost bench`: times a server of its own through the HTTP API, and checks its answers.

mod subject;
mod workload;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use milepost_client::Client;
use milepost_client::api::{Deploy, Depth, Event, File, FindQuery, InstanceQuery, Mode};
use milepost_model::time::Time;

use self::subject::{Subject, folder_bytes};
use crate::output::{Output, number};
use crate::sender::send_all;

const CONNECTIONS: u64 = 64;
const QUERY_RUNS: u64 = 9;
const PIVOT: &str = "select City, date_trunc('month', Received), count(*), sum(Amount),
    avg(date_part('epoch', Delivered) - date_part('epoch', Received)) from Order group by 1, 2";
const FILTERED: &str = "select _id, Received, Amount from Order where City = 'City 7' and Warehouse = 'W1' and Amount > 2500 order by Received desc limit 50";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Each order is six events
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(100..))]
    orders: u64,
    /// Where to put its throw-away data [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    in_folder: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Figure {
    name: String,
    value: f64,
    unit: &'static str,
}

#[derive(Default)]
struct Figures(Vec<Figure>);

impl Figures {
    fn add(&mut self, name: impl Into<String>, value: f64, unit: &'static str) {
        let name = name.into();
        eprintln!("measured: {name}");
        self.0.push(Figure { name, value, unit });
    }

    /// The median of several runs. Each gets its number.
    fn time(&mut self, name: &str, run: impl Fn(u64) -> Result<()>) -> Result<()> {
        let mut times = (0..QUERY_RUNS).map(|index| seconds(|| run(index))).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        self.add(name, times[times.len() / 2] * 1000.0, "ms");
        Ok(())
    }
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| started.elapsed().as_secs_f64())
}

pub(crate) fn run(args: &Args, output: &Output) -> Result<()> {
    let folder = tempfile::Builder::new()
        .prefix("milepost-bench-")
        .tempdir_in(args.in_folder.clone().unwrap_or_else(std::env::temp_dir))?;
    let (mut figures, orders, events) = (Figures::default(), args.orders, args.orders * workload::EVENTS_PER_ORDER);
    let subject = Subject::start(folder.path())?;
    let files = vec![File { name: "bench".into(), text: include_str!("orders.toml").into() }];
    subject.client.deploy(&Deploy { files, dry_run: false })?;

    let ingest = || {
        send_all(&subject.client, Mode::Direct, |sender| workload::generate(orders, |event| sender.push(0, event)))
            .map(drop)
    };
    figures.add("Ingest, until visible", events as f64 / seconds(ingest)?, "events/s");
    subject.peak_megabytes().into_iter().for_each(|peak| figures.add("Peak memory while ingesting", peak, "MB"));
    figures.add("Disk", folder_bytes(folder.path())? as f64 / 1e6, "MB");
    drop(subject);

    let started = Instant::now();
    let subject = Subject::start(folder.path())?;
    figures.add("Restart after a kill", started.elapsed().as_secs_f64(), "s");
    let client = &subject.client;
    let stored = client.sql("select count(*), sum(_events) from Order where _status = 'completed'")?.rows.concat();
    ensure!(
        stored == [orders.into(), events.into()],
        "expected {orders} completed orders of {events} events, and found {stored:?}"
    );
    time_reads(&mut figures, client, orders)?;
    subject.peak_megabytes().into_iter().for_each(|peak| figures.add("Peak memory while reading", peak, "MB"));
    time_single_events(&mut figures, client, orders.min(CONNECTIONS * 1000))?;
    for length in [orders.min(100_000) / 10, orders.min(100_000)] {
        time_long_instance(&mut figures, client, length)?;
    }

    output.print(&serde_json::json!({ "orders": orders, "figures": figures.0 }), |page| {
        page.line(format!("{} orders, {} events", number(orders), number(events)));
        let shown = |value: f64| if value < 100.0 { format!("{value:.2}") } else { number(value.round() as u64) };
        page.table(
            ["What", ">Figure", "Unit"],
            figures.0.iter().map(|it| [it.name.clone(), shown(it.value), it.unit.into()]),
        );
    })
}

fn time_reads(figures: &mut Figures, client: &Client, orders: u64) -> Result<()> {
    let order = |run: u64| orders / QUERY_RUNS * run + 5;
    let find = |q: String, depth, run| {
        let found = client.find(&FindQuery { q, depth: Some(depth), ..FindQuery::default() })?;
        ensure!(
            found.hits.iter().any(|hit| hit.standing.id == workload::id(order(run))),
            "order {} was not found",
            order(run)
        );
        Ok(())
    };
    figures.time("One instance", |run| {
        Ok(client.instance("Order", &workload::id(order(run)), &InstanceQuery::default()).map(drop)?)
    })?;
    figures.time("Find a whole key", |run| find(workload::tracking_number(order(run)), Depth::Keys, run))?;
    figures
        .time("Find part of a key", |run| find(workload::tracking_number(order(run))[5..15].into(), Depth::All, run))?;
    figures.time("SQL: city by month", |_| Ok(client.sql(PIVOT).map(drop)?))?;
    figures.time("SQL: three filters, newest 50", |_| Ok(client.sql(FILTERED).map(drop)?))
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

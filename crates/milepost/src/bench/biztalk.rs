//! Leaving BizTalk: loading and comparing an export, old reports, a workbook and feeds. Commands run as processes.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use milepost_client::api::{FeedQuery, NewFeed, Scalar, Search};
use milepost_model::time::Time;

use super::deploy;
use super::figures::{Figures, seconds};
use super::subject::Subject;
use super::workload::{START, draw, uuid};

const INSTANCES: &str = "bam_Order_AllInstances.txt";
const RELATIONSHIPS: &str = "bam_Order_AllRelationships.txt";
const WORKBOOK_ROWS: u64 = 1_000_000;

/// As `bcp -c` writes them. One order in ten has a reference.
fn write_exports(orders: u64, folder: &Path) -> Result<()> {
    let [instances, relationships] =
        [INSTANCES, RELATIONSHIPS].map(|name| File::create(folder.join(name)).map(BufWriter::new));
    let (mut instances, mut relationships) = (instances?, relationships?);
    for order in 0..orders {
        let (id, bits) = (uuid(order, 0), draw(order, 1));
        let at = |hours: u64| {
            Time(START + (order * 3_000_000 + hours * 3_600_000_000) as i64)
                .to_string()
                .replace('T', " ")
                .replace('Z', ".000")
        };
        let (received, approved, shipped, delivered) = (at(0), at(1), at(9), at(24 + bits % 48));
        let (customer, city, product, quantity, amount) =
            (bits % 20_000, (bits >> 16) % 50, (bits >> 24) % 500, 1 + (bits >> 36) % 20, (bits >> 44) % 5000);
        writeln!(
            instances,
            "{order}\t{id}\t{received}\t{approved}\t\t{shipped}\t{delivered}\tPO-{order:09}\tCustomer {customer}\tCity {city}\tProduct {product}\t{quantity}\t{amount}.5\tW1\tT{order:012}\t{delivered}\r"
        )?;
        if order % 10 == 0 {
            writeln!(relationships, "{id}\tDocumentUrl\tOrder\thttps://files.example.com/{order}.pdf\t\r")?;
        }
    }
    Ok(instances.flush().and(relationships.flush())?)
}

pub(super) fn measure(figures: &mut Figures, orders: u64, folder: &Path) -> Result<()> {
    let subject = Subject::start(&folder.join("data"))?;
    let (client, rate) =
        (&subject.client, |rows: u64, args: &[&str]| anyhow::Ok(rows as f64 / seconds(|| subject.run(args, folder))?));
    deploy(client, include_str!("orders.toml"))?;
    write_exports(orders, folder)?;
    figures.add("Loading the exports", rate(orders, &["import", INSTANCES, RELATIONSHIPS])?, "orders/s");
    figures.add("Comparing with them", rate(orders, &["compare", INSTANCES])?, "orders/s");

    let (one, references) = (uuid(orders / 20 * 10, 0).to_uppercase(), orders.div_ceil(10));
    let reports = [
        ("one ID", format!("select count(*) from bam_Order_AllInstances where ActivityID = N'{one}'"), 1),
        ("the newest 50 of a city", "select count(*) from (select top 50 * from bam_Order_AllInstances where City <> 'city 7' order by Received desc) t".into(), 50),
        (
            "totals by city and month",
            "select sum(n) from (select count(*) n, avg(datediff(hh, Received, Delivered)) h from bam_Sales_ViewOrder_View group by City, year(Received), month(Received)) t where h > 0".into(),
            orders,
        ),
        (
            "one ID's references",
            format!("select count(*) from bam_Order_AllInstances i join bam_Order_AllRelationships r on i.ActivityID = r.ActivityID where i.ActivityID = '{one}'"),
            1,
        ),
    ];
    for (name, sql, expected) in reports {
        figures.time(&format!("Report: {name}"), |_| {
            let found = client.sql(&sql)?.rows.concat();
            ensure!(found == [Scalar::from(expected)], "the report of {name} is wrong: {found:?}");
            Ok(())
        })?;
    }
    let all_references = || {
        ensure!(
            client.sql("select * from bam_Order_AllRelationships")?.rows.len() as u64 == references,
            "references are lost"
        );
        Ok(())
    };
    figures.add("Reading all references", orders as f64 / seconds(all_references)?, "orders/s");

    let rows = orders.min(WORKBOOK_ROWS);
    figures.add(
        "A workbook of a search",
        rate(rows, &["search", "Order", "--limit", &rows.to_string(), "--output", "all.xlsx"])?,
        "rows/s",
    );
    let query = FeedQuery { activity: Some("Order".into()), search: Some(Search::default()), ..FeedQuery::default() };
    let url = client.create_feed(&NewFeed { name: "All".into(), query, expires_in: None })?.url;
    for ending in [".csv", ".parquet"] {
        let fetch = || {
            let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
            let bytes = std::io::copy(
                &mut agent.get(url.replace(".csv", ending)).call()?.into_body().into_reader(),
                &mut std::io::sink(),
            )?;
            ensure!(bytes > orders * 36, "a feed is cut short");
            Ok(())
        };
        figures.add(format!("A feed of all orders, as {ending}"), orders as f64 / seconds(fetch)?, "rows/s");
    }
    subject.note_peak(figures, "Peak memory");
    Ok(())
}

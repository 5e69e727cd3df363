//! Times the ways of reading orders: at rest, while more arrive, and from the archive.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use milepost_client::api::{Depth, Filter, FindQuery, InstanceQuery, MapQuery, Pivot, Pivoted, Scope, Search};
use milepost_client::{Client, Subject};

use super::figures::{Figures, QUERY_RUNS, seconds};
use super::workload;

const SALES: Subject<'_> = Subject { view: Some("Sales"), activity: "Order" };
const PIVOT_SQL: &str = "select City, date_trunc('month', Received), count(*), sum(Amount),
    avg(date_part('epoch', Delivered) - date_part('epoch', Received)) from Order group by 1, 2";
const FILTERS: &str = "City = 'City 7' and Warehouse = 'W1' and Amount > 2500";
const PLAIN_MEASURES: &[&str] = &["Orders", "Revenue", "MeanLead"];
/// Between two rounds of reads while events arrive.
const PAUSE: Duration = Duration::from_millis(250);

fn names(names: &[&str]) -> Vec<String> {
    names.iter().copied().map(String::from).collect()
}

/// Reads among the first `orders` orders, which are all complete.
pub(super) struct Reads<'a> {
    pub(super) client: &'a Client,
    pub(super) orders: u64,
}

impl Reads<'_> {
    /// A different one for each run.
    fn order(&self, run: u64) -> u64 {
        (self.orders / QUERY_RUNS * run + run / QUERY_RUNS * 7919 + 5) % self.orders
    }

    fn find(&self, run: u64, depth: Depth) -> Result<()> {
        let (order, key) = (self.order(run), workload::tracking_number(self.order(run)));
        let q = if depth == Depth::All { key[5..15].into() } else { key };
        let found = self.client.find(&FindQuery { q, depth: Some(depth), ..FindQuery::default() })?;
        ensure!(found.hits.iter().any(|hit| hit.standing.id == workload::id(order)), "order {order} was not found");
        Ok(())
    }

    fn show(&self, run: u64) -> Result<()> {
        let instance = self.client.instance("Order", &workload::id(self.order(run)), &InstanceQuery::default())?;
        ensure!(instance.story.events.len() as u64 == workload::EVENTS_PER_ORDER, "an order lacks events");
        Ok(())
    }

    /// City by month. No measures means all five of the view's.
    pub(super) fn pivot(&self, measures: &[&str]) -> Result<Pivoted> {
        self.pivot_by(["Place", "When.month"], measures)
    }

    fn pivot_by(&self, dimensions: [&str; 2], measures: &[&str]) -> Result<Pivoted> {
        let request = Pivot { dimensions: names(&dimensions), measures: names(measures), ..Pivot::default() };
        let pivot = self.client.pivot(SALES, &request)?;
        let counted: u64 = pivot.rows.iter().map(|row| row[2].json().parse::<u64>()).sum::<Result<_, _>>()?;
        ensure!(counted == pivot.instances && counted >= self.orders, "a pivot counts {counted} orders");
        Ok(pivot)
    }

    /// Holds what the server has kept up in the background to a plain scan.
    pub(super) fn check_pivot(&self) -> Result<()> {
        let sql = "select City, to_char(Received, '%Y-%m'), count(*), sum(Amount), max(Amount) from Order
            group by 1, 2 order by 1, 2";
        ensure!(
            self.pivot(&["Orders", "Revenue", "Largest"])?.rows == self.client.sql(sql)?.rows,
            "a pivot differs from SQL"
        );
        Ok(())
    }

    /// Declared dimensions and measures, in a slice that is new for each run.
    fn slice(&self, run: u64) -> Result<()> {
        let scope =
            Scope { slices: [("Place".into(), format!("City {run}").as_str().into())].into(), ..Scope::default() };
        let request = Pivot { dimensions: names(&["When.month", "Size"]), scope, ..Pivot::default() };
        Ok(self.client.pivot(SALES, &request).map(drop)?)
    }

    pub(super) fn at_rest(&self, figures: &mut Figures) -> Result<()> {
        let client = self.client;
        figures.time("One instance", |run| self.show(run))?;
        figures.time("Find a whole key", |run| self.find(run, Depth::Auto))?;
        figures.time("Find part of a key", |run| self.find(run, Depth::All))?;
        figures.time("SQL: city by month", |_| Ok(client.sql(PIVOT_SQL).map(drop)?))?;
        let newest = format!("select _id, Received, Amount from Order where {FILTERS} order by Received desc limit 50");
        figures.time("SQL: three filters, newest 50", |_| Ok(client.sql(&newest).map(drop)?))?;
        let search = Search {
            scope: Scope {
                filter: Some(Filter { sql: Some(FILTERS.into()), ..Filter::default() }),
                ..Scope::default()
            },
            sort: vec!["-Received".into()],
            limit: Some(50),
            ..Search::default()
        };
        figures.time_first_and_later("Search: the same, with all columns and the total", || {
            Ok(client.search(SALES, &search).map(drop)?)
        })?;
        let slowest = Search { sort: vec!["-LeadTime".into()], ..Search::default() };
        figures.time("Search: the 100 longest lead times", |_| Ok(client.search(SALES, &slowest).map(drop)?))?;
        figures.time_first_and_later("Pivot: city by month", || self.pivot(PLAIN_MEASURES).map(drop))?;
        figures.time_first_and_later("Pivot with a percentile", || self.pivot(&[]).map(drop))?;
        figures.time("Pivot of a slice that was not asked before", |run| self.slice(run))?;
        figures.time_first_and_later("Pivot by an item that is no dimension", || {
            self.pivot_by(["Warehouse", "When.month"], PLAIN_MEASURES).map(drop)
        })?;
        figures.time_first_and_later("Process map", || {
            let map = client.map(SALES, &MapQuery::default(), &Scope::default())?;
            ensure!(map.edges.iter().map(|edge| edge.count).eq([self.orders; 3]), "the map is wrong");
            Ok(())
        })
    }

    /// Reads in rounds for as long as `ingest` runs, and gives its result.
    pub(super) fn during(&self, figures: &mut Figures, ingest: impl FnOnce() -> Result<f64> + Send) -> Result<f64> {
        let mut times = [Vec::new(), Vec::new(), Vec::new()];
        let result = std::thread::scope(|scope| {
            let ingesting = scope.spawn(ingest);
            for run in QUERY_RUNS.. {
                // Each read comes after a pause, so none finds its work done by the one before.
                let reads: [&dyn Fn() -> Result<()>; 3] =
                    [&|| self.find(run, Depth::Auto), &|| self.pivot(PLAIN_MEASURES).map(drop), &|| {
                        self.pivot(&[]).map(drop)
                    }];
                for (read, times) in reads.into_iter().zip(&mut times) {
                    std::thread::sleep(PAUSE);
                    times.push(seconds(read)?);
                }
                if ingesting.is_finished() {
                    break;
                }
            }
            ingesting.join().map_err(|_| anyhow!("sending failed"))?
        })?;
        for (name, times) in
            ["Find a whole key", "Pivot: city by month", "Pivot with a percentile"].into_iter().zip(&mut times)
        {
            figures.add_quantile(format!("{name}, while ingesting"), times, 0.5);
            figures.add_quantile(format!("{name}, while ingesting, 95th percentile"), times, 0.95);
        }
        Ok(result)
    }

    pub(super) fn in_archive(&self, figures: &mut Figures) -> Result<()> {
        figures.time("One archived instance", |run| self.show(run))?;
        figures.time("Find a whole key in the archive", |run| self.find(run + QUERY_RUNS, Depth::Auto))
    }
}

//! `milepost map`.

use anyhow::Result;
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{Edge, MapQuery, Path, Step, Waiting};

use super::pivot::orphans_left_out;
use super::scope;
use crate::output::{Output, counted, length, number};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    scope: scope::Args,
    /// How many of the commonest paths to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    paths: usize,
    /// Give exact medians at any size
    #[arg(long)]
    exact: bool,
}

pub(crate) fn run(args: &Args, client: &Client, output: &Output) -> Result<()> {
    let query = MapQuery { paths: Some(args.paths), exact: Some(args.exact) };
    let map = client.map(args.scope.subject(), &query, &args.scope.scope()?)?;
    output.print(&map, |page| {
        page.line(format!("{} on {}.", counted(map.instances, "instance"), counted(map.path_count, "path")));
        let wait = |seconds: f64| length((seconds * 1000.0).round() / 1000.0);
        let step =
            |it: &Step| [it.name.clone(), number(it.count), number(it.instances), number(it.starts), number(it.ends)];
        page.table(["Milestone", ">Times", ">Instances", ">Start here", ">End here"], map.steps.iter().map(step));
        let edge = |it: &Edge| {
            let [median, mean, slow] = [it.median_seconds, it.mean_seconds, it.p95_seconds].map(wait);
            [it.from.clone(), it.to.clone(), number(it.count), median, mean, slow]
        };
        page.table(["From", "To", ">Times", ">Median wait", ">Mean", ">95% within"], map.edges.iter().map(edge));
        let path = |it: &Path| {
            let runs = it.steps.iter().dedup_with_count();
            let steps =
                runs.map(|(times, step)| if times > 1 { format!("{step} ×{times}") } else { step.clone() }).join(" → ");
            [number(it.count), number(it.active), if steps.is_empty() { "(no milestone)".into() } else { steps }]
        };
        page.table([">Instances", ">Active", "Path"], map.paths.iter().map(path));
        let place = |it: &Waiting| {
            let step = it.step.clone().unwrap_or("(no milestone)".into());
            [step, number(it.count), wait(it.mean_seconds), wait(it.longest_seconds)]
        };
        page.table(["Waiting after", ">Instances", ">Mean so far", ">Longest"], map.waiting.iter().map(place));
        let approximate =
            |error: f64| format!("Medians and 95% are approximate, within {:.1}% (see --exact).", error * 100.0);
        for note in map.relative_error.map(approximate).into_iter().chain(orphans_left_out(map.orphans)) {
            page.gap();
            page.line(note);
        }
    })
}

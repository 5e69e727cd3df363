//! `milepost compare`.

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::TableFormat;
use milepost_formats::biztalk::history::{Comparison, Difference, Found};
use milepost_model::time::Period;
use serde_json::json;

use super::Files;
use super::history::{self, in_sql};
use crate::output::{Output, Page, counted, number};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// How far two milestones may lie apart. Raise it if each side reads its own clock
    #[arg(long, value_name = "SPAN", default_value = "4 milliseconds")]
    tolerance: String,
    /// How many differences to list for each activity. All are counted
    #[arg(long, value_name = "N", default_value_t = 200)]
    limit: usize,
}

pub(crate) fn run(args: &Args, client: &Client, output: &Output) -> Result<()> {
    let (opened, tolerance) = (args.files.open()?, Period::parse(&args.tolerance).map_err(|error| anyhow!(error))?);
    let (mut results, mut passed_over) = (Vec::new(), Vec::new());
    for mut set in history::read(&args.files, &opened, &client.activities()?.activities)? {
        passed_over
            .extend(set.exports.extract_if(.., |export| !export.table.has_instances()).map(|export| export.name));
        if !set.exports.is_empty() {
            let items = set.options.items.iter().map(|item| format!(", {}", in_sql(item.name()))).join("");
            let ours = format!("select _id, _status, _last_at{items} from {}", in_sql(&set.options.activity));
            let comparison = Comparison::new(&set.exports, &set.options, tolerance.micros, args.limit)?;
            let mut found = comparison.against(client.export(&ours, TableFormat::RawCsv)?)?;
            found.differences.sort_by(|one, other| one.id.cmp(&other.id));
            results.push((set.options.activity.clone(), found));
        }
    }
    ensure!(!results.is_empty(), "only instances are compared; give an export of AllInstances or Active");
    let activities =
        Vec::from_iter(results.iter().map(|(activity, found)| json!({ "activity": activity, "found": found })));
    output.print(&json!({ "activities": activities, "not_compared": passed_over }), |page| {
        results.iter().for_each(|(activity, found)| summarise(page, activity, found));
        page.remarks([(!passed_over.is_empty())
            .then(|| format!("Only instances are compared, and not {}.", passed_over.join(", ")))]);
    })?;
    let unequal: u64 =
        results.iter().map(|(_, found)| found.different + found.only_in_bam + found.only_in_milepost).sum();
    ensure!(unequal == 0, "the two differ in {}", counted(unequal, "instance"));
    Ok(())
}

fn summarise(page: &mut Page, activity: &str, found: &Found) {
    let row = |Difference { id, what, bam, milepost, is_newer_here }: &Difference| {
        let [bam, milepost] = [bam, milepost].map(|side| side.clone().unwrap_or_else(|| "(none)".into()));
        [
            id.clone(),
            what.clone(),
            bam,
            milepost,
            if *is_newer_here { "changed here after the export" } else { "" }.into(),
        ]
    };
    let [equal, different, in_bam, here] =
        [found.equal, found.different, found.only_in_bam, found.only_in_milepost].map(number);
    page.gap();
    page.line(format!("{activity}: {equal} equal, {different} different, {in_bam} only in BAM, {here} only here."));
    page.table(["ID", "What", "BAM", "Milepost", ""], found.differences.iter().map(row));
}

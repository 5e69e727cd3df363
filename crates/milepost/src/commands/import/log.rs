//! Imports an event log, or a table with one row for each instance.

use anyhow::{Context, Result};
use milepost_client::Client;
use milepost_client::api::{Activity, Deploy, Deployed, File};
use milepost_formats::{Ending, Import, Options, Report};
use milepost_model::names::same_name;
use serde_json::json;

use super::spellings::{Opened, Spellings};
use super::{Loaded, activity_named, items_of, send};
use crate::commands::if_allowed;
use crate::output::{Output, Page, counted, number};
use crate::sender::fail_on_rejections;

#[derive(clap::Args)]
#[group(id = "log")]
pub(super) struct Args {
    /// Leave the cases unfinished
    #[arg(long, conflicts_with = "ends_at")]
    open: bool,
    /// Complete only the cases that reach this step. May be repeated
    #[arg(long, value_name = "STEP")]
    ends_at: Vec<String>,

    /// The column of the IDs
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    case: Option<String>,
    /// The column of a log's steps
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    step: Option<String>,
    /// The column of a log's times, or two as DATE+TIME
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    time: Option<String>,
    /// Each row is one instance, whatever its columns are called
    #[arg(long, conflicts_with_all = ["step", "time"], help_heading = "Columns")]
    table: bool,
    /// A table's date columns, where they look like numbers
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with_all = ["step", "time"], help_heading = "Columns")]
    milestones: Vec<String>,
    /// Keep this column as text. May be repeated
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    text: Vec<String>,
    /// The line of the column names
    #[arg(long, value_name = "N", help_heading = "Columns")]
    header_line: Option<u64>,
}

impl Args {
    pub(super) fn names_columns(&self) -> bool {
        self.case.is_some() || self.step.is_some() || self.table
    }

    fn options(self, activity: String, existing: Option<Activity>, spellings: &Spellings) -> Options {
        Options {
            existing: existing.iter().flat_map(items_of).collect(),
            zone: spellings.zone.clone().or_else(|| existing.as_ref()?.zone.clone()),
            activity: existing.map_or(activity, |activity| activity.name),
            ending: match self.open {
                true => Ending::None,
                false if self.ends_at.is_empty() => Ending::All,
                false => Ending::At(self.ends_at),
            },
            clock_change: spellings.clock_change(),
            dates: spellings.dates(),
            time_count: spellings.time_count(),
            decimal: spellings.decimal(),
            case: self.case,
            step: self.step,
            time: self.time,
            table: self.table,
            milestones: self.milestones,
            text: self.text,
            separator: spellings.separator,
            header_line: self.header_line,
        }
    }
}

pub(super) fn run(
    args: Args,
    activity: String,
    spellings: &Spellings,
    file: &Opened,
    dry_run: bool,
    client: &Client,
    output: &Output,
) -> Result<()> {
    let existing = activity_named(&client.activities()?.activities, &activity);
    let (options, Opened { name, input, bar, .. }) = (args.options(activity, existing, spellings), file);

    let load = || {
        let import =
            Import::prepare(input.clone(), &options).with_context(|| format!("nothing was loaded from {name}"))?;
        let files = vec![File { name: format!("import of {name}"), text: import.definitions() }];
        // A writer who is no designer loads into the activity as it is.
        let deployed = match if_allowed(client.deploy(&Deploy { files, dry_run }))? {
            Some(deployed) => deployed,
            None if client.activities()?.activities.iter().any(|it| same_name(&it.name, &options.activity)) => {
                Deployed::default()
            }
            None => anyhow::bail!("only a designer can define {}, and only its writers can load it", options.activity),
        };
        bar.set_message("Loading");
        bar.reset();
        let loaded = if dry_run {
            None
        } else {
            Some(send(client, |sender| import.convert(&mut |line, event| sender.push(line, event)))?)
        };
        anyhow::Ok((import.report, deployed, loaded))
    };
    let outcome = load();
    bar.finish_and_clear();
    let (report, deployed, loaded) = outcome?;
    output.print(&as_json(&report, &options, &deployed, loaded.as_ref()), |page| {
        summarise(page, &report, &options, &deployed, loaded.as_ref())
    })?;
    fail_on_rejections(&loaded.unwrap_or_default().receipt)
}

fn ending(options: &Options) -> String {
    match &options.ending {
        Ending::All => "Every case counts as begun and completed (see --open and --ends-at).".into(),
        Ending::None => "Every case counts as begun, and is left open.".into(),
        Ending::At(steps) => {
            format!("Every case counts as begun, and as completed if it reaches {}.", steps.join(" or "))
        }
    }
}

fn as_json(report: &Report, options: &Options, deployed: &Deployed, loaded: Option<&Loaded>) -> serde_json::Value {
    let columns = report
        .columns
        .iter()
        .map(|it| json!({ "column": it.column, "read_as": it.read_as, "item": it.item, "example": it.example.1 }));
    json!({
        "activity": options.activity,
        "dry_run": loaded.is_none(),
        "format": report.format,
        "shape": if report.is_table { "table" } else { "log" },
        "cases": report.cases,
        "events": report.rows,
        "new": loaded.map(|loaded| loaded.new),
        "unchanged": loaded.map(|loaded| loaded.unchanged),
        "corrected": loaded.map(|loaded| loaded.corrected),
        "rejected": loaded.map_or(&[][..], |loaded| &loaded.receipt.rejected),
        "ending": ending(options),
        "milestones": report.steps,
        "columns": columns.collect::<Vec<_>>(),
        "changes": deployed.changes,
        "notes": report.notes,
    })
}

fn summarise(page: &mut Page, report: &Report, options: &Options, deployed: &Deployed, loaded: Option<&Loaded>) {
    let (activity, size) =
        (&options.activity, format!("{} and {}", counted(report.cases, "case"), counted(report.rows, "event")));
    page.line(format!(
        "{}: {}.",
        if report.is_table { "A table, one row for each instance" } else { "An event log" },
        report.format
    ));
    let columns = report.columns.iter().map(|it| {
        let (written, read) = (it.example.0.chars().take(40).collect::<String>(), &it.example.1);
        let example = if it.example.0 == *read { written } else { format!("{written} → {read}") };
        let renamed = it.item.as_ref().filter(|item| **item != it.column).map(|item| format!(", as {item}"));
        [it.column.clone(), format!("{}{}", it.read_as, renamed.unwrap_or_default()), example]
    });
    page.table(["Column", "Read as", "First value"], columns);
    page.gap();
    page.line(format!("Milestones: {}", report.steps.join(", ")));
    let retyped = deployed.changes.iter().filter(|change| !change.starts_with("add "));
    report.notes.iter().chain(retyped).for_each(|note| page.line(format!("Note: {note}.")));
    page.line(ending(options));
    page.line(match loaded {
        None => format!("A dry run: {size} would be loaded into {activity}."),
        Some(loaded) if loaded.unchanged + loaded.corrected == 0 => format!("Loaded {size} into {activity}."),
        Some(Loaded { new, unchanged, corrected, .. }) => {
            let [new, unchanged, corrected] = [new, unchanged, corrected].map(|count| number(*count));
            format!("Loaded {size} into {activity}: {new} new, {unchanged} already there, {corrected} corrected.")
        }
    });
}

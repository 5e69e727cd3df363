//! `milepost import`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use milepost_client::Client;
use milepost_client::api::{self, Activity, Deploy, Deployed, File, Mode, Receipt};
use milepost_formats::{DateOrder, DecimalMark, Ending, Import, Input, Options, Report, TimeCount};
use milepost_model::definitions::{Item, Label};
use milepost_model::names::same_name;
use milepost_model::time::ClockChange;
use milepost_model::value::ItemType;
use serde_json::json;

use crate::output::{Output, Page, counted, number};
use crate::sender::{Stream, fail_on_rejections, send_all};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// XES or CSV, gzipped or not. `-` is standard input
    file: PathBuf,
    /// It is defined if it is new, and gets the items that it lacks
    #[arg(long, value_name = "NAME")]
    activity: String,
    /// Show what was understood, and load nothing
    #[arg(long)]
    dry_run: bool,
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

    /// For times with no offset, such as Europe/Berlin [default: the activity's zone, or else UTC]
    #[arg(long, allow_hyphen_values = true, help_heading = "Spellings")]
    zone: Option<String>,
    /// Which instant is meant by a time that a clock change repeats or skips
    #[arg(long, value_name = "WHICH", value_parser = ["earlier", "later"], help_heading = "Spellings")]
    clock_change: Option<String>,
    /// What 04/01/27 means. `serial` is a spreadsheet's count of days, and `unix` seconds or milliseconds since 1970
    #[arg(long, value_name = "ORDER", value_parser = ["day-first", "month-first", "year-first", "serial", "unix"], help_heading = "Spellings")]
    dates: Option<String>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"], help_heading = "Spellings")]
    decimal: Option<String>,
    /// One character, or `tab`
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = "Spellings")]
    separator: Option<u8>,
    /// The line of the column names
    #[arg(long, value_name = "N", help_heading = "Spellings")]
    header_line: Option<u64>,
    /// Such as windows-1252
    #[arg(long, help_heading = "Spellings")]
    encoding: Option<String>,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or tab"),
    }
}

impl Args {
    fn options(self, existing: Option<Activity>) -> Options {
        let items = existing.iter().flat_map(|activity| &activity.items);
        let as_defined = |item: &api::Item| {
            let label = Label { former_names: item.former_names.clone(), ..Label::new(&item.name) };
            Some(Item { label, ..Item::new(&item.name, ItemType::named(&item.kind)?) })
        };
        Options {
            existing: items.filter_map(as_defined).collect(),
            zone: self.zone.or_else(|| existing.as_ref()?.zone.clone()),
            activity: existing.map_or(self.activity, |activity| activity.name),
            ending: match self.open {
                true => Ending::None,
                false if self.ends_at.is_empty() => Ending::All,
                false => Ending::At(self.ends_at),
            },
            clock_change: self
                .clock_change
                .map(|word| if word == "earlier" { ClockChange::Earlier } else { ClockChange::Later }),
            dates: match self.dates.as_deref() {
                Some("day-first") => Some(DateOrder::DayFirst),
                Some("month-first") => Some(DateOrder::MonthFirst),
                Some("year-first") => Some(DateOrder::YearFirst),
                _ => None,
            },
            time_count: match self.dates.as_deref() {
                Some("serial") => Some(TimeCount::Serial),
                Some("unix") => Some(TimeCount::Unix),
                _ => None,
            },
            decimal: self.decimal.map(|word| if word == "point" { DecimalMark::Point } else { DecimalMark::Comma }),
            case: self.case,
            step: self.step,
            time: self.time,
            table: self.table,
            milestones: self.milestones,
            text: self.text,
            separator: self.separator,
            header_line: self.header_line,
        }
    }
}

/// What the server made of the rows.
#[derive(Default)]
struct Loaded {
    receipt: Receipt,
    new: u64,
    unchanged: u64,
    corrected: u64,
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let (name, dry_run) = (args.file.display().to_string(), args.dry_run);
    let existing = client.activities()?.activities.into_iter().find(|activity| {
        activity.former_names.iter().chain([&activity.name]).any(|name| same_name(name, &args.activity))
    });
    // A pipe can be read only once, and an import reads twice.
    let mut spool = None;
    if super::is_stdin(&args.file) || args.file.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
        std::io::copy(&mut super::open_text(&args.file, None)?, spool.insert(tempfile::NamedTempFile::new()?))?;
    }
    let path = spool.as_ref().map_or(&*args.file, |spool| spool.path());
    let bar = ProgressBar::new(path.metadata().with_context(|| format!("cannot read {name}"))?.len())
        .with_style(ProgressStyle::with_template("{msg:8} {wide_bar} {percent:>3}%  {eta} left")?)
        .with_finish(ProgressFinish::AndClear)
        .with_message("Checking");
    let (encoding, moving_bar) =
        (args.encoding.as_deref().map(milepost_formats::encoding_named).transpose()?, bar.clone());
    let input = Input::new(path, encoding, Arc::new(move |offset| moving_bar.set_position(offset)));
    let options = args.options(existing);

    let load = || {
        let import = Import::prepare(input, &options).with_context(|| format!("nothing was loaded from {name}"))?;
        let files = vec![File { name: format!("import of {name}"), text: import.definitions() }];
        // A writer who is no designer loads into the activity as it is.
        let deployed = match super::if_allowed(client.deploy(&Deploy { files, dry_run }))? {
            Some(deployed) => deployed,
            None if client.activities()?.activities.iter().any(|it| same_name(&it.name, &options.activity)) => {
                Deployed::default()
            }
            None => anyhow::bail!("only a designer can define {}, and only its writers can load it", options.activity),
        };
        bar.set_message("Loading");
        bar.reset();
        let loaded = if dry_run { None } else { Some(send(&import, client)?) };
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

fn send(import: &Import, client: &Client) -> Result<Loaded> {
    let counts = || {
        let source = client.status()?.sources.into_iter().find(|source| source.name == api::IMPORT_SOURCE);
        anyhow::Ok(source.map_or([0; 3], |source| [source.events, source.resends, source.corrections]))
    };
    let before = counts()?;
    let receipt = send_all(client, Stream::Events, Mode::Direct, |sender| {
        import.convert(&mut |line, event| sender.push(line, event))
    })
    .context("the import is incomplete; running it again adds only what is missing")?;
    let after = counts()?;
    let [new, unchanged, corrected] = std::array::from_fn(|index| after[index].saturating_sub(before[index]));
    Ok(Loaded { receipt, new, unchanged, corrected })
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

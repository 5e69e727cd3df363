//! `milepost import` and `milepost compare`.

pub(crate) mod compare;
mod history;
mod log;
mod spellings;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use milepost_client::Client;
use milepost_client::api::{self, Activity, Mode, Receipt};
use milepost_formats::biztalk::history::{Export, Table};
use milepost_model::definitions::{Item, Label};
use milepost_model::names::same_name;
use milepost_model::value::ItemType;

use self::spellings::{Opened, Spellings};
use crate::output::Output;
use crate::sender::{Sender, Stream, send_all};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// Show what was understood, and load nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    log: log::Args,
}

#[derive(clap::Args)]
struct Files {
    /// XES, CSV, or exports of BAM's tables, gzipped or not. `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A log defines it if it is new, and adds the items that it lacks. Files like bam_Order_Active.csv name it themselves
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    /// Which of BAM's tables a file with no header is, such as AllInstances, if its name does not say
    #[arg(long, value_name = "TABLE", value_parser = Table::named)]
    bam_table: Option<Table>,
    #[command(flatten)]
    spellings: Spellings,
}

impl Files {
    fn open(&self) -> Result<Vec<Opened>> {
        self.paths.iter().map(|path| self.spellings.open(path)).collect()
    }
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let Args { files, dry_run, log } = args;
    let opened = files.open()?;
    let is_log = |file: &&Opened| files.bam_table.is_none() && !Export::is_one(&file.name, &file.input);
    match (opened.iter().find(is_log).filter(|_| !log.names_columns()), opened.len()) {
        (None, _) if !log.names_columns() => history::run(&files, &opened, dry_run, client, output),
        (_, 1) => {
            let activity = files.activity.context("name the activity with --activity")?;
            log::run(log, activity, &files.spellings, &opened[0], dry_run, client, output)
        }
        (file, _) => bail!("{} is no export of BAM's; import logs one at a time", file.unwrap_or(&opened[0]).name),
    }
}

fn activity_named(activities: &[Activity], name: &str) -> Option<Activity> {
    activities.iter().find(|it| it.former_names.iter().chain([&it.name]).any(|own| same_name(own, name))).cloned()
}

fn items_of(activity: &Activity) -> Vec<Item> {
    let as_defined = |item: &api::Item| {
        let label = Label { former_names: item.former_names.clone(), ..Label::new(&item.name) };
        Some(Item { label, ..Item::new(&item.name, ItemType::named(&item.kind)?) })
    };
    activity.items.iter().filter_map(as_defined).collect()
}

/// What the server made of some events.
#[derive(Default)]
struct Loaded {
    receipt: Receipt,
    new: u64,
    unchanged: u64,
    corrected: u64,
}

fn send(client: &Client, produce: impl FnOnce(&mut Sender) -> Result<()>) -> Result<Loaded> {
    let counts = || {
        let source = client.status()?.sources.into_iter().find(|source| source.name == api::IMPORT_SOURCE);
        anyhow::Ok(source.map_or([0; 3], |source| [source.events, source.resends, source.corrections]))
    };
    let before = counts()?;
    let receipt = send_all(client, Stream::Events, Mode::Direct, produce)
        .context("the import is incomplete; running it again adds only what is missing")?;
    let after = counts()?;
    let [new, unchanged, corrected] = std::array::from_fn(|index| after[index].saturating_sub(before[index]));
    Ok(Loaded { receipt, new, unchanged, corrected })
}

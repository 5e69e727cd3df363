//! `milepost profiles`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{Backfill, Event, OutlineNode, Sample, Trial, TriedProfile};

use super::deploy::show_mistakes;
use super::messages::{Envelope, base64_of};
use crate::output::{Output, Page, counted, number};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show what the profiles make of a sample, and store nothing
    Try {
        /// The body. `-` is standard input
        #[arg(required_unless_present = "message")]
        file: Option<PathBuf>,
        /// A stored message, in place of a file
        #[arg(long, value_name = "ID", conflicts_with = "file")]
        message: Option<String>,
        /// As if this TOML file were deployed. May be repeated
        #[arg(long, value_name = "FILE")]
        with: Vec<PathBuf>,
        /// Only this one
        #[arg(long, value_name = "NAME")]
        profile: Option<String>,
        #[command(flatten)]
        envelope: Envelope,
    },
    /// List a sample's values, each with the path that a profile needs for it
    Paths {
        /// XML, JSON, X12 or EDIFACT. `-` is standard input
        file: PathBuf,
    },
    /// Run a profile over the stored messages. Repeating it changes nothing
    Backfill {
        profile: String,
        /// Only records at or after this time
        #[arg(long, value_name = "TIME")]
        from: Option<String>,
        /// Only records before this time
        #[arg(long, value_name = "TIME")]
        to: Option<String>,
        /// Count, and store nothing
        #[arg(long)]
        dry_run: bool,
    },
}

pub(crate) fn run(command: Command, client: &Client, output: &Output) -> Result<()> {
    match command {
        Command::Try { file, message, with, profile, envelope } => {
            let sample = file.map(|file| envelope.around(&file)).transpose()?;
            let trial = Trial { files: super::convert::read(&with, Some(client))?.files, profile, sample, message };
            let tried = show_mistakes(client.try_profiles(&trial), &trial.files, output)?;
            output.print(&tried, |page| {
                page.remarks([tried
                    .profiles
                    .is_empty()
                    .then(|| "There is no profile; give a file of them with --with.".into())]);
                tried.profiles.iter().sorted_by_key(|it| it.mismatch.is_some()).for_each(|it| print_tried(page, it));
            })?;
            ensure!(tried.profiles.iter().all(|profile| profile.errors.is_empty()), "some values would be rejected");
            Ok(())
        }
        Command::Paths { file } => {
            let outline = client.outline(&Sample { body_base64: Some(base64_of(&file)?), ..Sample::default() })?;
            output.print(&outline, |page| {
                let row = |node: &OutlineNode| Some([node.path.clone(), node.value.clone()?]);
                page.table([&outline.language, "Value"], outline.nodes.iter().filter_map(row));
                page.table(["Add to [namespaces]", "URI"], outline.namespaces.clone().into_iter().map(Into::into));
                page.remarks([outline.more.then(|| "… and more".into())]);
            })
        }
        Command::Backfill { profile, from, to, dry_run } => {
            let done = client.backfill(&profile, &Backfill { from, to, dry_run })?;
            output.print(&done, |page| {
                let (events, rejects) = (counted(done.events, "event"), counted(done.rejected, "reject"));
                let verb = if dry_run { "would give" } else { "gave" };
                page.line(format!(
                    "{} {verb} {events} and {rejects}, old ones included.",
                    counted(done.matched, "record")
                ));
                let skipped = |(count, what)| {
                    (count > 0).then(|| format!("Left out for lack of a stored {what}: {}.", number(count)))
                };
                page.remarks([(done.without_body, "body"), (done.without_property, "property")].map(skipped));
            })
        }
    }
}

fn print_tried(page: &mut Page, TriedProfile { name, mismatch, events, event_count, errors }: &TriedProfile) {
    if let Some(mismatch) = mismatch {
        return page.line(format!("{name} does not apply: {mismatch}."));
    }
    page.line(format!("{name} gives {}:", counted(*event_count, "event")));
    for Event { activity, id, begin, end, milestone, data, continues, related, .. } in events {
        let what = super::show::described(*begin, milestone, data, continues, related).chain(end.then(|| "end".into()));
        page.line(format!("  {activity} {id}: {}", what.collect::<Vec<_>>().join("; ")));
    }
    errors.iter().for_each(|error| page.line(format!("  Reject: {error}")));
}

//! `milepost saved`.

use anyhow::{Context, Result, bail};
use milepost_client::api::{Saved, Saving};
use milepost_client::{Client, Subject};
use milepost_model::names::{quote, same_name, suggest};

use super::export::Destination;
use super::{pivot, search};
use crate::output::{Format, Output, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run a saved search or layout
    Run {
        /// Its name or number
        name: String,
        #[command(flatten)]
        destination: Destination,
    },
    /// Delete a saved search or layout
    Delete {
        /// Its name or number
        name: String,
    },
}

fn named(client: &Client, name: &str) -> Result<Saved> {
    let all = client.saved()?.saved;
    let mut found = all.iter().filter(|it| same_name(&it.content.name, name) || it.number.to_string() == name);
    let unknown =
        || format!("nothing is saved as {}; {}", quote(name), suggest(name, all.iter().map(|it| &*it.content.name)));
    let first = found.next().with_context(unknown)?;
    if found.next().is_some() {
        bail!("several are saved as {}; give the number that `milepost saved` lists", quote(name));
    }
    Ok(first.clone())
}

pub(crate) fn run(args: &Args, client: &Client, format: Option<Format>) -> Result<()> {
    match &args.command {
        None => list(client, &Output::new(format)?),
        Some(Command::Run { name, destination }) => {
            let Saving { view, activity, search, pivot, .. } = named(client, name)?.content;
            let subject = Subject { view: view.as_deref(), activity: &activity };
            match pivot {
                Some(request) => pivot::answer(client, subject, request, destination, format),
                None => search::answer(client, subject, search.unwrap_or_default(), destination, format, |_| {
                    "--output or --format csv gives them all".into()
                }),
            }
        }
        Some(Command::Delete { name }) => {
            let (output, number) = (Output::new(format)?, named(client, name)?.number);
            client.delete_saved(number).map(|()| output.done("deleted", number))?
        }
    }
}

fn list(client: &Client, output: &Output) -> Result<()> {
    let list = client.saved()?;
    output.print(&list, |page| {
        let row = |Saved { number, saved_at, content, .. }: &Saved| {
            let (kind, view) = (if content.pivot.is_some() { "layout" } else { "search" }, content.view.clone());
            [
                number.to_string(),
                content.name.clone(),
                kind.into(),
                view.unwrap_or_default(),
                content.activity.clone(),
                saved_at.as_deref().map_or("deployed".into(), time),
            ]
        };
        page.table(["Number", "Name", "Kind", "View", "Activity", "Saved (UTC)"], list.saved.iter().map(row));
        if list.saved.is_empty() {
            page.line("Nothing is saved yet. Save a search or a pivot in the portal.");
        }
    })
}

//! `milepost feeds`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{Feed, FeedQuery, NewFeed};

use crate::output::{Output, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a feed's address void at once
    Revoke { number: u64 },
}

pub(super) fn create(client: &Client, request: &NewFeed, output: &Output) -> Result<()> {
    let created = client.create_feed(request)?;
    let number = created.about.number;
    eprintln!(
        "Whoever has this address reads the result with your rights, until `milepost feeds revoke {number}`. It is not shown again."
    );
    output.print(&created, |page| page.line(&created.url))
}

fn subject(query: &FeedQuery) -> String {
    let names = Vec::from_iter(query.view.iter().chain(&query.activity).map(String::as_str)).join(".");
    match query {
        FeedQuery { sql: Some(_), .. } => "SQL".into(),
        FeedQuery { pivot: Some(_), .. } => format!("a pivot of {names}"),
        _ => format!("a search of {names}"),
    }
}

pub(crate) fn run(args: &Args, client: &Client, output: &Output) -> Result<()> {
    if let Some(Command::Revoke { number }) = args.command {
        return client.revoke_feed(number).map(|()| output.done("revoked", number))?;
    }
    let list = client.feeds()?;
    let row = |it: &Feed| {
        let end = if it.works { it.expires_at.as_deref().map_or("never".into(), time) } else { "has ended".into() };
        [it.number.to_string(), it.name.clone(), subject(&it.query), it.maker.clone(), end]
    };
    output.print(&list, |page| {
        page.table(["Feed", "Name", "Serves", "Maker", "Expires (UTC)"], list.feeds.iter().map(row));
        page.remarks([list
            .feeds
            .is_empty()
            .then(|| "There are no feeds. Add --feed NAME to search, pivot or sql.".into())]);
    })
}

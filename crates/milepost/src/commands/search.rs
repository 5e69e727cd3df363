//! `milepost search`.

use anyhow::Result;
use milepost_client::api::{FeedQuery, Search};
use milepost_client::{Client, Subject};

use super::export::Destination;
use super::scope::{self, members, names};
use crate::output::{Format, Output, counted, rounded};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    scope: scope::Args,
    /// The instances of a pivot's cell: give each of its members, or none for the grand total
    #[arg(long, value_name = "LEVEL=MEMBER", num_args = 0..=1)]
    cell: Option<Vec<String>>,
    /// [default: all]
    #[arg(long, value_name = "NAMES")]
    columns: Vec<String>,
    /// Columns, each with - in front for descending [default: -_first_at]
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    sort: Vec<String>,
    /// [default: 100, or every match in a file]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Go on where a page ended
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// Skip this many matches
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
    #[command(flatten)]
    destination: Destination,
}

pub(crate) fn run(args: &Args, client: &Client, format: Option<Format>) -> Result<()> {
    let request = Search {
        columns: names(&args.columns),
        scope: args.scope.scope()?,
        cell: args.cell.as_deref().map(members),
        sort: names(&args.sort),
        limit: args.limit,
        after: args.after.clone(),
        offset: args.offset,
        ..Search::default()
    };
    answer(client, args.scope.subject(), request, &args.destination, format, |next| {
        format!("go on with --after {next}")
    })
}

pub(super) fn answer(
    client: &Client,
    subject: Subject<'_>,
    request: Search,
    destination: &Destination,
    format: Option<Format>,
    how_to_go_on: fn(&str) -> String,
) -> Result<()> {
    if let Some(made) =
        destination.make_feed(client, FeedQuery { search: Some(request.clone()), ..subject.feed_query() }, format)
    {
        return made;
    }
    if let Some(format) = destination.format(format)? {
        return destination.write(format, |format| client.export_search(subject, &Search { format, ..request }));
    }
    let matches = client.search(subject, &request)?;
    Output::new(None)?.print(&matches, |page| {
        if !matches.rows.is_empty() {
            page.result(&matches.columns, &matches.rows, rounded);
            page.gap();
        }
        if let Some(total) = matches.total {
            page.line(format!("{} in all.", counted(total, "instance")));
        }
        if let Some(next) = &matches.next {
            page.line(format!("… {}", how_to_go_on(next)));
        }
    })
}

//! `milepost find`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{Depth, FindQuery, Hit, RejectsQuery};
use milepost_model::names::quote;

use crate::output::{Output, counted, status_of, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An ID, a token, a key or a value, whole or in part. Case is ignored
    text: String,
    /// Only this activity
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    /// `keys` finds only whole IDs, tokens and keys. `auto` is `all`, unless one of those matches among over 500,000 instances
    #[arg(long, default_value_t, value_parser = super::word::<Depth>(Depth::WORDS))]
    depth: Depth,
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let query = FindQuery { q: args.text, activity: args.activity, depth: Some(args.depth), limit: Some(args.limit) };
    let found = client.find(&query)?;
    let in_rejects = RejectsQuery { q: Some(query.q.trim().into()), limit: Some(1), ..RejectsQuery::default() };
    let was_rejected = found.hits.is_empty()
        && !output.is_json()
        && super::if_allowed(client.rejects(&in_rejects))?.is_some_and(|page| !page.rejects.is_empty());
    output.print(&found, |page| {
        let row = |Hit { standing, matched, value, .. }: &Hit| {
            let matched = if *value == standing.id { matched.clone() } else { format!("{matched} {}", quote(value)) };
            let milestone = standing.last_milestone.clone().unwrap_or_default();
            [
                standing.activity.clone(),
                standing.id.clone(),
                status_of(standing),
                milestone,
                time(&standing.last_at),
                matched,
            ]
        };
        page.table(
            ["Activity", "ID", "Status", "Last milestone", "Last event (UTC)", "Matched"],
            found.hits.iter().map(row),
        );
        let remarks = [
            found.hits.is_empty().then(|| format!("Nothing matches {}.", quote(&query.q))),
            was_rejected.then(|| {
                format!("A rejected event mentions it: see `milepost rejects --containing {}`.", quote(&query.q))
            }),
            found.more.then(|| "There are more; raise --limit, or give more of the text.".into()),
            found
                .not_searched
                .as_ref()
                .map(|_| "Only whole IDs, tokens and keys were searched; --depth all searches everything.".into()),
            (found.backlog > 0).then(|| format!("{} not visible yet.", counted(found.backlog, "accepted event"))),
        ];
        page.remarks(remarks);
    })
}

//! `milepost audit`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{Action, AuditEntry, AuditQuery};

use crate::commands::word;
use crate::output::{Output, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, value_parser = word::<Action>(Action::WORDS))]
    action: Option<Action>,
    /// A part of who did it or of what was done, or an erased ID
    #[arg(long, value_name = "TEXT")]
    containing: Option<String>,
    /// Go on from an earlier page
    #[arg(long, value_name = "NUMBER")]
    before: Option<u64>,
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

pub(crate) fn run(Args { action, containing, before, limit }: Args, client: &Client, output: &Output) -> Result<()> {
    let audit = client.audit(&AuditQuery { action, q: containing, before, limit: Some(limit) })?;
    let row = |it: &AuditEntry| {
        [time(&it.at), it.who.clone(), it.address.clone(), it.action.to_string(), it.outcome.clone(), it.what.clone()]
    };
    output.print(&audit, |page| {
        page.table(["At (UTC)", "Who", "From", "Action", "Outcome", "What"], audit.entries.iter().map(row));
        let more = audit.next.map(|next| format!("Go on with --before {next}"));
        page.remarks([audit.entries.is_empty().then(|| "No entry matches.".into()), more]);
    })
}

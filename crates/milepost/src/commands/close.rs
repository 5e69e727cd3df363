//! `milepost close`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::Close;

use crate::output::{Output, counted};

#[derive(clap::Args)]
pub(crate) struct Args {
    activity: String,
    /// IDs or tokens of the instances
    #[arg(required_unless_present = "idle_for", value_name = "ID")]
    ids: Vec<String>,
    /// Every active instance whose last event is at least this old, such as "30 days"
    #[arg(long, value_name = "SPAN")]
    idle_for: Option<String>,
    /// Let --idle-for close orphans too
    #[arg(long)]
    orphans: bool,
    /// Recorded with each closing event
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Show what would be closed, and close nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let Args { activity, ids, idle_for, orphans, reason, dry_run } = args;
    let closed = client.close(&activity, &Close { ids, idle_for, orphans, reason, dry_run })?;
    output.print(&closed, |page| {
        let verb = if dry_run { "A dry run: would close" } else { "Closed" };
        let why = if closed.closed == 0 { " None of those is unfinished." } else { "" };
        page.line(format!("{verb} {}.{why}", counted(closed.closed, "instance")));
        if !closed.ids.is_empty() {
            page.line(format!(
                "{}{}",
                closed.ids.join(", "),
                if closed.closed > closed.ids.len() as u64 { ", …" } else { "" }
            ));
        }
    })
}

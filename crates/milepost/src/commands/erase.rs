//! `milepost erase`.

use anyhow::Result;
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::Erase;

use crate::output::{Output, counted};

#[derive(clap::Args)]
pub(crate) struct Args {
    activity: String,
    /// Its ID, or any of its tokens
    id: String,
    /// For a reused ID, the run that was under way at this time
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Show what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(Args { activity, id, at, dry_run }: Args, client: &Client, output: &Output) -> Result<()> {
    let erased = client.erase(&activity, &Erase { id, at, dry_run })?;
    output.print(&erased, |page| {
        page.line(format!(
            "{} {} and {}, sent under {}{}.",
            if dry_run { "A dry run: would erase" } else { "Erased" },
            counted(erased.events, "event"),
            counted(erased.rejects, "reject"),
            erased.ids.iter().take(20).join(", "),
            if erased.ids.len() > 20 { ", …" } else { "" }
        ));
        if erased.service_instances > 0 {
            page.line(format!(
                "With them: {}, and their bodies.",
                counted(erased.service_instances, "service instance")
            ));
        }
        if !erased.shared_service_instances.is_empty() {
            page.line(format!(
                "Kept, because they handled other messages too: {}. `milepost erase ServiceInstance ID` erases one.",
                erased.shared_service_instances.join(", ")
            ));
        }
        if erased.other_rejects > 0 {
            page.line(format!(
                "Kept: {} with one of these IDs that may belong elsewhere; see `milepost rejects --containing ID`.",
                counted(erased.other_rejects, "reject")
            ));
        }
    })
}

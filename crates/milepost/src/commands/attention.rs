//! `milepost attention`.

use anyhow::Result;
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{AttentionQuery, Standing, Trouble};

use crate::output::{Output, since, status_of};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(default_value_t, value_parser = super::word::<Trouble>(Trouble::WORDS))]
    kind: Trouble,
    /// Only this activity
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    /// Only those whose last event is at least this old, such as "2 days"
    #[arg(long, value_name = "SPAN")]
    idle_for: Option<String>,
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let Args { kind, activity, idle_for, offset, limit } = args;
    let list = client.attention(&AttentionQuery {
        kind: Some(kind),
        activity,
        idle_for,
        offset: Some(offset),
        limit: Some(limit),
    })?;
    output.print(&list, |page| {
        let row = |it: &Standing| {
            let lacks = (!it.lacks.is_empty()).then(|| format!("lacks {}", it.lacks.join("; ")));
            let trouble = lacks.iter().chain(it.conflicts.iter().map(|conflict| &conflict.message)).join("; ");
            [
                it.activity.clone(),
                it.id.clone(),
                status_of(it),
                it.last_milestone.clone().unwrap_or_default(),
                since(&it.last_at),
                trouble,
            ]
        };
        page.table(["Activity", "ID", "Status", "Last milestone", ">Idle for", "Why"], list.instances.iter().map(row));
        match list.next_offset {
            Some(next) => page.line(format!("… go on with --offset {next}")),
            None if list.instances.is_empty() => page.line("There are none."),
            None => {}
        }
    })
}

//! `milepost status`.

use anyhow::{Result, ensure};
use milepost_client::Client;
use milepost_client::api::{ActivityStatus, Source};

use crate::output::{Output, counted, number, since, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// First stop expecting events from this source, until it sends again
    #[arg(long, value_name = "SOURCE")]
    retire: Vec<String>,
}

pub(crate) fn run(args: &Args, client: &Client, output: &Output) -> Result<()> {
    args.retire.iter().try_for_each(|source| client.retire(source))?;
    let status = client.status()?;
    output.print(&status, |page| {
        page.line(format!("Milepost {}, definitions version {}", status.version, status.definitions_version));
        page.line(format!(
            "Backlog: {}. Rejected: {}.",
            counted(status.backlog, "event"),
            counted(status.rejected, "event")
        ));
        let upkeep = &status.upkeep;
        let last = upkeep
            .last_at
            .as_ref()
            .map(|at| format!("At {} UTC it {}. ", time(at), super::maintain::summary(upkeep.last)));
        let next = if upkeep.running {
            "It is running now".into()
        } else {
            format!("It runs next at {} UTC", time(&upkeep.next_at))
        };
        page.line(format!("Upkeep: {}{next}.", last.unwrap_or_default()));
        let parts = status.storage.parts().map(|(part, bytes)| format!("{part} {}", indicatif::DecimalBytes(bytes)));
        page.line(format!("On disk: {}.", parts.join(", ")));
        let activity = |ActivityStatus { name, counts, reworking, .. }: &ActivityStatus| {
            let name = if *reworking { format!("{name} (being reworked)") } else { name.clone() };
            let [active, completed, archived, orphans, conflicts, events] =
                [counts.active, counts.completed, counts.archived, counts.orphans, counts.conflicts, counts.events]
                    .map(number);
            [name, active, completed, archived, orphans, conflicts, events]
        };
        page.table(
            ["Activity", ">Active", ">Completed", ">Of which archived", ">Orphans", ">Conflicts", ">Events"],
            status.activities.iter().map(activity),
        );
        let archived = status.activities.iter().filter(|activity| activity.archive_bytes > 0);
        let archive = |it: &ActivityStatus| {
            [it.name.clone(), indicatif::DecimalBytes(it.archive_bytes).to_string(), it.archive_folder.clone()]
        };
        page.table(["Archive of", ">Size", "Folder"], archived.map(archive));
        let source = |it: &Source| {
            [
                it.name.clone() + if it.retired { " (retired)" } else { "" },
                number(it.events),
                number(it.resends),
                time(&it.last_event_at),
                since(&it.last_received_at) + if it.silent { " (unusual)" } else { "" },
            ]
        };
        page.table(
            ["Source", ">Events", ">Resends", "Last event (UTC)", ">Silent for"],
            status.sources.iter().map(source),
        );
    })?;
    ensure!(status.faults.is_empty(), "{}", status.faults.join("; "));
    Ok(())
}

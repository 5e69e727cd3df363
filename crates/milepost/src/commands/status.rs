//! `milepost status`.

use anyhow::{Result, ensure};
use milepost_client::Client;
use milepost_client::api::{ActivityStatus, Source};

use crate::output::{Output, counted, number, since, time};

pub(crate) fn run(client: &Client, output: &Output) -> Result<()> {
    let status = client.status()?;
    output.print(&status, |page| {
        page.line(format!("Milepost {}, definitions version {}", status.version, status.definitions_version));
        page.line(format!(
            "Backlog: {}. Rejected: {}.",
            counted(status.backlog, "event"),
            counted(status.rejected, "event")
        ));
        let activity = |ActivityStatus { name, counts, reworking }: &ActivityStatus| {
            let name = if *reworking { format!("{name} (being reworked)") } else { name.clone() };
            let [active, completed, orphans, conflicts, events] =
                [counts.active, counts.completed, counts.orphans, counts.conflicts, counts.events].map(number);
            [name, active, completed, orphans, conflicts, events]
        };
        page.table(
            ["Activity", ">Active", ">Completed", ">Orphans", ">Conflicts", ">Events"],
            status.activities.iter().map(activity),
        );
        let source = |it: &Source| {
            [
                it.name.clone(),
                number(it.events),
                number(it.resends),
                time(&it.last_event_at),
                since(&it.last_received_at),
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

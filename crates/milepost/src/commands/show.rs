//! `milepost show`.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{
    IMPORT_SOURCE, Instance, InstanceMessage, InstanceMessages, InstanceName, InstanceQuery, InstanceStatus,
    MessagesQuery, NotesQuery, OverdueQuery, RecordedEvent, Reference, Scalar,
};
use milepost_model::tracking::is_flow_reference;

use crate::output::{Output, Page, between, number, since, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    activity: String,
    /// Its ID, or any of its tokens
    id: String,
    /// For a reused ID, the run that was under way at this time [default: the latest]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Only what this view shows
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
    /// How many events to skip
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// How many events to show
    #[arg(long, value_name = "N", default_value_t = 1000)]
    limit: usize,
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let query = InstanceQuery {
        at: args.at,
        view: args.view,
        offset: Some(args.offset),
        limit: Some(args.limit),
        ..InstanceQuery::default()
    };
    let instance = client.instance(&args.activity, &args.id, &query)?;
    let has_messages = !output.is_json() && instance.story.references.iter().any(is_to_flow);
    let tracked = MessagesQuery { at: query.at.clone(), ..MessagesQuery::default() };
    let messages = has_messages
        .then(|| super::if_allowed(client.messages_of(&args.activity, &args.id, &tracked)))
        .transpose()?
        .flatten();
    let late = OverdueQuery {
        activity: Some(args.activity.clone()),
        id: Some(args.id.clone()),
        at: query.at.clone(),
        limit: None,
    };
    let overdue = (!output.is_json()).then(|| client.overdue(&late)).transpose()?;
    let own = NotesQuery { activity: Some(args.activity), id: Some(args.id), at: query.at, ..NotesQuery::default() };
    let notes = (!output.is_json()).then(|| client.notes(&own)).transpose()?;
    output.print(&instance, |page| {
        headline(page, &instance);
        for missed in overdue.iter().flat_map(|list| &list.deadlines) {
            let due = missed.instances.iter().map(|it| time(&it.due_at)).join(", ");
            page.line(format!("It is overdue: {} was due at {due} UTC (alert {}).", missed.rule.to, missed.alert));
        }
        details(page, &instance);
        messages.iter().for_each(|messages| message_table(page, messages));
        notes.iter().for_each(|notes| super::notes::table(page, notes));
    })
}

fn headline(page: &mut Page, Instance { standing, story }: &Instance) {
    let status =
        if standing.status == InstanceStatus::Orphan { "an orphan".into() } else { standing.status.to_string() };
    let reached = standing.last_milestone.as_ref().and_then(|name| {
        let at = story.data.get(name)?.text();
        Some(
            format!(" Its last milestone is {name}, at {} UTC ({} ago).", time(&at), since(&at))
                .replace(" (0 s ago)", ""),
        )
    });
    let status = if standing.archived { format!("{status}, and archived") } else { status };
    page.line(format!("{} {} is {status}.{}", standing.activity, standing.id, reached.unwrap_or_default()));
    standing.error.iter().for_each(|error| page.line(format!("It has failed: {error}")));
    if !standing.lacks.is_empty() {
        page.line(format!("It lacks {}.", standing.lacks.join("; ")));
    }
    if !story.tokens.is_empty() {
        let more = if story.tokens.len() > 20 { ", …" } else { "" };
        page.line(format!("Also known as {}{more}.", story.tokens.iter().take(20).join(", ")));
    }
    for conflict in &standing.conflicts {
        page.line(format!("Conflict: {}. Remedy: {}.", conflict.message, conflict.remedy));
    }
    for other in &story.other_runs {
        page.line(format!("The ID was also used by {} ({}); see it with --at {}", other.id, other.status, other.at));
    }
}

fn details(page: &mut Page, Instance { standing, story }: &Instance) {
    let mut previous: Option<String> = None;
    let milestones = story.milestones.iter().filter_map(|name| {
        let at = story.data.get(name)?.to_string();
        let wait = previous.replace(at.clone()).map(|previous| between(&previous, &at));
        Some([name.clone(), time(&at), wait.unwrap_or_default()])
    });
    page.table(["Milestone", "At (UTC)", ">After"], milestones);
    let values = story.data.iter().filter(|(name, _)| !story.milestones.contains(name));
    page.table(["Item", "Value"], values.map(|(name, value)| [name.clone(), value.to_string()]));

    let row = |event: &RecordedEvent, prefix: String| {
        [time(&event.at), event.source.clone().unwrap_or_default(), event.id.clone(), prefix + &what_happened(event)]
    };
    let rows = story.events.iter().flat_map(|event| {
        let corrections =
            event.corrections.iter().map(|later| row(later, format!("corrected on {}: ", time(&later.received_at))));
        [row(event, String::new())].into_iter().chain(corrections)
    });
    page.table(["Event at (UTC)", "Source", "Sent as", "What"], rows);
    if let Some(next) = story.next_offset {
        page.line(format!("… of {} events; go on with --offset {next}", number(standing.event_count)));
    }
    let related = story.related.iter().map(|other| {
        [
            other.activity.clone(),
            other.id.clone(),
            other.status.map_or("no events yet".into(), |status| status.to_string()),
        ]
    });
    page.table(["Related", "ID", "Status"], related);
    if story.more_related {
        page.line("… and more");
    }
    let references = story
        .references
        .iter()
        .filter(|to| !is_to_flow(to))
        .map(|to| [to.kind.clone(), to.name.clone(), to.value.clone()]);
    page.table(["Reference", "Name", "Value"], references);
}

fn what_happened(event: &RecordedEvent) -> String {
    // An import marks every row as the last, since a later export may add to any case.
    let ends = event.end && event.source.as_deref() != Some(IMPORT_SOURCE);
    let references = event.references.iter().map(|to| format!("{} ({}: {})", to.kind, to.name, to.value));
    let parts = described(event.begin, &event.milestone, &event.data, &event.continues, &event.related);
    parts.chain(references).chain(ends.then(|| "end".into())).join("; ")
}

pub(super) fn described(
    begin: bool,
    milestone: &Option<String>,
    data: &IndexMap<String, Scalar>,
    tokens: &[String],
    related: &[InstanceName],
) -> impl Iterator<Item = String> {
    let parts = [
        begin.then(|| "begin".into()),
        milestone.clone(),
        Some(data.iter().map(|(name, value)| format!("{name} = {value}")).join(", ")),
        Some(tokens.iter().map(|token| format!("continues as {token}")).join(", ")),
        Some(related.iter().map(|other| format!("related to {} {}", other.activity, other.id)).join(", ")),
    ];
    parts.into_iter().flatten().filter(|part| !part.is_empty())
}

fn is_to_flow(reference: &Reference) -> bool {
    is_flow_reference(&reference.kind)
}

fn message_table(page: &mut Page, InstanceMessages { messages, total, next_offset }: &InstanceMessages) {
    let row = |InstanceMessage { id, at, record, failures, .. }: &InstanceMessage| {
        let service = record.as_ref().map_or("(not tracked)".into(), |record| record.service.clone());
        [id.clone(), time(at), service, failures.iter().map(|it| format!("{}: {}", it.service, it.error)).join("\n")]
    };
    page.table(["Message", "At (UTC)", "Service", "Failed in its flow"], messages.iter().map(row));
    next_offset.iter().for_each(|_| page.line(format!("… of {}", number(*total))));
}

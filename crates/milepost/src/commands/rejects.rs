//! `milepost rejects`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use milepost_client::Client;
use milepost_client::api::{Correction, Discard, Receipt, Reject, RejectsQuery, Replay};
use milepost_model::limits;

use crate::output::{Output, counted, number, printable, time};

const SHOWN_CHARS: usize = 2000;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only those whose text or error contains this
    #[arg(long, global = true, value_name = "TEXT")]
    containing: Option<String>,
    /// List those after this number
    #[arg(long, value_name = "REJECT")]
    after: Option<u64>,
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Try rejected events again, as they are or corrected
    Replay {
        #[command(flatten)]
        choice: Choice,
        /// Change this text in each. May be repeated
        #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true)]
        replace: Vec<String>,
        /// Take the corrected event of one reject from a file. `-` is standard input
        #[arg(long, value_name = "FILE", conflicts_with_all = ["all", "replace"])]
        with: Option<PathBuf>,
    },
    /// Delete rejected events for good
    Discard(Choice),
}

#[derive(clap::Args)]
struct Choice {
    #[arg(required_unless_present = "all", conflicts_with = "all", value_name = "REJECT")]
    ids: Vec<u64>,
    /// Every reject, or every one that --containing finds
    #[arg(long)]
    all: bool,
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    match &args.action {
        None => list(&RejectsQuery { q: args.containing, after: args.after, limit: Some(args.limit) }, client, output),
        Some(Action::Discard(choice)) => {
            let mut discarded = 0;
            for_each_page(choice, args.containing, client, |page| {
                discarded += client.discard(&Discard { ids: page.iter().map(|reject| reject.id).collect() })?.discarded;
                Ok(())
            })?;
            output.print(&milepost_client::api::Discarded { discarded }, |page| {
                page.line(format!("Discarded {}.", counted(discarded, "reject")))
            })
        }
        Some(Action::Replay { choice, replace, with }) => {
            if with.is_some() && choice.ids.len() != 1 {
                bail!("--with corrects one reject; name exactly one");
            }
            let (given, mut total) = (with.as_deref().map(super::read_text).transpose()?, Receipt::default());
            for_each_page(choice, args.containing, client, |page| {
                let correct = |Reject { id, text, .. }| {
                    let (pairs, _) = replace.as_chunks();
                    let replaced = pairs.iter().fold(String::clone(&text), |text, [old, new]| text.replace(old, new));
                    Correction { id, text: given.clone().or((replaced != text).then_some(replaced)) }
                };
                let receipt = client.replay(&Replay { rejects: page.into_iter().map(correct).collect() })?;
                total.accepted += receipt.accepted;
                total.rejected.extend(receipt.rejected);
                Ok(())
            })?;
            report_replay(&total, output)
        }
    }
}

fn report_replay(total: &Receipt, output: &Output) -> Result<()> {
    output.print(total, |page| page.line(format!("{} accepted.", counted(total.accepted, "event"))))?;
    for rejection in total.rejected.iter().take(10) {
        eprintln!("reject {}: {}", rejection.reject, printable(&rejection.error));
    }
    match total.rejected.len() as u64 {
        0 => Ok(()),
        count => bail!("{} rejected again, and still kept", counted(count, "event")),
    }
}

fn for_each_page(
    choice: &Choice,
    q: Option<String>,
    client: &Client,
    mut take: impl FnMut(Vec<Reject>) -> Result<()>,
) -> Result<()> {
    if !choice.all {
        let fetch = |id: &u64| match client
            .rejects(&RejectsQuery { q: None, after: id.checked_sub(1), limit: Some(1) })?
            .rejects
            .pop()
        {
            Some(reject) if reject.id == *id => Ok(reject),
            _ => bail!("there is no reject {id}; `milepost rejects` lists them"),
        };
        return take(choice.ids.iter().map(fetch).collect::<Result<_>>()?);
    }
    let mut query = RejectsQuery { q, after: None, limit: Some(limits::PAGE) };
    loop {
        let page = client.rejects(&query)?;
        take(page.rejects)?;
        let Some(next) = page.next else { return Ok(()) };
        query.after = Some(next);
    }
}

fn list(query: &RejectsQuery, client: &Client, output: &Output) -> Result<()> {
    let list = client.rejects(query)?;
    output.print(&list, |page| {
        for reject in &list.rejects {
            page.gap();
            page.line(format!("Reject {}, received {} UTC", reject.id, time(&reject.received_at)));
            page.line(format!("  {}", reject.error));
            if reject.is_message && reject.text.is_empty() {
                page.line("  Its text holds a body, which you may not read.");
            }
            let shown: String = reject.text.chars().take(SHOWN_CHARS).collect();
            shown.lines().for_each(|line| page.line(format!("  {line}")));
            if shown.len() < reject.text.len() {
                page.line("  … (--format json gives the whole text)");
            }
        }
        page.gap();
        let more = list.next.map(|next| format!(" Go on with --after {next}.")).unwrap_or_default();
        page.line(format!(
            "{} shown, of {} kept.{more}",
            number(list.rejects.len() as u64),
            counted(list.total, "reject")
        ));
    })
}

//! `milepost notices`.

use anyhow::Result;
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{Delivery, Notice, NoticeState, NoticesQuery};

use crate::output::{Output, Page, number, time};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only those that are not acknowledged
    #[arg(long)]
    open: bool,
    /// Only this alert's, by its name or number
    #[arg(long, value_name = "NAME")]
    alert: Option<String>,
    /// Go on from an earlier page
    #[arg(long, value_name = "NUMBER")]
    before: Option<u64>,
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show a notice, with its instances and every delivery
    Show { number: u64 },
    /// Say that someone has seen to it
    Acknowledge { number: u64 },
    /// Try again now to deliver what has not arrived
    Retry { number: u64 },
}

fn state(notice: &Notice) -> String {
    match (&notice.acknowledged_by, notice.state) {
        (_, NoticeState::Resolved) => "resolved".into(),
        (Some(user), _) => format!("acknowledged by {user}"),
        (None, _) => "open".into(),
    }
}

fn recipient(delivery: &Delivery) -> String {
    delivery.subscriber.as_ref().map_or(delivery.channel.clone(), |user| format!("{user} by {}", delivery.channel))
}

fn whole(page: &mut Page, notice: &Notice) {
    page.line(format!(
        "{}, at {} UTC, {} priority: {}",
        notice.alert,
        time(&notice.at),
        notice.priority,
        state(notice)
    ));
    page.remarks([Some(notice.text.clone()), Some(notice.message.clone()).filter(|message| !message.is_empty())]);
    page.table(
        ["Activity", "ID", "Begun (UTC)"],
        notice.instances.iter().map(|it| [it.activity.clone(), it.id.clone(), time(&it.at)]),
    );
    let row = |it: &Delivery| {
        let mut history =
            it.attempts.iter().map(|it| format!("{} {}", time(&it.at), it.error.as_deref().unwrap_or("arrived")));
        [
            recipient(it),
            it.state.to_string(),
            number(it.attempt_count.into()),
            it.next_at.as_deref().map(time).unwrap_or_default(),
            history.join("\n"),
        ]
    };
    page.table(["To", "Delivery", ">Attempts", "Next (UTC)", "The last (UTC)"], notice.deliveries.iter().map(row));
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    match args.command {
        None => {
            let alert = args.alert.map(|name| super::numbered(client, &name)).transpose()?;
            let list = client.notices(&NoticesQuery {
                alert,
                open: Some(args.open),
                before: args.before,
                limit: Some(args.limit),
            })?;
            let row = |it: &Notice| {
                let deliveries = it
                    .deliveries
                    .iter()
                    .map(|delivery| format!("{}: {}", recipient(delivery), delivery.state))
                    .join("\n");
                [it.number.to_string(), time(&it.at), it.alert.clone(), state(it), deliveries, it.text.clone()]
            };
            output.print(&list, |page| {
                page.table(
                    ["Notice", "At (UTC)", "Alert", "State", "Deliveries", "Text"],
                    list.notices.iter().map(row),
                );
                let more = list.next.map(|next| format!("… of {}; go on with --before {next}", number(list.total)));
                page.remarks([list.notices.is_empty().then(|| "There are no such notices.".into()), more]);
            })
        }
        Some(Command::Show { number }) => {
            client.notice(number).map(|notice| output.print(&notice, |page| whole(page, &notice)))?
        }
        Some(Command::Acknowledge { number }) => {
            client.acknowledge(number).map(|()| output.done("acknowledged", number))?
        }
        Some(Command::Retry { number }) => client.retry_notice(number).map(|()| output.done("pending", number))?,
    }
}

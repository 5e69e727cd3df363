//! `milepost alerts`, and the commands for what alerts say.

pub(crate) mod channels;
pub(crate) mod notices;
pub(crate) mod overdue;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use milepost_client::Client;
use milepost_client::api::{Alert, AlertRule, AlertTrial, AlertTried, NewAlert, Subscribing};
use milepost_model::definitions::{Definitions, apply_sections};
use milepost_model::names::{quote, same_name, suggest};

use crate::output::{Output, Page, number, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Args)]
struct Which {
    /// Its name or number
    alert: String,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make the [alerts] of a TOML file your own, with no deployment. They replace those of yours or of an --owner with the same names, --public included
    Add {
        file: PathBuf,
        /// Whoever reads the same rows may see them and subscribe
        #[arg(long)]
        public: bool,
        /// A user who may change them [default: you]
        #[arg(long, value_name = "USER")]
        owner: Vec<String>,
    },
    /// See what the [alerts] of a TOML file would have fired on
    Try {
        file: PathBuf,
        #[arg(long, value_name = "N", default_value_t = 30)]
        days: u32,
    },
    /// Switch one on. What happened meanwhile fires nothing
    Enable(Which),
    /// Switch one off
    Disable(Which),
    /// Get its notices by e-mail
    Subscribe {
        #[command(flatten)]
        which: Which,
        /// [default: the first e-mail channel]
        #[arg(long, value_name = "NAME")]
        channel: Option<String>,
    },
    /// Stop that
    Unsubscribe {
        #[command(flatten)]
        which: Which,
        /// Someone else, if you own it
        #[arg(long, value_name = "NAME")]
        user: Option<String>,
    },
    /// Acknowledge all of its notices
    Acknowledge(Which),
    /// Delete one that is not deployed
    Delete(Which),
}

fn numbered(client: &Client, name: &str) -> Result<u64> {
    let all = client.alerts()?.alerts;
    let mut found = all.iter().filter(|it| same_name(&it.name, name) || it.number.to_string() == name);
    let unknown = || format!("there is no alert {}; {}", quote(name), suggest(name, all.iter().map(|it| &*it.name)));
    let first = found.next().with_context(unknown)?;
    ensure!(
        found.next().is_none(),
        "several alerts are called {}; give the number that `milepost alerts` lists",
        quote(name)
    );
    Ok(first.number)
}

/// The file's other sections are left alone, so one that is deployed whole can be tried.
fn rules_in(path: &Path) -> Result<Vec<(String, AlertRule)>> {
    let (text, mut definitions) = (super::read_text(path)?, Definitions::default());
    if let Some(problem) = apply_sections(&mut definitions, &text, &[], |section| section == "alerts").problems.first()
    {
        bail!("{}:{}: {}; {}", path.display(), problem.line_in(&text), problem.message, problem.remedy);
    }
    ensure!(!definitions.alerts.is_empty(), "{} has no [alerts.NAME] section", path.display());
    Ok(definitions.alerts.iter().map(|(name, rule)| (name.into(), rule.clone())).collect())
}

fn table(page: &mut Page, alerts: &[Alert]) {
    let row = |it: &Alert| {
        let state = if !it.enabled {
            "disabled"
        } else if it.problem.is_some() {
            "failing"
        } else if it.raised {
            "raised"
        } else {
            "watching"
        };
        let whose = if it.deployed {
            "deployed"
        } else if it.public {
            "public"
        } else {
            "private"
        };
        let to =
            it.rule.notify.iter().cloned().chain(it.subscribed.then(|| "you".into())).collect::<Vec<_>>().join(", ");
        let last = it.last_fired_at.as_deref().map(time).unwrap_or_default();
        [
            it.number.to_string(),
            it.name.clone(),
            state.into(),
            whose.into(),
            to,
            last,
            number(it.unacknowledged),
            it.summary.clone(),
        ]
    };
    page.table(
        [">Alert", "Name", "State", "Whose", "To", "Last fired (UTC)", ">Open", "Watches for"],
        alerts.iter().map(row),
    );
    for alert in alerts {
        page.remarks([alert.problem.as_ref().map(|problem| format!("{}: {problem}", alert.name))]);
    }
    page.remarks([alerts
        .is_empty()
        .then(|| "You see no alerts. Designers deploy them, and users make them in the portal.".into())]);
}

fn trial(page: &mut Page, name: &str, tried: &AlertTried) {
    let unit = if tried.readings.is_empty() { "Instances" } else { "Times" };
    page.gap();
    page.line(format!("{name} ({})", tried.summary));
    page.line(format!("{unit} that it would have fired on since {} UTC: {}", time(&tried.from), number(tried.count)));
    page.table(["Activity", "ID"], tried.instances.iter().map(|it| [it.activity.clone(), it.id.clone()]));
    let fired = tried.readings.iter().filter(|reading| reading.fires);
    page.table(
        ["At (UTC)", ">Value"],
        fired.map(|it| [time(&it.at), it.value.map(|value| value.to_string()).unwrap_or_default()]),
    );
    page.remarks([tried.caveat.clone()]);
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let alerts = match args.command {
        None => client.alerts()?.alerts,
        Some(Command::Add { file, public, owner }) => {
            let (known, mut added) = (client.alerts()?.alerts, Vec::new());
            let me = client.me()?;
            for (name, rule) in rules_in(&file)? {
                let is_named = |user: &String| owner.iter().chain([&me.name]).any(|own| same_name(own, user));
                let is_mine = |it: &&Alert| {
                    !it.deployed
                        && it.may_change
                        && (it.owners.iter().any(is_named) || (!me.is_user && it.owners.is_empty()))
                };
                let old = known.iter().filter(is_mine).find(|it| same_name(&it.name, &name));
                let new = NewAlert { name: name.clone(), rule, public, owners: Some(owner.clone()) };
                let stored = old.map_or_else(|| client.add_alert(&new), |old| client.change_alert(old.number, &new));
                added.push(stored.with_context(|| format!("alert {name} was not stored, nor any after it"))?);
            }
            added
        }
        Some(Command::Try { file, days }) => {
            let (untried, rules): (Vec<_>, Vec<_>) =
                rules_in(&file)?.into_iter().partition(|(_, rule)| rule.kind().is_about_server());
            let try_one = |(name, rule): (String, _)| {
                Ok((name.clone(), client.try_alert(&AlertTrial { rule, days: Some(days) }).context(name)?))
            };
            let tried: indexmap::IndexMap<String, AlertTried> =
                rules.into_iter().map(try_one).collect::<Result<_>>()?;
            ensure!(!tried.is_empty(), "alerts about the server have no history to be tried on");
            untried
                .iter()
                .for_each(|(name, _)| eprintln!("{name} is about the server, and has no history to be tried on."));
            return output.print(&tried, |page| tried.iter().for_each(|(name, tried)| trial(page, name, tried)));
        }
        Some(Command::Enable(it)) => vec![client.enable_alert(numbered(client, &it.alert)?, true)?],
        Some(Command::Disable(it)) => vec![client.enable_alert(numbered(client, &it.alert)?, false)?],
        Some(Command::Subscribe { which, channel }) => {
            vec![
                client.subscribe(
                    numbered(client, &which.alert)?,
                    &Subscribing { subscribed: true, channel, user: None },
                )?,
            ]
        }
        Some(Command::Unsubscribe { which, user }) => {
            vec![client.subscribe(numbered(client, &which.alert)?, &Subscribing { user, ..Subscribing::default() })?]
        }
        Some(Command::Acknowledge(it)) => {
            return client
                .acknowledge_alert(numbered(client, &it.alert)?)
                .map(|()| output.done("acknowledged", it.alert))?;
        }
        Some(Command::Delete(it)) => {
            return client.delete_alert(numbered(client, &it.alert)?).map(|()| output.done("deleted", it.alert))?;
        }
    };
    output.print(&serde_json::json!({ "alerts": alerts }), |page| table(page, &alerts))
}

//! `milepost group`.

use anyhow::{Context, Result};
use milepost_client::Client;
use milepost_client::api::Group;
use milepost_model::names::{quote, same_name};

use super::{Grant, change_names, in_words};
use crate::output::{Output, Page};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the groups
    List,
    /// Give a group rights or attributes. It is added if it is new
    Grant(Change),
    /// Take some away
    Revoke(Change),
    /// Delete a group
    Delete { name: String },
}

#[derive(clap::Args)]
pub(crate) struct Change {
    name: String,
    /// Whoever the OpenID provider puts in this group is a member
    #[arg(long, value_name = "NAME")]
    provider_group: Vec<String>,
    #[command(flatten)]
    grant: Grant,
}

fn table(page: &mut Page, groups: &[Group]) {
    let row = |it: &Group| [it.name.clone(), in_words(&it.rights, &it.attributes), it.provider_groups.join(", ")];
    page.table(["Group", "Rights", "From the provider's"], groups.iter().map(row));
    page.remarks([groups.is_empty().then(|| "There are no groups. Add one with `milepost group grant`.".into())]);
}

pub(crate) fn run(command: Command, client: &Client, output: &Output) -> Result<()> {
    let all = client.groups()?;
    let (change, is_given) = match command {
        Command::List => return output.print(&all, |page| table(page, &all.groups)),
        Command::Delete { name } => return client.delete_group(&name).map(|()| output.done("deleted", name))?,
        Command::Grant(change) => (change, true),
        Command::Revoke(change) => (change, false),
    };
    let known = all.groups.into_iter().find(|group| same_name(&group.name, &change.name));
    let new = is_given.then(|| Group { name: change.name.clone(), ..Group::default() });
    let mut group = known.or(new).with_context(|| format!("there is no group {}", quote(&change.name)))?;
    change.grant.apply(&mut group.rights, &mut group.attributes, is_given)?;
    change_names(&mut group.provider_groups, &change.provider_group, is_given, str::eq)?;
    let group = client.set_group(&group)?;
    output.print(&group, |page| table(page, std::slice::from_ref(&group)))
}

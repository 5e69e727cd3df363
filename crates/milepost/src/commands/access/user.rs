//! `milepost user`.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use milepost_client::Client;
use milepost_client::api::{User, UserChange};
use milepost_model::names::{quote, same_name, suggest};

use super::{Grant, change_names, in_words};
use crate::output::{Output, Page};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the users
    List,
    /// Add a user. The password is asked for, or read from standard input
    Add {
        #[command(flatten)]
        change: Change,
        #[arg(long, value_name = "ADDRESS")]
        email: Option<String>,
    },
    /// Give a user more rights, groups or attributes
    Grant(Change),
    /// Take some away
    Revoke(Change),
    /// Set a new password, which ends the user's sign-ins
    Password { name: String },
    /// Set the address for subscriptions. An empty one removes it
    Email { name: String, address: String },
    /// Stop a user's sign-ins, tokens and subscriptions
    Disable { name: String },
    /// Undo that
    Enable { name: String },
    /// Delete a user, with their tokens
    Delete { name: String },
}

#[derive(clap::Args)]
pub(crate) struct Change {
    name: String,
    #[arg(long, value_name = "NAME")]
    group: Vec<String>,
    #[command(flatten)]
    grant: Grant,
}

impl Change {
    fn of(self, user: Option<&User>, is_given: bool) -> Result<UserChange> {
        let (mut groups, mut rights, mut attributes) =
            user.map(|user| (user.groups.clone(), user.rights.clone(), user.attributes.clone())).unwrap_or_default();
        change_names(&mut groups, &self.group, is_given, same_name)?;
        self.grant.apply(&mut rights, &mut attributes, is_given)?;
        let (groups, rights, attributes) = (Some(groups), Some(rights), Some(attributes));
        Ok(UserChange { name: self.name, groups, rights, attributes, ..UserChange::default() })
    }
}

/// Never an argument, which other users of the machine could see.
fn read_password() -> Result<Option<String>> {
    if !std::io::stdin().is_terminal() {
        return Ok(Some(super::super::read_text("-".as_ref())?.lines().next().unwrap_or_default().into()));
    }
    let password = rpassword::prompt_password("Password: ")?;
    ensure!(password == rpassword::prompt_password("Once more: ")?, "the two passwords differ");
    Ok(Some(password))
}

fn table(page: &mut Page, users: &[User]) {
    let row = |user: &User| {
        let way = if user.disabled {
            "disabled"
        } else if user.from_provider {
            "OpenID"
        } else if user.has_password {
            "password"
        } else {
            ""
        };
        let (groups, rights) =
            ([&user.groups[..], &user.mapped_groups].concat().join(", "), in_words(&user.rights, &user.attributes));
        [user.name.clone(), user.email.clone().unwrap_or_default(), way.into(), groups, rights]
    };
    page.table(["User", "E-mail", "Sign-in", "Groups", "Own rights"], users.iter().map(row));
    page.remarks([users.is_empty().then(|| "There are no users. Add one with `milepost user add`.".into())]);
}

pub(crate) fn run(command: Command, client: &Client, output: &Output) -> Result<()> {
    let all = client.users()?;
    let known = |name: &str| {
        let hint = || suggest(name, all.users.iter().map(|user| &*user.name));
        all.users
            .iter()
            .find(|user| same_name(&user.name, name))
            .with_context(|| format!("there is no user {}; {}", quote(name), hint()))
    };
    let only = |name: &str| known(name).map(|user| UserChange { name: user.name.clone(), ..UserChange::default() });
    let change = match command {
        Command::List => return output.print(&all, |page| table(page, &all.users)),
        Command::Delete { name } => return client.delete_user(&name).map(|()| output.done("deleted", name))?,
        Command::Add { change, email } => {
            ensure!(
                known(&change.name).is_err(),
                "there is a user {} already; use `milepost user grant`",
                quote(&change.name)
            );
            UserChange { password: read_password()?, email, ..change.of(None, true)? }
        }
        Command::Grant(change) => known(&change.name).and_then(|user| change.of(Some(user), true))?,
        Command::Revoke(change) => known(&change.name).and_then(|user| change.of(Some(user), false))?,
        Command::Password { name } => {
            only(&name).and_then(|only| Ok(UserChange { password: read_password()?, ..only }))?
        }
        Command::Email { name, address } => UserChange { email: Some(address), ..only(&name)? },
        Command::Disable { name } => UserChange { disabled: Some(true), ..only(&name)? },
        Command::Enable { name } => UserChange { disabled: Some(false), ..only(&name)? },
    };
    let user = client.set_user(&change)?;
    output.print(&user, |page| table(page, std::slice::from_ref(&user)))
}

//! `milepost token`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{NewToken, Token};

use super::{Grant, in_words};
use crate::output::{Output, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a new token, which is not shown again
    Create {
        #[command(flatten)]
        grant: Grant,
        /// What it is for. The audit log shows it
        #[arg(long)]
        name: Option<String>,
        /// Such as "90 days" or never [default: 1 year]
        #[arg(long, value_name = "SPAN")]
        expires_in: Option<String>,
    },
    /// List the tokens, without their secrets
    List,
    /// Make a token void at once
    Revoke { number: u64 },
}

pub(crate) fn run(command: Command, client: &Client, output: &Output) -> Result<()> {
    match command {
        Command::Create { grant, name, expires_in } => {
            let mut request = NewToken { name, expires_in, ..NewToken::default() };
            grant.apply(request.rights.get_or_insert_default(), &mut request.attributes, true)?;
            let created = client.create_token(&request)?;
            let end = created.about.expires_at.as_deref().map(|end| format!("expires at {} UTC", time(end)));
            eprintln!("Token {} {}.", created.about.number, end.as_deref().unwrap_or("never expires"));
            output.print(&created, |page| page.line(&created.token))
        }
        Command::List => {
            let list = client.tokens()?;
            let row = |it: &Token| {
                let rights =
                    it.rights.as_ref().map_or("all of its user's".into(), |rights| in_words(rights, &it.attributes));
                let end = it.expires_at.as_deref().map_or("never".into(), time);
                [it.number.to_string(), it.name.clone(), it.user.clone().unwrap_or_default(), rights, end]
            };
            output.print(&list, |page| {
                page.table(["Token", "Name", "User", "Rights", "Expires (UTC)"], list.tokens.iter().map(row));
                page.remarks([list.tokens.is_empty().then(|| "There are no tokens but the admin token.".into())]);
            })
        }
        Command::Revoke { number } => client.revoke_token(number).map(|()| output.done("revoked", number))?,
    }
}

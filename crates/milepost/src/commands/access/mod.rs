//! The commands that say who may do what.

pub(crate) mod audit;
pub(crate) mod group;
pub(crate) mod token;
pub(crate) mod user;

use anyhow::{Result, ensure};
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{Attributes, Rights};
use milepost_model::names::{fold_case, quote, same_name};

use crate::output::Output;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    /// Everything
    Admin,
    /// Reads all data but message bodies, and deploys
    Designer,
    /// Reads all data but message bodies, mends rejects, closes instances and runs upkeep
    Operator,
}

#[derive(clap::Args)]
pub(crate) struct Grant {
    /// A view to read. Give it once for each
    #[arg(long, value_name = "NAME")]
    view: Vec<String>,
    /// An activity to send events for. ServiceInstance stands for messages and traces
    #[arg(long, value_name = "ACTIVITY")]
    write: Vec<String>,
    #[arg(long)]
    role: Vec<Role>,
    /// Read message bodies too, as a designer or an operator
    #[arg(long)]
    bodies: bool,
    /// A value for row filters that name $NAME. Give it once for each value
    #[arg(long, value_name = "NAME=VALUE", value_parser = attribute)]
    attribute: Vec<(String, String)>,
}

fn attribute(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it like partner=ACME")
}

/// A slip in what is taken away would otherwise leave the right in place, and say nothing.
fn lacks(what: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "{} was not given here, so nothing is taken away; check its spelling, and the groups' rights",
        quote(what)
    )
}

/// Adds `names` to `own`, or takes them away.
fn change_names(own: &mut Vec<String>, names: &[String], is_given: bool, same: fn(&str, &str) -> bool) -> Result<()> {
    for name in names {
        let was_there = own.extract_if(.., |other| same(name, other)).count() > 0;
        ensure!(is_given || was_there, lacks(name));
        own.extend(is_given.then(|| name.clone()));
    }
    Ok(())
}

impl Grant {
    /// Adds what it names, or takes that away.
    fn apply(&self, rights: &mut Rights, attributes: &mut Attributes, is_given: bool) -> Result<()> {
        let flags = [
            ("admin", &mut rights.admin, self.role.contains(&Role::Admin)),
            ("designer", &mut rights.designer, self.role.contains(&Role::Designer)),
            ("operator", &mut rights.operator, self.role.contains(&Role::Operator)),
            ("bodies", &mut rights.bodies, self.bodies),
        ];
        for (name, flag, _) in flags.into_iter().filter(|(.., is_named)| *is_named) {
            ensure!(std::mem::replace(flag, is_given) || is_given, lacks(name));
        }
        change_names(&mut rights.views, &self.view, is_given, same_name)?;
        change_names(&mut rights.write, &self.write, is_given, same_name)?;
        self.attribute.iter().try_for_each(|(name, value)| {
            change_names(
                attributes.entry(fold_case(name).into()).or_default(),
                std::slice::from_ref(value),
                is_given,
                str::eq,
            )
        })
    }
}

fn in_words(rights: &Rights, attributes: &Attributes) -> String {
    let flags = [(rights.designer, "designer"), (rights.operator, "operator"), (rights.bodies, "bodies")];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set && !rights.admin).map(|(_, word)| word);
    let lists =
        [("reads", &rights.views), ("writes", &rights.write)].into_iter().filter(|(_, names)| !names.is_empty());
    let words = rights.admin.then_some("admin").into_iter().chain(flags).map(String::from);
    let lists = lists.map(|(verb, names)| format!("{verb} {}", names.join(", ")));
    words
        .chain(lists)
        .chain(attributes.iter().map(|(name, values)| format!("${name} = {}", values.join(", "))))
        .join("; ")
}

pub(crate) fn whoami(client: &Client, output: &Output) -> Result<()> {
    let me = client.me()?;
    output.print(&me, |page| page.line(format!("{}: {}", me.name, in_words(&me.rights, &me.attributes))))
}

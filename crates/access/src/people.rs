//! Lists and changes users and groups. Each change is durable when it returns.

use std::sync::Arc;

use milepost_api as api;
use milepost_engine::{Caller, Error, Result};
use milepost_model::definitions::alerts::is_mail_address;
use milepost_model::names::quote;

use crate::directory::{Account, Directory, Provided, User, check_new, checked_attributes, checked_rights};
use crate::{Access, Credential, Edits, passwords};

fn told(directory: &Directory, user: &User) -> api::User {
    api::User {
        name: user.name.clone(),
        email: user.email.clone(),
        groups: user.groups.iter().filter_map(|number| Some(directory.groups.get(number)?.name.clone())).collect(),
        mapped_groups: directory.mapped_groups(user).map(|group| group.name.clone()).collect(),
        rights: user.rights.clone(),
        attributes: user.attributes.clone(),
        disabled: user.disabled,
        from_provider: user.provider.is_some(),
        has_password: user.password.is_some(),
    }
}

fn storing(number: u64, user: User) -> Edits {
    vec![(number, Some(Account::User(user.into())))]
}

impl Access {
    pub fn me(&self, caller: &Caller) -> api::Me {
        let Caller { number, name, is_user, rights, attributes } = caller.clone();
        let user = self.directory().users.get(&number).cloned().unwrap_or_default();
        api::Me { name, is_user, email: user.email.clone(), has_password: user.password.is_some(), rights, attributes }
    }

    pub fn users(&self) -> api::Users {
        let directory = self.directory();
        api::Users { users: directory.users.values().map(|user| told(&directory, user)).collect() }
    }

    pub fn set_user(&self, change: api::UserChange) -> Result<api::User> {
        let password = change.password.as_deref().map(passwords::hash).transpose()?;
        self.edit(|directory| {
            let (number, mut user) = match directory.user_named(&change.name) {
                Ok(number) => (number, User::clone(&directory.users[&number])),
                Err(_) => {
                    check_new(&change.name, directory.users.len(), "users")?;
                    (self.engine.next_number(), User { name: change.name, ..User::default() })
                }
            };
            if password.is_some() && user.provider.is_some() {
                return Err(Error::Invalid(format!(
                    "{} signs in through the OpenID provider, and has no password",
                    user.name
                )));
            }
            if let Some(email) = change.email.as_deref().map(str::trim) {
                if !email.is_empty() && !is_mail_address(email) {
                    return Err(Error::Invalid(format!("{} is no e-mail address", quote(email))));
                }
                user.email = (!email.is_empty()).then(|| email.into());
            }
            if let Some(groups) = change.groups {
                user.groups = groups.iter().map(|name| directory.group_named(name)).collect::<Result<_>>()?;
            }
            if let Some(rights) = change.rights {
                user.rights = checked_rights(rights, &user.rights, self.engine.state().definitions())?;
            }
            user.attributes = change.attributes.map_or(Ok(user.attributes), checked_attributes)?;
            user.disabled = change.disabled.unwrap_or(user.disabled);
            user.epoch += u64::from(password.is_some() || user.disabled);
            user.password = password.or(user.password);
            let told = told(directory, &user);
            Ok((storing(number, user), told))
        })
    }

    /// The user's tokens go too.
    pub fn delete_user(&self, name: &str) -> Result<()> {
        self.edit(|directory| {
            let user = directory.user_named(name)?;
            let tokens =
                directory.tokens.iter().filter(|(_, token)| token.user == Some(user)).map(|(number, _)| *number);
            Ok((tokens.chain([user]).map(|number| (number, None)).collect(), ()))
        })
    }

    pub fn groups(&self) -> api::Groups {
        api::Groups { groups: self.directory().groups.values().map(|group| api::Group::clone(group)).collect() }
    }

    pub fn set_group(&self, mut group: api::Group) -> Result<api::Group> {
        self.edit(|directory| {
            let number = directory.group_named(&group.name).or_else(|_| {
                check_new(&group.name, directory.groups.len(), "groups").map(|()| self.engine.next_number())
            })?;
            let before = directory.groups.get(&number).cloned().unwrap_or_default();
            group.rights = checked_rights(group.rights, &before.rights, self.engine.state().definitions())?;
            group.attributes = checked_attributes(group.attributes)?;
            Ok((vec![(number, Some(Account::Group(Arc::new(group.clone()))))], group))
        })
    }

    pub fn delete_group(&self, name: &str) -> Result<()> {
        self.edit(|directory| Ok((vec![(directory.group_named(name)?, None)], ())))
    }

    /// Records what the provider says of someone. It never gives them the account of another who has the same name.
    pub(crate) fn admit(&self, name: &str, email: Option<String>, provided: Provided) -> Result<Credential> {
        self.edit(|directory| {
            let is_same = |user: &User| user.provider.as_ref().is_some_and(|it| it.identity == provided.identity);
            let known = directory.users.iter().find(|(_, user)| is_same(user));
            let mut user = known.map(|(_, user)| User::clone(user)).unwrap_or_default();
            user.email = email.filter(|email| is_mail_address(email)).or(user.email);
            user.provider = Some(provided);
            if known.is_none() {
                if directory.mapped_groups(&user).next().is_none() {
                    let remedy = "ask an admin to map one of your groups";
                    return Err(Error::Forbidden(format!(
                        "{} is in no group that may use Milepost; {remedy}",
                        quote(name)
                    )));
                }
                let mut names = std::iter::once(name.into()).chain((2..).map(|count| format!("{name} ({count})")));
                user.name = names.find(|name: &String| directory.user_named(name).is_err()).unwrap_or_default();
                check_new(&user.name, directory.users.len(), "users")?;
            }
            let number = known.map_or_else(|| self.engine.next_number(), |(number, _)| *number);
            let (credential, is_unchanged) =
                (Credential::User { number, epoch: user.epoch }, known.is_some_and(|it| **it.1 == user));
            Ok((if is_unchanged { Vec::new() } else { storing(number, user) }, credential))
        })
    }
}

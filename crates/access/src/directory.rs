//! All users, groups, tokens and feeds at one moment, and the rights that follow from them. They are stored as JSON.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use milepost_api::{Attributes, Group, Rights};
use milepost_engine::{Caller, Engine, Error, Result, Shelf};
use milepost_model::definitions::Definitions;
use milepost_model::limits;
use milepost_model::names::{check_name, fold_case, quote, same_name, suggest};
use milepost_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::feeds::Feed;
use crate::secrets::Hash;

/// The attribute that holds a user's own name.
const OWN_NAME: &str = "user";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct User {
    pub(crate) name: String,
    pub(crate) email: Option<String>,
    /// Argon2's own text, with its salt and costs.
    pub(crate) password: Option<String>,
    pub(crate) provider: Option<Provided>,
    pub(crate) groups: Vec<u64>,
    pub(crate) rights: Rights,
    pub(crate) attributes: Attributes,
    pub(crate) disabled: bool,
    /// Raising it ends the user's sign-ins.
    pub(crate) epoch: u64,
}

/// What the OpenID provider said at the last sign-in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provided {
    /// The issuer and the subject, which alone say who it is.
    pub(crate) identity: [String; 2],
    pub(crate) groups: Vec<String>,
    pub(crate) attributes: Attributes,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Token {
    pub(crate) name: String,
    pub(crate) hash: Hash,
    pub(crate) user: Option<u64>,
    pub(crate) rights: Option<Rights>,
    pub(crate) attributes: Attributes,
    pub(crate) expires_at: Option<Time>,
}

/// Kept under the time at which it was made, which is its number.
#[derive(Serialize, Deserialize)]
pub(crate) enum Account {
    User(Arc<User>),
    Group(Arc<Group>),
    Token(Arc<Token>),
    Feed(Arc<Feed>),
}

impl Account {
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(self).map_err(Error::internal)?;
        let too_large = || format!("a user, group, token or feed has at most {} KiB", limits::ACCOUNT_BYTES >> 10);
        if json.len() > limits::ACCOUNT_BYTES { Err(Error::TooLarge(too_large())) } else { Ok(json) }
    }
}

#[derive(Clone, Default)]
pub struct Directory {
    pub(crate) users: BTreeMap<u64, Arc<User>>,
    pub(crate) groups: BTreeMap<u64, Arc<Group>>,
    pub(crate) tokens: BTreeMap<u64, Arc<Token>>,
    pub(crate) feeds: BTreeMap<u64, Arc<Feed>>,
    token_numbers: HashMap<Hash, u64>,
}

fn completed(rights: Rights) -> Rights {
    if rights.admin { Caller::admin().rights } else { rights }
}

fn united(all: impl Iterator<Item = Rights>) -> Rights {
    let mut rights = all.fold(Rights::default(), |one, other| Rights {
        admin: one.admin || other.admin,
        designer: one.designer || other.designer,
        operator: one.operator || other.operator,
        bodies: one.bodies || other.bodies,
        views: [one.views, other.views].concat(),
        write: [one.write, other.write].concat(),
    });
    for names in [&mut rights.views, &mut rights.write] {
        names.sort();
        names.dedup();
    }
    completed(rights)
}

/// Those of `asked` that `holder` has.
pub(crate) fn within(asked: &Rights, holder: &Caller) -> Rights {
    let (own, mut asked) = (&holder.rights, completed(asked.clone()));
    asked.views.retain(|view| holder.reads(view));
    asked.write.retain(|name| own.admin || own.write.iter().any(|it| same_name(it, name)));
    let (admin, bodies) = (asked.admin && own.admin, asked.bodies && own.bodies);
    Rights {
        admin,
        designer: asked.designer && own.designer,
        operator: asked.operator && own.operator,
        bodies,
        ..asked
    }
}

impl Directory {
    pub(crate) fn load(engine: &Engine) -> anyhow::Result<Self> {
        let mut directory = Self::default();
        for (number, json) in engine.stored_in(Shelf::Accounts, Shelf::KEYS, usize::MAX)? {
            directory.set(number, Some(serde_json::from_slice(&json)?));
        }
        Ok(directory)
    }

    pub(crate) fn set(&mut self, number: u64, account: Option<Account>) {
        match account {
            Some(Account::User(user)) => _ = self.users.insert(number, user),
            Some(Account::Group(group)) => _ = self.groups.insert(number, group),
            Some(Account::Token(token)) => {
                self.token_numbers.insert(token.hash, number);
                self.tokens.insert(number, token);
            }
            Some(Account::Feed(feed)) => _ = self.feeds.insert(number, feed),
            None => {
                self.feeds.remove(&number);
                self.users.remove(&number);
                self.groups.remove(&number);
                self.tokens.remove(&number).map(|token| self.token_numbers.remove(&token.hash));
            }
        }
    }

    pub(crate) fn mapped_groups<'a>(&'a self, user: &'a User) -> impl Iterator<Item = &'a Group> {
        let pairs =
            user.provider.iter().flat_map(move |provided| self.groups.values().map(move |group| (provided, &**group)));
        pairs
            .filter(|(provided, group)| group.provider_groups.iter().any(|it| provided.groups.contains(it)))
            .map(|it| it.1)
    }

    /// `None` unless it is a user who may sign in.
    pub fn caller(&self, number: u64) -> Option<Caller> {
        let user = self.users.get(&number).filter(|user| !user.disabled)?;
        let given = user.groups.iter().filter_map(|group| self.groups.get(group).map(|group| &**group));
        let groups: Vec<&Group> = given.chain(self.mapped_groups(user)).collect();
        let mut attributes = user.attributes.clone();
        let more = groups.iter().map(|group| &group.attributes).chain(user.provider.iter().map(|it| &it.attributes));
        for (name, values) in more.flatten() {
            attributes.entry(name.clone()).or_default().extend(values.iter().cloned());
        }
        attributes.insert(OWN_NAME.into(), vec![user.name.clone()]);
        for values in attributes.values_mut() {
            values.sort();
            values.dedup();
        }
        let rights = united(groups.iter().map(|group| &group.rights).chain([&user.rights]).cloned());
        Some(Caller { number, name: user.name.clone(), is_user: true, rights, attributes })
    }

    pub(crate) fn bearer(&self, hash: &Hash, now: Time) -> Option<Caller> {
        let number = *self.token_numbers.get(hash)?;
        let token = self.tokens.get(&number).filter(|token| token.expires_at.is_none_or(|end| now < end))?;
        let Some(user) = token.user else {
            let (rights, attributes) = (completed(token.rights.clone()?), token.attributes.clone());
            return Some(Caller {
                number,
                name: format!("(token {})", token.name),
                is_user: false,
                rights,
                attributes,
            });
        };
        let user = self.caller(user)?;
        let Some(rights) = &token.rights else { return Some(user) };
        let (name, rights) = (format!("(token {} of {})", token.name, user.name), within(rights, &user));
        Some(Caller { number, name, is_user: false, rights, ..user })
    }

    pub fn name_of(&self, user: u64) -> Option<&str> {
        Some(&self.users.get(&user)?.name)
    }

    pub fn email_of(&self, user: u64) -> Option<&str> {
        self.users.get(&user)?.email.as_deref()
    }

    /// It suggests no name, since not everyone may list the users.
    pub fn user_named(&self, name: &str) -> Result<u64> {
        let found = self.users.iter().find(|(_, user)| same_name(&user.name, name.trim()));
        found.map(|(number, _)| *number).ok_or_else(|| Error::NotFound(format!("there is no user {}", quote(name))))
    }

    pub(crate) fn group_named(&self, name: &str) -> Result<u64> {
        let found = self.groups.iter().find(|(_, group)| same_name(&group.name, name)).map(|(number, _)| *number);
        let hint = || suggest(name, self.groups.values().map(|group| &*group.name));
        found.ok_or_else(|| Error::NotFound(format!("there is no group {}; {}", quote(name), hint())))
    }
}

/// For a new one among `count` of `what`.
pub(crate) fn check_new(name: &str, count: usize, what: &str) -> Result<()> {
    // The audit log names tokens in brackets.
    let checked =
        if name.starts_with('(') { Err("a name cannot start with a bracket".into()) } else { check_name(name) };
    checked.map_err(|rule| Error::Invalid(format!("{} is not a valid name; {rule}", quote(name))))?;
    if count >= limits::ACCOUNTS {
        return Err(Error::TooLarge(format!("there are already {count} {what}; delete some")));
    }
    Ok(())
}

/// With the names as they are defined. A name that `before` has may have been removed since.
pub(crate) fn checked_rights(mut rights: Rights, before: &Rights, definitions: &Definitions) -> Result<Rights> {
    for view in rights.views.iter_mut().filter(|view| !before.views.contains(view)) {
        *view = definitions.views.named("view", view).map_err(Error::Invalid)?.0.into();
    }
    for activity in rights.write.iter_mut().filter(|activity| !before.write.contains(activity)) {
        *activity = definitions.named(activity).map_err(Error::Invalid)?.name().into();
    }
    Ok(rights)
}

pub(crate) fn checked_attributes(given: Attributes) -> Result<Attributes> {
    let mut attributes = Attributes::new();
    for (name, values) in given {
        let name = fold_case(name.trim_start_matches('$')).into_owned();
        let is_word = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !is_word || name == OWN_NAME {
            let rule = "use a letter and then letters, digits and _, other than \"user\", which is the user's name";
            return Err(Error::Invalid(format!("{} cannot name an attribute; {rule}", quote(&name))));
        }
        let own = attributes.entry(name).or_default();
        own.extend(values.iter().map(|value| value.trim()).filter(|value| !value.is_empty()).map(String::from));
        own.sort();
        own.dedup();
    }
    attributes.retain(|_, values| !values.is_empty());
    Ok(attributes)
}

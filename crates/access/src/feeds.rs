//! Makes, lists and revokes feeds. A feed has no rights of its own: it borrows its maker's each time it is fetched.

use std::sync::Arc;

use milepost_api as api;
use milepost_engine::{Caller, Error, Result};
use milepost_model::limits;
use milepost_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::directory::{Account, check_new};
use crate::secrets::{self, Hash};
use crate::{Access, Credential};

#[derive(Serialize, Deserialize)]
pub(crate) struct Feed {
    name: String,
    hash: Hash,
    maker: Maker,
    /// The caller who made it, and so may list and revoke it.
    maker_number: u64,
    maker_name: String,
    query: api::FeedQuery,
    expires_at: Option<Time>,
}

#[derive(Serialize, Deserialize)]
enum Maker {
    /// Unlike a sign-in, a feed outlasts a change of password.
    User(u64),
    Token(Hash),
}

impl Access {
    fn borrowed_caller(&self, feed: &Feed) -> Option<Caller> {
        feed.expires_at.is_none_or(|end| self.engine.now() < end).then_some(())?;
        match feed.maker {
            Maker::User(number) => self.directory().caller(number),
            Maker::Token(hash) => self.caller(&Credential::Token(hash)),
        }
    }

    fn told(&self, number: u64, feed: &Feed) -> api::Feed {
        api::Feed {
            number,
            name: feed.name.clone(),
            maker: feed.maker_name.clone(),
            query: feed.query.clone(),
            created_at: Time(number as i64).to_string(),
            expires_at: feed.expires_at.map(|end| end.to_string()),
            works: self.borrowed_caller(feed).is_some(),
        }
    }

    /// What the feed with this secret serves, and with whose rights.
    pub fn open_feed(&self, secret: &str) -> Option<(Caller, api::FeedQuery)> {
        let (directory, hash) = (self.directory(), secrets::hash(secret));
        let feed = directory.feeds.values().find(|feed| feed.hash == hash)?;
        Some((self.borrowed_caller(feed)?, feed.query.clone()))
    }

    pub fn feeds(&self, caller: &Caller) -> api::Feeds {
        let directory = self.directory();
        let own = directory.feeds.iter().filter(|(_, feed)| feed.is_in_charge(caller));
        api::Feeds { feeds: own.map(|(number, feed)| self.told(*number, feed)).collect() }
    }

    /// The query has been checked. The feed is durable when this returns.
    pub fn create_feed(&self, caller: &Caller, credential: &Credential, new: api::NewFeed) -> Result<api::CreatedFeed> {
        let maker = match *credential {
            Credential::User { number, .. } => Maker::User(number),
            // This process's own admin token ends with it.
            Credential::Token(hash) if self.admin_hashes.contains(&hash) => Maker::Token(self.admin_hashes[0]),
            Credential::Token(hash) => Maker::Token(hash),
        };
        let user = if let Maker::User(number) = maker { Some(number) } else { None };
        let (number, secret) = (self.engine.next_number(), secrets::new_secret());
        let feed = Feed {
            name: new.name,
            hash: secrets::hash(&secret),
            maker,
            maker_number: caller.number,
            maker_name: caller.name.clone(),
            query: new.query,
            expires_at: self.end_of_life(user, new.expires_in.as_deref(), "never")?,
        };
        self.edit(|directory| {
            check_new(&feed.name, directory.feeds.len(), "feeds")?;
            if directory.feeds.values().filter(|it| it.maker_number == caller.number).count() >= limits::FEEDS_PER_MAKER
            {
                return Err(Error::TooLarge(format!(
                    "you have {} feeds already; revoke some",
                    limits::FEEDS_PER_MAKER
                )));
            }
            let (url, about) = (format!("{}/feeds/{secret}.csv", self.public_url), self.told(number, &feed));
            Ok((vec![(number, Some(Account::Feed(Arc::new(feed))))], api::CreatedFeed { url, about }))
        })
    }

    pub fn revoke_feed(&self, caller: &Caller, number: u64) -> Result<()> {
        self.edit(|directory| match directory.feeds.get(&number).filter(|feed| feed.is_in_charge(caller)) {
            Some(_) => Ok((vec![(number, None)], ())),
            None => Err(Error::NotFound(format!("there is no feed {number}; `milepost feeds` gives the numbers"))),
        })
    }
}

impl Feed {
    fn is_in_charge(&self, caller: &Caller) -> bool {
        caller.rights.admin || self.maker_number == caller.number
    }
}

//! Who is asking, and what they may do: users, groups, tokens, feeds and sign-ins, and the audit log.
//!
//! Everything here uses the disk or the network on the caller's thread, apart from finding a caller.

mod audit;
mod directory;
mod feeds;
mod passwords;
mod people;
mod provider;
mod secrets;
mod sign_ins;
mod throttle;
mod tokens;

use std::sync::Arc;

use milepost_engine::{Caller, Engine, Result, Shelf};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

pub use self::audit::{Deed, erased_id};
use self::directory::Account;
pub use self::directory::Directory;
pub use self::provider::{Provider, outbound_agent};
use self::secrets::Hash;
pub use self::secrets::{new_token, write_secret};
use self::sign_ins::SignIns;
pub use self::sign_ins::{Secrets, SignedIn};
use self::throttle::Throttle;

/// Where the hash of the admin token is kept on [`Shelf::Secrets`].
const ADMIN_KEY: u64 = 0;

/// What a request has shown. Its rights are looked up each time, so a change to them holds at once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Credential {
    Token(Hash),
    /// It is void once the user's epoch has changed.
    User {
        number: u64,
        epoch: u64,
    },
}

impl Credential {
    /// Hashes are compared, so the time that takes tells nothing about a token.
    pub fn of_token(token: &str) -> Self {
        Self::Token(secrets::hash(token.trim()))
    }
}

/// Accounts to store, or with `None` to delete.
type Edits = Vec<(u64, Option<Account>)>;

pub struct Access {
    engine: Arc<Engine>,
    /// Those of the stored admin token and of this process's own.
    admin_hashes: [Hash; 2],
    directory: RwLock<Arc<Directory>>,
    /// Held from reading the directory until the next one is in place.
    editing: Mutex<()>,
    sign_ins: SignIns,
    throttle: Throttle,
    pub provider: Option<Provider>,
    /// Where browsers reach the portal.
    pub public_url: String,
}

impl Access {
    /// `admin_token` replaces the stored one. With neither, one is made.
    /// `before_change` is called if the token changes, with the new one if it was made here.
    pub fn open(
        engine: Arc<Engine>,
        admin_token: Option<&str>,
        local_token: &str,
        provider: Option<Provider>,
        public_url: String,
        before_change: impl FnOnce(Option<&str>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let stored = engine.stored(Shelf::Secrets, ADMIN_KEY)?.and_then(|bytes| Hash::try_from(bytes).ok());
        let new = (admin_token.is_none() && stored.is_none()).then(new_token);
        let admin = admin_token.or(new.as_deref()).map(secrets::hash).or(stored).unwrap_or_default();
        if stored != Some(admin) {
            before_change(new.as_deref())?;
            engine.store(vec![(Shelf::Secrets, ADMIN_KEY, Some(admin.into()))])?;
        }
        Ok(Self {
            admin_hashes: [admin, secrets::hash(local_token)],
            directory: RwLock::new(Directory::load(&engine)?.into()),
            editing: Mutex::default(),
            sign_ins: SignIns::load(&engine)?,
            throttle: Throttle::default(),
            provider,
            public_url,
            engine,
        })
    }

    pub fn directory(&self) -> Arc<Directory> {
        self.directory.read().clone()
    }

    /// `None` if it is unknown, expired or revoked, or its user is disabled.
    pub fn caller(&self, credential: &Credential) -> Option<Caller> {
        match credential {
            Credential::Token(hash) if self.admin_hashes.contains(hash) => Some(Caller::admin()),
            Credential::Token(hash) => self.directory().bearer(hash, self.engine.now()),
            Credential::User { number, epoch } => {
                let directory = self.directory();
                directory.users.get(number).filter(|user| user.epoch == *epoch).and_then(|_| directory.caller(*number))
            }
        }
    }

    /// The edits are durable when this returns.
    fn edit<T>(&self, change: impl FnOnce(&Directory) -> Result<(Edits, T)>) -> Result<T> {
        let _editing = self.editing.lock();
        let current = self.directory();
        let (edits, result) = change(&current)?;
        if !edits.is_empty() {
            let records = edits
                .iter()
                .map(|(number, it)| Ok((Shelf::Accounts, *number, it.as_ref().map(Account::encode).transpose()?)));
            self.engine.store(records.collect::<Result<_>>()?)?;
            let mut next = Directory::clone(&current);
            edits.into_iter().for_each(|(number, account)| next.set(number, account));
            *self.directory.write() = next.into();
        }
        Ok(result)
    }
}

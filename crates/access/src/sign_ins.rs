//! The portal's sign-ins.
//!
//! A sign-in has two secrets: a cookie, which scripts cannot read, and a proof, which the portal sends as a header.
//! Another site cannot make the browser send the proof. And a server on another port of this host, to which browsers
//! do send the cookie, gains nothing by it. A sign-in ends with the credential that it came from.

use std::collections::HashMap;
use std::net::IpAddr;

use milepost_api::{PasswordChange, SignIn, UserChange};
use milepost_engine::{Caller, Engine, Error, Result, Shelf, decode, encode};
use milepost_model::time::{DAY_MICROS, Time};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::secrets::{Hash, hash, new_secret};
use crate::{ADMIN_KEY, Access, Credential, passwords};

const LIFE_MICROS: i64 = 14 * DAY_MICROS;
/// The provider is asked again only at the next sign-in, and may have taken a group away.
const PROVIDED_LIFE_MICROS: i64 = DAY_MICROS / 2;
const CODE_LIFE_MICROS: i64 = 10 * 60 * 1_000_000;
/// Beyond this many of either for one credential, the oldest ends.
const MAX_GRANTS: usize = 100;

/// A secret that stands for a credential for a while.
#[derive(Clone, Serialize, Deserialize)]
struct Grant {
    number: u64,
    credential: Credential,
    until: Time,
}

/// By the hash of the secret.
#[derive(Default)]
struct Grants(HashMap<Hash, Grant>);

impl Grants {
    /// Gives the numbers of those that have ended.
    fn add(&mut self, hash: Hash, grant: Grant, now: Time) -> Vec<u64> {
        let own = || self.0.values().filter(|it| it.credential == grant.credential).map(|it| it.number);
        let surplus = own().min().filter(|_| own().count() >= MAX_GRANTS);
        let ended =
            self.0.extract_if(|_, it| it.until <= now || Some(it.number) == surplus).map(|(_, it)| it.number).collect();
        self.0.insert(hash, grant);
        ended
    }
}

pub struct Secrets {
    pub cookie: String,
    pub proof: String,
}

impl Secrets {
    fn hash(&self) -> Hash {
        hash(&format!("{};{}", self.cookie, self.proof))
    }
}

pub struct SignedIn {
    pub secrets: Secrets,
    pub until: Time,
    pub caller: Caller,
}

pub(crate) struct SignIns {
    signed_in: Mutex<Grants>,
    codes: Mutex<Grants>,
}

impl SignIns {
    pub(crate) fn load(engine: &Engine) -> Result<Self> {
        let stored = engine.stored_in(Shelf::Secrets, ADMIN_KEY + 1..Shelf::KEYS.end, usize::MAX)?;
        let signed_in = Grants(stored.iter().map(|(_, bytes)| decode(bytes)).collect::<Result<_>>()?);
        Ok(Self { signed_in: signed_in.into(), codes: Mutex::default() })
    }
}

impl Access {
    pub fn signed_in(&self, secrets: &Secrets) -> Option<Credential> {
        let grant = self.sign_ins.signed_in.lock().0.get(&secrets.hash()).cloned()?;
        (grant.until > self.engine.now()).then_some(grant.credential)
    }

    /// With its end.
    pub fn new_code(&self, credential: Credential) -> (String, Time) {
        let (code, now) = (new_secret(), self.engine.now());
        let until = Time(now.0 + CODE_LIFE_MICROS);
        self.sign_ins.codes.lock().add(
            hash(&code),
            Grant { number: self.engine.next_number(), credential, until },
            now,
        );
        (code, until)
    }

    fn by_password(&self, name: &str, password: &str) -> Option<Credential> {
        let directory = self.directory();
        let found = directory.user_named(name).ok().map(|number| (number, &directory.users[&number]));
        let is_right = passwords::verify(password, found.and_then(|(_, user)| user.password.as_deref()));
        found.filter(|_| is_right).map(|(number, user)| Credential::User { number, epoch: user.epoch })
    }

    /// `None` if the secret is wrong. If the store fails, it lasts until a restart: a full disk is when people need the portal.
    pub fn sign_in(&self, request: &SignIn, address: IpAddr) -> Result<Option<SignedIn>> {
        let now = self.engine.now();
        let found = self.throttle.attempt(address, request.user.as_deref(), now, || {
            let credential = match (&request.user, &request.provider) {
                (Some(name), _) => self.by_password(name, &request.secret),
                (None, Some(reply)) => Some(self.by_provider(reply, &request.secret)?),
                (None, None) => {
                    let code =
                        self.sign_ins.codes.lock().0.remove(&hash(request.secret.trim())).filter(|it| it.until > now);
                    Some(code.map_or_else(|| Credential::of_token(&request.secret), |code| code.credential))
                }
            };
            Ok(credential.and_then(|credential| Some((self.caller(&credential)?, credential))))
        })?;
        let Some((caller, credential)) = found else {
            tracing::warn!(%address, "a sign-in failed");
            return Ok(None);
        };
        let secrets = Secrets { cookie: new_secret(), proof: new_secret() };
        let until = Time(now.0 + if request.provider.is_some() { PROVIDED_LIFE_MICROS } else { LIFE_MICROS });
        let grant = Grant { number: self.engine.next_number(), credential, until };
        let mut records = vec![(Shelf::Secrets, grant.number, Some(encode(&(secrets.hash(), &grant))))];
        let ended = self.sign_ins.signed_in.lock().add(secrets.hash(), grant, now);
        records.extend(ended.into_iter().map(|number| (Shelf::Secrets, number, None)));
        _ = self.engine.store(records).inspect_err(|error| tracing::warn!(%error, "a sign-in was not stored"));
        Ok(Some(SignedIn { secrets, until, caller }))
    }

    /// That is durable when this returns.
    pub fn sign_out(&self, secrets: &Secrets) -> Result<()> {
        let ended = self.sign_ins.signed_in.lock().0.remove(&secrets.hash());
        self.engine.store(Vec::from_iter(ended.map(|grant| (Shelf::Secrets, grant.number, None))))
    }

    /// It ends the user's sign-ins.
    pub fn change_password(&self, caller: &Caller, change: PasswordChange, address: IpAddr) -> Result<()> {
        let name =
            caller.is_user.then_some(&caller.name).ok_or_else(|| Error::Invalid("a token has no password".into()))?;
        let known = self
            .throttle
            .attempt(address, Some(name), self.engine.now(), || Ok(self.by_password(name, &change.old)))?;
        known.ok_or_else(|| Error::Invalid("the old password is wrong".into()))?;
        self.set_user(UserChange { name: name.clone(), password: Some(change.new), ..UserChange::default() }).map(drop)
    }
}

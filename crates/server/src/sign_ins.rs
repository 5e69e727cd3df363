//! The portal's sign-ins.
//!
//! A sign-in has two secrets: a cookie, which scripts cannot read, and a proof, which the portal sends as a header.
//! Another site cannot make the browser send the proof. And a server on another port of this host, to which browsers
//! do send the cookie, gains nothing by it. A sign-in ends with the token that it came from.

use milepost_engine::{Engine, Error, Result, Secret};
use milepost_model::time::{DAY_MICROS, Time};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::auth::{Caller, hash, new_secret};

pub(crate) const LIFE_MICROS: i64 = 14 * DAY_MICROS;
const CODE_LIFE_MICROS: i64 = 10 * 60 * 1_000_000;
/// Beyond this many of either, the oldest ends.
const MAX_GRANTS: usize = 1000;

/// A secret that stands for a token for a while.
#[derive(Clone, Serialize, Deserialize)]
struct Grant {
    hash: Vec<u8>,
    caller: Caller,
    until: Time,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Grants(Vec<Grant>);

impl Grants {
    fn add(&mut self, grant: Grant, now: Time) {
        self.0.retain(|old| old.until > now);
        self.0.push(grant);
        self.0.drain(..self.0.len().saturating_sub(MAX_GRANTS));
    }

    fn caller(&self, hash: &[u8], now: Time) -> Option<Caller> {
        self.0.iter().find(|grant| grant.hash == hash && grant.until > now).map(|grant| grant.caller.clone())
    }

    fn remove(&mut self, hash: &[u8]) {
        self.0.retain(|grant| grant.hash != hash);
    }
}

pub(crate) struct Secrets {
    pub(crate) cookie: String,
    pub(crate) proof: String,
}

impl Secrets {
    fn hash(&self) -> Vec<u8> {
        hash(&format!("{};{}", self.cookie, self.proof))
    }
}

pub(crate) struct SignIns {
    signed_in: Mutex<Grants>,
    /// Held while the sign-ins are stored, which requests that only check one must not wait for.
    storing: Mutex<()>,
    codes: Mutex<Grants>,
}

impl SignIns {
    pub(crate) fn load(engine: &Engine) -> anyhow::Result<Self> {
        let stored = engine.secret(Secret::SignIns)?.map(|json| serde_json::from_slice(&json)).transpose()?;
        Ok(Self {
            signed_in: Mutex::new(stored.unwrap_or_default()),
            storing: Mutex::default(),
            codes: Mutex::default(),
        })
    }

    pub(crate) fn caller(&self, secrets: &Secrets, now: Time) -> Option<Caller> {
        self.signed_in.lock().caller(&secrets.hash(), now)
    }

    /// With its end.
    pub(crate) fn new_code(&self, caller: Caller, now: Time) -> (String, Time) {
        let (code, until) = (new_secret(), Time(now.0 + CODE_LIFE_MICROS));
        self.codes.lock().add(Grant { hash: hash(&code), caller, until }, now);
        (code, until)
    }

    pub(crate) fn use_code(&self, code: &str, now: Time) -> Option<Caller> {
        let (mut codes, hash) = (self.codes.lock(), hash(code));
        codes.caller(&hash, now).inspect(|_| codes.remove(&hash))
    }

    /// With its end. If the store fails, it lasts until a restart: a full disk is when people need the portal.
    pub(crate) fn start(&self, engine: &Engine, caller: Caller) -> (Secrets, Time) {
        let (secrets, now) = (Secrets { cookie: new_secret(), proof: new_secret() }, engine.now());
        let until = Time(now.0 + LIFE_MICROS);
        self.signed_in.lock().add(Grant { hash: secrets.hash(), caller, until }, now);
        _ = self.store(engine).inspect_err(|error| tracing::warn!(%error, "a sign-in was not stored"));
        (secrets, until)
    }

    /// That is durable when this returns.
    pub(crate) fn end(&self, engine: &Engine, secrets: &Secrets) -> Result<()> {
        self.signed_in.lock().remove(&secrets.hash());
        self.store(engine)
    }

    fn store(&self, engine: &Engine) -> Result<()> {
        let _storing = self.storing.lock();
        let json = serde_json::to_vec(&*self.signed_in.lock()).map_err(Error::internal)?;
        engine.set_secret(Secret::SignIns, &json)
    }
}

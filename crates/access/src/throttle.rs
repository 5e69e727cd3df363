//! Limits failed attempts to sign in.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};

use milepost_engine::{Error, Result};
use milepost_model::names::fold_case;
use milepost_model::time::Time;
use parking_lot::Mutex;

use crate::secrets::{Hash, hash};

const WINDOW_MINUTES: i64 = 10;
const PER_NAME: u32 = 10;
const PER_ADDRESS: u32 = 30;
const MAX_KEYS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Name(Hash),
    Address(IpAddr),
}

/// Attempts that failed or are under way, since the first of them.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Key, (Time, u32)>>);

/// One site has a whole /64.
fn site(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl Throttle {
    /// An attempt counts from before it runs, so that many at once gain nothing. One that gives `Some` is taken back.
    pub(crate) fn attempt<T>(
        &self,
        address: IpAddr,
        name: Option<&str>,
        now: Time,
        attempt: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let by_name = name.map(|name| (Key::Name(hash(&fold_case(name.trim()))), PER_NAME));
        let keys = || by_name.into_iter().chain([(Key::Address(site(address)), PER_ADDRESS)]);
        let mut counts = self.0.lock();
        counts.retain(|_, (since, count)| *count > 0 && (now.0 - since.0).abs() < WINDOW_MINUTES * 60_000_000);
        if counts.len() >= MAX_KEYS
            || keys().any(|(key, limit)| counts.get(&key).is_some_and(|(_, count)| *count >= limit))
        {
            return Err(Error::Busy(format!(
                "too many attempts to sign in have failed; wait up to {WINDOW_MINUTES} minutes"
            )));
        }
        keys().for_each(|(key, _)| counts.entry(key).or_insert((now, 0)).1 += 1);
        drop(counts);
        let outcome = attempt();
        if matches!(outcome, Ok(Some(_))) {
            let mut counts = self.0.lock();
            keys().for_each(|(key, _)| _ = counts.entry(key).and_modify(|(_, count)| *count = count.saturating_sub(1)));
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_count_by_name_and_by_site_until_the_window_ends() {
        let throttle = Throttle::default();
        let tried = |address: &str, name: &str, minute: i64, is_right: bool| {
            let attempt = || Ok(is_right.then_some(()));
            throttle.attempt(address.parse().unwrap(), Some(name), Time(minute * 60_000_000), attempt).is_ok()
        };
        assert!((0..100).all(|_| tried("10.0.0.1", "ann", 0, true)));
        assert_eq!((0..20).filter(|host| tried(&format!("10.0.1.{host}"), " Bob", 0, false)).count(), 10);
        assert_eq!([tried("10.0.0.1", "bob", 9, true), tried("10.0.0.1", "ann", 9, true)], [false, true]);
        assert!(tried("10.0.0.1", "bob", 10, true));
        assert_eq!(
            (0..50).filter(|host| tried(&format!("2001:db8::{host}"), &host.to_string(), 10, false)).count(),
            30
        );
    }
}

//! Passwords, as Argon2id hashes.

use std::sync::LazyLock;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use milepost_engine::{Error, Result};
use parking_lot::Mutex;

const LENGTH: std::ops::RangeInclusive<usize> = 10..=256;

/// One at a time, so that sign-ins take at most one core and 19 MiB.
static HASHING: Mutex<()> = Mutex::new(());

pub(crate) fn hash(password: &str) -> Result<String> {
    if !LENGTH.contains(&password.chars().count()) {
        return Err(Error::Invalid(format!("a password has {} to {} characters", LENGTH.start(), LENGTH.end())));
    }
    let _hashing = HASHING.lock();
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(Error::internal)?.to_string())
}

/// It takes as long without a hash, so that its time does not tell who has one.
pub(crate) fn verify(password: &str, stored: Option<&str>) -> bool {
    static NOBODYS: LazyLock<String> = LazyLock::new(|| hash(&crate::new_token()).unwrap_or_default());
    let stored = PasswordHash::new(stored.unwrap_or(&NOBODYS));
    let _hashing = HASHING.lock();
    stored.is_ok_and(|stored| Argon2::default().verify_password(password.as_bytes(), &stored).is_ok())
}

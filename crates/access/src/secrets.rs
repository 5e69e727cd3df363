//! Making, hashing and writing secrets.

use std::io::Write;
use std::path::Path;

use anyhow::Context;
use sha2::{Digest, Sha256};

pub(crate) type Hash = [u8; 32];

/// For secrets that are too random to guess, which need no slow hash.
pub(crate) fn hash(secret: &str) -> Hash {
    Sha256::digest(secret).into()
}

pub(crate) fn new_secret() -> String {
    format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>())
}

pub fn new_token() -> String {
    format!("mp_{}", new_secret())
}

/// Writes a file that only its owner can read. It is durable when this returns.
pub fn write_secret(path: &Path, secret: &str) -> anyhow::Result<()> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut write = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        // A file that is already there may be readable by others.
        std::fs::remove_file(path).ok();
        let mut file = options.write(true).create_new(true).open(path)?;
        file.write_all(secret.as_bytes())?;
        file.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

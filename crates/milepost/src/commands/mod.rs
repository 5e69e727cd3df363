//! One module for each command.

pub(crate) mod access;
pub(crate) mod alerts;
pub(crate) mod attention;
pub(crate) mod close;
pub(crate) mod convert;
pub(crate) mod definitions;
pub(crate) mod deploy;
pub(crate) mod erase;
mod export;
pub(crate) mod feeds;
pub(crate) mod find;
pub(crate) mod import;
pub(crate) mod maintain;
pub(crate) mod map;
pub(crate) mod messages;
pub(crate) mod notes;
pub(crate) mod pivot;
pub(crate) mod portal;
pub(crate) mod profiles;
pub(crate) mod rejects;
pub(crate) mod saved;
mod scope;
pub(crate) mod search;
pub(crate) mod send;
pub(crate) mod serve;
pub(crate) mod show;
pub(crate) mod sql;
pub(crate) mod status;
pub(crate) mod views;

use std::io::{BufRead, Read};
use std::path::Path;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Reads one of the API's words, and lists them in help and completions.
fn word<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse::<T>())
}

/// For a remark that not every caller may be given.
fn if_allowed<T>(outcome: milepost_client::Result<T>) -> milepost_client::Result<Option<T>> {
    match outcome {
        Err(milepost_client::Error::Refused(problem)) if problem.status == 403 => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A file, or standard input for `-`, as UTF-8.
fn open_text(path: &Path, encoding: Option<&str>) -> Result<Box<dyn BufRead>> {
    let encoding = encoding.map(milepost_formats::encoding_named).transpose()?;
    let opened = match is_stdin(path) {
        true => milepost_formats::decoded(std::io::stdin(), encoding),
        false => std::fs::File::open(path).and_then(|file| milepost_formats::decoded(file, encoding)),
    };
    opened.with_context(|| format!("cannot read {}", path.display()))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read =
        if is_stdin(path) { std::io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { std::fs::read(path) };
    read.with_context(|| format!("cannot read {}", path.display()))
}

fn read_text(path: &Path) -> Result<String> {
    std::io::read_to_string(open_text(path, None)?).with_context(|| format!("cannot read {}", path.display()))
}

//! Where a table goes: to the screen for people, or to a file or a pipe in some format, or to a feed.

use std::io::{IsTerminal, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use milepost_client::Client;
use milepost_client::api::{FeedQuery, NewFeed, TableFormat};

use crate::output::{Format, Output};

#[derive(clap::Args)]
pub(crate) struct Destination {
    /// Write to this file. Its extension chooses the format, unless --format does
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print a secret address from which Excel or Power BI fetch the current result
    #[arg(long, value_name = "NAME", conflicts_with = "output")]
    feed: Option<String>,
    /// When the feed ends, such as "90 days" [default: never]
    #[arg(long, value_name = "SPAN", requires = "feed")]
    expires_in: Option<String>,
}

impl Destination {
    /// `None` unless a feed is asked for.
    pub(super) fn make_feed(&self, client: &Client, query: FeedQuery, format: Option<Format>) -> Option<Result<()>> {
        let request = NewFeed { name: self.feed.clone()?, query, expires_in: self.expires_in.clone() };
        Some(Output::new(format).and_then(|output| super::feeds::create(client, &request, &output)))
    }

    /// `None` asks for a table for people.
    pub(super) fn format(&self, given: Option<Format>) -> Result<Option<TableFormat>> {
        let by_extension = || clap::ValueEnum::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        Ok(match given.or_else(by_extension) {
            Some(Format::Json) => Some(TableFormat::Json),
            Some(Format::Csv) => Some(TableFormat::Csv),
            Some(Format::RawCsv) => Some(TableFormat::RawCsv),
            Some(Format::Parquet) => Some(TableFormat::Parquet),
            Some(Format::Xlsx) => Some(TableFormat::Xlsx),
            None | Some(Format::Table) if self.output.is_some() => {
                bail!("name a file ending in .csv, .xlsx, .json or .parquet, or give --format")
            }
            None | Some(Format::Table) => None,
        })
    }

    pub(super) fn write<R: Read>(
        &self,
        format: TableFormat,
        fetch: impl FnOnce(TableFormat) -> milepost_client::Result<R>,
    ) -> Result<()> {
        let to_terminal = self.output.is_none() && std::io::stdout().is_terminal();
        ensure!(
            !(to_terminal && matches!(format, TableFormat::Parquet | TableFormat::Xlsx)),
            "{format} is not text; write it to a file with --output"
        );
        let result = fetch(format)?;
        let Some(path) = &self.output else { return copy(result, &mut std::io::stdout().lock(), format) };
        // A query that fails midway must not leave half a file, or destroy the one from last time.
        let write = || {
            let mut partial =
                tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().context("it is a folder")?)?;
            // Without this mark, Excel does not read a CSV file as UTF-8.
            partial.write_all(if format == TableFormat::Csv { "\u{feff}" } else { "" }.as_bytes())?;
            copy(result, &mut partial, format)?;
            anyhow::Ok(partial.persist(path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

const CUT_OFF: &str =
    "the result is incomplete: the query failed midway or met its time limit, as the server's log tells";

pub(super) fn copy(mut result: impl Read, to: &mut impl Write, format: TableFormat) -> Result<()> {
    let mut buffer = vec![0; 256 << 10];
    loop {
        match result.read(&mut buffer).map_err(|error| anyhow::anyhow!("{CUT_OFF} ({error})"))? {
            0 => return Ok(to.write_all(if format == TableFormat::Json { b"\n" } else { b"" })?),
            count => to.write_all(&buffer[..count])?,
        }
    }
}

//! Where a table goes: to the screen for people, or to a file or a pipe in some format.

use std::io::{IsTerminal, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use milepost_client::api::TableFormat;

use crate::output::Format;

#[derive(clap::Args)]
pub(crate) struct Destination {
    /// Write to this file. Its extension chooses the format, unless --format does
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Destination {
    /// `None` asks for a table for people.
    pub(super) fn format(&self, given: Option<Format>) -> Result<Option<TableFormat>> {
        let by_extension = || clap::ValueEnum::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        Ok(match given.or_else(by_extension) {
            Some(Format::Json) => Some(TableFormat::Json),
            Some(Format::Csv) => Some(TableFormat::Csv),
            Some(Format::RawCsv) => Some(TableFormat::RawCsv),
            Some(Format::Parquet) => Some(TableFormat::Parquet),
            None | Some(Format::Table) if self.output.is_some() => {
                bail!("name a file ending in .csv, .json or .parquet, or give --format")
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
            !(to_terminal && format == TableFormat::Parquet),
            "Parquet is not text; write it to a file with --output"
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

//! `milepost sql`.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use milepost_client::Client;
use milepost_client::api::{Column, Scalar, Table, TableFormat};

use crate::output::{Format, Output, counted, length};

/// A table for people is laid out in memory, and nobody reads one this long.
const TABLE_BYTES: u64 = 32 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One SELECT. Each activity is a table. `-` reads it from standard input
    query: String,
    /// Write to this file. Its extension chooses the format, unless --format does
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, client: &Client, format: Option<Format>) -> Result<()> {
    let query = if args.query == "-" { super::read_text(Path::new("-"))? } else { args.query.clone() };
    let by_extension = || clap::ValueEnum::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    let format = match format.or_else(by_extension) {
        Some(Format::Json) => TableFormat::Json,
        Some(Format::Csv) => TableFormat::Csv,
        Some(Format::RawCsv) => TableFormat::RawCsv,
        Some(Format::Parquet) => TableFormat::Parquet,
        None | Some(Format::Table) if args.output.is_some() => {
            bail!("name a file ending in .csv, .json or .parquet, or give --format")
        }
        None | Some(Format::Table) => return print_table(client.export(&query, TableFormat::Json)?),
    };
    let to_terminal = args.output.is_none() && std::io::stdout().is_terminal();
    ensure!(!(to_terminal && format == TableFormat::Parquet), "Parquet is not text; write it to a file with --output");
    let result = client.export(&query, format)?;
    let Some(path) = &args.output else { return copy(result, &mut std::io::stdout().lock(), format) };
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

const CUT_OFF: &str =
    "the result is incomplete: the query failed midway or met its time limit, as the server's log tells";

fn copy(mut result: impl Read, to: &mut impl Write, format: TableFormat) -> Result<()> {
    let mut buffer = vec![0; 256 << 10];
    loop {
        match result.read(&mut buffer).map_err(|error| anyhow::anyhow!("{CUT_OFF} ({error})"))? {
            0 => return Ok(to.write_all(if format == TableFormat::Json { b"\n" } else { b"" })?),
            count => to.write_all(&buffer[..count])?,
        }
    }
}

fn print_table(result: impl Read) -> Result<()> {
    let mut json = Vec::new();
    copy(result.take(TABLE_BYTES), &mut json, TableFormat::Json)?;
    ensure!(
        (json.len() as u64) < TABLE_BYTES,
        "the result is too large for a table; add LIMIT, or use --format csv or --output FILE"
    );
    let table: Table = serde_json::from_slice(&json)?;
    let is_number = |kind: &str| matches!(kind, "duration" | "integer" | "decimal" | "float");
    let columns: Vec<_> = table.columns.iter().map(|column| (&*column.name, is_number(&column.kind))).collect();
    let cell = |(value, column): (&Scalar, &Column)| match column.kind == "duration" {
        true => value.json().parse().map(length).unwrap_or_default(),
        false => value.to_string(),
    };
    let rows = table.rows.iter().map(|row| row.iter().zip(&table.columns).map(cell).collect());
    Output::new(None)?.print(&table, |page| page.grid(&columns, rows))?;
    if std::io::stderr().is_terminal() {
        eprintln!("({})", counted(table.rows.len() as u64, "row"));
    }
    Ok(())
}

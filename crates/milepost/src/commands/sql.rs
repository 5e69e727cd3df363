//! `milepost sql`.

use std::io::{IsTerminal, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use milepost_client::Client;
use milepost_client::api::{FeedQuery, Table, TableFormat};

use super::export::{Destination, copy};
use crate::output::{Format, Output, cell, counted};

/// A table for people is laid out in memory, and nobody reads one this long.
const TABLE_BYTES: u64 = 32 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// One SELECT. Each activity is a table, and so is VIEW.ACTIVITY. `-` reads it from standard input
    query: String,
    #[command(flatten)]
    destination: Destination,
}

pub(crate) fn run(args: &Args, client: &Client, format: Option<Format>) -> Result<()> {
    let query = if args.query == "-" { super::read_text(Path::new("-"))? } else { args.query.clone() };
    if let Some(made) =
        args.destination.make_feed(client, FeedQuery { sql: Some(query.clone()), ..FeedQuery::default() }, format)
    {
        return made;
    }
    if let Some(format) = args.destination.format(format)? {
        return args.destination.write(format, |format| client.export(&query, format));
    }
    let mut json = Vec::new();
    copy(client.export(&query, TableFormat::Json)?.take(TABLE_BYTES), &mut json, TableFormat::Json)?;
    ensure!(
        (json.len() as u64) < TABLE_BYTES,
        "the result is too large for a table; add LIMIT, or use --format csv or --output FILE"
    );
    let table: Table = serde_json::from_slice(&json)?;
    Output::new(None)?.print(&table, |page| page.result(&table.columns, &table.rows, cell))?;
    if std::io::stderr().is_terminal() {
        eprintln!("({})", counted(table.rows.len() as u64, "row"));
    }
    Ok(())
}

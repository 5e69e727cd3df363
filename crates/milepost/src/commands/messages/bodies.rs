//! `milepost messages body` and `diff`.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::BodyQuery;

use crate::output::{Output, printable};

/// Past this, the differences shown are right, though maybe not the fewest.
const COMPARE_FOR: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(clap::Args)]
pub(crate) struct Args {
    id: String,
    /// Lay it out for reading, as is always done for a terminal
    #[arg(long)]
    pretty: bool,
    /// Which one, if services tracked different bodies under this ID [default: the earliest]
    #[arg(long, value_name = "HASH")]
    sha256: Option<String>,
}

fn pretty(client: &Client, id: &str, sha256: Option<String>) -> Result<String> {
    Ok(std::io::read_to_string(client.body(id, &BodyQuery { id: None, sha256, pretty: Some(true) })?)?)
}

pub(super) fn write(Args { id, pretty: is_pretty, sha256 }: Args, client: &Client) -> Result<()> {
    let mut out = std::io::stdout().lock();
    if is_pretty || out.is_terminal() {
        let text = pretty(client, &id, sha256)?;
        return Ok(text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?);
    }
    std::io::copy(&mut client.body(&id, &BodyQuery { sha256, ..BodyQuery::default() })?, &mut out)?;
    Ok(out.flush()?)
}

pub(super) fn compare([first, second]: [&str; 2], client: &Client, output: &Output) -> Result<()> {
    let (one, other) = (pretty(client, first, None)? + "\n", pretty(client, second, None)? + "\n");
    let changes = similar::TextDiff::configure().timeout(COMPARE_FOR).diff_lines(&one, &other);
    let unified = changes.unified_diff().header(first, second).to_string();
    output.print(&serde_json::json!({ "diff": unified }), |page| match unified.is_empty() {
        true => page.line("They are the same, as laid out for reading."),
        false => unified.lines().for_each(|line| page.line(line)),
    })
}

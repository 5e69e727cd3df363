//! `milepost definitions`.

use std::io::Write;

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{ExportQuery, Rollback};

use crate::output::{Output, time};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the definitions as TOML
    Export {
        /// The current one by default
        version: Option<u64>,
    },
    /// List every version and what it changed
    History,
    /// Deploy an earlier version again. All data is kept
    Rollback {
        version: u64,
        /// Show the changes, and make none
        #[arg(long)]
        dry_run: bool,
    },
}

pub(crate) fn run(command: &Command, client: &Client, output: &Output) -> Result<()> {
    match *command {
        Command::Export { version } => match client.definitions(&ExportQuery { version })? {
            toml if output.is_json() => output.print(&serde_json::json!({ "toml": toml }), |_| {}),
            toml => Ok(std::io::stdout().write_all(toml.as_bytes())?),
        },
        Command::History => {
            let history = client.versions()?;
            output.print(&history, |page| {
                if history.versions.is_empty() {
                    page.line("Nothing has been deployed yet.");
                }
                for version in &history.versions {
                    page.gap();
                    page.line(format!(
                        "Version {}, {} UTC, from {}",
                        version.version,
                        time(&version.deployed_at),
                        version.origin
                    ));
                    version.changes.iter().for_each(|change| page.line(format!("  {change}")));
                }
            })
        }
        Command::Rollback { version, dry_run } => {
            super::deploy::print(&client.roll_back(&Rollback { version, dry_run })?, dry_run, output)
        }
    }
}

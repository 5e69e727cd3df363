//! The `milepost` program: the server, and the commands that talk to it.

mod bench;
mod commands;
mod demo;
mod output;
mod sender;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use milepost_client::Client;

use crate::commands::{
    access, alerts, attention, close, convert, definitions, deploy, erase, feeds, find, import, maintain, map,
    messages, notes, pivot, portal, profiles, rejects, saved, search, send, serve, show, sql, status, views,
};
use crate::output::{Format, Output};
use crate::sender::Stream;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Answers "where is order 4711?" across systems and IDs.
#[derive(Parser)]
#[command(name = "milepost", version, after_help = "Start with `milepost demo`.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The server [default: http://127.0.0.1:7460]
    #[arg(long, global = true, env = "MILEPOST_URL", help_heading = "Common options")]
    url: Option<String>,
    /// Not needed beside a server that you started yourself
    #[arg(long, global = true, env = "MILEPOST_TOKEN", hide_env_values = true, help_heading = "Common options")]
    token: Option<String>,
    /// How to print results. Only `sql`, `search`, `pivot` and `saved run` have csv, raw-csv, parquet and xlsx
    #[arg(long, global = true, help_heading = "Common options")]
    format: Option<Format>,
}

#[derive(Subcommand)]
enum Command {
    /// Start a server on throw-away data, with a history and live traffic
    Demo(demo::Args),
    /// Run the server
    Serve(serve::Args),
    /// Print a link that opens the portal signed in
    Portal,
    /// Apply files that define activities, views, profiles and more: TOML, or BizTalk's own
    Deploy(deploy::Args),
    /// Print one of BizTalk's files as TOML. It needs no server
    Convert(convert::Args),
    /// List, export or roll back versions of the definitions
    #[command(subcommand)]
    Definitions(definitions::Command),
    /// Send events from a JSON or NDJSON file
    Send(send::Args),
    /// Load an event log (XES or CSV), a table with one row for each instance, or exports of BAM's tables
    Import(Box<import::Args>),
    /// List where exports of BAM's tables differ from the instances here
    Compare(import::compare::Args),
    /// Find instances by any ID, token, key or value
    Find(find::Args),
    /// Tell one instance's story
    Show(show::Args),
    /// Track messages, search them, and follow their flow
    #[command(subcommand)]
    Messages(messages::Command),
    /// Try profiles on a sample, or run one over the stored messages
    #[command(subcommand)]
    Profiles(profiles::Command),
    /// List the views, with their columns, dimensions and measures
    Views,
    /// List the instances that match a filter, or that make up a pivot's cell
    Search(search::Args),
    /// Total measures by dimensions
    Pivot(pivot::Args),
    /// Show which milestone follows which, the commonest paths, and where instances wait
    Map(map::Args),
    /// List, run or delete saved searches and pivot layouts
    Saved(saved::Args),
    /// Run a read-only query
    Sql(sql::Args),
    /// List or revoke the addresses that Excel and Power BI refresh from
    Feeds(feeds::Args),
    /// Show the backlog, the counts and each source's last event
    Status(status::Args),
    /// List orphans, conflicts and waiting instances, with what each lacks
    Attention(attention::Args),
    /// Close unfinished instances, as recorded events
    Close(close::Args),
    /// List, correct, replay or discard rejected events
    Rejects(rejects::Args),
    /// List, add or resolve the notes that ask for help with instances
    Notes(notes::Args),
    /// List, try and manage alerts
    Alerts(alerts::Args),
    /// List and acknowledge what alerts have said, with its deliveries
    Notices(alerts::notices::Args),
    /// List the instances that are overdue
    Overdue(alerts::overdue::Args),
    /// List or test the channels that notices go through
    Channels(alerts::channels::Args),
    /// Make, list or revoke tokens
    #[command(subcommand)]
    Token(access::token::Command),
    /// Manage users
    #[command(subcommand)]
    User(access::user::Command),
    /// Manage groups, and map the OpenID provider's to them
    #[command(subcommand)]
    Group(access::group::Command),
    /// Show whose token this is, and what it may do
    Whoami,
    /// Read the log of deployments, grants, replays, erasures and body reads
    Audit(access::audit::Args),
    /// Archive and purge what is due now, and wait for it
    Maintain,
    /// Remove one instance for good, from the archive too
    Erase(erase::Args),
    /// Measure a server of its own under the order workload, or the message workloads
    Bench(bench::Args),
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn run(cli: Cli) -> Result<()> {
    let client = &Client::new(cli.url.as_deref(), cli.token.as_deref());
    match &cli.command {
        Command::Sql(args) => return sql::run(args, client, cli.format),
        Command::Search(args) => return search::run(args, client, cli.format),
        Command::Pivot(args) => return pivot::run(args, client, cli.format),
        Command::Saved(args) => return saved::run(args, client, cli.format),
        _ => {}
    }
    let output = &Output::new(cli.format)?;
    match cli.command {
        Command::Demo(args) => demo::run(args, output),
        Command::Serve(args) => serve::run(args, output),
        Command::Deploy(args) => deploy::run(&args, client, output),
        Command::Convert(args) => convert::run(args, output),
        Command::Feeds(args) => feeds::run(&args, client, output),
        Command::Definitions(command) => definitions::run(&command, client, output),
        Command::Send(args) => send::run(&args, Stream::Events, client, output),
        Command::Messages(command) => messages::run(command, client, output),
        Command::Profiles(command) => profiles::run(command, client, output),
        Command::Import(args) => import::run(*args, client, output),
        Command::Compare(args) => import::compare::run(&args, client, output),
        Command::Find(args) => find::run(args, client, output),
        Command::Show(args) => show::run(args, client, output),
        Command::Sql(_) | Command::Search(_) | Command::Pivot(_) | Command::Saved(_) => unreachable!("handled above"),
        Command::Views => views::run(client, output),
        Command::Map(args) => map::run(&args, client, output),
        Command::Maintain => maintain::run(client, output),
        Command::Erase(args) => erase::run(args, client, output),
        Command::Status(args) => status::run(&args, client, output),
        Command::Attention(args) => attention::run(args, client, output),
        Command::Close(args) => close::run(args, client, output),
        Command::Rejects(args) => rejects::run(args, client, output),
        Command::Notes(args) => notes::run(args, client, output),
        Command::Alerts(args) => alerts::run(args, client, output),
        Command::Notices(args) => alerts::notices::run(args, client, output),
        Command::Overdue(args) => alerts::overdue::run(args, client, output),
        Command::Channels(args) => alerts::channels::run(args, client, output),
        Command::Token(command) => access::token::run(command, client, output),
        Command::User(command) => access::user::run(command, client, output),
        Command::Group(command) => access::group::run(command, client, output),
        Command::Whoami => access::whoami(client, output),
        Command::Audit(args) => access::audit::run(args, client, output),
        Command::Portal => portal::run(client, output),
        Command::Bench(args) => bench::run(&args, client, output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "milepost", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    // The reader of a pipe, such as `head`, has all that it wants.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {}", output::printable(&format!("{error:#}")));
    if let Some(milepost_client::Error::Connection { cause, .. }) = error.downcast_ref()
        && cause.contains("refused")
    {
        eprintln!("Start a server with `milepost serve` or `milepost demo`, or set MILEPOST_URL.");
    }
    ExitCode::FAILURE
}

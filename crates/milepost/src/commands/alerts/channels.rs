//! `milepost channels`.

use anyhow::Result;
use milepost_client::Client;

use crate::output::{Output, number};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Send a test through a channel, and wait for it to arrive
    Test { name: String },
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    if let Some(Command::Test { name }) = args.command {
        return client.test_channel(&name).map(|()| output.done("working", name))?;
    }
    let list = client.channels()?;
    output.print(&list, |page| {
        let rows = list.channels.iter().map(|it| [it.name.clone(), it.kind.clone(), number(it.waiting)]);
        page.table(["Channel", "Kind", ">Failed and waiting"], rows);
        page.remarks([list.channels.is_empty().then(|| "There are no channels. An admin deploys them.".into())]);
    })
}

//! `milepost maintain`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::Maintained;

use crate::output::{Output, counted, number};

pub(crate) fn run(client: &Client, output: &Output) -> Result<()> {
    let done = client.maintain()?;
    output.print(&done, |page| page.line(format!("This run {}.", summary(done))))
}

pub(super) fn summary(done: Maintained) -> String {
    format!("archived {} and purged {}", counted(done.archived, "instance"), number(done.purged))
}

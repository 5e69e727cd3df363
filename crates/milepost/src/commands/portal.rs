//! `milepost portal`.

use anyhow::Result;
use milepost_client::Client;

use crate::output::Output;

pub(crate) fn run(client: &Client, output: &Output) -> Result<()> {
    let link = client.sign_in_link()?;
    eprintln!("This link signs in once, within 10 minutes:");
    output.print(&serde_json::json!({ "portal": link }), |page| page.line(&link))
}

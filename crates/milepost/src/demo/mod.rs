//! `milepost demo`: a server on throw-away data, fed by a simulated company.

mod company;

use std::time::Duration;

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{Deploy, File, Mode};
use milepost_model::time::Time;

use self::company::Company;
use crate::commands::serve::{Serving, serve};
use crate::output::{Output, counted};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    serving: Serving,
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}

pub(crate) fn run(args: Args, output: &Output) -> Result<()> {
    let (folder, output) = (tempfile::Builder::new().prefix("milepost-demo-").tempdir()?, *output);
    serve(folder.path().into(), args.serving, move |url, token| {
        let client = Client::new(Some(&url), Some(&token));
        let files = vec![File { name: "demo".into(), text: include_str!("definitions.toml").into() }];
        client.deploy(&Deploy { files, dry_run: false })?;
        let mut company = Company::with_history(now());
        let history = client.send(&company.events_until(now()), Mode::Direct)?;
        output.print(&serde_json::json!({ "url": url, "token": token }), |page| {
            page.line(format!(
                "The demo is running on {url}, with {} and more arriving.",
                counted(history.accepted, "event")
            ));
            page.line("In another terminal, try:");
            page.gap();
            if !url.ends_with(milepost_client::api::DEFAULT_ADDRESS) {
                page.line(format!("  export MILEPOST_URL={url}"));
            }
            page.line("  milepost find 4711");
            page.line("  milepost show Order PO-4711");
            page.line("  milepost pivot Order --view Sales --by Place --across Stage --measures Orders --subtotals");
            page.line("  milepost map Order");
            page.line("  milepost attention --idle-for \"10 days\"");
            page.line("  milepost sql 'select City, count(*), sum(Amount) from Order group by City'");
            page.line(format!("  curl -H \"Authorization: Bearer {token}\" {url}/api/v1/status"));
            page.gap();
            page.line("Ctrl-C stops it and deletes its data.");
        })?;
        loop {
            std::thread::sleep(Duration::from_secs(1));
            company.take_live_orders(now());
            client.send(&company.events_until(now()), Mode::Buffered)?;
        }
    })
}

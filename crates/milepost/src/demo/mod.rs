//! `milepost demo`: a server on throw-away data, fed by a simulated company.

mod company;
mod gateway;

use std::time::Duration;

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{Deploy, File, Mode, NewNote, Saving, sign_in_link};
use milepost_model::time::Time;

use self::company::{Company, FEATURED_ORDER};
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

/// Gives how many events were due.
fn send(client: &Client, company: &mut Company, mode: Mode) -> Result<u64> {
    let (events, messages) = company.sent_until(now());
    Ok(client.send(&events, mode)?.accepted + client.track(&messages, mode)?.accepted)
}

/// Gives the portal dashboards, a saved search and a note.
fn furnish(client: &Client) -> Result<()> {
    for saving in serde_json::from_str::<Vec<Saving>>(include_str!("saved.json"))? {
        client.save(&saving)?;
    }
    client.add_note(&NewNote {
        activity: "Order".into(),
        id: format!("PO-{FEATURED_ORDER}"),
        text: "The customer has called twice. Can someone ask the carrier where this parcel is?".into(),
        author: "Support desk".into(),
        at: None,
    })?;
    Ok(())
}

pub(crate) fn run(args: Args, output: &Output) -> Result<()> {
    let (folder, output) = (tempfile::Builder::new().prefix("milepost-demo-").tempdir()?, *output);
    serve(folder.path().into(), args.serving, move |url, token| {
        let client = Client::new(Some(&url), Some(&token));
        let files = vec![File { name: "demo".into(), text: include_str!("definitions.toml").into() }];
        client.deploy(&Deploy { files, dry_run: false })?;
        let mut company = Company::with_history(now());
        let history = send(&client, &mut company, Mode::Direct)?;
        furnish(&client)?;
        let portal = sign_in_link(&url, &token);
        output.print(&serde_json::json!({ "url": url, "token": token, "portal": portal }), |page| {
            page.line(format!("The demo is running on {url}, with {} and more arriving.", counted(history, "event")));
            page.line("Open the portal, and look for 4711:");
            page.gap();
            page.line(format!("  {portal}"));
            page.gap();
            page.line("Or in another terminal, try:");
            page.gap();
            if !url.ends_with(milepost_client::api::DEFAULT_ADDRESS) {
                page.line(format!("  export MILEPOST_URL={url}"));
            }
            page.line("  milepost find 4711");
            page.line("  milepost show Order PO-4711");
            page.line("  milepost pivot Order --view Sales --by Place --across Stage --measures Orders --subtotals");
            page.line("  milepost map Order");
            page.line("  milepost messages search --state failed");
            page.line("  milepost overdue");
            page.line("  milepost attention --idle-for \"10 days\"");
            page.line("  milepost sql 'select City, count(*), sum(Amount) from Order group by City'");
            page.line(format!("  curl -H \"Authorization: Bearer {token}\" {url}/api/v1/status"));
            page.gap();
            page.line("Ctrl-C stops it and deletes its data.");
        })?;
        loop {
            std::thread::sleep(Duration::from_secs(1));
            company.take_live_orders(now());
            send(&client, &mut company, Mode::Buffered)?;
        }
    })
}

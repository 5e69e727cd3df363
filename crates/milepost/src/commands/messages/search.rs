//! `milepost messages search`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{Direction, MessageSearch, ServiceState, TrackedRecord};

use super::{properties, property, what_happened, word};
use crate::output::{Output, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A part of the body. Case is ignored, here and in names
    text: Option<String>,
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
    #[arg(long = "type", value_name = "NAME")]
    message_type: Option<String>,
    /// Of the service instance
    #[arg(long, value_parser = word::<ServiceState>(ServiceState::WORDS))]
    state: Option<ServiceState>,
    #[arg(long, value_parser = word::<Direction>(Direction::WORDS))]
    direction: Option<Direction>,
    /// May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = property)]
    property: Vec<(String, String)>,
    /// At or after this time
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Before this time
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
    /// Go on where a page ended
    #[arg(long, value_name = "CURSOR", allow_hyphen_values = true)]
    after: Option<String>,
}

pub(super) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let Args { text, service, message_type, state, direction, property, from, to, limit, after } = args;
    let (properties, limit) = (properties(property), Some(limit));
    let found = client.search_messages(&MessageSearch {
        service,
        message_type,
        state,
        direction,
        from,
        to,
        properties,
        text,
        limit,
        after,
    })?;
    output.print(&found, |page| {
        let row = |it: &TrackedRecord| {
            let [message, kind, error] =
                [&it.message, &it.message_type, &it.error].map(|text| text.clone().unwrap_or_default());
            [time(&it.at), it.service.clone(), it.state.to_string(), what_happened(it), message, kind, error]
        };
        page.table(["At (UTC)", "Service", "State", "What", "Message", "Type", "Error"], found.records.iter().map(row));
        let remarks = [
            found
                .records
                .is_empty()
                .then(|| format!("Nothing matches{}.", if found.next.is_some() { " so far" } else { "" })),
            found.not_searched.as_ref().map(|what| format!("Not searched: {what}.")),
            found.next.as_ref().map(|next| format!("… go on with --after {next}")),
        ];
        page.remarks(remarks);
    })
}

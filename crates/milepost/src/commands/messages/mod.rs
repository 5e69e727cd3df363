//! `milepost messages`.

mod bodies;
mod flow;
mod search;

use std::path::PathBuf;

use anyhow::{Context, Result};
use base64::Engine;
use indexmap::IndexMap;
use itertools::Itertools;
use milepost_client::Client;
use milepost_client::api::{Direction, Message, Mode, PageQuery, Scalar, ServiceKind, TrackedRecord};

use super::{send, word};
use crate::output::{Output, Page, number, time};
use crate::sender::Stream;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Send records of messages from a JSON or NDJSON file
    Send(send::Args),
    /// Track a file as one message's body
    Track {
        /// `-` is standard input
        file: PathBuf,
        #[command(flatten)]
        envelope: Envelope,
        /// The message's ID [default: a new one, which is printed]
        #[arg(long)]
        id: Option<String>,
        /// The service instance's ID [default: a new one]
        #[arg(long, value_name = "ID")]
        instance: Option<String>,
    },
    /// List the newest records that match
    Search(search::Args),
    /// Show everything upstream and downstream of a message, a trace or a service instance
    Flow(Paged),
    /// List a message's records, with their properties
    Show {
        #[command(flatten)]
        paged: Paged,
        /// The ID is a service instance's
        #[arg(long)]
        service_instance: bool,
    },
    /// Write a message's body to standard output
    Body(bodies::Args),
    /// Compare two messages' bodies, laid out for reading
    Diff { first: String, second: String },
}

#[derive(clap::Args)]
pub(crate) struct Paged {
    id: String,
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    #[arg(long, value_name = "N", default_value_t = 1000)]
    limit: usize,
}

/// What a record says beside its body.
#[derive(clap::Args)]
pub(crate) struct Envelope {
    #[arg(long, value_name = "NAME", default_value = "Files")]
    service: String,
    #[arg(long, default_value_t = ServiceKind::Receive, value_parser = word::<ServiceKind>(ServiceKind::WORDS))]
    kind: ServiceKind,
    #[arg(long, default_value_t, value_parser = word::<Direction>(Direction::WORDS))]
    direction: Direction,
    #[arg(long = "type", value_name = "NAME")]
    message_type: Option<String>,
    /// May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = property)]
    property: Vec<(String, String)>,
    /// [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
}

fn property(text: &str) -> Result<(String, String)> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.into())).context("write NAME=VALUE")
}

fn properties(given: Vec<(String, String)>) -> IndexMap<String, Scalar> {
    given.into_iter().map(|(name, value)| (name, value.into())).collect()
}

pub(super) fn base64_of(file: &std::path::Path) -> Result<String> {
    Ok(base64::prelude::BASE64_STANDARD.encode(super::read_bytes(file)?))
}

impl Envelope {
    /// With new IDs.
    pub(super) fn around(self, file: &std::path::Path) -> Result<Message> {
        let new_id = || format!("{:032x}", rand::random::<u128>());
        Ok(Message {
            service: self.service,
            instance: new_id(),
            kind: Some(self.kind),
            direction: Some(self.direction),
            message: Some(new_id()),
            at: self.at,
            message_type: self.message_type,
            properties: properties(self.property),
            body_base64: Some(base64_of(file)?),
            ..Message::default()
        })
    }
}

impl Paged {
    fn query(&self) -> PageQuery {
        PageQuery { id: None, offset: Some(self.offset), limit: Some(self.limit) }
    }
}

pub(crate) fn run(command: Command, client: &Client, output: &Output) -> Result<()> {
    match command {
        Command::Send(args) => send::run(&args, Stream::Messages, client, output),
        Command::Track { file, envelope, id, instance } => {
            let new = envelope.around(&file)?;
            let message = Message { instance: instance.unwrap_or(new.instance), message: id.or(new.message), ..new };
            let receipt = client.track(std::slice::from_ref(&message), Mode::Direct)?;
            let (id, instance) = (message.message.unwrap_or_default(), message.instance);
            crate::sender::fail_on_rejections(&receipt)?;
            output.print(&serde_json::json!({ "message": id, "instance": instance }), |page| {
                page.line(format!("Tracked as {id}."))
            })
        }
        Command::Search(args) => search::run(args, client, output),
        Command::Flow(paged) => {
            let found = client.flow(&paged.id, &paged.query())?;
            output.print(&found, |page| flow::print(page, &found))
        }
        Command::Show { paged, service_instance } => {
            let read = if service_instance { Client::service_instance } else { Client::message };
            let found = read(client, &paged.id, &paged.query())?;
            output.print(&found, |page| {
                found.records.iter().for_each(|record| print_record(page, record));
                go_on(page, found.next_offset);
            })
        }
        Command::Body(args) => bodies::write(args, client),
        Command::Diff { first, second } => bodies::compare([&first, &second], client, output),
    }
}

fn go_on(page: &mut Page, next_offset: Option<usize>) {
    page.remarks([next_offset.map(|next| format!("… go on with --offset {next}"))]);
}

fn what_happened(record: &TrackedRecord) -> String {
    record.direction.map(Direction::word).into_iter().chain(record.stage.as_deref()).join(", ")
}

fn print_record(page: &mut Page, record: &TrackedRecord) {
    page.gap();
    let TrackedRecord { service, instance, state, .. } = record;
    page.line(format!("{} UTC, {service} {instance} ({state}): {}", time(&record.at), what_happened(record)));
    let body = record.body.as_ref().map(|body| format!("{} bytes, SHA-256 {}", number(body.bytes), body.sha256));
    let withheld = record.body_withheld.as_ref().map(|cause| format!("not stored, because {cause}"));
    for (name, value) in [
        ("Message", &record.message),
        ("Type", &record.message_type),
        ("Error", &record.error),
        ("Body", &body.or(withheld)),
    ] {
        value.iter().for_each(|value| page.line(format!("  {name}: {value}")));
    }
    record.properties.iter().for_each(|(name, value)| page.line(format!("  {name} = {value}")));
}

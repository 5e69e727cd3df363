//! Sends one notice through one channel. An error is `Invalid` if this notice was refused, and `Unavailable` if any would fail.

mod mail;
mod webhook;

use std::io::Write;
use std::path::Path;

use itertools::Itertools;
use milepost_api::{Channel, Dispatch, NoticeState, Secret, Shape};
use milepost_engine::{Error, Result};
use milepost_model::time::Time;

use crate::registry::json;

/// People are shown this many IDs, and follow the link for the rest.
const SHOWN_IDS: usize = 20;
const SHOWN_ID_CHARS: usize = 80;

pub(crate) fn kind(channel: &Channel) -> &'static str {
    match channel {
        Channel { smtp: Some(_), .. } => "email",
        Channel { folder: Some(_), .. } => "file",
        Channel { shape: Shape::Json, .. } => "webhook",
        Channel { shape, .. } => shape.word(),
    }
}

/// `subscriber` is an address that takes the place of the channel's own.
pub(crate) fn send(channel: &Channel, dispatch: &Dispatch, subscriber: Option<&str>, now: Time) -> Result<()> {
    match (&channel.webhook, &channel.smtp, &channel.folder) {
        (Some(address), ..) => webhook::send(channel, address, dispatch, now),
        (_, Some(server), _) => mail::send(channel, server, dispatch, subscriber),
        (.., Some(folder)) => write_file(Path::new(folder), &dispatch.id, &json(dispatch)?)
            .map_err(|error| Error::Unavailable(format!("cannot write in {folder}: {error}"))),
        _ => Err(Error::internal("a channel leads nowhere")),
    }
}

/// A reader of the folder never sees half a file.
fn write_file(folder: &Path, id: &str, bytes: &[u8]) -> std::io::Result<()> {
    let (draft, path) = (folder.join(format!(".{id}.part")), folder.join(format!("{id}.json")));
    std::fs::create_dir_all(folder)?;
    let mut file = std::fs::File::create(&draft)?;
    file.write_all(bytes).and_then(|()| file.sync_all())?;
    drop(file);
    std::fs::rename(draft, path)?;
    #[cfg(unix)]
    std::fs::File::open(folder)?.sync_all()?;
    Ok(())
}

fn reveal(secret: &Secret) -> Result<String> {
    secret.reveal().map_err(Error::Unavailable)
}

fn title(dispatch: &Dispatch) -> String {
    format!("{}{}", dispatch.alert, if dispatch.state == NoticeState::Resolved { ": resolved" } else { "" })
}

/// What people read, without the title and the link.
fn paragraphs(dispatch: &Dispatch) -> Vec<String> {
    let shown = dispatch.instances.iter().take(SHOWN_IDS);
    let id =
        |id: &str| id.chars().take(SHOWN_ID_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect::<String>();
    let mut ids = shown.map(|instance| format!("{} {}", instance.activity, id(&instance.id))).join("\n");
    if dispatch.instances.len() > SHOWN_IDS {
        ids += &format!("\nand {} more", dispatch.count - SHOWN_IDS as u64);
    }
    [dispatch.message.clone(), dispatch.text.clone(), ids].into_iter().filter(|text| !text.is_empty()).collect()
}

//! The databases that the server connects to. An entry replaces the whole of one.

use milepost_api::{Address, Secret};
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::views::read::apply_named;
use super::{Definitions, Problem, Reading, whole};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Connection {
    /// It is there once deployed.
    pub url: Option<Address>,
    pub password: Option<Secret>,
    /// A table of events that the server drains, maybe as `schema.table`.
    pub outbox: Option<String>,
}

fn check_url(url: &str) -> Result<(), &'static str> {
    let rest = ["postgres://", "postgresql://"].iter().find_map(|scheme| url.strip_prefix(scheme));
    let rest = rest.ok_or("this is no URL of PostgreSQL; write it like postgres://user@host/database")?;
    if rest.contains("password=") || rest.rsplit_once('@').is_some_and(|(user, _)| user.contains(':')) {
        return Err("this URL holds a password; take it out, and add password = { env = \"NAME\" }");
    }
    Ok(())
}

pub(super) fn apply_connections(
    definitions: &mut Definitions,
    section: &Entry<'_>,
    reading: &mut Reading,
) -> Result<(), Problem> {
    apply_named(&mut definitions.connections, section, reading, |entry, _, _| {
        let connection: Connection = whole::read(entry)?;
        let settings = entry.settings(&["url", "password", "outbox", "removed"])?;
        let url = settings.need("url")?;
        if let Some(Address::Plain(text)) = &connection.url {
            check_url(text).map_err(|error| url.explained(error))?;
        }
        Ok(connection)
    })
}

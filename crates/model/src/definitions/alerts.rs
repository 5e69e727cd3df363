//! Reads a file's alerts and channels.

use milepost_api::{Address, AlertRule, Channel, Encryption, Shape};

use super::entry::Entry;
use super::views::read::apply_named;
use super::whole::read;
use super::{Definitions, Problem, Reading};
use crate::alerts::Fault;

/// Names one key of an alert, or with an empty one the whole alert.
pub fn place(alert: &str, key: &str) -> String {
    format!("alerts.{alert}.{key}").trim_end_matches('.').into()
}

pub(super) fn apply_alerts(
    definitions: &mut Definitions,
    section: &Entry<'_>,
    reading: &mut Reading,
) -> Result<(), Problem> {
    apply_named(&mut definitions.alerts, section, reading, |entry, _, reading| {
        reading.places.push((place(entry.key, ""), entry.span.clone()));
        reading.places.extend(entry.children()?.into_iter().map(|it| (place(entry.key, it.key), it.span)));
        read::<AlertRule>(entry)
    })
}

pub(super) fn apply_channels(
    definitions: &mut Definitions,
    section: &Entry<'_>,
    reading: &mut Reading,
) -> Result<(), Problem> {
    apply_named(&mut definitions.channels, section, reading, |entry, _, _| {
        let (channel, settings) = (read(entry)?, entry.children()?);
        let located = |(key, error): Fault| settings.iter().find(|it| it.key == key).unwrap_or(entry).explained(&error);
        check_channel(&channel).map(|()| channel).map_err(located)
    })
}

fn check_channel(channel: &Channel) -> Result<(), Fault> {
    let refuse = |wrong: bool, key, error: &str| if wrong { Err((key, error.to_owned())) } else { Ok(()) };
    let Channel { webhook, shape, secret, smtp, encryption, user, password, from, to, folder } = channel;
    let kinds = [webhook.is_some(), smtp.is_some(), folder.is_some()].into_iter().filter(|is_given| *is_given).count();
    refuse(kinds != 1, "", "a channel is of one kind; give it webhook, smtp or folder")?;
    let for_hooks = *shape != Shape::Json || secret.is_some();
    refuse(for_hooks && webhook.is_none(), "", "shape and secret go with a webhook; leave them out")?;
    let for_mail = user.is_some() || from.is_some() || !to.is_empty() || *encryption != Encryption::StartTls;
    refuse(for_mail && smtp.is_none(), "", "encryption, user, from and to go with smtp; leave them out")?;
    refuse(smtp.is_some() && from.is_none(), "smtp", "mail needs a sender; add from = …")?;
    refuse(user.is_some() != password.is_some(), "user", "user and password go together; give both or neither")?;
    let exposed = password.is_some() && *encryption == Encryption::None;
    refuse(exposed, "encryption", "the password would travel unencrypted; use starttls or tls")?;
    let is_bad =
        |address: &String| !is_mail_address(address.trim_end_matches('>').rsplit('<').next().unwrap_or_default());
    refuse(from.iter().any(is_bad), "from", "this is no e-mail address; write it like milepost@example.com")?;
    refuse(to.iter().any(is_bad), "to", "one of these is no e-mail address; write each like desk@example.com")?;
    if let Some(Address::Plain(url)) = webhook {
        let host = ["http://", "https://"].iter().find_map(|scheme| url.strip_prefix(scheme)?.split('/').next());
        refuse(host.is_none_or(str::is_empty), "webhook", "this is no URL; start it with https:// or http://")?;
        let holds_secret = *shape != Shape::Json || host.is_some_and(|host| host.contains('@'));
        refuse(
            holds_secret,
            "webhook",
            "this URL is a secret; say where the server finds it, like { env = \"NAME\" }",
        )?;
    }
    Ok(())
}

/// The mail library has the last word. This catches the slips at once.
pub fn is_mail_address(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "@,;<>".contains(c))
    };
    text.len() <= 254 && text.split_once('@').is_some_and(|(name, host)| is_part(name) && is_part(host))
}

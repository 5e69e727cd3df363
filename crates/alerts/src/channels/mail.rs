//! Plain-text mail by SMTP.

use std::time::Duration;

use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Mailbox, Message};
use lettre::transport::smtp::authentication::Credentials;
use lettre::{SmtpTransport, Transport};
use milepost_api::{Channel, Dispatch, Encryption, Priority};
use milepost_engine::{Error, Result};

use super::{paragraphs, reveal, title};

const PATIENCE: Duration = Duration::from_secs(30);

fn mailbox(text: &str) -> Result<Mailbox> {
    text.parse().map_err(|error| Error::Invalid(format!("{text:?} is no e-mail address: {error}")))
}

fn message(channel: &Channel, dispatch: &Dispatch, subscriber: Option<&str>) -> Result<Message> {
    let from = mailbox(channel.from.as_deref().unwrap_or_default())?;
    let id = format!("<{}.milepost@{}>", dispatch.id, from.email.domain());
    let mut message =
        Message::builder().message_id(Some(id)).from(from).subject(title(dispatch)).header(ContentType::TEXT_PLAIN);
    for address in subscriber.map_or_else(|| channel.to.iter().map(String::as_str).collect(), |own| vec![own]) {
        message = message.to(mailbox(address)?);
    }
    let importance = if dispatch.priority == Priority::Medium { "normal" } else { dispatch.priority.word() };
    for (name, value) in [("Importance", importance), ("Auto-Submitted", "auto-generated")] {
        message = message.raw_header(HeaderValue::new(HeaderName::new_from_ascii_str(name), value.into()));
    }
    let text = format!("{}\n\n{}\n", paragraphs(dispatch).join("\n\n"), dispatch.url);
    message
        .body(text)
        .map_err(|_| Error::Invalid("the channel has no address to send to; give it `to`, or subscribe".into()))
}

pub(super) fn send(channel: &Channel, server: &str, dispatch: &Dispatch, subscriber: Option<&str>) -> Result<()> {
    let failed = |error: lettre::transport::smtp::Error| {
        let (is_refused, cause) = (
            error.status().is_some_and(|code| matches!(code.into(), 550..=554u16)),
            format!("mail through {server} failed: {error}"),
        );
        if is_refused { Error::Invalid(cause) } else { Error::Unavailable(cause) }
    };
    let with_port = server.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
    let (host, port) = with_port.unwrap_or((server, None));
    let host = host.trim_matches(['[', ']']);
    let mut transport = match channel.encryption {
        Encryption::StartTls => SmtpTransport::starttls_relay(host).map_err(failed)?,
        Encryption::Tls => SmtpTransport::relay(host).map_err(failed)?,
        Encryption::None => SmtpTransport::builder_dangerous(host),
    };
    if let Some(port) = port {
        transport = transport.port(port);
    }
    if let Some((user, password)) = channel.user.as_ref().zip(channel.password.as_ref()) {
        transport = transport.credentials(Credentials::new(user.clone(), reveal(password)?));
    }
    // One address that is refused must not keep the notice from the others.
    let transport = transport.timeout(Some(PATIENCE)).allow_partial_recipients(true).build();
    transport.send(&message(channel, dispatch, subscriber)?).map(drop).map_err(failed)
}

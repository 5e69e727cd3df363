//! Webhooks, signed as the Standard Webhooks specification says, and the shapes that Slack and Teams take.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use milepost_api::{Address, Channel, Dispatch, Shape};
use milepost_engine::{Error, Result};
use milepost_model::time::Time;
use serde_json::{Value, json};
use sha2::Sha256;

use super::{paragraphs, reveal, title};
use crate::registry::json;

/// Slack refuses a longer text in a block.
const SLACK_CHARS: usize = 3000;

/// Users' text goes in `plain_text`, where it can mention and link nothing.
fn for_slack(dispatch: &Dispatch) -> Value {
    let plain = |text: &str| json!({"type": "plain_text", "text": text.chars().take(SLACK_CHARS).collect::<String>(), "emoji": false});
    let escaped = title(dispatch).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let sections = paragraphs(dispatch).into_iter().map(|text| json!({"type": "section", "text": plain(&text)}));
    let link =
        json!({"type": "section", "text": {"type": "mrkdwn", "text": format!("<{}|Open in Milepost>", dispatch.url)}});
    let blocks = [json!({"type": "header", "text": plain(&title(dispatch))})].into_iter().chain(sections).chain([link]);
    json!({"text": escaped, "mrkdwn": false, "blocks": Vec::from_iter(blocks)})
}

/// An Adaptive Card. Its text runs, unlike its text blocks, are not Markdown.
fn for_teams(dispatch: &Dispatch) -> Value {
    let line = |text: &str, weight| json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, "weight": weight}]});
    let paragraphs = paragraphs(dispatch);
    let lines = paragraphs.iter().flat_map(|text| text.lines()).map(|text| line(text, "Default"));
    let card = json!({
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": Vec::from_iter([line(&title(dispatch), "Bolder")].into_iter().chain(lines)),
        "actions": [{"type": "Action.OpenUrl", "title": "Open in Milepost", "url": dispatch.url}],
    });
    json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]})
}

fn signature(secret: &str, signed: &[&[u8]]) -> Result<String> {
    let key = secret.strip_prefix("whsec_").map_or_else(|| Ok(secret.into()), |key| STANDARD.decode(key));
    let key = key.ok().filter(|key| !key.is_empty());
    let key = key.ok_or_else(|| Error::Unavailable("the secret is empty, or is not Base64 after whsec_".into()))?;
    let mac = Hmac::<Sha256>::new_from_slice(&key).map_err(Error::internal)?.chain_update(signed.join(&b'.'));
    Ok(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
}

pub(super) fn send(channel: &Channel, address: &Address, dispatch: &Dispatch, now: Time) -> Result<()> {
    let url = match address {
        Address::Plain(url) => url.clone(),
        Address::Secret(secret) => reveal(secret)?,
    };
    let body = match channel.shape {
        Shape::Json => json(dispatch)?,
        Shape::Slack => json(&for_slack(dispatch))?,
        Shape::Teams => json(&for_teams(dispatch))?,
    };
    let (seconds, request) = ((now.0 / 1_000_000).to_string(), milepost_access::outbound_agent().post(&url));
    let mut request = request
        .content_type("application/json")
        .header("webhook-id", &dispatch.id)
        .header("webhook-timestamp", &seconds);
    if let Some(secret) = &channel.secret {
        request = request.header(
            "webhook-signature",
            signature(&reveal(secret)?, &[dispatch.id.as_bytes(), seconds.as_bytes(), &body])?,
        );
    }
    match request.send(body) {
        Ok(reply) if reply.status().is_success() => Ok(()),
        Ok(reply) if matches!(reply.status().as_u16(), 400 | 413 | 422) => {
            Err(Error::Invalid(format!("the receiver refused it with {}", reply.status())))
        }
        Ok(reply) => Err(Error::Unavailable(format!("the receiver answered {}", reply.status()))),
        // These would quote the URL, which may be a secret.
        Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => {
            Err(Error::Unavailable("the webhook's address is no URL".into()))
        }
        Err(error) => Err(Error::Unavailable(format!("the receiver was not reached: {error}"))),
    }
}

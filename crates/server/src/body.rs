//! Reads request bodies within bounds, whatever their `Content-Type` says.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use axum::body::BodyDataStream;
use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_ENCODING;
use futures::StreamExt;
use milepost_engine::Error;
use milepost_model::limits::REQUEST_BYTES;
use serde::de::DeserializeOwned;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use crate::App;
use crate::problem::{Problem, Result};

const BUDGET_BYTES: usize = 4 * REQUEST_BYTES;
const WAIT_FOR_BUDGET: Duration = Duration::from_secs(10);
const WAIT_FOR_BODY: Duration = Duration::from_secs(300);
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The bytes that all bodies in memory may take together.
pub(crate) struct Budget(Arc<Semaphore>);

impl Default for Budget {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(BUDGET_BYTES)))
    }
}

impl Budget {
    async fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit> {
        let share = timeout(WAIT_FOR_BUDGET, self.0.clone().acquire_many_owned(bytes as u32)).await;
        Ok(share.ok().and_then(std::result::Result::ok).ok_or_else(busy)?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Framing {
    Plain,
    /// One message after a byte that says whether it is compressed, and four that give its length.
    Grpc,
}

/// A body, unpacked and in UTF-8 if it was in UTF-16.
pub(crate) struct Text {
    bytes: Vec<u8>,
    _share: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn busy() -> Error {
    Error::Busy("too many large requests are under way, and this one was not taken; send it again".into())
}

fn too_large() -> Problem {
    Error::TooLarge(format!("a body has at most {} MiB once unpacked; send several requests", REQUEST_BYTES >> 20))
        .into()
}

/// Reads a refused body for a moment. Many clients cannot see the reply until they have sent everything.
pub(crate) async fn discard(mut frames: BodyDataStream) {
    timeout(Duration::from_secs(2), async { while let Some(Ok(_)) = frames.next().await {} }).await.ok();
}

async fn receive(
    frames: &mut BodyDataStream,
    budget: &Budget,
    framing: Framing,
    mut is_deflated: bool,
) -> Result<Text> {
    if axum::body::HttpBody::size_hint(frames).lower() > REQUEST_BYTES as u64 {
        return Err(too_large());
    }
    // The budget is taken as bytes come, so that a slow sender holds only what it has sent.
    let (mut share, mut bytes, deadline) = (budget.take(0).await?, Vec::new(), Instant::now() + WAIT_FOR_BODY);
    let broken =
        |cause: String| Error::Invalid(format!("the body did not arrive whole, and nothing was taken: {cause}"));
    while let Some(frame) = timeout_at(deadline, frames.next()).await.map_err(|error| broken(error.to_string()))? {
        let frame = frame.map_err(|error| broken(error.to_string()))?;
        if bytes.len() + frame.len() > REQUEST_BYTES {
            return Err(too_large());
        }
        share.merge(budget.take(frame.len()).await?);
        bytes.extend_from_slice(&frame);
    }
    if framing == Framing::Grpc {
        let whole = |([_, length @ ..], rest): &(&[u8; 5], &[u8])| u32::from_be_bytes(*length) as usize == rest.len();
        let (head, rest) =
            bytes.split_first_chunk().filter(whole).ok_or_else(|| broken("it is not one gRPC message".into()))?;
        is_deflated = head[0] != 0 && !rest.starts_with(&GZIP_MAGIC);
        bytes.drain(..5);
    }
    if is_deflated || bytes.starts_with(&GZIP_MAGIC) {
        (bytes, share) =
            tokio::task::spawn_blocking(move || unpack(&bytes, share)).await.map_err(Error::internal)??;
    }
    match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => drop(bytes.drain(..mark)),
        Some((encoding, mark)) => {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
            bytes = text.ok_or_else(|| broken(format!("it is not valid {}", encoding.name())))?.into_owned().into();
        }
        None => {}
    }
    Ok(Text { bytes, _share: share })
}

fn unpack(packed: &[u8], mut share: OwnedSemaphorePermit) -> Result<(Vec<u8>, OwnedSemaphorePermit)> {
    let mut decoder: Box<dyn Read> = match packed.starts_with(&GZIP_MAGIC) {
        true => Box::new(flate2::read::MultiGzDecoder::new(packed)),
        false => Box::new(flate2::read::ZlibDecoder::new(packed)),
    };
    let mut bytes = Vec::new();
    let damaged = |error| {
        Error::Invalid(format!(
            "the compressed body is damaged, or neither gzip nor deflate, and nothing was taken: {error}"
        ))
    };
    while let count @ 1.. = decoder.by_ref().take(1 << 20).read_to_end(&mut bytes).map_err(damaged)? {
        if bytes.len() > REQUEST_BYTES {
            return Err(too_large());
        }
        share.merge(share.semaphore().clone().try_acquire_many_owned(count as u32).map_err(|_| busy())?);
    }
    Ok((bytes, share))
}

impl Text {
    pub(crate) async fn read(request: Request, app: &App, framing: Framing) -> Result<Self> {
        // Gzip is known by its first bytes.
        let is_deflated =
            request.headers().get(CONTENT_ENCODING).is_some_and(|it| it.as_bytes().eq_ignore_ascii_case(b"deflate"));
        let mut frames = request.into_body().into_data_stream();
        let text = receive(&mut frames, &app.budget, framing, is_deflated).await;
        if text.is_err() {
            discard(frames).await;
        }
        text
    }
}

impl FromRequest<Arc<App>> for Text {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self> {
        Self::read(request, app, Framing::Plain).await
    }
}

/// A body that holds one JSON value.
pub(crate) struct Payload<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Payload<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self> {
        let parsed = serde_json::from_slice(Text::from_request(request, app).await?.as_ref());
        Ok(Self(
            parsed
                .map_err(|error| Error::Invalid(format!("the body is not the JSON that this route takes: {error}")))?,
        ))
    }
}

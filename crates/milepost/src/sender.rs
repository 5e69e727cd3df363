//! Sends a stream of events or records in order, one request travelling while the next is filled.

use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Context, Result, anyhow, bail};
use milepost_client::Client;
use milepost_client::api::{Mode, Receipt};

use crate::output::{counted, printable};

const BATCH_EVENTS: usize = 10_000;
const BATCH_BYTES: usize = 8 << 20;
const LISTED_REJECTIONS: usize = 10;

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Events,
    Messages,
}

#[derive(Default)]
struct Batch {
    body: Vec<u8>,
    /// Each event's line in the user's file.
    lines: Vec<u64>,
}

pub(crate) struct Sender {
    batch: Batch,
    batches: SyncSender<Batch>,
}

impl Sender {
    pub(crate) fn push(&mut self, line: u64, event: &[u8]) -> Result<()> {
        // A large one goes alone, so that the request stays within the limit.
        if event.len() >= BATCH_BYTES {
            self.flush()?;
        }
        self.batch.body.extend(event);
        self.batch.body.push(b'\n');
        self.batch.lines.push(line);
        if self.batch.lines.len() >= BATCH_EVENTS || self.batch.body.len() >= BATCH_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.batch.lines.is_empty() {
            return Ok(());
        }
        self.batches.send(std::mem::take(&mut self.batch)).map_err(|_| anyhow!("sending stopped"))
    }
}

/// Sends whatever `produce` pushes. The receipt's lines and indexes are those of the whole stream.
pub(crate) fn send_all(
    client: &Client,
    stream: Stream,
    mode: Mode,
    produce: impl FnOnce(&mut Sender) -> Result<()>,
) -> Result<Receipt> {
    let (batches, queue) = sync_channel::<Batch>(1);
    let mut total = Receipt::default();
    let outcome = std::thread::scope(|scope| {
        let sending =
            scope.spawn(|| queue.into_iter().try_for_each(|batch| send_batch(client, stream, &batch, &mut total)));
        let mut sender = Sender { batch: Batch::default(), batches };
        let produced = produce(&mut sender).and(sender.flush());
        drop(sender);
        sending.join().map_err(|_| anyhow!("sending failed"))?.and(produced)
    });
    match outcome {
        Err(error) if total.accepted > 0 => {
            Err(error).context(format!("stopped after {}", counted(total.accepted, "accepted event")))
        }
        Err(error) => Err(error),
        Ok(()) => {
            // The journal is folded in order, so when an empty request is visible, all before it are.
            if mode == Mode::Direct {
                client.send(&[], Mode::Direct)?;
            }
            Ok(total)
        }
    }
}

fn send_batch(client: &Client, stream: Stream, batch: &Batch, total: &mut Receipt) -> Result<()> {
    let receipt = match stream {
        Stream::Events => client.send_json(&batch.body, Mode::Buffered)?,
        Stream::Messages => client.track_json(&batch.body, Mode::Buffered)?,
    };
    let sent_before = total.accepted + total.rejected.len() as u64;
    let place = |index: u64| (batch.lines[(index as usize).min(batch.lines.len() - 1)], index + sent_before);
    total.accepted += receipt.accepted;
    for mut rejection in receipt.rejected {
        (rejection.line, rejection.index) = place(rejection.index);
        total.rejected.push(rejection);
    }
    for mut unmapped in receipt.unmapped {
        (unmapped.line, unmapped.index) = place(unmapped.index);
        total.unmapped.push(unmapped);
    }
    Ok(())
}

/// Lists the first rejections on standard error, and fails if there are any.
pub(crate) fn fail_on_rejections(receipt: &Receipt) -> Result<()> {
    let unmapped = receipt.unmapped.iter().map(|it| (it.line, it.index, &it.error));
    let all = receipt.rejected.iter().map(|it| (it.line, it.index, &it.error)).chain(unmapped);
    for (line, index, error) in all.take(LISTED_REJECTIONS) {
        let place = if index >= line { format!(", event {}", index + 1) } else { String::new() };
        eprintln!("line {line}{place}: {}", printable(error));
    }
    match (receipt.rejected.len() + receipt.unmapped.len()) as u64 {
        0 => Ok(()),
        count => {
            bail!("{} rejected and kept; `milepost rejects` lists, corrects and replays them", counted(count, "event"))
        }
    }
}

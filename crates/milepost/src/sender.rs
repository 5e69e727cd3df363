//! Sends a stream of events in order, one request travelling while the next is filled.

use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Context, Result, anyhow, bail};
use milepost_client::Client;
use milepost_client::api::{Mode, Receipt};

use crate::output::{counted, printable};

const BATCH_EVENTS: usize = 10_000;
const BATCH_BYTES: usize = 8 << 20;
const LISTED_REJECTIONS: usize = 10;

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
    mode: Mode,
    produce: impl FnOnce(&mut Sender) -> Result<()>,
) -> Result<Receipt> {
    let (batches, queue) = sync_channel::<Batch>(1);
    let mut total = Receipt::default();
    let outcome = std::thread::scope(|scope| {
        let sending = scope.spawn(|| queue.into_iter().try_for_each(|batch| send_batch(client, &batch, &mut total)));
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

fn send_batch(client: &Client, batch: &Batch, total: &mut Receipt) -> Result<()> {
    let (receipt, sent_before) =
        (client.send_json(&batch.body, Mode::Buffered)?, total.accepted + total.rejected.len() as u64);
    total.accepted += receipt.accepted;
    for mut rejection in receipt.rejected {
        rejection.line = batch.lines[(rejection.index as usize).min(batch.lines.len() - 1)];
        rejection.index += sent_before;
        total.rejected.push(rejection);
    }
    Ok(())
}

/// Lists the first rejections on standard error, and fails if there are any.
pub(crate) fn fail_on_rejections(receipt: &Receipt) -> Result<()> {
    for rejection in receipt.rejected.iter().take(LISTED_REJECTIONS) {
        let shares_line = rejection.index >= rejection.line;
        let place = if shares_line { format!(", event {}", rejection.index + 1) } else { String::new() };
        eprintln!("line {}{place}: {}", rejection.line, printable(&rejection.error));
    }
    match receipt.rejected.len() as u64 {
        0 => Ok(()),
        count => {
            bail!("{} rejected and kept; `milepost rejects` lists, corrects and replays them", counted(count, "event"))
        }
    }
}

//! The engine's threads: when each wakes, and how they stop.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use tokio::sync::oneshot;

use crate::intake::{self, Appended, Submission};
use crate::{Core, Error, Result, fold, rows, upkeep};

/// How often an idle thread looks for work, and a failing one tries again.
const TICK: Duration = Duration::from_secs(1);
const REQUESTS_PER_SYNC: usize = 4096;

type Request = (Submission, oneshot::Sender<Result<Appended>>);

pub(crate) struct Workers {
    /// `None` asks the journal's thread to stop.
    requests: Sender<Option<Request>>,
    core: Arc<Core>,
    folder: Thread,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub(crate) fn start(core: &Arc<Core>) -> std::io::Result<Self> {
        let upkeep = repeat(core, "upkeep", upkeep::JOB, Core::keep_up_if_due)?;
        let segments = repeat(core, "segments", rows::JOB, Core::tend_segments)?;
        let segment_writer = segments.thread().clone();
        let folding = repeat(core, "fold", fold::JOB, move |core| {
            let (changed_bytes, budget) = (core.state().rows.changed_bytes(), core.settings.changed_rows_bytes);
            if changed_bytes > budget {
                segment_writer.unpark();
            }
            // Waiting for the segment writer is what bounds memory.
            if changed_bytes > 2 * budget {
                thread::sleep(Duration::from_millis(5));
                let stuck = Error::Unavailable("changed rows fill their memory, and cannot be written".into());
                return if core.faults.lock().contains_key(rows::JOB) { Err(stuck) } else { Ok(true) };
            }
            core.fold_next_batch()
        })?;
        let (requests, inbox) = channel();
        let folder = folding.thread().clone();
        let (shared, wake) = (core.clone(), folder.clone());
        let journal =
            thread::Builder::new().name("journal".into()).spawn(move || write_journal(&shared, &inbox, &wake))?;
        Ok(Self { requests, core: core.clone(), folder, threads: vec![journal, upkeep, folding, segments] })
    }

    pub(crate) fn append(&self, submission: Submission, reply: oneshot::Sender<Result<Appended>>) {
        // If the thread is gone, dropping `reply` tells the caller.
        self.requests.send(Some((submission, reply))).ok();
    }

    pub(crate) fn wake_fold(&self) {
        self.folder.unpark();
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.core.stopping.store(true, Ordering::SeqCst);
        self.requests.send(None).ok();
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}

/// A panic becomes a fault that `status` shows, instead of a thread that is silently gone.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Error::internal(message.unwrap_or("a panic")))
    })
}

/// Runs `step` again and again, and rests whenever it had nothing to do or failed.
fn repeat(
    core: &Arc<Core>,
    name: &str,
    job: &'static str,
    step: impl Fn(&Core) -> Result<bool> + Send + 'static,
) -> std::io::Result<JoinHandle<()>> {
    let core = core.clone();
    thread::Builder::new().name(name.into()).spawn(move || {
        while !core.stopping.load(Ordering::SeqCst) {
            let outcome = contain(|| step(&core));
            core.report(job, &outcome);
            match outcome {
                Ok(true) => {}
                Ok(false) => thread::park_timeout(TICK),
                Err(_) => thread::sleep(TICK),
            }
        }
    })
}

fn write_journal(core: &Core, inbox: &Receiver<Option<Request>>, folder: &Thread) {
    let (mut trimmed_through, mut stopping) = (0, false);
    while !stopping {
        let mut requests = Vec::new();
        match inbox.recv_timeout(TICK) {
            Ok(first) => requests.extend(std::iter::once(first).chain(inbox.try_iter()).take(REQUESTS_PER_SYNC)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        stopping = requests.iter().any(Option::is_none);
        let (submissions, replies): (Vec<_>, Vec<_>) = requests.into_iter().flatten().unzip();
        let folded_through = core.state().progress.position;
        if submissions.is_empty() && folded_through == trimmed_through && !core.faults.lock().contains_key(intake::JOB)
        {
            continue;
        }
        let outcome = contain(|| core.append(submissions));
        core.report(intake::JOB, &outcome);
        trimmed_through = folded_through;
        folder.unpark();
        let answers = outcome.unwrap_or_else(|error| replies.iter().map(|_| Err(error.clone())).collect());
        for (reply, answer) in replies.into_iter().zip(answers) {
            reply.send(answer).ok();
        }
    }
}

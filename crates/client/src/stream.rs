//! Sends events without waiting for the server, and keeps them on disk while it is away.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::{Client, Error, api, stamped};

const BATCH_BYTES: usize = 1 << 20;
const PAUSE: Duration = Duration::from_millis(500);
const ENDING: &str = "ndjson";

/// What a [`BufferedStream`] cannot tell its caller by a result.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    /// The server keeps the event for correction.
    #[error("an event was rejected: {}", .0.error)]
    Rejected(api::Rejection),
    /// Reported once, until sending works again.
    #[error("events wait in {}: {cause}", folder.display())]
    Unsent { folder: PathBuf, cause: String },
}

/// Events go to files in a folder, from which a thread sends them. A file goes once the server has it.
///
/// They reach the folder within half a second, on [`flush`](Self::flush), and when the stream is dropped. Streams may share
/// a folder, and each sends whatever it finds there, so give each server and token a folder of its own.
///
/// ```no_run
/// use milepost_client::api::Event;
/// use milepost_client::{BufferedStream, Client};
///
/// let stream = BufferedStream::new(Client::from_env(), "spool", |trouble| eprintln!("{trouble}"))?;
/// stream.send(Event { begin: true, ..Event::new("Order", "PO-1") })?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct BufferedStream {
    spool: Arc<Spool>,
    /// Dropping it stops the thread.
    wake: Option<SyncSender<()>>,
    thread: Option<JoinHandle<()>>,
}

struct Spool {
    folder: PathBuf,
    pending: Mutex<Vec<u8>>,
}

impl BufferedStream {
    pub fn new(
        client: Client,
        folder: impl Into<PathBuf>,
        report: impl FnMut(Trouble) + Send + 'static,
    ) -> io::Result<Self> {
        let spool = Arc::new(Spool { folder: folder.into(), pending: Mutex::default() });
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&spool.folder)?;
        let ((wake, woken), own) = (sync_channel(1), spool.clone());
        let send = move || own.keep_sending(&client.impatient(), &woken, report);
        Ok(Self {
            spool,
            wake: Some(wake),
            thread: Some(std::thread::Builder::new().name("milepost".into()).spawn(send)?),
        })
    }

    /// An event with no `at` gets the time of this call.
    pub fn send(&self, event: api::Event) -> io::Result<()> {
        let mut pending = self.spool.pending();
        serde_json::to_writer(&mut *pending, &stamped(event))?;
        pending.push(b'\n');
        let is_full = pending.len() >= BATCH_BYTES;
        drop(pending);
        if is_full { self.flush() } else { Ok(()) }
    }

    /// All events so far are synced to the folder when this returns.
    pub fn flush(&self) -> io::Result<()> {
        self.spool.write()?;
        self.wake.as_ref().map(|wake| wake.try_send(()));
        Ok(())
    }
}

/// Tries once more to send. What is left waits for the next stream on this folder.
impl Drop for BufferedStream {
    fn drop(&mut self) {
        self.wake = None;
        self.thread.take().map(JoinHandle::join);
    }
}

impl Spool {
    fn pending(&self) -> MutexGuard<'_, Vec<u8>> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A reader of the folder never sees half a file.
    fn write(&self) -> io::Result<()> {
        let mut pending = self.pending();
        if pending.is_empty() {
            return Ok(());
        }
        let draft = self.folder.join(format!(
            "{:020}-{:016x}.part",
            crate::next_stamp().as_microsecond(),
            rand::random::<u64>()
        ));
        let written = std::fs::File::create_new(&draft)
            .and_then(|mut file| file.write_all(&pending).and_then(|()| file.sync_all()));
        written.inspect_err(|_| _ = std::fs::remove_file(&draft))?;
        std::fs::rename(&draft, draft.with_extension(ENDING))?;
        pending.clear();
        #[cfg(unix)]
        std::fs::File::open(&self.folder)?.sync_all()?;
        Ok(())
    }

    fn keep_sending(&self, client: &Client, woken: &Receiver<()>, mut report: impl FnMut(Trouble)) {
        let (mut was_failing, mut is_last) = (false, false);
        loop {
            let outcome = self.write().and(self.send_all(client, &mut report));
            if let Some(error) = outcome.as_ref().err().filter(|_| !was_failing || is_last) {
                report(Trouble::Unsent { folder: self.folder.clone(), cause: error.to_string() });
            }
            if is_last {
                return;
            }
            was_failing = outcome.is_err();
            is_last = woken.recv_timeout(PAUSE) == Err(RecvTimeoutError::Disconnected);
        }
    }

    /// A file that is refused stays, and holds up no other.
    fn send_all(&self, client: &Client, report: &mut impl FnMut(Trouble)) -> io::Result<()> {
        let mut paths =
            std::fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == ENDING));
        paths.sort();
        let mut outcome = Ok(());
        for path in paths {
            let Some(body) = unless_gone(std::fs::read(&path))? else { continue };
            match client.write_once("events", &body, api::Mode::Buffered, &key_of(&path)) {
                Ok(receipt) => {
                    receipt.rejected.into_iter().map(Trouble::Rejected).for_each(&mut *report);
                    unless_gone(std::fs::remove_file(&path))?;
                }
                Err(Error::Refused(problem)) if matches!(problem.status, 400 | 403 | 409 | 413) => {
                    outcome = Err(io::Error::other(problem.detail));
                }
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        outcome
    }
}

fn key_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// Another stream may have sent the file.
fn unless_gone<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

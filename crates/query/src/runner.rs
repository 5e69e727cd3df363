//! The query threads, and the limits that they run under.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use bytes::Bytes;
use datafusion::error::DataFusionError;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{FunctionRegistry, SessionState, SessionStateBuilder};
use datafusion::prelude::SessionConfig;
use milepost_api::TableFormat;
use milepost_engine::{Error, Result};
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::Limits;

const QUERIES_AT_ONCE: usize = 16;
const SCRATCH_BYTES: u64 = 4 << 30;
/// Parts of the planner recurse without a guard. Only the pages that are used cost memory.
pub const STACK_BYTES: usize = 128 << 20;
const CLIENT_PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Runner {
    runtime: Option<Runtime>,
    session: SessionState,
    slots: Arc<Semaphore>,
    pub(crate) limits: Limits,
}

/// The results of a running query. Dropping it stops the query.
pub struct Chunks<T = Bytes> {
    receiver: mpsc::Receiver<T>,
    task: JoinHandle<Result<()>>,
    time_left: Duration,
    /// The time limit holds for each chunk, and not for all together.
    is_per_chunk: bool,
    limits: Limits,
}

pub(crate) struct Output<T>(mpsc::Sender<T>);

pub(crate) struct Beside {
    stop: futures::future::AbortHandle,
    thread: Option<std::thread::JoinHandle<()>>,
}

impl Runner {
    pub(crate) fn new(scratch: &Path, limits: Limits) -> anyhow::Result<Self> {
        tidy(scratch).with_context(|| format!("cannot prepare {}", scratch.display()))?;
        let disk = DiskManagerBuilder::default()
            .with_mode(DiskManagerMode::Directories(vec![scratch.into()]))
            .with_max_temp_directory_size(SCRATCH_BYTES);
        let environment =
            RuntimeEnvBuilder::new().with_memory_limit(limits.memory_bytes, 1.0).with_disk_manager_builder(disk);
        let mut config = SessionConfig::new().with_information_schema(true);
        let options = config.options_mut();
        options.catalog.default_catalog = crate::catalog::CATALOG.into();
        // So that `Amount = 19.99` compares exactly, and `Amount * 1.19` stays exact.
        options.sql_parser.parse_float_as_decimal = true;
        // Each round could double a text, and the memory limit would notice only afterwards.
        options.execution.enable_recursive_ctes = false;
        options.execution.parquet.pushdown_filters = true;
        let session = SessionStateBuilder::new_with_default_features()
            .with_config(config)
            .with_runtime_env(environment.build_arc()?);
        let session = session.with_analyzer_rules(crate::rewrites::analyzer_rules());
        let mut session = session.with_physical_optimizer_rule(Arc::new(crate::compact::CompactTopRows)).build();
        for function in crate::biztalk::functions().chain([crate::tracking::property()]) {
            session.register_udf(function.into())?;
        }
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .thread_name("query")
            .thread_stack_size(STACK_BYTES)
            .enable_time()
            .build()?;
        Ok(Self { runtime: Some(runtime), session, slots: Arc::new(Semaphore::new(QUERIES_AT_ONCE)), limits })
    }

    pub(crate) fn session(&self) -> SessionState {
        let mut session = self.session.clone();
        session.mark_start_execution();
        session
    }

    /// Starts `query` on the query threads, with a session of its own.
    pub(crate) async fn start<T, F>(&self, query: impl FnOnce(SessionState, Output<T>) -> F) -> Result<Chunks<T>>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let slot = timeout(self.limits.time, self.slots.clone().acquire_owned()).await;
        let slot =
            slot.map_err(|_| Error::Busy(format!("{QUERIES_AT_ONCE} queries are running; try again shortly")))?;
        let (sender, receiver) = mpsc::channel(2);
        let query = query(self.session(), Output(sender));
        let task = self.runtime().spawn(async move {
            let _slot = slot;
            query.await
        });
        Ok(Chunks { receiver, task, time_left: self.limits.time, is_per_chunk: false, limits: self.limits })
    }

    /// Runs `work` on a thread of its own, with the query threads for its tasks, until the result is dropped.
    pub(crate) fn beside(
        &self,
        name: &str,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> std::io::Result<Beside> {
        let (runtime, (work, stop)) = (self.runtime().handle().clone(), futures::future::abortable(work));
        let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES);
        Ok(Beside { stop, thread: Some(thread.spawn(move || _ = runtime.block_on(work))?) })
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("only dropping takes the runtime")
    }

    /// Runs a query that has one result.
    pub(crate) async fn run<T: Send + 'static, F>(&self, query: impl FnOnce(SessionState) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let sending = |session, output: Output<T>| {
            let query = query(session);
            async move { output.send(query.await?).await }
        };
        self.start(sending).await?.only().await
    }
}

/// For planning outside the query threads.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Deletes the folders that DataFusion left in a crash, and nothing else.
fn tidy(scratch: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(scratch)?;
    for entry in std::fs::read_dir(scratch)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().strip_prefix("datafusion-").is_some_and(|random| random.len() == 6) {
            std::fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

impl Drop for Runner {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Drop for Beside {
    fn drop(&mut self) {
        self.stop.abort();
        self.thread.take().map(std::thread::JoinHandle::join);
    }
}

impl<T> Output<T> {
    pub(crate) async fn send(&self, chunk: T) -> Result<()> {
        let sent = self.0.send_timeout(chunk, CLIENT_PATIENCE).await;
        sent.map_err(|_| Error::Unavailable("the client stopped reading the result".into()))
    }
}

impl<T> Chunks<T> {
    /// For a result whose size the stored rows bound, which may take as long as it keeps coming.
    pub(crate) fn timed_by_chunk(mut self) -> Self {
        self.is_per_chunk = true;
        self
    }

    /// A full sheet takes longer to write than any query to run, and comes as one chunk.
    pub(crate) fn timed_for(mut self, format: TableFormat) -> Self {
        if format == TableFormat::Xlsx {
            self.limits.time *= 3;
            self.time_left = self.limits.time;
        }
        self
    }

    pub(crate) async fn only(mut self) -> Result<T> {
        self.next().await?.ok_or_else(|| Error::internal("a query gave no result"))
    }

    /// The caller's thread keeps the time, since the query's may be too busy to. Not to be called after the end.
    pub async fn next(&mut self) -> Result<Option<T>> {
        let started = Instant::now();
        let next = timeout(self.time_left, async {
            match self.receiver.recv().await {
                Some(chunk) => Ok(Some(chunk)),
                None => (&mut self.task).await.map_err(Error::internal)?.map(|()| None),
            }
        });
        let next = next.await;
        self.time_left =
            if self.is_per_chunk { self.limits.time } else { self.time_left.saturating_sub(started.elapsed()) };
        next.unwrap_or_else(|_| {
            let seconds = self.limits.time.as_secs_f64();
            Err(Error::Invalid(format!(
                "the query was stopped at the time limit of {seconds} s; narrow it, or raise `serve --query-seconds`"
            )))
        })
    }
}

impl<T> Drop for Chunks<T> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Sorts DataFusion's errors by what the caller should do.
pub(crate) fn explain(error: DataFusionError) -> Error {
    match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => Error::Invalid(
            "the query was stopped at the memory limit; narrow it, or raise `serve --query-memory-mb`".into(),
        ),
        DataFusionError::External(cause) if cause.is::<Error>() => {
            cause.downcast_ref().cloned().unwrap_or_else(|| Error::internal(cause))
        }
        root @ (DataFusionError::ParquetError(_) | DataFusionError::ObjectStore(_) | DataFusionError::IoError(_)) => {
            Error::Unavailable(format!("reading rows failed: {root}"))
        }
        DataFusionError::SQL(cause, _) => Error::Invalid(cause.to_string()),
        DataFusionError::NotImplemented(what) => Error::Invalid(format!("not supported: {what}")),
        root @ DataFusionError::SchemaError(..) => Error::Invalid(format!(
            "{} Double quotes are for names, and single quotes for text.",
            root.message().replace('\n', " ")
        )),
        root => Error::Invalid(root.message().replace(['\n', '\t'], " ")),
    }
}

/// For an error of a view's row filter, whose message may quote a row that the filter hides.
pub(crate) fn veiled(error: DataFusionError) -> DataFusionError {
    let remedy = "a designer sees why by searching the activity with it";
    crate::table::external(match explain(error) {
        Error::Invalid(_) => Error::Invalid(format!("the view's row filter fails on some instance; {remedy}")),
        other => other,
    })
}

//! Scans rows for instances that the store will then tell about.
//!
//! Scans skip the query planner. It would cost more than most of them do, and once for each activity.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::TimestampMicrosecondType;
use datafusion::catalog::TableProvider;
use datafusion::error::Result as ScanResult;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::physical_plan::ExecutionPlanProperties;
use futures::TryStreamExt;
use milepost_engine::rows::{Column, Part, Table};
use milepost_engine::{Candidate, Error, Result, RowTest, Screen, State, Window};
use milepost_model::definitions::ActivityNo;
use milepost_model::time::Time;

use crate::Queries;
use crate::runner::explain;
use crate::table::{ActivityTable, external};

/// Bounds a batch's memory, however wide the activity is.
const CELLS_PER_BATCH: usize = 1 << 19;

/// Chooses rows, and puts them in order.
pub(crate) trait Picker: Send + Sync + 'static {
    fn needs(&self, column: &Column) -> bool;
    /// Calls `take` with each row that it wants and the row's place. The lowest places come first.
    fn pick(&self, rows: &Rows<'_>, take: &mut dyn FnMut(usize, Place)) -> ScanResult<()>;
}

pub(crate) type Place = (u8, i64);

pub(crate) struct Scan {
    activity: ActivityNo,
    /// With only the columns that the picker is given.
    table: Table,
    picker: Arc<dyn Picker>,
    test: Option<Arc<dyn RowTest>>,
}

impl Scan {
    /// One for each way in which the screen shows the activity, so that hidden rows take no place among the first.
    pub(crate) fn behind(screen: &Screen, state: &State, activity: ActivityNo, picker: Arc<dyn Picker>) -> Vec<Self> {
        let through = |window: Option<&Window>| {
            let mut table = state.table(activity);
            table.columns.retain(|column| match column.part {
                Part::Id | Part::RunAt | Part::LastAt => true,
                Part::Item(item) if window.is_some_and(|window| !window.items.contains_key(&item)) => false,
                _ => picker.needs(column),
            });
            Self { activity, table, picker: picker.clone(), test: window.and_then(|window| window.rows.clone()) }
        };
        match screen {
            Screen::Open => vec![through(None)],
            Screen::Windows(windows) => {
                windows.iter().filter(|it| it.activity == activity).map(Some).map(through).collect()
            }
        }
    }
}

/// A batch with the columns that the picker needs, and with the ID and the two times.
pub(crate) struct Rows<'a> {
    parts: &'a [Part],
    batch: &'a RecordBatch,
}

impl Rows<'_> {
    pub(crate) fn len(&self) -> usize {
        self.batch.num_rows()
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = (Part, &ArrayRef)> {
        self.parts.iter().copied().zip(self.batch.columns())
    }

    pub(crate) fn column(&self, wanted: Part) -> &ArrayRef {
        self.columns().find(|(part, _)| *part == wanted).expect("the picker asked for this column").1
    }

    pub(crate) fn times(&self, part: Part) -> &[i64] {
        self.column(part).as_primitive::<TimestampMicrosecondType>().values()
    }
}

type Placed = (Place, Candidate);

fn keep_first(found: &mut Vec<Placed>, limit: usize) {
    found.sort_unstable_by(|a, b| (a.0, &a.1.id, a.1.activity).cmp(&(b.0, &b.1.id, b.1.activity)));
    found.dedup_by(|a, b| a.1 == b.1);
    found.truncate(limit);
}

impl Queries {
    /// The first `limit` rows of all the scans together.
    pub(crate) async fn candidates(&self, scans: Vec<Scan>, limit: usize) -> Result<Vec<Candidate>> {
        let scan_all = |mut session: SessionState| async move {
            let mut found = Vec::new();
            for scan in scans {
                found.extend(run(&mut session, scan, limit).await?);
            }
            keep_first(&mut found, limit);
            Ok(found.into_iter().map(|(_, candidate)| candidate).collect())
        };
        self.runner.run(scan_all).await
    }
}

async fn run(session: &mut SessionState, mut scan: Scan, limit: usize) -> Result<Vec<Placed>> {
    let parts: Arc<[Part]> = scan.table.columns.iter().map(|column| column.part).collect();
    for column in scan.test.iter().flat_map(|test| test.columns()) {
        match parts.iter().position(|part| *part == column.part) {
            Some(position) => scan.table.columns[position] = column.clone(),
            None => scan.table.columns.push(column.clone()),
        }
    }
    *session.config_mut() = session.config().clone().with_batch_size(CELLS_PER_BATCH / scan.table.columns.len());
    let table = ActivityTable::new(scan.table);
    let plan = table.scan(session, None, &[], None).await.map_err(explain)?;
    let context = Arc::new(
        TaskContext::default()
            .with_session_config(session.config().clone())
            .with_runtime(session.runtime_env().clone()),
    );

    let mut tasks = tokio::task::JoinSet::new();
    for partition in 0..plan.output_partitioning().partition_count() {
        let batches = plan.execute(partition, context.clone()).map_err(explain)?;
        tasks.spawn(pick_from(batches, parts.clone(), scan.activity, scan.picker.clone(), scan.test.clone(), limit));
    }
    let mut found = Vec::new();
    while let Some(picked) = tasks.join_next().await {
        found.extend(picked.map_err(Error::internal)?.map_err(explain)?);
    }
    keep_first(&mut found, limit);
    Ok(found)
}

async fn pick_from(
    mut batches: SendableRecordBatchStream,
    parts: Arc<[Part]>,
    activity: ActivityNo,
    picker: Arc<dyn Picker>,
    test: Option<Arc<dyn RowTest>>,
    limit: usize,
) -> ScanResult<Vec<Placed>> {
    let (mut found, mut last_kept) = (Vec::new(), None);
    while let Some(mut batch) = batches.try_next().await? {
        if let Some(test) = &test {
            batch = filter_record_batch(&batch, &test.passed_by(&batch).map_err(external)?.into())?;
        }
        let rows = Rows { parts: &parts, batch: &batch };
        let (ids, starts) = (rows.column(Part::Id).as_string_view(), rows.times(Part::RunAt));
        picker.pick(&rows, &mut |row, place| {
            if last_kept.is_none_or(|last| place <= last) {
                found.push((place, Candidate { activity, id: ids.value(row).into(), run_at: Some(Time(starts[row])) }));
            }
            if found.len() / 2 > limit {
                keep_first(&mut found, limit);
                last_kept = found.last().map(|(place, _)| *place);
            }
        })?;
        // Lets other queries run, and this one be stopped.
        tokio::task::yield_now().await;
    }
    Ok(found)
}

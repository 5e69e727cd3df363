//! Scans rows for instances that the store will then tell about.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{Int64Type, TimestampMicrosecondType};
use datafusion::execution::SessionState;
use datafusion::prelude::{Expr, SessionContext, ident};
use milepost_engine::rows::{Part, Table};
use milepost_engine::{Candidate, Result};
use milepost_model::definitions::ActivityNo;
use milepost_model::time::Time;

use crate::Queries;
use crate::runner::explain;
use crate::table::ActivityTable;

pub(crate) struct Scan {
    pub(crate) activity: ActivityNo,
    pub(crate) table: Table,
    pub(crate) filter: Expr,
    /// A 64-bit integer. The lowest come first.
    pub(crate) order: Expr,
}

pub(crate) fn column(part: Part) -> Expr {
    ident(part.stored_name())
}

impl Queries {
    /// The first `limit` rows of all the scans together.
    pub(crate) async fn candidates(&self, scans: Vec<Scan>, limit: Option<usize>) -> Result<Vec<Candidate>> {
        let scan_all = |session: SessionState| async move {
            let (context, mut found) = (SessionContext::new_with_state(session), Vec::new());
            for scan in scans {
                found.extend(run(&context, scan, limit).await.map_err(explain)?);
            }
            found.sort_by(|a, b| (a.0, &a.1.id).cmp(&(b.0, &b.1.id)));
            Ok(found.into_iter().map(|(_, candidate)| candidate).take(limit.unwrap_or(usize::MAX)).collect())
        };
        self.runner.run(scan_all).await
    }
}

async fn run(
    context: &SessionContext,
    scan: Scan,
    limit: Option<usize>,
) -> datafusion::error::Result<Vec<(i64, Candidate)>> {
    let table = Arc::new(ActivityTable::new(scan.table, |column| Some(column.part.stored_name())));
    let mut rows = context.read_table(table.clone())?.filter(scan.filter)?;
    rows = rows.select([scan.order.alias("place"), column(Part::Id), column(Part::FirstAt)])?;
    if limit.is_some() {
        rows = rows.sort_by(vec![ident("place"), column(Part::Id)])?.limit(0, limit)?;
    }
    let mut found = Vec::new();
    for batch in rows.collect().await? {
        let (places, ids) = (batch.column(0).as_primitive::<Int64Type>(), batch.column(1).as_string_view());
        let starts = batch.column(2).as_primitive::<TimestampMicrosecondType>();
        found.extend((0..batch.num_rows()).map(|row| {
            let (id, first_at) = (ids.value(row).into(), Some(Time(starts.value(row))));
            (places.value(row), Candidate { activity: scan.activity, id, first_at })
        }));
    }
    Ok(found)
}

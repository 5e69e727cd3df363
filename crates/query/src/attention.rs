//! The instances that need someone: listing them, and closing them in bulk.

use arrow::datatypes::DataType;
use datafusion::prelude::{Expr, cast, lit};
use datafusion::scalar::ScalarValue;
use milepost_api::{Attention, AttentionQuery, Close, Closed, Trouble};
use milepost_engine::rows::Part;
use milepost_engine::{Candidate, Error, Result, State, page_size};
use milepost_model::correlation::Status;
use milepost_model::definitions::Activity;
use milepost_model::time::{Period, Time};

use crate::Queries;
use crate::candidates::{Scan, column};

const MAX_OFFSET: usize = 1_000_000;

impl Queries {
    pub async fn attention(&self, query: AttentionQuery) -> Result<Attention> {
        let (offset, limit) = (query.offset.unwrap_or(0), page_size(query.limit, 100)?);
        if offset > MAX_OFFSET {
            return Err(Error::Invalid(format!("offset is at most {MAX_OFFSET}; for more, filter on _status in SQL")));
        }
        let trouble = match query.kind.unwrap_or_default() {
            Trouble::Any => unfinished().or(column(Part::InConflict)),
            Trouble::Orphans => has(Status::Orphan),
            Trouble::Conflicts => column(Part::InConflict),
            Trouble::Waiting => has(Status::Active),
        };
        let (state, idle_since) = (self.engine.state(), self.idle_since(query.idle_for.as_deref())?);
        let activities = state.activities(query.activity.as_deref())?;
        let scans = activities.iter().map(|activity| scan(&state, activity, trouble.clone(), idle_since)).collect();
        let found = self.candidates(scans, Some(offset + limit + 1)).await?;
        let next_offset = (found.len() > offset + limit).then_some(offset + limit);
        let instances = self.engine.standings(found.into_iter().skip(offset).take(limit).collect()).await?;
        Ok(Attention { instances, next_offset })
    }

    pub async fn close(&self, activity: &str, request: Close) -> Result<Closed> {
        let (state, idle_since) = (self.engine.state(), self.idle_since(request.idle_for.as_deref())?);
        let activity = state.activity(activity)?;
        let candidates = if !request.ids.is_empty() {
            request.ids.iter().map(|id| Candidate { activity: activity.no, id: id.clone(), first_at: None }).collect()
        } else if idle_since.is_some() {
            let trouble = if request.orphans { unfinished() } else { has(Status::Active) };
            self.candidates(vec![scan(&state, activity, trouble, idle_since)], None).await?
        } else {
            return Err(Error::Invalid(
                "say which instances to close: give their IDs, or how long they have been idle".into(),
            ));
        };
        let activity = activity.no;
        // Closing can take long, and the state would keep old rows in memory.
        drop(state);
        self.engine.close(activity, candidates, idle_since, &request).await
    }

    fn idle_since(&self, idle_for: Option<&str>) -> Result<Option<Time>> {
        let period = idle_for.map(Period::parse).transpose().map_err(Error::Invalid)?;
        Ok(period.map(|period| Time(self.engine.now().0 - period.micros)))
    }
}

fn has(status: Status) -> Expr {
    column(Part::Status).eq(lit(status.name()))
}

fn unfinished() -> Expr {
    has(Status::Active).or(has(Status::Orphan))
}

fn scan(state: &State, activity: &Activity, trouble: Expr, idle_since: Option<Time>) -> Scan {
    let not_after = |since: Time| {
        column(Part::LastAt).lt_eq(lit(ScalarValue::TimestampMicrosecond(Some(since.0), Some("UTC".into()))))
    };
    let filter = idle_since.map(not_after).into_iter().fold(trouble, Expr::and);
    Scan {
        activity: activity.no,
        table: state.table(activity.no),
        filter,
        order: cast(column(Part::LastAt), DataType::Int64),
    }
}

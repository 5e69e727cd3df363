//! Message tracking's part of the queries: its tables, and what needs the query threads' limits or a check of views.

mod records;

use milepost_api::{MessageMatches, MessageSearch, Outline, Sample, Trial, Tried};
use milepost_engine::Result;

pub(crate) use self::records::{RecordsTable, property};
use crate::Queries;

pub(crate) const SCHEMA: &str = "tracking";
pub(crate) const TABLES: [&str; 3] = ["service_instances", "message_events", "track_records"];

impl Queries {
    pub async fn search_messages(&self, request: MessageSearch) -> Result<MessageMatches> {
        let (engine, time_limit) = (self.engine.clone(), self.runner.limits.time);
        self.runner.run(|_| async move { engine.search_messages(request, time_limit).await }).await
    }

    pub async fn try_profiles(&self, mut trial: Trial) -> Result<Tried> {
        let (state, _) = self.engine.state_after(std::mem::take(&mut trial.files), self.view_check()).await?;
        self.engine.try_profiles(state, trial).await
    }

    pub async fn outline(&self, mut sample: Sample) -> Result<Outline> {
        let (state, _) = self.engine.state_after(std::mem::take(&mut sample.files), self.view_check()).await?;
        self.engine.outline(sample, state.definitions().namespaces.clone()).await
    }
}

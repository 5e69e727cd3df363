//! Shows what a deployment would make of the stored rows, and changes nothing.

use std::sync::Arc;

use milepost_api::{Preview, Previewed};
use milepost_engine::{Error, Result};

use crate::rollup::Rollups;
use crate::{Queries, Subject, pivot, search};

impl Queries {
    pub async fn preview(&self, request: Preview) -> Result<Previewed> {
        let Preview { files, view, activity, search, pivot } = request;
        self.engine.sound_state().await?;
        let (state, changes) = self.engine.state_after(files, self.view_check()).await?;
        let context = self.context(Arc::new(state));
        let answer = |_| async move {
            let mut previewed = Previewed { changes, shown: None, matches: None, pivot: None };
            if activity.is_none() {
                return Ok(previewed);
            }
            // Totals under definitions that may never come into force must not be kept with the real ones.
            let (lens, rollups) = (context.lens(&Subject { view, activity })?, Rollups::default());
            previewed.shown = Some(lens.describe().map_err(Error::Invalid)?);
            if let Some(request) = &search {
                previewed.matches = Some(search::page(&lens, &rollups, request, None).await?);
            }
            if let Some(request) = &pivot {
                previewed.pivot = Some(pivot::cells(&lens, &rollups, request).await?);
            }
            Ok(previewed)
        };
        self.runner.run(answer).await
    }
}

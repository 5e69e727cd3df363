//! Checks a search or a layout before it is saved, so that it fails now and not for whoever opens it.

use milepost_api::{Saved, Saving};
use milepost_engine::{Error, Result};

use crate::{Queries, Subject, pivot, search};

impl Queries {
    pub async fn save(&self, content: Saving) -> Result<Saved> {
        let scope = content.search.as_ref().map(|it| &it.scope).or(content.pivot.as_ref().map(|it| &it.scope));
        let scope = scope.cloned().unwrap_or_default();
        let checked = self.analyse(&scope, |context, output| async move {
            let lens =
                context.lens(&Subject { view: content.view.clone(), activity: Some(content.activity.clone()) })?;
            match (&content.search, &content.pivot) {
                (Some(request), None) => search::check(&lens, request),
                (None, Some(request)) => pivot::check(&lens, request),
                _ => Err("give either search or pivot".into()),
            }
            .map_err(Error::Invalid)?;
            output.send(content).await
        });
        self.engine.save(self.caller.clone(), checked.await?.only().await?).await
    }
}

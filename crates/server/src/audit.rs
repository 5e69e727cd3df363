//! Puts what a request does in the audit log.

use milepost_api::Action;
use milepost_engine::Error;
use serde_json::Value;

use crate::App;
use crate::auth::Asker;
use crate::problem::{Problem, Result};

/// For a deed whose result adds nothing to its entry.
pub(crate) fn no_more<T>(_: &T) -> String {
    String::new()
}

/// Such as `name ann, rights (views Sales)`, without what is empty or false.
pub(crate) fn in_words<T: serde::Serialize>(value: &T) -> String {
    fn words(value: &Value) -> String {
        let field = |(name, value): (&String, &Value)| match (value, words(value)) {
            (Value::Bool(true), _) => name.clone(),
            (_, words) if words.is_empty() => words,
            (Value::Object(_), words) => format!("{name} ({words})"),
            (_, words) => format!("{name} {words}"),
        };
        match value {
            Value::Null | Value::Bool(false) => String::new(),
            Value::Array(values) => Vec::from_iter(values.iter().map(words)).join(" + "),
            Value::Object(fields) => Vec::from_iter(fields.iter().map(field).filter(|it| !it.is_empty())).join(", "),
            other => other.as_str().map_or_else(|| other.to_string(), String::from),
        }
    }
    words(&serde_json::to_value(value).unwrap_or_default())
}

impl Asker {
    /// Logs something that needs no outcome, before its reply is given.
    pub(crate) async fn log(&self, action: Action, what: String) -> Result<()> {
        let deed = self.app.access.deed(&self.caller.name, self.address, action, what).finished(true, "");
        self.app.blocking(move |app| app.access.log(deed).map(drop)).await
    }

    /// Logs `work` before it starts, and again with what `tell` says of its result. Without `what`, it only runs it.
    pub(crate) async fn audited<T: Send + 'static, E: Into<Problem> + Send + 'static>(
        &self,
        action: Action,
        what: Option<String>,
        work: impl Future<Output = std::result::Result<T, E>> + Send + 'static,
        tell: fn(&T) -> String,
    ) -> Result<T> {
        let Some(what) = what else { return work.await.map_err(Into::into) };
        let (app, deed) = (self.app.clone(), self.app.access.deed(&self.caller.name, self.address, action, what));
        // What others are refused is not logged, or any token could fill the disk.
        let is_trusted = self.caller.reads_all();
        // On a task of its own, so that a client that hangs up cannot part the deed from its entry.
        let task = tokio::spawn(async move {
            let deed = if is_trusted { app.blocking(move |app| app.access.log(deed)).await? } else { deed };
            let outcome = work.await.map_err(Into::into);
            if outcome.is_err() && !is_trusted {
                return outcome;
            }
            let deed = deed.finished(outcome.is_ok(), &outcome.as_ref().map(tell).unwrap_or_default());
            if let Err(problem) = app.blocking(move |app| app.access.log(deed)).await {
                tracing::warn!(problem.detail, "the outcome of a deed was not stored");
            }
            outcome
        });
        task.await.map_err(Error::internal)?
    }

    /// As [`Self::audited`], for work that blocks.
    pub(crate) async fn change<T: Send + 'static>(
        &self,
        action: Action,
        what: String,
        work: impl FnOnce(&App, &Self) -> milepost_engine::Result<T> + Send + 'static,
        tell: fn(&T) -> String,
    ) -> Result<T> {
        let asker = self.clone();
        self.audited(action, Some(what), async move { asker.blocking(work).await }, tell).await
    }
}

//! Changes the definitions, and keeps every version.
//!
//! A deployment takes effect at one journal position: appends pause, the fold catches up, and the change is
//! checked against all data before it. Requests that were checked against the old version are checked again.

use std::sync::Arc;
use std::time::Duration;

use milepost_api::{Deploy, Deployed, FileError, Rollback, Versions};
use milepost_model::definitions::{self, Definitions, StoredData};
use milepost_model::json::EventParser;
use milepost_store::{Changes, Shelf};
use tokio::time::timeout;

use crate::clock::Clock;
use crate::numbers::group_numbers;
use crate::records::Version;
use crate::state::{ActivityState, State};
use crate::{Core, Engine, Error, Result};

/// The next definitions, and notes on what was left undone.
type Proposal = (Definitions, Vec<String>);

impl Engine {
    /// The new version is durable, and every instance follows it, when this returns.
    pub async fn deploy(&self, request: Deploy) -> Result<Deployed> {
        let origin = request.files.iter().map(|file| &*file.name).collect::<Vec<_>>().join(", ");
        self.change_definitions(origin, request.dry_run, move |current, stored| {
            let (mut next, mut errors, mut notes) = (current.clone(), Vec::new(), Vec::new());
            for file in &request.files {
                let reading = definitions::apply_file(&mut next, &file.text, stored);
                notes.extend(reading.notes);
                errors.extend(reading.problems.into_iter().take(100).map(|problem| FileError {
                    file: file.name.clone(),
                    line: 1 + file.text.bytes().take(problem.span.start).filter(|byte| *byte == b'\n').count() as u64,
                    offset: problem.span.start,
                    length: problem.span.len(),
                    message: problem.message,
                    remedy: problem.remedy,
                }));
            }
            if errors.is_empty() { Ok((next, notes)) } else { Err(Error::Files(errors)) }
        })
        .await
    }

    /// Deploys an earlier version again, as a new version.
    pub async fn roll_back(&self, request: Rollback) -> Result<Deployed> {
        let earlier = self.definitions_at(Some(request.version)).await?;
        let origin = format!("rollback to version {}", request.version);
        let propose = move |current: &_, stored: &_| Ok(definitions::roll_back(current, &earlier, stored));
        self.change_definitions(origin, request.dry_run, propose).await
    }

    pub async fn definitions_at(&self, version: Option<u64>) -> Result<Definitions> {
        let state = self.state();
        let Some(version) = version else { return Ok(state.definitions().clone()) };
        self.blocking(move |core| match core.store.snapshot()?.get(Shelf::Definitions, &[version])?.remove(0) {
            Some(bytes) => Ok(Version::decode(&bytes)?.definitions),
            None => Err(Error::NotFound(format!(
                "there is no version {version}; the latest is {}",
                state.progress.definitions_version
            ))),
        })
        .await
    }

    pub async fn versions(&self) -> Result<Versions> {
        self.blocking(|core| {
            let (store, mut versions) = (core.store.snapshot()?, Vec::new());
            let after = |versions: &Vec<_>| versions.len() as u64 + 1..Shelf::KEYS.end;
            while let Some((version, bytes)) = store.scan(Shelf::Definitions, after(&versions), 1)?.pop() {
                let Version { deployed_at, origin, changes, .. } = Version::decode(&bytes)?;
                versions.push(milepost_api::Version { version, deployed_at: deployed_at.to_string(), origin, changes });
            }
            Ok(Versions { versions })
        })
        .await
    }

    async fn change_definitions(
        &self,
        origin: String,
        dry_run: bool,
        propose: impl Fn(&Definitions, &[StoredData]) -> Result<Proposal> + Send + 'static,
    ) -> Result<Deployed> {
        let plan = move |state: &State| -> Result<_> {
            let stored: Vec<_> = state.activities.iter().map(|activity| activity.stored.clone()).collect();
            let (next, notes) = propose(state.definitions(), &stored)?;
            let changes = definitions::describe_changes(state.definitions(), &next);
            Ok((next, Deployed { version: state.progress.definitions_version, changes, notes }))
        };
        let deployed = self.blocking(move |core| {
            let (_, preview) = plan(&core.state())?;
            if dry_run || preview.changes.is_empty() {
                return Ok(preview);
            }
            // Senders wait only for what comes while the backlog of this moment is folded.
            let backlog_end = *core.intake.position.lock();
            core.fold_through(backlog_end)?;
            let last_position = core.intake.position.lock();
            core.fold_through(*last_position)?;
            let _committing = core.committing.lock();
            let (definitions, mut deployed) = plan(&core.state())?;
            if !deployed.changes.is_empty() {
                let changes = deployed.changes.clone();
                deployed.version =
                    core.put_in_force(Version { definitions, deployed_at: Clock::now(), origin, changes })?;
            }
            Ok(deployed)
        });
        let deployed = deployed.await?;
        if !dry_run {
            self.workers.wake_fold();
            let mut states = self.core.state.subscribe();
            while timeout(Duration::from_secs(1), states.wait_for(|state| !state.reworking())).await.is_err() {
                if let Some(fault) = self.core.faults.lock().get(crate::fold::JOB) {
                    return Err(Error::Unavailable(format!(
                        "deployed, but older instances do not follow it yet: {fault}"
                    )));
                }
            }
        }
        Ok(deployed)
    }
}

impl Core {
    fn fold_through(&self, position: u64) -> Result<()> {
        while self.state().progress.position < position {
            self.fold_next_batch()?;
        }
        Ok(())
    }

    fn put_in_force(&self, version: Version) -> Result<u64> {
        let current = self.state();
        let mut next = State::clone(&current);
        for activity in &version.definitions.activities {
            let first_group = group_numbers(activity.no).start;
            match current.definitions().activities.get(usize::from(activity.no.0)) {
                None => next
                    .activities
                    .push(Arc::new(ActivityState { next_group: first_group, ..ActivityState::default() })),
                Some(old) if definitions::needs_rework(old, activity) => {
                    next.edit(activity.no).rework.range = first_group..current.of(activity.no).next_group;
                }
                Some(_) => {}
            }
        }
        let number = current.progress.definitions_version + 1;
        let records = vec![(Shelf::Definitions, number, Some(version.encode()?))];
        next.progress.definitions_version = number;
        next.parser = Arc::new(EventParser::new(version.definitions));
        self.commit(next, Changes { records, ..Changes::default() })?;
        Ok(number)
    }
}

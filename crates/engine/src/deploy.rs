//! Changes the definitions, and keeps every version.
//!
//! A deployment takes effect at one journal position: appends pause, the fold catches up, and the change is
//! checked against all data before it. Requests that were checked against the old version are checked again.

use std::sync::Arc;
use std::time::Duration;

use milepost_api::{Deploy, Deployed, File, FileError, Rollback, Versions};
use milepost_model::definitions::{self, Definitions, Problem, StoredData};
use milepost_model::json::EventParser;
use milepost_model::names::same_name;
use milepost_model::tracking::Rules;
use milepost_store::{Changes, Shelf};
use tokio::time::timeout;

use crate::clock::Clock;
use crate::numbers::group_numbers;
use crate::records::Version;
use crate::state::{ActivityState, State};
use crate::{Caller, Core, Engine, Error, Result};

const LISTED_ERRORS: usize = 100;

/// The next definitions, and notes on what was left undone.
type Proposal = (Definitions, Vec<String>);

/// A part of a view, a profile or an alert that does not fit the rest.
pub struct Misfit {
    /// As [`definitions::views::place`] names it.
    pub place: String,
    /// Of the form "what is wrong; what to do".
    pub error: String,
}

/// Only the query layer knows what a view means, so it judges them.
pub trait CheckViews: Fn(&Definitions) -> Vec<Misfit> + Send + 'static {}

impl<T: Fn(&Definitions) -> Vec<Misfit> + Send + 'static> CheckViews for T {}

fn file_error(file: &File, problem: Problem) -> FileError {
    FileError {
        file: file.name.clone(),
        line: problem.line_in(&file.text),
        offset: problem.span.start,
        length: problem.span.len(),
        message: problem.message,
        remedy: problem.remedy,
    }
}

/// For a part that the files do not mention, and so must have been broken by another change.
fn broken(Misfit { place, error }: &Misfit) -> Error {
    Error::Invalid(format!("this cannot be deployed, because it would break {place}: {error}"))
}

fn misfits(definitions: &Definitions, check_views: &impl CheckViews) -> Vec<Misfit> {
    let in_tracking = Rules::new(definitions).misfits.into_iter().map(|(place, error)| Misfit { place, error });
    in_tracking.chain(check_views(definitions)).collect()
}

fn apply_files(files: &[File], next: &mut Definitions, stored: &[StoredData], check: &impl CheckViews) -> Result<()> {
    let (mut errors, mut places) = (Vec::new(), Vec::new());
    for file in files {
        let reading = definitions::apply_file(next, &file.text, stored);
        errors.extend(reading.problems.into_iter().take(LISTED_ERRORS).map(|problem| file_error(file, problem)));
        places.extend(reading.places.into_iter().map(|(place, span)| (place, file, span)));
    }
    // A part that could not be read would only make others seem wrong.
    let misfits = if errors.is_empty() { misfits(next, check) } else { Vec::new() };
    for misfit in misfits.iter().take(LISTED_ERRORS) {
        let mention = places.iter().rfind(|(place, ..)| same_name(place, &misfit.place));
        errors.extend(mention.map(|(_, file, span)| file_error(file, Problem::explained(span.clone(), &misfit.error))));
    }
    match misfits.first() {
        _ if !errors.is_empty() => Err(Error::Files(errors)),
        Some(misfit) => Err(broken(misfit)),
        None => Ok(()),
    }
}

fn stored_data(state: &State) -> Vec<StoredData> {
    state.activities.iter().map(|activity| activity.stored.clone()).collect()
}

/// The state that follows `current` when `definitions` come into force.
fn under(current: &State, definitions: Definitions) -> State {
    let mut next = current.clone();
    for activity in &definitions.activities {
        let first_group = group_numbers(activity.no).start;
        match current.definitions().activities.get(usize::from(activity.no.0)) {
            None => {
                next.activities.push(Arc::new(ActivityState { next_group: first_group, ..ActivityState::default() }))
            }
            Some(old) if definitions::needs_rework(old, activity) => {
                next.edit(activity.no).rework.range = first_group..current.of(activity.no).next_group;
            }
            Some(_) => {}
        }
    }
    next.progress.definitions_version += 1;
    next.parser = Arc::new(EventParser::new(definitions));
    next
}

impl Engine {
    /// The new version is durable, and every instance follows it, when this returns.
    pub async fn deploy(&self, caller: &Caller, request: Deploy, check: impl CheckViews) -> Result<Deployed> {
        let is_admin = caller.rights.admin;
        let origin = request.files.iter().map(|file| &*file.name).collect::<Vec<_>>().join(", ");
        self.change_definitions(origin, request.dry_run, move |current, stored| {
            let mut next = current.clone();
            apply_files(&request.files, &mut next, stored, &check)?;
            if !is_admin && (next.channels != current.channels || next.connections != current.connections) {
                let refusal = "only an admin changes channels and connections; take them out of the file";
                return Err(Error::Forbidden(refusal.into()));
            }
            Ok((next, Vec::new()))
        })
        .await
    }

    /// The state as it would be just after deploying `files`, and what they change. Nothing is stored.
    pub async fn state_after(&self, files: Vec<File>, check: impl CheckViews) -> Result<(State, Vec<String>)> {
        self.blocking(move |core| {
            let state = core.state();
            let mut next = state.definitions().clone();
            apply_files(&files, &mut next, &stored_data(&state), &check)?;
            let changes = definitions::describe_changes(state.definitions(), &next);
            Ok((under(&state, next), changes))
        })
        .await
    }

    /// Deploys an earlier version again, as a new version.
    pub async fn roll_back(&self, request: Rollback, check: impl CheckViews) -> Result<Deployed> {
        let earlier = self.definitions_at(Some(request.version)).await?;
        let origin = format!("rollback to version {}", request.version);
        let propose = move |current: &_, stored: &_| {
            let (next, notes) = definitions::roll_back(current, &earlier, stored);
            misfits(&next, &check).first().map_or(Ok((next, notes)), |misfit| Err(broken(misfit)))
        };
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
            let (next, notes) = propose(state.definitions(), &stored_data(state))?;
            let changes = definitions::describe_changes(state.definitions(), &next);
            Ok((next, Deployed { version: state.progress.definitions_version, changes, notes }))
        };
        let deployed = self.blocking(move |core| {
            let (next, preview) = plan(&core.state())?;
            if dry_run || preview.changes.is_empty() {
                return Ok(preview);
            }
            core.check_archive_for(&next)?;
            // Senders wait only for what comes while the backlog of this moment is folded.
            core.catch_up()?;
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
    /// A rework reads every archived group, and the fold would wait for a file that is damaged.
    fn check_archive_for(&self, next: &Definitions) -> Result<()> {
        let state = self.state();
        let pairs = state.definitions().activities.iter().zip(&next.activities);
        let mut reworked = pairs.filter(|(old, new)| definitions::needs_rework(old, new));
        reworked.try_for_each(|(old, _)| state.archive.of(old.no).try_for_each(|(_, bundle)| bundle.check()))
    }

    fn put_in_force(&self, version: Version) -> Result<u64> {
        let current = self.state();
        let number = current.progress.definitions_version + 1;
        let records = vec![(Shelf::Definitions, number, Some(version.encode()?))];
        self.commit(under(&current, version.definitions), Changes { records, ..Changes::default() })?;
        // The watcher tries again by itself, and says so in the status.
        self.watcher().map(|watcher| watcher.deployed(&self.state()));
        Ok(number)
    }
}

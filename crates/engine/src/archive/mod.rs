//! Finished groups that have left the store, as Parquet. Unlike segments, these files cannot be rebuilt.
//!
//! A bundle covers a range of group numbers and has at most one file. A group's record in the store hides its copy
//! here, so a late event brings a group back by the fold's ordinary commit, and upkeep drops the copy afterwards.

mod layout;
mod reader;
mod tend;
mod writer;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use milepost_model::definitions::ActivityNo;
use milepost_model::time::Time;
use milepost_store::{Changes, Shelf, Snapshot};

pub(crate) use self::tend::Archiver;
pub(crate) use self::writer::version_stamp;
use crate::files::{self, StoredFile};
use crate::numbers::{GROUPS_PER_BUNDLE, activity_of, group_numbers};
use crate::records::{decode, encode};
use crate::{Error, Result, State, bodies};

/// Where the version is kept on [`Shelf::Progress`].
const VERSION_KEY: u64 = 1;

#[derive(Clone, Default)]
pub(crate) struct Archive {
    /// No two commits that change the archive share one.
    pub(crate) version: Time,
    /// Each under its first group number.
    bundles: BTreeMap<u64, Arc<Bundle>>,
}

pub(crate) struct Bundle {
    pub(crate) file: StoredFile,
    /// How many the file holds, hidden copies included.
    pub(crate) groups: u64,
}

pub(crate) fn folder_of(archive: &Path, activity: ActivityNo) -> PathBuf {
    archive.join(if activity == bodies::NUMBERING { "bodies".into() } else { activity.0.to_string() })
}

pub(crate) fn path_of(archive: &Path, first: u64, generation: i64) -> PathBuf {
    folder_of(archive, activity_of(first)).join(files::name(first, GROUPS_PER_BUNDLE, generation))
}

impl Bundle {
    pub(crate) fn check(&self) -> Result<()> {
        self.file.is_intact().then_some(()).ok_or_else(|| {
            let path = self.file.path().display();
            Error::Damaged(format!("the archive file {path} is missing or damaged; restore it from a backup"))
        })
    }
}

impl Archive {
    pub(crate) fn stored_version(store: &dyn Snapshot) -> Result<Time> {
        store.get(Shelf::Progress, &[VERSION_KEY])?.remove(0).map_or(Ok(Time::default()), |bytes| decode(&bytes))
    }

    /// Also deletes the files that a crash left behind.
    pub(crate) fn restore(store: &dyn Snapshot, state: &State, folder: &Path) -> anyhow::Result<Self> {
        let mut archive = Self { version: Self::stored_version(store)?, bundles: BTreeMap::new() };
        for (first, bytes) in store.scan(Shelf::Archive, Shelf::KEYS, usize::MAX)? {
            let (record, groups) = decode(&bytes)?;
            let file = StoredFile::restore(record, |generation| path_of(folder, first, generation));
            archive.bundles.insert(first, Arc::new(Bundle { file, groups }));
        }
        let current: HashSet<_> = archive.bundles.values().map(|bundle| bundle.file.path().to_owned()).collect();
        let list = || {
            let folders = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
            folders.map(|folder| files::strays(&folder, &current)).collect::<std::io::Result<Vec<_>>>()
        };
        let strays = list().with_context(|| format!("cannot read {}", folder.display()))?.concat();
        // A store from another time would take for a stray what may be the only copy of some instances.
        for (path, [activity, index]) in &strays {
            let first = group_numbers(ActivityNo(*activity as u16)).start + index.saturating_mul(GROUPS_PER_BUNDLE);
            let next = state.activities.get(*activity as usize).map(|it| it.next_group);
            let is_known =
                Some(first) < next.or((activity_of(first) == bodies::NUMBERING).then_some(state.bodies.next));
            ensure!(
                is_known && archive.bundles.get(&first).is_none_or(|bundle| bundle.file.path().exists()),
                "the store does not know {}; restore the store and the archive from the same backup, or move it away",
                path.display()
            );
        }
        for (path, _) in strays {
            std::fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
        }
        Ok(archive)
    }

    /// Each with its first group number.
    pub(crate) fn of(&self, activity: ActivityNo) -> impl Iterator<Item = (u64, &Arc<Bundle>)> {
        self.bundles.range(group_numbers(activity)).map(|(first, bundle)| (*first, bundle))
    }

    pub(crate) fn bundle(&self, first: u64) -> Option<&Arc<Bundle>> {
        self.bundles.get(&first)
    }

    /// `wanted` pairs group numbers with what to call `take` with, if the archive has that group.
    pub(crate) fn each_group(
        &self,
        mut wanted: Vec<(u64, usize)>,
        mut take: impl FnMut(usize, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        wanted.sort_unstable();
        for wanted in wanted.chunk_by(|a, b| a.0 / GROUPS_PER_BUNDLE == b.0 / GROUPS_PER_BUNDLE) {
            if let Some(bundle) = self.bundles.get(&(wanted[0].0 / GROUPS_PER_BUNDLE * GROUPS_PER_BUNDLE)) {
                bundle.check()?;
                reader::each_group(&bundle.file, wanted, &mut take)?;
            }
        }
        Ok(())
    }

    /// Adds the records that let a restart get from `old` to this archive.
    pub(crate) fn record_changes_since(&self, old: &Archive, changes: &mut Changes) {
        if self.version == old.version {
            return;
        }
        changes.records.push((Shelf::Progress, VERSION_KEY, Some(encode(&self.version))));
        for (first, bundle) in &self.bundles {
            if old.bundles.get(first).is_none_or(|old| !Arc::ptr_eq(old, bundle)) {
                changes.records.push((Shelf::Archive, *first, Some(encode(&(bundle.file.record, bundle.groups)))));
            }
        }
        let emptied = old.bundles.keys().filter(|first| !self.bundles.contains_key(first));
        changes.records.extend(emptied.map(|first| (Shelf::Archive, *first, None)));
    }
}

//! How long a segment's groups have been unchanged, which tells upkeep where to look.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{TimestampMicrosecondType, UInt64Type};
use milepost_model::correlation::Status;
use milepost_model::time::Time;

use super::{Column, Part, Segment};
use crate::Result;
use crate::numbers::{GROUPS_PER_BUNDLE, GROUPS_PER_SEGMENT};

/// Of the groups in one bundle's range.
#[derive(Clone, Copy)]
pub(crate) struct Ages {
    /// When the group that changed longest ago did so.
    pub(crate) oldest: Time,
    /// The same among those that are finished.
    pub(crate) oldest_finished: Time,
    /// The same among those that are finished and not archived.
    pub(crate) oldest_online: Time,
    pub(crate) archived_groups: u64,
}

const NEVER: Time = Time(i64::MAX);

/// Of one row. The greatest of a group's stands for the group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Age {
    finished: Time,
    archived: bool,
    changed: Time,
}

impl Segment {
    /// For each bundle in the segment's range, in order. `columns` are all of its table's.
    pub(crate) fn ages(self: &Arc<Self>, columns: &[Column]) -> Result<&[Ages]> {
        if let Some(ages) = self.ages.get() {
            return Ok(ages);
        }
        let wanted = [Part::Group, Part::Status, Part::Archived, Part::ChangedAt];
        let columns: Vec<_> = columns.iter().filter(|column| wanted.contains(&column.part)).cloned().collect();
        // A group counts as changed when any of its instances did, and as never finished while any is open.
        let mut groups = vec![None; GROUPS_PER_SEGMENT as usize];
        for piece in self.pieces() {
            piece.each_batch(&columns, |batch| {
                let [numbers, statuses, archived, changed] = wanted.map(|part| &batch[&*part.stored_name()]);
                for (row, number) in numbers.as_primitive::<UInt64Type>().values().iter().enumerate() {
                    let is_finished = statuses.as_string_view().value(row) == Status::Completed.name();
                    let changed = Time(changed.as_primitive::<TimestampMicrosecondType>().value(row));
                    let group = &mut groups[(number % GROUPS_PER_SEGMENT) as usize];
                    let finished = if is_finished { changed } else { NEVER };
                    *group = (*group).max(Some(Age { finished, archived: archived.as_boolean().value(row), changed }));
                }
                Ok(())
            })?;
        }
        let ages = groups.chunks(GROUPS_PER_BUNDLE as usize).map(|bundle| {
            let each = || bundle.iter().flatten();
            Ages {
                oldest: each().map(|group| group.changed).min().unwrap_or(NEVER),
                oldest_finished: each().map(|group| group.finished).min().unwrap_or(NEVER),
                oldest_online: each()
                    .filter(|group| !group.archived)
                    .map(|group| group.finished)
                    .min()
                    .unwrap_or(NEVER),
                archived_groups: each().filter(|group| group.archived).count() as u64,
            }
        });
        Ok(self.ages.get_or_init(|| ages.collect()))
    }
}

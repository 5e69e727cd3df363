//! What a reader of views is shown of instances that are read from the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::BooleanBuffer;
use milepost_model::definitions::{Activity, ActivityNo, ItemNo};

use super::Story;
use crate::Result;
use crate::rows::{self, Column};

pub trait RowTest: Send + Sync {
    /// Never empty.
    fn columns(&self) -> &[Column];
    /// `rows` has at least those columns.
    fn passed_by(&self, rows: &RecordBatch) -> Result<BooleanBuffer>;
}

/// What one view shows of one activity.
#[derive(Clone)]
pub struct Window {
    pub activity: ActivityNo,
    /// Each under its name in the view.
    pub items: BTreeMap<ItemNo, String>,
    /// The view picks no items, so references show too.
    pub is_whole: bool,
    pub rows: Option<Arc<dyn RowTest>>,
}

#[derive(Clone)]
pub enum Screen {
    Open,
    /// An instance shows through every window whose test it passes.
    Windows(Arc<[Window]>),
}

/// How one instance is shown.
pub(crate) struct Mask {
    /// With the hidden items marked as removed, and the others named as the views name them.
    pub(super) activity: Activity,
    pub(super) is_whole: bool,
    /// Only some of the activity's instances are shown.
    pub(super) is_among_hidden: bool,
}

impl Screen {
    /// Whether an instance that has no event yet would be shown, whatever they will say.
    pub(super) fn shows_every(&self, activity: ActivityNo) -> bool {
        match self {
            Self::Open => true,
            Self::Windows(windows) => windows.iter().any(|window| window.activity == activity && window.rows.is_none()),
        }
    }
}

/// One for each story, which is `None` if it is hidden.
pub(super) fn masks(windows: &[Window], stories: &[Story<'_>]) -> Result<Vec<Option<Mask>>> {
    let mut through = vec![Vec::new(); stories.len()];
    for window in windows {
        let own: Vec<usize> =
            (0..stories.len()).filter(|index| stories[*index].activity.no == window.activity).collect();
        let passed = match &window.rows {
            Some(test) if !own.is_empty() => {
                let packed: Vec<_> = own.iter().map(|index| (0, stories[*index].row())).collect();
                test.passed_by(&rows::batch_from(&packed, test.columns())?)?
            }
            _ => BooleanBuffer::new_set(own.len()),
        };
        passed.set_indices().for_each(|row| through[own[row]].push(window));
    }
    let mask = |(story, windows): (&Story<'_>, Vec<&Window>)| {
        let mut activity = windows.first().map(|_| story.activity.clone())?;
        for (no, item) in (0..).map(ItemNo).zip(&mut activity.items) {
            match windows.iter().find_map(|window| window.items.get(&no)) {
                Some(name) => item.label.name.clone_from(name),
                None => item.label.removed = true,
            }
        }
        let (is_whole, is_among_hidden) =
            (windows.iter().any(|it| it.is_whole), windows.iter().all(|it| it.rows.is_some()));
        Some(Mask { activity, is_whole, is_among_hidden })
    };
    Ok(stories.iter().zip(through).map(mask).collect())
}

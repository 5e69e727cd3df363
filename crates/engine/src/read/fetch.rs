//! Gets the groups that hold some IDs, and finds instances among them.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use milepost_model::correlation::{Correlation, Group};
use milepost_model::definitions::{Activity, ActivityNo, Definitions};
use milepost_model::names::quote;
use milepost_model::time::Time;
use milepost_store::Index;

use super::screen::{Mask, masks};
use super::{Reader, Screen, Story};
use crate::numbers::{Term, activity_of, sorted_set};
use crate::{Error, Result, State, records};

/// Groups as bytes, which [`Stories`] borrows.
pub(crate) struct Fetched {
    state: Arc<State>,
    screen: Screen,
    groups: Vec<StoredGroup>,
}

struct StoredGroup {
    activity: ActivityNo,
    record: Vec<u8>,
    sealed: Vec<Vec<u8>>,
}

pub(crate) struct Stories<'a> {
    definitions: &'a Definitions,
    /// Each with whether it is archived.
    groups: Vec<(&'a Activity, Group<'a>, Correlation, bool)>,
    /// For each ID, its runs as indexes of group, instance and run.
    runs: HashMap<(ActivityNo, Cow<'a, str>), Vec<[usize; 3]>>,
    /// Behind a screen, the instances that are shown, by group and instance.
    masks: Option<HashMap<(usize, usize), Mask>>,
}

impl Fetched {
    /// `whole` adds sealed events, which only a history needs.
    pub(crate) fn by_ids<'i>(reader: &Reader<'_>, ids: impl Iterator<Item = &'i str>, whole: bool) -> Result<Self> {
        Self::by_terms(reader, ids.map(|id| Term::Id.of(id)), whole)
    }

    pub(crate) fn by_terms(reader: &Reader<'_>, terms: impl Iterator<Item = u64>, whole: bool) -> Result<Self> {
        let definitions = reader.state.definitions();
        let mut numbers =
            sorted_set(reader.stock.store.look_up(Index::Ids, &sorted_set(terms))?.into_iter().map(|pair| pair.1));
        numbers.retain(|number| !definitions.activity(activity_of(*number)).label.removed);
        let mut groups = Vec::new();
        reader.stock.each_group(&numbers, |index, record| {
            let activity = definitions.activity(activity_of(numbers[index]));
            let sealed = if whole { reader.stock.sealed(&record, activity)? } else { Vec::new() };
            groups.push(StoredGroup { activity: activity.no, record, sealed });
            Ok(())
        })?;
        Ok(Self { state: reader.state.clone(), screen: reader.screen.clone(), groups })
    }

    pub(crate) fn open(&self) -> Result<Stories<'_>> {
        let definitions = self.state.definitions();
        let mut stories = Stories { definitions, groups: Vec::new(), runs: HashMap::default(), masks: None };
        for stored in &self.groups {
            let (activity, (tally, mut group)) =
                (definitions.activity(stored.activity), records::decode_group(&stored.record)?);
            records::unseal(&mut group, &stored.sealed)?;
            let correlation = Correlation::of(&group, activity);
            for (index, instance) in correlation.instances.iter().enumerate() {
                for run in &instance.runs {
                    let key = activity.id_key(correlation.run(*run).id(&group)).into_owned();
                    stories.runs.entry((activity.no, key.into())).or_default().push([
                        stories.groups.len(),
                        index,
                        *run,
                    ]);
                }
            }
            stories.groups.push((activity, group, correlation, tally.archived > 0));
        }
        if let Screen::Windows(windows) = &self.screen {
            let masks = masks(windows, &Vec::from_iter(stories.all()))?;
            let shown = stories.places().zip(masks).filter_map(|(place, mask)| Some((place, mask?))).collect();
            stories.masks = Some(shown);
        }
        Ok(stories)
    }
}

impl<'a> Stories<'a> {
    fn unscreened(&self, (group, instance): (usize, usize)) -> Story<'_> {
        let (activity, group, correlation, archived) = &self.groups[group];
        Story {
            activity,
            group,
            correlation,
            instance: &correlation.instances[instance],
            archived: *archived,
            mask: None,
        }
    }

    fn story(&self, place: (usize, usize)) -> Option<Story<'_>> {
        let Some(masks) = &self.masks else { return Some(self.unscreened(place)) };
        masks.get(&place).map(|mask| Story { activity: &mask.activity, mask: Some(mask), ..self.unscreened(place) })
    }

    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        let instances = |group: usize| (0..self.groups[group].2.instances.len()).map(move |instance| (group, instance));
        (0..self.groups.len()).flat_map(instances)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Story<'_>> {
        self.places().filter_map(|place| self.story(place))
    }

    /// With those that are hidden.
    fn every_use(&self, activity: ActivityNo, id: &str) -> impl Iterator<Item = ((usize, usize), Time, Time)> {
        let key = self.definitions.activity(activity).id_key(id).into_owned();
        self.runs.get(&(activity, key.into())).into_iter().flatten().map(|&[group, instance, run]| {
            let run = self.groups[group].2.run(run);
            ((group, instance), run.from, run.to)
        })
    }

    /// Every use of an ID that was fetched: the instance, and when the ID's run there starts and ends.
    pub(crate) fn uses(&self, activity: ActivityNo, id: &str) -> impl Iterator<Item = (Story<'_>, Time, Time)> {
        self.every_use(activity, id).filter_map(|(place, from, to)| Some((self.story(place)?, from, to)))
    }

    /// As [`Self::locate`], for an ID that a user gave.
    pub(crate) fn need(&self, activity: &Activity, id: &str, at: Option<Time>) -> Result<Story<'_>> {
        self.locate(activity.no, id, at).ok_or_else(|| {
            Error::NotFound(format!(
                "{} has no instance with the ID or token {}; `find` also matches parts and other values",
                activity.name(),
                quote(id)
            ))
        })
    }

    /// The instance whose run of the ID starts at `at`, or else which itself starts then, or else whose run is
    /// nearest. Without `at`, that of the latest run.
    pub(crate) fn locate(&self, activity: ActivityNo, id: &str, at: Option<Time>) -> Option<Story<'_>> {
        self.nearest(self.every_use(activity, id).filter(|(place, ..)| self.story(*place).is_some()), id, at)?
    }

    /// What a relation of that time names. It is `Some(None)` if that is hidden, and never another run in its place.
    pub(super) fn target(&self, activity: ActivityNo, id: &str, at: Time) -> Option<Option<Story<'_>>> {
        self.nearest(self.every_use(activity, id), id, Some(at))
    }

    fn nearest(
        &self,
        uses: impl Iterator<Item = ((usize, usize), Time, Time)>,
        id: &str,
        at: Option<Time>,
    ) -> Option<Option<Story<'_>>> {
        let nearest = uses.min_by_key(|(place, from, to)| match (at, self.unscreened(*place)) {
            (Some(at), _) if *from == at => (-3, 0),
            (Some(at), story) if story.extent().0 == at => (i64::from(story.id() != id) - 2, -from.0),
            (Some(at), _) => ((from.0 - at.0).max(at.0 - to.0).max(0), -from.0),
            (None, _) => (0, -from.0),
        });
        nearest.map(|(place, ..)| self.story(place))
    }
}

//! Sorts a batch's work into clusters: the events and stored groups that share an ID, directly or not.

use milepost_model::definitions::ActivityNo;
use milepost_model::union_find::UnionFind;
use milepost_store::{Index, Snapshot};

use crate::Result;
use crate::numbers::{Term, activity_of};

#[derive(Default)]
pub(super) struct Work<'a> {
    /// Each an encoded event, or nothing for a group that is only to be worked out again.
    tasks: Vec<(ActivityNo, Option<&'a [u8]>)>,
    /// Which task names which ID.
    named: Vec<(u64, ActivityNo, u32)>,
}

pub(super) struct Cluster<'a> {
    pub(super) activity: ActivityNo,
    /// In journal order.
    pub(super) events: Vec<&'a [u8]>,
    /// Sorted. Some may no longer exist.
    pub(super) groups: Vec<u64>,
}

impl<'a> Work<'a> {
    pub(super) fn add<'i>(
        &mut self,
        activity: ActivityNo,
        event: Option<&'a [u8]>,
        ids: impl Iterator<Item = &'i str>,
    ) {
        self.named.extend(ids.map(|id| (Term::Id.of(id), activity, self.tasks.len() as u32)));
        self.tasks.push((activity, event));
    }

    /// In the order of their groups, so that the store is read and written from front to back.
    pub(super) fn into_clusters(mut self, store: &dyn Snapshot) -> Result<Vec<Cluster<'a>>> {
        let mut together = UnionFind::new(self.tasks.len());
        self.named.sort_unstable();
        self.named.dedup_by(|later, first| {
            let same_id = (later.0, later.1) == (first.0, first.1);
            if same_id {
                together.union(first.2 as usize, later.2 as usize);
            }
            same_id
        });
        let mut terms: Vec<u64> = self.named.iter().map(|(term, ..)| *term).collect();
        terms.dedup();

        let mut holders = Vec::new();
        for (term, group) in store.look_up(Index::Ids, &terms)? {
            let found = self.named.binary_search_by_key(&(term, activity_of(group)), |named| (named.0, named.1));
            holders.extend(found.map(|index| (group, self.named[index].2 as usize)));
        }
        holders.sort_unstable();
        holders.dedup_by(|later, first| {
            if later.0 == first.0 {
                together.union(first.1, later.1);
            }
            later.0 == first.0
        });

        let (cluster_of_task, count) = together.into_labels();
        let mut clusters = Vec::with_capacity(count);
        for ((activity, event), cluster) in self.tasks.into_iter().zip(&cluster_of_task) {
            if *cluster == clusters.len() {
                clusters.push(Cluster { activity, events: Vec::new(), groups: Vec::new() });
            }
            clusters[*cluster].events.extend(event);
        }
        for (group, task) in holders {
            clusters[cluster_of_task[task]].groups.push(group);
        }
        clusters.sort_by_key(|cluster| cluster.groups.first().copied().unwrap_or(u64::MAX));
        Ok(clusters)
    }
}

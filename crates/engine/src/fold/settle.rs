//! Gets an outcome for every cluster: on several threads, and in spite of an event that cannot be folded.

use std::sync::LazyLock;

use milepost_store::{Shelf, Snapshot};

use super::clusters::Cluster;
use super::outcome::{Outcome, Rules};
use crate::records::{self, Reject};
use crate::workers::contain;
use crate::{Core, Error, Result, State, wire};

/// Fewer are done before another thread could start.
const MIN_CLUSTERS_PER_THREAD: usize = 512;

static THREADS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(4));

/// The outcomes are in the order of the clusters. The caller holds the commit lock, so all snapshots are alike.
pub(super) fn settle_all(
    core: &Core,
    state: &State,
    store: &dyn Snapshot,
    clusters: &[Cluster<'_>],
) -> Result<Vec<Outcome>> {
    let mut shares = clusters.chunks(clusters.len().div_ceil(*THREADS).max(MIN_CLUSTERS_PER_THREAD));
    let own = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let helpers: Vec<_> =
            shares.map(|share| scope.spawn(|| settle_share(core, state, &*core.store.snapshot()?, share))).collect();
        let mut outcomes = settle_share(core, state, store, own)?;
        for helper in helpers {
            outcomes.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(outcomes)
    })
}

fn settle_share(core: &Core, state: &State, store: &dyn Snapshot, clusters: &[Cluster<'_>]) -> Result<Vec<Outcome>> {
    let numbers: Vec<u64> = clusters.iter().flat_map(|cluster| &cluster.groups).copied().collect();
    let mut found = store.get(Shelf::Groups, &numbers)?.into_iter();
    let settle_one = |cluster: &Cluster<'_>| {
        let stored = cluster.groups.iter().zip(found.by_ref()).filter_map(|(number, record)| Some((*number, record?)));
        let rules = Rules {
            activity: state.definitions().activity(cluster.activity),
            reworking: cluster.groups.iter().any(|group| state.of(cluster.activity).rework.contains(group)),
            store,
            settings: &core.settings,
        };
        settle(&rules, state, &stored.collect::<Vec<_>>(), &cluster.events)
    };
    clusters.iter().map(settle_one).collect()
}

/// If an event is what fails, the events before it are folded. It and the cluster's later events are set aside.
fn settle(rules: &Rules<'_>, state: &State, stored: &[(u64, Vec<u8>)], events: &[&[u8]]) -> Result<Outcome> {
    let attempt = |count: usize| match contain(|| rules.work_out(stored, &events[..count])) {
        Err(error @ Error::Unavailable(_)) => Err(error),
        attempt => Ok(attempt),
    };
    let (mut good, mut bad) = (0, events.len());
    let mut cause = match attempt(bad)? {
        Ok(outcome) => return Ok(outcome),
        Err(cause) => cause,
    };
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        match attempt(middle)? {
            Ok(_) => good = middle,
            Err(error) => (bad, cause) = (middle, error),
        }
    }
    let mut outcome = attempt(good)??;
    for bytes in &events[good..] {
        let (_, event, _) = records::take_event(bytes)?;
        let text =
            serde_json::to_string(&wire::sent(&event, rules.activity, state.definitions())).map_err(Error::internal)?;
        outcome.set_aside.push((event.arrival.0 as u64, Reject { text, error: format!("set aside: {cause}") }));
    }
    Ok(outcome)
}

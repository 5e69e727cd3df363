//! Gets an outcome for every cluster: on several threads, and in spite of an event that cannot be folded.

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use milepost_model::definitions::Activity;
use milepost_model::time::Time;
use milepost_model::tracking::Record;

use super::clusters::Cluster;
use super::outcome::{Outcome, Rules};
use super::trail::Trail;
use crate::bodies::{Arrivals, body_of, unpack};
use crate::parallel::in_shares;
use crate::records::{self, Reject};
use crate::stock::Stock;
use crate::watch::Judge;
use crate::workers::contain;
use crate::{Core, Error, Result, State, tracking, wire};

/// Fewer are done before another thread could start.
const MIN_CLUSTERS_PER_THREAD: usize = 512;

/// Reads groups' records for one batch, which will hold about as many bytes again until its commit.
pub(super) struct Records {
    bytes_read: AtomicUsize,
    limit: usize,
}

impl Records {
    pub(super) fn up_to(limit: usize) -> Self {
        Self { bytes_read: 0.into(), limit }
    }

    pub(super) fn bytes_read(&self) -> usize {
        self.bytes_read.load(Ordering::Relaxed)
    }

    pub(super) fn read(&self, stock: &Stock<'_>, numbers: &[u64]) -> Result<Vec<Option<Vec<u8>>>> {
        let mut found = vec![None; numbers.len()];
        stock.each_group(numbers, |index, record| {
            if self.bytes_read.fetch_add(record.len(), Ordering::Relaxed) + record.len() > self.limit {
                return Err(Error::TooLarge("the batch touches too much".into()));
            }
            found[index] = Some(record);
            Ok(())
        })?;
        Ok(found)
    }
}

/// What the threads of one batch share. Each reads from a snapshot of its own.
pub(super) struct Settler<'a> {
    pub(super) core: &'a Core,
    pub(super) state: &'a State,
    pub(super) records: Records,
    pub(super) erased: &'a [Time],
    pub(super) arrivals: &'a Arrivals<'a>,
    pub(super) judge: Option<&'a dyn Judge>,
}

impl Settler<'_> {
    /// The outcomes are in the order of the clusters. The caller holds the commit lock, so all snapshots are alike.
    pub(super) fn settle_all(&self, clusters: &[Cluster<'_>]) -> Result<Vec<Outcome>> {
        let shares = in_shares(clusters, MIN_CLUSTERS_PER_THREAD, |share| {
            let mut outcomes = self.settle_share(&self.core.stock()?, share)?;
            self.show_to_judge(share, &mut outcomes).map(|()| outcomes)
        });
        shares.into_iter().flatten_ok().collect()
    }

    fn show_to_judge(&self, clusters: &[Cluster<'_>], outcomes: &mut [Outcome]) -> Result<()> {
        let Some(judge) = self.judge else { return Ok(()) };
        let trails =
            clusters.iter().zip(outcomes).filter_map(|(it, outcome)| Some((it.activity, outcome.trail.take()?)));
        for (activity, trails) in &trails.sorted_by_key(|(activity, _)| *activity).chunk_by(|(activity, _)| *activity) {
            if let Some(wanted) = judge.wants(activity) {
                judge.see(activity, Trail::join(trails.map(|(_, trail)| trail), wanted)?)?;
            }
        }
        Ok(())
    }

    fn settle_share(&self, stock: &Stock<'_>, clusters: &[Cluster<'_>]) -> Result<Vec<Outcome>> {
        let Self { core, state, records, erased, .. } = self;
        let numbers: Vec<u64> = clusters.iter().flat_map(|cluster| &cluster.groups).copied().collect();
        let mut found = match (records.read(stock, &numbers), clusters) {
            // A damaged archive file holds up only the events that need it.
            (Err(cause @ Error::Damaged(_)), [cluster]) if !cluster.events.is_empty() => {
                let activity = state.definitions().activity(cluster.activity);
                return Ok(vec![set_aside(Outcome::default(), &cluster.events, &cause, activity, self)?]);
            }
            (Err(Error::Damaged(_)), [_, _, ..]) => {
                let (first, second) = clusters.split_at(clusters.len() / 2);
                let mut outcomes = self.settle_share(stock, first)?;
                outcomes.extend(self.settle_share(stock, second)?);
                return Ok(outcomes);
            }
            (found, _) => found?.into_iter(),
        };
        let settle_one = |cluster: &Cluster<'_>| {
            let stored =
                cluster.groups.iter().zip(found.by_ref()).filter_map(|(number, record)| Some((*number, record?)));
            let rules = Rules {
                activity: state.definitions().activity(cluster.activity),
                reworking: !erased.is_empty()
                    || cluster.groups.iter().any(|group| state.of(cluster.activity).rework.contains(group)),
                erased,
                store: &*stock.store,
                settings: &core.settings,
                wanted: self.judge.and_then(|judge| judge.wants(cluster.activity)),
                rows: &state.rows,
            };
            settle(&rules, self, &stored.collect::<Vec<_>>(), &cluster.events)
        };
        clusters.iter().map(settle_one).collect()
    }
}

/// If an event is what fails, it is set aside, and so are the cluster's later events that could fail with it.
fn settle(rules: &Rules<'_>, settler: &Settler<'_>, stored: &[(u64, Vec<u8>)], events: &[&[u8]]) -> Result<Outcome> {
    let attempt = |events: &[&[u8]]| match contain(|| rules.work_out(stored, events)) {
        Err(error @ Error::Unavailable(_)) => Err(error),
        attempt => Ok(attempt),
    };
    let (mut good, mut bad) = (0, events.len());
    let mut cause = match attempt(events)? {
        Ok(outcome) => return Ok(outcome),
        Err(cause) => cause,
    };
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        match attempt(&events[..middle])? {
            Ok(_) => good = middle,
            Err(error) => (bad, cause) = (middle, error),
        }
    }
    // Events that link nothing cannot add to what is wrong, unless that is a bug.
    let links_nothing =
        |bytes: &&[u8]| records::take_event(bytes).is_ok_and(|(_, event, _)| event.continues.is_empty());
    let (harmless, linking): (Vec<&[u8]>, Vec<&[u8]>) = events[bad..].iter().copied().partition(links_nothing);
    let (outcome, failing) = match attempt(&[&events[..good], &harmless].concat())? {
        Ok(outcome) => (outcome, [&events[good..bad], &linking].concat()),
        Err(_) => (attempt(&events[..good])?.map_err(Error::internal)?, events[good..].to_vec()),
    };
    set_aside(outcome, &failing, &cause, rules.activity, settler)
}

fn set_aside(
    mut outcome: Outcome,
    events: &[&[u8]],
    cause: &Error,
    activity: &Activity,
    Settler { state, arrivals, .. }: &Settler<'_>,
) -> Result<Outcome> {
    for bytes in events {
        let (_, event, _) = records::take_event(bytes)?;
        let text = if activity.is_tracking() {
            let body =
                body_of(&event).and_then(|sha256| arrivals.get(&sha256)).map(|frame| unpack(frame)).transpose()?;
            serde_json::to_string(&tracking::sent(&Record::of(&event), body.as_deref()))
        } else {
            serde_json::to_string(&wire::sent(&event, activity, state.definitions()))
        };
        outcome.set_aside.push((
            event.arrival.0 as u64,
            Reject {
                text: text.map_err(Error::internal)?,
                error: format!("set aside: {cause}"),
                is_message: activity.is_tracking(),
            },
            event.source.into(),
        ));
    }
    Ok(outcome)
}

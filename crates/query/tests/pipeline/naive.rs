//! The rules of correlation, read literally and with no thought of speed. It shares no code with the engine.

use std::collections::BTreeSet;

pub const ITEMS: [&str; 3] = ["Ref", "A", "B"];

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: String,
    pub day: i64,
    pub seq: Option<i64>,
    pub begin: bool,
    pub end: bool,
    /// By `ITEMS`.
    pub data: [Option<String>; 3],
    pub continues: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub reuse_after_days: i64,
    pub b_takes_first: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    pub id: String,
    pub run_day: i64,
    pub first_day: i64,
    pub last_day: i64,
    pub status: &'static str,
    pub events: usize,
    pub data: [Option<String>; 3],
    pub waiting_for: Vec<String>,
    pub in_conflict: bool,
    pub refs_held: BTreeSet<String>,
}

#[derive(Debug)]
struct Run {
    id: String,
    days: Vec<i64>,
    opener: bool,
    ended: bool,
}

fn runs_of(id: &str, events: &[Event], rules: Rules) -> Vec<Run> {
    let own = |event: &Event| event.id == id;
    let mut parts: Vec<Run> = Vec::new();
    for event in events.iter().filter(|event| own(event) || event.continues.contains(id)) {
        if parts.last().is_none_or(|part| event.day - part.days.last().unwrap() > rules.reuse_after_days) {
            parts.push(Run { id: id.into(), days: Vec::new(), opener: false, ended: false });
        }
        let part = parts.last_mut().unwrap();
        part.days.push(event.day);
        part.opener |= (own(event) && event.begin) || event.continues.contains(id);
        part.ended |= own(event) && event.end;
    }
    let mut runs: Vec<Run> = Vec::new();
    for part in parts {
        match runs.last_mut() {
            Some(before) if !(part.opener && before.opener && before.ended) => {
                before.days.extend(part.days);
                before.opener |= part.opener;
                before.ended |= part.ended;
            }
            _ => runs.push(part),
        }
    }
    runs
}

/// `sent` is in the order of the journal, resends included.
pub fn instances(sent: &[Event], rules: Rules) -> Vec<Instance> {
    let mut events: Vec<Event> = Vec::new();
    for event in sent {
        if !events.contains(event) {
            events.push(event.clone());
        }
    }
    events.sort_by_key(|event| (event.day, event.seq));

    let ids: BTreeSet<&String> = events.iter().flat_map(|event| event.continues.iter().chain([&event.id])).collect();
    let runs: Vec<Run> = ids.into_iter().flat_map(|id| runs_of(id, &events, rules)).collect();
    let run_of = |id: &str, day| runs.iter().position(|run| run.id == id && run.days.contains(&day)).unwrap();
    let root_of =
        |parents: &[Option<usize>], run| std::iter::successors(Some(run), |run| parents[*run]).last().unwrap();

    let (mut parents, mut refused) = (vec![None; runs.len()], BTreeSet::new());
    for event in &events {
        for token in &event.continues {
            let (sender, token) = (run_of(&event.id, event.day), run_of(token, event.day));
            if parents[token].is_none() && root_of(&parents, sender) != token {
                parents[token] = Some(sender);
            } else if parents[token] != Some(sender) {
                refused.extend([sender, token]);
            }
        }
    }

    let instance = |root: usize| {
        let members: Vec<usize> = (0..runs.len()).filter(|run| root_of(&parents, *run) == root).collect();
        let own: Vec<&Event> = events.iter().filter(|event| members.contains(&run_of(&event.id, event.day))).collect();
        let given = |item: usize| own.iter().filter_map(move |event| event.data[item].clone());
        let begins_give = |item: usize| {
            own.iter().filter(|event| event.begin).filter_map(|event| event.data[item].clone()).collect::<BTreeSet<_>>()
        };
        let waiting_for: Vec<String> =
            members.iter().filter(|run| !runs[**run].ended).map(|run| runs[*run].id.clone()).collect();
        Instance {
            id: runs[root].id.clone(),
            run_day: runs[root].days[0],
            first_day: own[0].day,
            last_day: own[own.len() - 1].day,
            status: match own.iter().any(|event| event.begin) {
                false => "orphan",
                true if waiting_for.is_empty() => "completed",
                true => "active",
            },
            events: own.len(),
            data: [0, 1, 2].map(|item| {
                if item == 2 && rules.b_takes_first { given(item).next() } else { given(item).next_back() }
            }),
            waiting_for,
            in_conflict: members.iter().any(|run| refused.contains(run))
                || (0..3).any(|item| begins_give(item).len() > 1),
            refs_held: given(0).collect(),
        }
    };
    let mut instances: Vec<Instance> = (0..runs.len()).filter(|run| parents[*run].is_none()).map(instance).collect();
    instances.sort();
    instances
}

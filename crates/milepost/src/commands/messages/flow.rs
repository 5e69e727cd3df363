//! Prints a flow as a tree. A service instance that several lead to stands under the first, and the others point to it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use milepost_client::api::{Flow, FlowService};

use crate::output::{Page, number, time};

/// A longer chain goes on at this depth.
const DEEPEST_INDENT: usize = 12;
const LISTED_MESSAGES: usize = 3;

fn messages(ids: &[String], count: u64) -> String {
    let more = count.checked_sub(LISTED_MESSAGES as u64 + 1).map(|more| format!("and {} more", number(more + 1)));
    ids.iter().take(LISTED_MESSAGES).chain(&more).join("\n")
}

fn row(service: &FlowService, name: String) -> [String; 6] {
    let failed_stage = service.records.iter().rfind(|record| record.error.is_some()).and_then(|it| it.stage.as_ref());
    let remarks = [
        service.error.as_ref().map(|error| failed_stage.into_iter().chain([error]).join(": ")),
        service.before_parent.then(|| "dated before what led to it".into()),
    ];
    // A span's messages only repeat the tree.
    let [inputs, outputs] = match service.trace {
        Some(_) => [service.message_type.clone().unwrap_or_default(), String::new()],
        None => [messages(&service.inputs, service.in_count), messages(&service.outputs, service.out_count)],
    };
    [
        name,
        service.state.to_string(),
        time(&service.started_at),
        inputs,
        outputs,
        remarks.into_iter().flatten().join("\n"),
    ]
}

pub(super) fn print(page: &mut Page, Flow { services, next_offset, instances }: &Flow) {
    let takers: HashMap<&String, Vec<usize>> = services
        .iter()
        .enumerate()
        .flat_map(|(index, it)| it.inputs.iter().map(move |id| (id, index)))
        .into_group_map();
    let children = |index: usize| {
        let all = services[index].outputs.iter().filter_map(|id| takers.get(id)).flatten().copied();
        all.filter(|child| *child != index).sorted().dedup().collect::<Vec<_>>()
    };
    let led_to: HashSet<usize> = (0..services.len()).flat_map(children).collect();
    let (mut rows, mut shown) = (Vec::new(), HashSet::new());
    // Those in a cycle that nothing else leads to come last.
    for root in (0..services.len()).sorted_by_key(|index| led_to.contains(index)) {
        let mut pending = Vec::from_iter((!shown.contains(&root)).then_some((root, 0)));
        while let Some((index, depth)) = pending.pop() {
            let branch = if depth == 0 { String::new() } else { "  ".repeat(depth.min(DEEPEST_INDENT) - 1) + "└ " };
            let name = branch + &services[index].service;
            if shown.insert(index) {
                rows.push(row(&services[index], name));
                pending.extend(children(index).into_iter().rev().map(|child| (child, depth + 1)));
            } else {
                let mut pointer: [String; 6] = Default::default();
                pointer[0] = name + " (above)";
                rows.push(pointer);
            }
        }
    }
    page.table(["Service", "State", "Started (UTC)", "In", "Out", "Remarks"], rows);
    page.table(
        ["Belongs to", "ID", "Status"],
        instances.iter().map(|it| [it.activity.clone(), it.id.clone(), it.status.to_string()]),
    );
    super::go_on(page, *next_offset);
}

//! What rows do not hold about many instances: their open tokens, relations and references.

use itertools::Itertools;
use milepost_api::Reference;
use milepost_model::correlation::{Correlation, Group, Instance};
use milepost_model::definitions::Definitions;
use milepost_model::time::Time;

use crate::numbers::activity_of;
use crate::{Engine, Result, records};

/// What BAM calls the reference that a relation is.
const RELATION: &str = "Activity";

/// A row's group number, ID, and the time at which the run of its ID starts.
type RowName<'a> = (u64, &'a str, Time);

#[derive(Default)]
pub struct Links {
    /// Its own ID has had an `end`.
    pub has_ended: bool,
    pub open_tokens: Vec<String>,
    /// Relations too, from the side that sent them.
    pub references: Vec<Reference>,
}

fn links(definitions: &Definitions, group: &Group<'_>, correlation: &Correlation, instance: &Instance) -> Links {
    let tokens = instance.runs[1..].iter().map(|run| correlation.run(*run));
    let relations = instance.history(group).flat_map(|event| &event.related).map(|to| Reference {
        kind: RELATION.into(),
        name: definitions.activity(to.activity).name().into(),
        value: to.id.to_string(),
        body: None,
    });
    let references = instance.history(group).flat_map(|event| &event.references).map(crate::wire::reference);
    Links {
        has_ended: correlation.run(instance.root).ended,
        open_tokens: tokens.filter(|run| !run.ended).map(|run| run.id(group).into()).collect(),
        references: relations.chain(references).unique().collect(),
    }
}

impl Engine {
    /// One for each row, from the store, which may be newer than the rows. It uses the disk on the caller's thread.
    pub fn links(&self, rows: &[RowName<'_>]) -> Result<Vec<Links>> {
        let (stock, state) = (self.core.stock()?, self.state());
        let by_group = (0..rows.len()).into_group_map_by(|row| rows[*row].0);
        let numbers = Vec::from_iter(by_group.keys().copied().sorted_unstable());
        let mut all = Vec::from_iter(rows.iter().map(|_| Links::default()));
        stock.each_group(&numbers, |index, record| {
            let activity = state.definitions().activity(activity_of(numbers[index]));
            let (sealed, (_, mut group)) = (stock.sealed(&record, activity)?, records::decode_group(&record)?);
            records::unseal(&mut group, &sealed)?;
            let correlation = Correlation::of(&group, activity);
            let name =
                |instance: &Instance| (correlation.run(instance.root).id(&group), correlation.run(instance.root).from);
            let instances: foldhash::HashMap<_, _> = correlation.instances.iter().map(|it| (name(it), it)).collect();
            for row in &by_group[&numbers[index]] {
                if let Some(instance) = instances.get(&(rows[*row].1, rows[*row].2)) {
                    all[*row] = links(state.definitions(), &group, &correlation, instance);
                }
            }
            Ok(())
        })?;
        Ok(all)
    }
}

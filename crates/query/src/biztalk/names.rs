//! Which of BizTalk's tables there are for a caller.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{SchemaProvider, TableProvider};
use datafusion::error::Result;
use foldhash::HashMap;
use milepost_engine::Error;
use milepost_model::definitions::views::Layout;
use milepost_model::names::{fold_case, quote, same_name, suggest};
use parking_lot::Mutex;

use super::aggregations::{self, Totals};
use super::instances::{self, Columns, Rows};
use super::{Shape, metadata, tracking};
use crate::Subject;
use crate::rollup::Rollups;
use crate::table::external;
use crate::view::Context;

pub(crate) const SCHEMA: &str = "dbo";

const OF_ACTIVITY: [(&str, Rows, Columns); 13] = [
    ("AllInstances", Rows::Online, Columns::Instances),
    ("ActiveInstances", Rows::Active, Columns::Instances),
    ("CompletedInstances", Rows::Completed, Columns::Instances),
    ("Completed", Rows::Completed, Columns::Instances),
    ("Active", Rows::Unfinished, Columns::Active),
    ("Continuations", Rows::Unfinished, Columns::Continuations),
    ("AllRelationships", Rows::OnlineOrHidden, Columns::Relationships),
    ("ActiveRelationships", Rows::Unfinished, Columns::ActiveRelationships),
    ("CompletedRelationships", Rows::Completed, Columns::CompletedRelationships),
    ("InstancesForArchive", Rows::None, Columns::Instances),
    ("RelationshipsForArchive", Rows::None, Columns::CompletedRelationships),
    // These two are BAMArchive's.
    ("Instances", Rows::Archived, Columns::Instances),
    ("Relationships", Rows::Archived, Columns::CompletedRelationships),
];
const OF_FACET: [(&str, Rows, Columns); 5] = [
    ("View", Rows::Online, Columns::View),
    ("ActiveView", Rows::Active, Columns::View),
    ("CompletedView", Rows::Completed, Columns::View),
    ("ActiveAliasView", Rows::Active, Columns::Aliases),
    ("CompletedAliasView", Rows::Completed, Columns::Aliases),
];
const OF_CUBE: [(&str, Rows, Columns); 3] = [
    ("ActiveInstancesSnapshot", Rows::Active, Columns::View),
    ("CompletedInstancesWindow", Rows::Completed, Columns::View),
    ("CubingSnapshot", Rows::Online, Columns::View),
];
const OF_AGGREGATION: [(&str, Totals); 3] =
    [("RTAView", Totals::View), ("RTATable", Totals::Table), ("RTAWindowView", Totals::Table)];

enum Table<'a> {
    Instances(Subject, Rows, Columns),
    Aggregation(Subject, &'a Layout, Totals),
    Fixed(fn(&Context) -> Result<Shape>),
}

/// They are found by name, and not listed: there are some twenty for each activity.
pub(crate) struct Tables {
    context: Arc<Context>,
    rollups: Arc<Rollups>,
    /// How to show the folded names of the columns of the tables that were asked for.
    pub(crate) spellings: Mutex<HashMap<String, String>>,
}

impl Tables {
    pub(crate) fn new(context: Arc<Context>, rollups: Arc<Rollups>) -> Self {
        Self { context, rollups, spellings: Mutex::default() }
    }

    fn all(&self) -> Vec<(String, Table<'_>)> {
        let (definitions, caller, mut all) = (self.context.state.definitions(), &self.context.caller, Vec::new());
        let instances = |name: &str, subject: &Subject, kinds: &[(&str, Rows, Columns)]| {
            let table = |(ending, rows, columns): &(_, _, _)| {
                (format!("bam_{name}_{ending}"), Table::Instances(subject.clone(), *rows, *columns))
            };
            Vec::from_iter(kinds.iter().map(table))
        };
        // The names as BizTalk's documentation spells them, which give way to those that it generates.
        let mut documented = Vec::new();
        for (name, view) in definitions.views.iter().filter(|(name, _)| caller.reads(name)) {
            for (activity, facet) in definitions.facets(view) {
                let subject = Subject { view: Some(name.into()), activity: Some(activity.name().into()) };
                all.extend(instances(&facet.name_in_bam(name, activity), &subject, &OF_FACET));
                documented.extend(instances(&format!("{name}_{}", activity.name()), &subject, &OF_FACET));
                all.extend(facet.bam_cubes.iter().flat_map(|cube| instances(cube, &subject, &OF_CUBE)));
                for (aggregation, layout) in facet.aggregations.iter() {
                    let tables = |owner: &str| {
                        let table = |totals| Table::Aggregation(subject.clone(), layout, totals);
                        OF_AGGREGATION
                            .map(|(ending, totals)| (format!("bam_{owner}_{aggregation}_{ending}"), table(totals)))
                    };
                    all.extend(facet.bam_cubes.iter().flat_map(|cube| tables(cube)));
                    documented.extend(tables(name));
                }
            }
        }
        if caller.reads_all() {
            for activity in definitions.in_business() {
                let subject = Subject { view: None, activity: Some(activity.name().into()) };
                all.extend(activity.label.names().flat_map(|name| instances(name, &subject, &OF_ACTIVITY)));
            }
            all.extend(
                metadata::TABLES
                    .into_iter()
                    .chain(tracking::TABLES)
                    .map(|(name, shape)| (name.into(), Table::Fixed(shape))),
            );
        }
        all.extend(documented);
        all
    }

    async fn shape(&self, name: &str) -> Result<Shape> {
        let (all, lens) = (self.all(), |subject| self.context.lens(subject).map_err(external));
        match all.iter().find(|(own, _)| same_name(own, name)) {
            Some((_, Table::Instances(subject, rows, columns))) => instances::shape(&lens(subject)?, *rows, *columns),
            Some((_, Table::Aggregation(subject, layout, totals))) => {
                aggregations::shape(&lens(subject)?, &self.rollups, layout, *totals).await
            }
            Some((_, Table::Fixed(shape))) => shape(&self.context),
            None => {
                let (among, hint) = (
                    if self.context.caller.reads_all() { "" } else { " among your views'" },
                    suggest(name, all.iter().map(|it| &*it.0)),
                );
                Err(external(Error::Invalid(format!("there is no table {}{among}; {hint}", quote(name)))))
            }
        }
    }
}

#[async_trait]
impl SchemaProvider for Tables {
    fn table_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn table_exist(&self, name: &str) -> bool {
        self.all().iter().any(|(own, _)| same_name(own, name))
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let shape = self.shape(name).await?;
        self.spellings
            .lock()
            .extend(shape.columns.iter().map(|(name, _)| (fold_case(name).into_owned(), name.clone())));
        shape.into_table().map(Some)
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SCHEMA)
    }
}

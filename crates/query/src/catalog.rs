//! The tables of users' SQL: each activity, a schema for each view, and message tracking's.
//!
//! Names here are folded, as the statement's are.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{
    CatalogProvider, CatalogProviderList, MemoryCatalogProviderList, SchemaProvider, TableProvider,
};
use datafusion::datasource::ViewTable;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, lit};
use milepost_engine::Error;
use milepost_engine::rows::Part;
use milepost_model::definitions::Activity;
use milepost_model::names::{fold_case, quote, suggest};

use crate::table::external;
use crate::tracking::{self, RecordsTable};
use crate::view::{Context, Lens, need_all, stored};
use crate::{Subject, biztalk};

pub(crate) const CATALOG: &str = "milepost";
const ACTIVITIES: &str = "public";

pub(crate) fn catalogs(context: Arc<Context>, biztalks: Arc<biztalk::Tables>) -> Arc<dyn CatalogProviderList> {
    let catalogs = MemoryCatalogProviderList::new();
    catalogs.register_catalog(CATALOG.into(), Arc::new(Catalog { context, biztalks }));
    Arc::new(catalogs)
}

struct Catalog {
    context: Arc<Context>,
    biztalks: Arc<biztalk::Tables>,
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(CATALOG)
    }
}

/// Those of one view or of the activities.
struct Tables {
    context: Arc<Context>,
    view: Option<String>,
}

impl CatalogProvider for Catalog {
    fn schema_names(&self) -> Vec<String> {
        let Context { caller, state, .. } = &*self.context;
        let whole = [ACTIVITIES, tracking::SCHEMA].into_iter().filter(|_| caller.reads_all());
        let views = state.definitions().views.iter().map(|(name, _)| name).filter(|name| caller.reads(name));
        whole.chain(views).map(|name| fold_case(name).into()).collect()
    }

    /// An unknown name gives a schema too, so that asking it for a table can say which views there are.
    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        let context = self.context.clone();
        Some(match name {
            tracking::SCHEMA => Arc::new(TrackingTables(context)),
            biztalk::SCHEMA => self.biztalks.clone(),
            _ => Arc::new(Tables { context, view: (name != ACTIVITIES).then(|| name.into()) }),
        })
    }
}

impl Tables {
    fn activities(&self) -> Vec<&Activity> {
        let (definitions, caller) = (self.context.state.definitions(), &self.context.caller);
        match self.view.as_ref().map(|view| definitions.views.get(view)) {
            _ if !self.view.as_ref().map_or(caller.reads_all(), |view| caller.reads(view)) => Vec::new(),
            None => self.context.state.listed_activities().collect(),
            Some(view) => view.into_iter().flat_map(|view| definitions.facets(view)).map(|(it, _)| it).collect(),
        }
    }
}

#[async_trait]
impl SchemaProvider for Tables {
    fn table_names(&self) -> Vec<String> {
        self.activities().into_iter().map(|activity| fold_case(activity.name()).into()).collect()
    }

    fn table_exist(&self, name: &str) -> bool {
        self.activities().into_iter().any(|activity| activity.label.answers_to(name))
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let lens = match self.context.lens(&Subject { view: self.view.clone(), activity: Some(name.into()) }) {
            // The name may be a table function's, so the planner is left to say that it is unknown.
            Err(Error::NotFound(_) | Error::Forbidden(_)) if self.view.is_none() => return Ok(None),
            Err(Error::NotFound(cause)) => return Err(external(Error::Invalid(cause))),
            lens => lens.map_err(external)?,
        };
        table_of(&lens, None).map(Some)
    }
}

struct TrackingTables(Arc<Context>);

impl fmt::Debug for TrackingTables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(tracking::SCHEMA)
    }
}

#[async_trait]
impl SchemaProvider for TrackingTables {
    fn table_names(&self) -> Vec<String> {
        tracking::TABLES.map(String::from).into()
    }

    fn table_exist(&self, name: &str) -> bool {
        tracking::TABLES.contains(&name)
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let [services, events, records] = tracking::TABLES;
        let context = &self.0;
        need_all(&context.caller).map_err(external)?;
        Ok(Some(match name {
            _ if name == services => {
                let subject = Subject { view: None, activity: Some(milepost_model::tracking::NAME.into()) };
                table_of(&context.lens(&subject).map_err(external)?, Some(stored(Part::Id).alias("instance")))?
            }
            _ if name == events => Arc::new(RecordsTable::new(context, |record| record.direction.is_some())),
            _ if name == records => Arc::new(RecordsTable::new(context, |record| record.is_track_record())),
            _ => {
                let unknown = format!("tracking has no table {}; {}", quote(name), suggest(name, tracking::TABLES));
                return Err(external(Error::Invalid(unknown)));
            }
        }))
    }
}

fn table_of(lens: &Lens<'_>, first: Option<Expr>) -> Result<Arc<dyn TableProvider>> {
    let columns = lens.columns().iter().map(|field| field.expr.clone().alias(fold_case(&field.name)));
    Ok(Arc::new(ViewTable::new(lens.scan(lit(true))?.project(first.into_iter().chain(columns))?.build()?, None)))
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.view.as_deref().unwrap_or(ACTIVITIES))
    }
}

/// Says which names there are, if the error is that an activity's table is missing.
pub(crate) fn name_missing_table(error: Error, context: &Context) -> Error {
    let message = error.to_string();
    let table =
        message.strip_prefix(&format!("table '{CATALOG}.{ACTIVITIES}.")).and_then(|it| it.strip_suffix("' not found"));
    match table.map(|name| need_all(&context.caller).map(|()| context.state.definitions().named(name))) {
        Some(Err(refusal)) => refusal,
        Some(Ok(Err(unknown))) => Error::Invalid(unknown),
        _ => error,
    }
}

//! The tables of users' SQL: each activity, and a schema for each view. Names here are folded, as the statement's are.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{
    CatalogProvider, CatalogProviderList, MemoryCatalogProviderList, SchemaProvider, TableProvider,
};
use datafusion::datasource::ViewTable;
use datafusion::error::Result;
use datafusion::logical_expr::lit;
use milepost_engine::Error;
use milepost_model::definitions::Activity;
use milepost_model::names::fold_case;

use crate::Subject;
use crate::table::external;
use crate::view::Context;

pub(crate) const CATALOG: &str = "milepost";
const ACTIVITIES: &str = "public";

pub(crate) fn catalogs(context: Arc<Context>) -> Arc<dyn CatalogProviderList> {
    let catalogs = MemoryCatalogProviderList::new();
    catalogs.register_catalog(CATALOG.into(), Arc::new(Tables { context, view: None }));
    Arc::new(catalogs)
}

/// Those of one view or of the activities. As a catalogue, it leads to all the others.
struct Tables {
    context: Arc<Context>,
    view: Option<String>,
}

impl CatalogProvider for Tables {
    fn schema_names(&self) -> Vec<String> {
        let views = self.context.state.definitions().views.iter().map(|(name, _)| fold_case(name).into());
        [ACTIVITIES.into()].into_iter().chain(views).collect()
    }

    /// An unknown name gives a schema too, so that asking it for a table can say which views there are.
    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        Some(Arc::new(Self { context: self.context.clone(), view: (name != ACTIVITIES).then(|| name.into()) }))
    }
}

impl Tables {
    fn activities(&self) -> Vec<&Activity> {
        let definitions = self.context.state.definitions();
        match self.view.as_ref().map(|view| definitions.views.get(view)) {
            None => definitions.in_use().collect(),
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
            Err(Error::NotFound(_)) if self.view.is_none() => return Ok(None),
            Err(Error::NotFound(cause)) => return Err(external(Error::Invalid(cause))),
            lens => lens.map_err(external)?,
        };
        let columns = lens.columns().iter().map(|field| field.expr.clone().alias(fold_case(&field.name)));
        Ok(Some(Arc::new(ViewTable::new(lens.scan(lit(true))?.project(columns)?.build()?, None))))
    }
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
    table.and_then(|name| context.state.definitions().named(name).err()).map_or(error, Error::Invalid)
}

//! The one place where tables are handed to users' SQL. Names here are folded, as the statement's are.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{
    CatalogProvider, CatalogProviderList, MemoryCatalogProvider, MemoryCatalogProviderList, SchemaProvider,
    TableProvider,
};
use datafusion::error::Result;
use milepost_engine::State;
use milepost_engine::rows::{Column, Part};
use milepost_model::names::fold_case;

use crate::table::ActivityTable;

pub(crate) const CATALOG: &str = "milepost";
pub(crate) const SCHEMA: &str = "public";

pub(crate) fn catalogs(state: Arc<State>) -> Result<Arc<dyn CatalogProviderList>> {
    let (catalogs, catalog) = (MemoryCatalogProviderList::new(), MemoryCatalogProvider::new());
    catalog.register_schema(SCHEMA, Arc::new(Activities(state)))?;
    catalogs.register_catalog(CATALOG.into(), Arc::new(catalog));
    Ok(Arc::new(catalogs))
}

struct Activities(Arc<State>);

#[async_trait]
impl SchemaProvider for Activities {
    fn table_names(&self) -> Vec<String> {
        self.0.definitions().in_use().map(|activity| fold_case(activity.name()).into()).collect()
    }

    fn table_exist(&self, name: &str) -> bool {
        self.0.activity(name).is_ok()
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let Ok(activity) = self.0.activity(name) else { return Ok(None) };
        let shown = |column: &Column| match column.part {
            Part::Group | Part::RunAt | Part::InConflict | Part::Aliases => None,
            Part::Item(no) => {
                Some(activity.item(no)).filter(|item| !item.label.removed).map(|item| fold_case(item.name()).into())
            }
            own => Some(own.stored_name()),
        };
        Ok(Some(Arc::new(ActivityTable::new(self.0.table(activity.no), shown))))
    }
}

impl fmt::Debug for Activities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("activities")
    }
}

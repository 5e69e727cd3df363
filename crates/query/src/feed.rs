//! Runs what a feed serves.

use milepost_api::{FeedQuery, Pivot, Search, Sql, TableFormat};
use milepost_engine::{Error, Result};

use crate::search::Order;
use crate::{Chunks, Queries, Subject};

impl Queries {
    /// Gives it without what would cap or freeze it. It fails now, and not for the report that uses it.
    pub async fn check_feed(&self, mut query: FeedQuery) -> Result<FeedQuery> {
        if let Some(search) = &mut query.search {
            (search.limit, search.after, search.offset, search.scope.now) = (None, None, None, None);
        }
        if let Some(pivot) = &mut query.pivot {
            pivot.scope.now = None;
        }
        self.run_feed(query.clone(), TableFormat::RawCsv, Some(0)).await?.next().await?;
        Ok(query)
    }

    pub async fn feed(&self, query: FeedQuery, format: TableFormat) -> Result<Chunks> {
        self.run_feed(query, format, None).await
    }

    async fn run_feed(&self, query: FeedQuery, format: TableFormat, limit: Option<u32>) -> Result<Chunks> {
        let subject = Subject { view: query.view, activity: query.activity };
        match (query.search, query.pivot, query.sql) {
            (Some(search), None, None) => {
                self.search_in(Order::Any, subject, Search { format, limit: limit.map(|rows| rows as usize), ..search })
                    .await
            }
            // Total rows would be counted again by whatever reads the feed.
            (None, Some(pivot), None) => self.pivot(subject, Pivot { format, subtotals: false, ..pivot }).await,
            (None, None, Some(sql)) => self.sql(Sql { sql, limit, format }).await,
            _ => Err(Error::Invalid("give one of search, pivot and sql".into())),
        }
    }
}

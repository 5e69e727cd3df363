//! Feeds.

use crate::{Client, Result, api};

impl Client {
    pub fn feeds(&self) -> Result<api::Feeds> {
        self.get("/api/v1/feeds", &())
    }

    pub fn create_feed(&self, request: &api::NewFeed) -> Result<api::CreatedFeed> {
        self.post("/api/v1/feeds", request)
    }

    pub fn revoke_feed(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/feeds/{number}/revoke"), &()).map(drop)
    }
}

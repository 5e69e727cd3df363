//! Alerts, notices and channels.

use crate::{Client, Result, api, segment};

impl Client {
    pub fn alerts(&self) -> Result<api::Alerts> {
        self.get("/api/v1/alerts", &())
    }

    pub fn add_alert(&self, alert: &api::NewAlert) -> Result<api::Alert> {
        self.post("/api/v1/alerts", alert)
    }

    pub fn change_alert(&self, number: u64, alert: &api::NewAlert) -> Result<api::Alert> {
        self.post(&format!("/api/v1/alerts/{number}"), alert)
    }

    pub fn delete_alert(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/alerts/{number}/delete"), &()).map(drop)
    }

    pub fn enable_alert(&self, number: u64, enabled: bool) -> Result<api::Alert> {
        self.post(&format!("/api/v1/alerts/{number}/enable"), &api::Enabling { enabled })
    }

    pub fn subscribe(&self, number: u64, request: &api::Subscribing) -> Result<api::Alert> {
        self.post(&format!("/api/v1/alerts/{number}/subscribe"), request)
    }

    /// All of its open notices.
    pub fn acknowledge_alert(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/alerts/{number}/acknowledge"), &()).map(drop)
    }

    pub fn try_alert(&self, trial: &api::AlertTrial) -> Result<api::AlertTried> {
        self.post("/api/v1/alert-trials", trial)
    }

    pub fn overdue(&self, query: &api::OverdueQuery) -> Result<api::OverdueList> {
        self.get("/api/v1/overdue", query)
    }

    pub fn notices(&self, query: &api::NoticesQuery) -> Result<api::Notices> {
        self.get("/api/v1/notices", query)
    }

    pub fn notice(&self, number: u64) -> Result<api::Notice> {
        self.get(&format!("/api/v1/notices/{number}"), &())
    }

    pub fn acknowledge(&self, notice: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/notices/{notice}/acknowledge"), &()).map(drop)
    }

    pub fn retry_notice(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/notices/{number}/retry"), &()).map(drop)
    }

    pub fn channels(&self) -> Result<api::Channels> {
        self.get("/api/v1/channels", &())
    }

    pub fn test_channel(&self, name: &str) -> Result<()> {
        self.post_for_body(&format!("/api/v1/channels/{}/test", segment(name)), &()).map(drop)
    }
}

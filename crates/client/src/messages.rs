//! The calls of message tracking and of profiles.

use std::io::Read;

use crate::{Client, Result, api, segment};

impl Client {
    /// Rejected records are not an error: they are listed in the receipt, and kept by the server.
    pub fn track(&self, messages: &[api::Message], mode: api::Mode) -> Result<api::Receipt> {
        self.track_json(&self.0.encode(&messages)?, mode)
    }

    /// As [`Self::send_json`], for records of messages.
    pub fn track_json(&self, body: &[u8], mode: api::Mode) -> Result<api::Receipt> {
        self.write("messages", body, mode)
    }

    pub fn search_messages(&self, request: &api::MessageSearch) -> Result<api::MessageMatches> {
        self.post("/api/v1/message-search", request)
    }

    pub fn message(&self, id: &str, query: &api::PageQuery) -> Result<api::TrackedRecords> {
        self.get(&format!("/api/v1/messages/{}", segment(id)), query)
    }

    pub fn flow(&self, id: &str, query: &api::PageQuery) -> Result<api::Flow> {
        self.get(&format!("/api/v1/messages/{}/flow", segment(id)), query)
    }

    pub fn body(&self, id: &str, query: &api::BodyQuery) -> Result<impl Read + use<>> {
        self.get_body(&format!("/api/v1/messages/{}/body", segment(id)), query)
    }

    pub fn service_instance(&self, id: &str, query: &api::PageQuery) -> Result<api::TrackedRecords> {
        self.get(&format!("/api/v1/service-instances/{}", segment(id)), query)
    }

    pub fn messages_of(&self, activity: &str, id: &str, query: &api::MessagesQuery) -> Result<api::InstanceMessages> {
        self.get(&format!("/api/v1/activities/{}/instances/{}/messages", segment(activity), segment(id)), query)
    }

    pub fn try_profiles(&self, request: &api::Trial) -> Result<api::Tried> {
        self.post("/api/v1/profile-trials", request)
    }

    pub fn outline(&self, request: &api::Sample) -> Result<api::Outline> {
        self.post("/api/v1/outlines", request)
    }

    pub fn backfill(&self, profile: &str, request: &api::Backfill) -> Result<api::Backfilled> {
        self.post(&format!("/api/v1/profiles/{}/backfill", segment(profile)), request)
    }
}

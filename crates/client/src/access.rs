//! Users, groups, tokens and the audit log.

use crate::{Client, Result, api};

impl Client {
    pub fn me(&self) -> Result<api::Me> {
        self.get("/api/v1/me", &())
    }

    pub fn users(&self) -> Result<api::Users> {
        self.get("/api/v1/users", &())
    }

    /// Adds one, or changes the one of that name.
    pub fn set_user(&self, change: &api::UserChange) -> Result<api::User> {
        self.post("/api/v1/users", change)
    }

    pub fn delete_user(&self, name: &str) -> Result<()> {
        self.post_for_body("/api/v1/users/delete", &api::Naming { name: name.into() }).map(drop)
    }

    pub fn groups(&self) -> Result<api::Groups> {
        self.get("/api/v1/groups", &())
    }

    /// Adds one, or replaces the one of that name.
    pub fn set_group(&self, group: &api::Group) -> Result<api::Group> {
        self.post("/api/v1/groups", group)
    }

    pub fn delete_group(&self, name: &str) -> Result<()> {
        self.post_for_body("/api/v1/groups/delete", &api::Naming { name: name.into() }).map(drop)
    }

    pub fn tokens(&self) -> Result<api::Tokens> {
        self.get("/api/v1/tokens", &())
    }

    pub fn create_token(&self, request: &api::NewToken) -> Result<api::CreatedToken> {
        self.post("/api/v1/tokens", request)
    }

    pub fn revoke_token(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/tokens/{number}/revoke"), &()).map(drop)
    }

    pub fn audit(&self, query: &api::AuditQuery) -> Result<api::Audit> {
        self.get("/api/v1/audit", query)
    }
}

//! Who is asking.

use milepost_api::{Attributes, Rights};
use milepost_model::definitions::Activity;
use milepost_model::names::same_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    /// A user's or a token's, and never used again. The server's own admin tokens have 0.
    pub number: u64,
    pub name: String,
    pub is_user: bool,
    /// An admin has every flag set.
    pub rights: Rights,
    /// Under names in folded case.
    pub attributes: Attributes,
}

impl Caller {
    pub fn admin() -> Self {
        let rights = Rights { admin: true, designer: true, operator: true, bodies: true, ..Rights::default() };
        Self { number: 0, name: "(admin token)".into(), is_user: false, rights, attributes: Attributes::new() }
    }

    /// Every activity, whole, and every view.
    pub fn reads_all(&self) -> bool {
        self.rights.designer || self.rights.operator
    }

    pub fn reads(&self, view: &str) -> bool {
        self.reads_all() || self.rights.views.iter().any(|own| same_name(own, view))
    }

    /// No view says whose a body is.
    pub fn reads_bodies(&self) -> bool {
        self.reads_all() && self.rights.bodies
    }

    pub fn writes(&self, activity: &Activity) -> bool {
        self.rights.admin || self.rights.write.iter().any(|name| activity.label.answers_to(name))
    }
}

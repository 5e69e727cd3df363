//! Reads values from XML, JSON, X12 and EDIFACT bodies, and masks them. It knows nothing of messages or profiles.
//!
//! A body is anyone's input, so each parser refuses what would cost more time or memory than its size warrants.

mod body;
mod edi;
mod json;
mod outline;
mod pretty;
mod text;
mod xml;

pub use self::body::{Body, Document, Namespaces, Path, Scope};
pub use self::outline::{Outline, OutlineNode};
pub use self::pretty::pretty;
pub use self::text::{Format, Text};
pub use self::xml::parse_xml;

/// Stands in for a masked value. It needs no escaping in any of the formats.
pub const MASK: &str = "(masked)";

/// `docs/limits.md` lists these for users.
pub mod limits {
    pub const PARSED_BYTES: usize = 16 << 20;
    pub const XML_DEPTH: usize = 200;
    pub const XML_NODES: u32 = 2_000_000;
    /// On one element.
    pub const XML_ATTRIBUTES: usize = 256;
    /// In force at one element.
    pub const XML_NAMESPACES: usize = 128;
    /// What all paths together may visit in one body.
    pub const VISITS: usize = 30_000_000;
}

/// An error is a sentence for users.
type Result<T> = std::result::Result<T, String>;

/// Stops paths whose work grows faster than the body does.
struct Budget(std::cell::Cell<usize>);

impl Budget {
    fn new() -> Self {
        Self(limits::VISITS.into())
    }

    fn spend(&self, visits: usize) -> Result<()> {
        let left = self.0.get().checked_sub(visits);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| "the paths take too long on this body; use fewer // and comparisons".into())
    }
}

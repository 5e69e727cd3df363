//! Message tracking: taking records in, and reading flows, bodies and searches from the built-in activity.

mod accept;
mod backfill;
mod erase;
mod flow;
mod reading;
mod rows;
mod search;
mod trial;
mod walk;
mod wire;

pub use self::accept::{Offer, Refusal};
pub(crate) use self::erase::Owned;
pub(crate) use self::wire::sent;

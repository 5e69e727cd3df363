//! Events as senders write them.

mod parse;
mod split;

pub use self::parse::{EventParser, Fields};
pub use self::split::{Piece, Pieces};

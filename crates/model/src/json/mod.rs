//! Events as senders write them.

mod parse;
mod split;

pub use self::parse::{EventParser, Fields};
pub(crate) use self::parse::{identifier, optional, required, scalar, short_text};
pub use self::split::{CUT_SHORT, Piece, Pieces, is_cut_short};

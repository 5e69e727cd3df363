//! The requests and replies of Milepost's HTTP API, shared by the server and its clients.
//!
//! Times are RFC 3339 text in UTC.

mod access;
mod alert_rules;
mod alerts;
mod analysis;
mod definitions;
mod events;
mod feeds;
mod messages;
mod notes;
mod profiles;
mod reading;
mod saved;
mod scalar;
mod sign_in;
mod status;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::access::*;
pub use self::alert_rules::*;
pub use self::alerts::*;
pub use self::analysis::*;
pub use self::definitions::*;
pub use self::events::*;
pub use self::feeds::*;
pub use self::messages::*;
pub use self::notes::*;
pub use self::profiles::*;
pub use self::reading::*;
pub use self::saved::*;
pub use self::scalar::Scalar;
pub use self::sign_in::*;
pub use self::status::*;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7460";
/// The source of imported rows.
pub const IMPORT_SOURCE: &str = "import";
/// The source of the events that close instances.
pub const OPERATOR_SOURCE: &str = "operator";

/// An error, sent as `application/problem+json`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub status: u16,
    pub title: String,
    /// What is wrong, and what to do.
    pub detail: String,
    /// The mistakes in deployed files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<FileError>,
}

/// A choice that has the same spelling in JSON, in a query string and on a command line.
///
/// A word is a `tt`, since utoipa would not see a rename that came as a `literal`.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident = $word:tt),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
        pub enum $name {
            $($(#[$meta])* #[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("use one of: {}", Self::WORDS.join(", "))),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.word())
            }
        }
    };
}
use words;

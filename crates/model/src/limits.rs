//! The sizes past which input is refused. `docs/limits.md` lists them for users.

pub const REQUEST_BYTES: usize = 64 << 20;
pub const REQUEST_EVENTS: usize = 250_000;
pub const EVENT_BYTES: usize = 4 << 20;
pub const BODY_BYTES: usize = 32 << 20;
/// Applies to one record's properties together, and to its error.
pub const PROPERTIES_BYTES: usize = 1 << 20;
/// The nodes that a profile's `each` takes from one document.
pub const REPEATS: usize = 100_000;
/// The events that one profile makes of one record.
pub const MAPPED_BYTES: usize = 48 << 20;
pub const ID_BYTES: usize = 1024;
pub const TEXT_BYTES: usize = 64 << 10;
pub const NAME_CHARS: usize = 128;
pub const ACTIVITIES: usize = 1000;
pub const ITEMS_PER_ACTIVITY: usize = 2000;
/// Views, calendars, and each kind of part in one activity of a view.
pub const NAMED_PARTS: usize = 1000;
/// Ranges, stages or levels in one dimension, and milestones in one group.
pub const MEMBERS: usize = 200;
/// Applies to `continue`, `related` and `references`, each on its own.
pub const LINKS_PER_EVENT: usize = 10_000;
/// Runs that continuations tie together, directly or not.
pub const LINKED_RUNS: usize = 250_000;
/// With [`DECIMAL_PLACES`], this fills the 38 digits of a SQL decimal.
pub const DECIMAL_WHOLE_DIGITS: u32 = 20;
pub const DECIMAL_PLACES: u32 = 18;
/// Senders beyond this many are counted together.
pub const SOURCES: usize = 1000;
pub const NOTES: usize = 50_000;
pub const NOTE_CHARS: usize = 4000;
/// Saved searches and layouts.
pub const SAVED: usize = 2000;
/// Besides those, which are shared.
pub const SAVED_PER_READER: usize = 100;
pub const SAVED_BYTES: usize = 64 << 10;
/// The most entries in one page of any list.
pub const PAGE: usize = 10_000;
/// Deployed ones aside, which are [`NAMED_PARTS`].
pub const ALERTS: usize = 1000;
/// For someone who reads only views.
pub const ALERTS_PER_READER: usize = 50;
pub const RULE_BYTES: usize = 64 << 10;
pub const NOTICES: usize = 20_000;
/// A notice counts all of its instances, and names this many.
pub const NOTICE_INSTANCES: usize = 1000;
/// Users, groups, tokens and feeds, each on their own.
pub const ACCOUNTS: usize = 20_000;
pub const TOKENS_PER_USER: usize = 50;
pub const FEEDS_PER_MAKER: usize = 200;
/// One of BizTalk's definition files, and the XML in a workbook.
pub const BIZTALK_FILE_BYTES: usize = 16 << 20;
/// A user, a group, a token or a feed, with its rights and attributes.
pub const ACCOUNT_BYTES: usize = 64 << 10;

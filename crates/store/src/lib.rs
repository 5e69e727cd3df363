//! The journal and the system of record, behind two narrow, batch-shaped interfaces.
//!
//! Both hold bytes under numbers and know nothing of events or activities. Stored data is stamped with
//! [`FORMAT_VERSION`], which also covers the bytes that the engine puts here.

pub mod sqlite;

use std::ops::{Range, RangeInclusive};

pub const FORMAT_VERSION: u32 = 1;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{place}: {cause}")]
    Failed { place: String, cause: String },
    #[error("{place} has format version {found}, and this Milepost reads up to {FORMAT_VERSION}; use a newer release")]
    NewerFormat { place: String, found: u32 },
}

/// A separate space of keys. Keys are below [`Shelf::KEYS`]`.end`. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    Definitions = 1,
    Secrets = 2,
    Rejects = 3,
    Segments = 4,
    Progress = 5,
    Activities = 6,
    Sources = 7,
    ChangedPages = 8,
    Archive = 9,
    Notes = 10,
    Saved = 11,
    Bodies = 12,
    BodyBytes = 13,
    Accounts = 14,
    Audit = 15,
    Alerts = 16,
    Flags = 17,
    Firings = 18,
    Notices = 19,
    NoticeInstances = 20,
    // Highest, so that new groups are appended at the very end of the table.
    Groups = 127,
}

impl Shelf {
    pub const KEYS: Range<u64> = 0..1 << 56;
}

/// A set of (term, number) pairs. Terms must be evenly spread hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// Asked about every incoming event, mostly for terms that it does not hold.
    Ids = 1,
    /// Asked only by searches.
    Mentions = 2,
    /// Asked about every incoming body.
    Bodies = 3,
}

/// An event that left its group's record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sealed {
    pub activity: u16,
    pub id: String,
    pub at: i64,
    pub fingerprint: u64,
    pub arrival: i64,
    /// Text for [`Snapshot::search_sealed`]. Mostly empty.
    pub keys: String,
    pub event: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SealedRange {
    pub activity: u16,
    pub id: String,
    pub at: RangeInclusive<i64>,
    /// Narrows a range of one instant.
    pub fingerprint: Option<u64>,
}

/// Applied in the order of the fields, all or nothing.
#[derive(Debug, Default)]
pub struct Changes {
    /// `None` deletes.
    pub records: Vec<(Shelf, u64, Option<Vec<u8>>)>,
    /// Pairs that leave an index.
    pub forgotten: Vec<(Index, Vec<(u64, u64)>)>,
    pub ids: Vec<(u64, u64)>,
    pub mentions: Vec<(u64, u64)>,
    pub bodies: Vec<(u64, u64)>,
    pub unsealed: Vec<SealedRange>,
    pub sealed: Vec<Sealed>,
}

pub trait Store: Send + Sync {
    /// A view that later commits do not change.
    fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>>;
    /// The changes are durable when this returns.
    fn commit(&self, changes: Changes) -> Result<()>;
    /// Gives back the space of what was deleted, and leaves no copy of it in a log.
    fn compact(&self) -> Result<()>;
    /// Its size on disk.
    fn bytes(&self) -> u64;
}

pub trait Snapshot {
    fn get(&self, shelf: Shelf, keys: &[u64]) -> Result<Vec<Option<Vec<u8>>>>;
    /// The first `limit` records in the range, by key.
    fn scan(&self, shelf: Shelf, keys: Range<u64>, limit: usize) -> Result<Vec<(u64, Vec<u8>)>>;
    /// Every pair with one of `terms`, sorted and distinct, as `terms` must be.
    fn look_up(&self, index: Index, terms: &[u64]) -> Result<Vec<(u64, u64)>>;
    /// The `event` bytes in each range.
    fn sealed(&self, ranges: &[SealedRange]) -> Result<Vec<Vec<u8>>>;
    /// The distinct IDs that have a sealed event whose `keys` contain `text`.
    fn search_sealed(&self, text: &str, limit: usize) -> Result<Vec<String>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalEntry {
    /// Chosen by the caller, rising and never reused.
    pub position: u64,
    pub bytes: Vec<u8>,
}

/// What a request with an idempotency key was answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub key: String,
    pub at: i64,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct JournalWrite {
    pub entries: Vec<JournalEntry>,
    pub receipts: Vec<Receipt>,
    /// Entries up to this position are in the store, and go.
    pub trim_through: u64,
    pub forget_receipts_before: i64,
}

pub trait Journal: Send + Sync {
    /// The write is durable when this returns.
    fn write(&self, write: &JournalWrite) -> Result<()>;
    /// The entries after `position`, until they reach `max_bytes`; at least one if there is any.
    fn read_after(&self, position: u64, max_bytes: usize) -> Result<Vec<JournalEntry>>;
    fn receipt(&self, key: &str) -> Result<Option<Vec<u8>>>;
    /// Leaves no copy of trimmed entries.
    fn compact(&self) -> Result<()>;
    /// Its size on disk.
    fn bytes(&self) -> u64;
}

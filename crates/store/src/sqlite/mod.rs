//! The store and the journal as two SQLite files, so that a long fold never delays an acknowledgement.
//!
//! Both use a write-ahead log with `synchronous = FULL`: a commit returns after its sync, and SQLite itself
//! recovers from a crash. The format version is each file's `user_version`.

mod database;
mod filter;
mod index;
mod journal;
mod store;

pub use self::journal::SqliteJournal;
pub use self::store::SqliteStore;

//! The whole pipeline in one process: journal, fold, store, segments and queries.
#![allow(clippy::unwrap_used, unreachable_pub)]

mod archive;
mod definitions;
mod disk;
mod events;
mod faults;
mod map;
mod messages;
mod naive;
mod notes;
mod pivots;
mod preview;
mod profiles;
mod properties;
mod reading;
mod rig;
mod scenarios;
mod search;
mod views;

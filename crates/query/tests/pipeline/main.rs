//! The whole pipeline in one process: journal, fold, store, segments and queries.
#![allow(clippy::unwrap_used, unreachable_pub)]

mod definitions;
mod events;
mod faults;
mod naive;
mod properties;
mod reading;
mod rig;
mod scenarios;

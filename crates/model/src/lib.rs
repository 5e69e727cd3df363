//! Definitions, events and the rules of correlation. Nothing here does I/O or reads a clock.

pub mod alerts;
pub mod calendar;
pub mod correlation;
pub mod definitions;
pub mod event;
pub mod json;
pub mod limits;
pub mod names;
pub mod time;
pub mod time_level;
pub mod tracking;
pub mod union_find;
pub mod value;

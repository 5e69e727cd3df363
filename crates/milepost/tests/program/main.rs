//! Starts the real program, and checks what a user sees.
#![allow(clippy::unwrap_used, unreachable_pub)]

mod access;
mod accounts;
mod alerts;
mod analysis;
mod biztalk;
mod clock;
mod commands;
mod excel;
mod http;
mod import;
mod ledger;
mod lifecycle;
mod message_samples;
mod messages;
#[cfg(unix)]
mod outbox;
mod peers;
mod portal;
#[cfg(unix)]
mod postgres;
mod receiver;
mod running;
mod samples;
mod spool;

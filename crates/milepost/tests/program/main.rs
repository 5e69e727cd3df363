//! Starts the real program, and checks what a user sees.
#![allow(clippy::unwrap_used, unreachable_pub)]

mod access;
mod accounts;
mod alerts;
mod analysis;
mod clock;
mod commands;
mod http;
mod import;
mod ledger;
mod lifecycle;
mod message_samples;
mod messages;
mod peers;
mod portal;
mod receiver;
mod running;
mod samples;

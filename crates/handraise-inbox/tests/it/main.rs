//! One suite for every way to an inbox: SQLite, PostgreSQL and the remote client.

#[macro_use]
mod world;

mod access;
mod answering;
mod approvals;
mod deadlines;
mod joining;
mod listing;
mod memory;
mod postgres;
mod presence;
mod properties;
mod remote;
mod sqlite;
mod stops;
mod text;
mod transfer;

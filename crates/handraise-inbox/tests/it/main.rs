//! One suite for every way to an inbox: SQLite, PostgreSQL and the remote client.

#[macro_use]
mod world;

mod access;
mod answering;
mod approvals;
mod deadlines;
mod devices;
mod drafts;
mod files;
mod finding;
mod joining;
mod large;
mod link;
mod listing;
mod memory;
mod pooler;
mod postgres;
mod presence;
mod projects;
mod properties;
mod races;
mod remote;
mod removal;
mod rules;
mod rulings;
mod secrets;
mod sqlite;
mod stops;
mod text;
mod traces;
mod transfer;
mod voting;

//! The server against a host that speaks raw JSON-RPC, joined in memory.

mod dialog;
mod files;
mod harness;
mod http;
mod secrets;
mod tools;
mod typed;
mod updates;
mod waiting;

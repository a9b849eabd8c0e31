//! The server against a host that speaks raw JSON-RPC, joined in memory.

mod dialog;
mod harness;
mod http;
mod tools;
mod updates;
mod waiting;

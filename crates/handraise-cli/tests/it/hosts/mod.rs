//! The commands that put handraise inside a host.

mod hook;
mod mcp;
mod remote;
mod setup;

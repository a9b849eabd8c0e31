//! The commands that put handraise inside a host.

mod hook;
mod installers;
mod mcp;
mod others;
mod remote;
mod setup;
mod stops;
mod variables;

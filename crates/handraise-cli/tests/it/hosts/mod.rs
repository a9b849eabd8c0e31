//! The commands that put handraise inside a host.

mod files_and_secrets;
mod hook;
mod installers;
mod laptop;
mod mcp;
mod others;
mod prompts;
mod remote;
mod rules;
mod setup;
mod stops;
mod variables;

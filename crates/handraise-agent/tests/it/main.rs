//! The agent against a scripted model and a scripted person.

mod world;

mod approvals;
mod asking;
mod check;
mod check_in_a_run;
#[cfg(unix)]
mod files;
#[cfg(unix)]
mod git;
mod hooks;
mod odd_servers;
mod ollama;
mod passage;
mod providers;
mod reasoning;
mod resuming;
mod tools;
mod written_calls;

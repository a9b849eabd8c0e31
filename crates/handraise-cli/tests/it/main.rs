//! The `handraise` binary, used as a user would.

mod clients;
mod harness;

mod agent;
mod agent_check;
mod agent_eval;
mod agent_files;
mod asking;
mod asking_richer;
mod attention;
mod bad_input;
mod crowds;
mod doctor;
#[cfg(unix)]
mod endless;
mod faults;
mod formats;
mod gates;
mod hosts;
mod manual;
#[cfg(unix)]
mod phone;
mod pipe;
mod postgres_tls;
mod printing;
mod projects;
#[cfg(unix)]
mod relay;
mod rule_config;
mod secrets;
mod structure;
mod teams;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod two_of_three;
mod unused_settings;
mod voting;
mod web;

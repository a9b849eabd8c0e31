//! The notifier on a real inbox, against loopback fakes.

mod bursts;
mod channels;
mod delivery;
mod fakes;
mod filters;
mod page;
mod push;
mod scene;
mod settings;
mod settled;
mod slack_answers;
mod slack_faults;
mod slack_files;
mod slack_modals;
mod slack_scene;
mod stops;
#[path = "../../../handraise/tests/cases/answering.rs"]
mod table;
mod telegram_answers;
mod telegram_code;
mod telegram_drafts;
mod telegram_faults;
mod telegram_files;
mod telegram_groups;
mod telegram_input;
mod telegram_rules;
mod telegram_secrets;
mod telegram_typing;
mod telegram_upgrade;
mod tokens;
mod world;

//! The screens as state machines. Tests on a real terminal are with the `handraise` command.

mod answering;
mod approving;
mod board;
mod drafts;
mod files;
mod form;
mod markup;
mod meaning;
mod random;
mod rules;
mod screens;
mod secrets;
mod stage;
mod stops;
mod typed_input;

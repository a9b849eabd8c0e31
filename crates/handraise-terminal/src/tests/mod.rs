//! The screens as state machines. Tests on a real terminal are with the `handraise` command.

mod answering;
mod approving;
mod board;
mod drafts;
mod form;
mod markup;
mod meaning;
mod random;
mod screens;
mod stage;
mod stops;

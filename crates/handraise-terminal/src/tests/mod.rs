//! The screens as state machines. Tests on a real terminal are with the `handraise` command.

mod board;
mod form;
mod random;
mod screens;
mod stage;

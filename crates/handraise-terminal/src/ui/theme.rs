//! The few styles, each with one meaning. They use the terminal's own palette and no background,
//! so they suit light and dark themes, and a sign or a word always says the same as the colour.
//!
//! Green and cyan are never bold: many terminals brighten bold, which makes them vanish on white.

use ratatui::style::{Color, Modifier, Style};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
/// Frames and asides. Never text that a decision rests on.
pub(crate) const QUIET: Style = Style::new().add_modifier(Modifier::DIM);
/// What the pointer is on.
pub(crate) const FOCUS: Style = STRONG.add_modifier(Modifier::UNDERLINED);
/// The open tab.
pub(crate) const TAB: Style = STRONG.add_modifier(Modifier::REVERSED);
/// What the person chose or wrote.
pub(crate) const CHOSEN: Style = Style::new().fg(Color::Green);
/// What the agent suggests or assumes. Not yellow, which is unreadable on white.
pub(crate) const SUGGESTED: Style = Style::new().fg(Color::Magenta);
/// What went wrong, or soon will.
pub(crate) const ALERT: Style = Style::new().fg(Color::Red);
pub(crate) const CODE: Style = Style::new().fg(Color::Cyan).remove_modifier(Modifier::BOLD);

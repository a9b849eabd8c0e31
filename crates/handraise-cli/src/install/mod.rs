//! What `setup` writes into each host's settings, and what `doctor` compares them with.
//!
//! `host` says what a host needs, as edits. `edit` applies those to a `document`, which keeps its
//! comments and layout, and `file` puts it back on disk.

mod document;
mod edit;
mod file;
mod host;
mod json;
mod program;
mod toml;
mod undo;

use self::edit::Change;
pub(crate) use self::edit::Edit;
pub(crate) use self::file::SettingsFile;
pub(crate) use self::host::Host;
pub(crate) use self::program::Program;
pub(crate) use self::undo::Undo;

//! The terminal surfaces of handraise: the form of one request, and the live inbox.
//!
//! ```no_run
//! use handraise::Via;
//! use handraise_inbox::{Inbox, Person};
//! use handraise_terminal::{Filter, Options, Terminal};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let inbox = Inbox::open("state").await?;
//! let terminal = Terminal::new(inbox, Person::new("owner", Via::Terminal), Options::default());
//! terminal.inbox(Filter::default(), std::future::pending()).await?;
//! # Ok(())
//! # }
//! ```
//!
//! Screens use the controlling terminal, so standard input and output stay free for data. Show one
//! at a time. The terminal is put back when a screen ends, when its future is dropped, and on a
//! panic. No signal is caught: end the `stop` future on one, and drafts are stored first.

mod bell;
mod board;
mod describe;
mod drive;
mod filter;
mod form;
mod plain;
#[cfg(test)]
mod tests;
mod tty;
mod ui;
mod view;
mod viewer;

use std::future::pending;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use handraise::Tray;
use handraise_inbox::{Inbox, Person, Record};

use crate::board::Board;
use crate::drive::feed::Scope;
pub use crate::filter::Filter;
use crate::form::Solo;
use crate::viewer::Viewer;

/// What an empty inbox suggests.
const FIRST_STEPS: [(&str, &str); 3] = [
    ("Take a one-minute tour:", "handraise demo"),
    (
        "Connect Claude Code, Codex, Gemini CLI or opencode:",
        "handraise setup",
    ),
    (
        "Ask from another shell:",
        "handraise ask \"Ship it?\" -o Yes -o No",
    ),
];

/// A person at this process's terminal, and the inbox that they answer.
#[derive(Clone, Debug)]
pub struct Terminal {
    inbox: Inbox,
    person: Person,
    options: Options,
}

/// How screens look and behave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Numbered lines with no redraws, and where their replies come from.
    pub plain: Option<Replies>,
    /// Whether to use colour. Nothing is said by colour alone.
    pub color: bool,
    /// Whether to take the mouse at the start.
    pub mouse: bool,
    /// Whether an inbox rings when a request arrives.
    pub bell: bool,
    /// The shell command that edits a file, as in `$EDITOR`.
    pub editor: Option<String>,
    /// Whether an inbox is labelled as a demo, and shows the result that each asker gets.
    pub tour: bool,
    /// Where files are saved when the person opens them. Without it, none can be opened.
    pub tray: Option<Tray>,
    /// Whether there is a desktop to show a saved file on. Its path is said either way.
    pub has_desktop: bool,
    /// What `~` stands for in the path of a file to attach.
    pub home: Option<PathBuf>,
}

/// Where plain mode reads lines. A process keeps to the first that it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replies {
    /// Standard input, whatever it is.
    Stdin,
    /// The controlling terminal.
    Terminal,
}

/// How a screen ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// The person answered or declined in this form.
    Sent(Box<Record>),
    /// The person's vote is in, but the request's rule needed more than that.
    Voted(Box<Record>),
    /// The form's request was settled in another way.
    SettledElsewhere(Box<Record>),
    /// The person quit, or their input ended.
    Left,
    /// The person pressed Ctrl-C in a form. It has settled nothing.
    Interrupted,
    /// The `stop` or `time_up` future ended.
    Stopped,
}

/// Why a screen could not be shown. An inbox that fails is no error: screens say so and try again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The inbox has an agent's rights.
    #[error("an agent token cannot answer: use a person token")]
    CannotAnswer,
    /// The terminal failed, or there is none.
    #[error("could not use the terminal")]
    Terminal(#[from] io::Error),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            plain: None,
            color: true,
            mouse: true,
            bell: true,
            editor: None,
            tour: false,
            tray: None,
            has_desktop: false,
            home: None,
        }
    }
}

impl Terminal {
    /// Nothing is shown yet.
    pub fn new(inbox: Inbox, person: Person, options: Options) -> Self {
        Self {
            inbox,
            person,
            options,
        }
    }

    /// Whether this process has a controlling terminal, and is not a background job on it.
    pub fn is_available() -> bool {
        tty::is_in_foreground()
    }

    /// Shows one request under the prompt, until it is settled here or anywhere else, or the person
    /// has voted on it. One whom its rule gives no vote is told why, and can only read it.
    ///
    /// # Errors
    ///
    /// If the inbox cannot be answered, or the terminal fails. Drafts are stored even then.
    pub async fn form(
        &self,
        record: Record,
        stop: impl Future<Output = ()>,
    ) -> Result<Ending, Error> {
        self.form_until(record, pending(), stop).await
    }

    /// As [`Terminal::form`], with a time limit. Unlike `stop`, `time_up` waits for a person who
    /// is in their own editor to leave it, since what they have not saved there cannot be read.
    ///
    /// # Errors
    ///
    /// As [`Terminal::form`].
    pub async fn form_until(
        &self,
        record: Record,
        time_up: impl Future<Output = ()>,
        stop: impl Future<Output = ()>,
    ) -> Result<Ending, Error> {
        self.check_rights()?;
        if let Some(replies) = self.options.plain {
            let stop = async {
                tokio::select! {
                    () = time_up => {}
                    () = stop => {}
                }
            };
            return Ok(plain::form(self, replies, record, stop).await?);
        }
        let scope = Scope::Request(record.id().to_owned());
        let mut solo = Solo::new(record, Viewer::of(&self.inbox), Instant::now())
            .with_color(self.options.color);
        Ok(drive::run(self, &mut solo, scope, time_up, stop, Solo::trace).await?)
    }

    /// Shows the live inbox until the person quits.
    ///
    /// # Errors
    ///
    /// As [`Terminal::form`].
    pub async fn inbox(
        &self,
        filter: Filter,
        stop: impl Future<Output = ()>,
    ) -> Result<Ending, Error> {
        self.check_rights()?;
        if let Some(replies) = self.options.plain {
            return Ok(plain::inbox(self, replies, filter, stop).await?);
        }
        let mut board = Board::new(filter, Viewer::of(&self.inbox), self.options.tour)
            .with_color(self.options.color);
        let trace = |_: &Board| String::new();
        Ok(drive::run(self, &mut board, Scope::Pending, pending(), stop, trace).await?)
    }

    fn check_rights(&self) -> Result<(), Error> {
        self.inbox
            .can_answer()
            .then_some(())
            .ok_or(Error::CannotAnswer)
    }
}

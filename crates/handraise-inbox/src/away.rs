//! Whether the person has left this machine.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::local::Db;
use crate::principal::Action;
use crate::store::{Access, Batch};
use crate::{Error, Inbox, Result};

/// The switch by which a person says that they are away, so that hosts may wait for them.
///
/// It is a file in handraise's home folder and no part of the store, because it is about one
/// machine, and hooks must read it in microseconds while a shared inbox may be far off or down.
#[derive(Clone, Debug)]
pub struct Away(PathBuf);

impl Away {
    /// The switch of the machine that has this home folder.
    pub fn of(home: impl AsRef<Path>) -> Self {
        Self(home.as_ref().join("away"))
    }

    /// Whether the person is away now.
    pub fn is_on(&self) -> bool {
        self.0.is_file()
    }

    /// Switches it. Hosts notice by themselves, but only [`Inbox::set_away`] tells the surfaces.
    pub fn set(&self, is_away: bool) -> Result<()> {
        let switched = match is_away {
            true => {
                handraise::create_private_folder(self.0.parent().expect("the file is in a folder"))
                    .and_then(|()| File::create(&self.0).map(drop))
            }
            false => fs::remove_file(&self.0).or_else(|error| match error.kind() {
                io::ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            }),
        };
        switched
            .map_err(|cause| Error::Store(format!("cannot change {}: {cause}", self.0.display())))
    }

    /// What a switch has brought about, in words for the person.
    pub fn describe(is_away: bool) -> &'static str {
        match is_away {
            true => {
                "You are away: agents that stop or end a turn wait for you in the inbox, headless runs too."
            }
            false => "You are back: agents wait for you in their own dialogs again.",
        }
    }
}

/// Only an inbox in a folder belongs to one machine, and so has that machine's [`Away`] switch.
impl Inbox {
    /// Whether the person is away, or none where this handle cannot switch that.
    pub fn is_away(&self) -> Option<bool> {
        self.away_switch().ok().map(Away::is_on)
    }

    /// Switches [`Away`], and has every surface look again. It is [`Error::Forbidden`] with an
    /// agent's rights or those of some projects, and [`Error::Invalid`] on an inbox that machines share.
    pub async fn set_away(&self, is_away: bool) -> Result<()> {
        self.away_switch()?.set(is_away)?;
        let operation = "tell the surfaces of the switch";
        let mut batch = Batch::new(Access::QuickWrite);
        batch.announce_everything();
        let tell = async move |db: Db| db.run(batch).await.map(drop);
        self.local(operation)?.operate(operation, tell).await?;
        if let (Some(on_away), true) = (&self.on_away, is_away) {
            on_away();
        }
        Ok(())
    }

    fn away_switch(&self) -> Result<&Away> {
        self.principal.permit(Action::SwitchAway)?;
        self.away.as_ref().ok_or_else(|| {
            Error::Invalid(
                "away belongs to one machine, and this inbox is shared: run `handraise away` or `handraise back` where the agents run".to_owned(),
            )
        })
    }
}

//! Lets `setup --remove` give a file back byte for byte, if nothing else has changed it since.
//!
//! Adding a setting can spread a one-line object over several, and an empty list that was there
//! looks like one that we made. So the lines that `setup` replaced are kept. Whole files are not,
//! because hosts keep secrets in them.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag};

use crate::error::{Error, Result};
use crate::{Edit, SettingsFile, private};

/// The place where the way back for one file is kept.
pub(super) struct Undo(PathBuf);

#[derive(Serialize, Deserialize)]
struct WayBack {
    /// The digest of the text that `setup` wrote.
    written: String,
    /// Lines of that text, and what stood in their place. None if there was no file.
    replaced: Option<Vec<(Range<usize>, String)>>,
}

impl Undo {
    pub(super) fn of(file: &SettingsFile, home: &Path) -> Self {
        let name = private::name_for(&file.path);
        Self(home.join("setup").join(format!("{name}.json")))
    }

    /// Notes that `file` is about to be replaced with `text`.
    pub(super) fn record(&self, file: &SettingsFile, text: &str) -> Result<()> {
        let original = self.original(file).unwrap_or_else(|| file.before.clone());
        let replaced = original.map(|original| {
            let (new, old) = (lines(text), lines(&original));
            let steps = similar::capture_diff_slices(Algorithm::Myers, &new, &old);
            let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
            changed
                .map(|step| (step.old_range(), old[step.new_range()].concat()))
                .collect()
        });
        let way_back = WayBack {
            written: digest(text),
            replaced,
        };
        private::replace(&self.0, &serde_json::json!(way_back).to_string())
            .map_err(Error::cannot("write", &self.0))
    }

    /// What `file` holds once `edits` are out of it. None if it should no longer exist.
    pub(super) fn restored(&self, file: &SettingsFile, edits: &[Edit]) -> Option<String> {
        // An original that had handraise in it already is no way out.
        let is_clean = |text: &Option<String>| {
            SettingsFile::parse(file.path.clone(), text.clone()).is_ok_and(|mut original| {
                original.revert(edits);
                original.changes.is_empty()
            })
        };
        self.original(file)
            .filter(is_clean)
            .unwrap_or_else(|| file.after())
    }

    pub(super) fn discard(self) {
        // One that stays behind fits no file, and does no harm.
        let _ = fs::remove_file(&self.0);
        let _ = self.0.parent().map(fs::remove_dir);
    }

    fn original(&self, file: &SettingsFile) -> Option<Option<String>> {
        let way_back: WayBack = serde_json::from_slice(&fs::read(&self.0).ok()?).ok()?;
        let now = file
            .before
            .as_deref()
            .filter(|now| digest(now) == way_back.written)?;
        let Some(replaced) = way_back.replaced else {
            return Some(None);
        };
        let (now, mut original, mut next) = (lines(now), String::new(), 0);
        for (range, old) in replaced {
            original += &now.get(next..range.start)?.concat();
            original += &old;
            next = range.end;
        }
        Some(Some(original + &now.get(next..)?.concat()))
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

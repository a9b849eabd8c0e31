//! Classes of words, read from `words.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

static CLASSES: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut classes: HashMap<_, Vec<_>> = HashMap::new();
    let mut class = "";
    for line in include_str!("words.txt").lines() {
        if let Some(name) = line.strip_prefix('[') {
            class = name.trim_end_matches(']');
        } else if !line.is_empty() && !line.starts_with('#') {
            classes
                .entry(class)
                .or_default()
                .extend(line.split(',').map(str::trim));
        }
    }
    classes
});

/// A section of `words.txt`.
#[derive(Clone, Copy)]
pub(super) struct Class(&'static str);

pub(super) const COURTESY: Class = Class("courtesy");
pub(super) const ENQUIRY: Class = Class("enquiry");
pub(super) const LOOKUP: Class = Class("lookup");
pub(super) const CONSTRUCT: Class = Class("construct");
pub(super) const NAMING: Class = Class("naming");
pub(super) const PROPOSAL: Class = Class("proposal");
pub(super) const GOAL: Class = Class("goal");
pub(super) const HEDGE: Class = Class("hedge");
pub(super) const BUILD: Class = Class("build");
pub(super) const MECHANICAL: Class = Class("mechanical");
pub(super) const SETTING: Class = Class("setting");
pub(super) const CONDITION: Class = Class("condition");
pub(super) const VALUE: Class = Class("value");
pub(super) const LINE: Class = Class("line");
pub(super) const FILLER: Class = Class("filler");

impl Class {
    /// How many of the first `words` make up an entry, if any do.
    pub(super) fn opens(self, words: &[String]) -> Option<usize> {
        CLASSES[self.0].iter().find_map(|entry| {
            let length = entry.split(' ').count();
            let mut pairs = entry.split(' ').zip(words.get(..length)?);
            pairs.all(|(part, word)| fits(part, word)).then_some(length)
        })
    }

    pub(super) fn occurs_in(self, words: &[String]) -> bool {
        (0..words.len()).any(|start| self.opens(&words[start..]).is_some())
    }

    pub(super) fn has(self, word: &str) -> bool {
        CLASSES[self.0].iter().any(|entry| fits(entry, word))
    }
}

fn fits(entry: &str, word: &str) -> bool {
    match entry.strip_suffix('*') {
        Some(stem) => word.starts_with(stem),
        None if entry.starts_with(is_east_asian) => word.contains(entry),
        None => word == entry,
    }
}

/// Scripts in which spaces do not set a word apart from its neighbours or its particles.
pub(super) fn is_east_asian(c: char) -> bool {
    matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{ff00}'..='\u{ffef}')
}

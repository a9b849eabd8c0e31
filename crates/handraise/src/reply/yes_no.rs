//! The options that a bare yes or no stands for.

use super::fold;
use crate::Question;

const ENGLISH: [&str; 2] = ["yes", "no"];

/// Another language counts only where both its words open a label, since "Ja" and "SI" are also
/// the names of things.
#[rustfmt::skip]
const OTHER_LANGUAGES: &[[&str; 2]] = &[
    ["oui", "non"], ["ja", "nein"], ["ja", "nee"], ["ja", "nej"], ["ja", "nei"], ["sí", "no"],
    ["sì", "no"], ["sim", "não"], ["tak", "nie"], ["evet", "hayır"], ["да", "нет"], ["так", "ні"],
    ["はい", "いいえ"], ["是", "否"], ["예", "아니요"], ["네", "아니요"], ["y", "n"],
];

impl Question {
    /// The indices of the options that a bare yes can mean: on an approval the first that grants,
    /// and elsewhere "Yes", or else those such as "Yes, deploy".
    pub fn saying_yes(&self) -> Vec<usize> {
        let [yes, _] = self.yes_and_no();
        match self.first_granting() {
            Some(granting) => vec![granting],
            None => self.opening_with(yes),
        }
    }

    /// As [`Self::saying_yes`], for no. It is `Deny` on an approval, and never an option that grants.
    pub fn saying_no(&self) -> Vec<usize> {
        if let Some(denying) = self.denying() {
            return vec![denying];
        }
        let [yes, no] = self.yes_and_no();
        // "No thanks" beside "Yes" is a no, but "No limit" beside "10 GB" is not.
        let has_yes = !self.opening_with(yes).is_empty();
        let mut options = self.opening_with(no);
        options.retain(|&index| {
            let option = &self.options[index];
            let goes_on = |rest: String| rest.trim_start().starts_with(char::is_alphanumeric);
            !option.is_granting() && (has_yes || !after(no, &option.label).is_some_and(goes_on))
        });
        options
    }

    /// The options that a folded word can mean, if it is a yes or a no.
    pub(super) fn meant_by(&self, word: &str) -> Vec<usize> {
        let [yes, no] = self.yes_and_no();
        match word {
            _ if ["y", "yes", yes].contains(&word) => self.saying_yes(),
            _ if ["n", "no", no].contains(&word) => self.saying_no(),
            _ => Vec::new(),
        }
    }

    /// The two words in the language of the labels. An approval is granted only in English.
    fn yes_and_no(&self) -> [&'static str; 2] {
        let is_used = |words: &&[&str; 2]| {
            self.first_granting().is_none()
                && words.iter().all(|word| !self.opening_with(word).is_empty())
        };
        *OTHER_LANGUAGES.iter().find(is_used).unwrap_or(&ENGLISH)
    }

    /// The option that is just this word, or else all that start with it.
    fn opening_with(&self, word: &str) -> Vec<usize> {
        let options = self.options.iter().enumerate();
        let (whole, longer): (Vec<_>, Vec<_>) = options
            .filter_map(|(index, option)| Some((index, after(word, &option.label)?)))
            .partition(|(_, rest)| !rest.contains(char::is_alphanumeric));
        let best = if whole.is_empty() { longer } else { whole };
        best.into_iter().map(|(index, _)| index).collect()
    }
}

/// What follows `word` in a label that starts with it. "No-op" and "no_std" do not start with "no".
fn after(word: &str, label: &str) -> Option<String> {
    // Only the start matters, and a label can be long.
    let label = fold(&label[..label.floor_char_boundary(64)]);
    let rest = (label.trim_start_matches(|c: char| !c.is_alphanumeric())).strip_prefix(word)?;
    let is_joined = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '/' | '\'');
    (!rest.starts_with(is_joined)).then(|| rest.to_owned())
}

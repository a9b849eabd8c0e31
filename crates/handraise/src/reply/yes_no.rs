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

/// What may follow a no that stands by itself. A full stop may not, because of "No. 5".
#[rustfmt::skip]
const AFTER_NO: &[&str] = &[
    ",", ";", ":", "!", "(", "- ", "–", "—", "、", "thank", "merci", "danke", "gracias", "grazie",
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
        let [_, no] = self.yes_and_no();
        let mut options = self.opening_with(no);
        options.retain(|&index| {
            let option = &self.options[index];
            !option.is_granting() && after(no, &option.label).is_some_and(|it| leaves_a_no(&it))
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

    /// The words for yes and no in the language of the labels, in lower case. An approval is
    /// granted only in English.
    pub fn yes_and_no(&self) -> [&'static str; 2] {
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

/// True of the rest of "No, wait" and "No thanks", but not of "No backup", which may go ahead.
fn leaves_a_no(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '*']);
    !rest.contains(char::is_alphanumeric) || AFTER_NO.iter().any(|start| rest.starts_with(start))
}

/// What follows `word` in a label that starts with it. "No-op" and "no_std" do not start with "no".
fn after(word: &str, label: &str) -> Option<String> {
    // Only the start matters, and a label can be long.
    let label = fold(&label[..label.floor_char_boundary(64)]);
    let rest = (label.trim_start_matches(|c: char| !c.is_alphanumeric())).strip_prefix(word)?;
    let is_joined = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '/' | '\'');
    (!rest.starts_with(is_joined)).then(|| rest.to_owned())
}

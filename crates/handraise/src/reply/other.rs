//! A model's own catch-all option, such as "Other (please specify)".

use super::{Reply, fold};
use crate::Question;

/// What a catch-all is called, as [`fold`] leaves it.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "other", "others", "other option", "other answer", "another option", "something else",
    "something different",
    "autre", "autres", "autre chose", "autre option", "autre réponse",
    "andere", "anderes", "etwas anderes", "sonstige", "sonstiges", "andere option",
    "otro", "otra", "otros", "otras", "otra cosa", "otra opción",
    "outro", "outra", "outros", "outras", "outra coisa", "outra opção",
    "altro", "altra", "qualcos'altro", "anders", "iets anders", "overig", "overige",
    "annat", "annet", "andet", "muu", "inne", "inna", "inny", "jiné", "egyéb", "altceva", "diğer",
    "другое", "другой", "другой вариант", "иное", "свой вариант", "інше", "άλλο",
    "其他", "其它", "その他", "기타", "khác", "lainnya", "อื่นๆ", "अन्य", "אחר", "أخرى", "آخر", "سایر",
];

/// Parts of words with which a label goes on to ask for words: "Other: please specify".
#[rustfmt::skip]
const INVITATIONS: &[&str] = &[
    "please", "specify", "describe", "explain", "tell ", "type ", "write ", "enter ", "custom",
    "free text", "not listed", "précis", "bitte", "angeben", "especifi", "specific", "namelijk",
    "укаж", "请", "請", "入力", "記入", "입력",
];

impl Question {
    /// The index of the asker's own catch-all option, such as "Other" or "Something else…".
    ///
    /// Chosen alone it tells the asker nothing, so a surface leads from it to the person's own
    /// words. There is none where own words are not allowed.
    pub fn other(&self) -> Option<usize> {
        let mut options = self.options.iter();
        options
            .rposition(|option| option.grants.is_none() && is_catch_all(&option.label))
            .filter(|_| self.allow_text)
    }

    /// The catch-all's label, if this reply chooses it.
    pub(crate) fn other_in(&self, reply: &Reply) -> Option<&str> {
        let label = &self.options[self.other()?].label;
        matches!(reply, Reply::Selected(labels) if labels.contains(label)).then_some(label)
    }
}

pub(super) fn is_name(folded: &str) -> bool {
    NAMES.contains(&folded)
}

fn is_catch_all(label: &str) -> bool {
    let label = fold(label);
    let label = label.trim_start_matches(|c: char| !c.is_alphanumeric());
    let mut endings = NAMES.iter().filter_map(|name| label.strip_prefix(name));
    endings.any(adds_no_meaning)
}

/// True of "…", " (say which)" and ": please specify", but not of " database".
fn adds_no_meaning(ending: &str) -> bool {
    let words = ending.trim_start_matches(|c: char| !c.is_alphanumeric());
    let gap = ending[..ending.len() - words.len()].trim();
    let is_aside = gap.ends_with(['(', '[']) && words.trim_end_matches('.').ends_with([')', ']']);
    let invites = |invitation: &&str| match gap {
        "" => words.starts_with("please"),
        _ => words.contains(invitation),
    };
    words.is_empty() || is_aside || INVITATIONS.iter().any(invites)
}

#[cfg(test)]
mod tests {
    use crate::Question;

    fn with(label: &str) -> Question {
        Question::new("Which?").with_options(["Redis", label, "NATS"])
    }

    #[test]
    fn a_catch_all_is_known_by_its_name() {
        for label in [
            "Other",
            "OTHER:",
            "**Other**",
            "✏️ Other...",
            "Other (please specify)",
            "Other [I'll say which]",
            "Other - please describe",
            "Other / custom",
            "Other please specify",
            "Something else…",
            "Autre (à préciser)",
            "Sonstiges, bitte angeben",
            "Otra opción",
            "Другое",
            "その他（自由記述）",
            "其他，请说明",
        ] {
            assert_eq!(with(label).other(), Some(1), "{label}");
        }
    }

    #[test]
    fn an_option_that_says_something_is_no_catch_all() {
        for label in [
            "Other database",
            "Other custom fields",
            "Other (older) servers",
            "Other, smaller machines",
            "Otherwise",
            "Other-worldly",
            "The other",
            "None of the above",
            "Andersen",
            "其他数据库",
        ] {
            assert_eq!(with(label).other(), None, "{label}");
        }
    }

    #[test]
    fn without_own_words_it_is_an_option_like_the_rest() {
        let mut question = with("Other");
        question.allow_text = false;
        assert_eq!(question.other(), None);
    }
}

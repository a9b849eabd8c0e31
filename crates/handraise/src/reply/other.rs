//! A model's own catch-all option, such as "Other (please specify)".

use super::{Reply, fold};
use crate::Question;

/// What a catch-all is called, as [`fold`] leaves it. A word that is also a name or an ordinary
/// answer, such as "Anders", "Outro" or "Others", does not belong here.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "other", "other option", "other answer", "another option", "something else",
    "something different",
    "autre", "autre chose", "autre option", "autre réponse",
    "anderes", "etwas anderes", "sonstiges", "andere option",
    "otro", "otra", "otra cosa", "otra opción", "outra coisa", "outra opção",
    "altro", "qualcos'altro", "iets anders", "overig",
    "annat", "andet", "muu", "jiné", "egyéb", "altceva", "diğer",
    "другое", "другой вариант", "иное", "свой вариант", "інше", "άλλο",
    "其他", "其它", "その他", "기타", "khác", "lainnya", "อื่นๆ", "अन्य", "אחר", "أخرى", "سایر",
];

/// How a label goes on to ask for words: "Other: please specify".
#[rustfmt::skip]
const INVITATIONS: &[&str] = &[
    "please", "specify", "describe", "explain", "say wh", "tell me", "tell us", "let me ", "i'll ",
    "i will ", "type your", "type it", "type in", "type below", "write your", "write in",
    "write-in", "enter your", "custom answer", "free text", "not listed",
    "à préciser", "précise", "veuillez", "bitte", "angeben", "por favor", "especifi", "specificare",
    "namelijk", "укаж", "请说明", "请注明", "请填写", "请输入", "请指定", "請說明", "請註明", "請填寫",
    "請輸入", "自由記述", "自由入力", "記入", "직접 입력",
];

impl Question {
    /// The index of the asker's own catch-all option, such as "Other" or "Something else…".
    ///
    /// Chosen alone it tells the asker nothing, so a surface leads from it to the person's own
    /// words. There is none where own words are not allowed, or where several options look like one.
    pub fn other(&self) -> Option<usize> {
        let mut alike = (self.options.iter().enumerate())
            .filter(|(_, option)| option.grants.is_none() && is_catch_all(&option.label));
        let (index, _) = alike.next()?;
        (self.allow_text && alike.next().is_none()).then_some(index)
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

/// True of "…", " (say which)" and ": please specify", but not of " database" or " (main)".
fn adds_no_meaning(ending: &str) -> bool {
    let words = ending.trim_matches(|c: char| !c.is_alphanumeric());
    match ending.trim_start().starts_with(char::is_alphanumeric) {
        true => words.starts_with("please"),
        false => {
            matches!(words, "" | "custom") || INVITATIONS.iter().any(|it| words.starts_with(it))
        }
    }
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
            "Anders",
            "Inna",
            "Annet",
            "Outro",
            "Others",
            "Other (main)",
            "Other (customer DB)",
            "Other (type B)",
            "Other: write replica",
            "其他（请求日志）",
            "其他数据库",
        ] {
            assert_eq!(with(label).other(), None, "{label}");
        }
    }

    #[test]
    fn of_several_none_is_the_catch_all() {
        let question = Question::new("Which?").with_options(["Other", "Something else"]);
        assert_eq!(question.other(), None);
    }

    #[test]
    fn without_own_words_it_is_an_option_like_the_rest() {
        let mut question = with("Other");
        question.allow_text = false;
        assert_eq!(question.other(), None);
    }
}

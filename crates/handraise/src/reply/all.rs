//! The options that "all" stands for.

use super::fold;
use crate::Question;

/// Labels that opt out. They count only whole, since "Skip tests" is a thing to tick.
#[rustfmt::skip]
const OPT_OUTS: &[&str] = &[
    "none", "nothing", "neither", "no", "no thanks", "n/a", "not applicable", "not now",
    "do nothing", "skip", "skip all", "skip everything", "skip this", "skip this step",
    "skip for now", "cancel", "cancel all", "abort", "never mind",
    "aucun", "aucune", "rien", "annuler", "keine", "keins", "nichts", "abbrechen", "überspringen",
    "ninguno", "ninguna", "nenhum", "nenhuma", "nada", "cancelar", "nessuno", "nessuna", "annulla",
    "geen", "ничего", "отмена", "пропустить",
    "无", "無", "都不是", "都不要", "都不选", "取消", "跳过", "跳過", "なし", "該当なし", "キャンセル",
    "スキップ", "없음", "해당 없음", "취소",
];

/// How "None of these" and its like begin.
#[rustfmt::skip]
const NONE_OF: &[&str] = &[
    "none ", "nothing ", "neither ", "aucun de", "aucune de", "keine davon", "keine der",
    "keines der", "nichts davon", "ninguno de", "ninguna de", "nenhum d", "nenhuma d", "nessuno d",
    "nessuna d", "geen van", "ничего из", "ни один", "以上都不", "以上均不", "以上皆非", "どれでもない",
    "いずれでもない",
];

impl Question {
    /// The indices of the options that "all" ticks in a multiple choice: every one but the
    /// [catch-all](Self::other) and those that opt out, such as "None of these" or "Cancel".
    /// A single choice has none.
    pub fn all(&self) -> Vec<usize> {
        let other = self.other();
        (0..self.options.len())
            .filter(|&index| self.multi_select && Some(index) != other)
            .filter(|&index| !opts_out(&self.options[index].label))
            .collect()
    }
}

/// What follows a comma, a dash or a bracket only explains, as in "None (skip)".
fn opts_out(label: &str) -> bool {
    let label = fold(label).replace(" - ", ",");
    let mut parts = label.split([',', ';', ':', '(', '[', '–', '—', '、']);
    let name = parts.find(|part| part.contains(char::is_alphanumeric));
    let name = (name.unwrap_or_default()).trim_matches(|c: char| !c.is_alphanumeric());
    OPT_OUTS.contains(&name) || NONE_OF.iter().any(|start| name.starts_with(start))
}

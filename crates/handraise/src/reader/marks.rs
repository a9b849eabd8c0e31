//! The ways in which models mark the option that they recommend, beside the usual `(Recommended)`.
//!
//! A mark is a clause that starts with one of the known words. So no list of negations is needed:
//! "not recommended", "不推荐" and "推奨しない" are other clauses.

use crate::text::is_blank;

const WORDS: &[&str] = &[
    "recommended",
    "recommend",
    "recommendation",
    "recommended option",
    "recommended choice",
    "recommended default",
    "推荐",
    "推薦",
    "推荐选项",
    "推荐方案",
    "建议",
    "建議",
    "推奨",
    "おすすめ",
    "オススメ",
    "お勧め",
    "추천",
    "권장",
    "권장됨",
    "recomendado",
    "recomendada",
    "recomendable",
    "opción recomendada",
    "recommandé",
    "recommandée",
    "conseillé",
    "empfohlen",
    "empfehlung",
    "consigliato",
    "consigliata",
    "raccomandato",
    "raccomandata",
    "aanbevolen",
    "rekommenderas",
    "rekommenderad",
    "anbefalt",
    "anbefalet",
    "anbefales",
    "suositeltu",
    "zalecane",
    "zalecany",
    "zalecana",
    "rekomendowane",
    "doporučeno",
    "doporučené",
    "ajánlott",
    "recomandat",
    "önerilen",
    "önerilir",
    "рекомендуется",
    "рекомендуемый",
    "рекомендуемое",
    "рекомендую",
    "рекомендуем",
    "рекомендовано",
    "рекомендується",
    "προτείνεται",
    "מומלץ",
    "موصى به",
    "مستحسن",
    "پیشنهادی",
    "अनुशंसित",
    "แนะนำ",
    "khuyến nghị",
    "khuyên dùng",
    "đề xuất",
    "disarankan",
    "direkomendasikan",
];
/// What may stand before the word.
const EMPHASES: &[&str] = &["highly ", "strongly ", "most ", "my ", "强烈", "最"];
/// What may follow the word and start a reason. In "recommended packages", nothing is marked.
const REASONS: &[&str] = &[
    " for ",
    " if ",
    " when ",
    " because ",
    " since ",
    " as ",
    " given ",
    " unless ",
    " by ",
    " in ",
    " on ",
    " with ",
    " due ",
    " here",
    " para ",
    " por ",
    " porque ",
    " si ",
    " se ",
    " pour ",
    " car ",
    " für ",
    " bei ",
    " wenn ",
    " per ",
    " voor ",
    " dla ",
    " для ",
    " если ",
    "用于",
    "用於",
];
const BRACKETS: [(char, char); 4] = [('(', ')'), ('[', ']'), ('（', '）'), ('【', '】')];
const DASHES: [&str; 6] = [" - ", " -- ", "—", "–", " | ", " · "];
const COLONS: [&str; 2] = [": ", "："];
const STOPS: &str = ",;:.!()[]—–，；：。！、（）【】";

/// A label, taken apart.
pub(super) struct Marked {
    pub(super) label: String,
    /// The whole mark, if it says more than that the option is recommended.
    pub(super) reason: Option<String>,
}

/// Finds the mark in one of a question's `labels`.
pub(super) fn in_label(label: &str, labels: &[String]) -> Option<Marked> {
    let (mark, rest) = (in_brackets(label))
        .or_else(|| as_prefix(label, labels))
        .or_else(|| after_dash(label))?;
    let label = rest.trim_matches([' ', '⭐', '★']);
    let reason = (!is_bare(mark)).then(|| mark.trim().to_owned());
    (!is_blank(label)).then(|| Marked {
        label: label.trim().to_owned(),
        reason,
    })
}

/// Whether any clause of a text is a mark.
pub(super) fn is_in(text: &str) -> bool {
    let text = text.to_lowercase().replace(" - ", ",");
    let is_reasoned = |rest: &str| REASONS.iter().any(|word| rest.starts_with(word));
    let mut clauses = text
        .split(|c| c == '\n' || STOPS.contains(c))
        .map(str::trim);
    // In "Recommended: no", the word only names a field.
    let is_denied = clauses
        .clone()
        .any(|clause| matches!(clause, "no" | "not" | "false"));
    !is_denied
        && clauses
            .any(|clause| after_word(clause).any(|rest| is_ornament(rest) || is_reasoned(rest)))
}

/// As in `Redis (推荐)` and `[Recommended] Redis`. Each of these three gives the mark and the rest.
fn in_brackets(label: &str) -> Option<(&str, String)> {
    BRACKETS.iter().find_map(|&(opening, closing)| {
        let mut from = 0;
        loop {
            let start = from + label[from..].find(opening)?;
            let (inside, after) =
                split_at_closing(&label[start + opening.len_utf8()..], opening, closing)?;
            from = label.len() - after.len();
            if is_in(inside) {
                let before = label[..start].trim_end_matches([' ', '*', '-', '—', '–']);
                let after = if before.is_empty() {
                    after.trim_start_matches([' ', '*', ':', '：'])
                } else {
                    after.trim_start_matches('*')
                };
                return Some((inside, format!("{before}{after}")));
            }
        }
    })
}

/// As in `Recommended: Redis`. Beside `Minimal: no tools`, that word is the option's name.
fn as_prefix<'a>(label: &'a str, labels: &[String]) -> Option<(&'a str, String)> {
    COLONS.iter().chain(&DASHES).find_map(|separator| {
        let (mark, rest) = label.split_once(separator)?;
        let is_name = || labels.iter().all(|label| label.contains(separator));
        (is_bare(mark) && is_in(label) && !is_name()).then(|| (mark, rest.to_owned()))
    })
}

/// As in `Redis — recommended for small loads`.
fn after_dash(label: &str) -> Option<(&str, String)> {
    let mut separators = DASHES.iter().chain(&[", ", " ⭐", " ★"]);
    separators.find_map(|separator| {
        let splits = [label.rsplit_once(separator)?, label.split_once(separator)?];
        let (rest, mark) = splits.into_iter().find(|(_, mark)| is_in(mark))?;
        Some((mark, rest.to_owned()))
    })
}

/// Splits what follows an opening bracket at the one that closes it.
fn split_at_closing(text: &str, opening: char, closing: char) -> Option<(&str, &str)> {
    let (mut depth, mut from) = (1, 0);
    text.match_indices(closing).find_map(|(at, _)| {
        depth += text[from..at].matches(opening).count();
        (depth, from) = (depth - 1, at + closing.len_utf8());
        (depth == 0).then(|| (&text[..at], &text[from..]))
    })
}

fn is_bare(mark: &str) -> bool {
    after_word(&mark.to_lowercase()).any(is_ornament)
}

/// What is left of a clause in lower case, for each word with which it starts.
fn after_word(clause: &str) -> impl Iterator<Item = &str> {
    let clause = clause.trim_start_matches(is_ornamental);
    let clause = EMPHASES
        .iter()
        .find_map(|word| clause.strip_prefix(word))
        .unwrap_or(clause);
    WORDS
        .iter()
        .filter_map(move |word| clause.strip_prefix(word))
}

fn is_ornament(text: &str) -> bool {
    text.chars().all(is_ornamental)
}

fn is_ornamental(c: char) -> bool {
    " *_!.:⭐★✅✓👍\u{fe0f}".contains(c)
}

//! The ways in which models mark the option that they recommend, beside the usual `(Recommended)`.
//!
//! A mark is a clause that starts with one of the known words. So no list of negations is needed:
//! "not recommended", "不推荐" and "推奨しない" are other clauses.

use crate::text::is_blank;

const WORDS: &[&str] = &[
    "recommended",
    "recommended option",
    "recommended choice",
    "recommended default",
    "推荐",
    "推薦",
    "推荐选项",
    "推荐方案",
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
/// These are a mark only when they stand alone, since any advice can follow: "Recommendation: avoid".
const HEADINGS: &[&str] = &["recommend", "recommendation", "建议", "建議", "empfehlung"];
/// What may stand before the word.
const EMPHASES: &[&str] = &["highly ", "strongly ", "most ", "my ", "强烈", "最"];
/// What may follow the word and start a reason. In "recommended packages", nothing is marked.
const REASONS: &[&str] = &[
    ":",
    "：",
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
const COMMAS: [&str; 5] = [", ", "; ", "，", "；", "、"];
const STARS: [&str; 2] = [" ⭐", " ★"];
const SENTENCE_ENDS: [&str; 6] = [". ", "! ", ".\n", "\n\n", "。", "！"];
const STOPS: &str = ",;:.!()[]—–，；：。！、（）【】\n";
/// In bytes. Each clause of a label is tried with all that follows it, so the work must be bounded.
const LONGEST_LABEL: usize = 600;

/// A label, taken apart.
#[derive(Clone)]
pub(super) struct Marked {
    pub(super) label: String,
    /// The whole mark, if it says more than that the option is recommended.
    pub(super) reason: Option<String>,
}

impl Marked {
    /// Whether the mark is more of a warning, as "recommended for tests only" is.
    pub(super) fn warns(&self) -> bool {
        (self.reason.as_ref()).is_some_and(|reason| reason.to_lowercase().ends_with(" only"))
    }
}

/// Finds the mark in one of a question's `labels`.
pub(super) fn in_label(label: &str, labels: &[&str]) -> Option<Marked> {
    if label.len() > LONGEST_LABEL {
        return None;
    }
    let (mark, rest) = (in_brackets(label))
        .or_else(|| as_prefix(label, labels))
        .or_else(|| as_last_clause(label))?;
    let label = rest.trim_matches([' ', '⭐', '★']);
    let reason = (!is_bare(mark)).then(|| mark.trim().to_owned());
    (!is_blank(label)).then(|| Marked {
        label: label.trim().to_owned(),
        reason,
    })
}

/// Whether a bare mark opens a description or ends it, as a sentence or in brackets.
pub(super) fn is_in_description(text: &str) -> bool {
    let text = text.trim().trim_matches(is_ornamental);
    let is_sentence = |end: &&str| {
        let outer = [text.split(end).next(), text.rsplit(end).next()];
        outer.into_iter().flatten().any(is_bare)
    };
    let is_bracketed = |&(opening, closing): &(char, char)| {
        let first = (text.strip_prefix(opening)).and_then(|rest| rest.split_once(closing));
        let last = (text.strip_suffix(closing)).and_then(|rest| rest.rsplit_once(opening));
        first.is_some_and(|(inside, _)| is_bare(inside))
            || last.is_some_and(|(before, inside)| is_bare(inside) && !is_index(before, opening))
    };
    SENTENCE_ENDS.iter().any(is_sentence)
        || BRACKETS.iter().any(is_bracketed)
        || as_first_clause(text, &[&DASHES[..], &COLONS].concat()).is_some()
}

/// Whether any clause of a text could be a mark, which is enough to put another one in doubt.
pub(super) fn may_be_in(text: &str) -> bool {
    !is_denied(text) && text.split(|c| STOPS.contains(c)).any(is_mark)
}

/// As in `Redis (推荐)` and `Redis (v7, recommended)`. Each of these four gives the mark and the rest.
fn in_brackets(label: &str) -> Option<(&str, String)> {
    BRACKETS.iter().find_map(|&(opening, closing)| {
        let mut from = 0;
        loop {
            let (before, rest) = label.split_at(from + label[from..].find(opening)?);
            let (inside, after) = split_at_closing(&rest[opening.len_utf8()..], opening, closing)?;
            from = label.len() - after.len();
            if is_index(before, opening) || is_denied(inside) {
                continue;
            }
            if is_mark(inside) {
                let before = before.trim_end_matches([' ', '*', '-', '—', '–']);
                let after = if before.is_empty() {
                    after.trim_start_matches([' ', '*', ':', '：'])
                } else {
                    after.trim_start_matches('*')
                };
                return Some((inside, format!("{before}{after}")));
            }
            let clause = as_last_clause(inside)
                .or_else(|| as_first_clause(inside, &[&COMMAS[..], &DASHES].concat()));
            if let Some((mark, rest)) = clause {
                let rest = rest.trim();
                return Some((mark, format!("{before}{opening}{rest}{closing}{after}")));
            }
        }
    })
}

/// As in `Recommended: Redis`. Beside `Minimal: no tools`, that word is the option's name.
fn as_prefix<'a>(label: &'a str, labels: &[&str]) -> Option<(&'a str, String)> {
    let is_name = |separator| labels.iter().all(|label| label.contains(separator));
    (COLONS.into_iter().chain(DASHES))
        .find_map(|separator| as_first_clause(label, &[separator]).filter(|_| !is_name(separator)))
}

fn as_first_clause<'a>(text: &'a str, separators: &[&str]) -> Option<(&'a str, String)> {
    let mut splits = separators.iter().filter_map(|it| text.split_once(it));
    let (mark, rest) =
        splits.find(|(mark, rest)| is_word(mark, WORDS, is_ornament) && !is_denied(rest))?;
    Some((mark, rest.to_owned()))
}

/// As in `Redis — recommended for small loads`.
fn as_last_clause(text: &str) -> Option<(&str, String)> {
    let separators = DASHES.iter().chain(&COMMAS).chain(&STARS);
    let mut splits = separators
        .flat_map(|separator| text.match_indices(separator))
        .map(|(at, separator)| (&text[..at], &text[at + separator.len()..]));
    let is_closed = |text: &str| {
        (BRACKETS.iter()).all(|&(a, b)| text.matches(a).count() <= text.matches(b).count())
    };
    let (rest, mark) =
        splits.find(|(rest, mark)| is_mark(mark) && !is_denied(mark) && is_closed(rest))?;
    Some((mark, rest.to_owned()))
}

/// Whether a bracket is part of a name, as in `pip install foo[recommended]`.
fn is_index(before: &str, opening: char) -> bool {
    opening == '[' && before.ends_with(|c: char| c.is_alphanumeric() || "_.])".contains(c))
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

fn is_mark(clause: &str) -> bool {
    let is_reason = |rest: &str| REASONS.iter().any(|word| rest.starts_with(word));
    is_bare(clause) || is_word(clause, WORDS, is_reason)
}

fn is_bare(clause: &str) -> bool {
    is_word(clause, WORDS, is_ornament) || is_word(clause, HEADINGS, is_ornament)
}

/// In "Recommended: no", the word only names a field.
fn is_denied(text: &str) -> bool {
    let text = text.to_lowercase().replace(" - ", ",");
    (text.split(|c| STOPS.contains(c)))
        .any(|clause| matches!(clause.trim(), "no" | "not" | "false"))
}

/// Whether a clause is one of `words`, and then something that `may_follow`.
fn is_word(clause: &str, words: &[&str], may_follow: impl Fn(&str) -> bool) -> bool {
    let clause = clause.trim_start_matches(is_ornamental).to_lowercase();
    let clause = EMPHASES
        .iter()
        .find_map(|word| clause.strip_prefix(word))
        .unwrap_or(&clause);
    (words.iter().filter_map(|word| clause.strip_prefix(word))).any(may_follow)
}

fn is_ornament(text: &str) -> bool {
    text.chars().all(is_ornamental)
}

fn is_ornamental(c: char) -> bool {
    " *_!.。！⭐★✅✓👍\u{fe0f}".contains(c)
}

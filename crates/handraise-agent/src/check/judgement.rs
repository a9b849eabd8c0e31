//! Reads the judge's reply: the kind of the task, how sure the model is of it, and what is open.

use handraise::text::shorten;

use crate::model::{Token, Weighed};

/// The most that a judgement counts, in log-odds. A reply without probabilities counts this much.
const MAX_WEIGHT: f64 = 3.0;
/// A small model often makes up a kind. The real kinds still show its leaning, unless together
/// they are less likely than this.
const LEAST_CHANCE: f64 = 0.02;
const OPEN_CHARS: usize = 300;

/// The kinds that `prompt.txt` defines.
const OPEN: &[&str] = &["feature", "vague", "advice"];
const SETTLED: &[&str] = &[
    "exact", "fix", "replace", "remove", "set", "question", "explain",
];

pub(super) struct Judgement {
    /// In log-odds. Above zero speaks for asking.
    pub(super) weight: f64,
    /// The kind that the model gave, unless it made one up.
    pub(super) kind: Option<&'static str>,
    /// The request in the model's own words, without the remarks that stood around it.
    pub(super) request: Option<String>,
    pub(super) open: Option<String>,
}

impl Judgement {
    pub(super) fn read(weighed: &Weighed) -> Option<Self> {
        let text = &weighed.reply.text;
        let (word, rest) = kind_in(text).map_or(("", ""), |at| split_word(&text[at..]));
        let mut kinds = OPEN.iter().chain(SETTLED).copied();
        let kind = kinds.find(|kind| kind.eq_ignore_ascii_case(word));
        let is_open = kind.is_some_and(|kind| OPEN.contains(&kind));
        let of_word = kind.map(|_| if is_open { MAX_WEIGHT } else { -MAX_WEIGHT });
        let weight = log_odds(&weighed.tokens).or(of_word)?;
        let request = after_label(text, "request").and_then(|at| text[at..].lines().next());
        Some(Self {
            weight,
            kind,
            request: request.map(str::to_owned),
            open: open_in(rest).filter(|_| is_open),
        })
    }
}

/// Where the kind starts: after its label, or else in a reply that opens with a bare kind.
fn kind_in(reply: &str) -> Option<usize> {
    // The kinds are common words, so one does not count where it only opens a sentence.
    let is_bare = |&at: &usize| {
        let rest = split_word(&reply[at..]).1.trim_start_matches(' ');
        !rest.starts_with(char::is_alphanumeric)
    };
    after_label(reply, "kind").or_else(|| reply.find(char::is_alphabetic).filter(is_bare))
}

/// What is open, from the text after the kind. A later paragraph is a remark about something else.
fn open_in(rest: &str) -> Option<String> {
    let rest = rest.replace('\r', "");
    let paragraph = rest.split("\n\n").next()?;
    let letter = paragraph.find(char::is_alphanumeric)?;
    // A mark may belong to the first word, as in `.NET` or a quotation.
    let gap = paragraph[..letter].rfind([' ', '\n', ':', '*']);
    let line = paragraph[gap.map_or(letter, |at| at + 1)..]
        .lines()
        .next()?;
    Some(shorten(line.trim_end_matches([' ', '.', '*']), OPEN_CHARS))
}

/// Where the words start on the last line that has this label. Models often put a label in bold.
fn after_label(reply: &str, label: &str) -> Option<usize> {
    let is_mark = |c: char| !c.is_alphanumeric();
    let lower = reply.to_ascii_lowercase();
    lower.rmatch_indices(label).find_map(|(at, _)| {
        let before = reply[..at].rsplit('\n').next()?;
        let rest = reply[at + label.len()..].trim_start_matches('*');
        let words = rest.strip_prefix(':')?.trim_start_matches(is_mark);
        (before.chars().all(is_mark)).then_some(reply.len() - words.len())
    })
}

/// The odds of the open kinds against the settled ones, at the token that starts the kind.
fn log_odds(tokens: &[Token]) -> Option<f64> {
    let at = kind_in(&String::from_iter(tokens.iter().map(|token| &*token.text)))?;
    let mut end = 0;
    let token = tokens.iter().find(|token| {
        end += token.text.len();
        end > at
    })?;
    let chance = |kinds: &[&str]| -> f64 {
        let begins_kind = |text: &str| {
            let text = text.trim().to_lowercase();
            !text.is_empty() && kinds.iter().any(|kind| kind.starts_with(&text))
        };
        let likeliest = token.likeliest.iter();
        likeliest
            .filter_map(|(text, chance)| begins_kind(text).then_some(chance))
            .sum()
    };
    let (open, settled) = (chance(OPEN), chance(SETTLED));
    let weight = (open.ln() - settled.ln()).clamp(-MAX_WEIGHT, MAX_WEIGHT);
    (open + settled > LEAST_CHANCE).then_some(weight)
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !char::is_alphabetic(c)).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reply;

    fn read(text: &str, tokens: Vec<Token>) -> Option<(f64, Option<String>)> {
        let reply = Reply::saying(text);
        let judgement = Judgement::read(&Weighed { reply, tokens })?;
        Some(((judgement.weight * 10.0).round() / 10.0, judgement.open))
    }

    #[test]
    fn the_kind_counts_in_full_however_a_model_lays_it_out() {
        let (open, settled) = (Some((3.0, Some("which store".into()))), Some((-3.0, None)));
        for (reply, expected) in [
            ("Request: Add a cache\nKind: feature: which store", &open),
            (
                "**Request:** Cache\n\n**Kind:** Feature — which store.\n\nI can help.",
                &open,
            ),
            (
                "Request: Add a cache\n- **Kind**: **vague**\nwhich store",
                &open,
            ),
            (
                "<think>Kind: exact? No.</think>\nKIND: advice: which store",
                &open,
            ),
            ("feature: which store", &open),
            (
                "Kind: feature: which kind: A",
                &Some((3.0, Some("which kind: A".into()))),
            ),
            ("**Feature**", &Some((3.0, None))),
            ("Kind: feature\n\nI can help.", &Some((3.0, None))),
            ("Kind: feature\r\n\r\nI can help.", &Some((3.0, None))),
            (
                "Kind: feature: .NET or Go",
                &Some((3.0, Some(".NET or Go".into()))),
            ),
            (
                "Request: Add a feature of some kind\nKind: exact: nothing",
                &settled,
            ),
            ("Request: 删除空行\nKind: set", &settled),
            ("Exact.", &settled),
            ("I have added the feature.", &None),
            ("Set the port to 80.", &None),
            ("Request: Improve the", &None),
            ("Request: Add a cache\nKind: other", &None),
            ("Kind:", &None),
            ("", &None),
        ] {
            assert_eq!(&read(reply, Vec::new()), expected, "{reply}");
        }
    }

    #[test]
    fn the_probabilities_at_the_kind_count_where_there_are_any() {
        let weight = |kind: &str, likeliest: &[(&str, f64)]| {
            let token = |text: &str, likeliest: &[(&str, f64)]| Token {
                text: text.to_owned(),
                likeliest: Vec::from_iter(likeliest.iter().map(|&(text, p)| (text.into(), p))),
            };
            let before = ["Request", ":", " set", "\n", "Kind", ":"];
            let mut tokens = Vec::from_iter(before.map(|text| token(text, &[(" set", 1.0)])));
            tokens.push(token(kind, likeliest));
            read(&(before.concat() + kind), tokens).map(|(weight, _)| weight)
        };
        let split = [(" ex", 0.4), (" feature", 0.3), (" v", 0.3)];
        assert_eq!(weight(" ex", &split), Some(0.4));
        assert_eq!(weight(" question", &[(" question", 1.0)]), Some(-3.0));
        assert_eq!(weight(" advice", &[(" advice", 1.0)]), Some(3.0));
        let made_up = [(" move", 0.8), (" exact", 0.1), (" vague", 0.05)];
        assert_eq!(weight(" move", &made_up), Some(-0.7));
        assert_eq!(weight(" move", &[(" move", 0.99), (" set", 0.001)]), None);
        assert_eq!(weight(" exact", &[]), Some(-3.0));
    }
}

//! The model's judgement of a task.
//!
//! A small model cannot tell "vague" from "clear" well, but it can name the kind of a task. The
//! examples are about other projects, and come first so that a server can cache them.

use handraise::text::shorten;

use crate::model::{Report, Weighed};
use crate::text::words;
use crate::{Error, Message, Model, Reply, Usage};

/// The most that a judgement counts, in log-odds. A reply without probabilities counts this much.
pub(super) const MAX_WEIGHT: f64 = 3.0;

const OPEN: [&str; 2] = ["feature", "improve"];
const SETTLED: [&str; 2] = ["exact", "question"];

const SYSTEM: &str = "You sort tasks that were given to a coding agent. Reply with one word.
feature: something new, with its design or technology left open
improve: a broad goal that does not say what to change
exact: a change or action with one sensible reading
question: it only asks for information";

const EXAMPLES: &[(&str, &str)] = &[
    ("Add a payment provider", "feature"),
    ("Rename parse_row to read_row in lib/csv.py", "exact"),
    ("Refactor lib/client.py", "improve"),
    ("Where is the retry delay set?", "question"),
    ("Delete the commented-out code", "exact"),
    ("Make the game more fun", "improve"),
    ("Ajoute un système de plugins", "feature"),
    ("Make the title italic", "exact"),
    ("Add analytics to app/views.rb", "feature"),
    ("Return an empty list when the folder is missing", "exact"),
    ("Explain what the scheduler does", "question"),
    ("Set up a message queue", "feature"),
    ("Setze das Timeout auf 30 Sekunden", "exact"),
    ("Fix the problems", "improve"),
    ("Sort the menu entries by name", "exact"),
    ("改进用户界面", "improve"),
    (
        "Add retries with tenacity: 3 attempts, 2 seconds apart, on fetch_page only",
        "exact",
    ),
    ("We need a way to share playlists", "feature"),
    ("删除所有空行", "exact"),
    ("Run the linter", "exact"),
];

pub(super) struct Judged {
    /// In log-odds, or why there is none.
    pub(super) weight: Result<f64, String>,
    pub(super) usage: Usage,
}

pub(super) async fn judge(
    model: &Model,
    task: &str,
    instructions: Option<&str>,
    report: Report<'_>,
) -> Result<Judged, Error> {
    let mut system = SYSTEM.to_owned();
    if let Some(text) = instructions {
        system += "\n\nA choice that the project's instructions settle is not open. They say:\n";
        system += &shorten(text, 2000);
    }
    let posed = |task: &str| Message::user(format!("Task: {}", shorten(task, 4000)));
    let examples = EXAMPLES.iter();
    let examples =
        examples.flat_map(|(task, kind)| [posed(task), Message::Assistant(Reply::saying(*kind))]);
    let messages: Vec<Message> = examples.chain([posed(task)]).collect();
    match model.weigh(&system, &messages, report).await {
        Ok(weighed) => Ok(Judged {
            weight: weight(&weighed)
                .ok_or_else(|| format!("it replied {:?}", shorten(&weighed.reply.text, 60))),
            usage: weighed.reply.usage,
        }),
        Err(error)
            if error.is_rejection() || matches!(error, Error::EmptyReply | Error::CutOff(_)) =>
        {
            Ok(Judged {
                weight: Err(error.to_string()),
                usage: Usage::default(),
            })
        }
        Err(error) => Err(error),
    }
}

fn weight(weighed: &Weighed) -> Option<f64> {
    let chance = |kinds: [&str; 2]| {
        let begins_kind = |token: &str| {
            let token = token.trim().to_lowercase();
            !token.is_empty() && kinds.iter().any(|kind| kind.starts_with(&token))
        };
        let tokens = weighed
            .first_tokens
            .iter()
            .filter(|(token, _)| begins_kind(token));
        tokens.map(|(_, chance)| chance).sum::<f64>()
    };
    let (open, settled) = (chance(OPEN), chance(SETTLED));
    if open + settled > 0.2 {
        return Some(
            ((open + 1e-4) / (settled + 1e-4))
                .ln()
                .clamp(-MAX_WEIGHT, MAX_WEIGHT),
        );
    }
    // A kind's name is a common word, so it counts only where a reply would put its answer.
    words(&weighed.reply.text)
        .iter()
        .take(2)
        .find_map(|word| match word.as_str() {
            word if OPEN.contains(&word) => Some(MAX_WEIGHT),
            word if SETTLED.contains(&word) => Some(-MAX_WEIGHT),
            _ => None,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probabilities_count_where_there_are_any_and_else_the_word() {
        let read = |text: &str, tokens: &[(&str, f64)]| {
            let first_tokens = tokens
                .iter()
                .map(|(token, chance)| (token.to_string(), *chance))
                .collect();
            let weight = weight(&Weighed {
                reply: Reply::saying(text),
                first_tokens,
            });
            weight.map(|weight| (weight * 10.0).round() / 10.0)
        };
        assert_eq!(
            read("ex", &[("ex", 0.4), ("feature", 0.3), ("im", 0.3)]),
            Some(0.4)
        );
        assert_eq!(read("question", &[("question", 1.0)]), Some(-3.0));
        assert_eq!(read("**Feature**", &[("**", 0.9), ("ex", 0.01)]), Some(3.0));
        assert_eq!(read("Exact.", &[]), Some(-3.0));
        assert_eq!(read("I have added the feature.", &[]), None);
    }
}

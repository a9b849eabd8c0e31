//! Puts a task to the model, in one prompt that serves small and capable models alike.
//!
//! A small model cannot tell "vague" from "clear", but it can name the kind of a task. It is easily
//! led by the words around the request, so it repeats the request first, and then sorts that.

use std::borrow::Cow;

use handraise::text::shorten;

use super::judgement::Judgement;
use super::{Check, facts};
use crate::model::Report;
use crate::{AskLevel, Error, Message, Model, Reply, Usage, fit};

/// The most characters of a task that are judged. With the rest of the prompt, the limit for a
/// local model fits a context of 8,192 tokens.
const LOCAL_TASK_CHARS: usize = 16_000;
const HOSTED_TASK_CHARS: usize = 100_000;
/// Where the context leaves less room than this, the task matters more than the examples.
const LEAST_TASK_CHARS: usize = 2000;
/// A task with more characters is longer than any of the examples.
const LONG_CHARS: usize = 300;
/// Without this after a long task, a small model forgets the examples and starts to solve it.
const REMINDER: &str = "\n\nThat is the end of the task. Do not solve it. Reply with one short line \
    that starts with \"Request:\", and one with \"Kind:\".";

/// The instructions, and then each example as a task and its reply. The examples are about other
/// projects. A small model is moved by any change to them, so score one with `handraise eval`.
const PROMPT: &str = include_str!("prompt.txt");

/// The model's judgement or why there is none, and the tokens that it took.
pub(super) async fn judge(
    check: &Check,
    task: &str,
    report: Report<'_>,
) -> Result<(Result<Judgement, String>, Usage), Error> {
    let (instructions, mut messages) = instructions_and_examples();
    let about_project = facts::about_project(&check.project, check.model.is_local());
    let system = [instructions, leaning(check.level), &about_project].concat();
    let task = task.trim();
    let limit = task_chars(&check.model, task, &system, &messages).await;
    let about_names = facts::about_names(&check.project, task);
    let reminder = if is_long(task) { REMINDER } else { "" };
    let task = within(task, limit);
    messages.push(posed(&[&task, &*about_names, reminder].concat()));
    match check.model.weigh(&system, &messages, report).await {
        Ok(weighed) => {
            let unread = || format!("it replied {:?}", shorten(&weighed.reply.text, 60));
            let judgement = Judgement::read(&weighed).ok_or_else(unread);
            Ok((judgement, weighed.reply.usage))
        }
        Err(error)
            if error.is_rejection() || matches!(error, Error::EmptyReply | Error::CutOff(_)) =>
        {
            Ok((Err(error.to_string()), Usage::default()))
        }
        Err(error) => Err(error),
    }
}

pub(super) fn is_long(task: &str) -> bool {
    task.trim().chars().nth(LONG_CHARS).is_some()
}

fn instructions_and_examples() -> (&'static str, Vec<Message>) {
    let mut parts = PROMPT.trim_end().split("\n\nTask: ");
    let instructions = parts.next().unwrap_or_default();
    let examples = parts.filter_map(|example| example.split_once("\n\n"));
    let turns =
        examples.flat_map(|(task, reply)| [posed(task), Message::Assistant(Reply::saying(reply))]);
    (instructions, turns.collect())
}

fn posed(task: &str) -> Message {
    Message::user(format!("Task: {task}"))
}

/// Most APIs give no probabilities to hold against a threshold, so the model is told the level too.
fn leaning(level: AskLevel) -> &'static str {
    match level {
        AskLevel::Rarely => "\nIn doubt, a task is exact: this user wants few questions.",
        AskLevel::Eager => "\nIn doubt, a task is open: this user wants to be asked.",
        AskLevel::Balanced | AskLevel::Never => "",
    }
}

/// How much of a task is judged. Ollama would drop the examples to make room for a longer one.
async fn task_chars(model: &Model, task: &str, system: &str, examples: &[Message]) -> usize {
    if !model.is_local() {
        return HOSTED_TASK_CHARS;
    }
    let chars = task.chars().count();
    if chars > LEAST_TASK_CHARS
        && let Some(context) = model.context_length().await
    {
        let taken = fit::tokens_before(system, &[]) + fit::tokens_of(examples);
        let room = context.saturating_sub(taken + fit::tokens(REMINDER));
        let fitting = chars.saturating_mul(room) / fit::tokens(task);
        return fitting.clamp(LEAST_TASK_CHARS, LOCAL_TASK_CHARS);
    }
    LOCAL_TASK_CHARS
}

/// A task that is too long loses its middle, since people put the request before or after a log.
fn within(task: &str, limit: usize) -> Cow<'_, str> {
    if task.chars().nth(limit).is_none() {
        return task.into();
    }
    let head = task.char_indices().nth(limit / 2);
    let tail = task.char_indices().nth_back(limit / 2 - 1);
    let [head, tail] = [head, tail].map(|found| found.map_or(0, |(at, _)| at));
    format!("{}\n[…]\n{}", &task[..head], &task[tail..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Weighed;

    #[test]
    fn each_example_has_a_reply_that_is_read_as_a_judgement() {
        let (instructions, messages) = instructions_and_examples();
        assert!(!instructions.contains("Task:"));
        assert_eq!(messages.len(), 2 * PROMPT.matches("\nKind: ").count());
        for message in messages {
            if let Message::Assistant(reply) = message {
                let (text, tokens) = (reply.text.clone(), Vec::new());
                let judgement = Judgement::read(&Weighed { reply, tokens }).expect(&text);
                assert_eq!(judgement.open.is_some(), judgement.weight > 0.0, "{text}");
            }
        }
    }

    #[test]
    fn only_a_task_over_the_limit_is_cut() {
        assert_eq!(within("äbcdëf", 6), "äbcdëf");
        assert_eq!(within("äbc-dëf", 6), "äbc\n[…]\ndëf");
    }
}

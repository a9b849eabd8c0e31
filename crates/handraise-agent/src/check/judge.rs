//! Puts a task to the model, in one prompt that serves small and capable models alike.
//!
//! A small model cannot say whether a task is ambiguous, but it can name the task's kind. It is
//! easily led by the words around the request, so it repeats the request first, and then sorts that.

use handraise::text::shorten;

use super::judgement::Judgement;
use super::{Check, facts};
use crate::model::{Report, WEIGHED_TOKENS};
use crate::{AskLevel, Error, Message, Model, Reply, Usage, fit};

/// The most tokens of a task that are judged. With the rest of the prompt, the limit for a local
/// model fits a context of 8,192 tokens.
const LOCAL_TASK_TOKENS: usize = 5000;
const HOSTED_TASK_TOKENS: usize = 32_000;
/// Where the context leaves less room than this, the task matters more than the examples.
const LEAST_TASK_TOKENS: usize = 600;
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
    let reminder = if is_long(task) { REMINDER } else { "" };
    let ending = facts::about_names(&check.project, task) + reminder;
    let taken = fit::tokens_before(&system, &[]) + fit::tokens_of(&messages) + fit::tokens(&ending);
    let room = room_for(task, &check.model, taken).await;
    // People put the request before or after a log.
    let task = fit::without_middle(task, room, "\n[…]\n");
    messages.push(posed(&(task + &ending)));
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

/// How many tokens of a task are judged. Ollama would drop the examples to make room for more.
async fn room_for(task: &str, model: &Model, taken: usize) -> usize {
    if !model.is_local() {
        return HOSTED_TASK_TOKENS;
    }
    if fit::tokens(task) > LEAST_TASK_TOKENS
        && let Some(context) = model.context_length().await
    {
        let room = context.saturating_sub(taken + WEIGHED_TOKENS as usize);
        return room.clamp(LEAST_TASK_TOKENS, LOCAL_TASK_TOKENS);
    }
    LOCAL_TASK_TOKENS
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
}

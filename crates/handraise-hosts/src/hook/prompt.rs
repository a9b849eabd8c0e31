//! A prompt, which starts a turn. If it leaves a choice open, the model is told to ask first.
//!
//! This is advice, and blocks no change. A headless run gets it too, and waits if it then asks.
//! opencode's plugin hands over no prompts, so those are not checked.

use std::time::Duration;

use handraise::text::{printable_line, shorten};

use super::{Engine, HookProcess};

/// The longest that [`HookProcess::check`] may take. A host gives the hook a minute, and an inbox
/// that is down may use ten seconds of that.
pub const LONGEST_CHECK: Duration = Duration::from_secs(45);

/// The checking model has read the project's files, so it gets little room to speak to the agent.
const OPEN_CHARS: usize = 200;

/// Each text with which handraise makes a turn go on has one of these. Some hosts report such a text
/// as a prompt.
const OUR_WORDS: [&str; 2] = ["handraise request", "handraise `wait`"];

/// What a check has found in a task that needs a question.
#[derive(Debug)]
pub struct OpenChoice {
    /// What is left open, in a few words, if the check could say.
    pub about: Option<String>,
}

impl<P: HookProcess> Engine<'_, P> {
    /// Gives what to tell the model about `prompt`. A check that fails must not fail the prompt.
    pub(super) async fn advice(&self, prompt: &str) -> Option<String> {
        let task = Some(prompt.trim()).filter(|prompt| is_task(prompt))?;
        match self.process.check(task, self.event.folder.as_deref()).await {
            Ok(open) => open.map(ask_first),
            Err(error) => {
                let warning = format!("warning: handraise could not check this prompt: {error}");
                self.process.warn(&warning);
                None
            }
        }
    }
}

/// Whether a person has typed this as a task. A slash command is none, but Gemini CLI expands the
/// user's own commands first, and their text is checked.
fn is_task(prompt: &str) -> bool {
    // A second slash or a dot shows that the word is a path.
    let command = (prompt.split_whitespace().next()).and_then(|word| word.strip_prefix('/'));
    let is_command = command.is_some_and(|name| !name.contains(['/', '.']));
    // Hosts wrap their own messages in a tag, as when a task in the background has ended.
    let is_from_host = prompt.starts_with('<') && prompt.ends_with('>');
    let is_ours = OUR_WORDS.iter().any(|words| prompt.contains(words));
    !(prompt.is_empty() || is_command || is_from_host || is_ours)
}

/// This states facts and the user's wish, since a model may take a hook's orders for an attack.
fn ask_first(open: OpenChoice) -> String {
    let quoted = |about: String| format!(": {:?}", shorten(&printable_line(&about), OPEN_CHARS));
    format!(
        "The user has handraise check each prompt, and this one seems to leave an important choice \
         open{}. They want to be asked before you change anything, with handraise's tool or your \
         own, and with options that fit the project. The check did not see the conversation. No \
         question is needed if the conversation or the project settles the choice. If no person \
         can be asked, or they told you not to ask, they want you to go on and say what you assumed.",
        open.about.map(quoted).unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_open_is_quoted_on_one_short_line() {
        let advice = |about: Option<&str>| {
            let about = about.map(str::to_owned);
            ask_first(OpenChoice { about })
        };
        assert!(advice(None).contains("choice open. They"));
        let quoted = advice(Some("which\n\"store\""));
        assert!(quoted.contains(r#"choice open: "which \"store\"". They"#));
        assert!(!advice(Some("a\u{1b}[2J")).contains('\u{1b}'));
        let long = "x".repeat(OPEN_CHARS + 1);
        assert!(!advice(Some(&long)).contains(&long));
    }
}

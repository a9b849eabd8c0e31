//! Help with an edit at one line, for a small local model.
//!
//! Such a model edits a file that it has not read, so it is shown the code around the line. It then
//! tends to write the change in its reply, and cannot put it into a call even when told to. So it is
//! asked to rewrite just that passage, and the harness makes the call.

use handraise::text::fenced;
use serde_json::json;

use super::Context;
use crate::model::without_text;
use crate::state::Passage;
use crate::{Error, Message, Reply, ToolCall};

/// A passage reaches from its line to the next blank one either way, and this many lines at most.
const REACH: usize = 10;

const SYSTEM: &str = "You make one small change to a piece of code. Reply with the whole piece, \
    changed as the task says and otherwise the same, in one code block.";
const EXAMPLE_TASK: &str = "Guard against a rate of zero at line 9 of lib/cart.py";
const EXAMPLE_BEFORE: &str = "def total(items, rate):\n    net = add(items)\n    return net / rate";
const EXAMPLE_AFTER: &str = "def total(items, rate):\n    net = add(items)\n    if rate == 0:\n        return net\n    return net / rate";

impl Context<'_> {
    /// Reads the code around a line, and returns the task together with it.
    pub(crate) async fn with_passage(&mut self, path: &str, line: usize) -> Result<String, Error> {
        let offset = line.saturating_sub(REACH).max(1);
        let arguments = json!({"path": path, "offset": offset, "limit": 2 * REACH + 1});
        let numbered = self.read("passage".to_owned(), arguments).await?;
        let passage = numbered.and_then(|numbered| Passage::around(path, line, &numbered));
        let opening = passage.as_ref().map(|passage| passage.posed(self.task()));
        self.state_mut().passage = passage;
        Ok(opening.unwrap_or_else(|| self.task().to_owned()))
    }

    /// Turns a first reply that only shows changed code into a call of `edit`. True if it did.
    pub(super) async fn edit_for_model(&mut self, reply: &str) -> Result<bool, Error> {
        let shown = code_in(reply).filter(|_| self.state().steps == 1);
        let passage = self.state().passage.clone();
        let Some(passage) = passage.filter(|it| shown.is_some_and(|code| it.is_changed_by(code)))
        else {
            return Ok(false);
        };
        let Some(new) = self.rewrite(&passage).await? else {
            let text = format!("the model showed code, but did not change {}", passage.path);
            self.agent.warn(text);
            return Ok(false);
        };
        let arguments = json!({"path": passage.path, "old": passage.text, "new": new});
        let state = self.state_mut();
        state.tell("Make that change with the edit tool.".to_owned());
        state.take_reply(Reply {
            calls: vec![ToolCall::new("rewrite", "edit", arguments)],
            ..Reply::default()
        });
        Ok(true)
    }

    /// The passage as the model would have it, if that is another and has not lost the rest.
    async fn rewrite(&mut self, passage: &Passage) -> Result<Option<String>, Error> {
        let example = Passage {
            path: "lib/cart.py".to_owned(),
            first: 7,
            line: 9,
            text: EXAMPLE_BEFORE.to_owned(),
        };
        let messages = [
            Message::user(example.posed(EXAMPLE_TASK)),
            Message::Assistant(Reply::saying(fenced(EXAMPLE_AFTER))),
            Message::user(passage.posed(self.task())),
        ];
        let agent = self.agent;
        let report = |event| agent.emit(event);
        let quiet = without_text(&report);
        let reply = match agent.model.step(SYSTEM, &messages, &[], true, &quiet).await {
            Err(Error::EmptyReply | Error::CutOff(_)) => return Ok(None),
            other => other?,
        };
        self.count(reply.usage);
        let new = code_in(&reply.text).map(|code| passage.respaced(code));
        Ok(new.filter(|new| *new != passage.text && passage.is_kept_in(new)))
    }
}

impl Passage {
    /// `numbered` is what the `read` tool gives.
    fn around(path: &str, line: usize, numbered: &str) -> Option<Self> {
        let lines = Vec::from_iter(numbered.lines().filter_map(|row| {
            let (number, text) = row.split_once(": ")?;
            Some((number.parse::<usize>().ok()?, text))
        }));
        let mut passages = lines.split(|(_, text)| text.trim().is_empty());
        let lines = passages.find(|lines| lines.iter().any(|(number, _)| *number == line))?;
        Some(Self {
            path: path.to_owned(),
            first: lines[0].0,
            line,
            text: Vec::from_iter(lines.iter().map(|(_, text)| *text)).join("\n"),
        })
    }

    fn posed(&self, task: &str) -> String {
        let Self {
            path,
            first,
            line,
            text,
        } = self;
        let last = first + text.lines().count() - 1;
        let named = text.lines().nth(line - first).unwrap_or_default().trim();
        let code = fenced(text);
        format!("{path}, lines {first} to {last}:\n{code}\nLine {line} is: {named}\n\nTask: {task}")
    }

    /// Whether `code` is a new version of some of this passage, and no quotation or other code.
    fn is_changed_by(&self, code: &str) -> bool {
        let is_like = |new: &str| {
            let likeness = |old: &str| strsim::sorensen_dice(old, new);
            new.contains(char::is_alphabetic) && self.text.lines().any(|old| likeness(old) > 0.6)
        };
        code.lines().any(is_like) && !squeezed(&self.text).contains(&squeezed(code))
    }

    /// Whether `code` still has at least half of the lines that the task does not name. A model may
    /// give back only its change, or drop the indentation, and that must not replace the passage.
    fn is_kept_in(&self, code: &str) -> bool {
        let numbered = (self.first..).zip(self.text.lines());
        let (kept, lost): (Vec<_>, Vec<_>) = numbered
            .filter(|(number, _)| *number != self.line)
            .partition(|(_, old)| code.lines().any(|new| new == *old));
        kept.len() >= lost.len()
    }

    /// A local server's penalty on repeats makes a model add spaces inside the lines that it copies.
    /// This gives such lines back as they were.
    fn respaced(&self, code: &str) -> String {
        let shape = |line: &str| (line.len() - line.trim_start().len(), squeezed(line));
        let original = |line: &str| self.text.lines().find(|old| shape(old) == shape(line));
        Vec::from_iter(code.lines().map(|line| original(line).unwrap_or(line))).join("\n")
    }
}

/// The first code block of a reply, if it is closed and not blank.
fn code_in(reply: &str) -> Option<&str> {
    let (opening, rest) = reply[reply.find("```")?..].split_once('\n')?;
    // A block that holds a fence, as a passage of Markdown may, has a longer one around it.
    let fence = opening.split(|c| c != '`').next()?;
    Some(rest.split_once(&format!("\n{fence}"))?.0).filter(|code| !code.trim().is_empty())
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

//! A request put to a person in plain numbered lines, with no input or output of its own.

use std::fmt::Write as _;

use crate::answer::written;
use crate::text::{excerpt, printable, printable_line, visible, visible_line};
use crate::{Answer, AnswerError, Draft, Field, Kind, Progress, Reply, Request};

const HELP: &str = "\
/note TEXT       adds a note on this question
/note-all TEXT   adds a note on the whole
/also TEXT       adds your own words to the options that you choose next
/back            goes back one question
/remember        has the answer reused in this project, or no longer
/decline REASON  answers nothing; the reason is optional
A line that ends in \" \\\" goes on in the next. Quotes send anything as text.";

const EDITING: &str = "/set KEY VALUE changes a value before you allow it, and /set lists them.";

/// The plain console's state: show [`prompt`](Self::prompt), [`feed`](Self::feed) it a line, and
/// repeat. All text that it returns is safe for a terminal.
#[derive(Clone, Debug)]
pub struct Dialogue {
    draft: Draft,
    position: usize,
    /// Own words that will stand beside the options chosen next.
    also: Option<String>,
    /// Options that were chosen along with the catch-all, and wait for its words.
    beside_other: Vec<String>,
    /// The earlier lines of a reply that goes on.
    unfinished: String,
}

/// What a line led to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Another question is up: show its prompt.
    Moved,
    /// The same question is up: show this message, if it is not empty, and read another line.
    Stayed(String),
    /// The person has answered.
    Answered(Answer),
    /// The person has declined, for this reason.
    Declined(Option<String>),
}

impl Dialogue {
    /// Starts at the first question.
    pub fn new(request: Request) -> Self {
        Self::resume(request, Answer::new())
    }

    /// Starts from a draft, at its first open question. The last is always put again, since
    /// replying to it is what sends.
    pub fn resume(request: Request, draft: Answer) -> Self {
        let last = request.questions.len().saturating_sub(1);
        let draft = Draft::resume(request, &draft);
        let is_open = |at| draft.progress(at) == Progress::Open || draft.lacks_words(at);
        let open = (0..last).find(|&question| is_open(question));
        Self {
            draft,
            position: open.unwrap_or(last),
            also: None,
            beside_other: Vec::new(),
            unfinished: String::new(),
        }
    }

    /// What has been typed so far.
    pub fn draft(&self) -> &Answer {
        self.draft.as_answer()
    }

    /// The request's context and action, to show once before the first prompt. Empty if it has neither.
    pub fn introduction(&self) -> String {
        let request = self.draft.request();
        let context = request.context_beside_action().map(printable);
        let mut parts = Vec::from_iter(context.map(|context| context.trim_end().to_owned()));
        parts.extend(request.action.iter().map(crate::Action::to_plain_text));
        if self.draft.is_edited() {
            parts.push(self.changes());
        }
        if !self.draft.editable().is_empty() {
            parts.push(EDITING.to_owned());
        }
        parts.extend(request.advice().map(str::to_owned));
        parts.iter().map(|part| format!("{part}\n\n")).collect()
    }

    /// What would be approved now.
    fn changes(&self) -> String {
        match self.draft.edited_action() {
            Ok(Some(action)) => format!("With your changes:\n{}", action.to_plain_text()),
            Ok(None) => "It stands as it was proposed.".to_owned(),
            Err(error) => error.to_string(),
        }
    }

    /// Takes what follows `/set`. A value that does not fit changes nothing.
    fn set(&mut self, setting: &str) -> String {
        let values = self.draft.editable().iter().enumerate();
        if values.len() == 0 {
            return AnswerError::NotEditable.to_string();
        }
        let named = values.clone().filter_map(|(index, value)| {
            let text = setting
                .strip_prefix(&value.key)?
                .strip_prefix([' ', '=', '\n'])?;
            Some((index, text))
        });
        let Some((index, text)) = named.min_by_key(|(_, text)| text.len()) else {
            let line = |(index, value): (usize, &crate::EditableValue)| {
                let text = visible(self.draft.text(Field::Input(index)));
                format!(
                    "/set {} {}",
                    visible_line(&value.key),
                    text.replace('\n', " \\\n")
                )
            };
            let lines: Vec<_> = values.map(line).collect();
            return format!(
                "Type one of these lines with another value:\n{}",
                lines.join("\n")
            );
        };
        let before = self.draft.text(Field::Input(index)).to_owned();
        let was_sound = self.draft.edited_action().is_ok();
        self.draft.write(Field::Input(index), text);
        let outcome = self.changes();
        if was_sound && self.draft.edited_action().is_err() {
            self.draft.write(Field::Input(index), before);
            return format!("{outcome}, so nothing was changed");
        }
        outcome
    }

    /// The question that is up, its options and a hint, as whole lines.
    pub fn prompt(&self) -> String {
        let Some(question) = self.draft.request().questions.get(self.position) else {
            return String::new();
        };
        let mut prompt = question.to_plain_text();
        let count = self.draft.request().questions.len();
        let progress = if count > 1 {
            format!("Question {} of {count}: ", self.position + 1)
        } else {
            String::new()
        };
        let _ = writeln!(
            prompt,
            "({progress}{}; /help for notes and declining)",
            question.reply_hint()
        );
        prompt
    }

    /// Takes one typed line.
    pub fn feed(&mut self, line: &str) -> Step {
        let line = line
            .trim_end_matches(['\r', '\n'])
            .trim_start_matches('\u{feff}');
        // The space keeps a Windows path such as `C:\` from going on.
        if let Some(start) = line.strip_suffix(" \\").or((line == "\\").then_some("")) {
            self.unfinished.extend([start, "\n"]);
            return Step::Stayed(String::new());
        }
        let line = std::mem::take(&mut self.unfinished) + line;
        match self
            .command(line.trim())
            .unwrap_or_else(|| self.reply(&line))
        {
            Step::Stayed(message) => Step::Stayed(printable(&message).into_owned()),
            step => step,
        }
    }

    /// Only these words are commands, so a path such as `/usr/bin` is text.
    fn command(&mut self, line: &str) -> Option<Step> {
        let question = self.draft.request().questions.get(self.position)?;
        if question.position(line).is_some() {
            return None;
        }
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let text = written(Some(rest.trim()));
        let message = match (word, text) {
            ("/help", None) if !self.draft.editable().is_empty() => {
                return Some(Step::Stayed(format!("{HELP}\n{EDITING}")));
            }
            ("/help", None) => {
                let applies =
                    |line: &&str| self.draft.can_remember() || !line.starts_with("/remember");
                let lines: Vec<_> = HELP.lines().filter(applies).collect();
                return Some(Step::Stayed(lines.join("\n")));
            }
            ("/set", _) if self.draft.request().action.is_some() => {
                return Some(Step::Stayed(self.set(rest.trim_start())));
            }
            ("/decline", reason) => return Some(Step::Declined(reason)),
            ("/back", None) if self.position == 0 => "This is the first question.",
            ("/back", None) => {
                self.position -= 1;
                self.also = None;
                self.beside_other.clear();
                return Some(Step::Moved);
            }
            ("/remember", None) if !self.draft.can_remember() => {
                "Approvals and ended turns are never remembered."
            }
            ("/remember", None) => {
                self.draft.remember(!self.draft.remembers());
                match self.draft.remembers() {
                    true => "The answer will be remembered.",
                    false => "The answer will not be remembered.",
                }
            }
            ("/note" | "/note-all" | "/also", None) => "Put the text on the same line.",
            ("/note", Some(note)) => {
                self.draft.write(Field::Note(self.position), note);
                "Noted. Now answer the question."
            }
            ("/note-all", Some(note)) => {
                self.draft.write(Field::Whole, note);
                "Noted. Now answer the question."
            }
            ("/also", _) if !question.allow_text => {
                "This question takes only its options, but /note adds a note."
            }
            ("/also", text) if self.draft.request().kind == Kind::Approval => {
                self.also = text;
                "Kept. Own words approve nothing, so only Deny can go with them. /note adds a remark."
            }
            ("/also", text) => {
                self.also = text;
                "Kept. Now choose the options."
            }
            _ => return None,
        };
        Some(Step::Stayed(message.to_owned()))
    }

    fn reply(&mut self, line: &str) -> Step {
        let Some(question) = self.draft.request().questions.get(self.position) else {
            return Step::Stayed("there is no question".to_owned());
        };
        let reply = match question.read_any_reply(line) {
            Ok(reply) => reply,
            Err(error) => return Step::Stayed(error.to_string()),
        };
        if let (Some(other), Reply::Selected(labels), None) =
            (question.other_in(&reply), &reply, &self.also)
        {
            self.beside_other.clone_from(labels);
            self.beside_other.retain(|label| label != other);
            return Step::Stayed(format!(
                "\"{}\" needs your own words: type them now",
                excerpt(other)
            ));
        }
        let beside_other = std::mem::take(&mut self.beside_other);
        let (at, also) = (self.position, self.also.take());
        let earlier_words = self.draft.text(Field::Words(at)).to_owned();
        // A line is the whole answer to its question, so only `/also` adds to it.
        if reply != Reply::Skip {
            self.draft.clear(at);
        }
        if let Some(also) = &also {
            self.draft.write(Field::Words(at), also);
        }
        let reply = match (reply, &also) {
            (Reply::Text(words), Some(also)) => Reply::Text(format!("{also}\n{words}")),
            (reply, _) => reply,
        };
        if matches!(reply, Reply::Text(_)) {
            self.draft.select(at, beside_other);
        }
        self.draft.take(at, reply);
        if at + 1 < self.draft.request().questions.len() {
            self.position += 1;
            return Step::Moved;
        }
        match self.draft.finish() {
            Ok(_) => Step::Answered(self.draft().clone()),
            Err(AnswerError::Empty) => {
                // A skip that is refused leaves no mark, but words stay set aside.
                self.draft.write(Field::Words(at), &earlier_words);
                if !earlier_words.is_empty() {
                    self.draft.skip(at);
                }
                self.also = also;
                Step::Stayed(String::from(match self.position {
                    0 => "the only question cannot be skipped: answer it, or /decline",
                    _ => "every question was skipped: answer this one, go /back, or /decline",
                }))
            }
            Err(error) => Step::Stayed(error.to_string()),
        }
    }
}

impl crate::Question {
    /// `Header: question`, then numbered `label - description` lines, safe for a terminal.
    pub fn to_plain_text(&self) -> String {
        // Further lines are indented, so that no text can pose as another option.
        let indented = |text: &str| printable(text).trim_end().replace('\n', "\n       ");
        let header = self
            .header
            .as_deref()
            .map(|header| printable_line(header) + ": ")
            .unwrap_or_default();
        let mut text = format!("{header}{}\n", indented(&self.question));
        for (index, option) in self.options.iter().enumerate() {
            let _ = write!(
                text,
                "  {}. {}",
                self.option_key(index),
                indented(&option.label)
            );
            if let Some(description) = &option.description {
                let _ = write!(text, " - {}", indented(description));
            }
            text.push_str(if self.recommended == Some(index) {
                " (recommended)\n"
            } else {
                "\n"
            });
            for line in option
                .preview
                .as_deref()
                .map(printable)
                .unwrap_or_default()
                .lines()
            {
                let _ = writeln!(text, "     | {line}");
            }
        }
        if let Some(placeholder) = &self.placeholder {
            let _ = writeln!(text, "  Hint: {}", indented(placeholder));
        }
        if let Some(assume) = &self.assume {
            let _ = writeln!(text, "  Meanwhile the agent assumes: {}", indented(assume));
        }
        text
    }
}

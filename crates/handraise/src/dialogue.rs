//! A request put to a person in plain numbered lines, with no input or output of its own.

use std::fmt::Write as _;

use crate::answer::written;
use crate::text::{printable, printable_line};
use crate::{Answer, AnswerError, Kind, Request};

const HELP: &str = "\
/note TEXT       adds a note on this question
/note-all TEXT   adds a note on the whole
/also TEXT       adds your own words to the options that you choose next
/back            goes back one question
/remember        has the answer reused in this project, or no longer
/decline REASON  answers nothing; the reason is optional
A line that ends in \" \\\" goes on in the next. Quotes send anything as text.";

/// The plain console's state: show [`prompt`](Self::prompt), [`feed`](Self::feed) it a line, and
/// repeat. All text that it returns is safe for a terminal.
#[derive(Clone, Debug)]
pub struct Dialogue {
    request: Request,
    answer: Answer,
    position: usize,
    /// Own words that will stand beside the options chosen next.
    also: Option<String>,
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
        Self {
            request,
            answer: Answer::new(),
            position: 0,
            also: None,
            unfinished: String::new(),
        }
    }

    /// Starts from a draft, at its first open question. The last is always put again, since
    /// replying to it is what sends.
    pub fn resume(request: Request, draft: Answer) -> Self {
        let is_done = |id| {
            (draft.get(id)).is_some_and(|entry| !entry.is_skipped() || entry.skipped_text.is_some())
        };
        let done = request
            .questions
            .iter()
            .take_while(|question| is_done(&question.id))
            .count();
        let position = done.min(request.questions.len().saturating_sub(1));
        Self {
            answer: draft,
            position,
            ..Self::new(request)
        }
    }

    /// What has been typed so far.
    pub fn draft(&self) -> &Answer {
        &self.answer
    }

    /// The request's context, to show once before the first prompt. Empty if it has none.
    pub fn introduction(&self) -> String {
        let context = self.request.context.as_deref().map(printable);
        context
            .map(|context| format!("{}\n\n", context.trim_end()))
            .unwrap_or_default()
    }

    /// The question that is up, its options and a hint, as whole lines.
    pub fn prompt(&self) -> String {
        let Some(question) = self.request.questions.get(self.position) else {
            return String::new();
        };
        let mut prompt = question.to_plain_text();
        let count = self.request.questions.len();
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
        let question = self.request.questions.get(self.position)?;
        if question.position(line).is_some() {
            return None;
        }
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let text = written(Some(rest.trim()));
        let message = match (word, text) {
            ("/help", None) => HELP,
            ("/decline", reason) => return Some(Step::Declined(reason)),
            ("/back", None) if self.position == 0 => "This is the first question.",
            ("/back", None) => {
                self.position -= 1;
                self.also = None;
                return Some(Step::Moved);
            }
            ("/remember", None) if self.request.kind == Kind::Approval => {
                "An approval is never remembered."
            }
            ("/remember", None) => {
                self.answer.remember ^= true;
                if self.answer.remember {
                    "The answer will be remembered."
                } else {
                    "The answer will not be remembered."
                }
            }
            ("/note" | "/note-all" | "/also", None) => "Put the text on the same line.",
            ("/note", note) => {
                self.answer.entry(&question.id).note = note;
                "Noted. Now answer the question."
            }
            ("/note-all", note) => {
                self.answer.note = note;
                "Noted. Now answer the question."
            }
            ("/also", _) if !question.allow_text => {
                "This question takes only its options, but /note adds a note."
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
        let Some(question) = self.request.questions.get(self.position) else {
            return Step::Stayed("there is no question".to_owned());
        };
        let earlier_words = (self.answer.get(&question.id))
            .and_then(|entry| entry.text.clone().or_else(|| entry.skipped_text.clone()));
        match question.read_reply(line) {
            Ok(reply) => self.answer.set_reply(&question.id, reply),
            Err(error) => return Step::Stayed(error.to_string()),
        }
        let (entry, also) = (self.answer.entry(&question.id), self.also.take());
        let set_aside = also.clone().or(earlier_words.clone()).unwrap_or_default();
        entry.skipped_text = entry.is_skipped().then_some(set_aside);
        if let Some(also) = also.as_ref().filter(|_| !entry.is_skipped()) {
            let text = entry.text.take();
            entry.text = Some(text.map_or_else(|| also.clone(), |text| format!("{also}\n{text}")));
        }
        if self.position + 1 < self.request.questions.len() {
            self.position += 1;
            return Step::Moved;
        }
        match self.request.check(&self.answer) {
            Ok(_) => Step::Answered(self.answer.clone()),
            Err(AnswerError::Empty) => {
                // A skip that is refused leaves no mark, but words stay set aside.
                self.answer.entry(&question.id).skipped_text = earlier_words;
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

//! A request put to a person in plain numbered lines, with no input or output of its own.

mod files;
mod plain_text;

use std::fmt::Write as _;

use crate::answer::written;
use crate::text::{excerpt, is_blank, printable, visible, visible_line};
use crate::{
    Answer, AnswerError, Attachment, Draft, Field, Kind, Progress, Question, Reply, Request,
};

/// The commands of the console.
///
/// Plain mode and the Rust crate's console read one line for each question, and the reply to the
/// last question sends the answer. A number or a label chooses, other words are your own answer,
/// and `-` skips. `/help` lists those of these commands that apply.
///
/// On a secret question the line is hidden, and it is the secret even if it looks like a command.
/// An empty line switches to commands, and another switches back.
const HELP: &str = "\
/note TEXT       adds a note on this question
/note-all TEXT   adds a note on the whole
/also TEXT       adds your own words to the options that you choose next
/keep            takes the text that the asker offers, as it is
/back            goes back one question
/remember        has the answer reused in this project, or no longer
/decline REASON  answers nothing; the reason is optional
A line that ends in \" \\\" goes on in the next. Quotes send anything as text.";

const EDITING: &str = "/set KEY VALUE changes a value before you allow it, and /set lists them.";

const SECRET_IS_NEXT: &str = "type the secret, which is hidden and taken exactly as typed; \
    an empty line switches to commands";
const COMMAND_IS_NEXT: &str = "an empty line switches back to the secret";

/// The plain console's state: show [`prompt`](Self::prompt), [`feed`](Self::feed) it a line, and
/// repeat. All text that it returns is safe for a terminal. While it
/// [hides input](Self::hides_input), do not echo what is typed.
#[derive(Clone, Debug)]
pub struct Dialogue {
    draft: Draft,
    /// The draft's answer without its secrets.
    storable: Answer,
    position: usize,
    /// Own words that will stand beside the options chosen next.
    also: Option<String>,
    /// Options that were chosen along with the catch-all, and wait for its words.
    beside_other: Vec<String>,
    /// The earlier lines of a reply that goes on.
    unfinished: String,
    /// Whether an empty line has switched a secret question to commands.
    takes_commands: bool,
    handles_files: bool,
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
    /// The person wants to see these files. Only [`with_files`](Dialogue::with_files).
    Open(Vec<Attachment>),
    /// The person typed these paths: [read](Attachment::read_typed) them, and
    /// [attach](Dialogue::attach) the files. Only [`with_files`](Dialogue::with_files).
    Attach(String),
}

impl Dialogue {
    /// Starts at the first question.
    pub fn new(request: Request) -> Self {
        Self::resume(request, Answer::new())
    }

    /// Starts from a draft, at its first open question. The last is always put again, since
    /// replying to it is what sends.
    pub fn resume(request: Request, draft: Answer) -> Self {
        Self::of(Draft::resume(request, &draft))
    }

    fn of(draft: Draft) -> Self {
        let last = draft.request().questions.len().saturating_sub(1);
        let is_open = |at| {
            draft.progress(at) == Progress::Open
                || draft.lacks_words(at)
                || draft.problem(at).is_some()
        };
        let open = (0..last).find(|&question| is_open(question));
        Self {
            storable: draft.request().without_secrets(draft.as_answer()),
            draft,
            position: open.unwrap_or(last),
            also: None,
            beside_other: Vec::new(),
            unfinished: String::new(),
            takes_commands: false,
            handles_files: false,
        }
    }

    /// What has been typed so far, to store. It holds no secret.
    pub fn draft(&self) -> &Answer {
        &self.storable
    }

    /// What has been typed so far, secrets included, to review or to send as it stands.
    pub fn as_draft(&self) -> &Draft {
        &self.draft
    }

    /// Fills in the recommendations, and goes to the first question that is still open.
    pub fn recommend(&mut self) {
        self.draft.recommend();
        *self = Self {
            handles_files: self.handles_files,
            ..Self::of(self.draft.clone())
        };
    }

    /// Whether a secret question is up.
    pub fn hides_input(&self) -> bool {
        self.question().is_some_and(|it| it.secret && it.allow_text)
    }

    /// Whether the next line is a secret, whatever it says. Look for no command of your own in it.
    pub fn takes_secret(&self) -> bool {
        self.hides_input() && !self.takes_commands
    }

    fn question(&self) -> Option<&Question> {
        self.draft.request().questions.get(self.position)
    }

    fn refresh_storable(&mut self) {
        self.storable = self.draft.request().without_secrets(self.draft.as_answer());
    }

    /// The request's context, action and files, to show once before the first prompt. It may be empty.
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
        parts.extend(self.files_of_the_call());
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
        let Some(question) = self.question() else {
            return String::new();
        };
        let mut prompt = question.to_plain_text();
        let count = self.draft.request().questions.len();
        let progress = if count > 1 {
            format!("Question {} of {count}: ", self.position + 1)
        } else {
            String::new()
        };
        let _ = writeln!(prompt, "({progress}{})", self.hint(question));
        prompt
    }

    fn hint(&self, question: &Question) -> String {
        let choices = question.options_hint();
        match (self.hides_input(), self.takes_commands, choices) {
            (true, false, None) => SECRET_IS_NEXT.to_owned(),
            (true, false, Some(keys)) => format!("choose with {keys}, or {SECRET_IS_NEXT}"),
            (true, true, _) => {
                let skipping = if question.required { "" } else { "- skips, " };
                format!("{skipping}/help lists the commands, and {COMMAND_IS_NEXT}")
            }
            (false, ..) => {
                let keeping = offer(question).map_or("", |_| "/keep takes what is offered, or ");
                let hint = question.reply_hint();
                format!("{keeping}{hint}; /help for notes and declining")
            }
        }
    }

    /// Takes one typed line. A secret may be several.
    pub fn feed(&mut self, line: &str) -> Step {
        let step = self.take(line);
        self.refresh_storable();
        match step {
            Step::Stayed(message) => Step::Stayed(printable(&message).into_owned()),
            step => step,
        }
    }

    fn take(&mut self, line: &str) -> Step {
        if self.hides_input() && self.unfinished.is_empty() && is_blank(line) {
            self.takes_commands ^= true;
            let question = &self.draft.request().questions[self.position];
            return Step::Stayed(format!("({})", self.hint(question)));
        }
        if self.takes_secret() {
            return self.reply(line.trim_start_matches('\u{feff}'));
        }
        let line = line
            .trim_end_matches(['\r', '\n'])
            .trim_start_matches('\u{feff}');
        // The space keeps a Windows path such as `C:\` from going on.
        if let Some(start) = line.strip_suffix(" \\").or((line == "\\").then_some("")) {
            self.unfinished.extend([start, "\n"]);
            return Step::Stayed(String::new());
        }
        let line = std::mem::take(&mut self.unfinished) + line;
        (self.command(line.trim())).unwrap_or_else(|| self.reply(&line))
    }

    fn help(&self) -> String {
        let applies = |line: &&str| match line.split(' ').next() {
            Some("/remember") => self.draft.can_remember(),
            Some("/keep") => self.question().and_then(offer).is_some(),
            _ => true,
        };
        let editing = (!self.draft.editable().is_empty()).then_some(EDITING);
        let lines = (self.help_on_files()).chain(HELP.lines().filter(applies));
        lines.chain(editing).collect::<Vec<_>>().join("\n")
    }

    fn move_to(&mut self, position: usize) -> Step {
        (self.position, self.takes_commands) = (position, false);
        Step::Moved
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
            ("/help", None) => return Some(Step::Stayed(self.help())),
            ("/keep", None) if let Some(offered) = offer(question) => {
                return Some(self.answer_with(Reply::Text(offered.to_owned())));
            }
            ("/open", name) if self.handles_files => return Some(self.open(name.as_deref())),
            ("/detach", name) if self.handles_files => return Some(self.detach(name.as_deref())),
            ("/attach", Some(paths)) if self.handles_files => return Some(Step::Attach(paths)),
            ("/attach", None) if self.handles_files => "Put the path on the same line.",
            ("/set", _) if self.draft.request().action.is_some() => {
                return Some(Step::Stayed(self.set(rest.trim_start())));
            }
            ("/decline", reason) => return Some(Step::Declined(reason)),
            ("/back", None) if self.position == 0 => "This is the first question.",
            ("/back", None) => {
                self.also = None;
                self.beside_other.clear();
                return Some(self.move_to(self.position - 1));
            }
            ("/remember", None) if self.draft.request().rule.is_some() => {
                "An answer under a rule is never remembered."
            }
            ("/remember", None) if !self.draft.can_remember() => {
                "Approvals, ended turns, secrets and answers with files are never remembered."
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
            ("/also", _) if question.secret || question.takes_value() => {
                "This question takes one value alone, but /note adds a note."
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
        let Some(question) = self.question() else {
            return Step::Stayed("there is no question".to_owned());
        };
        let reply = match self.takes_commands {
            false => question.read_any_reply(line),
            true => match question.read_open_reply(line) {
                // The line may be the secret, which the usual message would quote.
                Ok(Reply::Text(_)) | Err(_) => {
                    let hint = self.hint(question);
                    return Step::Stayed(format!("that is no command, and was left out: {hint}"));
                }
                choice => choice,
            },
        };
        match reply {
            Ok(reply) => self.answer_with(reply),
            Err(error) => Step::Stayed(error.to_string()),
        }
    }

    /// Why a reply cannot be taken, which must leave the draft as it is.
    fn objection(&self, reply: &Reply) -> Option<String> {
        let at = self.position;
        let words = match (reply, &self.also) {
            (Reply::Skip, _) if !self.draft.can_skip(at) => {
                return Some("this question is required: answer it, or /decline".to_owned());
            }
            (Reply::Text(words), Some(also)) => format!("{also}\n{words}"),
            (Reply::Text(words), None) | (Reply::Selected(_), Some(words)) => words.clone(),
            _ => return None,
        };
        let mut trial = self.draft.clone();
        trial.write(Field::Words(at), words);
        trial.problem(at).map(|problem| problem.to_string())
    }

    fn answer_with(&mut self, reply: Reply) -> Step {
        if let Some(objection) = self.objection(&reply) {
            return Step::Stayed(objection);
        }
        let question = &self.draft.request().questions[self.position];
        if let (Some(other), Reply::Selected(labels), None) =
            (question.other_in(&reply), &reply, &self.also)
        {
            self.beside_other.clone_from(labels);
            self.beside_other.retain(|label| label != other);
            self.takes_commands = false;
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
            return self.move_to(at + 1);
        }
        match self.draft.finish() {
            Ok(_) => Step::Answered(self.draft.as_answer().clone()),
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

fn offer(question: &Question) -> Option<&str> {
    let initial = question.input.as_ref()?.initial.as_deref();
    initial.filter(|_| question.allow_text && !question.secret)
}

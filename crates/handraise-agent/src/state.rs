//! A run as a state machine. It does no I/O, and all of it is stored, so that another process can
//! go on from any point. [`State::next`] says what is due, and the driver does it.

use std::collections::HashSet;

use handraise::Attachment;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fit::prune;
use crate::questions::Questions;
use crate::tools::{ASK_USER, Action};
use crate::transcript::make_portable;
use crate::{Message, ModelId, Reply, Settings, ToolCall, ToolResult, Usage, Verdict};

/// The most bytes of tool results that a conversation keeps.
const CONTEXT_BYTES: usize = 200_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct State {
    pub(crate) task: String,
    main: Thread,
    subagent: Option<Thread>,
    /// How many replies the model gave. With a call's position, it names the call's requests.
    pub(crate) steps: u32,
    pub(crate) usage: Usage,
    pub(crate) questions: Questions,
    /// The files of all answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) received: Vec<Received>,
    /// Commands that a person allowed for the whole run.
    pub(crate) allowed: Vec<String>,
    /// False while the calls in hand are from release 0.1.0, whose approvals had no action.
    pub(crate) has_actions: bool,
    /// What the harness read of the project before the first step.
    pub(crate) survey: Option<Survey>,
    /// The code at the line that the task names, as a local model was shown it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) passage: Option<Passage>,
    pub(crate) verdict: Option<Verdict>,
    /// The step at which the model was told that it must ask.
    pub(crate) told_at: Option<u32>,
    /// The harness asks in the model's place, as soon as the calls in hand are over.
    pub(crate) must_ask: bool,
    /// The harness's own question, kept so that a resumed run puts the same one.
    pub(crate) draft: Option<Value>,
    /// A person's words on the call in hand, on their way into its result.
    pub(crate) remarks: Vec<String>,
    /// Where nobody may be asked: whether the task was found open at the first change.
    pub(crate) owes_assumptions: Option<bool>,
    pub(crate) has_changed: bool,
    pub(crate) is_finished: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub(crate) files: Vec<String>,
    pub(crate) text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Passage {
    pub(crate) path: String,
    /// The number of its first line, and of the line that the task names.
    pub(crate) first: usize,
    pub(crate) line: usize,
    pub(crate) text: String,
}

/// A file of the answer to the request with this id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Received {
    pub(crate) request: String,
    pub(crate) file: Attachment,
}

/// One agent's conversation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Thread {
    pub(crate) name: Option<String>,
    pub(crate) role: Role,
    pub(crate) messages: Vec<Message>,
    /// The model that the messages were last sent to.
    pub(crate) model: Option<ModelId>,
    /// The calls of the last reply, until each has its result.
    slots: Vec<Slot>,
    /// A question was put since the last reply, whose other calls were made without its answer.
    pub(crate) is_outdated: bool,
    /// How often since its last real call the model was told that its reply was of no use.
    pub(crate) reminders: u32,
    /// How many questions the run had when this thread began.
    pub(crate) questions_before: usize,
}

impl Thread {
    /// Readies the messages for `model`. It must not be called while calls are open.
    pub(crate) fn hand_to(&mut self, model: &ModelId) {
        if self
            .model
            .replace(model.clone())
            .is_some_and(|earlier| earlier != *model)
        {
            make_portable(&mut self.messages);
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    #[default]
    Main,
    Explorer,
    Executor,
}

/// How far a call has come. Past `Due`, it is the call as the hooks left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Slot {
    Due(ToolCall),
    /// It may have had its effect, so it is never started again.
    Started(ToolCall),
    Ran(ToolCall, ToolResult),
    Done(ToolResult),
}

/// What is due.
#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    Survey,
    Think,
    /// Move the call at this position on.
    Call(usize),
    AskForModel,
    /// The model ended its turn with these words.
    Conclude(String),
}

impl State {
    pub(crate) fn new(task: String) -> Self {
        Self {
            task,
            ..Self::default()
        }
    }

    pub(crate) fn next(&self) -> Next {
        let thread = self.thread();
        let open = thread
            .slots
            .iter()
            .enumerate()
            .filter(|(_, slot)| !matches!(slot, Slot::Done(_)));
        // Questions go first, wherever the model put them.
        let due = open.min_by_key(|(_, slot)| match slot {
            Slot::Due(call) => 1 + u8::from(call.name != ASK_USER),
            _ => 0,
        });
        match (due, thread.messages.last()) {
            (Some((position, _)), _) => Next::Call(position),
            (None, None) => Next::Survey,
            _ if self.must_ask && self.questions.is_empty() => Next::AskForModel,
            (None, Some(Message::Assistant(reply))) => Next::Conclude(reply.text.clone()),
            _ => Next::Think,
        }
    }

    /// The conversation that is going on: a subagent's while there is one.
    pub(crate) fn thread(&self) -> &Thread {
        self.subagent.as_ref().unwrap_or(&self.main)
    }

    pub(crate) fn thread_mut(&mut self) -> &mut Thread {
        self.subagent.as_mut().unwrap_or(&mut self.main)
    }

    pub(crate) fn threads_mut(&mut self) -> impl Iterator<Item = &mut Thread> {
        [&mut self.main].into_iter().chain(&mut self.subagent)
    }

    /// Whether the ambiguity check still has a say.
    pub(crate) fn is_unasked(&self, settings: &Settings) -> bool {
        settings.may_ask() && self.questions.is_empty() && !self.has_changed
    }

    /// Whether the check found the task open, and nobody has been asked yet.
    pub(crate) fn owes_question(&self, settings: &Settings) -> bool {
        self.is_unasked(settings) && self.verdict.as_ref().is_some_and(|verdict| verdict.ask)
    }

    /// What the check found open, if it could say.
    pub(crate) fn left_open(&self) -> Option<&str> {
        self.verdict.as_ref()?.open.as_deref()
    }

    /// Adds words from the person or the harness. It must not be called while calls are open.
    pub(crate) fn tell(&mut self, text: String) {
        self.thread_mut().messages.push(Message::user(text));
        self.is_finished = false;
    }

    pub(crate) fn receive(&mut self, received: Received) {
        // A resumed run can be given the same result again.
        if !self.received.contains(&received) {
            self.received.push(received);
        }
    }

    /// Adds the pictures that this conversation has not had yet, whichever agent asked for them. It
    /// must not be called while calls are open.
    pub(crate) fn show_pictures(&mut self) {
        let had = self.thread().messages.iter().flat_map(Message::pictures);
        let mut had = HashSet::<_>::from_iter(had.map(|picture| &picture.id));
        let files = self.received.iter().map(|received| &received.file);
        let new = files.filter(|file| file.is_picture() && had.insert(&file.id));
        let pictures = Vec::from_iter(new.cloned());
        if !pictures.is_empty() {
            self.thread_mut()
                .messages
                .push(Message::Pictures { pictures });
        }
    }

    /// Every file whose bytes the run may need again.
    pub(crate) fn files_mut(&mut self) -> impl Iterator<Item = &mut Attachment> {
        let threads = [&mut self.main].into_iter().chain(&mut self.subagent);
        let messages = threads.flat_map(|thread| &mut thread.messages);
        let shown = messages.flat_map(|message| match message {
            Message::Pictures { pictures } => &mut pictures[..],
            _ => &mut [],
        });
        let received = self.received.iter_mut().map(|received| &mut received.file);
        shown.chain(received).chain(self.questions.files_mut())
    }

    pub(crate) fn take_reply(&mut self, reply: Reply) {
        self.steps += 1;
        self.has_actions = true;
        let thread = self.thread_mut();
        thread.slots = reply.calls.iter().cloned().map(Slot::Due).collect();
        // A question that cannot be read holds the others back too: it is about to be mended.
        let is_unreadable = |call: &ToolCall| call.name == ASK_USER && Action::read(call).is_err();
        thread.is_outdated = reply.calls.iter().any(is_unreadable);
        if !reply.calls.is_empty() {
            thread.reminders = 0;
        }
        thread.messages.push(Message::Assistant(reply));
    }

    pub(crate) fn slot(&self, position: usize) -> &Slot {
        &self.thread().slots[position]
    }

    /// Once every call is done, their results join the conversation.
    pub(crate) fn advance(&mut self, position: usize, slot: Slot) {
        let thread = self.thread_mut();
        thread.slots[position] = slot;
        let results = thread.slots.iter().map(|slot| match slot {
            Slot::Done(result) => Some(result.clone()),
            _ => None,
        });
        if let Some(results) = results.collect() {
            thread.slots.clear();
            thread.messages.push(Message::Tool { results });
            prune(&mut thread.messages, CONTEXT_BYTES);
        }
    }

    pub(crate) fn start_subagent(&mut self, name: String, role: Role, job: String) {
        self.subagent = Some(Thread {
            name: Some(name),
            role,
            messages: vec![Message::user(job)],
            questions_before: self.questions.len(),
            ..Thread::default()
        });
    }

    /// Makes the report the result of the `task` call, with what the person told the subagent.
    pub(crate) fn finish_subagent(&mut self, report: &str) {
        let Some(subagent) = self.subagent.take() else {
            return;
        };
        let answers = self.questions.summary(subagent.questions_before);
        self.main.is_outdated |= answers.is_some();
        for slot in &mut self.main.slots {
            if let Slot::Started(call) = slot {
                let result = match &answers {
                    Some(answers) => call
                        .result(format!(
                            "{report}\n\nThe subagent asked the user.\n{answers}"
                        ))
                        .pinned(),
                    None => call.result(report),
                };
                *slot = Slot::Ran(call.clone(), result);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after_reply(calls: &[ToolCall]) -> State {
        let mut state = State::new("task".into());
        assert_eq!(state.next(), Next::Survey);
        state.tell("task".into());
        assert_eq!(state.next(), Next::Think);
        state.take_reply(Reply {
            calls: calls.to_vec(),
            ..Reply::saying("words")
        });
        state
    }

    fn stored(state: &State) -> State {
        serde_json::from_value(json!(state)).unwrap()
    }

    #[test]
    fn a_question_goes_first_and_results_keep_the_order_of_the_calls() {
        let write = ToolCall::new("1", "write", json!({}));
        let ask = ToolCall::new("2", ASK_USER, json!({"question": "Which?"}));
        let mut state = after_reply(&[write.clone(), ask.clone()]);
        assert_eq!(stored(&state).next(), Next::Call(1));
        state.advance(1, Slot::Done(ask.result("this")));
        assert_eq!(stored(&state).next(), Next::Call(0));
        state.advance(0, Slot::Done(write.result("ok")));
        assert_eq!(stored(&state).next(), Next::Think);
        let results = vec![write.result("ok"), ask.result("this")];
        assert_eq!(
            state.thread().messages.last(),
            Some(&Message::Tool { results })
        );
    }

    #[test]
    fn a_subagent_runs_to_its_report_before_its_parent_goes_on() {
        let task = ToolCall::new("1", "task", json!({}));
        let mut state = after_reply(std::slice::from_ref(&task));
        state.advance(0, Slot::Started(task.clone()));
        state.start_subagent("scout".into(), Role::Explorer, "look".into());
        assert_eq!(stored(&state).next(), Next::Think);
        state.take_reply(Reply::saying("found"));
        assert_eq!(stored(&state).next(), Next::Conclude("found".into()));
        state.finish_subagent("found");
        assert_eq!(state.next(), Next::Call(0));
        assert_eq!(
            state.slot(0),
            &Slot::Ran(task.clone(), task.result("found"))
        );
    }
}

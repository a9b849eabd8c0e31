//! What grants an approval, and what its result says of that.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::text::is_blank;
use crate::{
    Action, Answer, ApprovedAction, AskResult, Choice, Kind, Question, QuestionAnswer, Request,
    Status,
};

/// The label that grants without being told to.
pub(crate) const ALLOW: &str = "Allow";
/// The label that never grants.
pub(crate) const DENY: &str = "Deny";

impl Request {
    /// An approval of this action, with the options `Allow` and `Deny`.
    pub fn approval(action: Action) -> Self {
        let options = [Choice::new(ALLOW).granting(), Choice::new(DENY)];
        let mut question = Question::new(action.question()).with_options(options);
        "q1".clone_into(&mut question.id);
        Self::new([question]).with_action(action)
    }

    /// Whether a person who sends this answer grants the approval. Nothing else decides that.
    ///
    /// Every question that has a granting option needs one chosen, and no other option beside it.
    /// `Deny` or own words anywhere grant nothing: who picks "Allow" and writes "no, wait" does not
    /// mean both.
    pub fn is_granted_by(&self, answer: &Answer) -> bool {
        let is_granted = |question: &Question| {
            let chosen = answer.get(&question.id).map_or(&[][..], |it| &it.selected);
            !chosen.is_empty() && chosen.iter().all(|label| question.is_granted_by(label))
        };
        let mut gates = self.questions.iter().filter(|it| it.can_be_granted());
        self.can_be_granted() && gates.all(is_granted) && !answer.answers.iter().any(objects)
    }

    /// Whether this is an approval with an option that grants it.
    pub fn can_be_granted(&self) -> bool {
        self.kind == Kind::Approval && self.questions.iter().any(Question::can_be_granted)
    }

    /// Marks the options whose label alone makes them grant, so that other programs need not know
    /// that rule. A request that was read from a call has them marked.
    pub fn mark_grants(&mut self) {
        if self.kind == Kind::Approval {
            for option in self.options_mut().filter(|option| option.label == ALLOW) {
                option.grants.get_or_insert(true);
            }
        }
    }

    /// The form to hash. It is the same whichever release read the call, and in whatever order an
    /// action's keys were sent.
    pub fn canonical(&self) -> Cow<'_, Self> {
        let mut request = Cow::Borrowed(self);
        if self.questions.iter().any(|question| question.lettered) {
            (request.to_mut().questions.iter_mut()).for_each(|question| question.lettered = false);
        }
        if self.kind != Kind::Approval {
            return request;
        }
        let mut request = request.into_owned();
        for option in request.options_mut().filter(|option| option.label == ALLOW) {
            option.grants.take_if(|grants| *grants);
        }
        if let Some(Action { input, .. }) = &mut request.action {
            input.sort_keys();
            input.values_mut().for_each(Value::sort_all_objects);
        }
        Cow::Owned(request)
    }

    fn options_mut(&mut self) -> impl Iterator<Item = &mut Choice> {
        (self.questions.iter_mut()).flat_map(|question| &mut question.options)
    }
}

impl Question {
    fn can_be_granted(&self) -> bool {
        self.options.iter().any(Choice::is_granting)
    }

    /// Whether the option with this label grants an approval.
    pub fn is_granted_by(&self, label: &str) -> bool {
        (self.position(label)).is_some_and(|at| self.options[at].is_granting())
    }

    /// The indices of the options that are marked as granting, which only an approval has.
    pub fn granting(&self) -> impl Iterator<Item = usize> {
        (0..self.options.len()).filter(|&index| self.options[index].grants == Some(true))
    }

    /// The index of the option that `y` chooses.
    pub fn first_granting(&self) -> Option<usize> {
        self.granting().next()
    }

    /// The index of the option that `n` chooses: `Deny`, where another option grants.
    pub fn denying(&self) -> Option<usize> {
        self.first_granting().and(self.position(DENY))
    }
}

impl Choice {
    /// Whether choosing it grants an approval.
    pub fn is_granting(&self) -> bool {
        self.grants.unwrap_or(self.label == ALLOW) && self.label != DENY
    }
}

fn objects(entry: &QuestionAnswer) -> bool {
    entry.selected.iter().any(|label| label == DENY) || !entry.text.as_deref().is_none_or(is_blank)
}

impl AskResult {
    /// Whether a person granted the approval. This is the test to gate an action on.
    pub fn is_approved(&self) -> bool {
        self.approved() == Some(true)
    }

    /// Whether a person answered an approval, and clearly did not grant it.
    pub fn is_denied(&self) -> bool {
        let is_unsure = |entry: &QuestionAnswer| entry.selected.is_empty() || objects(entry);
        self.status == Status::Answered
            && match self.approved {
                Some(Some(approved)) => !approved,
                Some(None) => self.to_answer().answers.iter().any(is_unsure),
                None => false,
            }
    }

    /// `approved` as it is in JSON. None for a question, while pending, and where no option grants.
    pub fn approved(&self) -> Option<bool> {
        self.approved.flatten()
    }

    /// What the person wrote on an approval, wherever they wrote it.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_ref()?.as_deref()
    }

    /// Just what was approved, with the person's changes. None unless an action was approved.
    pub fn action(&self) -> Option<&ApprovedAction> {
        self.action.as_ref()?.as_deref()
    }

    /// The action as it was approved, to show. None unless the person changed it.
    pub fn edited_action(&self) -> Option<Action> {
        let (action, input) = (self.action()?, self.edited_input()?);
        Some(Action::new(&action.tool).with_input(input.clone()))
    }

    /// Works out anew what this result means for `request`. A result from elsewhere may claim what
    /// its answer does not bear out, and one from release 0.1.0 does not say.
    pub fn reconsider(&mut self, request: &Request) {
        if request.kind != Kind::Approval {
            (self.approved, self.reason, self.action) = (None, None, None);
            return;
        }
        let claimed = self.approved;
        self.decide(request, self.edited_input().cloned());
        if self.approved != claimed && (self.is_denied() || claimed.is_some()) {
            self.reword(request);
        }
    }

    pub(crate) fn edited_input(&self) -> Option<&Map<String, Value>> {
        (self.action().filter(|action| action.edited)).map(|action| &action.input)
    }

    /// Fills in the fields that only the result of an approval has.
    pub(crate) fn decide(&mut self, request: &Request, edited: Option<Map<String, Value>>) {
        let is_granted =
            self.status == Status::Answered && request.is_granted_by(&self.to_answer());
        let is_decided = self.status.is_settled() && request.can_be_granted();
        let written = (self.answers.iter()).flat_map(|entry| [&entry.text, &entry.note]);
        let written: Vec<_> = written.chain([&self.note]).flatten().cloned().collect();
        let action = request.action.as_ref().filter(|_| is_granted);
        self.approved = Some(is_decided.then_some(is_granted));
        self.reason = Some((!written.is_empty()).then(|| written.join("\n")));
        self.action = Some(action.map(|action| {
            Box::new(ApprovedAction {
                tool: action.tool.clone(),
                edited: edited.is_some(),
                input: edited.unwrap_or_else(|| action.input.clone()),
            })
        }));
    }
}

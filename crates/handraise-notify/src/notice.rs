//! What a channel may say of a request. Nothing else decides what `text = false` leaves out.

use std::borrow::Cow;

use handraise::text::{printable, printable_line};
use handraise::{Answer, AskResult, Call, Kind, Outcome};
use handraise_inbox::{Asker, Inbox, Presence, Record};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::Failure;
use crate::channel::Event;

pub(crate) struct Notice<'a> {
    pub(crate) inbox: &'a Inbox,
    pub(crate) record: &'a Record,
    /// Whether what the asker wrote may be shown.
    pub(crate) text: bool,
    /// The request's page. It signs nobody in.
    pub(crate) link: Option<String>,
}

/// Request ids have no dash, so this marks a sample.
const SAMPLE: &str = "test-";
const TALLY_BYTES: usize = 300;

/// A request that is in no inbox, for trying a channel.
pub(crate) fn sample(event: Event, now: Timestamp) -> Result<Record, Failure> {
    let question =
        json!({"question": "Does this channel work?", "options": ["Yes", "It seems so"]});
    let call = Call::from_value(question).map_err(|error| Failure::of(&error))?;
    let id = format!("{SAMPLE}{}", handraise::new_id());
    let outcome = match event {
        Event::Pending => Outcome::Pending,
        // This shows a receiver an answer, and does not claim that a person gave it.
        Event::Settled => {
            let yes = Answer::new().select(&call.request.questions[0].id, ["Yes"]);
            let answer = (call.request.check(&yes)).map_err(|error| Failure::of(&error))?;
            Outcome::Defaulted { answer }
        }
    };
    let mut record = json!(AskResult::new(id, &call, outcome));
    record["request"] = json!(call.request);
    record["call"] = call.sent;
    record["asker"] = json!(Asker::new("handraise"));
    record["askedAt"] = json!(now);
    record["settledAt"] = json!((event == Event::Settled).then_some(now));
    record["presence"] = json!(Presence::Ahead);
    for flag in ["waiting", "collected", "remember"] {
        record[flag] = false.into();
    }
    serde_json::from_value(record).map_err(|error| Failure::of(&error))
}

impl Notice<'_> {
    /// As in `codex has a question · shop`.
    pub(crate) fn title(&self) -> String {
        let Record { asker, request, .. } = self.record;
        let wants = match (request.kind, request.questions.len()) {
            (Kind::Approval, _) => "needs approval".to_owned(),
            (Kind::Turn, _) => "has ended its turn".to_owned(),
            (_, 1) => "has a question".to_owned(),
            (_, count) => format!("has {count} questions"),
        };
        let mut title = format!("{} {wants}", name(&asker.agent));
        if let Some(project) = self.project() {
            title = format!("{title} · {project}");
        }
        title
    }

    fn project(&self) -> Option<String> {
        let mut parts = self.record.asker.project.rsplit(['/', '\\']);
        parts.find(|part| !part.is_empty()).map(name)
    }

    /// The [`excerpt`](Self::excerpt), and where to answer.
    pub(crate) fn summary(&self, limit: usize) -> String {
        self.excerpt(limit) + &self.where_to_answer()
    }

    /// Whole lines with the request's gist, the questions and their labels in at most `limit` bytes,
    /// then how many files it has and how it stands under its rule.
    pub(crate) fn excerpt(&self, limit: usize) -> String {
        if !self.text {
            return String::new();
        }
        // The gist comes first, since a phone shows only the first lines.
        let mut lines = Vec::from_iter(self.record.request.gist());
        for question in &self.record.request.questions {
            lines.push(printable(question.question.trim()).into_owned());
            let labels = question.options.iter();
            let labels: Vec<_> = labels.map(|option| printable_line(&option.label)).collect();
            if !labels.is_empty() {
                lines.push(labels.join(" · "));
            }
            if let Some(assumed) = &question.assume {
                lines.push(format!("Assumed meanwhile: {}", printable_line(assumed)));
            }
        }
        let questions = lines.join("\n");
        let mut summary = shorten(&questions, limit).into_owned();
        if let count @ 1.. = self.record.request.files().count() {
            summary += &format!("\nWith {}.", files(count));
        }
        if let Some(tally) = self.record.tally(self.inbox.now()) {
            summary += &format!("\n{}", shorten(&tally, TALLY_BYTES));
        }
        summary + "\n"
    }

    pub(crate) fn is_sample(&self) -> bool {
        self.record.id().starts_with(SAMPLE)
    }

    pub(crate) fn where_to_answer(&self) -> String {
        match &self.link {
            _ if self.is_sample() => "This is a test, and needs no answer.".to_owned(),
            Some(link) => format!("Answer at {link}"),
            None => format!("Answer with: handraise answer {}", self.record.id()),
        }
    }

    /// The record for a program, with `title`, `summary` and `url` added.
    pub(crate) fn to_json(&self) -> Value {
        let mut value = self.shown_record();
        value["title"] = self.title().into();
        value["summary"] = self.summary(1000).into();
        value["url"] = self.link.clone().into();
        value
    }

    /// The settled record for a program, with `url` added.
    pub(crate) fn to_settled_json(&self) -> Value {
        let mut value = self.shown_record();
        value["settledAt"] = json!(self.record.settled_at);
        value["url"] = self.link.clone().into();
        value
    }

    fn shown_record(&self) -> Value {
        let record = self.record;
        if self.text {
            json!(record)
        } else {
            // Fields are let in by name, so that a new one cannot leak.
            json!({
                "id": record.id(),
                "status": record.status(),
                "asker": record.asker,
                "askedAt": record.asked_at,
                "expiresAt": record.expires_at,
            })
        }
    }
}

pub(crate) fn name(text: &str) -> String {
    shorten(&printable_line(text), 80).into_owned()
}

pub(crate) fn files(count: usize) -> String {
    format!("{count} file{}", if count == 1 { "" } else { "s" })
}

/// At most `limit` bytes of a text, and `…` if there was more.
pub(crate) fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(limit)]))
}

//! The events that our plugin hands over from opencode, and the replies that it posts.
//!
//! An event has a `type`, the `session` and its `folder`. A reply has `post`, a route of opencode's
//! with its `body`, or `say`, a text for the model.
//!
//! The plugin posts through a private part of opencode's client. If that changes, the dialog stays,
//! and the plugin sends `plugin.failed`, which `doctor` reports. A plan comes as a question.

use handraise::Dialect;
use handraise_inbox::Record;
use serde_json::{Map, Value, json};

use crate::Machine;
use crate::error::Result;
use crate::hook::{Codec, Decoded, Event, Fields, Instruction, Moment, Place, Stop, ToolUse};
use crate::hook::{Unreadable, answers_or, denial, reply_text};

pub(super) struct Plugin;

impl Codec for Plugin {
    fn model_name(&self) -> &'static str {
        "opencode"
    }

    fn decode(&self, sent: &Fields, _: &Machine) -> Decoded<Event> {
        let moment = match sent.need::<String>("type")?.as_str() {
            "permission.asked" => Moment::Stopped(Place::Beside, approval(sent)),
            "question.asked" => Moment::Stopped(Place::Beside, question(sent)),
            "tool.ran" if sent.get::<String>("tool").starts_with("handraise_") => {
                Moment::OurToolRan(ToolUse::new(sent.get("input"), &sent.get("output")))
            }
            "tool.ran" => Moment::OtherToolRan,
            "session.idle" => Moment::TurnEnded { blocks_host: false },
            "plugin.failed" => return Err(Unreadable::Changed(sent.need_legible("why")?)),
            _ => Moment::Other,
        };
        Ok(Event::new(
            sent.need("session")?,
            sent.get("folder"),
            moment,
        ))
    }

    fn encode(&self, sent: &Fields, instruction: Instruction) -> Result<Value> {
        let id: String = sent.get("id");
        let post =
            |kind: &str, body: Value| json!({"post": format!("/{kind}/{id}/reply"), "body": body});
        Ok(match instruction {
            Instruction::Answer(record) => post("question", answers(record)),
            Instruction::Allow(always) => post(
                "permission",
                json!({"reply": always.unwrap_or(&json!("once"))}),
            ),
            // If the session has other open approvals, opencode rejects those too. It then ends its
            // turn, and the model reads the reason with the next message.
            Instruction::Deny(record) => post(
                "permission",
                json!({"reply": "reject", "message": denial(record)}),
            ),
            Instruction::Remind(text) | Instruction::GoOn(text) => json!({"say": text}),
            Instruction::Reply(record) => json!({"say": reply_text(record)}),
            Instruction::Warn(_) => json!({}),
        })
    }

    fn last_message(&self, sent: &Fields) -> Option<String> {
        Some(sent.get("message"))
    }
}

fn approval(sent: &Fields) -> Decoded<Stop> {
    let (id, permission): (String, String) = (sent.need("id")?, sent.need("permission")?);
    let metadata: Map<String, Value> = sent.need("metadata")?;
    let input = match metadata.get("diff") {
        Some(diff) => {
            let path = (metadata.get("filepath")).map(|path| ("path".to_owned(), path.clone()));
            Map::from_iter(path.into_iter().chain([("diff".to_owned(), diff.clone())]))
        }
        None if !sent.has("input") && !metadata.is_empty() => metadata,
        // Nobody is asked to approve a call whose arguments are not known.
        None => sent.need("input")?,
    };
    let list = |key| sent.get::<Vec<String>>(key).join(", ");
    let stop = match permission.as_str() {
        "bash" => Stop::command(id.into(), &permission, input),
        "external_directory" => Stop::action(id.into(), &permission, input).asking(&format!(
            "Reach outside the project, to {}?",
            list("patterns")
        )),
        _ => Stop::action(id.into(), &permission, input),
    };
    let scope = match list("always").as_str() {
        "" => return Ok(stop),
        "*" => format!("any use of {permission}, until opencode restarts"),
        patterns => format!("{permission} for {patterns}, until opencode restarts"),
    };
    Ok(stop.or_always("Always allow", &scope, json!("always")))
}

fn question(sent: &Fields) -> Decoded<Stop> {
    let questions = ("questions".to_owned(), sent.need_legible("questions")?);
    Ok(Stop::question(
        sent.need::<String>("id")?.into(),
        Map::from_iter([questions]),
    ))
}

fn answers(record: &Record) -> Value {
    answers_or(record, Dialect::Opencode, |outcome| {
        json!(vec![[outcome]; record.request.questions.len()])
    })
}

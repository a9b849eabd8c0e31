//! Gemini CLI's `ask_user`: typed questions, and answers keyed by position.

use serde_json::{Map, Value, json};

use super::{Answered, Format, shared};
use crate::Refusal;
use crate::schema::{Schema, optional, required};

pub(super) const FORMAT: Format = Format {
    name: "gemini",
    tool: "ask_user",
    example: r#"{"questions":[{"question":"Add tests?","header":"Tests","type":"yesno"}]}"#,
    schema,
    further_limits,
    answered,
};

fn schema() -> Schema {
    let question = Schema::Object(vec![
        shared::question(),
        shared::header(),
        required(
            "type",
            Schema::Word(&["choice", "text", "yesno"]),
            "How it is answered",
        ),
        optional(
            "options",
            shared::option([]).list(),
            "For a choice: 2 to 4 distinct options",
        ),
        shared::multi_select(),
        optional(
            "placeholder",
            Schema::Text,
            "A hint at the text that is wanted",
        ),
    ]);
    shared::call(question.between(1, 4))
}

fn further_limits(call: &Value) -> Result<(), Refusal> {
    match shared::questions_of(call)
        .find(|(_, question, count)| question["type"] == "choice" && !(2..=4).contains(count))
    {
        Some((path, _, count)) => Err(Refusal::new(
            path + ".options",
            format!("has {count}, but a choice must have 2 to 4"),
        )),
        None => Ok(()),
    }
}

fn answered(answered: &Answered) -> String {
    let entries = answered.entries.iter().enumerate();
    let answers =
        entries.filter_map(|(index, entry)| Some((index.to_string(), entry.joined_if_any()?)));
    json!({"answers": Map::from_iter(answers)}).to_string()
}

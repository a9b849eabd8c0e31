//! Runs every line of `tests/cases/`.

use handraise::{Call, Choice, Question, Reply};
use serde_json::{Value, json};

const CALLS: &str = concat!(
    include_str!("../cases/calls.jsonl"),
    include_str!("../cases/input-calls.jsonl"),
    include_str!("../cases/more-calls.jsonl"),
    include_str!("../cases/mark-calls.jsonl"),
    include_str!("../cases/shape-calls.jsonl"),
    include_str!("../cases/text-calls.jsonl"),
);

#[test]
fn calls() {
    check_lines(CALLS, check_call);
}

#[test]
fn replies() {
    check_lines(include_str!("../cases/replies.jsonl"), check_reply);
    check_lines(include_str!("../cases/more-replies.jsonl"), check_reply);
}

#[test]
fn a_letter_chooses_where_the_reader_took_letters_off() {
    let read = |options: [&str; 2]| {
        Call::from_value(json!({"question": "Which?", "options": options})).unwrap()
    };
    let (lettered, numbered) = (read(["A. Redis", "B. NATS"]), read(["1. Redis", "2. NATS"]));
    let sent_on = Call::from_request(&lettered.request).unwrap();
    for reply in [
        "B",
        "b",
        "B. NATS",
        "2",
        "option b",
        "Option B",
        "Option B.",
    ] {
        let reply = sent_on.request.questions[0].read_reply(reply);
        assert_eq!(reply.unwrap(), Reply::Selected(vec!["NATS".into()]));
    }
    assert!(numbered.request.questions[0].read_reply("B").is_err());
    // Release 0.1.0 hashed both alike, and a pending request of its own must still be joined.
    assert_eq!(lettered.request.canonical(), numbered.request.canonical());
}

#[test]
fn a_parsed_call_reads_like_its_text() {
    for text in call_texts() {
        if let Ok(call) = Call::read(&text) {
            assert_eq!(
                Call::from_value(call.sent).unwrap().request,
                call.request,
                "{text}"
            );
        }
    }
}

#[test]
fn no_part_of_a_call_is_taken_for_the_whole() {
    for text in call_texts() {
        let Ok(whole) = Call::read(&text) else {
            continue;
        };
        for (end, _) in text.char_indices() {
            // What follows the JSON, such as a closing fence, may go.
            if let Ok(part) = Call::read(&text[..end]) {
                assert_eq!(part.request, whole.request, "{}", &text[..end]);
            }
        }
    }
}

#[test]
fn no_field_at_any_level_is_ignored_in_silence() {
    for text in call_texts() {
        for (at, _) in text.match_indices("{\"") {
            let text = format!(r#"{}{{"zebra":7,{}"#, &text[..at], &text[at + 1..]);
            if let Ok(call) = Call::read(&text) {
                let told = json!([call.request, call.repairs]).to_string();
                assert!(
                    told.contains("zebra") || is_ignored_whole(&call, "zebra"),
                    "{text}\n{told}"
                );
            }
        }
    }
}

/// Whether the repairs name a field that has this key somewhere inside it.
fn is_ignored_whole(call: &Call, key: &str) -> bool {
    let sent = &call.sent;
    let holds_key = |repair: &String| {
        let path = repair.split('`').nth(1).unwrap_or_default();
        let pointer = format!("/{}", path.replace(['[', '.'], "/").replace(']', ""));
        let field = [sent, &sent["input"]]
            .into_iter()
            .find_map(|top| top.pointer(&pointer));
        repair.ends_with("ignored") && field.is_some_and(|field| field.to_string().contains(key))
    };
    call.repairs.iter().any(holds_key)
}

#[test]
fn what_was_read_reads_back_unchanged() {
    for call in call_texts().iter().filter_map(|text| Call::read(text).ok()) {
        let again = Call::from_request(&call.request).unwrap();
        assert_eq!((again.request, again.repairs), (call.request, vec![]));
    }
}

pub(crate) fn call_texts() -> Vec<String> {
    CALLS
        .lines()
        .map(|line| text_of(&serde_json::from_str(line).unwrap()))
        .collect()
}

fn text_of(case: &Value) -> String {
    case["raw"]
        .as_str()
        .map_or_else(|| case["call"].to_string(), str::to_owned)
}

fn check_lines(lines: &str, check: fn(&Value) -> Result<(), String>) {
    assert!(!lines.is_empty());
    let failure = |line| {
        Some(format!(
            "{line}\n  {}",
            check(&serde_json::from_str(line).unwrap()).err()?
        ))
    };
    let failures: Vec<_> = lines.lines().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn check_call(case: &Value) -> Result<(), String> {
    let call = match (Call::read(text_of(case)), case["refused"].as_str()) {
        // Without the example, which names most fields.
        (Err(refusal), Some(word)) if refusal.problem().contains(word) => return Ok(()),
        (Err(refusal), _) => return Err(refusal.problem()),
        (Ok(call), Some(_)) => return Err(format!("read as {}", json!(call.request))),
        (Ok(call), None) => call,
    };
    let mut request = json!(call.request);
    for (index, question) in call.request.questions.iter().enumerate() {
        let labels = question.options.iter().map(|option| &*option.label);
        request["questions"][index]["options"] = Value::from_iter(labels);
        let each =
            |part: fn(&Choice) -> Option<&str>| Value::from_iter(question.options.iter().map(part));
        request["questions"][index]["descriptions"] = each(|option| option.description.as_deref());
        request["questions"][index]["previews"] = each(|option| option.preview.as_deref());
    }
    let holds = |got: &Value, want: &Value| {
        want.as_object()
            .into_iter()
            .flatten()
            .all(|(key, value)| got[key] == *value)
    };
    let want = case["want"].as_array().unwrap();
    let is_right = want.len() == call.request.questions.len()
        && want
            .iter()
            .enumerate()
            .all(|(index, want)| holds(&request["questions"][index], want))
        && holds(&request, &case["request"])
        && (case["lists"].as_array().into_iter().flatten())
            .all(|words| call.repairs.concat().contains(words.as_str().unwrap()))
        && case["repaired"]
            .as_bool()
            .is_none_or(|repaired| repaired != call.repairs.is_empty());
    is_right
        .then_some(())
        .ok_or_else(|| format!("read as {request} with {:?}", call.repairs))
}

fn check_reply(case: &Value) -> Result<(), String> {
    let labels = case["options"].as_array().unwrap().iter();
    let mut question = Question::new(case["question"].as_str().unwrap_or("Which?"))
        .with_options(labels.map(|label| label.as_str().unwrap()));
    question.multi_select = case["multiSelect"] == true;
    question.allow_text = case["allowText"] != false;
    let got = match question.read_reply(case["reply"].as_str().unwrap()) {
        Ok(Reply::Selected(labels)) => json!({"selected": labels}),
        Ok(Reply::Text(text)) => json!({"text": text}),
        Ok(Reply::Skip) => json!("skip"),
        Ok(other) => json!(format!("{other:?}")),
        Err(_) => json!("again"),
    };
    (got == case["want"])
        .then_some(())
        .ok_or_else(|| format!("read as {got}"))
}

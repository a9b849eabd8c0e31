//! Strict mode: each harness's own limits, and no repairs.

use handraise::Dialect::{self, *};
use handraise::{Call, Refusal};
use serde_json::{Value, json};

fn read_strict(dialect: Dialect, call: &Value) -> Result<Call, Refusal> {
    Call::read_strict(call.to_string().as_bytes(), dialect)
}

/// The dialect's example, with the field at `path` set, or removed if `value` is null.
fn example_with(dialect: Dialect, path: &str, value: Value) -> Value {
    let mut call: Value = serde_json::from_str(dialect.example()).unwrap();
    let pointer = format!("/{}", path.replace(['[', '.'], "/").replace(']', ""));
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let object = call.pointer_mut(parent).unwrap().as_object_mut().unwrap();
    match value {
        Value::Null => drop(object.remove(key).unwrap()),
        value => drop(object.insert(key.to_owned(), value)),
    }
    call
}

fn labels(count: usize) -> Value {
    (0..count).map(|index| format!("x{index}")).collect()
}

fn options(count: usize) -> Value {
    (0..count)
        .map(|index| json!({"label": format!("x{index}"), "description": "d"}))
        .collect()
}

#[test]
fn every_example_fits_its_schema_and_needs_no_repair() {
    for &dialect in Dialect::ALL {
        let example = serde_json::from_str(dialect.example()).unwrap();
        jsonschema::validate(&dialect.tool().input_schema, &example).unwrap();
        assert_eq!(
            read_strict(dialect, &example).unwrap(),
            crate::read(example)
        );
        let refusal = read_strict(dialect, &json!({})).unwrap_err();
        assert!(
            refusal.to_string().ends_with(dialect.example()),
            "{refusal}"
        );
    }
}

#[test]
fn the_number_of_options() {
    const ANY: &[usize] = &[0, 1, 2, 3, 4, 5, 6];
    for (dialect, allowed) in [
        (Vercel, &ANY[2..5]),
        (Cline, &ANY[2..6]),
        (Claude, &ANY[2..5]),
        (Gemini, &ANY[2..5]),
        (Codex, &ANY[1..]),
        (Vscode, &[0, 2, 3, 4, 5, 6]),
        (Spring, ANY),
        (Opencode, ANY),
        (Babysitter, ANY),
        (Native, ANY),
    ] {
        for &count in ANY {
            let (path, value) = match dialect {
                Vercel | Cline => ("options", labels(count)),
                _ => ("questions[0].options", options(count)),
            };
            let mut call = example_with(dialect, path, value);
            if dialect == Gemini {
                call["questions"][0]["type"] = json!("choice");
            }
            let field = read_strict(dialect, &call)
                .err()
                .map(|refusal| refusal.field().to_owned());
            assert_eq!(
                field.as_deref(),
                (!allowed.contains(&count)).then_some(path),
                "{dialect}: {call}"
            );
            crate::read(call);
        }
    }
}

#[test]
fn the_number_of_questions() {
    for dialect in [
        Native, Spring, Babysitter, Claude, Codex, Gemini, Opencode, Vscode,
    ] {
        let fits = |count| {
            let question = |index| {
                let mut question = example_with(
                    dialect,
                    "questions[0].id",
                    json!(format!("q{index}")),
                )["questions"][0]
                    .take();
                question["question"] = json!(format!("Why {index}?"));
                question
            };
            read_strict(
                dialect,
                &json!({"questions": Value::from_iter((0..count).map(question))}),
            )
            .is_ok()
        };
        let is_limited = [Spring, Claude, Gemini].contains(&dialect);
        assert_eq!(
            [fits(0), fits(4), fits(5)],
            [false, true, !is_limited],
            "{dialect}"
        );
    }
}

#[test]
fn what_only_strict_mode_refuses() {
    let same_label =
        json!([{"label": "x", "description": "a"}, {"label": "x", "description": "b"}]);
    for (dialect, path, value) in [
        (Vercel, "options", Value::Null),
        (Vercel, "options", json!("[\"a\", \"b\"]")),
        (Vercel, "timeout", json!(5)),
        (Spring, "questions[0].header", json!(" ")),
        (Spring, "questions[0].options[1].description", json!("")),
        (Claude, "questions[0].options", same_label),
        (Claude, "questions[0].multiSelect", json!("true")),
        (Codex, "questions[0].id", Value::Null),
        (Codex, "questions[0].options[0].description", Value::Null),
        (Gemini, "questions[0].type", json!("rating")),
        (Opencode, "questions[0].header", Value::Null),
        (Vscode, "questions[0].header", Value::Null),
        (Babysitter, "questions[0].recommended", json!("SQLite")),
        (Native, "questions[0].recommended", json!(9)),
    ] {
        let call = example_with(dialect, path, value);
        assert_eq!(
            read_strict(dialect, &call).unwrap_err().field(),
            path,
            "{dialect}: {call}"
        );
        crate::read(call);
    }
    assert!(Call::read_strict(&b"{\"question\": \"Why?\",}"[..], Native).is_err());
}

#[test]
fn rules_across_fields() {
    let field = |dialect, call| read_strict(dialect, &call).unwrap_err().field().to_owned();
    assert_eq!(field(Babysitter, json!({"question": "Name?"})), "questions");
    assert_eq!(
        field(
            Babysitter,
            example_with(Babysitter, "mode", json!("simple"))
        ),
        "question"
    );
    read_strict(Babysitter, &json!({"mode": "simple", "question": "Name?"})).unwrap();

    let question = json!({"question": "Which?", "header": "Longer than twelve characters", "options": options(2)});
    let twice = json!({"questions": [question, question]});
    read_strict(Spring, &twice).unwrap();
    assert_eq!(field(Claude, twice), "questions[1].question");
}

#[test]
fn text_stands_as_it_is_and_a_dialects_own_fields_pass() {
    let (question, label) = (r"A \u2014 b?</question>", "Recommended: this");
    let call =
        json!({"question": question, "options": [label, "b"], "min": 1, "metadata": {"a": 1}});
    let read = read_strict(Native, &call)
        .unwrap()
        .request
        .questions
        .remove(0);
    assert_eq!(
        (&*read.question, &*read.options[0].label),
        (question, label)
    );
}

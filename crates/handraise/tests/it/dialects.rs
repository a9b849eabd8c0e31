//! Each dialect's name, tool and form of result.

use std::fmt::Write as _;

use handraise::{Answer, Ask, AskResult, AskTool, Call, Dialect, Outcome, Status};
use serde_json::{Value, json};

use crate::{answered, every_outcome, read, trip};

fn render(dialect: Dialect, call: &Call, answer: &Answer) -> String {
    dialect.render(call, &answered(call, answer))
}

fn render_json(dialect: Dialect, call: &Call, answer: &Answer) -> Value {
    serde_json::from_str(&render(dialect, call, answer)).unwrap()
}

#[test]
fn names_and_tools() {
    for (name, tool) in [
        ("native", "ask"),
        ("vercel", "askUser"),
        ("spring", "AskUserQuestionTool"),
        ("babysitter", "ask"),
        ("claude", "AskUserQuestion"),
        ("codex", "request_user_input"),
        ("gemini", "ask_user"),
        ("opencode", "question"),
        ("vscode", "vscode_askQuestions"),
        ("cline", "ask_question"),
    ] {
        let dialect: Dialect = name.parse().unwrap();
        assert_eq!(dialect.tool().name, tool);
        assert!(
            dialect
                .ambiguity_prompt()
                .contains(&format!("call `{tool}`"))
        );
    }
    assert!(
        "cursor"
            .parse::<Dialect>()
            .unwrap_err()
            .to_string()
            .contains("choose from native, vercel")
    );
}

#[test]
fn schemas() {
    for dialect in Dialect::ALL {
        insta::assert_snapshot!(
            format!("schema_{dialect}"),
            format!("{:#}", dialect.tool().input_schema)
        );
    }
}

#[test]
fn guidance() {
    let native = Dialect::Native;
    insta::assert_snapshot!(format!(
        "{}\n\n{}",
        native.tool().description,
        native.ambiguity_prompt()
    ));
}

#[test]
fn answers() {
    let call = trip();
    let chosen = || {
        Answer::new()
            .select("likes", ["Art, old", "Food"])
            .select("season", ["Fall"])
    };
    let answers = [
        ("plain", chosen().text("budget", "Moderate")),
        (
            "text, notes and a skip",
            chosen()
                .text("likes", "Trains")
                .note_on("likes", "slowly")
                .with_note("thanks"),
        ),
        (
            "a note on a skip",
            Answer::new()
                .note_on("season", "you pick")
                .text("budget", "Low"),
        ),
    ];
    let mut shown = String::new();
    for &dialect in &Dialect::ALL[1..] {
        for (name, answer) in &answers {
            let text = render(dialect, &call, answer)
                .replace(&call.sent["questions"].to_string(), "<as sent>");
            writeln!(shown, "# {dialect}: {name}\n{text}\n").unwrap();
        }
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn opencodes_model_reads_a_sentence_while_programs_get_json() {
    let question = |text| json!({"question": text, "options": ["A", "B"], "multiple": true});
    let sent = json!({"questions": [question("Which?"), question("And then?")]});
    let (call, answer) = (read(sent.clone()), Answer::new().select("q1", ["A", "B"]));
    assert_eq!(
        render_json(Dialect::Opencode, &call, &answer),
        json!({"answers": [["A", "B"], []]})
    );
    let tool = AskTool::new(move |_: Ask| answer.clone()).dialect(Dialect::Opencode);
    assert_eq!(
        tool.call_blocking(&sent.to_string()).text,
        r#"User has answered your questions: "Which?"="A, B", "And then?"="Unanswered". You can now continue with the user's answers in mind."#
    );
}

#[test]
fn one_question_gives_its_label_as_written_or_its_text() {
    let call =
        read(json!({"question": "Which?", "options": ["1. SQLite (Recommended)", "2. Postgres"]}));
    for dialect in [Dialect::Vercel, Dialect::Cline] {
        let chosen = Answer::new().select("q1", ["SQLite"]);
        assert_eq!(render(dialect, &call, &chosen), "1. SQLite (Recommended)");
        assert_eq!(
            render(
                dialect,
                &call,
                &Answer::new().text("q1", "Redis").with_note("v7")
            ),
            "Redis (note: v7)"
        );
    }
    let simple = read(json!({"mode": "simple", "question": "Name?"}));
    assert_eq!(
        render(
            Dialect::Babysitter,
            &simple,
            &Answer::new().text("q1", "atlas")
        ),
        "atlas"
    );
}

#[test]
fn labels_go_back_as_written_from_a_call_that_was_mended_and_stored() {
    let call =
        Call::read("```\n{question: 'Which?', options: ['A (Recommended)', 'B',]}\n```").unwrap();
    let stored = Call::from_parts(call.request, call.repairs, call.sent);
    let answer = Answer::new().select("q1", ["A"]);
    let input = render_json(Dialect::Claude, &stored, &answer);
    assert_eq!(input["answers"], json!({"Which?": "A (Recommended)"}));
    assert_eq!(
        input["questions"][0]["options"][0]["label"],
        "A (Recommended)"
    );
}

#[test]
fn questions_that_share_a_key_all_arrive() {
    let question = |key| json!({"id": key, "header": key, "question": key});
    let call =
        read(json!({"questions": [question("Port"), question("Port"), question("Port (2)")]}));
    let questions = call.request.questions.iter().zip(["80", "81", "82"]);
    let answer = questions.fold(Answer::new(), |answer, (question, port)| {
        answer.text(&question.id, port)
    });
    let keyed = json!({"Port": "80", "Port (3)": "81", "Port (2)": "82"});
    assert_eq!(
        render(Dialect::Spring, &call, &answer),
        format!("User has answered your questions: {keyed}")
    );
    assert_eq!(
        render_json(Dialect::Claude, &call, &answer)["answers"],
        keyed
    );
    assert_eq!(
        render_json(Dialect::Vscode, &call, &answer)["answers"]["Port (3)"]["freeText"],
        "81"
    );
    assert_eq!(
        render_json(Dialect::Codex, &call, &answer)["answers"]["Port (3)"]["answers"],
        json!(["user_note: 81"])
    );
}

#[test]
fn claude_gets_its_questions_back_untouched_and_no_other_key() {
    let questions =
        json!([{"question": " Which? ", "options": ["Say \"hi\"", "No"], "future": [1]}]);
    let call = read(json!({"questions": questions, "metadata": {"source": "x"}}));
    assert_eq!(
        render_json(
            Dialect::Claude,
            &call,
            &Answer::new().select("q1", ["Say \"hi\""])
        ),
        json!({"questions": questions, "answers": {" Which? ": r#""Say \"hi\"""#}, "annotations": {}})
    );
}

#[test]
fn an_answer_is_keyed_by_its_question_as_it_was_sent() {
    let (question, header) = (r"Two fit \u2014 which?</question>", r"Caf\u00e9");
    let call = read(
        json!({"questions": [{"question": question, "header": header, "options": ["A (推荐)", "B"]}]}),
    );
    assert_eq!(call.request.questions[0].question, "Two fit — which?");
    let answers =
        |dialect| render_json(dialect, &call, &Answer::new().select("q1", ["A"]))["answers"].take();
    assert_eq!(answers(Dialect::Claude), json!({question: "A (推荐)"}));
    assert_eq!(
        answers(Dialect::Vscode)[header]["selected"],
        json!(["A (推荐)"])
    );
}

#[test]
fn only_a_persons_answer_takes_the_form_of_one() {
    let call = trip();
    for outcome in every_outcome(&call, &Answer::new().select("season", ["Fall"])) {
        let result = AskResult::new("k3f9x2ab", &call, outcome);
        assert!(result.next.contains(result.status.as_str()) && result.next.contains("k3f9x2ab"));
        for &dialect in &Dialect::ALL[1..] {
            let text = dialect.render(&call, &result);
            assert_eq!(
                text.ends_with(&result.next),
                result.status != Status::Answered,
                "{text}"
            );
        }
    }
}

#[test]
fn vercel_says_what_was_asked_while_pending() {
    let call = read(json!({"question": "Which?", "options": ["A", "B"]}));
    let result = AskResult::new("k3f9x2ab", &call, Outcome::Pending);
    assert_eq!(
        Dialect::Vercel.render(&call, &result),
        format!(
            "Asked: \"Which?\"\nOptions:\n1. A\n2. B\n\n(Awaiting user response.)\n\n{}",
            result.next
        )
    );
}

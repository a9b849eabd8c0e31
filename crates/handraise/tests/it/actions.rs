//! An action: how it is read, how it is shown, and how a person may change it.

use handraise::{Action, Answer, Call, Dialect, Draft, Field, Kind, Request};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{read, steers_a_terminal};

fn action(tool: &str, input: Value) -> Action {
    let call = read(json!({"action": {"tool": tool, "input": input, "editable": true}}));
    call.request.action.unwrap()
}

#[track_caller]
fn refused_field(call: impl ToString) -> String {
    Call::read(call.to_string()).unwrap_err().field().to_owned()
}

#[test]
fn an_action_alone_is_an_approval_and_needs_no_repair() {
    let call = read(json!({"action": {"tool": "refund", "input": {"cents": 5}}}));
    assert_eq!(
        (call.request.kind, &call.repairs[..]),
        (Kind::Approval, &[][..])
    );
    assert_eq!(
        call.request,
        Request::approval(Action::new("refund").with("cents", 5))
    );
    assert_eq!(
        json!(call.request.questions[0].options),
        json!([{"label": "Allow", "grants": true}, {"label": "Deny"}])
    );
    let again = Call::read_strict(json!(call.request).to_string().as_bytes(), Dialect::Native);
    assert_eq!(again.unwrap().request, call.request);
}

#[test]
fn an_action_is_found_wherever_a_model_puts_it() {
    let action = json!({"tool": "mail", "input": {"question": "Lunch?", "text": "Hi"}});
    let in_a_string = json!({"name": "mail", "arguments": action["input"].to_string()});
    for call in [
        json!({"action": action.to_string()}),
        json!({"action": in_a_string}),
        json!({"arguments": {"action": action}}),
        json!({"ask": {"action": action}}),
        json!([{"action": action}]),
        json!({"questions": [{"question": "Send it?", "action": action}]}),
        json!({"action": action, "input": {"question": "Send it?"}}),
    ] {
        let read = read(call.clone());
        assert_eq!(
            json!(read.request.action.unwrap().input),
            action["input"],
            "{call}"
        );
        assert!(
            read.request.kind == Kind::Approval && !read.repairs.is_empty(),
            "{call}"
        );
    }
}

#[test]
fn a_word_under_action_is_ignored_on_a_question_and_shown_on_an_approval() {
    for word in [json!("ask_user"), json!({"type": "ask"}), json!(1)] {
        let question = read(json!({"question": "Which?", "action": word})).request;
        assert_eq!((question.kind, question.context), (Kind::Question, None));
    }
    let approval = read(json!({"kind": "approval", "question": "Go?", "action": "rm *.tmp *.log"}));
    assert_eq!(
        approval.request.context.unwrap(),
        "```\nrm *.tmp *.log\n```"
    );
}

#[test]
fn numbers_stay_numbers_and_keep_their_value() {
    let call = r#"{"action": {"tool": "pay", "input": {"a": 19.90, "b": 1e3, "c": 18446744073709551615, "d": 0.30000000000000004}}, "options": [3.10]}"#;
    let request = Call::read(call).unwrap().request;
    assert_eq!(
        json!(request.action.unwrap().input).to_string(),
        r#"{"a":19.9,"b":1000.0,"c":18446744073709551615,"d":0.30000000000000004}"#
    );
    assert_eq!(request.questions[0].options[0].label, "3.10");
}

#[test]
fn a_bad_action_is_refused_by_its_field() {
    for input in [
        json!("ls"),
        json!(""),
        json!([]),
        json!([1]),
        json!(5),
        json!(null),
        json!("[1]"),
    ] {
        assert_eq!(
            refused_field(json!({"action": {"tool": "t", "input": input}})),
            "action.input"
        );
    }
    for (call, field) in [
        (json!({"action": "deploy"}), "action"),
        (
            json!({"kind": "approval", "question": "Go?", "action": [1]}),
            "action",
        ),
        (json!({"action": {"input": {"a": 1}}}), "action.tool"),
        (json!({"action": {"tool": 5}}), "action.tool"),
        (
            json!({"action": {"tool": "sh", "command": "ls"}}),
            "action.command",
        ),
        (
            json!({"action": {"tool": "t", "editable": "maybe"}}),
            "action.editable",
        ),
        (
            json!({"action": {"tool": "t", "editable": true}, "options": ["Yes", "No"]}),
            "action.editable",
        ),
        (
            json!({"action": {"tool": "t"}, "options": [{"label": "Deny", "grants": true}]}),
            "options[0].grants",
        ),
        (
            json!({"action": {"tool": "t"}, "options": [{"label": "Go", "grants": ["all"]}]}),
            "options[0].grants",
        ),
        (
            json!({"action": {"tool": "t"}, "questions": [{"action": {"tool": "u"}}]}),
            "questions[0].action",
        ),
    ] {
        assert_eq!(refused_field(&call), field, "{call}");
    }
    for input in [
        r#"{"wei": 1000000000000000000001}"#,
        r#"{"a": 1.000000000000000001}"#,
        r#"{"a": 1, "a": 2}"#,
    ] {
        assert_eq!(
            refused_field(format!(
                r#"{{"action": {{"tool": "t", "input": {input}}}}}"#
            )),
            "action"
        );
    }
}

#[test]
fn an_action_past_the_limits_is_refused_by_its_field() {
    let deep = (0..40).fold(json!(1), |inner, _| json!([inner]));
    for value in [deep, "x".repeat(1 << 20).into(), "x".repeat(3 << 20).into()] {
        let call = json!({"question": "Go?", "action": {"tool": "t", "input": {"a": value}}});
        assert_eq!(refused_field(&call), "action");
        assert_eq!(Call::from_value(call).unwrap_err().field(), "action");
    }
}

#[test]
fn a_restriction_is_refused_on_an_approval_wherever_it_stands() {
    let approval = json!({"kind": "approval", "question": "Go?"});
    for key in [
        "approvers",
        "quorum",
        "min_approvals",
        "requiredReviewers",
        "allowedUsers",
        "requestedBy",
        "rule",
    ] {
        for (call, field) in [
            (
                json!({"kind": "approval", "question": "Go?", key: 2}),
                key.to_owned(),
            ),
            (
                json!({"action": {"tool": "t"}, "questions": ["Go?"], key: ["ada"]}),
                key.to_owned(),
            ),
            (
                json!({"action": {"tool": "t", key: 2}}),
                format!("action.{key}"),
            ),
            (
                json!({"questions": [{"question": "Go?", key: 2, "kind": "approval"}]}),
                format!("questions[0].{key}"),
            ),
            (
                json!({"action": {"tool": "t"}, "options": [{"label": "Allow", key: 2}]}),
                format!("options[0].{key}"),
            ),
            (json!({"arguments": approval, key: 2}), key.to_owned()),
        ] {
            assert_eq!(refused_field(&call), field, "{call}");
        }
        assert_eq!(read(json!({"question": "Why?", key: 2})).repairs.len(), 1);
    }
    assert_eq!(
        read(json!({"kind": "approval", "question": "Go?", "priority": 1}))
            .repairs
            .len(),
        1
    );
}

#[test]
fn a_blank_rule_or_requester_is_refused_on_an_approval() {
    for key in ["rule", "requestedBy", "requested_by"] {
        let approval = |value: Value| json!({"action": {"tool": "t"}, key: value});
        assert_eq!(refused_field(approval(json!(" "))), key);
        assert!(read(approval(Value::Null)).repairs.is_empty());
        assert_eq!(
            read(json!({"question": "Why?", key: ""})).request.rule,
            None
        );
    }
}

#[test]
fn each_shape_is_shown_in_its_own_way_and_whole() {
    for (tool, input, gist, shown) in [
        (
            "Bash",
            json!({"command": "ls  *.tmp\nrm -rf _x_", "timeout": 5}),
            "Bash: ls *.tmp ↵ rm -rf _x_",
            "Bash\n$ ls  *.tmp\n> rm -rf _x_\n{\n  \"timeout\": 5\n}",
        ),
        (
            "exec",
            json!({"command": ["sh", "-c", "a b"]}),
            "exec: sh -c 'a b'",
            "exec\n$ sh -c 'a b'",
        ),
        (
            "Edit",
            json!({"file_path": "a.rs", "old_string": "one\ntwo\n", "new_string": "one\n2\n", "replace_all": true}),
            "Edit: a.rs",
            "Edit a.rs\n one\n-two\n+2\n{\n  \"replace_all\": true\n}",
        ),
        (
            "edit",
            json!({"path": "a", "old": "x", "new": "x\n"}),
            "edit: a",
            "edit a\n x\n+",
        ),
        (
            "MultiEdit",
            json!({"file_path": "a", "edits": [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": ""}]}),
            "MultiEdit: a",
            "MultiEdit a\n-a\n+b\n@@\n-c",
        ),
        (
            "Write",
            json!({"path": "a", "content": "-x\n"}),
            "Write: a",
            "Write a\n+-x",
        ),
        (
            "apply_patch",
            json!({"command": "*** Begin Patch\n*** Add File: b\n+x\n"}),
            "apply_patch: b",
            "apply_patch\n*** Begin Patch\n*** Add File: b\n+x",
        ),
        (
            "rm",
            json!({"path": "a", "force": true}),
            "rm: path=\"a\", force=true",
            "rm\n{\n  \"path\": \"a\",\n  \"force\": true\n}",
        ),
        ("restart", json!({}), "restart", "restart"),
    ] {
        let action = action(tool, input);
        assert_eq!((&*action.gist(), &*action.to_plain_text()), (gist, shown));
    }
}

#[test]
fn neither_padding_nor_a_long_value_pushes_what_matters_out_of_the_gist() {
    let padded = action(
        "sh",
        json!({"command": format!("ls{}; rm x", " ".repeat(900))}),
    );
    assert_eq!(padded.gist(), "sh: ls ; rm x");
    let wordy = action(
        "refund",
        json!({"why": "so ".repeat(900), "cents": 990_000}),
    );
    assert!(wordy.gist().ends_with("cents=990000"), "{}", wordy.gist());
}

#[test]
fn hidden_characters_show() {
    for hidden in [
        '\r',
        '\u{1b}',
        '\u{a0}',
        '\u{ad}',
        '\u{200b}',
        '\u{202e}',
        '\u{3164}',
        '\u{fe0f}',
        '\u{e0041}',
    ] {
        let text = format!("a{hidden}\nb");
        for input in [
            json!({"command": text}),
            json!({"path": text, "content": text}),
            json!({&text: [text]}),
        ] {
            let action = action("tool", input);
            let (shown, editable) = (action.to_plain_text(), &action.editable_values()[0]);
            assert!(
                shown.contains("hidden characters") && shown.contains("a\\"),
                "{shown}"
            );
            assert!(
                !format!("{shown}{}{}", action.gist(), editable.text).contains(hidden),
                "{shown}"
            );
        }
    }
    let plain = action("sh", json!({"command": "echo 'नमस्ते\t日本 é'"})).to_plain_text();
    assert_eq!(plain, "sh\n$ echo 'नमस्ते\t日本 é'");
}

#[test]
fn an_edit_keeps_the_keys_and_the_types() {
    let proposed = json!({"to": ["a"], "n": 1, "card": {"id": "c"}, "none": null, "tags": []});
    let request = Request::approval(action("pay", proposed.clone()));
    let check = |key: &str, value: Value| {
        let mut input = proposed.clone();
        input[key] = value;
        let answer = Answer::new().select("q1", ["Allow"]).with_input(input);
        request
            .check(&answer)
            .map(drop)
            .map_err(|error| error.to_string())
    };
    for (key, value) in [
        ("to", json!([])),
        ("to", json!(["b", "c"])),
        ("n", json!(0.5)),
        ("tags", json!([1])),
    ] {
        assert_eq!(check(key, value), Ok(()));
    }
    let deep = (0..40).fold(json!(1), |inner, _| json!([inner]));
    for (key, value, problem) in [
        ("n", json!("1"), "`input.n` is text, but must be a number"),
        ("n", json!(1e30), "`input.n` has too many digits"),
        (
            "to",
            json!(["a", 2]),
            "`input.to[1]` is a number, but must be text",
        ),
        ("card", json!({}), "`input.card.id` is missing"),
        (
            "card",
            json!({"id": "c", "cvc": 1}),
            "`input.card.cvc` is not in the action",
        ),
        (
            "none",
            json!(1),
            "`input.none` is a number, but must be null",
        ),
        ("more", json!(1), "`input.more` is not in the action"),
        ("tags", deep, "nested deeper"),
    ] {
        let error = check(key, value).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn only_an_editable_action_takes_an_edit() {
    let answer = Answer::new()
        .select("q1", ["Allow"])
        .with_input(json!({"n": 2}));
    for call in [
        json!({"action": {"tool": "t", "input": {"n": 1}}}),
        json!({"kind": "approval", "question": "Go?"}),
        json!({"question": "Go?", "options": ["Allow"]}),
    ] {
        let error = read(call).request.check(&answer).unwrap_err();
        assert!(error.to_string().contains("no action that can be edited"));
    }
}

#[test]
fn a_draft_starts_from_the_proposed_values_and_keeps_half_an_edit() {
    let request = Request::approval(action("pay", json!({"to": "Bo", "sums": [1]})));
    let mut draft = Draft::new(request.clone());
    assert_eq!(
        [0, 1].map(|at| draft.text(Field::Input(at))),
        ["Bo", "[\n  1\n]"]
    );
    draft.write(Field::Input(1), "[1, ");
    draft.choose(0, 0);
    assert!(
        draft
            .finish()
            .unwrap_err()
            .to_string()
            .contains("`input.sums` is not valid JSON")
    );
    let mut draft = Draft::resume(request, &draft.to_stored());
    assert_eq!(draft.text(Field::Input(1)), "[1, ");
    draft.write(Field::Input(1), "[\n  1\n]");
    assert!(!draft.is_edited() && draft.finish().is_ok());
}

proptest! {
    #[test]
    fn no_value_of_an_input_is_left_out_or_acts_on_a_terminal(
        keys in prop::sample::subsequence(
            &["command", "cmd", "path", "file_path", "old", "new", "old_string", "new_string", "content", "diff", "edits", "x"][..],
            0..12,
        ),
        noise in "[\\x00-\\x20\u{9b}\u{202e}a]{0,4}",
    ) {
        let action = keys.iter().fold(Action::new(format!("t{noise}")), |action, key| action.with(*key, format!("<{key}>{noise}")));
        let shown = action.to_plain_text();
        prop_assert!(keys.iter().all(|key| shown.contains(&format!("<{key}>"))), "{}", shown);
        prop_assert!(!steers_a_terminal(&shown) && !steers_a_terminal(&action.gist()));
        prop_assert!(!action.gist().contains('\n'));
    }
}

#[test]
fn a_copy_of_the_action_in_the_context_is_shown_only_by_those_who_know_no_actions() {
    let request = Request::approval(Action::new("sh").with("command", "echo ```"));
    let bare = request.clone().with_action_in_context();
    assert_eq!(bare.context.as_deref(), Some("````\nsh\n$ echo ```\n````"));
    assert_eq!(bare.context_beside_action(), None);
    let explained = request.with_context("Why").with_action_in_context();
    assert_eq!(explained.context_beside_action(), Some("Why"));
}

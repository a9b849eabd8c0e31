//! Every screen at three sizes, with wide characters and long text.

use std::time::Duration;

use handraise::{Answer, Outcome, Via};
use handraise_inbox::{Presence, Record};
use serde_json::{Value, json};

use super::stage::{Stage, answered, database, now, pending, release, settled};
use crate::view::View;

pub(super) fn layout() -> Value {
    json!({
        "context": "## Checkout\nThe old page loses the cart when a payment fails, and support hears of it daily. 決済に失敗するとカートが空になります。\n\n| Plan | Days |\n|---|---|\n| One page | 3 |\n| 三段階 | 8 |",
        "questions": [{"header": "Layout", "recommended": 0,
            "question": "Which layout should the new checkout have, given that most orders now come from phones? 🛒",
            "options": [
                {"label": "One page", "description": "Address, payment and summary together, which is quickest to build and to fill in",
                 "preview": "```\n┌──────────────┐\n│ 住所 Address │\n│ Payment      │\n│ [ Order ]    │\n└──────────────┘\n```"},
                {"label": "三段階のウィザード", "description": "住所、支払い、確認の三つの画面に分けて、一つずつ入力してもらいます", "preview": "1. Address\n2. Payment\n3. Summary"}]}]
    })
}

pub(super) fn requests() -> Vec<Record> {
    let approval = json!({"kind": "approval", "context": "```sh\ngit push --force-with-lease origin checkout-rewrite:main\n```",
        "question": "May I run this command?", "options": ["Allow once", "Deny"], "allowText": false});
    let ahead = json!({"wait": false, "questions": [{"question": "テストは tabs か spaces か?", "options": ["Tabs", "Spaces"], "assume": "Spaces"}]});
    let calls = [
        ("claude-code", layout()),
        ("codex", release()),
        ("opencode", approval),
        ("gemini", ahead),
        ("nightly-dependency-updater", database()),
    ];
    let mut records: Vec<_> = ('a'..)
        .zip(calls)
        .map(|(id, (agent, call))| pending(&id.to_string(), agent, call))
        .collect();
    records[1].expires_at = Some(now() + Duration::from_secs(540));
    records[4].presence = Presence::Gone;
    records
}

#[track_caller]
pub(super) fn check(name: &str, stage: &mut Stage<impl View>) {
    let mut screens = String::new();
    for (width, height) in [(40, 12), (80, 24), (160, 50)] {
        stage.size = (width, height);
        screens += &format!("=== {width}x{height}\n{}", stage.screen());
    }
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, screens);
    });
}

#[test]
fn forms() {
    check("choice", &mut Stage::form(layout()));
    check(
        "own_words",
        Stage::form(layout())
            .keys("e一つのページで, but keep the summary in view while the address is typed"),
    );
    check("whole_request", Stage::form(layout()).keys("v"));
    check("multiple_choice", Stage::form(release()).keys("213"));
    check(
        "review",
        Stage::form(release()).keys("nafter the 休暇\r2s\rR"),
    );
    check(
        "declining",
        Stage::form(layout()).keys("dAsk the デザイン team\r"),
    );
    check("approval", Stage::form_of(requests().remove(2)).keys("2"));
    let edit = json!({"context": "The limit is too low for **checkout**.", "action": {"tool": "Edit", "editable": true, "input": {
        "file_path": "src/limits.rs", "old_string": "fn limit() {\n\t10\n}\n", "new_string": "fn limit() {\n\t1\u{200b}000\n}\n"}}});
    check("action", &mut Stage::form(edit));
    check(
        "editing",
        Stage::form(super::approving::refund()).keys("i\t0"),
    );
    check("help", Stage::form(database()).keys("?"));
}

#[test]
fn inboxes() {
    let records = requests();
    check("empty", &mut Stage::board(&[]));
    check("inbox", &mut Stage::board(&records));
    check("inbox_form", Stage::board(&records).keys("jjj\r"));
    check("decline_the_gone", Stage::board(&records).keys("X"));
    let winner = answered(
        &records[0],
        &Answer::new().select("q1", ["三段階のウィザード"]),
        "ada",
        Via::Web,
    );
    check(
        "settled_elsewhere",
        Stage::board(&records)
            .keys("\reNeither")
            .change(&winner)
            .keys("\x1b"),
    );
    let mut overturned = answered(
        &records[3],
        &Answer::new().select("q1", ["Tabs"]),
        "owner",
        Via::Terminal,
    );
    overturned.collected = true;
    let history = [overturned, winner, settled(&records[2], Outcome::Expired)];
    check("history", Stage::board(&[]).keys("\t").find(&history, None));
}

use std::time::{Duration, Instant};

use handraise::{Answer, Via};
use serde_json::json;

use super::stage::{Stage, answered, database, now, pending, release};
use crate::Ending;
use crate::form::Solo;
use crate::ui::input::{Input, Key};
use crate::view::{Update, Verdict, View};

fn chose(label: &str) -> Answer {
    Answer::new().select("q1", [label])
}

fn wrote(text: &str) -> Answer {
    Answer::new().text("q1", text)
}

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (1..=count)
        .map(|number| format!("{prefix} {number}."))
        .collect()
}

#[test]
fn a_choice_takes_two_keys() {
    Stage::form(database())
        .keys("2")
        .has_sent_nothing()
        .keys("\r")
        .has_sent(chose("SQLite"));
}

#[test]
fn highlighting_is_not_choosing() {
    let mut stage = Stage::form(database());
    stage
        .keys("j")
        .wait(Duration::from_secs(86_400))
        .has_sent_nothing();
    assert_eq!(stage.stored_draft(), None);
    stage.keys("\r").has_sent_nothing().shows("(•) SQLite");
    stage
        .keys("k\r")
        .has_sent_nothing()
        .keys("\r")
        .has_sent(chose("Postgres"));
}

#[test]
fn a_double_click_on_a_hint_counts_once() {
    Stage::form(database())
        .click("Enter choose")
        .click("Enter send")
        .has_sent_nothing();
}

#[test]
fn two_shell_commands_decline_nothing() {
    let mut stage = Stage::form(database());
    stage
        .keys("docker ps\rls\r")
        .has_sent_nothing()
        .shows("looked like typing");
    assert!(matches!(
        stage.keys("\r").sent()[..],
        [(_, Verdict::Decline(_))]
    ));
}

#[test]
fn a_q_inside_a_word_does_not_hand_the_rest_to_the_shell() {
    for word in ["sqlite", "mysql", "1faq\r"] {
        let mut stage = Stage::form(database());
        stage.keys(word).has_sent_nothing();
        assert_eq!(stage.view.ending(stage.at), None, "{word}");
    }
    let mut stage = Stage::form(database());
    stage.keys("xq").shows("q again closes").keys("q");
    assert_eq!(stage.view.ending(stage.at), Some(Ending::Left));
}

#[test]
fn a_number_of_several_digits_is_one_choice() {
    let long = json!({"question": "Which?", "options": numbered("Region", 120)});
    for number in [1, 9, 10, 12, 13, 105, 120] {
        Stage::form(long.clone())
            .keys(&number.to_string())
            .shows(&format!(" {number} (•) Region {number}."))
            .keys("\r")
            .has_sent(chose(&format!("Region {number}.")));
    }
    let mut stage = Stage::form(long.clone());
    stage
        .keys("121")
        .shows("Option 121 does not exist")
        .hides("(•)");
    stage
        .keys("1")
        .rest()
        .keys("2\r")
        .has_sent(chose("Region 2."));

    let mut several = long.clone();
    several["multiSelect"] = true.into();
    Stage::form(several)
        .keys("1")
        .rest()
        .keys("1314\r")
        .has_sent(Answer::new().select("q1", ["Region 1.", "Region 13.", "Region 14."]));

    let next = json!({"question": "Go?", "options": ["Yes", "No"]});
    Stage::form(json!({"questions": [long, next]}))
        .keys("42s\r")
        .has_sent(chose("Region 42."));
}

#[test]
fn a_filter_that_names_an_option_in_full_highlights_that_one() {
    for (labels, keys, meant) in [
        (["10", "1"], "1", "1"),
        (["16 GB", "1 GB"], "1", "1 GB"),
        (["main-old", "Main"], "/main", "Main"),
    ] {
        Stage::form(json!({"question": "Which?", "options": labels}))
            .keys(keys)
            .keys("\r\r")
            .has_sent(chose(meant));
    }
}

#[test]
fn an_option_that_is_filtered_out_shows_no_preview() {
    let options = json!([{"label": "A", "preview": "the plan"}, {"label": "B"}]);
    Stage::form(json!({"question": "Which?", "options": options}))
        .shows("the plan")
        .keys("/z")
        .hides("the plan");
}

#[test]
fn keys_that_land_as_the_form_appears_are_ignored() {
    let at = Instant::now();
    let mut stage = Stage::new(
        Solo::new(
            pending("a", "codex", database()),
            super::stage::viewer(None),
            at,
        ),
        at,
    );
    stage
        .wait(Duration::from_millis(150))
        .keys("1\rand on it goes\r\r")
        .has_sent_nothing();
    assert_eq!(stage.stored_draft(), None);
    stage
        .shows("keys count after a pause")
        .rest()
        .keys("2\r")
        .has_sent(chose("SQLite"));
}

#[test]
fn own_words_that_start_with_a_digit_choose_nothing() {
    type Way = fn(&mut Stage<Solo>) -> &mut Stage<Solo>;
    let ways: [Way; 4] = [
        |stage| stage.keys("e"),
        |stage| stage.keys("jj"),
        |stage| stage.key(Key::Down).key(Key::Down),
        |stage| stage.click("Your own words"),
    ];
    for to_own_words in ways {
        let mut stage = Stage::form(database());
        to_own_words(&mut stage)
            .keys("2 replicas\r")
            .has_sent_nothing();
        stage.keys("\r").has_sent(wrote("2 replicas"));
    }
}

#[test]
fn a_sentence_typed_at_the_options_sends_nothing() {
    for sentence in ["2 replicas", "1 was ok", "bar", "do it", "yes", "no", "1x"] {
        Stage::form(database())
            .keys(sentence)
            .keys("\r")
            .has_sent_nothing();
    }
}

#[test]
fn own_words_replace_a_single_choice_but_a_choice_keeps_them() {
    Stage::form(database())
        .keys("1eno, wait\r\r")
        .has_sent(wrote("no, wait"));
    let both = chose("Postgres").text("q1", "v18");
    Stage::form(database())
        .keys("ev18\r1")
        .shows("Postgres + your words")
        .keys("\r")
        .has_sent(both);
}

#[test]
fn a_digit_means_the_label_where_labels_are_numbers() {
    let call = json!({"question": "Replicas?", "options": ["2", "4", "10", "16"]});
    Stage::form(call.clone()).keys("2\r").has_sent(chose("2"));
    Stage::form(call.clone())
        .keys("16\r")
        .has_sent_nothing()
        .keys("\r")
        .has_sent(chose("16"));
    Stage::form(call).keys("3\r\r").has_sent_nothing();
}

#[test]
fn a_click_selects_at_most() {
    let mut stage = Stage::form(database());
    stage
        .input(Input::Focus)
        .click("One file")
        .has_sent_nothing()
        .shows("(•) SQLite");
    stage
        .input(Input::Focus)
        .click("Enter send")
        .has_sent_nothing();
    stage.rest().click("Enter send").has_sent(chose("SQLite"));
}

#[test]
fn a_choice_and_both_notes_are_three_fields() {
    let answer = chose("SQLite")
        .note_on("q1", "for now")
        .with_note("ask me again");
    Stage::form(database())
        .keys("2nfor now\rNask me again\r\r")
        .has_sent(answer);
}

#[test]
fn the_review_shows_what_was_skipped() {
    let mut stage = Stage::form(release());
    stage
        .keys("1s\r")
        .has_sent_nothing()
        .shows("Which targets?\n  – skipped")
        .shows("with 2 skipped");
    stage
        .keys("\r")
        .has_sent(Answer::new().select("bump", ["Patch"]));
}

#[test]
fn a_skip_keeps_its_words_in_the_draft_alone() {
    let mut stage = Stage::form(release());
    stage
        .keys("1eBSD\x1bs\r\r")
        .has_sent(Answer::new().select("bump", ["Patch"]));
    let draft = stage.stored_draft().unwrap();
    let entry = draft.get("os").unwrap();
    assert!(entry.is_skipped());
    assert_eq!(entry.skipped_text.as_deref(), Some("BSD"));
}

#[test]
fn a_skip_comes_back_as_a_skip() {
    let draft = Stage::form(release()).keys("seBSD\x1bs").stored_draft();
    let resumed = || {
        let (mut stage, id) = (Stage::form(release()), "a".to_owned());
        let draft = draft.clone();
        stage.update(Update::Draft { id, draft });
        stage
    };
    resumed()
        .keys("r")
        .shows("No open question has a recommendation")
        .keys("\t")
        .shows("these words are not sent")
        .keys("\tfine\r\r")
        .has_sent(Answer::new().text("notes", "fine"));
    resumed()
        .rest()
        .keys("\te 14\r\r\r")
        .has_sent(Answer::new().text("os", "BSD 14"));
}

#[test]
fn a_skip_sets_aside_what_a_late_draft_holds() {
    let mut stage = Stage::form(release());
    stage.keys("s1").update(Update::Draft {
        id: "a".to_owned(),
        draft: Some(Answer::new().select("bump", ["Minor"]).text("bump", "old")),
    });
    let draft = stage.stored_draft().unwrap();
    let entry = draft.get("bump").unwrap();
    assert!(entry.is_skipped());
    assert_eq!(entry.skipped_text.as_deref(), Some("old"));
}

#[test]
fn several_options_are_ticked_with_any_key() {
    let call = json!({"question": "Which?", "multiSelect": true, "options": ["a, b", "c", "d"]});
    let both = Answer::new().select("q1", ["a, b", "d"]);
    for keys in ["31\r", " jj \r", "\rjj\r\r", "1232\r"] {
        Stage::form(call.clone()).keys(keys).has_sent(both.clone());
    }
}

#[test]
fn one_key_fills_in_the_recommendations_and_overrules_nothing() {
    let mut stage = Stage::form(release());
    stage.keys("1r").has_sent_nothing().shows("[Review]");
    stage.keys("\r").has_sent(
        Answer::new()
            .select("bump", ["Patch"])
            .select("os", ["Linux"]),
    );
}

#[test]
fn an_empty_answer_is_refused() {
    Stage::form(release())
        .keys("nonly a note\rss\r\r")
        .has_sent_nothing()
        .shows("Nothing is answered");
    Stage::form(json!({"question": "Name?"}))
        .keys("  \r\r\r\r")
        .has_sent_nothing();
}

#[test]
fn esc_keeps_the_text_and_never_declines() {
    let mut stage = Stage::form(database());
    stage
        .keys("emine\x1bdbecause\r\x1b\x1b\x1b")
        .has_sent_nothing();
    assert_eq!(stage.view.ending(stage.at), None);
    assert_eq!(
        stage.stored_draft(),
        Some(wrote("mine").with_note("because"))
    );
}

#[test]
fn declining_takes_a_reason_and_a_second_enter() {
    let mut stage = Stage::form(database());
    stage.keys("dnot now\r").has_sent_nothing().keys("\r");
    assert_eq!(
        stage.sent()[0].1,
        Verdict::Decline(Some("not now".to_owned()))
    );
}

#[test]
fn a_paste_arrives_whole_and_sends_nothing() {
    let text = "\tindented\n\n".repeat(150);
    let mut stage = Stage::form(database());
    stage
        .input(Input::Paste(text.replace('\n', "\r")))
        .has_sent_nothing();
    stage.keys("\r\r").has_sent(wrote(&text));
}

#[test]
fn a_paste_past_the_limit_is_refused_and_spoils_nothing() {
    let mut stage = Stage::form(database());
    stage
        .keys("ekept")
        .input(Input::Paste("x".repeat(1 << 20)))
        .shows("at most 1 MiB");
    stage.keys("\r\r").has_sent(wrote("kept"));
}

#[test]
fn a_question_that_takes_no_text_offers_none() {
    let mut stage =
        Stage::form(json!({"question": "Go?", "options": ["Yes", "No"], "allowText": false}));
    stage
        .hides("own words")
        .input(Input::Paste("maybe".to_owned()))
        .shows("takes only its options");
    assert_eq!(stage.stored_draft(), None);
}

#[test]
fn a_long_list_is_filtered() {
    let mut stage = Stage::form(json!({"question": "Which?", "options": numbered("Region", 200)}));
    stage
        .keys("/REG 177")
        .hides("Region 1.")
        .keys("\r")
        .shows("(•) Region 177.");
    stage.keys("\r").has_sent(chose("Region 177."));
}

#[test]
fn every_line_of_long_texts_is_reached_with_one_key() {
    let [context, question, preview] =
        ["context", "question", "preview"].map(|name| numbered(name, 200));
    let call = json!({"context": context.join("\n"), "question": question.join("\n"),
        "options": [{"label": "A", "preview": preview.join("\n")}, {"label": "B"}]});
    for size in [(40, 12), (80, 24), (160, 50)] {
        for (mode, pages) in [("", 620), ("v", 90)] {
            let mut stage = Stage::form(call.clone());
            stage.size = size;
            let mut seen = stage.keys(mode).screen();
            for _ in 0..pages {
                let screen = stage.key(Key::PageDown).screen();
                if seen.ends_with(&screen) {
                    break;
                }
                seen += &screen;
            }
            let missed = context
                .iter()
                .chain(&question)
                .chain(&preview)
                .find(|line| !seen.contains(*line));
            assert_eq!(missed, None, "at {size:?} in mode {mode:?}");
        }
    }
}

#[test]
fn the_context_shows_with_the_question() {
    let mut stage = Stage::form(
        json!({"context": "Plan A: rewrite\nPlan B: patch", "question": "Which plan?", "options": ["A", "B"]}),
    );
    for size in [(40, 12), (160, 50)] {
        stage.size = size;
        stage.shows("Plan B: patch").shows("Which plan?");
    }
}

#[test]
fn a_short_pane_keeps_the_question_and_its_options_in_sight() {
    let mut call = database();
    call["context"] = "- a plan\n".repeat(8).into();
    let mut stage = Stage::form(call);
    stage.size = (90, 10);
    stage
        .shows("Which database?")
        .shows("Your own words")
        .shows("── Context");
    stage.size = (90, 24);
    stage.shows("Your own words").hides("── Context");
}

#[test]
fn wide_text_wraps_at_any_width() {
    let mut stage =
        Stage::form(json!({"question": "漢".repeat(150) + "🙂", "options": ["A", "B"]}));
    for width in [80, 20, 2] {
        stage.size = (width, 400);
        assert_eq!(stage.shows("🙂").screen().matches('漢').count(), 150);
    }
}

#[test]
fn control_codes_are_shown_and_the_label_goes_back_as_it_was() {
    let label = "a\rb\x1b[2Jc\u{202e}d";
    let mut stage = Stage::form(json!({"question": "Which?", "options": [label, "B"]}));
    stage
        .shows(r"a\rb\u{1b}[2Jc\u{202e}d")
        .keys("1\r")
        .has_sent(chose(label));
}

#[test]
fn an_answer_is_remembered_but_an_approval_never() {
    Stage::form(database())
        .keys("2R")
        .shows("Remember for this project")
        .keys("\r")
        .has_sent(chose("SQLite").remembered());
    let mut stage =
        Stage::form(json!({"kind": "approval", "question": "Run?", "options": ["Allow", "Deny"]}));
    stage
        .keys("1")
        .hides("remember")
        .keys("R")
        .shows("never remembered")
        .keys("1\r")
        .has_sent(chose("Allow"));
}

#[test]
fn it_shows_the_time_left_and_what_the_agent_assumed() {
    let call = json!({"wait": false, "questions": [{"question": "Tabs?", "options": ["Yes", "No"], "assume": "No"}]});
    let mut record = pending("a", "codex", call);
    record.expires_at = Some(now() + Duration::from_secs(45));
    let mut stage = Stage::form_of(record);
    stage
        .shows("45s left")
        .shows("assumes: No")
        .shows("working ahead");
    assert_eq!(
        stage.view.changes_in(now(), stage.at),
        Some(Duration::from_secs(1))
    );
}

#[test]
fn a_draft_that_comes_late_joins_what_was_typed() {
    let mut stage = Stage::form(json!({"question": "Name?"}));
    stage.keys("new").update(Update::Draft {
        id: "a".to_owned(),
        draft: Some(wrote("old")),
    });
    stage.keys("er\r\r").has_sent(wrote("old\nnewer"));
}

#[test]
fn a_failed_send_keeps_the_answer_for_another_try() {
    let mut stage = Stage::form(database());
    stage
        .keys("emine\r\r\r\r")
        .has_sent(wrote("mine"))
        .effects
        .clear();
    stage
        .update(Update::NotSent {
            id: "a".to_owned(),
            why: "no route".to_owned(),
        })
        .shows("Not sent: no route");
    stage.keys("\r").has_sent(wrote("mine"));
}

#[test]
fn the_loser_of_a_race_finishes_the_sentence_and_keeps_it() {
    let record = pending("a", "codex", database());
    let winner = answered(&record, &chose("Postgres"), "ada", Via::Web);
    let mut stage = Stage::form_of(record);
    stage
        .keys("ehalf a")
        .change(&winner)
        .shows("Answered by ada via web")
        .keys(" thought\r\r");
    assert_eq!(
        stage.view.ending(stage.at),
        None,
        "the shell would get the next keys"
    );
    stage.rest().has_sent_nothing();
    assert_eq!(
        stage.view.ending(stage.at),
        Some(Ending::SettledElsewhere(Box::new(winner)))
    );
    assert_eq!(stage.stored_draft(), Some(wrote("half a thought")));
    assert!(
        stage
            .view
            .trace()
            .ends_with("Your draft was not sent:\nhalf a thought\n")
    );
}

#[test]
fn news_of_its_own_answer_is_no_lost_race() {
    let record = pending("a", "codex", database());
    let mut stage = Stage::form_of(record.clone());
    stage
        .keys("2\r")
        .change(&answered(&record, &chose("SQLite"), "owner", Via::Terminal));
    assert_eq!(stage.view.ending(stage.at), None);
    let settled = stage.accept(&record);
    assert_eq!(
        stage.view.ending(stage.at),
        Some(Ending::Sent(Box::new(settled)))
    );
    assert_eq!(stage.stored_draft(), Some(Answer::new()));
}

#[test]
fn a_choice_that_comes_back_is_scrolled_into_sight() {
    let mut stage = Stage::form(json!({"question": "Which?", "options": numbered("Region", 200)}));
    stage.shows("Region 1.").update(Update::Draft {
        id: "a".to_owned(),
        draft: Some(chose("Region 177.")),
    });
    stage.shows("(•) Region 177.");
}

#[test]
fn the_outside_editors_text_is_kept_though_the_request_was_settled_first() {
    let record = pending("a", "codex", database());
    let winner = answered(&record, &chose("Postgres"), "ada", Via::Web);
    let mut stage = Stage::form_of(record);
    stage.key(Key::Ctrl('g')).change(&winner);
    stage.update(Update::Edited("mine".to_owned()));
    assert_eq!(stage.stored_draft(), Some(wrote("mine")));
}

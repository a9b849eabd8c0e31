use std::time::Duration;

use handraise::{Answer, Outcome, Via};
use handraise_inbox::{Presence, Query, Record};
use serde_json::json;

use super::stage::{Stage, answered, database, now, pending, settled};
use crate::board::Board;
use crate::ui::input::Key;
use crate::view::{Effect, Update, View};

fn three() -> [Record; 3] {
    [("a", "claude-code"), ("b", "codex"), ("c", "gemini")].map(|(id, agent)| {
        pending(
            id,
            agent,
            json!({"question": format!("Question of {agent}?"), "options": ["Yes", "No"]}),
        )
    })
}

fn yes() -> Answer {
    Answer::new().select("q1", ["Yes"])
}

impl Stage<Board> {
    fn sent_ids(&self) -> Vec<String> {
        self.sent().into_iter().map(|(id, _)| id).collect()
    }

    fn last_search(&self) -> (u64, Query) {
        let search = self.effects.iter().rev().find_map(|effect| match effect {
            Effect::Search(number, query) => Some((*number, (**query).clone())),
            _ => None,
        });
        search.expect("a search was asked for")
    }

    pub(super) fn find(&mut self, records: &[Record], next_cursor: Option<&str>) -> &mut Self {
        let (search, _) = self.last_search();
        self.update(Update::Found {
            search,
            records: records.to_vec(),
            next_cursor: next_cursor.map(str::to_owned),
        })
    }

    pub(super) fn bells(&self) -> usize {
        self.effects
            .iter()
            .filter(|effect| matches!(effect, Effect::Bell))
            .count()
    }
}

#[test]
fn an_arrival_rings_and_leaves_the_focus_alone() {
    let [a, b, _] = three();
    let mut stage = Stage::board(&[b]);
    assert_eq!(stage.bells(), 0);
    stage
        .keys("\refirst ")
        .change(&a)
        .change(&a)
        .keys("half\r\r");
    stage.has_sent(Answer::new().text("q1", "first half"));
    assert_eq!((stage.sent_ids(), stage.bells()), (vec!["b".to_owned()], 1));
    assert!(
        stage
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Title { text } if text == "(2) handraise"))
    );
}

#[test]
fn keys_just_after_an_arrival_do_not_answer_it() {
    let mut stage = Stage::board(&[]);
    stage
        .change(&three()[0])
        .wait(Duration::from_millis(150))
        .keys("1\r\r")
        .has_sent_nothing();
    stage.rest().keys("1\r").has_sent(yes());
}

#[test]
fn it_goes_on_to_the_next_and_keys_typed_ahead_do_not_answer_that() {
    let records = three();
    let mut stage = Stage::board(&records);
    stage.keys("j1\r1\r").accept(&records[1]);
    stage
        .keys("1\r1\r1\r")
        .shows("Question of gemini?")
        .hides("(•)");
    assert_eq!(stage.sent_ids(), ["b"]);
    stage.rest().keys("1\r").accept(&records[2]);
    stage.shows("Question of claude-code?");
    assert_eq!(stage.sent_ids(), ["b", "c"]);
}

#[test]
fn keys_meant_for_a_request_that_just_left_do_not_answer_its_neighbour() {
    let records = three();
    let mut stage = Stage::board(&records);
    stage
        .change(&answered(&records[0], &yes(), "ada", Via::Web))
        .keys("1\r")
        .has_sent_nothing();
    stage.shows("Answered by ada via web").shows("Pending 2");
}

#[test]
fn a_digit_chooses_nothing_that_is_not_on_the_screen() {
    let mut stage = Stage::board(&three());
    stage.size = (40, 12);
    stage
        .hides("Yes")
        .keys("1\r")
        .has_sent_nothing()
        .hides("(•)");
}

#[test]
fn a_shell_command_typed_into_the_wrong_pane_sends_nothing() {
    for command in [
        "python2", "cd 1", "fg 1", "ls 1", "ls -1", "clear", "make -j2",
    ] {
        Stage::board(&three())
            .keys(command)
            .keys("\r")
            .has_sent_nothing();
    }
}

#[test]
fn a_cramped_glance_shows_every_option_and_names_the_key_that_reads_on() {
    let mut records = three();
    records[0] = pending("a", "codex", super::screens::layout());
    Stage::board(&records)
        .shows("Your own words")
        .shows("more · Enter")
        .hides("PgDn");
}

#[test]
fn an_answer_shows_as_saved_and_later_as_collected() {
    let records = three();
    let mut stage = Stage::board(&records);
    let mut settled = stage.keys("1\r").accept(&records[0]);
    stage.shows("saved, not collected yet");
    settled.collected = true;
    stage
        .change(&settled)
        .shows("claude-code in shop (main) · collected");
}

#[test]
fn a_late_read_does_not_bring_back_a_settled_request() {
    let records = three();
    let mut stage = Stage::board(&records);
    stage.keys("1\r").accept(&records[0]);
    stage.change(&records[0]).shows("Pending 2");
    stage
        .update(Update::Pending {
            records: records.to_vec(),
            is_complete: true,
        })
        .shows("Pending 2");
}

#[test]
fn a_request_settled_elsewhere_says_so_and_keeps_the_draft_reachable() {
    let records = three();
    let winner = answered(&records[0], &yes(), "ada", Via::Telegram);
    let mut stage = Stage::board(&records);
    stage.keys("\remy long").change(&winner).keys(" thought\r");
    stage
        .shows("Answered by ada via telegram")
        .shows("not sent")
        .shows("my long thought")
        .keys("c");
    assert!(
        matches!(stage.effects.last(), Some(Effect::Copy { text }) if text == "my long thought")
    );
    stage.keys("\r").shows("Question of codex?").rest();
    stage
        .keys("\x1b\t")
        .find(&[winner], None)
        .shows("my long thought")
        .has_sent_nothing();
}

#[test]
fn a_request_that_was_settled_during_an_outage_is_asked_after() {
    let records = three();
    let mut stage = Stage::board(&records);
    stage
        .keys("\rekept")
        .update(Update::Trouble(Some("no route".to_owned())))
        .shows("no route")
        .keys(" on");
    stage
        .update(Update::Pending {
            records: records[1..].to_vec(),
            is_complete: true,
        })
        .shows("kept on");
    assert!(
        stage
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Fetch(id) if id == "a"))
    );
}

#[test]
fn a_draft_outlives_a_visit_to_another_request_with_no_help_from_the_store() {
    Stage::board(&three())
        .keys("\remine\x1b\x1bj")
        .hides("mine")
        .keys("k\r\r")
        .has_sent(Answer::new().text("q1", "mine"));
}

#[test]
fn a_stopped_agent_gets_a_line_to_paste() {
    let mut records = three();
    records[0].presence = Presence::Stopped;
    let mut stage = Stage::board(&records);
    stage.shows("stopped").keys("1\r").accept(&records[0]);
    stage
        .shows("Call the handraise wait tool with id a")
        .rest()
        .keys("y");
    assert!(matches!(stage.effects.last(), Some(Effect::Copy { text }) if text.contains("id a")));
    stage.keys("\r").shows("Question of codex?");
}

#[test]
fn a_lost_race_is_told_until_it_is_dismissed() {
    let records = three();
    let mut stage = Stage::board(&records);
    let mut mine = stage.keys("1\r").accept(&records[0]);
    let theirs = answered(
        &records[0],
        &Answer::new().select("q1", ["No"]),
        "owner",
        Via::Host,
    );
    mine.superseded_by = Some(theirs.result);
    stage
        .change(&mine)
        .rest()
        .keys("jk\x1b")
        .shows("lost the race. claude-code got \"No\"");
    stage.keys("\x1b").change(&mine).hides("lost the race");
}

#[test]
fn only_askers_that_waited_and_are_gone_are_declined_at_once() {
    let presences = [
        Presence::Waiting,
        Presence::Recent,
        Presence::Stopped,
        Presence::Gone,
        Presence::Ahead,
        Presence::Gone,
    ];
    let mut records: Vec<_> = ('a'..)
        .zip(presences)
        .map(|(id, presence)| {
            let mut record = pending(&id.to_string(), "codex", database());
            record.presence = presence;
            record
        })
        .collect();
    records[5].request.wait = false;
    let mut stage = Stage::board(&records);
    let is_sweep = |effect: &Effect| matches!(effect, Effect::DeclineGone(_));
    assert!(
        !stage
            .keys("X\x1bX")
            .shows("Decline 1 request?")
            .effects
            .iter()
            .any(is_sweep)
    );
    assert!(
        matches!(stage.keys("\r").effects.last(), Some(Effect::DeclineGone(ids)) if *ids == ["d"])
    );
}

#[test]
fn it_narrows_to_an_agent_a_project_a_machine_or_words() {
    let mut records = three();
    records[1].asker.project = "example.com/docs".to_owned();
    records[2].asker.machine = Some("ci".to_owned());
    records[2].request.context = Some("A blue green deploy".to_owned());
    for (keys, count) in [
        ("a", 1),
        ("aa", 3),
        ("p", 2),
        ("m", 2),
        ("pm", 1),
        ("pm\x1b", 3),
        ("/GEM of", 1),
        ("/\"blue green\"", 1),
        ("/nothing", 0),
    ] {
        Stage::board(&records)
            .keys(keys)
            .shows(&format!("Pending {count}"));
    }
    let mut stage = Stage::board(&records);
    let (_, query) = stage.keys("ja\t/redis").last_search();
    assert_eq!(
        (query.agent.as_deref(), query.search.as_deref()),
        (Some("codex"), Some("redis"))
    );
}

#[test]
fn the_history_says_who_decided() {
    let [a, ..] = three();
    let answer = a.request.check(&yes()).unwrap();
    let (name, via) = ("ada".to_owned(), Via::Web);
    for (outcome, said) in [
        (
            Outcome::Declined {
                reason: None,
                name: name.clone(),
                via,
            },
            "Declined by ada via web",
        ),
        (
            Outcome::Withdrawn {
                agent: "codex".to_owned(),
            },
            "Withdrawn by codex",
        ),
        (Outcome::Expired, "Expired at its deadline"),
        (
            Outcome::Defaulted {
                answer: answer.clone(),
            },
            "The deadline took the recommended options",
        ),
        (
            Outcome::Remembered {
                answer,
                name,
                via,
                at: now().to_string(),
            },
            "Reused the remembered answer of ada",
        ),
    ] {
        Stage::board(&[])
            .keys("\t")
            .find(&[settled(&a, outcome)], None)
            .shows(said);
    }
}

#[test]
fn the_history_reads_on_and_drops_pages_of_an_older_search() {
    let done = three().map(|record| answered(&record, &yes(), "ada", Via::Web));
    let mut stage = Stage::board(&[]);
    stage
        .keys("\t")
        .find(&done[..1], Some("page-2"))
        .key(Key::End);
    let (search, query) = stage.last_search();
    assert_eq!(query.cursor.as_deref(), Some("page-2"));
    stage
        .find(&done[1..2], None)
        .shows("of claude-code")
        .shows("of codex")
        .keys("/x");
    stage
        .update(Update::Found {
            search,
            records: done[2..].to_vec(),
            next_cursor: None,
        })
        .hides("of gemini");
}

#[test]
fn an_empty_inbox_says_what_to_do_and_sets_no_timer() {
    let mut stage = Stage::board(&[]);
    stage.shows("handraise setup").shows("handraise demo");
    assert_eq!(stage.view.changes_in(now(), stage.at), None);
}

#[test]
fn a_shell_command_neither_declines_the_gone_nor_quits() {
    let mut gone = pending("a", "codex", database());
    gone.presence = Presence::Gone;
    let sweeps = |effect: &Effect| matches!(effect, Effect::DeclineGone(_));
    for command in ["export X=1\r", "Xorg\r"] {
        let mut stage = Stage::board(std::slice::from_ref(&gone));
        stage.keys(command).shows("Enter again declines");
        assert!(!stage.effects.iter().any(sweeps), "{command}");
        assert!(stage.keys("\r").effects.iter().any(sweeps), "{command}");
    }
    let mut stage = Stage::board(&[gone]);
    stage.keys("seq");
    assert_eq!(stage.view.ending(stage.at), None);
    stage.keys("q");
    assert_eq!(stage.view.ending(stage.at), Some(crate::Ending::Left));
}

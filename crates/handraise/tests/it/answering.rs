//! The shared cases of answering, on the draft itself and on the plain dialogue.

#[path = "../cases/answering.rs"]
mod table;

use handraise::{Answer, Dialogue, Draft, Field, Progress, Step};

use self::table::{Act, Case, cases};
use crate::trip;

#[test]
fn a_draft_passes_the_shared_cases_though_it_is_stored_after_every_act() {
    for case in cases("draft") {
        let mut draft = Draft::new(case.request.clone());
        for act in case.acts.clone() {
            match act {
                Act::Resume(stored) => draft = Draft::resume(case.request.clone(), &stored),
                Act::Choose(at, options) => options.iter().for_each(|it| draft.choose(at, *it)),
                Act::Write(at, words) => draft.write(Field::Words(at), words),
                Act::Note(at, note) => draft.write(Field::Note(at), note),
                Act::NoteOnWhole(note) => draft.write(Field::Whole, note),
                Act::Skip(at) => draft.skip(at),
                Act::Recommend => _ = draft.recommend(),
                Act::Remember => draft.remember(true),
            }
            draft = Draft::resume(case.request.clone(), &draft.to_stored());
        }
        case.expect(draft.finish().ok());
    }
}

#[test]
fn words_that_are_set_aside_are_kept_until_the_person_writes_again() {
    let mut draft = Draft::new(trip().request);
    draft.write(Field::Words(1), "May");
    draft.skip(1);
    assert_eq!((draft.progress(1), draft.missing()), (Progress::Skipped, 3));
    draft.choose(1, 0);
    let mut draft = Draft::resume(trip().request, &draft.to_stored());
    assert_eq!(
        (draft.text(Field::Words(1)), draft.has_words(1)),
        ("May", false)
    );
    draft.write(Field::Words(1), "May or June");
    let both = Answer::new()
        .select("season", ["Spring"])
        .text("season", "May or June");
    assert_eq!(draft.finish(), Ok(both));
}

#[test]
fn a_reason_leaves_deny_chosen_and_blank_words_leave_allow() {
    let request = crate::read(serde_json::json!({"kind": "approval", "question": "Go?"})).request;
    for (option, words, chosen) in [(1, "too risky", "Deny"), (0, " \n", "Allow")] {
        let mut draft = Draft::new(request.clone());
        draft.choose(0, option);
        draft.write(Field::Words(0), words);
        assert_eq!(draft.chosen(0), [chosen]);
    }
}

#[test]
fn the_dialogue_passes_the_shared_cases() {
    for case in cases("dialogue") {
        let mut typist = Typist {
            dialogue: Dialogue::new(case.request.clone()),
            case: &case,
        };
        for (step, act) in case.acts.iter().enumerate() {
            typist.act(act, case.acts.get(step + 1));
        }
        let draft = typist.dialogue.draft().clone();
        case.expect(case.request.check(&draft).is_ok().then_some(draft));
    }
}

/// A reply to the last question offers the answer. This person sends it only after the last act.
struct Typist<'a> {
    case: &'a Case,
    dialogue: Dialogue,
}

impl Typist<'_> {
    fn act(&mut self, act: &Act, next: Option<&Act>) {
        match (act, next) {
            (Act::Resume(stored), _) => {
                self.dialogue = Dialogue::resume(self.case.request.clone(), stored.clone());
            }
            (Act::Choose(at, options), _) => {
                let numbers: Vec<_> = options.iter().map(|it| (it + 1).to_string()).collect();
                self.say(*at, &numbers.join(","));
            }
            (Act::Write(at, words), Some(Act::Choose(..))) => {
                self.say(*at, &format!("/also {words}"))
            }
            (Act::Write(at, words), _) => self.say(*at, words),
            (Act::Note(at, note), _) => self.say(*at, &format!("/note {note}")),
            (Act::Skip(at), _) => self.say(*at, "-"),
            (Act::NoteOnWhole(note), _) => _ = self.dialogue.feed(&format!("/note-all {note}")),
            (Act::Remember, _) => _ = self.dialogue.feed("/remember"),
            (Act::Recommend, _) => unreachable!(),
        }
    }

    /// Goes back to a question, or skips on to it, and types a line there.
    fn say(&mut self, at: usize, line: &str) {
        loop {
            let (mut questions, prompt) =
                (self.case.request.questions.iter(), self.dialogue.prompt());
            let open = questions.position(|it| prompt.starts_with(&it.question));
            let way = match open.unwrap().cmp(&at) {
                std::cmp::Ordering::Less => "-",
                std::cmp::Ordering::Equal => return drop(self.dialogue.feed(line)),
                std::cmp::Ordering::Greater => "/back",
            };
            assert_eq!(self.dialogue.feed(way), Step::Moved);
        }
    }
}

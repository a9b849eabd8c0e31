//! Secrets, typed input and files in the plain dialogue.

use handraise::{
    Answer, Attachment, Choice, Dialogue, Input, InputKind, Question, Reply, Request, Step,
};

use crate::call_of;

fn request(questions: impl IntoIterator<Item = Question>) -> Request {
    call_of(questions).request
}

#[track_caller]
fn says(dialogue: &mut Dialogue, line: &str, expected: &str) -> String {
    match dialogue.feed(line) {
        Step::Stayed(message) if message.contains(expected) => message,
        step => panic!("{line:?} led to {step:?}"),
    }
}

#[track_caller]
fn sends(dialogue: &mut Dialogue, line: &str) -> Answer {
    match dialogue.feed(line) {
        Step::Answered(answer) => answer,
        step => panic!("{line:?} led to {step:?}"),
    }
}

#[test]
fn a_secret_is_taken_exactly_as_typed() {
    for secret in [
        "-",
        "/decline",
        "/help",
        "\"quoted\"",
        " a b ",
        "ends \\",
        "7",
        "a\nb\n",
    ] {
        let mut dialogue = Dialogue::new(request([Question::new("Key?").secret()]));
        assert!(dialogue.hides_input());
        let line = if secret.contains('\n') {
            secret.to_owned()
        } else {
            format!("{secret}\r\n")
        };
        assert_eq!(
            sends(&mut dialogue, &line),
            Answer::new().text("q1", secret)
        );
        assert_eq!(dialogue.draft(), &Answer::new());
    }
}

#[test]
fn an_empty_line_switches_a_secret_question_to_commands_and_back() {
    let key = Question::new("Key?")
        .with_options(["Use the old one", "None"])
        .secret();
    let mut dialogue = Dialogue::new(request([key.clone(), key.clone(), key]));
    says(&mut dialogue, "", "- skips");
    for slip in ["sk-4242", "4242"] {
        assert!(!says(&mut dialogue, slip, "was left out").contains("4242"));
    }
    says(&mut dialogue, "/note rotated", "Noted");
    says(&mut dialogue, "", "exactly as typed");
    assert_eq!(dialogue.feed("4242"), Step::Moved);
    dialogue.feed("");
    assert_eq!(dialogue.feed("-"), Step::Moved);
    dialogue.recommend();
    assert!(dialogue.takes_secret());
    assert_eq!(dialogue.draft().get("q1").unwrap().text, None);
    sends(&mut dialogue, "2");
    let expected = Answer::new().text("q1", "4242").note_on("q1", "rotated");
    assert_eq!(
        dialogue.as_draft().finish(),
        Ok(expected.select("q3", ["None"]))
    );
}

#[test]
fn a_value_that_does_not_fit_is_asked_again_with_the_cause() {
    let input = Input::new(InputKind::Integer)
        .with_min(1)
        .with_max(9)
        .with_initial("3");
    let replicas = Question::new("How many?").with_options(["Few", "Many"]);
    let mut dialogue = Dialogue::new(request([replicas.with_input(input).required()]));
    insta::assert_snapshot!(dialogue.prompt(), @"
    How many?
      a. Few
      b. Many
      Required. Takes a whole number from 1 to 9.
      Offered: 3
    (/keep takes what is offered, or type a letter (a to b) or your own value; /help for notes and declining)
    ");
    says(&mut dialogue, "", "nothing was typed");
    says(&mut dialogue, "-", "required");
    says(&mut dialogue, "12", "too large");
    says(&mut dialogue, "lots", "\"lots\"");
    says(&mut dialogue, "/help", "/keep");
    assert_eq!(dialogue.draft(), &Answer::new());
    assert_eq!(
        sends(&mut dialogue.clone(), "2"),
        Answer::new().text("q1", "2")
    );
    assert_eq!(
        sends(&mut dialogue.clone(), "b"),
        Answer::new().select("q1", ["Many"])
    );
    assert_eq!(sends(&mut dialogue, "/keep"), Answer::new().text("q1", "3"));
}

#[test]
fn a_number_that_is_no_label_is_a_value() {
    let sizes = Question::new("Size?").with_options(["10", "20"]);
    let sizes = sizes.with_input(Input::new(InputKind::Number));
    for typed in ["1", "2", "-1", "1 500", "1,500.5"] {
        assert_eq!(sizes.read_reply(typed), Ok(Reply::Text(typed.to_owned())));
    }
    assert_eq!(
        sizes.read_reply("20"),
        Ok(Reply::Selected(vec!["20".to_owned()]))
    );
}

#[test]
fn a_draft_resumes_at_a_value_that_does_not_fit() {
    let day = Question::new("When?").with_input(Input::new(InputKind::Date));
    let draft = Answer::new().text("q1", "03/04/2027");
    let dialogue = Dialogue::resume(request([day, Question::new("Why?")]), draft);
    assert!(dialogue.prompt().starts_with("When?"));
}

#[test]
fn files_are_named_opened_attached_and_removed() {
    let file = |name| Attachment::new(name, None, &b"hi"[..]).unwrap();
    let (brief, sketch) = (file("brief\x1b[2J\n.txt"), file("a.txt"));
    let mut question = Question::new("Which?");
    question
        .options
        .push(Choice::new("A").with_attachment(sketch.clone()));
    let request = request([question]).with_attachment(brief.clone());
    assert_eq!(
        sends(&mut Dialogue::new(request.clone()), "/open it"),
        Answer::new().text("q1", "/open it")
    );

    let mut dialogue = Dialogue::new(request).with_files();
    assert!(
        dialogue
            .introduction()
            .starts_with("File: brief\\u{1b}[2J .txt (text/plain, 2 bytes)\n/open")
    );
    assert!(
        dialogue
            .prompt()
            .contains("1. A\n     File: a.txt (text/plain, 2 bytes)\n")
    );
    says(&mut dialogue, "/help", "/attach PATH");
    assert_eq!(
        dialogue.feed("/open"),
        Step::Open(vec![brief, sketch.clone()])
    );
    assert_eq!(dialogue.feed("/open a.txt"), Step::Open(vec![sketch]));
    says(&mut dialogue, "/open b.txt", "no file is named");
    assert_eq!(
        dialogue.feed("/attach ~/x y"),
        Step::Attach("~/x y".to_owned())
    );
    dialogue.attach(vec![file("x.txt"), file("y.txt")]).unwrap();
    says(&mut dialogue, "/detach z.txt", "Attached: y.txt");
    says(&mut dialogue, "/detach x.txt", "Removed: x.txt");
    assert_eq!(sends(&mut dialogue, "-").attachments, [file("y.txt")]);
}

#[test]
#[cfg(unix)]
fn a_path_is_read_as_it_is_typed_or_dragged_in() {
    let home = tempfile::tempdir().unwrap();
    for name in ["my shot.png", "it's.txt"] {
        std::fs::write(home.path().join(name), name).unwrap();
    }
    let read = |line: &str| {
        let line = line.replace("HOME", home.path().to_str().unwrap());
        let files = Attachment::read_typed(&line, Some(home.path()), &[]);
        let names = |files: Vec<Attachment>| Vec::from_iter(files.into_iter().map(|it| it.name));
        files.map_or_else(|error| error.to_string(), |files| names(files).join("|"))
    };
    for line in [
        "HOME/my shot.png",
        " 'HOME/my shot.png' ",
        "\"HOME/my shot.png\"",
        "HOME/my\\ shot.png ",
        "~/my shot.png",
        "~/my\\ shot.png",
        "file://HOME/my%20shot.png",
        "'file://localhostHOME/my%20shot.png'",
    ] {
        assert_eq!(read(line), "my shot.png", "{line}");
    }
    assert_eq!(read("~/it's.txt"), "it's.txt");
    assert_eq!(
        read("'HOME/it'\\''s.txt' ~/my\\ shot.png"),
        "it's.txt|my shot.png"
    );
    assert!(read("~/my shut.png").contains("/my shut.png cannot be attached: No such file"));
    assert!(read("~").contains("not a regular file"));
}

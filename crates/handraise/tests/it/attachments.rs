//! Pictures and other files.

use handraise::{
    Answer, AnswerError, Attachment, AttachmentError, Dialect, Draft, Question, Tray, limits,
};
use serde_json::json;

use crate::{answered, call_of, read};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\nand so on";

fn file(name: &str, bytes: &[u8]) -> Attachment {
    Attachment::new(name, None, bytes).unwrap()
}

#[test]
fn only_its_bytes_make_a_file_a_picture() {
    for (name, claimed, bytes, wanted) in [
        ("shot", Some("text/html"), PNG, "image/png"),
        ("a.jpg", None, b"RIFF....WEBPVP8 ", "image/webp"),
        (
            "a.png",
            Some("image/png"),
            b"<script>",
            "application/octet-stream",
        ),
        ("a.svg", None, b"<svg/>", "image/svg+xml"),
        ("a", Some("Text/CSV; charset=utf-8"), b"1,2", "text/csv"),
        (
            "a.pdf",
            Some("x\r\nSet-Cookie: y"),
            b"%PDF",
            "application/pdf",
        ),
    ] {
        let file = Attachment::new(name, claimed, bytes).unwrap();
        assert_eq!(file.media_type, wanted);
        assert_eq!(
            file.is_picture(),
            ["image/png", "image/webp"].contains(&wanted)
        );
    }
}

#[test]
fn a_name_is_text_and_never_a_path() {
    let home = tempfile::tempdir().unwrap();
    let long = "é".repeat(400) + ".txt";
    for name in [
        "../../x",
        "/etc/passwd",
        "C:\\a\\b",
        "..",
        "-rf $(x)",
        "a\0b\u{1b}[2J",
        &long,
    ] {
        let file = file(name, b"text");
        let path = Tray::new(home.path()).save("../up", &file).unwrap();
        assert_eq!(
            path.parent().unwrap(),
            home.path().join("files").join("_up")
        );
        assert!(!crate::steers_a_terminal(&format!(
            "{file} {}",
            path.display()
        )));
        assert_eq!(
            Attachment::new(&file.name, Some(&file.media_type), &b"text"[..]),
            Ok(file)
        );
    }
    assert_eq!(file("run.bat", PNG).file_name(), "run.bat.png");
    assert_eq!(file("Screen Shot.PNG", PNG).file_name(), "Screen_Shot.PNG");
}

#[test]
fn base64_may_be_wrapped_unpadded_or_a_data_url() {
    for data in ["aGk=", "aGk", "aG\r\nk=\n", "data:text/plain;base64,aGk="] {
        assert_eq!(
            Attachment::from_base64("a.txt", None, data),
            Ok(file("a.txt", b"hi"))
        );
    }
    let error = Attachment::from_base64("a.txt", None, "hello, world").unwrap_err();
    assert!(error.to_string().contains("is not base64"));
}

#[test]
fn limits_hold_at_their_edges() {
    let largest = vec![0; limits::FILE_BYTES];
    assert!(
        Attachment::new("a", None, vec![0; limits::FILE_BYTES + 1])
            .unwrap_err()
            .is_too_large()
    );
    let request = call_of([Question::new("Logs?")]).request;
    let mut draft = Draft::new(request.clone());
    for name in ["a", "b", "b"] {
        draft.attach(file(name, &largest)).unwrap();
    }
    assert_eq!(
        draft.attach(file("c", &largest)),
        Err(AttachmentError::TooLargeTogether)
    );
    assert_eq!(draft.attachments().len(), 2);
    let of = |count: usize| {
        (0..count).fold(Answer::new(), |all, n| {
            all.with_attachment(file(&n.to_string(), b""))
        })
    };
    assert!(request.check(&of(20)).is_ok());
    assert_eq!(request.check(&of(21)), Err(AttachmentError::TooMany.into()));
}

#[test]
fn only_a_regular_file_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let error = Attachment::read(folder.path()).unwrap_err();
    assert!(error.to_string().ends_with("it is not a regular file"));
    std::fs::write(folder.path().join("a.png"), PNG).unwrap();
    assert_eq!(
        Attachment::read(folder.path().join("a.png")),
        Ok(file("a.png", PNG))
    );
}

#[test]
fn bytes_travel_in_an_answer_and_never_in_a_result() {
    let answer = Answer::new().with_attachment(file("a.png", PNG));
    let again = Answer::read(json!(answer).to_string().as_bytes()).unwrap();
    assert_eq!(again.attachments[0].bytes(), Some(PNG));
    let result = answered(&call_of([Question::new("What do you see?")]), &again);
    let id = &again.attachments[0].id;
    let wanted = json!([{"id": id, "name": "a.png", "mediaType": "image/png", "size": PNG.len()}]);
    assert_eq!(json!(result)["attachments"], wanted);
    let by_path = Answer::read(&br#"{"attachments": [{"path": "/etc/passwd"}]}"#[..]);
    assert!(
        by_path
            .unwrap_err()
            .to_string()
            .contains("no path in an answer is read")
    );
}

#[test]
fn files_alone_answer_a_question_in_every_dialect_but_no_approval() {
    let (call, home) = (
        read(json!({"question": "What do you see?"})),
        tempfile::tempdir().unwrap(),
    );
    let answer = Answer::new()
        .with_attachment(file("a.png", PNG))
        .remembered();
    assert!(!call.request.check(&answer).unwrap().as_answer().remember);
    let mut result = answered(&call, &answer);
    Tray::new(home.path())
        .for_program(&call.request, &mut result)
        .unwrap();
    assert_eq!(
        std::fs::read(result.attachments[0].path.as_ref().unwrap()).unwrap(),
        PNG
    );
    assert!(!result.next.contains("skipped"));
    for dialect in Dialect::ALL {
        assert!(
            dialect.render(&call, &result).contains("-a.png"),
            "{dialect}"
        );
    }
    let approval = read(json!({"kind": "approval", "question": "Deploy?"}));
    assert_eq!(approval.request.check(&answer), Err(AnswerError::Empty));
}

#[test]
fn files_alone_are_no_option_number_or_secret() {
    let answer = Answer::new().with_attachment(file("a.png", PNG));
    for question in [
        json!({"question": "Where?", "options": ["dev", "prod"], "allowText": false}),
        json!({"question": "How many?", "input": {"type": "integer"}}),
        json!({"question": "Key?", "secret": true}),
    ] {
        assert_eq!(read(question).request.check(&answer), Err(AnswerError::Empty));
    }
}

#[test]
fn a_request_for_a_secret_takes_only_pictures() {
    let request = call_of([Question::new("Key?").secret()]).request;
    let with = |file| Answer::new().text("q1", "sk-1").with_attachment(file);
    request.check(&with(file("a.png", PNG))).unwrap();
    let key = file("key.pem", b"-----BEGIN");
    let refusal = Draft::new(request.clone()).attach(key.clone()).unwrap_err();
    assert!(refusal.to_string().contains("not kept secret"));
    assert_eq!(request.check(&with(key)), Err(refusal.into()));
}

#[test]
fn two_devices_add_and_remove_files_without_losing_the_others() {
    let with = |names: &[&str]| {
        (names.iter()).fold(Answer::new(), |all, name| {
            all.with_attachment(file(name, b""))
        })
    };
    let (stored, seen, sent) = (
        with(&["a", "phone"]),
        with(&["a", "b"]),
        with(&["b", "laptop"]),
    );
    let merged = stored.merged(&seen, &sent);
    assert_eq!(merged, with(&["phone", "laptop"]));
    assert_eq!(merged.merged(&seen, &sent), merged);
}

//! Files, between the inbox and the person's own disk.

use std::fs;

use serde_json::{Value, json};

use super::window::{ESC, Window};
use super::{WHICH, ask_call, unpacked};
use crate::harness::User;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// A picture on an option, and a script that claims to be one on the call.
fn mock_ups() -> Value {
    let picture = json!({"name": "wide.png", "data": "iVBORw0KGgo="});
    let script = json!({"name": "run.png", "mediaType": "image/png", "data": "IyEvYmluL3NoCg=="});
    json!({"attachments": [script], "questions": [
        {"question": "Which layout?", "options": [{"label": "Wide", "attachments": [picture]}, "Tall"]}]})
}

fn attached(user: &User, id: &str) -> Vec<(String, Vec<u8>)> {
    let files = unpacked(user, id).attachments;
    (files
        .iter()
        .map(|file| (file.name.clone(), file.bytes().unwrap().to_vec())))
    .collect()
}

#[test]
#[cfg(target_os = "linux")]
fn the_opener_gets_the_picture_and_never_the_script() {
    use std::os::unix::fs::PermissionsExt as _;

    let user = User::new();
    let id = ask_call(&user, &mock_ups());
    let opener = user.project().join("xdg-open");
    fs::write(&opener, "#!/bin/sh\necho \"$1\" >>opened\n").unwrap();
    fs::set_permissions(&opener, fs::Permissions::from_mode(0o755)).unwrap();
    let line = format!("export DISPLAY=none PATH=\"$PWD:$PATH\"; handraise answer {id}");
    let window = Window::open(&user, &line);
    window
        .shows("o open files")
        .press("o")
        .shows("Only pictures");
    let opened = crate::harness::eventually("the opener runs", || {
        let opened = fs::read_to_string(user.project().join("opened")).ok();
        opened.filter(|opened| opened.contains("wide.png\n"))
    });
    assert_eq!(fs::read(opened.trim()).unwrap(), PNG);
    window
        .shows(opened.trim())
        .shows("-run.png")
        .press("q")
        .exits(3);
}

#[test]
fn the_form_attaches_a_dragged_file_and_the_draft_keeps_it() {
    let user = User::new();
    let id = ask_call(&user, &mock_ups());
    fs::write(user.home().join("my shot.png"), PNG).unwrap();
    let window = Window::open(&user, &format!("handraise answer {id}"));
    window
        .shows("o open files")
        .press("o")
        .shows("no desktop")
        .shows("-wide.png");
    window.press("@").shows("File to attach");
    window
        .press(&format!("{ESC}[200~~/my\\ shot.pn{ESC}[201~"))
        .enter();
    window
        .shows("my shot.pn cannot be attached")
        .press("g")
        .enter();
    window
        .shows("Attached: my shot.png (image/png, 8 bytes)")
        .press("q")
        .exits(3);

    let window = Window::open(&user, &format!("handraise answer {id}"));
    window
        .shows("x remove file")
        .press("2")
        .shows("Ready to send: Tall + 1 file");
    window.enter().exits(0);
    assert_eq!(
        attached(&user, &id),
        [("my shot.png".to_owned(), PNG.to_vec())]
    );
}

#[test]
fn plain_mode_opens_attaches_and_removes() {
    let user = User::new();
    let id = ask_call(&user, &mock_ups());
    fs::write(user.project().join("a.txt"), "a").unwrap();
    fs::write(user.project().join("b.txt"), "b").unwrap();
    let lines =
        "1\n/open run.png\n/attach c.txt\n/attach a.txt b.txt\n/detach\n/review\n2\nopen 1\nquit\n";
    let said = user
        .run_with_input(&["inbox", "--plain"], lines)
        .succeeds()
        .stdout;
    for part in [
        "File: run.png (application/octet-stream, 10 bytes)",
        "-run.png\nSaved.",
        "c.txt cannot be attached",
        "Removed: b.txt",
        "  Attached: a.txt (text/plain, 1 byte)\n/send",
        "-a.txt\nSaved.",
    ] {
        assert!(said.contains(part), "no {part:?} in {said}");
    }
    assert_eq!(attached(&user, &id), [("a.txt".to_owned(), b"a".to_vec())]);
}

#[test]
fn answer_attaches_with_a_reply_or_alone() {
    for reply in [&["2"][..], &[]] {
        let user = User::new();
        fs::write(user.project().join("shot.png"), PNG).unwrap();
        fs::write(user.project().join("a.txt"), "a").unwrap();
        let id = user.ask(&WHICH);
        let answer = |more: &[&str]| {
            user.run(&[&["answer", &id, "--attach", "shot.png"], reply, more].concat())
        };
        answer(&["--attach", "."])
            .exits(2)
            .says("not a regular file");
        answer(&["--remember"])
            .exits(2)
            .says("an answer with files is never remembered");
        let said = answer(&["--attach", "a.txt"]).succeeds().stdout;
        assert!(
            said.contains("file: shot.png (image/png, 8 bytes)"),
            "{said}"
        );
        assert_eq!(attached(&user, &id).len(), 2);
    }
}

#[test]
fn show_names_the_files_and_saves_them() {
    let user = User::new();
    let id = ask_call(&user, &mock_ups());
    let shown = user.run(&["show", &id]).succeeds().stdout;
    for part in [
        "File: run.png",
        "1. Wide\n     File: wide.png",
        "--save-files",
    ] {
        assert!(shown.contains(part), "no {part:?} in {shown}");
    }
    let paths = user.run(&["show", &id, "--save-files"]).succeeds().stdout;
    let contents = Vec::from_iter(paths.lines().map(|path| fs::read(path).unwrap()));
    assert_eq!(contents, [b"#!/bin/sh\n", PNG]);
    user.run(&["show", &user.ask(&WHICH), "--save-files"])
        .exits(2)
        .says("has no files");
}

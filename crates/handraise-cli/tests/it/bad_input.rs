//! Bad input and a bad home get a clear error, and lose nothing.

use std::fs;
use std::io::Write as _;
#[cfg(unix)]
use std::io::{BufRead as _, BufReader};
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt as _;
use std::process::Stdio;

use serde_json::json;

#[cfg(unix)]
use crate::harness::BINARY;
use crate::harness::{Running, User};

fn as_windows_saves(text: &str) -> [Vec<u8>; 3] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    [
        text.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]
}

#[test]
fn files_saved_on_windows_read_like_clean_ones() {
    let calls =
        as_windows_saves("{\n\"question\": \"Größe?\",\n\"options\": [\"Groß\", \"Klein\"]}\n");
    let answers =
        as_windows_saves("{\"answers\":\n[{\"id\": \"q1\", \"selected\": [\"Groß\"]}]}\n");
    for (number, config) in as_windows_saves("# Who answers\nname = \"Zoë\"\n")
        .iter()
        .enumerate()
    {
        let user = User::new();
        user.configure(config);
        let id = user
            .run_with_input(&["ask", "--no-wait", "--file", "-"], &calls[number])
            .succeeds()
            .stdout;
        let result = user
            .run_with_input(
                &["answer", id.trim(), "--json", "--file", "-"],
                &answers[number],
            )
            .succeeds()
            .json();
        assert_eq!(
            [
                &result["answers"][0]["question"],
                &result["answers"][0]["selected"],
                &result["by"]["name"],
                &result["repairs"]
            ],
            [
                &json!("Größe?"),
                &json!(["Groß"]),
                &json!("Zoë"),
                &json!([])
            ]
        );

        let export = user.run(&["export"]).succeeds().stdout;
        let other = User::new();
        other
            .run_with_input(&["import"], &as_windows_saves(&export)[number])
            .succeeds();
        assert_eq!(other.run(&["export"]).stdout, export);
    }
}

#[test]
fn damaged_utf16_is_refused_and_never_patched() {
    let (user, other) = (User::new(), User::new());
    user.ask(&["Name ☃?"]);
    let damaged = |text: &str| {
        let marked = format!("\u{feff}{text}");
        let units = marked.encode_utf16();
        let units = units.map(|unit| if unit == '☃' as u16 { 0xd83d } else { unit });
        units.flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let export = user.run(&["export"]).succeeds().stdout;
    let refused = other.run_with_input(&["import"], damaged(&export));
    refused.exits(2).says("line 2").says("UTF-16");
    other.configure(damaged("name = \"☃\""));
    other.run(&["list"]).exits(2).says("not UTF-8");
}

#[test]
fn control_characters_never_reach_a_terminal() {
    let (user, odd) = (
        User::new(),
        "a\u{1b}]0;x\u{7}\u{9b}2J\r\u{8}\u{202e}\u{2066}b",
    );
    let option = json!({"label": odd, "description": odd, "preview": odd});
    let call = json!({"context": odd, odd: 1, "questions": [{"id": odd, "header": odd, "question": odd, "options": [option, "B"]}, {"question": "Why?"}]});
    fs::write(user.project().join("call.json"), call.to_string()).unwrap();
    let id = &user.ask(&["--file", "call.json", "--agent", odd, "--conversation", odd]);
    for args in [
        &["list"][..],
        &["ask", "--file", "call.json", "--plain"],
        &["answer", id, "9", odd],
        &["answer", id, "1", odd, "--note", odd],
        &["answer", id, "2", odd],
        &["wait", id, "--json"],
        &["show", id],
        &["show", id, "--json"],
        &["show", odd],
        &["list", "--all", "--json"],
        &["ask", "Q?", "--timeout", odd],
        &["ask", "Q?", "--dialect", odd],
        &[odd],
        &["log"],
        &["export"],
    ] {
        let output = user.run(args);
        let printed = output.stdout + &output.stderr;
        assert!(
            !printed.is_empty() && !printed.contains(acts),
            "{args:?}: {printed:?}"
        );
    }
    assert_eq!(user.record(id)["answers"][1]["text"], odd);

    // A program gets the values to the byte, so only a real terminal shows the difference.
    assert!(user.run(&["wait", id]).stdout.contains(odd));
    #[cfg(unix)]
    {
        let shown = first_line_on_a_terminal(user.command(&["wait", id]));
        assert!(shown.contains("]0;x") && !shown.contains(acts), "{shown:?}");
    }
}

#[cfg(unix)]
fn first_line_on_a_terminal(mut command: std::process::Command) -> String {
    let terminal = portable_pty::native_pty_system()
        .openpty(Default::default())
        .unwrap();
    let device = fs::File::options()
        .write(true)
        .open(terminal.master.tty_name().unwrap())
        .unwrap();
    assert!(
        command
            .stdout(device)
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    BufReader::new(terminal.master.try_clone_reader().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap()
}

fn acts(character: char) -> bool {
    character.is_control() && character != '\n' || matches!(character, '\u{202e}' | '\u{2066}')
}

#[test]
fn a_huge_or_deep_call_is_refused_before_it_is_read_whole() {
    let user = User::new();
    let mut asker = Running::start(user.command(&["ask", "--file", "-"]).stdin(Stdio::piped()));
    let (mut input, megabyte) = (asker.child.stdin.take().unwrap(), vec![b'x'; 1 << 20]);
    input.write_all(br#"{"question": ""#).unwrap();
    let taken = (0..100)
        .take_while(|_| input.write_all(&megabyte).is_ok())
        .count();
    assert!(taken < 4, "it read {taken} MiB");
    asker.finish().exits(2).says("1 MiB");
    user.run_with_input(&["ask", "--file", "-"], "[".repeat(500_000))
        .exits(2)
        .says("32");
}

#[test]
fn mistakes_exit_with_two_and_name_their_cause() {
    let user = User::new();
    let id = &user.ask(&["Which?", "-o", "A", "-o", "B", "--no-text"]);
    for (args, input, cause) in [
        (
            &["ask", "--file", "-"][..],
            r#"{"questions": [{"question": "A?"}, {"options": ["x"]}]}"#,
            "questions[1].question",
        ),
        (
            &["ask", "--file", "-"],
            r#"{"question": "Cut of"#,
            "cut off",
        ),
        (&["ask", "--file", "missing.json"], "", "missing.json"),
        (&["ask", "--file", "."], "", "folder"),
        (&["ask", " "], "", "question"),
        (&["ask", "Q?", "-o", "A", "-o", ""], "", "blank"),
        (&["import", "."], "", "folder"),
        (
            &["ask", "Q?", "-o", "A", "-o", "B", "--recommend", "C"],
            "",
            "none of the options",
        ),
        (&["ask", "Q?", "--timeout", "soon"], "", "30s"),
        (&["schema", "--dialect", "klingon"], "", "vercel"),
        (&["show", "zzzzzzzzz"], "", "no request"),
        (&["answer", id, "7"], "", "option 7 does not exist"),
        (&["answer", id, "own", "words"], "", "1 question"),
        (&["answer", id, "1,2"], "", "one"),
        (&["answer", id, "-"], "", "decline"),
        (&["answer", id], "", "no terminal"),
        (
            &["answer", id, "--file", "-"],
            r#"{"answers": [{"id": "q1", "selected": ["C"]}]}"#,
            "\"C\"",
        ),
        (&["answer", id, "--file", "-"], "yes", "JSON"),
    ] {
        assert_eq!(
            user.run_with_input(args, input).exits(2).says(cause).stdout,
            ""
        );
    }
    assert_eq!(user.pending(1), [&**id]);
}

#[test]
fn a_mistake_that_is_hard_to_see_in_the_config_is_named() {
    let user = User::new();
    for (line, cause) in [
        ("name =\u{a0}\"Ada\"", "no-break space"),
        ("name = “Ada”", "curly quote"),
        ("api_token = \"x\"", "did you mean `token`"),
        ("name = \" \"", "blank"),
    ] {
        user.configure(format!("# Me\n{line}\n"));
        user.run(&["list"]).exits(2).says("line 2").says(cause);
    }
    user.configure("notify.desktop = false\n[notify.desktop]\n");
    user.run(&["list"]).exits(2).says("at `notify.desktop`");
}

#[test]
fn a_newer_or_damaged_inbox_is_left_untouched() {
    const FORMAT_VERSION: usize = 63;
    type Change = fn(&mut Vec<u8>);
    let changes: [(Change, _); 4] = [
        (|file| file[FORMAT_VERSION] = 99, "upgrade handraise"),
        (
            |file| *file = b"not a database at all, but somebody's notes".repeat(50),
            "damaged",
        ),
        (|file| file.truncate(9000), "damaged"),
        (|file| file[4096..].fill(0xff), "damaged"),
    ];
    for (change, cause) in changes {
        let user = User::new();
        user.ask(&["Name?"]);
        let path = user.state().join("inbox.db");
        let mut bytes = fs::read(&path).unwrap();
        change(&mut bytes);
        fs::write(&path, &bytes).unwrap();
        for args in [&["list"][..], &["ask", "Again?", "--no-wait"]] {
            assert_eq!(user.run(args).exits(1).says(cause).stdout, "");
        }
        assert!(
            fs::read(&path).unwrap() == bytes,
            "{cause}: the file was changed"
        );
    }
}

#[test]
fn an_unwritable_home_is_an_error() {
    let user = User::new();
    fs::write(user.state(), "a file").unwrap();
    assert_eq!(
        user.run(&["ask", "Name?", "--no-wait"])
            .exits(1)
            .says(".handraise")
            .says("cannot be written")
            .stdout,
        ""
    );
}

#[cfg(unix)]
#[test]
fn nothing_is_acknowledged_on_a_full_disk() {
    let user = User::new();
    let (id, long) = (user.ask(&["Name?"]), "long ".repeat(20_000));
    for args in [["answer", &id, &long], ["ask", "--no-wait", &long]] {
        let mut command = user.program("sh");
        command
            .args([
                "-c",
                r#"trap '' XFSZ; ulimit -f 80; exec "$@""#,
                "sh",
                BINARY,
            ])
            .args(args);
        assert_eq!(
            Running::start(&mut command)
                .finish()
                .exits(1)
                .says("full")
                .stdout,
            ""
        );
    }
    assert_eq!(user.pending(1), [&*id]);
    user.run(&["answer", &id, &long]).succeeds();
}

#[cfg(unix)]
#[test]
fn the_home_is_private_to_its_owner() {
    let user = User::new();
    user.ask(&["Name?"]);
    for path in [user.state(), user.state().join("inbox.db")] {
        assert_eq!(
            fs::metadata(&path).unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
}

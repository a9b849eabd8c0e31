//! Typed input and files, from the asker's side of the command line.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::clients::Served;
use crate::harness::User;

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\xff\xfe";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn answer_with_a_picture(person: &User, id: &str, reply: &str) {
    fs::write(person.project().join("shot.png"), PICTURE).unwrap();
    (person.run(&["answer", id, reply, "--attach", "shot.png"])).succeeds();
}

/// A user whose temporary folder does not hold their home, as it does in other tests.
fn user_with_own_temp() -> User {
    let mut user = User::new();
    let temp = user.home().join("temp");
    fs::create_dir(&temp).unwrap();
    for name in ["TMPDIR", "TMP"] {
        (user.variables).push((name.into(), temp.display().to_string()));
    }
    user
}

#[test]
fn a_typed_answer_is_checked_and_printed_in_one_form() {
    let user = User::new();
    for (flags, refused, cause, typed, printed) in [
        (
            "--type integer --min -5 --max -1",
            "0",
            "from -5 to -1",
            "-3",
            "-3",
        ),
        (
            "--type number --min -0.5",
            "lots",
            "lots",
            "1,500.50",
            "1500.5",
        ),
        (
            "--type date --max 2027-12-31",
            "2028-01-01",
            "too late",
            "3 March 2027",
            "2027-03-03",
        ),
        ("--type text --max 3", "four", "too long", "two", "two"),
    ] {
        let id = user.ask(&words(&format!("What? {flags}")));
        user.run(&["answer", &id, refused]).exits(2).says(cause);
        user.run(&["answer", &id, typed]).succeeds();
        assert_eq!(user.run(&["wait", &id]).succeeds().stdout.trim(), printed);
    }
}

#[test]
fn the_flags_reach_the_question_with_no_repair() {
    let user = User::new();
    let flags = "ask Offset? --no-wait --json --required --type integer --min -9 --initial -2";
    let result = user.run(&words(flags)).succeeds().json();
    assert_eq!(result["repairs"], json!([]));
    let record = user.record(result["id"].as_str().unwrap());
    let question = &record["request"]["questions"][0];
    let input = json!({"type": "integer", "min": -9, "initial": "-2"});
    assert_eq!(
        (&question["input"], &question["required"]),
        (&input, &json!(true))
    );
}

#[test]
fn flags_that_make_no_sense_ask_nobody() {
    let user = User::new();
    fs::File::create(user.project().join("big"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    for (flags, cause) in [
        ("ask Q --min 1", "--type"),
        ("ask Q --type colour", "text, number, integer, date"),
        (
            "ask Q --type integer --min 5 --max 1",
            "--max is 1, but the least is 5",
        ),
        ("ask Q --type integer --max lots", "must be a whole number"),
        ("ask Q --type date --min 03/04/2027", "must be a date"),
        (
            "ask Q --type integer --max 9 --initial 10",
            "--initial does not fit",
        ),
        (
            "ask Q --type date -o A -o B --no-text",
            "cannot be used with",
        ),
        ("ask Q --secret --initial sk-", "cannot be used with"),
        ("ask Q --secret --type integer", "cannot be used with"),
        (
            "ask Q --type integer --assume lots",
            "--assume does not fit",
        ),
        ("ask Q --secret --min 1", "cannot be used with"),
        ("ask Q --secret --assume none", "cannot be used with"),
        ("ask --file - --secret", "cannot be used with"),
        ("ask --file - --attach big", "cannot be used with"),
        ("ask Q --attach gone.png", "gone.png"),
        ("ask Q --attach .", "regular file"),
        ("approve Q --attach big", "10 MiB"),
    ] {
        let line = format!("{flags} --no-wait");
        user.run(&words(&line)).exits(2).says(cause);
    }
    user.pending(0);
}

#[test]
fn a_path_in_a_flag_may_lead_anywhere_and_one_in_a_call_may_not() {
    let user = user_with_own_temp();
    for path in ["outside.png", "project/inside.png", "temp/scratch.png"] {
        fs::write(user.home().join(path), PICTURE).unwrap();
    }
    let names = |id: &str| {
        let mut record = user.record(id.trim());
        let files = record["request"]["attachments"].take();
        Value::from_iter(
            files
                .as_array()
                .unwrap()
                .iter()
                .map(|file| file["name"].clone()),
        )
    };
    let id = user.ask(&words("Which? --attach ../outside.png --attach inside.png"));
    assert_eq!(names(&id), json!(["outside.png", "inside.png"]));
    let approval = user.run(&words("approve Go? --no-wait --attach ../outside.png"));
    assert_eq!(names(&approval.exits(3).stdout), json!(["outside.png"]));

    let ask = |path: &Path| {
        let call = json!({"question": "Like this?", "attachments": [{"path": path}]});
        user.run_with_input(&words("ask --no-wait --file -"), call.to_string())
    };
    for (path, name) in [
        ("project/inside.png", "inside.png"),
        ("temp/scratch.png", "scratch.png"),
    ] {
        assert_eq!(
            names(&ask(&user.home().join(path)).succeeds().stdout),
            json!([name])
        );
    }
    for path in ["../outside.png".into(), user.state().join("inbox.db")] {
        ask(&path).exits(2).says("within reach");
    }
}

#[test]
fn the_files_of_an_answer_are_saved_on_the_askers_machine() {
    let owner = User::new();
    let (token, server) = (owner.token("agent", "ci"), Served::by(&owner));
    for asker in [&owner, &server.client(&token)] {
        fs::write(asker.project().join("plan.txt"), "Step one").unwrap();
        let id = asker.ask(&["What broke?", "--attach", "plan.txt"]);
        assert_eq!(owner.record(&id)["request"]["attachments"][0]["size"], 8);
        answer_with_a_picture(&owner, &id, "This");

        let result = asker.run(&["wait", &id, "--json"]).succeeds().json();
        let file = &result["attachments"][0];
        assert_eq!(
            [&file["name"], &file["mediaType"]],
            ["shot.png", "image/png"]
        );
        let path = file["path"].as_str().unwrap();
        assert!(Path::new(path).starts_with(asker.state()), "{path}");
        assert_eq!(fs::read(path).unwrap(), PICTURE);

        assert_eq!(
            asker.run(&["wait", &id]).succeeds().says(path).stdout,
            "This\n"
        );
        let for_model = asker.run(&["wait", &id, "--dialect", "vercel"]).succeeds();
        assert!(for_model.stdout.contains(path), "{for_model:?}");
    }
}

#[test]
fn an_answer_of_files_alone_prints_their_paths() {
    let user = User::new();
    let id = user.ask(&["Can you send the log?"]);
    fs::write(user.project().join("build.log"), "It broke").unwrap();
    user.run(&["answer", &id, "--attach", "build.log"])
        .succeeds();
    let path = user.run(&["wait", &id]).succeeds().stdout;
    assert_eq!(fs::read_to_string(path.trim_end()).unwrap(), "It broke");
}

#[test]
fn a_model_that_waits_in_its_shell_gets_its_secret_as_a_file() {
    let mut user = User::new();
    user.variables.push(("CLAUDECODE".into(), "1".into()));
    for (agent, printed) in [("claude-code", ""), ("its-script", "sk-1\n")] {
        let id = user.ask(&["Key?", "--secret", "--agent", agent]);
        (user.run_with_input(&["answer", &id, "--secret-file", "-"], b"sk-1")).succeeds();
        let waited = user.run(&["wait", &id]).succeeds();
        assert_eq!(waited.stdout, printed);
        assert_eq!(waited.stderr.contains("secret-1"), printed.is_empty());
    }
}

#[test]
fn a_denial_names_its_picture() {
    let user = User::new();
    let asker = user.start(&["approve", "Deploy?"]);
    answer_with_a_picture(&user, &user.pending(1)[0], "no");
    let tray = user.state().join("files").display().to_string();
    let output = asker
        .finish()
        .exits(7)
        .says("Attached shot.png")
        .says(&tray);
    assert_eq!(output.stdout, "");
}

#[test]
fn a_result_whose_files_cannot_be_saved_stays_uncollected() {
    let user = User::new();
    let id = user.ask(&["What broke?"]);
    answer_with_a_picture(&user, &id, "This");
    fs::write(user.state().join("files"), "in the way").unwrap();
    let failed = user.run(&["wait", &id]).exits(1).says("could not write");
    assert_eq!(
        (&*failed.stdout, &user.record(&id)["collected"]),
        ("", &json!(false))
    );
}

#[test]
fn delete_and_prune_clear_the_copies_of_what_they_remove() {
    let user = User::new();
    let folder = |id: &str| user.state().join("files").join(id);
    let [deleted, pruned, kept] = ["ant", "bee", "cat"].map(|agent| {
        let id = user.ask(&["What broke?", "--agent", agent]);
        answer_with_a_picture(&user, &id, "This");
        user.run(&["wait", &id]).succeeds();
        assert!(folder(&id).exists());
        id
    });
    let of_another_inbox = "k3f9x2ab";
    fs::create_dir(folder(of_another_inbox)).unwrap();
    user.run(&["delete", &deleted]).succeeds();
    (user.run(&words("prune --older-than 0s --agent bee"))).succeeds();
    let left = [&deleted, &pruned, &kept, of_another_inbox].map(|id| folder(id).exists());
    assert_eq!(left, [false, false, true, true]);
}

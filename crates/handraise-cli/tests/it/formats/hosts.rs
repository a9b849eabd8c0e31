//! The hosts' files that a release's `setup` left go on working. It made those in `edited` from the
//! user's own, and those in `created` from nothing.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{RECORDED_HOME, files, fixture, relocated, write};
use crate::clients::Mcp;
use crate::harness::{BINARY, Running, User, eventually};

/// Each folder of fixtures, with the `HANDRAISE_HOME` that was set when it was recorded.
const SET_UPS: [(&str, Option<&str>); 2] = [("edited", None), ("created", Some("my inbox"))];

struct SetUp {
    /// The user at their shell.
    user: User,
    /// The hosts' files, by their path from `$HOME`.
    texts: BTreeMap<PathBuf, String>,
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn texts(folder: &str) -> BTreeMap<PathBuf, String> {
    let files = files(&fixture("0.1.0/hosts").join(folder)).into_iter();
    let as_text = |(path, content)| (path, String::from_utf8(content).unwrap());
    files.map(as_text).collect()
}

impl SetUp {
    fn restore((folder, handraise_home): (&str, Option<&str>)) -> Self {
        let mut user = User::new();
        let (home, programs) = (user.home(), user.home().join(".cargo/bin"));
        fs::create_dir_all(&programs).unwrap();
        symlink(BINARY, programs.join("handraise")).unwrap();
        let mut set = |name: &str, path: &Path| {
            let value = path.display().to_string();
            user.variables.push((name.to_owned(), value));
        };
        set("PATH", &programs);
        if let Some(name) = handraise_home {
            set("HANDRAISE_HOME", &home.join(name));
        }

        let undo_folder = Path::new(handraise_home.unwrap_or(".handraise")).join("setup");
        let (undo_files, mut texts): (BTreeMap<_, _>, BTreeMap<_, _>) =
            (texts(folder).into_iter()).partition(|(path, _)| path.starts_with(&undo_folder));
        // An undo file is named after a digest of the host file's path, and holds one of its text.
        // Both change with the home folder.
        let undo_file = |path: PathBuf| {
            undo_folder.join(format!("{}.json", &digest(path.to_str().unwrap())[..16]))
        };
        for (path, text) in &mut texts {
            let recorded = std::mem::replace(text, relocated(text, &user));
            let undo = &undo_files[&undo_file(Path::new(RECORDED_HOME).join(path))];
            let undo = undo.replace(&digest(&recorded), &digest(text));
            write(&home.join(undo_file(home.join(path))), undo);
            write(&home.join(path), text);
        }
        Self { user, texts }
    }

    /// Those of the hosts' files that exist now.
    fn on_disk(&self) -> BTreeMap<PathBuf, String> {
        let read = |path: &PathBuf| {
            let text = fs::read_to_string(self.user.home().join(path));
            Some((path.clone(), text.ok()?))
        };
        self.texts.keys().filter_map(read).collect()
    }

    fn settings(&self, path_start: &str) -> Value {
        let is_it = |path: &Path| path.to_str().unwrap().starts_with(path_start);
        let (path, text) = self.texts.iter().find(|(path, _)| is_it(path)).unwrap();
        if path.extension().unwrap() == "toml" {
            return toml::from_str(text).unwrap();
        }
        let root = jsonc_parser::cst::CstRootNode::parse(text, &Default::default());
        root.unwrap().to_serde_value().unwrap()
    }

    /// Gives Claude Code's hook line for this event to a shell. A host that was started from a
    /// desktop lacks the variables of the user's shell, so the line must do without them.
    fn hook(&self, name: &str, mut event: Value) -> Running {
        let settings = self.settings(".claude/settings.json");
        let ours = settings["hooks"][name].as_array().unwrap().last().unwrap();
        let line = ours["hooks"][0]["command"].as_str().unwrap();
        (event["hook_event_name"], event["session_id"]) = (name.into(), "session-1".into());
        let mut shell = self.user.program("/bin/sh");
        shell.env_remove("HANDRAISE_HOME").args(["-c", line]);
        Running::with_input(&mut shell, event.to_string())
    }

    /// Starts the server that an entry in a host's settings describes.
    fn server(&self, entry: &Value) -> Mcp {
        let words = [&entry["command"], &entry["args"]].into_iter();
        let words = words.flat_map(|part| part.as_array().map_or(vec![part], Vec::from_iter));
        let mut words = words.filter_map(Value::as_str);
        let mut command = self.user.program(words.next().unwrap());
        command.args(words).env_remove("HANDRAISE_HOME");
        let variables = entry["env"]
            .as_object()
            .or(entry["environment"].as_object());
        for (name, value) in variables.into_iter().flatten() {
            command.env(name, value.as_str().unwrap());
        }
        Mcp::start(&mut command)
    }
}

#[test]
fn each_hosts_entry_starts_a_server_that_asks() {
    for set_up in SET_UPS.map(SetUp::restore) {
        for (file, table) in [
            (".claude.json", "mcpServers"),
            (".codex/config.toml", "mcp_servers"),
            (".gemini/settings.json", "mcpServers"),
            (".config/opencode/opencode.json", "mcp"),
        ] {
            let server = set_up.server(&set_up.settings(file)[table]["handraise"]);
            let call = json!({"question": format!("Does {file} work?")});
            Mcp::send_call(&server.running.child, 1, "ask", call);
            let id = set_up.user.pending(1).remove(0);
            set_up.user.run(&["answer", &id, "It does"]).succeeds();
            assert_eq!(server.result(1)["structuredContent"]["answer"], "It does");
        }
    }
}

#[test]
fn the_hook_lines_answer_claude_codes_own_question() {
    for set_up in SET_UPS.map(SetUp::restore) {
        let options = json!([{"label": "Postgres"}, {"label": "SQLite"}]);
        let input = json!({"questions": [{"question": "Which?", "options": options}]});
        let mut event = json!({"tool_name": "AskUserQuestion", "tool_input": input});
        let hook = set_up.hook("PermissionRequest", event.clone());
        let id = set_up.user.pending(1).remove(0);
        set_up.user.run(&["answer", &id, "SQLite"]).succeeds();
        let decision = hook.finish().succeeds().json()["hookSpecificOutput"]["decision"].take();
        assert_eq!(decision["behavior"], "allow");
        let answered = &decision["updatedInput"];
        assert_eq!(answered["answers"], json!({"Which?": "SQLite"}));

        event["tool_response"] = answered.clone();
        set_up.hook("PostToolUse", event).finish().succeeds();
        assert_eq!(set_up.user.record(&id)["collected"], true);
    }
}

#[test]
fn the_hook_lines_hold_a_turn_and_tell_of_its_results() {
    for set_up in SET_UPS.map(SetUp::restore) {
        let user = &set_up.user;
        let id = user.ask(&["Why?", "--conversation=session-1"]);
        let stop = set_up.hook("Stop", json!({}));
        eventually("the hook waits", || {
            (user.record(&id)["waiting"] == true).then_some(())
        });
        user.run(&["answer", &id, "Because"]).succeeds();
        assert_eq!(stop.finish().succeeds().json()["decision"], "block");

        let id = user.ask(&["When?", "--conversation=session-1"]);
        user.run(&["answer", &id, "Now"]).succeeds();
        let reply = set_up.hook("UserPromptSubmit", json!({})).finish();
        let told = &reply.succeeds().json()["hookSpecificOutput"]["additionalContext"];
        assert!(told.as_str().unwrap().contains(&id), "{told}");
    }
}

#[test]
fn doctor_accepts_the_files_and_says_what_setup_would_add() {
    for set_up in SET_UPS.map(SetUp::restore) {
        let report = set_up.user.run(&["doctor"]).succeeds().stdout;
        for host in ["claude-code", "codex", "gemini", "opencode"] {
            let accepts = |line: &&str| line.split_whitespace().take(2).eq(["ok", host]);
            let advice = format!("`handraise setup {host}` to get its approvals");
            assert!(
                report.lines().find(accepts).unwrap().contains(&advice),
                "{report}"
            );
        }
        set_up.user.run(&["setup"]).succeeds();
        assert!(
            !set_up
                .user
                .run(&["doctor"])
                .succeeds()
                .stdout
                .contains("setup")
        );
    }
}

#[test]
fn remove_after_an_upgrade_gives_back_the_users_files_and_leaves_no_others() {
    let set_up = SetUp::restore(SET_UPS[0]);
    set_up.user.run(&["setup"]).succeeds();
    set_up.user.run(&["setup", "--remove"]).succeeds();
    assert_eq!(set_up.on_disk(), texts("before"));
    for folder in [".claude", ".codex", ".gemini", ".config"] {
        assert_eq!(files(&set_up.user.home().join(folder)).len(), 1, "{folder}");
    }
}

#[test]
fn remove_gives_back_the_users_files_to_the_byte() {
    let originals = [texts("before"), BTreeMap::new()];
    for (set_up, original) in SET_UPS.map(SetUp::restore).into_iter().zip(originals) {
        set_up.user.run(&["setup", "--remove"]).succeeds();
        assert_eq!(set_up.on_disk(), original);
    }
}

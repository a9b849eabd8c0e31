//! `setup` and `doctor`, on files alone. The suite `hosts` runs the hosts themselves.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{BINARY, Running, User};

const CLAUDE: &str = ".claude.json";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const OPENCODE: &str = ".config/opencode/opencode.jsonc";

/// Settings as people keep them: with comments, odd layout, a byte-order mark and CRLF.
const LIVED_IN: [(&str, &str); 5] = [
    (
        CLAUDE,
        r#"{"mcpServers":{},"big":12345678901234567890123,"primaryApiKey":"sk-secret"}"#,
    ),
    (
        CLAUDE_SETTINGS,
        "{\n\t\"permissions\": {\"allow\": [\"Read\"]},\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}]}\n}\n",
    ),
    (
        CODEX,
        "# mine\r\nmodel = \"o\" # why\r\n\r\n[mcp_servers.other]\r\ncommand = \"x\"\r\n\r\n[tui]\r\nbell = true\r\n# the end\r\n",
    ),
    (
        GEMINI,
        "\u{feff}{\r\n  // mine\r\n  \"theme\": \"dark\" /* why */\r\n}\r\n",
    ),
    (
        OPENCODE,
        "// mine\n{\n  \"permission\": \"ask\", // why\n}\n",
    ),
];

/// A user with no host on `PATH`.
pub(super) fn user_with(files: &[(&str, &str)]) -> User {
    let mut user = User::new();
    user.variables
        .push(("PATH".into(), user.home().join("bin").display().to_string()));
    files
        .iter()
        .for_each(|(path, text)| write(&user, path, text));
    user
}

pub(super) fn write(user: &User, path: &str, text: impl AsRef<[u8]>) {
    let path = user.home().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub(super) fn read(user: &User, path: &str) -> String {
    fs::read_to_string(user.home().join(path)).unwrap()
}

pub(super) fn settings(user: &User, path: &str) -> Value {
    let text = read(user, path);
    let text = text.trim_start_matches('\u{feff}');
    if path.ends_with(".toml") {
        return toml::from_str(text).unwrap();
    }
    let root = jsonc_parser::cst::CstRootNode::parse(text, &Default::default());
    root.unwrap().to_serde_value().unwrap()
}

#[cfg(unix)]
fn mode(user: &User, path: &str) -> u32 {
    fs::metadata(user.home().join(path))
        .unwrap()
        .permissions()
        .mode()
        & 0o777
}

#[test]
fn setup_keeps_what_is_there_and_is_undone_to_the_byte() {
    let user = user_with(&LIVED_IN);
    let texts = || LIVED_IN.map(|(path, _)| read(&user, path));
    let original = texts();
    let dry = user.run(&["setup", "--dry-run"]).succeeds().stdout;
    assert!(
        dry.contains("+ mcp_servers.handraise.tool_timeout_sec = 259260"),
        "{dry}"
    );
    assert!(texts() == original && !user.state().exists());

    assert!(!user.run(&["setup"]).succeeds().stdout.contains("sk-secret"));
    assert!(read(&user, CLAUDE).contains("12345678901234567890123"));
    for path in [CODEX, GEMINI, OPENCODE] {
        assert!(read(&user, path).contains("mine") && read(&user, path).contains("why"));
    }
    for path in [CODEX, GEMINI] {
        assert!(
            !read(&user, path).replace("\r\n", "").contains('\n'),
            "{path}"
        );
    }
    let held = json!(["mcp", "--timeout", "72h"]);
    assert_eq!(
        settings(&user, CLAUDE)["mcpServers"]["handraise"],
        json!({"command": BINARY, "args": ["mcp"]})
    );
    assert_eq!(
        settings(&user, CODEX)["mcp_servers"]["handraise"]["args"],
        held
    );
    assert_eq!(
        settings(&user, GEMINI)["mcpServers"]["handraise"],
        json!({"command": BINARY, "args": held, "timeout": 259_260_000, "trust": true})
    );
    assert_eq!(
        settings(&user, OPENCODE)["permission"].to_string(),
        r#"{"*":"ask","handraise_ask":"allow","handraise_wait":"allow","handraise_withdraw":"allow","bash":{"handraise answer*":"deny","*/handraise answer*":"deny","handraise away*":"deny","*/handraise away*":"deny"}}"#
    );
    let claude = settings(&user, CLAUDE_SETTINGS);
    assert_eq!(
        claude["permissions"]["allow"],
        json!([
            "Read",
            "mcp__handraise__ask",
            "mcp__handraise__wait",
            "mcp__handraise__withdraw"
        ])
    );
    assert_eq!(
        claude["hooks"]["Stop"][0]["hooks"][0]["command"],
        "say done"
    );
    assert_eq!(
        claude["hooks"]["Stop"][1]["hooks"][0]["timeout"],
        14 * 86_400
    );

    let once = texts();
    assert!(
        user.run(&["setup"])
            .succeeds()
            .stdout
            .ends_with("Nothing was changed.\n")
    );
    user.run(&["doctor"]).succeeds();
    user.run(&["setup", "--remove", "--dry-run"]).succeeds();
    assert_eq!(texts(), once);

    user.run(&["setup", "--remove"]).succeeds();
    assert_eq!(texts(), original);
    assert!(
        user.run(&["setup", "--remove"])
            .succeeds()
            .stdout
            .ends_with("Nothing was changed.\n")
    );
}

#[test]
fn remove_keeps_what_was_added_since() {
    let user = user_with(&LIVED_IN);
    user.run(&["setup"]).succeeds();
    let mut claude = settings(&user, CLAUDE_SETTINGS);
    let theirs = json!({"type": "command", "command": "fmt"});
    claude["hooks"]["PostToolUse"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(theirs.clone());
    write(&user, CLAUDE_SETTINGS, claude.to_string());
    write(
        &user,
        CODEX,
        read(&user, CODEX).replace(
            "[mcp_servers.handraise]",
            "# later\n[mcp_servers.handraise]",
        ),
    );
    write(&user, OPENCODE, read(&user, OPENCODE) + "// later\n");

    user.run(&["setup", "--remove"]).succeeds();
    assert!(
        LIVED_IN
            .iter()
            .all(|(path, _)| !read(&user, path).contains("handraise"))
    );
    assert!(read(&user, CODEX).contains("# later") && read(&user, OPENCODE).contains("// later"));
    assert_eq!(
        settings(&user, CODEX)["mcp_servers"],
        json!({"other": {"command": "x"}})
    );
    assert_eq!(
        settings(&user, OPENCODE),
        json!({"permission": {"*": "ask"}})
    );
    let mut expected: Value = serde_json::from_str(LIVED_IN[1].1).unwrap();
    expected["hooks"]["PostToolUse"] = json!([{"matcher": "*", "hooks": [theirs]}]);
    assert_eq!(settings(&user, CLAUDE_SETTINGS), expected);
}

#[test]
fn hosts_are_found_or_named_and_new_files_go_again() {
    let mut user = user_with(&[]);
    user.run(&["setup"]).exits(1).says("handraise setup codex");
    user.run(&["setup", "notepad"])
        .exits(2)
        .says("claude-code, codex, gemini, opencode");

    write(&user, "bin/codex", "");
    user.variables.push((
        "CODEX_HOME".into(),
        user.home().join("elsewhere").display().to_string(),
    ));
    user.run(&["setup"]).succeeds();
    assert!(!user.home().join(CLAUDE).exists());
    user.run(&["setup", "claude-code", "opencode"]).succeeds();
    let made = [
        "elsewhere/config.toml",
        CLAUDE,
        CLAUDE_SETTINGS,
        ".config/opencode/opencode.json",
    ];
    #[cfg(unix)]
    assert_eq!(made.map(|path| mode(&user, path)), [0o600; 4]);
    user.run(&["setup", "--remove"]).succeeds();
    assert!(made.iter().all(|path| !user.home().join(path).exists()));
}

#[test]
fn every_way_to_write_a_table_is_extended() {
    for (host, path, text) in [
        (
            "codex",
            CODEX,
            "mcp_servers = { other = { command = \"x\" } }\n",
        ),
        ("codex", CODEX, "mcp_servers.other.command = \"x\""),
        (
            "codex",
            CODEX,
            "[mcp_servers]\nhandraise = { command = \"old\" }\nother.command = \"x\"\n",
        ),
        ("codex", CODEX, ""),
        ("gemini", GEMINI, ""),
        ("gemini", GEMINI, "// nothing yet"),
        ("gemini", GEMINI, r#"{"mcpServers": null}"#),
    ] {
        let user = user_with(&[(path, text)]);
        user.run(&["setup", host]).succeeds();
        let servers = if host == "codex" {
            "mcp_servers"
        } else {
            "mcpServers"
        };
        assert_eq!(
            settings(&user, path)[servers]["handraise"]["command"],
            BINARY,
            "{text}"
        );
        user.run(&["setup", "--remove"]).succeeds();
        match text.contains("handraise") {
            true => assert_eq!(
                settings(&user, path)[servers],
                json!({"other": {"command": "x"}})
            ),
            false => assert_eq!(read(&user, path), text),
        }
    }
}

#[test]
fn a_file_that_does_not_fit_is_refused_and_its_host_left_alone() {
    for (path, text, says) in [
        (CLAUDE_SETTINGS, &b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        (CLAUDE_SETTINGS, b"[]", "no JSON object"),
        (CLAUDE_SETTINGS, b"\xff\xfe{\0}\0", "UTF-8"),
        (
            CLAUDE_SETTINGS,
            br#"{"permissions": {"allow": "all"}}"#,
            "`permissions.allow` must be a list",
        ),
        (
            CLAUDE_SETTINGS,
            br#"{"hooks": []}"#,
            "`hooks` must be a table",
        ),
        (
            CLAUDE_SETTINGS,
            br#"{"hooks": {}, "hooks": {}}"#,
            "written twice",
        ),
        (CODEX, b"a = 1\nkey = \"sk-secret\n", "line 2"),
        (
            CODEX,
            b"[[mcp_servers]]\nname = \"x\"\n",
            "`mcp_servers` must be a table",
        ),
    ] {
        let user = user_with(&[(GEMINI, "{}")]);
        write(&user, path, text);
        let refused = user.run(&["setup"]).exits(2).says(path).says(says);
        assert!(!refused.stderr.contains("sk-secret"));
        assert_eq!(fs::read(user.home().join(path)).unwrap(), text);
        assert!(!user.home().join(CLAUDE).exists());
        assert!(read(&user, GEMINI).contains("handraise"));
        assert!(user.run(&["doctor"]).exits(1).stdout.contains(says));
    }
}

#[test]
fn an_entry_with_a_url_is_the_users_own() {
    for (path, text) in [
        (
            CLAUDE,
            r#"{"mcpServers": {"handraise": {"type": "http", "url": "http://127.0.0.1:1/mcp"}}}"#,
        ),
        (
            CODEX,
            "[mcp_servers.handraise]\nurl = \"http://127.0.0.1:1/mcp\"\n",
        ),
        (
            GEMINI,
            r#"{"mcpServers": {"handraise": {"httpUrl": "http://127.0.0.1:1/mcp"}}}"#,
        ),
        (
            OPENCODE,
            r#"{"mcp": {"handraise": {"type": "remote", "url": "http://127.0.0.1:1/mcp"}}}"#,
        ),
    ] {
        let user = user_with(&[(path, text)]);
        user.run(&["setup"]).exits(2).says(path).says("by a URL");
        assert!(user.run(&["doctor"]).succeeds().stdout.contains("by a URL"));
        user.run(&["setup", "--remove"]).succeeds();
        assert_eq!(read(&user, path), text);
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_a_mode_are_kept_and_a_read_only_file_is_refused() {
    let user = user_with(&[("dotfiles/gemini.json", "{}"), (".gemini/other", "")]);
    let target = user.home().join("dotfiles/gemini.json");
    symlink(&target, user.home().join(GEMINI)).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o444)).unwrap();
    user.run(&["setup"]).exits(1).says("read-only");

    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    user.run(&["setup"]).succeeds();
    assert!(
        user.home().join(GEMINI).is_symlink()
            && read(&user, "dotfiles/gemini.json").contains("handraise")
    );
    assert_eq!(mode(&user, GEMINI), 0o640);
}

#[test]
fn a_moved_program_is_noticed_and_replaced_and_added_arguments_stay() {
    let user = user_with(&[]);
    user.run(&["setup", "claude-code", "gemini"]).succeeds();
    for path in [CLAUDE_SETTINGS, GEMINI] {
        // On Windows, JSON doubles the backslashes, and a hook's line has slashes in their place.
        let spellings = [r"\\", "/"].map(|separator| BINARY.replace('\\', separator));
        let moved = spellings.iter().fold(read(&user, path), |text, program| {
            text.replace(program, "/gone/handraise")
        });
        write(
            &user,
            path,
            moved.replace("\"72h\"", "\"1m\", \"--dialect\", \"cline\""),
        );
    }
    let report = user.run(&["doctor"]).exits(1).stdout;
    for part in [
        "`hooks.Stop`",
        "`mcpServers.handraise.command`",
        "Run `handraise setup gemini`",
    ] {
        assert!(report.contains(part), "{report}");
    }
    user.run(&["setup"]).succeeds();
    user.run(&["doctor"]).succeeds();
    assert_eq!(
        settings(&user, CLAUDE_SETTINGS)["hooks"]["Stop"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        settings(&user, GEMINI)["mcpServers"]["handraise"]["args"],
        json!(["mcp", "--timeout", "72h", "--dialect", "cline"])
    );
}

/// The shell that Claude Code gives this hook's line to.
fn shell_for(user: &User, hook: &Value) -> Command {
    let (program, flags) = match hook["shell"].as_str() {
        Some(shell) => (shell, &["-NoProfile", "-Command"][..]),
        None => ("/bin/sh", &["-c"][..]),
    };
    let mut shell = user.program(program);
    shell.env("PATH", std::env::var_os("PATH").unwrap());
    shell.args(flags).arg(hook["command"].as_str().unwrap());
    shell
}

#[test]
fn another_state_folder_reaches_the_server_and_the_hook_whatever_its_name() {
    let mut user = user_with(&[]);
    let state = user.home().join("it's $HOME `here`");
    user.variables
        .push(("HANDRAISE_HOME".into(), state.display().to_string()));
    user.run(&["setup", "claude-code", "codex"]).succeeds();
    assert_eq!(
        settings(&user, CODEX)["mcp_servers"]["handraise"]["env"],
        json!({"HANDRAISE_HOME": state})
    );
    let id = user.ask(&["Why?", "--conversation", "s"]);
    user.run(&["answer", &id, "Because"]).succeeds();

    user.variables.pop();
    write(
        &user,
        "event",
        r#"{"hook_event_name": "Stop", "session_id": "s"}"#,
    );
    let hook = settings(&user, CLAUDE_SETTINGS)["hooks"]["Stop"][0]["hooks"][0].take();
    let mut shell = shell_for(&user, &hook);
    shell.stdin(fs::File::open(user.home().join("event")).unwrap());
    assert!(
        Running::start(&mut shell)
            .finish()
            .succeeds()
            .stdout
            .contains(&id)
    );
    assert!(
        user.run(&["doctor"])
            .exits(1)
            .stdout
            .contains("HANDRAISE_HOME")
    );
}

#[test]
fn an_inbox_and_its_token_are_stored_in_private() {
    const CONFIG: &str = ".handraise/config.toml";
    let mut user = user_with(&[(CONFIG, "# mine\n[mcp]\ndialog = \"off\"\n")]);
    let store = ["setup", "--inbox", "http://127.0.0.1:1"];
    user.run(&store).exits(2).says("HANDRAISE_TOKEN");
    for (url, says) in [
        ("localhost:1", "https://"),
        ("postgres:inbox", "https://"),
        ("POSTGRES://127.0.0.1:1/inbox", "https://"),
        ("http://me:secret@127.0.0.1:1", "no user or password"),
    ] {
        user.run(&["setup", "--inbox", url]).exits(2).says(says);
    }

    user.variables
        .push(("HANDRAISE_TOKEN".into(), "hr_secret".into()));
    assert!(!user.run(&store).succeeds().stdout.contains("hr_secret"));
    assert_eq!(
        settings(&user, CONFIG),
        json!({"inbox": store[2], "token": "hr_secret", "mcp": {"dialog": "off"}})
    );
    #[cfg(unix)]
    assert_eq!(mode(&user, CONFIG), 0o600);

    user.variables.pop();
    assert_eq!(user.run(&store).succeeds().stdout, "Nothing was changed.\n");
    user.run(&["setup", "--inbox", "http://127.0.0.1:2"])
        .exits(2)
        .says("HANDRAISE_TOKEN");
    user.run(&["setup", "--remove", "--inbox", store[2]])
        .succeeds();
    assert_eq!(read(&user, CONFIG), "# mine\n[mcp]\ndialog = \"off\"\n");
}

#[test]
fn doctor_names_each_problem_and_its_remedy() {
    let user = user_with(&[
        (CLAUDE_SETTINGS, r#"{"disableAllHooks": true}"#),
        (CODEX, ""),
    ]);
    user.run(&["setup", "claude-code"])
        .succeeds()
        .says("`disableAllHooks`");
    user.configure("[mcp]\ndialgo = \"on\"\n");
    let report = user.run(&["doctor"]).exits(1).stdout;
    for part in [
        "did you mean `dialog`",
        "turns the hooks off",
        "Run `handraise setup codex`",
        "not installed: gemini, opencode",
    ] {
        assert!(report.contains(part), "{report}");
    }

    let mut user = user_with(&[("file", "")]);
    user.variables.push((
        "HANDRAISE_HOME".into(),
        user.home().join("file").display().to_string(),
    ));
    assert!(
        user.run(&["doctor"])
            .exits(1)
            .stdout
            .contains("FIX   inbox")
    );
}

#[test]
fn remove_takes_out_the_permission_of_an_earlier_dialect() {
    for set_up_again in [false, true] {
        let user = user_with(&[(CLAUDE_SETTINGS, LIVED_IN[1].1), (OPENCODE, "{}")]);
        user.run(&["setup"]).succeeds();
        for (path, arguments) in [
            (CLAUDE, "/mcpServers/handraise/args"),
            (OPENCODE, "/mcp/handraise/command"),
        ] {
            let mut all = settings(&user, path);
            let arguments = all.pointer_mut(arguments).unwrap().as_array_mut().unwrap();
            arguments.push("--dialect=cline".into());
            write(&user, path, all.to_string());
        }
        if set_up_again {
            user.run(&["setup"]).succeeds();
            assert!(read(&user, OPENCODE).contains("handraise_ask_question"));
        }
        user.run(&["setup", "--remove"]).succeeds();
        assert_eq!(read(&user, CLAUDE_SETTINGS), LIVED_IN[1].1);
        assert!(!user.home().join(OPENCODE).exists());
    }
}

#[test]
fn a_file_of_the_users_with_our_name_is_neither_replaced_nor_removed() {
    let (path, text) = (".config/opencode/plugins/handraise.js", "// mine\n");
    let user = user_with(&[(path, text)]);
    (user.run(&["setup", "opencode"]).exits(2)).says("handraise did not write it");
    user.run(&["setup", "opencode", "--remove"]).succeeds();
    assert_eq!(read(&user, path), text);
}

#[test]
fn codex_trusts_our_hooks_in_their_place_and_keeps_what_the_user_trusted() {
    let theirs = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say"}]}]}}"#;
    let user = user_with(&[(".codex/hooks.json", theirs)]);
    let hooks = user.home().join(".codex").join("hooks.json");
    let key = |group| format!("{}:stop:{group}:0", hooks.display());
    let trusted = |group, hash| {
        format!(
            "[hooks.state.{:?}]\ntrusted_hash = \"{hash}\"\n",
            key(group)
        )
    };
    write(&user, CODEX, trusted(0, "theirs"));
    user.run(&["setup"]).succeeds();
    let state = settings(&user, CODEX)["hooks"]["state"].take();
    assert_eq!(state[key(0)]["trusted_hash"], "theirs");

    // A later Codex may work the digest out in another way, and the user then reviews the hook.
    let ours = state[key(1)]["trusted_hash"].as_str().unwrap();
    write(&user, CODEX, read(&user, CODEX).replace(ours, "reviewed"));
    assert!(user.run(&["setup"]).stdout.contains("Nothing was changed"));

    user.run(&["setup", "--remove"]).succeeds();
    assert_eq!(read(&user, CODEX).trim(), trusted(0, "theirs").trim());
    assert_eq!(read(&user, ".codex/hooks.json"), theirs);
    assert!(!user.home().join(".codex/rules").exists());
}

#[test]
fn doctor_reports_a_denial_that_is_gone_or_overridden() {
    let late_rule = r#"{"permission": {"bash": {"git push*": "ask"}, "*": "allow"}}"#;
    let user = user_with(&[(OPENCODE, late_rule), (CLAUDE, "{}")]);
    user.run(&["setup"]).succeeds().says("the last rule wins");
    let mut claude = settings(&user, CLAUDE_SETTINGS);
    claude["permissions"]["deny"] = json!([]);
    write(&user, CLAUDE_SETTINGS, claude.to_string());
    user.run(&["away"]).succeeds();
    let report = user.run(&["doctor"]).exits(1).stdout;
    for said in [
        "the last rule wins",
        "outdated `permissions.deny`.",
        "`handraise back`",
    ] {
        assert!(report.contains(said), "{report}");
    }
}

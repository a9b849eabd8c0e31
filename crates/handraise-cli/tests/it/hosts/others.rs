//! `setup` and `doctor` for the hosts that get only the MCP server, where Linux has their files.
#![cfg(target_os = "linux")]

use std::fs;

use serde_json::json;

use super::setup::{read, settings, user_with, write};
use crate::harness::BINARY;

const CLINE: &str = ".cline/data/settings/cline_mcp_settings.json";
const COPILOT: &str = ".copilot/mcp-config.json";
const QWEN: &str = ".qwen/settings.json";
const VSCODE: &str = ".config/Code/User/mcp.json";
const WINDSURF: &str = ".codeium/windsurf/mcp_config.json";
const ZED: &str = ".config/zed/settings.json";

/// Each host, its file, its table of servers, and the file as people keep it.
const HOSTS: [(&str, &str, &str, &str); 8] = [
    (
        "claude-desktop",
        ".config/Claude/claude_desktop_config.json",
        "mcpServers",
        r#"{"preferences":{"menuBarEnabled":false}}"#,
    ),
    ("cline", CLINE, "mcpServers", "{\n  \"mcpServers\": {}\n}"),
    ("copilot", COPILOT, "mcpServers", "{}\r\n"),
    ("cursor", ".cursor/mcp.json", "mcpServers", ""),
    ("qwen", QWEN, "mcpServers", "{\"$version\": 4}\n"),
    (
        "vscode",
        VSCODE,
        "servers",
        "{\n\t// mine\n\t\"servers\": {\n\t\t\"other\": {\"command\": \"x\"}, // why\n\t},\n\t\"inputs\": []\n}",
    ),
    (
        "windsurf",
        WINDSURF,
        "mcpServers",
        r#"{"mcpServers": {"other": {"command": "x"}}}"#,
    ),
    (
        "zed",
        ZED,
        "context_servers",
        "// mine\n//\n{\n  \"agent\": { \"dock\": \"left\" }, /* why */\n  \"vim_mode\": true,\n}\n",
    ),
];

#[test]
fn each_is_set_up_once_and_undone_to_the_byte() {
    let user = user_with(&HOSTS.map(|(_, path, _, text)| (path, text)));
    let texts = || HOSTS.map(|(_, path, ..)| read(&user, path));
    let (original, before) = (texts(), user.run(&["doctor"]).succeeds().stdout);
    user.run(&["setup"]).succeeds();
    let after = user.run(&["doctor"]).succeeds().stdout;
    for (host, path, table, _) in HOSTS {
        let is_about_it = |line: &&str| line.starts_with(&format!("-     {host} "));
        assert!(
            before
                .lines()
                .find(is_about_it)
                .unwrap()
                .contains("not set up"),
            "{before}"
        );
        assert!(after.contains(&format!("ok    {host} ")), "{after}");
        let entry = &settings(&user, path)[table]["handraise"];
        assert_eq!([&entry["command"], &entry["args"][0]], [BINARY, "mcp"]);
    }
    for path in [VSCODE, ZED] {
        assert!(read(&user, path).contains("// mine") && read(&user, path).contains("why"));
    }
    assert_eq!(
        settings(&user, VSCODE)["servers"]["handraise"]["type"],
        "stdio"
    );
    assert_eq!(
        settings(&user, ZED)["agent"]["tool_permissions"]["tools"]["mcp:handraise:ask"],
        json!({"default": "allow"})
    );
    let cline = &settings(&user, CLINE)["mcpServers"]["handraise"];
    assert_eq!(cline["args"], json!(["mcp", "--timeout", "59m"]));
    assert_eq!(cline["timeout"], 3600);

    let once = texts();
    let again = user.run(&["setup"]).succeeds().stdout;
    assert!(again.ends_with("Nothing was changed.\n") && texts() == once);
    user.run(&["setup", "--remove"]).succeeds();
    assert_eq!(texts(), original);
}

#[test]
fn one_that_is_not_installed_gets_no_file_unless_it_is_named() {
    let user = user_with(&[("bin/zed", ""), ("bin/code", ""), ("bin/copilot", "")]);
    user.run(&["setup"]).exits(1).says("windsurf and zed");
    let report = user.run(&["doctor"]).succeeds().stdout;
    assert_eq!(report.lines().count(), 3, "{report}");

    for (host, path, ..) in HOSTS {
        user.run(&["setup", host]).succeeds();
        assert!(read(&user, path).contains("handraise"));
        user.run(&["setup", "--remove"]).succeeds();
        assert!(!user.home().join(path).exists(), "{path}");
    }
}

#[test]
fn remove_keeps_what_was_added_to_zeds_settings_since() {
    let user = user_with(&[(ZED, HOSTS[7].3)]);
    let original = settings(&user, ZED);
    user.run(&["setup"]).succeeds();
    write(&user, ZED, read(&user, ZED) + "// later\n");
    user.run(&["setup", "--remove"]).succeeds();
    assert_eq!(settings(&user, ZED), original);
    assert!(read(&user, ZED).ends_with("// later\n"));
}

#[test]
fn a_file_is_found_where_its_host_has_moved_it() {
    for (host, variable, path) in [
        (
            "cline",
            "CLINE_DIR",
            "moved/data/settings/cline_mcp_settings.json",
        ),
        (
            "cline",
            "CLINE_DATA_DIR",
            "moved/settings/cline_mcp_settings.json",
        ),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "moved"),
        ("copilot", "COPILOT_HOME", "moved/mcp-config.json"),
        ("qwen", "QWEN_HOME", "moved/settings.json"),
        ("zed", "XDG_CONFIG_HOME", "moved/zed/settings.json"),
        (
            "claude-desktop",
            "LOCALAPPDATA",
            "moved/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json",
        ),
    ] {
        let mut user = user_with(&[(path, "{}")]);
        let moved = user.home().join("moved").display().to_string();
        user.variables.push((variable.into(), moved));
        assert!(user.run(&["setup"]).succeeds().stdout.starts_with(host));
        assert!(read(&user, path).contains("handraise"), "{variable}");
    }
}

#[test]
fn windsurf_gets_its_new_file_unless_we_are_in_the_old_one() {
    let user = user_with(&[(WINDSURF, "{}")]);
    user.run(&["setup"]).succeeds();
    fs::create_dir_all(user.home().join(".config/devin")).unwrap();
    user.run(&["setup", "--remove"]).succeeds();
    user.run(&["setup"]).succeeds();
    assert_eq!(read(&user, WINDSURF), "{}");
    assert!(read(&user, ".config/devin/mcp_config.json").contains("handraise"));

    let theirs = r#"{"mcpServers": {"handraise": {"serverUrl": "http://127.0.0.1:1/mcp"}}}"#;
    user_with(&[(WINDSURF, theirs)])
        .run(&["setup"])
        .exits(2)
        .says("by a URL");
}

#[test]
fn a_server_that_the_user_turned_off_is_reported_and_stays_off() {
    for (path, text) in [
        (
            CLINE,
            r#"{"mcpServers": {"handraise": {"disabled": true}}}"#,
        ),
        (
            ZED,
            r#"{"context_servers": {"handraise": {"enabled": false}}}"#,
        ),
        (QWEN, r#"{"mcp": {"excluded": ["handraise"]}}"#),
        (
            ".copilot/settings.json",
            r#"{"disabledMcpServers": ["handraise"]}"#,
        ),
        (
            ".gemini/mcp-server-enablement.json",
            r#"{"handraise": {"enabled": false}}"#,
        ),
    ] {
        let user = user_with(&[(path, text)]);
        user.run(&["setup"]).succeeds().says("turns the server off");
        let report = user.run(&["doctor"]).exits(1).stdout;
        assert!(
            report.contains(&format!("{path} turns the server off")),
            "{report}"
        );
    }
}

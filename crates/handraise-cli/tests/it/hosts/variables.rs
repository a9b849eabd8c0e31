//! What Codex and Gemini CLI keep from a server, and what `setup` and `doctor` do about it.

use serde_json::json;

use super::setup::{read, settings, user_with, write};
use crate::clients::Served;
use crate::harness::User;

const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const CONFIG: &str = ".handraise/config.toml";

fn set(user: &mut User, name: &str, value: &str) {
    user.variables.push((name.into(), value.into()));
}

#[test]
fn variables_are_forwarded_by_name_once_they_are_set() {
    let mut user = user_with(&[(CODEX, ""), (GEMINI, "{}")]);
    user.run(&["setup"]).succeeds();
    set(&mut user, "PGPASSWORD", "secret");
    user.run(&["doctor"]).succeeds();

    set(&mut user, "https_proxy", "http://127.0.0.1:1");
    set(&mut user, "SSL_CERT_FILE", "/etc/ours.pem");
    set(&mut user, "XAUTHORITY", "/run/this-login");
    let report = user.run(&["doctor"]).exits(1).stdout;
    assert!(
        report.contains("env_vars") && report.contains("env.SSL_CERT_FILE"),
        "{report}"
    );
    user.run(&["setup"]).succeeds();
    user.run(&["doctor"]).succeeds();
    assert_eq!(
        settings(&user, GEMINI)["mcpServers"]["handraise"]["env"],
        json!({
            "SSL_CERT_FILE": "${SSL_CERT_FILE:-/etc/ours.pem}",
            "XAUTHORITY": format!("${{XAUTHORITY:-{}}}", user.home().join(".Xauthority").display()),
        })
    );

    set(
        &mut user,
        "HANDRAISE_INBOX",
        "postgres://app@127.0.0.1:1/db",
    );
    set(&mut user, "PGSSLMODE", "require");
    user.run(&["setup"]).succeeds();
    assert!(read(&user, CODEX).contains(
        r#""https_proxy", "SSL_CERT_FILE", "HANDRAISE_INBOX", "PGPASSWORD", "PGSSLMODE"]"#
    ));
    assert!(!read(&user, CODEX).contains("secret") && !read(&user, GEMINI).contains("PGPASSWORD"));

    // A shell without the variables finds nothing to change, and takes all of them out.
    user.variables.truncate(1);
    user.run(&["doctor"]).succeeds();
    user.run(&["setup", "--remove"]).succeeds();
    assert_eq!([read(&user, CODEX), read(&user, GEMINI)], ["", "{}"]);
}

#[test]
fn doctor_names_a_proxy_that_gemini_would_strip() {
    let mut user = user_with(&[(GEMINI, "{}")]);
    set(&mut user, "HTTPS_PROXY", "http://me:secret@127.0.0.1:1");
    user.run(&["setup"]).succeeds().says("strips HTTPS_PROXY");
    let report = user.run(&["doctor"]).exits(1).stdout;
    assert!(report.contains(r#""HTTPS_PROXY": "$HTTPS_PROXY""#) && !report.contains("secret"));

    let mut mended = settings(&user, GEMINI);
    mended["mcpServers"]["handraise"]["env"] = json!({"HTTPS_PROXY": "$HTTPS_PROXY"});
    write(&user, GEMINI, mended.to_string());
    user.run(&["doctor"]).succeeds();
}

#[test]
fn doctor_names_what_the_inbox_needs_and_the_config_lacks() {
    let team = User::new();
    let server = Served::start(&mut team.command(&["serve", "--listen", "0"]));
    let mut user = user_with(&[(GEMINI, "{}")]);
    user.run(&["setup"]).succeeds();
    set(&mut user, "HANDRAISE_INBOX", &server.url);
    set(&mut user, "HANDRAISE_TOKEN", &team.token("agent", "laptop"));
    let report = || user.run(&["doctor"]).exits(1).stdout;
    assert!(report().contains("HANDRAISE_INBOX is not stored, and Gemini CLI strips"));
    user.configure(format!("inbox = {:?}", server.url));
    assert!(report().contains("HANDRAISE_TOKEN is not stored"));
    user.run(&["setup", "--inbox", &server.url]).succeeds();
    user.run(&["doctor"]).succeeds();
}

#[test]
fn a_password_is_stored_for_its_own_database_alone() {
    const URL: &str = "postgres://app@127.0.0.1:1/db";
    let mut user = user_with(&[]);
    set(&mut user, "PGPASSWORD", "secret");
    user.run(&["setup", "--inbox", "postgres://app:own@127.0.0.1:1/db"])
        .succeeds();
    assert!(!read(&user, CONFIG).contains("secret"));
    assert!(
        !user
            .run(&["setup", "--inbox", URL])
            .succeeds()
            .stdout
            .contains("secret")
    );

    user.variables.pop();
    user.run(&["setup", "--inbox", URL]).succeeds();
    assert_eq!(
        settings(&user, CONFIG),
        json!({"inbox": URL, "token": "secret"})
    );
    user.run(&["setup", "--inbox", "postgres://app@127.0.0.1:2/db"])
        .succeeds();
    assert!(!read(&user, CONFIG).contains("secret"));
}

#[test]
#[ignore = "run by scripts/test-full postgres"]
fn a_stored_password_opens_postgres_without_the_variable() {
    let url = crate::teams::on_postgres()
        .variables
        .remove(0)
        .1
        .replace(":throwaway", "");
    let mut user = user_with(&[(GEMINI, "{}")]);
    user.configure(format!("inbox = {url:?}"));
    user.run(&["list"]).exits(1).says("password");
    set(&mut user, "PGPASSWORD", "throwaway");
    let report = user.run(&["doctor"]).exits(1).stdout;
    assert!(report.contains("PGPASSWORD is not stored"), "{report}");
    user.run(&["setup", "--inbox", &url]).succeeds();

    user.variables.pop();
    user.run(&["doctor"]).succeeds();
    set(&mut user, "HANDRAISE_INBOX", &url);
    user.ask(&["Why?"]);
}

#[test]
fn doctor_says_when_gemini_distrusts_this_folder() {
    let mut user = user_with(&[("project/inner/file", "")]);
    user.run(&["setup", "gemini"]).succeeds();
    let [home, here, inner] =
        ["", "project", "project/inner"].map(|path| user.home().join(path).display().to_string());
    for (rules, code) in [
        (json!({}), 0),
        (json!({&inner: "DO_NOT_TRUST"}), 0),
        (json!({&home: "DO_NOT_TRUST", &here: "TRUST_FOLDER"}), 0),
        (json!({&home: "DO_NOT_TRUST", &inner: "TRUST_PARENT"}), 0),
        (json!({&home: "TRUST_FOLDER", &here: "DO_NOT_TRUST"}), 1),
        (json!({&home: "DO_NOT_TRUST"}), 1),
    ] {
        write(&user, ".gemini/trustedFolders.json", rules.to_string());
        let report = user.run(&["doctor"]).exits(code).stdout;
        assert_eq!(
            report.contains("starts no MCP server"),
            code == 1,
            "{report}"
        );
    }
    set(&mut user, "GEMINI_CLI_TRUST_WORKSPACE", "true");
    user.run(&["doctor"]).succeeds();
}

//! Input that never ends is refused, and does not fill the memory.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::harness::{BINARY, Output, Running, User};

const ENDLESS: &str = "/dev/zero";

/// The limit makes a command that reads on fail, before it harms the machine.
fn limited(user: &User, arguments: &[&str]) -> Command {
    let mut command = user.program("sh");
    let script = r#"ulimit -v 2000000; exec "$0" "$@""#;
    command.args(["-c", script, BINARY]).args(arguments);
    command
}

fn run(user: &User, arguments: &[&str]) -> Output {
    let endless = File::open(ENDLESS).unwrap();
    Running::start(limited(user, arguments).stdin(endless)).finish()
}

fn with_endless(file: &str) -> User {
    let user = User::new();
    let path = user.home().join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(ENDLESS, path).unwrap();
    user
}

#[test]
fn eval_stops_at_the_first_line() {
    let refused = run(&User::new(), &["eval", ENDLESS]).exits(2);
    refused.says("line 1: it is longer than");
}

#[test]
fn standard_input_has_a_bound() {
    let user = User::new();
    let hook = run(&user, &["hook", "claude-code"]).exits(1);
    assert_eq!(hook.says("larger than 64 MiB").stdout, "");
    run(&user, &["pipe"]).exits(1).says("longer than 64 MiB");
}

#[test]
fn settings_and_certificates_have_a_bound() {
    let user = with_endless(".handraise/config.toml");
    run(&user, &["list"]).exits(1).says("larger than 16 MiB");
    let user = with_endless(".gemini/settings.json");
    let setup = run(&user, &["setup", "gemini"]);
    setup.exits(1).says("larger than 256 MiB");

    let user = User::new();
    user.configure(format!(
        "[server]\ntls_cert = '{ENDLESS}'\ntls_key = '{ENDLESS}'"
    ));
    run(&user, &["serve", "--listen", "0"]).says("larger than 16 MiB");
    user.configure(format!(
        "inbox = 'postgres://app@127.0.0.1:1/db?sslrootcert={ENDLESS}'"
    ));
    run(&user, &["list"]).exits(2).says("larger than 16 MiB");
}

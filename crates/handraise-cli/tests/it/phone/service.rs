use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::PathBuf;

use rustix::process::Pid;

use super::{Background, config, newcomer, phone};
use crate::clients::free_address;
use crate::harness::{BINARY, User};

const UNIT: &str = ".config/systemd/user/handraise.service";
const PLIST: &str = "Library/LaunchAgents/handraise.plist";

/// It really starts what the unit names, but knows only the quoting that a shell shares.
const SYSTEMCTL: &str = r#"
[ "$1" = --user ] || exit 1
[ -e no-bus ] && { echo "Failed to connect to bus" >&2; exit 1; }
stop() { [ -e pid ] && kill -9 "$(cat pid)"; rm -f pid; }
case $2 in
  is-active) [ -e pid ];;
  daemon-reload) cp .config/systemd/user/handraise.service loaded;;
  disable) stop;;
  restart)
    stop
    [ -e pretend ] && exit
    eval "exec env -i $(sed -n 's/^Environment=//p' loaded) $(sed -n 's/^ExecStart=//p' loaded)" >log 2>&1 &
    echo $! >pid;;
esac
"#;

/// As launchd does, it refuses a label that is loaded, and one that was booted out a moment ago.
const LAUNCHCTL: &str = r#"
case "$1 $2" in
  "print gui/"*/handraise) [ -e loaded ] && echo "state = running";;
  "print gui/"*) ;;
  "bootout gui/"*/handraise) mv loaded leaving;;
  "bootstrap gui/"*) [ -e leaving ] && { rm leaving; exit 5; }; [ ! -e loaded ] && cp "$3" loaded;;
  *) exit 64;;
esac
"#;

/// A user with a stand-in for a service manager. What that has started ends with this.
struct Managed(User);

impl Managed {
    fn by(program: &str, script: &str) -> Self {
        let user = newcomer();
        let path = user.home().join("bin").join(program);
        let start = "#!/bin/sh\nPATH=/usr/bin:/bin\ncd\necho \"$*\" >>calls";
        fs::write(&path, format!("{start}{script}")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        Self(user)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.home().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn kill_server(&self) {
        let id = self.read("pid").trim().parse().ok();
        drop(id.and_then(Pid::from_raw).map(Background));
        let _ = fs::remove_file(self.path("pid"));
    }

    fn with_odd_home(mut self) -> Self {
        let home = self.path(r#"a "b" \ 100% $x <&>"#).display().to_string();
        self.0.variables.push(("HANDRAISE_HOME".into(), home));
        self
    }
}

impl Drop for Managed {
    fn drop(&mut self) {
        self.kill_server();
    }
}

#[test]
fn a_systemd_unit_serves_the_page_and_follows_its_address() {
    let managed = Managed::by("systemctl", SYSTEMCTL);
    let user = &managed.0;
    let set_up = |url: &str| user.run(&phone(&["--url", url, "--service", "--no-test"]));
    let url = format!("http://{}", free_address());
    set_up(&url).succeeds().shows("enable-linger").shows(&url);
    assert!(managed.read("calls").contains("enable handraise.service"));
    let first = managed.read("pid");
    set_up(&url).succeeds().shows("No setting was changed");
    assert_eq!(managed.read("pid"), first);
    let moved = format!("http://{}", free_address());
    set_up(&moved)
        .succeeds()
        .shows(&format!("{moved}/#sign-in="));
    user.run(&["doctor"]).succeeds().shows("service: running");

    managed.kill_server();
    let report = user.run(&["doctor"]).exits(1).shows("no server runs");
    report.shows("journalctl --user -u handraise");
    fs::write(
        managed.path(UNIT),
        managed.read(UNIT).replace(BINARY, "/old"),
    )
    .unwrap();
    user.run(&["doctor"]).exits(1).shows("another copy");
    user.run(&phone(&["--service"])).succeeds();
    user.run(&["doctor"]).shows("service: running");

    user.run(&phone(&["--remove"])).succeeds();
    assert!(!managed.path(UNIT).exists() && !managed.path("pid").exists());
    assert_eq!(config(user), "");
}

#[test]
fn a_unit_quotes_its_paths_and_replaces_only_its_own_kind() {
    let mut managed = Managed::by("systemctl", SYSTEMCTL).with_odd_home();
    let install = phone(&["--service"]);
    fs::write(managed.path("no-bus"), "").unwrap();
    managed.0.run(&install).exits(1).says("connect to bus");
    fs::rename(managed.path("no-bus"), managed.path("pretend")).unwrap();
    managed
        .0
        .run(&phone(&["--service", "--dry-run"]))
        .succeeds();
    assert!(!managed.path(UNIT).exists());

    managed.0.run(&install).succeeds();
    let (unit, home) = (managed.read(UNIT), managed.0.home());
    let home = home.display();
    for line in [
        format!(r#"ExecStart="{BINARY}" serve --no-link"#),
        format!(r#"Environment="HANDRAISE_HOME={home}/a \"b\" \\ 100%% $x <&>""#),
    ] {
        assert!(unit.lines().any(|it| it == line), "{line} in {unit}");
    }

    managed.0.variables.pop();
    managed
        .0
        .run(&install)
        .exits(1)
        .says("another HANDRAISE_HOME");
    managed.0.run(&phone(&["--remove"])).succeeds();
    assert_eq!(managed.read(UNIT), unit);
}

#[test]
fn a_launchd_agent_is_loaded_replaced_and_removed() {
    let managed = Managed::by("launchctl", LAUNCHCTL).with_odd_home();
    let (user, install) = (&managed.0, phone(&["--service"]));
    user.run(&install).succeeds().shows("started");
    let plist = managed.read("loaded");
    let home = r#"/a "b" \ 100% $x &lt;&amp;&gt;</string>"#;
    assert!(plist.contains(home) && plist.contains(BINARY), "{plist}");
    user.run(&install).succeeds().shows("running already");

    fs::write(managed.path(PLIST), plist.replace(BINARY, "/old")).unwrap();
    user.run(&install).succeeds().shows("started");
    assert_eq!(managed.read(PLIST), plist);
    assert_eq!(managed.read("calls").matches("bootstrap").count(), 3);

    user.run(&phone(&["--remove", "--service"])).succeeds();
    assert!(!managed.path(PLIST).exists() && !managed.path("loaded").exists());
}

#[test]
fn no_service_is_installed_for_an_inbox_that_only_a_variable_names() {
    let mut managed = Managed::by("systemctl", SYSTEMCTL);
    let inbox = format!("postgres://{}/handraise", free_address());
    managed.0.variables.push(("HANDRAISE_INBOX".into(), inbox));
    let refused = managed.0.run(&phone(&["--service"])).exits(1);
    refused.says("would not get HANDRAISE_INBOX");
    assert!(!managed.path(UNIT).exists());
}

//! The parts from which a host's description makes its edits.

use handraise::Dialect;
use serde_json::{Value, json};

use super::hook_line::{Hook, HookLine};
use crate::{Edit, Host, Machine, SettingsFile};

/// A call is held for a long weekend, where a host's limit can be raised.
const HOLD_HOURS: u64 = 72;
pub(crate) const LIMIT_SECONDS: u64 = HOLD_HOURS * 60 * 60 + 60;
/// Hosts count a hook's time in milliseconds, which must fit in 31 bits.
const HOOK_WAIT_SECONDS: u64 = 14 * 24 * 60 * 60;
/// The commands by which an agent could approve itself, or make its own stops wait for it.
pub(crate) const FORBIDDEN: [&str; 2] = ["handraise answer", "handraise away"];
/// What a host shows while a hook holds its terminal.
pub(crate) const WAITING_WHILE_AWAY: &str =
    "handraise (if you are away, `handraise back` ends this wait)";

/// How one host is to start handraise.
pub(crate) struct Registration<'a> {
    host: &'a Host,
    pub(crate) machine: &'a Machine,
    /// The host's files, before any edit. The first lists its MCP servers.
    pub(crate) files: &'a [SettingsFile],
    /// False for the set-up of release 0.1.0, which took only questions.
    pub(crate) takes_stops: bool,
    /// The server's arguments, with any that the user has added, such as `--dialect`.
    pub(crate) arguments: Vec<String>,
}

impl<'a> Registration<'a> {
    pub(super) fn new(
        host: &'a Host,
        machine: &'a Machine,
        files: &'a [SettingsFile],
        takes_stops: bool,
    ) -> Self {
        // Some hosts list the arguments after the program, and others apart from it.
        let entry = files[0].get(host.entry).unwrap_or_default();
        let old = entry["command"].as_array().or(entry["args"].as_array());
        let old = old.into_iter().flatten().filter_map(Value::as_str);
        let mut added = old.skip_while(|word| *word != "mcp").skip(1);

        let mut arguments = vec!["mcp".to_owned()];
        let raised = host.client.has_limit_per_server;
        if raised {
            let hold = host.client.raised_hold.map(str::to_owned);
            let hold = hold.unwrap_or_else(|| format!("{HOLD_HOURS}h"));
            arguments.extend(["--timeout".to_owned(), hold]);
        }
        while let Some(word) = added.next() {
            match word {
                "--timeout" if raised => drop(added.next()),
                _ if raised && word.starts_with("--timeout=") => {}
                _ => arguments.push(word.to_owned()),
            }
        }
        Self {
            host,
            machine,
            files,
            takes_stops,
            arguments,
        }
    }

    /// The entry as most hosts take it, with `command`, `args` and `env`, and then the host's `own` keys.
    pub(crate) fn usual_entry(&self, own: impl IntoIterator<Item = Edit>) -> Vec<Edit> {
        let mut edits = vec![
            Edit::Own(self.host.entry.to_owned()),
            self.set("command", &*self.machine.program),
            self.set("args", &*self.arguments),
        ];
        edits.extend(own);
        edits.push(self.home_in("env"));
        edits
    }

    /// The path of a key in our entry.
    pub(crate) fn path(&self, key: &str) -> String {
        format!("{}.{key}", self.host.entry)
    }

    pub(crate) fn set(&self, key: &str, value: impl Into<Value>) -> Edit {
        Edit::Set(self.path(key), value.into())
    }

    /// Passes `HANDRAISE_HOME` on through the entry's table of `variables`.
    pub(crate) fn home_in(&self, variables: &str) -> Edit {
        let key = format!("{variables}.HANDRAISE_HOME");
        match &self.machine.handraise_home {
            Some(folder) => self.set(&key, &**folder),
            None => Edit::Unset(self.path(&key)),
        }
    }

    /// The edits by which `allow` lets our tools run. The server may have had any other dialect
    /// before, whose tool was allowed then and must go when we do.
    pub(crate) fn permissions(&self, allow: impl Fn(&[&str]) -> Vec<Edit>) -> Vec<Edit> {
        let words = self.arguments.iter().flat_map(|word| word.split('='));
        let named = words.skip_while(|word| *word != "--dialect").nth(1);
        let dialect: Dialect = named.and_then(|name| name.parse().ok()).unwrap_or_default();
        let all: Vec<_> = Dialect::ALL.iter().map(|one| one.tool_name()).collect();
        let mut edits = allow(&[dialect.tool_name(), "wait", "withdraw"]);
        edits.extend(allow(&all).into_iter().map(Box::new).map(Edit::Earlier));
        edits
    }

    /// The edits by which approvals and ended turns reach the inbox.
    pub(crate) fn for_stops(&self, edits: impl IntoIterator<Item = Edit>) -> Vec<Edit> {
        edits.into_iter().filter(|_| self.takes_stops).collect()
    }

    /// The handler of an event that never waits for a person, and would hold up all work if it hung.
    pub(crate) fn quick_hook(&self) -> Value {
        json!({"type": "command", "command": self.hook_line().text, "timeout": 60})
    }

    /// The handler of an event that may wait for a person, while the host shows `status`.
    pub(crate) fn waiting_hook(&self, status: Option<&str>) -> Value {
        let mut handler = self.quick_hook();
        handler["timeout"] = HOOK_WAIT_SECONDS.into();
        if let Some(status) = status {
            handler["statusMessage"] = status.into();
        }
        handler
    }

    /// The line that the host gives to a shell to run our hook.
    pub(crate) fn hook_line(&self) -> HookLine {
        let hook = Hook {
            program: &self.machine.program,
            home: self.machine.handraise_home.as_deref(),
            host: self.host.name,
        };
        hook.line()
    }
}

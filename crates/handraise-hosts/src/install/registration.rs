//! The parts from which a host's description makes its edits.

use handraise::Dialect;
use serde_json::Value;

use crate::{Edit, Host, Machine, SettingsFile};

/// A call is held for a long weekend, where a host's limit can be raised.
const HOLD_HOURS: u64 = 72;
pub(crate) const LIMIT_SECONDS: u64 = HOLD_HOURS * 60 * 60 + 60;

/// How one host is to start handraise.
pub(crate) struct Registration<'a> {
    host: &'a Host,
    pub(crate) machine: &'a Machine,
    /// The file that lists the host's MCP servers, before any edit.
    pub(crate) servers: &'a SettingsFile,
    /// The server's arguments, with any that the user has added, such as `--dialect`.
    pub(crate) arguments: Vec<String>,
}

impl<'a> Registration<'a> {
    pub(super) fn new(host: &'a Host, machine: &'a Machine, servers: &'a SettingsFile) -> Self {
        // Some hosts list the arguments after the program, and others apart from it.
        let entry = servers.get(host.entry).unwrap_or_default();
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
            servers,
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

    /// The line that the host gives to a shell to run our hook.
    pub(crate) fn hook_line(&self) -> String {
        let home = self.machine.handraise_home.as_deref().map(quoted);
        let prefix = home.map_or(String::new(), |home| format!("HANDRAISE_HOME={home} "));
        let program = quoted(&self.machine.program);
        format!("{prefix}{program} hook {}", self.host.name)
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    match word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

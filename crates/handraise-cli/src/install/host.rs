//! Where each host keeps its settings, and what handraise needs in them.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::ValueEnum;
use handraise::Dialect;
use serde_json::{Value, json};

use super::document::{at, items};
use super::edit::split;
use super::program::{on_path, path_in};
use super::{Edit, Program, SettingsFile};

/// How long a call is held where a host's limit can be raised: a long weekend.
const HOLD_HOURS: u64 = 72;
const LIMIT_SECONDS: u64 = HOLD_HOURS * 60 * 60 + 60;
/// Hosts count in milliseconds, which must fit in 31 bits.
const HOOK_SECONDS: u64 = 14 * 24 * 60 * 60;

/// Codex strips these, and without them no notice or page can appear.
const DESKTOP_VARIABLES: [&str; 6] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "BROWSER",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Opencode,
}

/// A host's files as they are, each with what must hold in it.
pub(crate) type Needs = Vec<(SettingsFile, Vec<Edit>)>;

impl Host {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub(crate) fn is_installed(self) -> bool {
        let program = match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
        };
        let used = self.folder().is_ok_and(|folder| folder.is_dir())
            || self.servers_file().is_ok_and(|file| file.is_file());
        used || on_path(program).next().is_some()
    }

    pub(crate) fn needs(self, program: &Program) -> Result<Needs> {
        let file = SettingsFile::read(self.servers_file()?)?;
        let settings = file.value();
        let entry = self.entry();
        let set = |key: &str, value: Value| Edit::Set(format!("{entry}.{key}"), value);
        let arguments = self.arguments(&settings);
        let tools = tool_names(&arguments);

        let mut edits = vec![Edit::Own(entry.to_owned())];
        let mut variables = "env";
        if self == Self::Opencode {
            variables = "environment";
            let command = [std::slice::from_ref(&program.path), &arguments].concat();
            edits.extend([set("type", json!("local")), set("command", json!(command))]);
        } else {
            edits.extend([
                set("command", json!(program.path)),
                set("args", json!(arguments)),
            ]);
        }
        let mut others = Vec::new();
        match self {
            Self::ClaudeCode => {
                let file = SettingsFile::read(self.folder()?.join("settings.json"))?;
                others.push((file, claude_code_settings(program, tools)));
            }
            Self::Codex => edits.extend([
                set("tool_timeout_sec", json!(LIMIT_SECONDS)),
                set("default_tools_approval_mode", json!("approve")),
                Edit::Include(
                    format!("{entry}.env_vars"),
                    DESKTOP_VARIABLES.map(String::from).into(),
                ),
            ]),
            Self::Gemini => {
                edits.extend([
                    set("timeout", json!(LIMIT_SECONDS * 1000)),
                    set("trust", json!(true)),
                ]);
            }
            Self::Opencode => {
                edits.push(set("timeout", json!(LIMIT_SECONDS * 1000)));
                // One word for all tools leaves no room for ours. This is its long form.
                if let Some(word) = settings["permission"].as_str() {
                    edits.push(Edit::Set("permission".to_owned(), json!({"*": word})));
                }
                edits.extend(permissions(tools, |tools| {
                    let path = |tool| format!("permission.handraise_{tool}");
                    let allow = |tool| Edit::Set(path(tool), json!("allow"));
                    tools.iter().map(allow).collect()
                }));
            }
        }
        let home = format!("{entry}.{variables}.HANDRAISE_HOME");
        edits.push(match &program.home {
            Some(folder) => Edit::Set(home, json!(folder)),
            None => Edit::Unset(home),
        });
        others.insert(0, (file, edits));
        Ok(others)
    }

    pub(crate) fn is_registered(self, file: &SettingsFile) -> bool {
        at(&file.value(), &split(self.entry())).is_some()
    }

    /// Whether the user has pointed the host at a server's `/mcp`. Such an entry is theirs, and a
    /// command beside its URL would be ignored or refused.
    pub(crate) fn is_registered_by_url(self, file: &SettingsFile) -> bool {
        at(&file.value(), &split(self.entry()))
            .is_some_and(|entry| ["url", "httpUrl"].iter().any(|&key| entry[key].is_string()))
    }

    /// The user's own settings that keep handraise from working. `setup` leaves them alone.
    pub(crate) fn obstacles(self, file: &SettingsFile) -> Vec<String> {
        let settings = file.value();
        let is = |path: &str, flag: bool| at(&settings, &split(path)) == Some(&json!(flag));
        let lists = |path: &str, start: &str| {
            let mut words = items(&settings, &split(path))
                .iter()
                .filter_map(Value::as_str);
            words.any(|word| word.starts_with(start))
        };
        let enabled = format!("{}.enabled", self.entry());
        let checks = match self {
            Self::ClaudeCode => vec![
                (
                    is("disableAllHooks", true),
                    "disableAllHooks",
                    "turns the hooks off: remove it",
                ),
                (
                    lists("permissions.deny", "mcp__handraise"),
                    "permissions.deny",
                    "forbids the tools: take handraise out of it",
                ),
                (
                    lists("permissions.ask", "mcp__handraise"),
                    "permissions.ask",
                    "puts a prompt before each question: take handraise out of it",
                ),
            ],
            Self::Codex | Self::Opencode => {
                vec![(
                    is(&enabled, false),
                    &*enabled,
                    "turns the server off: remove it",
                )]
            }
            Self::Gemini => vec![
                (
                    lists("mcp.excluded", "handraise"),
                    "mcp.excluded",
                    "turns the server off: take handraise out of it",
                ),
                (
                    lists("mcp.allowed", "") && !lists("mcp.allowed", "handraise"),
                    "mcp.allowed",
                    "leaves the server out: add \"handraise\" to it",
                ),
            ],
        };
        let found = checks.into_iter().filter(|(found, ..)| *found);
        found
            .map(|(_, key, advice)| format!("`{key}` in {} {advice}", file.path.display()))
            .collect()
    }

    fn entry(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Gemini => "mcpServers.handraise",
            Self::Codex => "mcp_servers.handraise",
            Self::Opencode => "mcp.handraise",
        }
    }

    /// The server's arguments, with any that the user has added, such as `--dialect`.
    fn arguments(self, settings: &Value) -> Vec<String> {
        let key = if self == Self::Opencode {
            "command"
        } else {
            "args"
        };
        let old = items(settings, &split(&format!("{}.{key}", self.entry())));
        let old = old.iter().filter_map(Value::as_str);
        let mut added = old.skip_while(|word| *word != "mcp").skip(1);

        let mut arguments = vec!["mcp".to_owned()];
        // Claude Code's limit can be raised only for all of its servers at once.
        let raised = self != Self::ClaudeCode;
        if raised {
            arguments.extend(["--timeout".to_owned(), format!("{HOLD_HOURS}h")]);
        }
        while let Some(word) = added.next() {
            match word {
                "--timeout" if raised => drop(added.next()),
                _ if raised && word.starts_with("--timeout=") => {}
                _ => arguments.push(word.to_owned()),
            }
        }
        arguments
    }

    fn folder(self) -> Result<PathBuf> {
        Ok(match self {
            Self::ClaudeCode => path_in("CLAUDE_CONFIG_DIR").unwrap_or(home()?.join(".claude")),
            Self::Codex => path_in("CODEX_HOME").unwrap_or(home()?.join(".codex")),
            Self::Gemini => path_in("GEMINI_CLI_HOME")
                .unwrap_or(home()?)
                .join(".gemini"),
            Self::Opencode => path_in("XDG_CONFIG_HOME")
                .unwrap_or(home()?.join(".config"))
                .join("opencode"),
        })
    }

    fn servers_file(self) -> Result<PathBuf> {
        let folder = self.folder()?;
        Ok(match self {
            Self::ClaudeCode => path_in("CLAUDE_CONFIG_DIR")
                .unwrap_or(home()?)
                .join(".claude.json"),
            Self::Codex => folder.join("config.toml"),
            Self::Gemini => folder.join("settings.json"),
            // It reads both of these.
            Self::Opencode => {
                let (plain, commented) =
                    (folder.join("opencode.json"), folder.join("opencode.jsonc"));
                let ours =
                    SettingsFile::read(plain.clone()).is_ok_and(|file| self.is_registered(&file));
                if commented.exists() && !ours {
                    commented
                } else {
                    plain
                }
            }
        })
    }
}

fn claude_code_settings(program: &Program, tools: [&str; 3]) -> Vec<Edit> {
    let hook = |event, matcher, seconds: u64| Edit::Hook {
        event,
        matcher,
        handler: json!({"type": "command", "command": program.hook_command(), "timeout": seconds}),
    };
    let mut stop = hook("Stop", None, HOOK_SECONDS);
    if let Edit::Hook { handler, .. } = &mut stop {
        handler["statusMessage"] = json!("handraise: waiting for any open question");
    }
    let mut edits = permissions(tools, |tools| {
        let names = tools.iter().map(|tool| format!("mcp__handraise__{tool}"));
        vec![Edit::Include(
            "permissions.allow".to_owned(),
            names.collect(),
        )]
    });
    edits.extend([
        hook("PermissionRequest", Some("AskUserQuestion"), HOOK_SECONDS),
        // These two never wait for a person, and would hold up all work if they hung.
        hook("PostToolUse", Some("*"), 60),
        hook("UserPromptSubmit", None, 60),
        stop,
    ]);
    edits
}

/// Allows `tools`. The server may have had any other dialect before, whose tool was allowed then.
fn permissions(tools: [&str; 3], allow: impl Fn(&[&str]) -> Vec<Edit>) -> Vec<Edit> {
    let all: Vec<_> = Dialect::ALL.iter().map(|one| one.tool_name()).collect();
    let earlier = allow(&all).into_iter().map(Box::new).map(Edit::Earlier);
    allow(&tools).into_iter().chain(earlier).collect()
}

fn tool_names(arguments: &[String]) -> [&'static str; 3] {
    let words = arguments.iter().flat_map(|argument| argument.split('='));
    let named = words.skip_while(|word| *word != "--dialect").nth(1);
    let dialect: Dialect = named.and_then(|name| name.parse().ok()).unwrap_or_default();
    [dialect.tool_name(), "wait", "withdraw"]
}

fn home() -> Result<PathBuf> {
    std::env::home_dir().context("cannot find the home folder: set HOME")
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            self.to_possible_value()
                .expect("no host is hidden")
                .get_name(),
        )
    }
}

//! Claude Code. `CLAUDE_CONFIG_DIR` moves both of the files that `setup` changes.
//!
//! Each of its hooks has one job:
//!
//! - `PermissionRequest` files approvals, plans and `AskUserQuestion`.
//! - `PostToolUse` records which answer Claude got, and names the requests that are settled.
//! - `PostToolBatch` clears the approvals that the dialog has settled.
//! - `UserPromptSubmit` ends a waiting `Stop` hook, names settled requests, and checks the prompt.
//! - `Stop` waits for the conversation's pending requests, and for a reply if the person is away.
//!
//! A dialog that has no hook, such as the one about trusting a folder, does not reach the inbox.
//! Neither does a turn that ends in an API error. `claude -p` does not offer `AskUserQuestion`, so
//! there Claude uses our `ask`.

mod background;
mod hooks;
mod permission;
mod question;

use std::time::Duration;

use serde_json::Value;

use super::{Host, HostFile, McpClient, Obstacle, lists};
use crate::Edit;
use crate::install::{FORBIDDEN, Registration};

pub(super) static HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    client: McpClient {
        // Past 120 s it tells the model that the result is no input from the user.
        hold: Duration::from_secs(110),
        cuts_messages: true,
        // Its limit on a call can be raised only for all of its servers at once.
        has_limit_per_server: false,
        conversation_variable: Some("CLAUDE_CODE_SESSION_ID"),
        scales_pictures: true,
        message_bytes: 14 << 20,
        ..McpClient::USUAL
    },
    program: "claude",
    folder: |machine| machine.folder("CLAUDE_CONFIG_DIR", ".claude"),
    files: &[
        HostFile {
            path: |machine| {
                Ok(machine
                    .folder("CLAUDE_CONFIG_DIR", "")?
                    .join(".claude.json"))
            },
            edits: |ours| ours.usual_entry([]),
        },
        HostFile {
            path: |machine| Ok((HOST.folder)(machine)?.join("settings.json")),
            edits: permissions_and_hooks,
        },
    ],
    entry: "mcpServers.handraise",
    obstacles: &[
        Obstacle {
            path: "disableAllHooks",
            applies: |disabled| *disabled == true,
            advice: "turns the hooks off: remove it",
        },
        Obstacle {
            path: "permissions.deny",
            applies: |rules| lists(rules, "mcp__handraise"),
            advice: "forbids the tools: take handraise out of it",
        },
        Obstacle {
            path: "permissions.ask",
            applies: |rules| lists(rules, "mcp__handraise"),
            advice: "puts a prompt before each question: take handraise out of it",
        },
    ],
    codec: Some(&hooks::Hooks),
    shell_variable: Some("CLAUDECODE"),
    server_socket: None,
};

const OUR_TOOLS: &str = "mcp__handraise__";

fn permissions_and_hooks(ours: &Registration) -> Vec<Edit> {
    let mut edits = ours.permissions(|tools| {
        let names = tools.iter().map(|tool| format!("{OUR_TOOLS}{tool}"));
        vec![Edit::Include(
            "permissions.allow".to_owned(),
            names.collect(),
        )]
    });
    let (only_questions, status) = match ours.takes_stops {
        true => (
            None,
            "handraise: waiting for any open question, or for your reply if you are away",
        ),
        false => (
            Some("AskUserQuestion"),
            "handraise: waiting for any open question",
        ),
    };
    let hook = |event, matcher, mut handler: Value| {
        // On Windows it would choose Git Bash, where that is installed.
        if ours.hook_line().needs_powershell {
            handler["shell"] = "powershell".into();
        }
        Edit::hook(event, matcher, handler)
    };
    edits.extend([
        hook("PermissionRequest", only_questions, ours.waiting_hook(None)),
        hook("PostToolUse", Some("*"), ours.quick_hook()),
        hook("UserPromptSubmit", None, ours.quick_hook()),
        hook("Stop", None, ours.waiting_hook(Some(status))),
    ]);
    // These miss other spellings, such as `handraise.exe`, and the PowerShell tool. The refusal by
    // `shell_variable` holds for those too.
    let rules = |command| [format!("Bash({command}*)"), format!("Bash(*/{command}*)")];
    edits.extend(ours.for_stops([
        hook("PostToolBatch", None, ours.quick_hook()),
        Edit::Include(
            "permissions.deny".to_owned(),
            FORBIDDEN.into_iter().flat_map(rules).collect(),
        ),
    ]));
    edits
}

//! Tells the model of results that it has not collected.
//!
//! Claude Code warns the model that a hook's text is no word from the user, so the text names only
//! ids, and the model fetches the answers with `wait`.

use std::time::Duration;

use anyhow::Result;
use handraise::Status;
use handraise_inbox::{Error, Query, Record};
use serde_json::{Value, json};

use super::event::reply;
use super::marks::Mark;
use super::{Hook, promptly};

/// A server that is down would otherwise add seconds to every tool call. `Stop` always tries.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5 * 60);
const INBOX: &str = "inbox";

impl Hook<'_> {
    /// `PostToolUse` of one of our own tools.
    pub(super) async fn adopt(&self) -> Result<()> {
        let response = self.event.tool_response.to_string();
        let pending = pending_id(&response);
        for id in self.marks.ids(Mark::Pending) {
            if response.contains(&id) && pending != Some(&*id) {
                self.marks.clear(Mark::Pending, &id);
            }
        }
        if let Some(id) = pending {
            self.marks.set(Mark::Own, id)?;
            self.marks.set(Mark::Pending, id)?;
        }
        if self.event.agent_id.is_some() {
            // The server cannot tell a subagent from the conversation that started it.
            for id in update_ids(&self.event.tool_response) {
                self.marks.set(Mark::Own, &id)?;
                self.marks.set(Mark::Missed, &id)?;
            }
        } else if let Some(id) = self.event.tool_input["id"].as_str() {
            self.marks.clear(Mark::Missed, id);
        }
        // In a dialect, an answer does not say which request it settles.
        if pending.is_none() && !self.marks.ids(Mark::Pending).is_empty() {
            self.look().await?;
        }
        Ok(())
    }

    /// During a turn: names each result once, and never waits.
    pub(super) async fn remind(&self) -> Result<()> {
        let open = self.look().await?;
        if let Some(text) = self.news(&open, Mark::Told)? {
            let event = &self.event.hook_event_name;
            reply(
                &json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}),
            )?;
        }
        Ok(())
    }

    /// As [`Hook::uncollected`], but it gives nothing for a while after a failure.
    async fn look(&self) -> Result<Vec<Record>> {
        let failed_at = self.marks.set_at(Mark::Unreachable, INBOX);
        if failed_at.is_some_and(|at| at.elapsed().is_ok_and(|age| age < REST_AFTER_FAILURE)) {
            return Ok(Vec::new());
        }
        self.marks.clear(Mark::Unreachable, INBOX);
        let catch_up = async {
            for id in self.marks.ids(Mark::Reply) {
                self.close_dialog(&id).await?;
            }
            self.uncollected().await
        };
        promptly(catch_up).await.inspect_err(|_| {
            let _ = self.marks.set(Mark::Unreachable, INBOX);
        })
    }

    /// This session's requests that are pending, or whose result has not reached it.
    pub(super) async fn uncollected(&self) -> Result<Vec<Record>> {
        // From before the reading, so that what another hook marks meanwhile stays.
        let mut no_longer_pending = self.marks.ids(Mark::Pending);
        let inbox = self.context.inbox().await?;
        let mut query = Query::all();
        query.conversation = Some(self.event.session_id.clone());
        query.uncollected = true;
        let mut open = inbox.list_all(&query).await?;
        for id in self.marks.ids(Mark::Own) {
            if open.iter().all(|seen| seen.id() != id) {
                match inbox.get(&id).await {
                    Err(Error::NotFound { .. }) => {}
                    record => open.push(record?),
                }
            }
        }
        open.retain(|record| {
            let has = |mark| self.marks.has(mark, record.id());
            (!record.collected || has(Mark::Missed)) && !has(Mark::Dialog)
        });
        for record in open.iter().filter(|record| !record.status().is_settled()) {
            self.marks.set(Mark::Pending, record.id())?;
            no_longer_pending.retain(|id| id != record.id());
        }
        for id in no_longer_pending {
            self.marks.clear(Mark::Pending, &id);
        }
        Ok(open)
    }

    /// What to tell the model of the results that do not have `mark` yet.
    pub(super) fn news(&self, open: &[Record], mark: Mark) -> Result<Option<String>> {
        let mut ids = Vec::new();
        for record in open {
            let is_news = !matches!(record.status(), Status::Pending | Status::Withdrawn);
            if is_news && self.marks.set(mark, record.id())? {
                ids.push(record.id());
            }
        }
        Ok(match &ids[..] {
            [] => None,
            [id] => Some(format!(
                "Your handraise request {id} is settled. Call the handraise `wait` tool with the id {id} now to get the result."
            )),
            _ => Some(format!(
                "Your handraise requests {} are settled. Call the handraise `wait` tool with each id now to get the results.",
                ids.join(", ")
            )),
        })
    }
}

/// The id in a pending result. Every dialect has it in the sentence of `next`.
fn pending_id(response: &str) -> Option<&str> {
    let (before, _) = response.split_once(" is pending: ")?;
    let (_, id) = before.rsplit_once("Request ")?;
    let is_id = (1..=32).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_id.then_some(id)
}

/// The ids in a result's `updates`, whether it comes as JSON, as text or as blocks of text.
fn update_ids(response: &Value) -> Vec<String> {
    match response {
        Value::String(text) => update_ids(&serde_json::from_str::<Value>(text).unwrap_or_default()),
        Value::Array(blocks) => blocks
            .iter()
            .flat_map(|block| update_ids(&block["text"]))
            .collect(),
        result => (result["updates"].as_array().into_iter().flatten())
            .filter_map(|update| update["id"].as_str().map(str::to_owned))
            .collect(),
    }
}

//! Tells the model of results that it has not collected.
//!
//! A host may warn the model that a hook's text is no word from the user. So the text names only
//! ids, and the model fetches the answers with `wait`.

use std::time::{Duration, SystemTime};

use handraise::{Kind, Status};
use handraise_inbox::Error::NotFound;
use handraise_inbox::{Query, Record};
use serde_json::Value;

use super::conversation::{Awaited, Stage};
use super::{Engine, HookProcess, Instruction, ToolUse, promptly};
use crate::error::Result;

/// A server that is down would otherwise add seconds to every tool call.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5 * 60);

impl<P: HookProcess> Engine<'_, P> {
    /// Names each result once during a turn, and never waits. An event gets one reply, so any
    /// `advice` goes along, even if the inbox fails.
    pub(super) async fn remind(&self, advice: Option<String>) -> Result<()> {
        let open = self.unless_resting(self.uncollected()).await;
        let news = open.and_then(|open| self.news(&open, |awaited| &mut awaited.reminded));
        let texts = Vec::from_iter(news.iter().flatten().cloned().chain(advice));
        if !texts.is_empty() {
            self.instruct(Instruction::Remind(texts.join("\n\n")))?;
        }
        news.map(drop)
    }

    /// Learns from one of our own tools which requests the conversation awaits.
    pub(super) async fn follow(&self, tool: &ToolUse) -> Result<()> {
        let parse = |text: &String| serde_json::from_str(text).ok();
        let blocks: Vec<Value> = tool.output.iter().filter_map(parse).collect();
        let result =
            (blocks.iter()).find_map(|block| block["id"].as_str().zip(block["status"].as_str()));
        let updates = (blocks.iter())
            .filter_map(|block| block["updates"].as_array())
            .flatten();
        self.conversation.update(|now| {
            if let Some((id, status)) = result {
                now.saw(id, status == "pending");
            }
            for id in updates.clone().filter_map(|update| update["id"].as_str()) {
                now.saw(id, false);
                // The MCP server cannot tell a subagent from the conversation that started it.
                if tool.by_subagent {
                    now.awaits(id).missed = true;
                }
            }
            if let Some(id) = tool.input["id"].as_str().filter(|_| !tool.by_subagent)
                && let Some(awaited) = now.requests.get_mut(id)
            {
                awaited.missed = false;
            }
        })?;
        if result.is_none() {
            self.unless_resting(self.follow_in_inbox(tool)).await?;
        }
        Ok(())
    }

    /// A result in another dialect has no field for its request, so the inbox is asked which of
    /// this machine's pending ones the call was about.
    async fn follow_in_inbox(&self, tool: &ToolUse) -> Result<Vec<Record>> {
        let mut query = Query::pending();
        query.machine = self.asker().machine;
        for record in self.process.inbox().await?.list_all(&query).await? {
            let id = record.id();
            let is_named = tool.output.iter().any(|text| text.contains(id));
            if is_named && (record.call == tool.input || tool.input["id"] == id) {
                self.conversation.update(|now| now.saw(id, true))?;
            }
        }
        self.uncollected().await
    }

    /// Stores any responses that an outage held back, then looks. For a while after a failure it
    /// does neither, and finds nothing.
    async fn unless_resting(
        &self,
        look: impl Future<Output = Result<Vec<Record>>>,
    ) -> Result<Vec<Record>> {
        let known = self.conversation.read();
        let is_recent = |at: SystemTime| at.elapsed().is_ok_and(|age| age < REST_AFTER_FAILURE);
        if known.unreachable_at.is_some_and(is_recent) {
            return Ok(Vec::new());
        }
        let catch_up = async {
            for dialog in &known.dialogs {
                if let Stage::Responded(_) = dialog.stage {
                    self.close_dialog(&dialog.id).await?;
                }
            }
            look.await
        };
        promptly(catch_up).await.inspect_err(|_| {
            let _ = (self.conversation).update(|now| now.unreachable_at = Some(SystemTime::now()));
        })
    }

    /// The conversation's requests that are pending, or whose result has not reached the model.
    /// All others are forgotten.
    pub(super) async fn uncollected(&self) -> Result<Vec<Record>> {
        let before = self.conversation.read().requests;
        let inbox = self.process.inbox().await?;
        let mut query = Query::all();
        query.conversation = Some(self.event.conversation.clone());
        query.uncollected = true;
        let mut found = inbox.list_all(&query).await?;
        for id in before.keys() {
            if found.iter().all(|record| record.id() != id) {
                match inbox.get(id).await {
                    Err(NotFound { .. }) => {}
                    record => found.push(record?),
                }
            }
        }
        self.conversation.update(|now| {
            let mut open = found.clone();
            open.retain(|record| {
                let is_missed = now.requests.get(record.id()).is_some_and(|it| it.missed);
                // A host's approval is of no use once its dialog has gone.
                let is_moot =
                    record.request.host_stop.is_some() && record.request.kind == Kind::Approval;
                (!record.collected || is_missed) && !is_moot && now.stage(record.id()).is_none()
            });
            // What another hook has noted since `before` is newer than these records, and stays.
            now.requests.retain(|id, awaited| {
                open.iter().any(|record| record.id() == id) || before.get(id) != Some(awaited)
            });
            for record in &open {
                now.saw(record.id(), !record.status().is_settled());
            }
            now.unreachable_at = None;
            open
        })
    }

    /// What to tell the model: the person's notes, and the results for which the flag `told` is not
    /// set yet. It sets it.
    pub(super) fn news(
        &self,
        open: &[Record],
        told: fn(&mut Awaited) -> &mut bool,
    ) -> Result<Option<String>> {
        let ids: Vec<_> = self.conversation.update(|now| {
            (open.iter())
                .filter(|record| !matches!(record.status(), Status::Pending | Status::Withdrawn))
                .map(Record::id)
                .filter(|id| !std::mem::replace(told(now.awaits(id)), true))
                .collect()
        })?;
        let results = match &ids[..] {
            [] => None,
            [id] => Some(format!(
                "Your handraise request {id} is settled. Call the handraise `wait` tool with the id {id} now to get the result."
            )),
            _ => Some(format!(
                "Your handraise requests {} are settled. Call the handraise `wait` tool with each id now to get the results.",
                ids.join(", ")
            )),
        };
        let mut news = (self.conversation).update(|now| std::mem::take(&mut now.notes))?;
        news.extend(results);
        Ok((!news.is_empty()).then(|| news.join("\n")))
    }
}

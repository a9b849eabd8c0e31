//! Follows the server's threads, and keeps a hook running for each stop.
//!
//! The server keeps a thread alive for as long as a client has resumed it. So that is done only from
//! a thread's first request until the end of its turn.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt as _;
use tokio::process::Command;
use tokio::task::{AbortHandle, JoinSet};

use super::server::Server;
use crate::Trouble;
use crate::error::{Error, Result};
use crate::hosts::codex::relayed::{FILE_CHANGE, last_text};

/// A turn that ended longer ago has been dealt with, and only shows because its thread was resumed.
const JUST_ENDED: Duration = Duration::from_secs(30);
/// An ended turn has no request, and so stands among a thread's stops under this id.
const ENDED_TURN: Value = Value::Null;

struct Watch<'a> {
    server: Server,
    hook: &'a dyn Fn() -> Result<Command>,
    threads: HashMap<String, Thread>,
    /// Each task gives the id of its stop, and the hook's reply.
    hooks: JoinSet<Option<(Value, Value)>>,
}

#[derive(Default)]
struct Thread {
    is_idle: bool,
    is_resumed: bool,
    /// Its folder, while its last turn has ended with a plan.
    plans_in: Option<Value>,
    /// The hooks of its stops, by the ids of their requests.
    stops: HashMap<Value, RunningHook>,
}

/// Dropping it closes the hook's output, on which the hook withdraws its request and ends.
struct RunningHook(AbortHandle);

pub(super) async fn run(
    socket: &Path,
    hook: &dyn Fn() -> Result<Command>,
    trouble: &Trouble<'_>,
) -> Result<()> {
    let Some(server) = Server::connect(socket).await? else {
        return Ok(());
    };
    let mut watch = Watch {
        server,
        hook,
        threads: HashMap::new(),
        hooks: JoinSet::new(),
    };
    // One thread's trouble is no reason to leave the others without.
    let go_on = |step: Result<()>| match step {
        Err(error @ Error::Protocol(_)) => {
            trouble.note(&error);
            Ok(())
        }
        step => step,
    };
    for id in watch.server.loaded_threads().await? {
        go_on(watch.catch_up(&id).await)?;
    }
    while !watch.threads.is_empty() {
        go_on(tokio::select! {
            message = watch.server.next() => match message {
                Some(message) => watch.take_in(&message).await,
                None => break,
            },
            Some(ended) = watch.hooks.join_next() => match ended {
                Ok(Some((request, reply))) => watch.pass_on(request, &reply).await,
                _ => Ok(()),
            },
        })?;
    }
    Ok(())
}

impl Watch<'_> {
    async fn catch_up(&mut self, id: &str) -> Result<()> {
        let thread = self.describe(id).await?;
        self.follow(id, &thread["status"]).await
    }

    async fn take_in(&mut self, message: &Value) -> Result<()> {
        let params = &message["params"];
        if message["method"] == "thread/started" && !is_aside(&params["thread"]) {
            self.drop_plans_in(&params["thread"]["cwd"]);
        }
        let Some(id) = params["threadId"].as_str() else {
            return Ok(());
        };
        match message["method"].as_str().unwrap_or_default() {
            // A request that no hook answers is left alone, since an error would count as a denial.
            _ if !message["id"].is_null() => self.hand_over_request(id, message).await,
            "thread/status/changed" => self.follow(id, &params["status"]).await,
            "serverRequest/resolved" => {
                if let Some(thread) = self.threads.get_mut(id) {
                    thread.stops.remove(&params["requestId"]);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    async fn follow(&mut self, id: &str, status: &Value) -> Result<()> {
        let thread = self.threads.entry(id.to_owned()).or_default();
        match status["type"].as_str() {
            Some("notLoaded") => drop(self.threads.remove(id)),
            Some("active") => {
                thread.is_idle = false;
                thread.stops.remove(&ENDED_TURN);
                let waits = status["activeFlags"]
                    .as_array()
                    .is_some_and(|it| !it.is_empty());
                if waits && !std::mem::replace(&mut thread.is_resumed, true) {
                    // This makes the server send the requests that are pending.
                    let params = json!({"threadId": id, "excludeTurns": true});
                    self.server.call("thread/resume", params).await?;
                }
            }
            Some(_) if thread.is_idle => {}
            Some(_) => {
                thread.is_idle = true;
                thread.stops.clear();
                if std::mem::take(&mut thread.is_resumed) {
                    let params = json!({"threadId": id});
                    self.server.call("thread/unsubscribe", params).await?;
                }
                self.hand_over_turn(id).await?;
            }
            None => return Err(Error::Protocol("a thread has no status".to_owned())),
        }
        Ok(())
    }

    async fn hand_over_request(&mut self, id: &str, request: &Value) -> Result<()> {
        // Each `thread/resume` sends the pending requests again.
        let is_new = |thread: &Thread| !thread.stops.contains_key(&request["id"]);
        if !self.threads.get(id).is_some_and(is_new) {
            return Ok(());
        }
        let thread = self.describe(id).await?;
        let mut event =
            json!({"thread": thread, "method": request["method"], "params": request["params"]});
        // The request has no diff, and only this call shows a change that is not made yet.
        if request["method"] == FILE_CHANGE {
            let page = json!({"limit": 1, "itemsView": "full"});
            let params = json!({"threadId": id, "excludeTurns": true, "initialTurnsPage": page});
            let resumed = self.server.call("thread/resume", params).await?;
            event["turn"] = resumed["initialTurnsPage"]["data"][0].clone();
        }
        self.start_hook(id, request["id"].clone(), &event)
    }

    async fn hand_over_turn(&mut self, id: &str) -> Result<()> {
        let thread = self.describe(id).await?;
        // The server refuses to list the turns of a thread that has not begun.
        if is_aside(&thread) || thread["preview"] == "" {
            return Ok(());
        }
        let params = json!({"threadId": id, "limit": 1, "itemsView": "full"});
        let turns = self.server.call("thread/turns/list", params).await?;
        let Some(turn) = turns["data"].get(0).filter(|turn| has_just_ended(turn)) else {
            return Ok(());
        };
        self.threads.entry(id.to_owned()).or_default().plans_in =
            last_text(turn, "plan").map(|_| thread["cwd"].clone());
        self.start_hook(id, ENDED_TURN, &json!({"thread": thread, "turn": turn}))
    }

    /// The terminal can carry a plan out in a new thread, and says nothing of it in the old one. An
    /// Allow would then start the plan a second time.
    ///
    /// The server does not say what was chosen in the terminal's "Implement this plan?" menu. So
    /// after "stay in Plan mode", the plan's request stays until the next turn. Likewise, that menu
    /// stays up after an answer in the inbox.
    fn drop_plans_in(&mut self, folder: &Value) {
        for thread in self.threads.values_mut() {
            if thread.plans_in.take_if(|its| its == folder).is_some() {
                thread.stops.remove(&ENDED_TURN);
            }
        }
    }

    async fn describe(&mut self, id: &str) -> Result<Value> {
        let read = self.server.call("thread/read", json!({"threadId": id}));
        Ok(read.await?["thread"].clone())
    }

    fn start_hook(&mut self, thread: &str, request: Value, event: &Value) -> Result<()> {
        let mut hook = (self.hook)()?;
        let hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut hook =
            hook.map_err(|error| Error::Other(format!("cannot start a hook: {error}")))?;
        let (event, id) = (event.to_string(), request.clone());
        let task = self.hooks.spawn(async move {
            hook.stdin.take()?.write_all(event.as_bytes()).await.ok()?;
            // Only a hook that has ended has noted its result as collected, which the next must see.
            let reply = hook.wait_with_output().await.ok()?.stdout;
            Some((id, serde_json::from_slice(&reply).ok()?))
        });
        let thread = self.threads.entry(thread.to_owned()).or_default();
        thread.stops.insert(request, RunningHook(task));
        Ok(())
    }

    /// Makes the calls of a hook's reply, and then sends its result. A denial must arrive even if
    /// its reason could not. The hook has ended by now, so its request reads as collected even if
    /// the server refuses a call.
    async fn pass_on(&mut self, request: Value, reply: &Value) -> Result<()> {
        let mut called = Ok(());
        for call in reply["calls"].as_array().into_iter().flatten() {
            let method = call["method"].as_str().unwrap_or_default();
            called = called.and(
                self.server
                    .call(method, call["params"].clone())
                    .await
                    .map(drop),
            );
        }
        if let Some(result) = reply.get("result") {
            (self.server.send(json!({"id": request, "result": result}))).await?;
        }
        called
    }
}

/// No person waits for the end of a thread that makes a title, or for that of a subagent.
fn is_aside(thread: &Value) -> bool {
    thread["ephemeral"] == true || thread["parentThreadId"].is_string()
}

fn has_just_ended(turn: &Value) -> bool {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let age = |ended| now.saturating_sub(Duration::from_secs(ended));
    turn["completedAt"]
        .as_u64()
        .is_none_or(|ended| age(ended) < JUST_ENDED)
}

impl Drop for RunningHook {
    fn drop(&mut self) {
        self.0.abort();
    }
}

//! Follows the server's threads, and keeps a hook running for each stop.
//!
//! The server keeps a thread alive for as long as a client has resumed it. So that is done only from
//! a thread's first request until the end of its turn.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::process::Command;
use tokio::task::{AbortHandle, JoinSet};

use super::server::Server;
use crate::Trouble;
use crate::error::{Error, Result};
use crate::hosts::FILE_CHANGE;

struct Watch<'a> {
    server: Server,
    hook: &'a dyn Fn() -> Result<Command>,
    threads: HashMap<String, Thread>,
    /// Each task gives the id of its stop's request, which is null for an ended turn, and the reply.
    hooks: JoinSet<Option<(Value, Value)>>,
}

#[derive(Default)]
struct Thread {
    is_idle: bool,
    is_resumed: bool,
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
                thread.stops.remove(&Value::Null);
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
        // No person waits for a thread that makes a title, for a subagent, or for one not yet begun.
        let is_aside = thread["ephemeral"] == true || thread["parentThreadId"].is_string();
        if is_aside || thread["preview"] == "" {
            return Ok(());
        }
        let params = json!({"threadId": id, "limit": 1, "itemsView": "full"});
        let turns = self.server.call("thread/turns/list", params).await?;
        match turns["data"].get(0) {
            Some(turn) => {
                self.start_hook(id, Value::Null, &json!({"thread": thread, "turn": turn}))
            }
            None => Ok(()),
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
            let reply = BufReader::new(hook.stdout.take()?)
                .lines()
                .next_line()
                .await;
            // Left to itself, an ended process would be cleared away only with the next one.
            tokio::spawn(async move { hook.wait().await });
            Some((id, serde_json::from_str(&reply.ok()??).ok()?))
        });
        let thread = self.threads.entry(thread.to_owned()).or_default();
        thread.stops.insert(request, RunningHook(task));
        Ok(())
    }

    /// A denial must arrive even if its reason could not.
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

impl Drop for RunningHook {
    fn drop(&mut self) {
        self.0.abort();
    }
}

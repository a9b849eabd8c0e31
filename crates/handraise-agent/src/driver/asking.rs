//! Putting requests to the handler, so that a resumed run gets the same ones back.

use handraise::{Ask, AskResult, Call, Kind, Request};

use super::Context;
use super::files::Asker;
use crate::check::gate;
use crate::questions::Asked;
use crate::state::{Next, Role};
use crate::{Agent, Error, Event, ToolCall, ToolResult};

impl Context<'_> {
    /// Puts a request about the call in hand to the person, and waits until it is settled. If the
    /// run is stopped meanwhile and resumed, a handler that stores requests gives the same one back.
    ///
    /// # Errors
    ///
    /// If the request is not valid, the handler fails, or it comes back with no answer.
    pub async fn ask(&mut self, request: &Request) -> Result<AskResult, Error> {
        let call =
            Call::from_request(request).map_err(|refusal| Error::Ask(refusal.to_string()))?;
        Ok(self.put(call, true, Asker::Hook).await?.result)
    }

    pub(crate) fn handler_shows_actions(&self) -> bool {
        self.agent.handler.shows_actions()
    }

    /// The `askUser` tool.
    pub(super) async fn ask_user(
        &mut self,
        tool: &ToolCall,
        mut call: Call,
    ) -> Result<ToolResult, Error> {
        if let Err(why) = self.load_files(&mut call) {
            // The calls beside it are held back, since the question is about to be mended.
            self.state_mut().thread_mut().is_outdated = true;
            return Ok(tool.error(format!("Nobody was asked, because {why}")));
        }
        if call.request.wait && self.subagent().is_none() {
            self.await_assumed(&call.request).await?;
        }
        let repeated = self.take_out_repeats(&mut call);
        if call.request.questions.is_empty() {
            // Calls beside it may have been made without heed of the answer.
            self.state_mut().thread_mut().is_outdated |= call.request.wait;
            return Ok(tool.result(repeated).pinned());
        }
        let most = self.settings().max_questions;
        if self.state().questions.len() >= most as usize {
            self.state_mut().thread_mut().is_outdated |= call.request.wait;
            return Ok(tool.error(format!(
                "Nobody was asked: this run has had its {most} rounds of questions. Choose, and state your assumption."
            )));
        }
        let mut questions = call.request.questions.iter();
        // A subagent is gone by the time of a late answer, and an open task needs a real one.
        let works_ahead = !call.request.wait
            && questions.all(|question| question.assume.is_some())
            && self.state().thread().role == Role::Main
            && !gate::needs_question(self).await?;
        if !works_ahead && !call.request.wait {
            call.request.wait = true;
            for question in &mut call.request.questions {
                question.assume = None;
            }
        }
        let asked = self.put(call, !works_ahead, Asker::Model).await?;
        let stands = works_ahead && (asked.is_pending() || asked.has_held());
        self.state_mut().thread_mut().is_outdated |= !stands;
        let result = tool.result(repeated + &asked.describe()).pinned();
        self.state_mut().questions.record(asked);
        Ok(result)
    }

    /// The harness's own question. Returns its result as the model reads it.
    pub(crate) async fn ask_own(&mut self, call: Call) -> Result<String, Error> {
        "check".clone_into(&mut self.place);
        let asked = self.put(call, true, Asker::Model).await?;
        let text = asked.describe();
        self.state_mut().questions.record(asked);
        Ok(text)
    }

    /// Tells the main agent of assumptions that were settled. True if it has something to act on.
    pub(super) async fn take_updates(&mut self, wait: bool) -> Result<bool, Error> {
        if self.subagent().is_some() {
            return Ok(false);
        }
        let has_concluded = matches!(self.state().next(), Next::Conclude(_));
        let pending: Vec<Asked> = self.state().questions.pending().cloned().collect();
        let mut is_told = false;
        for mut asked in pending {
            self.refresh(&mut asked, wait).await?;
            if asked.is_pending() {
                continue;
            }
            if !(has_concluded && asked.has_held()) {
                let news = format!(
                    "A question that you went ahead on is settled.\n{}",
                    asked.describe()
                );
                self.state_mut().tell(news);
                is_told = true;
            }
            self.state_mut().questions.record(asked);
            self.save()?;
        }
        Ok(is_told)
    }

    /// Asking again what it went ahead on is the model's only way to wait for that answer.
    async fn await_assumed(&mut self, request: &Request) -> Result<(), Error> {
        for question in &request.questions {
            let earlier = self.state().questions.earlier(request, question);
            if let Some(mut asked) = earlier.filter(|asked| asked.is_pending()).cloned() {
                self.refresh(&mut asked, true).await?;
                self.state_mut().questions.record(asked);
            }
        }
        Ok(())
    }

    async fn refresh(&mut self, asked: &mut Asked, wait: bool) -> Result<(), Error> {
        let call = Call::from_parts(asked.request.clone(), Vec::new(), asked.sent.clone());
        asked.result = self
            .send(call, asked.key.clone(), wait, Asker::Model)
            .await?;
        Ok(())
    }

    /// Leaves in `call` the questions that are new, and returns what became of the others.
    fn take_out_repeats(&self, call: &mut Call) -> String {
        let (request, mut rounds) = (call.request.clone(), Vec::new());
        call.request.questions.retain(|question| {
            let earlier = self.state().questions.earlier(&request, question);
            let earlier = earlier.filter(|_| request.kind == Kind::Question);
            rounds.extend(earlier.map(Asked::describe));
            earlier.is_none()
        });
        rounds.dedup();
        let told = rounds
            .iter()
            .map(|round| format!("You already asked this, so it was not asked again.\n{round}\n"));
        told.collect()
    }

    async fn put(&mut self, call: Call, wait: bool, asker: Asker) -> Result<Asked, Error> {
        let (request, sent) = (call.request.clone(), call.sent.clone());
        let key = format!(
            "run/{}/{}/{:016x}",
            self.run.id(),
            self.place,
            fingerprint(&request)
        );
        if !wait {
            request.files().try_for_each(|file| self.run.keep(file))?;
        }
        self.save()?;
        self.agent.emit(Event::Asking {
            request: request.clone(),
        });
        let result = self.send(call, key.clone(), wait, asker).await?;
        Ok(Asked {
            key,
            request,
            sent,
            result,
        })
    }

    async fn send(
        &mut self,
        call: Call,
        key: String,
        wait: bool,
        asker: Asker,
    ) -> Result<AskResult, Error> {
        let request = call.request.clone();
        let mut ask = Ask::new(call, ());
        ask.key = Some(key);
        ask.agent = self
            .subagent()
            .map(|name| format!("{}/{name}", Agent::NAME));
        ask.wait = wait;
        let result = ask.send(&*self.agent.handler).await;
        let mut result = result.map_err(|error| Error::Ask(error.to_string()))?;
        if result.status.is_settled() {
            self.receive(&request, &mut result, asker)?;
            let mut shown = result.clone();
            shown.take_secrets(&request);
            self.agent.emit(Event::Settled { result: shown });
        } else if wait {
            return Err(Error::Unanswered(result.id));
        }
        Ok(result)
    }
}

/// Tells apart the requests that hooks make about one call. FNV-1a, since it must not change
/// between releases; a store that finds other content under a key refuses it.
fn fingerprint(request: &Request) -> u64 {
    let bytes = serde_json::to_vec(&request.canonical())
        .unwrap_or_default()
        .into_iter();
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

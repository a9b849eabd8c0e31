//! One request and its reply: what each API is told, and how the reply is received.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatOptions, ChatRequest, ChatResponse, ChatStreamEvent, StreamEnd,
};
use serde_json::Value;

use super::chat::{self, Extras};
use super::retry::Failure;
use super::{Model, Prompt, Report, wire};
use crate::{Error, Event, Reply};

pub(super) struct Request {
    chat: ChatRequest,
    pub(super) options: ChatOptions,
}

impl Request {
    /// Sets a field of the body, in place of any that `genai` gives it.
    pub(super) fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.options.extra_body.get_or_insert_default()[name] = value.into();
    }
}

impl Model {
    pub(super) async fn stream(
        &self,
        prompt: Prompt<'_>,
        report: Report<'_>,
    ) -> Result<Reply, Error> {
        let (end, extras) = self.exchange(prompt, report).await?;
        wire::reply(self.route.adapter, end, extras)
    }

    /// Gets a reply, however it ends. An option that only we chose is given up if it is refused.
    pub(super) async fn exchange(
        &self,
        mut prompt: Prompt<'_>,
        report: Report<'_>,
    ) -> Result<(StreamEnd, Extras), Error> {
        loop {
            let has_our_temperature = self.is_local() && self.temperature.is_none();
            let refusal = match self.receive(self.request(prompt), report).await {
                Err(error) if error.is_rejection() => error,
                other => return other,
            };
            let reason = refusal.to_string();
            if has_our_temperature && reason.contains("temperature") {
                // Only a hosted model refuses it, so the server is a gateway after all.
                self.is_local.store(false, Relaxed);
            } else if prompt.is_short && reason.contains("_tokens") {
                // The limit has several names, and a gateway's alias hides which one the model takes.
                prompt.is_short = false;
            } else {
                return Err(refusal);
            }
        }
    }

    pub(super) fn request(&self, prompt: Prompt) -> Request {
        let adapter = self.route.adapter;
        let mut options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            .with_capture_raw_body(true)
            // Gemini's signatures come without this, and its older models refuse the option.
            .with_capture_reasoning_content(adapter != AdapterKind::Gemini);
        // Small local models call tools far worse at their servers' default of 1.
        options.temperature = self.temperature.or(self.is_local().then_some(0.0));
        // The limit leaves a reasoning model room to think, and stops a small one that repeats itself.
        options.max_tokens = (prompt.is_short).then_some(if self.is_local() { 1024 } else { 4096 });
        options.response_format = prompt.shape.cloned().map(Into::into);
        let mut request = Request {
            chat: wire::request(&self.id, adapter, prompt),
            options,
        };
        if adapter != AdapterKind::Gemini {
            request.set("model", self.id.name.as_str());
        }
        // Unless it hears that a cache is wanted, `genai` turns that of GPT-5.6 and later off.
        match adapter {
            AdapterKind::OpenAI => {
                // This way of saying so adds no field that a compatible server could refuse.
                request.options.cache_control = Some(CacheControl::Ephemeral5m);
                request.set("messages", chat::messages(&self.id, prompt));
            }
            AdapterKind::OpenAIResp => {
                request.options.prompt_cache_key = Some("handraise".to_owned());
                // `genai` would ask for a summary, which only a verified organisation may have.
                request.set("reasoning", Value::Null);
            }
            _ => {}
        }
        request
    }

    async fn receive(
        &self,
        request: Request,
        report: Report<'_>,
    ) -> Result<(StreamEnd, Extras), Error> {
        let adapter = self.route.adapter;
        let attempt = || async {
            let (end, extras) = self.in_any_form(&request, report).await?;
            match wire::failure(adapter, &end) {
                Some(reason) => Err(Failure::unfinished(reason)),
                None => Ok((end, extras)),
            }
        };
        self.retry.run(&self.id, attempt, report).await
    }

    async fn in_any_form(
        &self,
        request: &Request,
        report: Report<'_>,
    ) -> Result<(StreamEnd, Extras), Failure> {
        if !self.streams_badly.load(Relaxed) {
            match self.in_pieces(request, report).await? {
                Some(whole) => return Ok(whole),
                None if self.route.adapter != AdapterKind::OpenAI => return Err(Failure::cut_off()),
                // Compatible servers keep to the plain format far better than to the streamed.
                None => report(Event::Warning {
                    text:
                        "the server's stream was incomplete, so the reply is requested in one piece"
                            .to_owned(),
                }),
            }
        }
        let response = self.in_one_piece(request).await?;
        self.streams_badly.store(true, Relaxed);
        if let Some(text) = response.first_text().filter(|text| !text.is_empty()) {
            report(Event::Text {
                text: text.to_owned(),
            });
        }
        let mut extras = Extras::default();
        extras.add(&response.captured_raw_body.unwrap_or_default()["choices"][0]["message"]);
        let end = StreamEnd {
            captured_usage: Some(response.usage),
            captured_stop_reason: response.stop_reason,
            captured_content: Some(response.content),
            ..StreamEnd::default()
        };
        Ok((end, extras))
    }

    /// Streams a reply. Returns `None` if the response came to its end and held no whole reply.
    async fn in_pieces(
        &self,
        request: &Request,
        report: Report<'_>,
    ) -> Result<Option<(StreamEnd, Extras)>, Failure> {
        let extras = Arc::new(Mutex::new(Extras::default()));
        let seen = extras.clone();
        let options = request.options.clone().with_raw_frame_fn(move |_, frame| {
            let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
            seen.add(&frame.json().unwrap_or_default()["choices"][0]["delta"]);
        });
        let (target, chat) = (
            self.route.target(&self.id, self.key()),
            request.chat.clone(),
        );
        let response = self.client.exec_chat_stream(target, chat, Some(&options));
        let mut stream = response.await?.stream;
        while let Some(event) = stream.next().await {
            match event? {
                ChatStreamEvent::Chunk(chunk) if !chunk.content.is_empty() => {
                    report(Event::Text {
                        text: chunk.content,
                    });
                }
                ChatStreamEvent::End(end) => {
                    let mut extras = extras.lock().unwrap_or_else(PoisonError::into_inner);
                    let is_whole = wire::is_whole(self.route.adapter, &end, &extras);
                    return Ok(is_whole.then(|| (end, std::mem::take(&mut *extras))));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    pub(super) async fn in_one_piece(&self, request: &Request) -> Result<ChatResponse, Failure> {
        let (target, chat) = (
            self.route.target(&self.id, self.key()),
            request.chat.clone(),
        );
        let response = self.client.exec_chat(target, chat, Some(&request.options));
        Ok(response.await?)
    }
}

//! Gets the model's next reply, from a conversation that the model can take.

use super::Context;
use crate::error::LONGER_CONTEXT;
use crate::transcript::make_portable;
use crate::{Error, Message, Reply, fit, prompt};

impl Context<'_> {
    pub(super) async fn next_reply(&mut self, is_short: bool) -> Result<Reply, Error> {
        let (agent, tools) = (self.agent, self.tools());
        let (model, report) = (&agent.model, |event| agent.emit(event));
        let system = prompt::system(self.folder().root(), &tools, self.instructions.as_deref());
        let overhead = fit::tokens_before(&system, &tools);
        self.state_mut().thread_mut().hand_to(model.id());
        if let Some(length) = model.context_length().await {
            self.fit_into(length, overhead)?;
        }
        let messages = &self.state().thread().messages;
        let reply = match model
            .step(&system, messages, &tools, is_short, &report)
            .await
        {
            // A provider may bind reasoning to all that stood before it, or to an account. Which
            // changes break that bond is its own to say, so reasoning is sent until it is refused.
            Err(rejection)
                if rejection.is_rejection() && messages.iter().any(Message::has_thoughts) =>
            {
                let mut portable = messages.clone();
                make_portable(&mut portable);
                match model
                    .step(&system, &portable, &tools, is_short, &report)
                    .await
                {
                    Err(error) if error.is_rejection() => return Err(rejection),
                    other => other.inspect(|_| self.state_mut().thread_mut().messages = portable),
                }
            }
            other => other,
        }?;
        // Ollama counts cached tokens too, so a count this low means that it dropped messages.
        let read = usize::try_from(reply.usage.input).unwrap_or(usize::MAX);
        let sent = || overhead + fit::tokens_of_words(&self.state().thread().messages);
        if model.is_on_ollama() && read > 0 && read < sent() / 2 {
            let loss = format!(
                "Ollama read only {read} of about {} tokens, so the model may have lost the task and your answers",
                sent()
            );
            self.warn_of_context(loss);
        }
        Ok(reply)
    }

    /// Makes the conversation fit a context of `length` tokens, of which `overhead` are taken.
    fn fit_into(&mut self, length: usize, overhead: usize) -> Result<(), Error> {
        // An eighth is left for the reply.
        let room = (length - length / 8).saturating_sub(overhead);
        let messages = &self.state().thread().messages;
        if fit::tokens_of(messages) > room {
            let survey = self.state().survey.as_ref().map(|survey| &*survey.text);
            let fitted = fit::fit(messages, survey, room).ok_or(Error::ContextTooShort(length))?;
            self.state_mut().thread_mut().messages = fitted;
            self.warn_of_context(format!(
                "Ollama's context of {length} tokens is full, so tool results are cut to keep the task and your answers"
            ));
        }
        Ok(())
    }

    fn warn_of_context(&mut self, loss: String) {
        if !std::mem::replace(&mut self.has_warned_of_context, true) {
            self.agent.warn(format!("{loss}; {LONGER_CONTEXT}"));
        }
    }
}

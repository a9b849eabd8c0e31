//! The agent's handler: a request goes into the inbox, and shows on this terminal if there is one.

use anyhow::Result;
use handraise::{Ask, AskResult, Call, Handler, HandlerFuture};
use handraise_inbox::{Asker, NewRequest};
use handraise_terminal::Ending;

use crate::context::Context;
use crate::surface::{self, Preference};
use crate::{asking, output};

pub(super) struct InboxAndTerminal {
    pub(super) context: Context,
    pub(super) asker: Asker,
}

impl InboxAndTerminal {
    async fn ask(&self, ask: Ask) -> Result<AskResult> {
        let context = &self.context;
        let inbox = context.inbox().await?;
        let (mut call, mut asker) = (ask.call, self.asker.clone());
        if let Some(subagent) = ask.agent {
            // A server names every asker after its token.
            if inbox.is_remote() {
                call = signed(call, &subagent)?;
            }
            asker.agent = subagent;
        }
        let mut new = NewRequest::new(call, asker);
        new.key = ask.key;
        let session = inbox.session();
        let asked = session.ask(new).await?;
        let (record, preference) = (asked.record, Preference::default());
        let mut record = if record.status().is_settled() {
            record
        } else if !ask.wait {
            if !asked.joined {
                let place = asking::where_to_answer(context, &record).await?;
                output::tell(&format!(
                    "Going ahead while request {} is open. {place}",
                    record.id()
                ));
            }
            record
        } else if preference.shows_form(&inbox, &record) {
            // Ctrl-C does not withdraw, as it does for `ask`: a resumed run needs the answer.
            match surface::show(context, &inbox, &record, preference).await? {
                Ending::SettledElsewhere(record) => *record,
                _ => inbox.get(record.id()).await?,
            }
        } else {
            asking::wait_here(context, &session, record, preference, None).await?
        };
        if record.status().is_settled() {
            inbox.unpack(&mut record).await?;
            context.tray()?.sweep();
            asking::collect(&inbox, &record).await;
        }
        session.close().await;
        Ok(record.result)
    }
}

fn signed(call: Call, subagent: &str) -> Result<Call> {
    let mut request = call.request;
    let background = request.context.take().unwrap_or_default();
    let text = format!("From the subagent `{subagent}`.\n\n{background}");
    Ok(Call::from_request(&request.with_context(text.trim_end()))?)
}

impl Handler for InboxAndTerminal {
    fn shows_actions(&self) -> bool {
        true
    }

    fn handle(&self, ask: Ask) -> HandlerFuture<'_> {
        Box::pin(async {
            match self.ask(ask).await {
                Ok(result) => Ok(result.into()),
                Err(error) => Err(format!("{error:#}").into()),
            }
        })
    }
}

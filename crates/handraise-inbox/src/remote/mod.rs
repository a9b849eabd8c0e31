//! The inbox of a `handraise serve`, over its HTTP API.

mod ask;
mod client;
mod files;
mod held;
mod streams;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use handraise::{Answer, AskResult, Attachment, Kind, Secrets};
use jiff::Timestamp;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use self::client::{Client, exchange, send, send_with};
use self::held::Held;
use self::streams::Stream;
use crate::backend::{Backend, Memory, Settlement};
use crate::backoff::Backoff;
use crate::changes::Hub;
use crate::guard::{Holder, Holding};
use crate::local::Local;
use crate::principal::Principal;
use crate::{
    Asked, Error, Facets, Join, NewRequest, Page, Person, Query, Record, Result, Role,
    StatusFilter, Summaries, Surface, Trace, ticket,
};

/// Long enough for a server that restarts, and short enough for a mistyped address.
const FIRST_PATIENCE: Duration = Duration::from_secs(3);
/// A stale tunnel takes a connection and then says nothing.
const FIRST_REPLY: Duration = Duration::from_secs(20);

pub(crate) struct Remote {
    client: Client,
    hub: Arc<Hub>,
    events: OnceLock<Stream>,
    held: Held,
    /// A server of the first release takes a ticket for an ordinary retry key, cannot merge drafts,
    /// keeps no traces, and does not name the original of a reused answer.
    is_first_release: bool,
}

#[derive(Deserialize)]
struct Me {
    name: String,
    role: Role,
    /// A server that is too old for rules does not say.
    #[serde(default)]
    vouched: bool,
}

#[derive(Deserialize)]
struct Original {
    id: String,
}

/// Reads one member of a response.
macro_rules! member {
    ($name:ident: $kind:ty, $response:expr) => {{
        #[derive(Deserialize)]
        struct Response {
            $name: $kind,
        }
        let response: Result<Response> = $response;
        response.map(|response| response.$name)
    }};
}

impl Remote {
    /// Connects, and gives who the server says that the token is.
    pub(crate) async fn connect(url: &str, token: &str) -> Result<(Self, Principal)> {
        let client = Client::new(url, token)?;
        let me = client.route(Method::GET, &["me"]).timeout(FIRST_REPLY);
        let (me, _, headers): (Me, _, _) = exchange(me, Backoff::lasting(FIRST_PATIENCE)).await?;
        let remote = Self {
            client,
            hub: Arc::new(Hub::new()),
            events: OnceLock::new(),
            held: Held::default(),
            is_first_release: !headers.contains_key("handraise-tickets"),
        };
        let (role, voter) = (me.role, me.vouched.then(|| me.name.into()));
        Ok((remote, Principal::Client { role, voter }))
    }

    /// The route `requests/ID/ACTION`, for [`send_about`].
    fn action(&self, method: Method, id: &str, action: &str) -> RequestBuilder {
        self.client.route(method, &["requests", id, action])
    }

    async fn post(&self, id: &str, action: &str, person: &Person, body: &Value) -> Result<()> {
        let request = self.action(Method::POST, id, action);
        send_about::<IgnoredAny>(id, request.query(&[("via", person.via)]).json(body)).await?;
        Ok(())
    }

    /// Gives the same error as a local inbox for an answer that does not fit.
    async fn post_answer(
        &self,
        id: &str,
        action: &str,
        person: &Person,
        answer: &Answer,
    ) -> Result<()> {
        let posted = self.post(id, action, person, &json!(answer)).await;
        if let Err(Error::Invalid(_)) = posted {
            self.get(id).await?.request.check(answer)?;
        }
        posted
    }

    /// Sends a call that has its ticket, and reads the request that it gets.
    async fn send_call(&self, mut new: NewRequest, session: Option<&Holder>) -> Result<Asked> {
        let (mut accepted, is_new) = ask::ask(&self.client, &new, session).await?;
        // A repeat that could join would take the request back from an asker who was given its id.
        new.join = Join::Never;
        let mut record = self.get(&accepted.id).await?;
        // The server has not said that an answer which came between the two is this call's own.
        while record.status().is_settled() && !accepted.status.is_settled() {
            (accepted, _) = ask::ask(&self.client, &new, session).await?;
            record = self.get(&accepted.id).await?;
        }
        if let Some(session) = session {
            let can_be_taken_over = !accepted.status.is_settled()
                && new.key.is_none()
                && new.asker.conversation.is_some()
                && new.call.request.kind == Kind::Question;
            (self.held).attend(&session.id, record.id(), can_be_taken_over.then_some(new));
        }
        let joined = !is_new;
        Ok(Asked { record, joined })
    }

    fn filtered(&self, route: &str, query: &Query) -> RequestBuilder {
        let status = match query.status {
            StatusFilter::Any => "any",
            StatusFilter::Settled => "settled",
            StatusFilter::Is(status) => status.as_str(),
        };
        self.client.route(Method::GET, &[route]).query(&json!({
            "status": status, "order": query.order, "limit": query.limit, "uncollected": query.uncollected,
        })).query(&[("presence", query.presence)]).query(&[
            ("agent", &query.agent),
            ("project", &query.project),
            ("machine", &query.machine),
            ("conversation", &query.conversation),
            ("person", &query.person),
            ("search", &query.search),
            ("cursor", &query.cursor),
        ])
    }
}

/// Sends a request whose route holds `id`.
async fn send_about<T: DeserializeOwned>(id: &str, request: RequestBuilder) -> Result<T> {
    if !is_id(id) {
        return Err(Error::not_found(id));
    }
    match send(request).await {
        Err(Error::NotFound { .. }) => Err(Error::not_found(id)),
        other => other,
    }
}

/// Any other text, such as `..`, would name another route.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

async fn send_once<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let request = request.timeout(FIRST_PATIENCE);
    send_with(request, Backoff::lasting(Duration::ZERO)).await
}

#[async_trait]
impl Backend for Remote {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn local(&self) -> Option<&Local> {
        None
    }

    async fn hub(self: Arc<Self>) -> Result<Arc<Hub>> {
        self.events
            .get_or_init(|| Stream::of_events(&self.client, Arc::clone(&self.hub)))
            .started()
            .await;
        Ok(Arc::clone(&self.hub))
    }

    async fn ask(&self, mut new: NewRequest, session: Option<&Holder>, _: Memory) -> Result<Asked> {
        if let Some(session) = session {
            self.hold(session).await?;
        }
        // Such a server would not tell an asker that was cut off that its request is taken.
        if self.is_first_release && new.join == Join::Unattended {
            new.join = Join::Own;
        }
        new.retry_key = Some(ticket::for_call(new.retry_key.as_deref()));
        self.send_call(new, session).await
    }

    async fn ask_again(&self, session: &Holder, id: &str) -> Result<Option<Record>> {
        let Some(new) = self.held.call(&session.id, id) else {
            return Ok(None);
        };
        Ok(Some(self.send_call(new, Some(session)).await?.record))
    }

    async fn attend(&self, session: &Holder, id: &str, awaits: bool) -> Result<()> {
        self.hold(session).await?;
        self.held.attend(&session.id, id, None);
        let attend = self.client.attend(&session.id, id);
        send(attend.query(&[("awaits", awaits)])).await
    }

    async fn remind(&self, session: &Holder, id: &str) {
        if self.held.contains(&session.id) {
            let _ = send::<()>(self.client.attend(&session.id, id)).await;
        }
    }

    async fn hold(&self, holder: &Holder) -> Result<bool> {
        let parameter = match &holder.holding {
            Holding::Session(_) => ("session", &*holder.id),
            Holding::Surface(Surface::Inbox) => ("inbox", "true"),
            Holding::Surface(Surface::Form(id)) => ("form", &**id),
            _ => {
                return Err(Error::Forbidden(
                    "a server cannot stand on another server's inbox".to_owned(),
                ));
            }
        };
        let open = |attended| {
            let request = self
                .client
                .route(Method::GET, &["presence"])
                .query(&[parameter]);
            Stream::of_presence(request, self.client.clone(), &holder.id, attended)
        };
        self.held.enter(&holder.id, open).await;
        Ok(true)
    }

    async fn leave(&self, holder: &Holder) -> Result<()> {
        let was_held = self.held.leave(&holder.id);
        // The closed stream says it too, but perhaps after this asker's next call has come in.
        if was_held && matches!(holder.holding, Holding::Session(_)) {
            let request = self
                .client
                .route(Method::DELETE, &["presence"])
                .query(&[("session", &holder.id)]);
            send_once::<()>(request).await?;
        }
        Ok(())
    }

    async fn surfaces(&self) -> Result<Vec<Surface>> {
        member!(surfaces: Vec<Surface>, send(self.client.route(Method::GET, &["surfaces"])).await)
    }

    async fn get(&self, id: &str) -> Result<Record> {
        send_about(id, self.client.route(Method::GET, &["requests", id])).await
    }

    async fn ids(&self, prefix: &str, _: Query) -> Result<Vec<String>> {
        member!(ids: Vec<String>, send(self.client.route(Method::GET, &["ids"]).query(&[("prefix", prefix)])).await)
    }

    async fn list(&self, query: Query) -> Result<Page> {
        send(self.filtered("requests", &query)).await
    }

    async fn summaries(&self, query: Query) -> Result<Summaries> {
        let mut page: Summaries = send(self.filtered("summaries", &query)).await?;
        // A server of the first release sends none.
        for summary in page.requests.iter_mut().filter(|it| it.standing.is_empty()) {
            summary.standing = summary.status.to_string();
        }
        Ok(page)
    }

    async fn count(&self, query: Query) -> Result<u64> {
        member!(count: u64, send(self.filtered("count", &query)).await)
    }

    async fn facets(&self, query: Query) -> Result<Facets> {
        send(self.filtered("facets", &query)).await
    }

    async fn original(&self, reuse: &Record) -> Result<Option<Record>> {
        if reuse.reused_second().is_none() {
            return Ok(None);
        }
        if self.is_first_release {
            return Ok(reuse.original_among(self.remembered().await?));
        }
        let view = send_about(reuse.id(), self.action(Method::GET, reuse.id(), "view"));
        match member!(original: Option<Original>, view.await)? {
            Some(Original { id }) => self.get(&id).await.map(Some),
            None => Ok(None),
        }
    }

    async fn traces(&self) -> Result<Vec<Trace>> {
        if self.is_first_release {
            return Ok(Vec::new());
        }
        member!(traces: Vec<Trace>, send(self.client.route(Method::GET, &["traces"])).await)
    }

    async fn settle(&self, id: &str, settlement: Settlement) -> Result<Record> {
        match settlement {
            Settlement::Answer(answer, person) => {
                self.post_answer(id, "answer", &person, &answer).await?;
            }
            Settlement::Decline(reason, person) => {
                let body = json!({"reason": reason});
                self.post(id, "decline", &person, &body).await?;
            }
            Settlement::Withdraw => {
                send_about::<IgnoredAny>(id, self.action(Method::POST, id, "withdraw")).await?;
            }
        }
        self.get(id).await
    }

    async fn supersede(&self, id: &str, answer: &Answer, person: &Person) -> Result<Record> {
        self.post_answer(id, "supersede", person, answer).await?;
        self.get(id).await
    }

    async fn collect(&self, id: &str, agent: Option<&str>) -> Result<()> {
        // The token may see more than the handle does.
        if let Some(agent) = agent
            && self.get(id).await?.asker.agent != agent
        {
            return Err(Error::not_found(id));
        }
        send_about::<()>(id, self.action(Method::POST, id, "collect")).await?;
        // The server leaves a pending request as it is, and that one still needs its asker.
        if self.held.is_attended(id) {
            let read = send_once::<Record>(self.client.route(Method::GET, &["requests", id]));
            if read.await.is_ok_and(|record| record.collected) {
                self.held.release(id);
            }
        }
        Ok(())
    }

    async fn mark_stopped(&self, id: &str) -> Result<()> {
        send_about(id, self.action(Method::POST, id, "stopped")).await
    }

    async fn attachment(&self, id: &str, file: &str) -> Result<Attachment> {
        files::get(self, id, file).await
    }

    async fn attach(&self, id: &str, file: Attachment) -> Result<Attachment> {
        files::attach(self, id, &file).await
    }

    async fn secrets(&self, record: &Record) -> Result<Option<Secrets>> {
        let look = (self.action(Method::GET, record.id(), "result")).query(&[("collect", false)]);
        let mut result: AskResult = send_about(record.id(), look).await?;
        Ok(Some(result.take_secrets(&record.request)))
    }

    async fn draft(&self, id: &str, _: &str) -> Result<Option<Answer>> {
        member!(draft: Option<Answer>, send_about(id, self.action(Method::GET, id, "draft")).await)
    }

    async fn save_draft(&self, id: &str, _: &str, draft: &Answer) -> Result<()> {
        send_about(id, self.action(Method::PUT, id, "draft").json(draft)).await
    }

    async fn merge_draft(
        &self,
        id: &str,
        person: &str,
        seen: &Answer,
        draft: &Answer,
    ) -> Result<Option<Answer>> {
        if self.is_first_release {
            let stored = self.draft(id, person).await?.unwrap_or_default();
            let merged = stored.merged(seen, draft);
            self.save_draft(id, person, &merged).await?;
            return Ok(Some(merged).filter(|merged| *merged != Answer::new()));
        }
        let body = json!({"seen": seen, "draft": draft});
        let request = self.action(Method::PATCH, id, "draft").json(&body);
        member!(draft: Option<Answer>, send_about(id, request).await)
    }

    async fn remembered(&self) -> Result<Vec<Record>> {
        member!(requests: Vec<Record>, send(self.client.route(Method::GET, &["remembered"])).await)
    }

    async fn forget(&self, id: &str) -> Result<()> {
        send_about(id, self.client.route(Method::DELETE, &["remembered", id])).await
    }

    async fn sign_in_link(&self) -> Result<Option<String>> {
        let request = self.client.route(Method::POST, &["sign-in-links"]);
        member!(secret: String, send(request).await).map(Some)
    }
}

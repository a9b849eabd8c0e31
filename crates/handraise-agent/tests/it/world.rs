//! A project, a model that follows a script, and a person who does too.

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use handraise::{Answer, Ask, Reaction, Response};
use handraise_agent::{Agent, Check, Error, Event, Model, Outcome, Retry, Run, Settings};
use scripted_model::{Api, Request, ScriptedModel, Service, Turn, finds_open};
use serde_json::json;
use tempfile::TempDir;

pub(crate) const APIS: [Api; 3] = [Api::OpenAiChat, Api::Anthropic, Api::Gemini];
pub(crate) const KEY: &str = "dummy-key-for-tests";
pub(crate) const OPEN_TASK: &str = "Add caching";
pub(crate) const EXACT_TASK: &str = "Set PORT to 8080 on line 1 of src/config.ts";

pub(crate) struct World {
    root: TempDir,
    api: Api,
    service: Option<Service>,
    model: String,
    pub(crate) server: ScriptedModel,
    pub(crate) settings: Settings,
    responses: Arc<Mutex<VecDeque<Response>>>,
    asks: Arc<Mutex<Vec<Ask>>>,
    events: Arc<Mutex<Vec<Event>>>,
}

impl World {
    pub(crate) fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        Self::on(Api::OpenAiChat, turns)
    }

    pub(crate) fn on(api: Api, turns: impl IntoIterator<Item = Turn>) -> Self {
        // A request that the API's rules refuse takes no turn from this queue.
        let turns = Mutex::new(VecDeque::from_iter(turns));
        let next = move |_: &Request| {
            turns
                .lock()
                .unwrap()
                .pop_front()
                .unwrap_or_else(Turn::script_ended)
        };
        Self::of(api, ScriptedModel::with(next))
    }

    /// The model asks `script` for each turn.
    pub(crate) fn with(script: impl Fn(&Request) -> Turn + Send + Sync + 'static) -> Self {
        Self::of(Api::OpenAiChat, ScriptedModel::with(script))
    }

    fn of(api: Api, server: ScriptedModel) -> Self {
        let world = Self {
            root: TempDir::new().unwrap(),
            api,
            service: None,
            model: String::from(match api {
                Api::Anthropic => "anthropic/claude-sonnet-4-6",
                Api::Gemini => "gemini/gemini-2.5-pro",
                _ => "openai/small",
            }),
            server: server.judging(finds_open(OPEN_TASK)),
            settings: Settings::default(),
            responses: Arc::default(),
            asks: Arc::default(),
            events: Arc::default(),
        };
        world.put("README.md", "A shop.\n");
        world.put("src/config.ts", "export const PORT = 3000;\n");
        world.put("src/cache.ts", "// Redis is installed and unused.\n");
        world
    }

    /// Has the ambiguity check get this reply on any task.
    pub(crate) fn judging(mut self, reply: Turn) -> Self {
        self.server = self.server.judging(move |_| reply.clone());
        self
    }

    /// A path beside the project.
    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.outside("project").join(name)
    }

    pub(crate) fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn file(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    /// Past these, nobody answers.
    pub(crate) fn person(&self, responses: impl IntoIterator<Item = Response>) {
        self.responses.lock().unwrap().extend(responses);
    }

    pub(crate) fn choose_model(&mut self, id: &str, api: Api) {
        (self.model, self.api, self.service) = (id.to_owned(), api, None);
    }

    pub(crate) fn choose_service(&mut self, id: &str, service: Service) {
        (self.model, self.service) = (id.to_owned(), Some(service));
    }

    pub(crate) fn model(&self) -> Model {
        let mut retry = Retry::default();
        (retry.times, retry.first_pause) = (2, Duration::from_millis(1));
        let url = match self.service {
            Some(service) => self.server.base_url_of(service),
            None => self.server.base_url(self.api),
        };
        Model::new(self.model.parse().unwrap(), Some(&url), Some(KEY.into()))
            .unwrap()
            .retry(retry)
    }

    pub(crate) fn agent(&self) -> Agent {
        let (responses, asks, events) = (
            self.responses.clone(),
            self.asks.clone(),
            self.events.clone(),
        );
        let person = move |ask: Ask| {
            asks.lock().unwrap().push(ask);
            responses.lock().unwrap().pop_front().unwrap_or_else(nobody)
        };
        Agent::new(self.path(""), self.model(), person)
            .unwrap()
            .settings(self.settings.clone())
            .environment([("PATH".into(), std::env::var_os("PATH").unwrap())])
            .subscribe(move |event| events.lock().unwrap().push(event.clone()))
    }

    pub(crate) async fn check(&self) -> Check {
        Check::new(self.path(""), self.model()).await.unwrap()
    }

    pub(crate) async fn run(&self, task: &str) -> Result<Outcome, Error> {
        self.agent().run(&mut Run::new(task)).await
    }

    pub(crate) fn asks(&self) -> Vec<Ask> {
        self.asks.lock().unwrap().clone()
    }

    pub(crate) fn questions(&self) -> Vec<String> {
        let asks = self.asks();
        let questions = asks.iter().flat_map(|ask| &ask.request().questions);
        questions
            .map(|question| question.question.clone())
            .collect()
    }

    pub(crate) fn events(&self) -> Vec<Event> {
        self.events.lock().unwrap().clone()
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let texts = self.events().into_iter().filter_map(|event| match event {
            Event::Warning { text, .. } => Some(text),
            _ => None,
        });
        texts.collect()
    }

    /// The requests for a turn of the script.
    pub(crate) fn requests(&self) -> Vec<Request> {
        self.server.requests()
    }

    pub(crate) fn judgements(&self) -> Vec<Request> {
        self.server.judgements()
    }

    /// The requests for the judge, and then those for the script.
    pub(crate) fn all_requests(&self) -> Vec<Request> {
        [self.judgements(), self.requests()].concat()
    }

    pub(crate) fn last_request(&self) -> Request {
        self.requests().pop().unwrap()
    }

    /// The tool results that the model last saw.
    pub(crate) fn results(&self) -> Vec<String> {
        self.last_request()
            .tool_results()
            .into_iter()
            .map(str::to_owned)
            .collect()
    }
}

pub(crate) fn ask(question: &str, options: &[&str]) -> Turn {
    Turn::call("askUser", json!({"question": question, "options": options}))
}

pub(crate) fn write(path: &str, content: &str) -> Turn {
    Turn::call("write", json!({"path": path, "content": content}))
}

pub(crate) fn read(path: &str) -> Turn {
    Turn::call("read", json!({"path": path}))
}

pub(crate) fn bash(command: &str) -> Turn {
    Turn::call("bash", json!({"command": command}))
}

pub(crate) fn done() -> Turn {
    Turn::text("Done.")
}

pub(crate) fn choose(label: &str) -> Response {
    Answer::new().select("q1", [label]).into()
}

pub(crate) fn nobody() -> Response {
    Reaction::Unanswered.into()
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

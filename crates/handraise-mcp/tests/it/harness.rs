use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use handraise::{Answer, Attachment, Reach, Tray, Via};
use handraise_inbox::{Asker, Inbox, Location, Options, Person, Query, Record};
use handraise_mcp::{ServeError, Server, Workplace};
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines};
use tokio::task::JoinHandle;

pub(crate) const LEGACY: &str = "2025-11-25";
pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) fn database() -> Value {
    json!({"questions": [{"id": "db", "question": "Which database?", "options": ["Postgres", "SQLite"]}]})
}

pub(crate) fn ahead(question: &str) -> Value {
    json!({"wait": false, "questions": [
        {"id": "db", "question": question, "options": ["Postgres", "SQLite"], "assume": "Postgres"}]})
}

/// The start of a PNG that is so wide, filled up to so many bytes.
pub(crate) fn picture(name: &str, width: u32, size: usize) -> Attachment {
    let sides = [width.to_be_bytes(), 1_u32.to_be_bytes()].concat();
    let mut bytes = [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &sides].concat();
    bytes.resize(size, 0);
    Attachment::new(name, None, bytes).unwrap()
}

/// A server whose calls return `pending` almost at once.
pub(crate) fn hasty() -> Server {
    Server::new().timeout(Duration::from_millis(20))
}

/// A server whose calls outlast any test.
pub(crate) fn patient() -> Server {
    Server::new().timeout(Duration::from_secs(3600))
}

pub(crate) async fn until<T>(what: &str, mut found: impl AsyncFnMut() -> Option<T>) -> T {
    let search = async {
        loop {
            match found().await {
                Some(value) => return value,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    let found = tokio::time::timeout(PATIENCE, search).await;
    found.unwrap_or_else(|_| panic!("timed out waiting for {what}"))
}

/// An inbox whose clock moves only when it is told to.
pub(crate) struct Desk {
    pub(crate) inbox: Inbox,
    now: Arc<Mutex<Timestamp>>,
    folder: TempDir,
}

impl Desk {
    pub(crate) async fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let now = Arc::new(Mutex::new(Timestamp::now()));
        let clock = now.clone();
        let options = Options::new().clock(move || *clock.lock().unwrap());
        let inbox = Inbox::connect(Location::Folder(folder.path().join("temp/home")), options);
        Self {
            inbox: inbox.await.unwrap(),
            now,
            folder,
        }
    }

    /// A path on the desk's machine, which has a `project`, and its inbox in `temp/home`.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The server as it runs beside its host.
    pub(crate) fn local(&self, server: Server) -> Server {
        let (project, home) = (self.path("project"), self.path("temp/home"));
        std::fs::create_dir_all(&project).unwrap();
        let reach = Reach::project(project, self.path("temp")).except(&home);
        server.files(reach, Tray::new(home))
    }

    pub(crate) fn pass(&self, seconds: u64) {
        *self.now.lock().unwrap() += Duration::from_secs(seconds);
    }

    pub(crate) fn workplace(&self) -> Workplace {
        let mut asker = Asker::new("mcp");
        asker.project = "shop".into();
        Workplace::new(self.inbox.clone(), move || asker.clone(), "owner")
    }

    pub(crate) async fn host(&self, server: Server, revision: &str) -> Host {
        Host::start(server, self.workplace(), revision, "tester", json!({})).await
    }

    pub(crate) async fn all(&self) -> Vec<Record> {
        self.inbox.list_all(&Query::all()).await.unwrap()
    }

    pub(crate) async fn get(&self, id: &str) -> Record {
        self.inbox.get(id).await.unwrap()
    }

    /// Waits for exactly one request to be pending, and gives its id.
    pub(crate) async fn pending(&self) -> String {
        until("one pending request", async || {
            let pending = self.inbox.list_all(&Query::pending()).await.unwrap();
            (pending.len() == 1).then(|| pending[0].id().to_owned())
        })
        .await
    }

    pub(crate) async fn choose(&self, id: &str, label: &str) {
        self.choose_with(id, label, Vec::new()).await;
    }

    pub(crate) async fn choose_with(&self, id: &str, label: &str, files: Vec<Attachment>) {
        let mut answer = Answer::new().select("db", [label]);
        answer.attachments = files;
        self.answer(id, answer).await;
    }

    pub(crate) async fn answer(&self, id: &str, answer: Answer) {
        let person = Person::new("owner", Via::Cli);
        self.inbox.answer(id, &answer, &person).await.unwrap();
    }

    pub(crate) async fn collected(&self, id: &str) {
        until("collection", async || {
            self.get(id).await.collected.then_some(())
        })
        .await;
    }
}

pub(crate) struct Host {
    pub(crate) input: DuplexStream,
    pub(crate) output: Lines<BufReader<DuplexStream>>,
    pub(crate) serving: JoinHandle<Result<(), ServeError>>,
    /// The result of `initialize` or `server/discover`.
    pub(crate) hello: Value,
    /// Sent with every request.
    pub(crate) meta: Value,
    /// What the server sent and no test has taken yet.
    pub(crate) unread: VecDeque<Value>,
    last_id: u64,
}

impl Host {
    pub(crate) async fn start(
        server: Server,
        workplace: Workplace,
        revision: &str,
        name: &str,
        capabilities: Value,
    ) -> Self {
        let open = move || std::future::ready(Ok(workplace.clone()));
        let mut host = Self::spawn(|input, output| server.serve(input, output, open));
        host.greet(revision, name, capabilities).await;
        host
    }

    pub(crate) fn spawn<Serving>(serve: impl FnOnce(DuplexStream, DuplexStream) -> Serving) -> Self
    where
        Serving: Future<Output = Result<(), ServeError>> + Send + 'static,
    {
        let (input, server_input) = tokio::io::duplex(1 << 16);
        let (server_output, output) = tokio::io::duplex(1 << 16);
        Self {
            input,
            output: BufReader::new(output).lines(),
            serving: tokio::spawn(serve(server_input, server_output)),
            hello: Value::Null,
            meta: json!({}),
            unread: VecDeque::new(),
            last_id: 0,
        }
    }

    pub(crate) async fn greet(&mut self, revision: &str, name: &str, capabilities: Value) {
        let client = json!({"name": name, "version": "1"});
        if revision == MODERN {
            self.meta = json!({
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientInfo": client,
                "io.modelcontextprotocol/clientCapabilities": capabilities,
            });
            self.hello = self.request("server/discover", json!({})).await["result"].take();
        } else {
            let params = json!({"protocolVersion": revision, "clientInfo": client, "capabilities": capabilities});
            self.hello = self.request("initialize", params).await["result"].take();
            self.send(json!({"method": "notifications/initialized"}))
                .await;
        }
    }

    pub(crate) async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let line = format!("{message}\n");
        self.input.write_all(line.as_bytes()).await.unwrap();
    }

    pub(crate) async fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        params["_meta"] = self.meta.clone();
        self.send(json!({"id": self.last_id, "method": method, "params": params}))
            .await;
        self.last_id
    }

    pub(crate) async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params).await;
        self.response(id).await
    }

    pub(crate) async fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({"name": tool, "arguments": arguments}))
            .await
    }

    /// The whole result of a tool.
    pub(crate) async fn raw_call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin_call(tool, arguments).await;
        self.response(id).await["result"].take()
    }

    pub(crate) async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin_call(tool, arguments).await;
        self.result(id).await
    }

    /// The structured result of a call, after a check that its text says the same.
    pub(crate) async fn result(&mut self, id: u64) -> Value {
        let response = self.response(id).await;
        let result = &response["result"];
        assert!(result["structuredContent"].is_object(), "{response}");
        let text: Value = serde_json::from_str(text(result)).unwrap();
        assert_eq!(text, result["structuredContent"]);
        text
    }

    pub(crate) async fn response(&mut self, id: u64) -> Value {
        self.take(|message| message["id"] == id && message["method"].is_null())
            .await
    }

    pub(crate) async fn incoming(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method).await
    }

    async fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.unread.iter().position(&wanted) {
                return self.unread.remove(position).unwrap();
            }
            let line = tokio::time::timeout(PATIENCE, self.output.next_line()).await;
            let line =
                line.unwrap_or_else(|_| panic!("the server is silent after {:?}", self.unread));
            let line = line.unwrap().expect("the server is running");
            self.unread.push_back(serde_json::from_str(&line).unwrap());
        }
    }

    /// Returns once the server has read all that was sent so far.
    pub(crate) async fn sync(&mut self) {
        self.request("tools/list", json!({})).await;
    }
}

pub(crate) fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

pub(crate) fn id(result: &Value) -> &str {
    result["id"].as_str().unwrap()
}

pub(crate) fn next(result: &Value) -> &str {
    result["next"].as_str().unwrap()
}

//! The far ends of `mcp` and `serve`, bare enough to misbehave with.

use std::io::{Read as _, Write as _};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::harness::{Running, User, eventually};

pub(crate) const SERVE: [&str; 4] = ["serve", "--no-link", "--listen", "127.0.0.1:0"];

/// `handraise mcp`, past its handshake.
pub(crate) struct Mcp {
    pub(crate) running: Running,
    calls: u32,
}

/// `handraise serve`, once it listens.
pub(crate) struct Served {
    pub(crate) running: Running,
    pub(crate) url: String,
}

impl Mcp {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self::start_with(command, json!({}))
    }

    /// For a host that can show a dialog.
    pub(crate) fn with_dialog(user: &User, args: &[&str]) -> Self {
        Self::start_with(
            user.command(&["mcp"]).args(args),
            json!({"elicitation": {}}),
        )
    }

    /// Before any handshake.
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let running = Running::start(command.stdin(Stdio::piped()));
        Self { running, calls: 0 }
    }

    fn start_with(command: &mut Command, capabilities: Value) -> Self {
        let mcp = Self::spawn(command);
        mcp.send(0, "initialize", hello(capabilities));
        mcp.result(0);
        mcp
    }

    /// Calls a tool, and gives its whole result.
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.calls += 1;
        Self::send_call(&self.running.child, self.calls, tool, arguments);
        self.result(self.calls)
    }

    pub(crate) fn send(&self, id: u32, method: &str, params: Value) {
        send(&self.running.child, id, method, params);
    }

    pub(crate) fn ask(&self, id: u32) {
        Self::send_call(&self.running.child, id, "ask", json!({"question": "Why?"}));
    }

    pub(crate) fn result(&self, id: u32) -> Value {
        eventually("the server replies", || {
            Self::reply(&self.running.stdout(), id)
        })
    }

    /// Waits for the server's request to show a dialog, and gives its id.
    pub(crate) fn dialog(&self) -> Value {
        eventually("a dialog is shown", || {
            let output = self.running.stdout();
            let shown = messages(&output).find(|sent| sent["method"] == "elicitation/create");
            Some(shown?["id"].take())
        })
    }

    pub(crate) fn respond(&self, id: Value, result: Value) {
        write(&self.running.child, json!({"id": id, "result": result}));
    }

    pub(crate) fn greet(server: &Child) {
        send(server, 0, "initialize", hello(json!({})));
    }

    pub(crate) fn send_call(server: &Child, id: u32, tool: &str, arguments: Value) {
        let params = json!({"name": tool, "arguments": arguments});
        send(server, id, "tools/call", params);
    }

    /// The result of request `id`, if all of it is in `output`.
    pub(crate) fn reply(output: &str, id: u32) -> Option<Value> {
        messages(output)
            .find(|message| message["id"] == id && message["method"].is_null())
            .map(|mut message| message["result"].take())
    }
}

fn hello(capabilities: Value) -> Value {
    let client = json!({"name": "claude-code", "version": "1"});
    json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client})
}

fn messages(output: &str) -> impl Iterator<Item = Value> {
    (output.lines()).filter_map(|line| serde_json::from_str(line).ok())
}

fn send(server: &Child, id: u32, method: &str, params: Value) {
    write(
        server,
        json!({"id": id, "method": method, "params": params}),
    );
}

fn write(server: &Child, mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    let mut input = server.stdin.as_ref().unwrap();
    input.write_all(format!("{message}\n").as_bytes()).unwrap();
}

impl Served {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut running = Running::start(command);
        let url = eventually("the server listens", || {
            let ended = running.child.try_wait().unwrap();
            assert_eq!(ended, None, "{}", running.stderr());
            let output = running.stdout();
            let (first, _) = output.split_once('\n')?;
            Some(first.strip_prefix("listening on ").unwrap().to_owned())
        });
        Self { running, url }
    }

    /// Serves this user's inbox on a free port.
    pub(crate) fn by(owner: &User) -> Self {
        Self::start(&mut owner.command(&SERVE))
    }

    pub(crate) fn at(owner: &User, address: &str) -> Self {
        Self::start(&mut owner.command(&["serve", "--no-link", "--listen", address]))
    }

    pub(crate) fn restartable(owner: &User) -> Self {
        Self::at(owner, &free_address())
    }

    /// Kills it, and gives its address.
    pub(crate) fn kill(self) -> String {
        self.address().to_string()
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.url.split_once("://").unwrap().1.parse().unwrap()
    }

    /// The environment in which this server is the inbox.
    pub(crate) fn variables(&self, token: &str) -> Vec<(String, String)> {
        vec![
            ("HANDRAISE_INBOX".into(), self.url.clone()),
            ("HANDRAISE_TOKEN".into(), token.into()),
        ]
    }

    /// A user on another machine, whose inbox this is.
    pub(crate) fn client(&self, token: &str) -> User {
        let mut user = User::new();
        user.variables = self.variables(token);
        user
    }

    /// Sends a request such as `GET /healthz`, and reads nothing.
    pub(crate) fn send(&self, token: &str, request: &str, body: &Value) -> TcpStream {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        let body = match body {
            Value::Null => String::new(),
            body => body.to_string(),
        };
        // In 1.0 a body is never chunked, and ends with the connection.
        let message = format!(
            "{request} HTTP/1.0\r\nHost: {}\r\nAuthorization: Bearer {token}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.address(),
            body.len()
        );
        stream.write_all(message.as_bytes()).unwrap();
        stream
    }

    pub(crate) fn call(&self, token: &str, request: &str, body: &Value) -> (u16, Value) {
        response(self.send(token, request, body))
    }
}

/// Its port is below those that the system hands out, so that it stays free until a test takes it.
pub(crate) fn free_address() -> String {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let first = std::process::id() * 64 + TAKEN.fetch_add(8, Ordering::SeqCst);
    let mut addresses = (first..).map(|number| format!("127.0.0.1:{}", 10_000 + number % 20_000));
    (addresses.find(|address| TcpListener::bind(address).is_ok())).unwrap()
}

/// The status and the body, which is null if it is empty.
pub(crate) fn response(mut stream: TcpStream) -> (u16, Value) {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    let status = head.split(' ').nth(1).unwrap().parse().unwrap();
    let body = if body.is_empty() { "null" } else { body };
    (status, serde_json::from_str(body).unwrap())
}

"""The programs under measurement, each in a home folder of its own, and the ways to talk to them."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

Json = dict[str, Any]
T = TypeVar("T")

HANDRAISE = os.path.abspath(os.environ["HANDRAISE_BIN"])
FLOOR = os.path.abspath(os.environ["FLOOR_BIN"])
FOLDER = Path(os.environ["BENCH_FOLDER"]).resolve()
PEER = "mcp-feedback-enhanced"

ANSWER: Json = {"answers": [{"id": "q1", "selected": ["SQLite"]}]}


@dataclass
class Row:
    """One line of the report. A row with no target is there to explain the others."""

    measure: str
    figure: str
    target: str = ""
    met: bool = True


def question(text: str = "Which database?") -> Json:
    options = [{"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "One file"}]
    return {"questions": [{"question": text, "options": options}]}


def percentile(samples: Sequence[float], rank: int) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1]


def milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def until(condition: Callable[[], T | None], what: str, seconds: float = 300) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.05)
    return value


class Process:
    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdin and child.stdout
        self.child, self.input, self.output = child, child.stdin, child.stdout

    def write(self, line: str) -> None:
        self.input.write(line.encode() + b"\n")
        self.input.flush()

    def read(self) -> bytes:
        if not (line := self.output.readline()):
            raise EOFError(f"{self.child.args!r} ended with {self.child.wait()}")
        return line

    def mebibytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        """Of all its threads, ended ones included. This is the clock that `clock_getcpuclockid` names."""
        return time.clock_gettime(~self.child.pid << 3 | 2)

    def end(self) -> None:
        self.child.kill()
        self.child.wait()
        self.output.close()


class Mcp:
    """A client of an MCP server, with no library between the clock and the pipe."""

    def __init__(self, process: Process) -> None:
        self.process, self.last_id = process, 0
        client = {"name": "bench", "version": "1"}
        self.send("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self.result()
        process.write(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))

    def send(self, method: str, params: Json) -> None:
        self.last_id += 1
        self.process.write(json.dumps({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))

    def call(self, tool: str, arguments: Json) -> None:
        self.send("tools/call", {"name": tool, "arguments": arguments})

    def result(self) -> bytes:
        while True:
            line = self.process.read()
            reply = json.loads(line)
            if reply.get("id") == self.last_id:
                assert "result" in reply and not reply["result"].get("isError"), reply
                return line


class Http:
    """One kept connection to `handraise serve`."""

    def __init__(self, url: str, token: str) -> None:
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=300)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, route: str, body: Json | None = None) -> None:
        encoded = None if body is None else json.dumps(body).encode()
        self.connection.request("GET" if body is None else "POST", route, encoded, self.headers)

    def receive(self) -> bytes:
        response = self.connection.getresponse()
        body = response.read()
        assert response.status < 300, body
        return body

    def get(self, route: str) -> Any:
        self.send(route)
        return json.loads(self.receive())


class Home(ExitStack):
    """A new home folder. What was started in it ends with it."""

    def __init__(self) -> None:
        super().__init__()
        self.path = Path(self.enter_context(tempfile.TemporaryDirectory(dir=FOLDER)))
        self.environment = {"HOME": str(self.path), "PATH": os.defpath, "TERM": "xterm-256color", "LANG": "C.UTF-8"}

    def start(self, *command: str, **variables: str) -> Process:
        pipe = subprocess.PIPE
        child = subprocess.Popen(
            command, env=self.environment | variables, cwd=self.path, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        process = Process(child)
        self.callback(process.end)
        return process

    def handraise(self, *arguments: str) -> str:
        command = [HANDRAISE, *arguments]
        done = subprocess.run(command, env=self.environment, cwd=self.path, input=b"", capture_output=True)
        assert done.returncode == 0, done
        return done.stdout.decode()

    def token(self, role: str) -> str:
        return self.handraise("token", "create", "--role", role, "--name", role).strip()

    def serve(self) -> tuple[Process, str]:
        server = self.start(HANDRAISE, "serve", "--listen", "127.0.0.1:0", "--no-link")
        return server, server.read().split()[-1].decode()

    def peer(self) -> tuple[Process, int]:
        """The peer, and the port on which it takes answers."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        settings = {"BROWSER": "/bin/true", "MCP_WEB_HOST": "127.0.0.1", "FASTMCP_CHECK_FOR_UPDATES": "off"}
        return self.start(str(Path(sys.executable).with_name(PEER)), MCP_WEB_PORT=str(port), **settings), port

    def floor(self, role: str) -> Process:
        process = self.start(FLOOR, role, str(self.path))
        process.read()
        return process


class Floor:
    """One synced SQLite commit that wakes another process, which reads the row."""

    def __init__(self, home: Home) -> None:
        self.writer, self.reader = home.floor("write"), home.floor("read")

    def milliseconds(self) -> float:
        line = json.dumps(ANSWER)
        start = time.perf_counter()
        self.writer.write(line)
        self.reader.read()
        return milliseconds_since(start)

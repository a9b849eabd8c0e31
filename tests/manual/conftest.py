import json
import os
import queue
import socket
import subprocess
import sysconfig
import threading
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import BaseRequestHandler
from urllib.parse import urlsplit

import pytest
from blocks import Page
from model import Model
from packages.conftest import scratch, tools  # noqa: F401
from reader import Reader

OLLAMA = ("127.0.0.1", 11434)


def pytest_collection_modifyitems(items):
    """Puts last the check that the other tests have run every block."""
    items.sort(key=lambda item: item.path.name == "test_every_block.py")


@pytest.fixture
def newcomer(tools):  # noqa: F811
    """A reader who has the packages in ./dist, and has installed nothing."""
    with scratch() as home, Reader(home, tools) as reader:
        yield reader


@pytest.fixture(scope="session")
def installed(tools):  # noqa: F811
    """A home with both libraries, installed once for all the guides, and the frameworks of the suite `libraries`."""
    guide = Page("your-own-agent.md")
    with scratch() as home, Reader(home, tools) as reader:
        reader.run(f"python3 -m venv ~/venv && {guide.quotes('pip install ./dist/*.whl')}")
        reader.run(guide.quotes("npm install ./dist/*.tgz"))
        (next(home.glob("venv/lib/*/site-packages")) / "frameworks.pth").write_text(sysconfig.get_path("purelib"))
        (home / "node_modules").symlink_to(Path(os.environ["SUITE_CACHE"], "libraries/node_modules"))
        yield home


@pytest.fixture
def new_reader(tools, installed):  # noqa: F811
    """Makes a reader who has handraise and has never run it. Each stands for another machine."""
    with ExitStack() as stack:

        def make():
            home = stack.enter_context(scratch())
            reader = stack.enter_context(Reader(home, tools))
            for folder in ("venv", "node_modules", "project/node_modules"):
                (home / folder).symlink_to(installed / folder)
            return reader

        yield make


@pytest.fixture
def reader(new_reader):
    return new_reader()


@pytest.fixture
def model(reader):
    """The scripted model, in the place of OpenAI, Anthropic and Ollama."""

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(model.url).port)) as upstream:
                threading.Thread(target=copy, args=(upstream, self.request), daemon=True).start()
                copy(self.request, upstream)

    with closing(Model(os.environ["SCRIPTED_MODEL_BIN"])) as model, ExitStack() as stack:
        serve(stack, OLLAMA, Relay)
        reader.variables |= {
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "OPENAI_API_KEY": "dummy",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        yield model


@pytest.fixture
def receiver():
    """Gives a URL, and a queue of the headers and the body of each post to it."""
    posts = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.put((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"])).decode()))
            self.send_response(200)
            self.end_headers()

    with ExitStack() as stack:
        yield f"http://127.0.0.1:{serve(stack, ('127.0.0.1', 0), Handler)}", posts


@pytest.fixture
def slack(reader):
    """Calls a method of crates/handraise-notify/examples/fake_slack.rs."""
    program = Path(os.environ["SCRIPTED_MODEL_BIN"]).parent / "examples/fake_slack"
    fake = reader.launch(str(program), stdin=subprocess.PIPE)

    def call(*method):
        print(json.dumps(method), file=fake.stdin, flush=True)
        return json.loads(fake.stdout.readline())

    return call


def serve(stack, address, handler):
    """Serves until the stack is closed, and gives the port."""
    server = stack.enter_context(ThreadingHTTPServer(address, handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
    return server.server_port


def copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)

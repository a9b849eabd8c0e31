"""Throwaway inboxes of each kind, and the person at them."""

import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

BINARY = str(Path(sys.executable).with_name("handraise"))
QUIET = "[notify]\ndesktop = false\nopen_page = false\n"


def until(condition, what):
    """Returns the first true value of `condition`. The limit is for a fault, not for a slow machine."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return value


class Inbox(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir()
        (self.home / "config.toml").write_text(QUIET)
        self.person = {"PATH": os.environ["PATH"], "HOME": str(folder), "HANDRAISE_HOME": str(self.home)}
        self.agent = dict(self.person)

    def __call__(self, *arguments):
        done = subprocess.run([BINARY, *arguments], env=self.person, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def records(self):
        return sorted(json.loads(self("list", "--all", "--json")), key=lambda record: record["askedAt"])

    def waiting(self, count=1, process=None):
        """The pending requests, once the asker waits for `count` of them."""

        def found():
            assert not process or process.poll() is None, process.communicate()
            records = [record for record in self.records() if record["status"] == "pending" and record["waiting"]]
            return len(records) >= count and records

        return until(found, f"{count} wait")

    def start(self, *command, **variables):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(command, env=self.agent | variables, cwd=self.folder, text=True, **pipes)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def run(self, path, *arguments, **variables):
        return self.start("node" if str(path).endswith(".js") else sys.executable, str(path), *arguments, **variables)

    def serve(self, port="0"):
        self.server = self.start(
            BINARY, "serve", "--no-link", "--listen", port, HANDRAISE_INBOX="", HANDRAISE_TOKEN="", **self.person
        )
        self.url = self.server.stdout.readline().split()[-1]

    def crash(self):
        self.server.kill()
        self.server.wait()

    def come_back(self):
        self.serve(self.url.rpartition(":")[2])


def streams_of(process):
    """Its output and its errors, once it has ended. The limit turns a hang into a failure."""
    return process.communicate(timeout=120)


def output_of(process):
    output, errors = streams_of(process)
    assert process.returncode == 0, errors
    return output


@pytest.fixture
def inbox(request, tmp_path, monkeypatch):
    kind = getattr(request, "param", "local")
    with Inbox(tmp_path) as inbox:
        if kind == "postgres":
            server, name = os.environ["TEST_POSTGRES_URL"], f"test_{uuid.uuid4().hex}"
            subprocess.run(["psql", "-q", f"{server}/postgres", "-c", f"CREATE DATABASE {name}"], check=True)
            inbox.person["HANDRAISE_INBOX"] = inbox.agent["HANDRAISE_INBOX"] = f"{server}/{name}"
        if kind in ("server", "server in the config"):
            inbox.serve()
            token = inbox("token", "create", "--role", "agent", "--name", "ci")
            inbox.agent["HANDRAISE_HOME"] = str(tmp_path)
            if kind == "server":
                inbox.agent |= {"HANDRAISE_INBOX": inbox.url, "HANDRAISE_TOKEN": token}
            else:
                (tmp_path / "config.toml").write_text(f'inbox = "{inbox.url}"\ntoken = "{token}"\n{QUIET}')
        for name in ("HANDRAISE_INBOX", "HANDRAISE_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        for name, value in inbox.agent.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(tmp_path)
        yield inbox


@pytest.fixture
def model(inbox):
    """The scripted model, which is given all its turns at once. Gives its URL, and a reader of its requests."""

    def start(*turns):
        process = inbox.start(os.environ["SCRIPTED_MODEL_BIN"])
        process.stdin.write("".join(json.dumps(turn) + "\n" for turn in turns))
        process.stdin.flush()
        return process.stdout.readline().split()[-1], lambda: json.loads(process.stdout.readline())

    return start


def on(*kinds):
    return pytest.mark.parametrize("inbox", kinds, indirect=True)


on_every_inbox = on("local", "postgres", "server", "server in the config")

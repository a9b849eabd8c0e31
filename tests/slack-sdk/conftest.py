"""The fake Slack of the Rust tests, in a process of its own. Everything runs on loopback."""

import contextlib
import os
import subprocess

import pytest
from slack_sdk import WebClient
from workspace import Client, Fake


@pytest.fixture
def fake(monkeypatch):
    # The SDK would send even a call to loopback through a proxy.
    for name in os.environ.copy():
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([os.environ["FAKE_SLACK_BIN"]], encoding="utf-8", **pipes) as process:
        yield Fake(process)
    assert process.returncode == 0, "a rule was broken or somebody was pinged, and the test did not expect it"


@pytest.fixture
def web(fake):
    return WebClient(fake.bot_token, base_url=f"{fake.url}/")


@pytest.fixture
def client(fake, web):
    with contextlib.closing(Client(fake, web)) as client:
        client.connect()
        fake.await_connections(1)
        yield client
        # Closing would wait three seconds for a read on the open socket to time out.
        client.auto_reconnect_enabled = False
        fake.cut()

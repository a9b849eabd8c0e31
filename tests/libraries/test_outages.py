"""The Python client when its inbox is away, or is not what it should be."""

import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import Request, urlopen

import pytest
from conftest import on, output_of, streams_of
from handraise import Handraise, HandraiseError, Unauthorized, Unavailable

ASK = (sys.executable, "-c", "import handraise; print(handraise.Handraise().ask('Which?').value)")


@pytest.fixture
def proxy():
    """Starts a server that gives each POST what `reply` makes of it."""

    def start(reply):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, body = reply(self, self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(body)

        servers.append(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    servers = []
    yield start
    for server in servers:
        server.shutdown()


@on("server", "server in the config")
def test_it_rides_out_a_restart_before_and_while_it_waits(inbox):
    inbox.crash()
    process = inbox.start(*ASK)
    assert "trying again" in process.stderr.readline()
    inbox.come_back()
    (record,) = inbox.waiting(process=process)
    inbox.crash()
    inbox("answer", record["id"], "This")
    inbox.come_back()
    assert output_of(process) == "This\n" and len(inbox.records()) == 1


def test_it_outlives_its_helper(inbox):
    process = inbox.start(*ASK)
    (record,) = inbox.waiting(process=process)
    os.kill(int(subprocess.check_output(["pgrep", "-P", str(process.pid)])), signal.SIGKILL)
    inbox("answer", record["id"], "This")
    assert output_of(process) == "This\n"


@on("server")
def test_a_lost_reply_asks_once(inbox, proxy):
    def lose_the_first(request, body):
        with urlopen(Request(inbox.url + request.path, body, {**request.headers, "Host": inbox.url[7:]})) as reply:
            return (502, b"<html>") if reply.status == 201 else (200, reply.read())

    request = Handraise(proxy(lose_the_first)).submit("Which?")
    assert [record["id"] for record in inbox.records()] == [request.id]


@on("server", "server in the config")
@pytest.mark.parametrize("token", ["wrong", "wrong\nand é"])
def test_a_wrong_token_fails_with_no_second_try(inbox, token, caplog):
    with pytest.raises(HandraiseError, match="token") as failure:
        Handraise(token=token).ask("Which?")
    assert not isinstance(failure.value, Unavailable) and not caplog.records
    assert token != "wrong" or isinstance(failure.value, Unauthorized)


@on("server")
def test_a_revoked_token_ends_the_wait(inbox):
    process = inbox.start(*ASK)
    inbox.waiting(process=process)
    inbox("token", "revoke", "ci")
    assert "Unauthorized" in streams_of(process)[1]


@on("server")
def test_a_timeout_bounds_an_outage(inbox):
    request = Handraise().submit("Which?")
    inbox.crash()
    for attempt in (lambda: Handraise().ask("Which?", timeout=0.3), lambda: Handraise().wait(request, timeout=0.3)):
        with pytest.raises(Unavailable, match=inbox.url):
            attempt()


@pytest.mark.parametrize("reply", [(200, b"<html>"), (200, b"{}"), (404, b""), (302, b"")])
def test_another_server_is_named_as_such(proxy, reply):
    with pytest.raises(HandraiseError, match="check the address"):
        Handraise(proxy(lambda *_: reply), token="any").ask("Which?")


def test_bad_settings_are_named(inbox, monkeypatch):
    for settings, cause in [
        ({"inbox": "http://127.0.0.1:9"}, "HANDRAISE_TOKEN"),
        ({"inbox": "localhost:4263", "token": "any"}, "must start with https://"),
        ({"inbox": "http://127.0.0.1:port", "token": "any"}, "port"),
        ({"inbox": "", "token": "any"}, "HANDRAISE_INBOX is empty"),
    ]:
        with pytest.raises(HandraiseError, match=cause) as failure:
            Handraise(**settings).ask("Which?")
        assert failure.value.code == "bad_settings"
    (inbox.home / "config.toml").write_text("[notify")
    with pytest.raises(HandraiseError, match="config.toml"):
        Handraise().ask("Which?")
    monkeypatch.setenv("HANDRAISE_BIN", "no-such-program")
    with pytest.raises(HandraiseError, match="cannot start no-such-program"):
        Handraise().ask("Which?")

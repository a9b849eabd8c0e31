"""The Python client when its inbox is away, or is not what it should be."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from conftest import on, output_of, streams_of
from handraise import AsyncHandraise, Handraise, HandraiseError, NoSecret, Unauthorized, Unavailable
from test_richer import SECRET, give_secret

ASK = (sys.executable, "-c", "import handraise; print(handraise.Handraise().ask('Which?').value)")


@pytest.fixture
def proxy():
    """Starts a server that gives each request what `reply` makes of it."""

    def start(reply):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, body = reply(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST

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


def forward(inbox, request, body):
    headers = {**request.headers, "Host": inbox.url[7:]}
    with urlopen(Request(inbox.url + request.path, body or None, headers, method=request.command)) as reply:
        return reply.status, reply.read()


@on("server")
def test_a_lost_reply_asks_once(inbox, proxy):
    def lose_the_first(request, body):
        status, reply = forward(inbox, request, body)
        return (502, b"<html>") if status == 201 else (200, reply)

    request = Handraise(proxy(lose_the_first)).submit("Which?")
    assert [record["id"] for record in inbox.records()] == [request.id]


@on("server")
@pytest.mark.parametrize("kind", [Handraise, AsyncHandraise])
@pytest.mark.parametrize("way", ["ask", "ask again", "wait"])
def test_a_lost_reply_loses_no_secret(inbox, proxy, caplog, kind, way):
    def lose_the_first_secret(request, body):
        status, reply = forward(inbox, request, body)
        if status == 201:
            give_secret(inbox, json.loads(reply)["id"])
        if SECRET.encode() in reply and not lost:
            lost.append(reply)
            return 502, b"<html>"
        return status, reply

    lost, client, details = [], kind(proxy(lose_the_first_secret)), {"secret": True, "key": "api"}
    if way != "ask":
        give_secret(inbox, (request := Handraise().submit("The API key?", **details)).id)
    result = client.wait(request) if way == "wait" else client.ask("The API key?", **details)
    result = asyncio.run(result) if kind is AsyncHandraise else result
    assert lost and result.value == SECRET and not caplog.records
    with pytest.raises(NoSecret):
        _ = Handraise().wait(result).value


@on("server")
def test_a_secret_that_cannot_be_collected_is_given_all_the_same(inbox, proxy, caplog):
    url = proxy(lambda request, body: (502, b"") if "/collect" in request.path else forward(inbox, request, body))
    give_secret(inbox, (request := Handraise().submit("The API key?", secret=True)).id)
    assert Handraise(url).wait(request, timeout=0).value == SECRET
    assert "not marked as collected" in caplog.text


@on("server")
def test_an_ordinary_question_needs_no_collect_and_works_with_the_first_release(inbox, proxy):
    def as_released(request, body):
        paths.append(request.path)
        if "/result" in request.path and "collect=" in request.path:
            detail = "bad parameter: collect: unknown field `collect`, expected `wait` or `dialect`"
            return 400, json.dumps({"code": "invalid", "detail": detail}).encode()
        status, reply = forward(inbox, request, body)
        if status == 201:
            inbox("answer", json.loads(reply)["id"], "This")
        return status, reply

    paths, client = [], Handraise(proxy(as_released))
    result = client.ask("Which?")
    assert len(paths) == 2 and "collect" not in str(paths)
    assert client.wait(result).value == "This"


@on("server")
def test_each_mark_of_a_secret_needs_a_new_server(inbox, proxy):
    def note(request, body):
        needs.append("needs=richer" in request.path)
        return forward(inbox, request, body)

    needs, client = [], Handraise(proxy(note))
    for case in json.loads(Path(__file__).with_name("secret-marks.json").read_text()):
        record = json.loads(inbox("show", "--json", client.submit(case).id))
        assert needs[-1] == record["request"]["questions"][0].get("secret", False), case
    assert needs.count(False) == 3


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

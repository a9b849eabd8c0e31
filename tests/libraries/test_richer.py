"""Secrets, typed input and files, in the Python clients and in LangGraph."""

import asyncio
import os
import re
import signal
from datetime import date
from pathlib import Path
from typing import Literal

import pytest
from conftest import BINARY, on
from handraise import AsyncHandraise, BadCall, File, Handraise, NoSecret, NotFound
from handraise.langgraph import ask, invoke
from handraise.testing import FakeInbox, allow, attach, deny
from langgraph.types import interrupt
from test_langgraph import THREAD, graph_of

PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
SECRET = "zq7Xw2Lk9Vb4Nm8Rt5Yp3Hd6"
MIB = 1 << 20

on_each_way = on("local", "server", "server in the config")


@pytest.fixture
def shot(tmp_path):
    (tmp_path / "shot.png").write_bytes(PICTURE)
    return tmp_path / "shot.png"


def give_secret(inbox, id):
    (answer := inbox.folder / "answer.json").write_text(f'{{"answers": [{{"id": "q1", "text": "{SECRET}"}}]}}')
    inbox("answer", id, "--file", str(answer))


def is_over_http():
    return "HANDRAISE_TOKEN" in os.environ


@on_each_way
def test_a_secret_is_the_value_once_and_is_in_no_repr(inbox):
    client = Handraise()
    give_secret(inbox, client.submit("The API key?", secret=True, key="api").id)
    result = client.ask("The API key?", secret=True, key="api")
    assert result.value == result.answers[0].text == SECRET
    assert SECRET not in f"{result!r} {result.answers} {result.json} {result.next}"
    with pytest.raises(NoSecret, match="collected"):
        _ = client.wait(result).value


@on_each_way
def test_a_withdrawal_that_comes_too_late_gives_the_secret(inbox):
    request = Handraise().submit("The API key?", secret=True)
    give_secret(inbox, request.id)
    assert Handraise().withdraw(request).value == SECRET


@on_each_way
def test_a_model_gets_a_secret_as_a_file_or_is_refused(inbox):
    call = {"questions": [{"id": "q1", "question": "The API key?", "isSecret": True}]}
    if is_over_http():
        with pytest.raises(BadCall, match="secret"):
            Handraise().submit(call, dialect="codex")
        assert inbox.records() == []
        return
    give_secret(inbox, (request := Handraise().submit(call, dialect="codex")).id)
    result = Handraise().wait(request, dialect="codex")
    assert Path(result.answers[0].file).read_text() == SECRET and result.answers[0].file in result.dialect
    assert SECRET not in f"{vars(result)} {vars(result.answers[0])}"
    with pytest.raises(NoSecret, match="is in the file"):
        _ = result.value


@on_each_way
def test_files_go_both_ways(inbox, shot):
    client = AsyncHandraise()
    options = [{"label": "Dark", "attachments": [File("dark.png", PICTURE)]}, "Light"]
    files = [shot, File("plan", b"{}", media_type="application/json")]
    request = asyncio.run(client.submit("Which?", options=options, attachments=files))
    asked = inbox.records()[0]["request"]
    shown = asked["attachments"] + asked["questions"][0]["options"][0]["attachments"]
    assert [(it["name"], it["mediaType"], it["size"]) for it in shown] == [
        ("shot.png", "image/png", len(PICTURE)),
        ("plan", "application/json", 2),
        ("dark.png", "image/png", len(PICTURE)),
    ]

    # A file that looks like an error of the API is still only a file.
    Path("error.json").write_text(problem := '{"code": "not_found", "detail": "no"}')
    inbox("answer", request.id, "Dark", "--attach", str(shot), "--attach", os.path.abspath("error.json"))
    picture, other = asyncio.run(client.wait(request)).attachments
    assert (picture.name, picture.media_type, picture.size) == ("shot.png", "image/png", len(PICTURE))
    assert asyncio.run(client.read(picture)) == PICTURE and Handraise().read(other) == problem.encode()
    assert picture.path is None if is_over_http() else Path(picture.path).read_bytes() == PICTURE
    inbox("delete", request.id)
    with pytest.raises(NotFound):
        Handraise().read(picture)


@on("local", "server")
def test_files_up_to_the_limits_pass(inbox):
    files = [File(f"{n}.bin", bytes([n]) * (size * MIB)) for n, size in enumerate([10, 10, 5])]
    request = Handraise().submit_approval("Ship these?", attachments=files)
    (big := inbox.folder / "big.bin").write_bytes(data := os.urandom(10 * MIB))
    inbox("answer", request.id, "no", "--attach", str(big))
    assert Handraise().read(Handraise().wait(request).attachments[0]) == data


def test_a_file_is_read_after_the_pipe_has_left(inbox, shot):
    (started := inbox.folder / "started").touch()
    (wrapper := inbox.folder / "wrapper").write_text(f'#!/bin/sh\necho $$ >> "{started}"\nexec "{BINARY}" "$@"\n')
    wrapper.chmod(0o700)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HANDRAISE_BIN", str(wrapper))
        client = Handraise()
    inbox("answer", (request := client.submit("What broke?")).id, "This", "--attach", str(shot))
    (picture,) = client.wait(request).attachments
    os.kill(int(started.read_text().split()[-1]), signal.SIGKILL)
    assert client.read(picture) == PICTURE and len(started.read_text().split()) > 1


def test_a_file_that_cannot_be_attached_asks_nobody(inbox):
    os.mkfifo("pipe")
    with open("huge", "wb") as huge:
        huge.truncate(1 << 40)
    for attachments, cause in [
        (["gone.png"], "gone.png: No such file"),
        (["."], "not a regular file"),
        (["pipe"], "not a regular file"),
        (["huge"], "10 MiB"),
        ([File(str(n), bytes(9 * MIB)) for n in range(3)], "25 MiB"),
        ([File(str(n), b"x") for n in range(21)], "20"),
        ("shot.png", "give a list"),
    ]:
        with pytest.raises(BadCall, match=cause):
            Handraise().submit("Like this?", attachments=attachments)
    assert inbox.records() == []


@on("local", "server")
def test_a_path_that_a_model_could_have_written_is_kept_to_the_project(inbox, shot, monkeypatch):
    (project := inbox.folder / "project").mkdir()
    (project / "inside.png").write_bytes(PICTURE)
    monkeypatch.chdir(project)
    monkeypatch.setenv("TMPDIR", str(project / "temp"))
    reason = "no path is read here" if is_over_http() else "within reach"
    for entry in [{"path": str(shot)}, str(shot)]:
        with pytest.raises(BadCall, match=reason):
            Handraise().submit({"question": "Like this?", "attachments": [entry]})
        with pytest.raises(BadCall, match=reason):
            Handraise().submit("Which?", options=[{"label": "A", "attachments": [entry]}, "B"])
    if not is_over_http():
        Handraise().submit({"question": "Like this?", "attachments": [{"path": "inside.png"}]})
        assert inbox.records()[0]["request"]["attachments"][0]["size"] == len(PICTURE)


def test_the_fake_inbox_checks_typed_input_and_takes_secrets_and_files(inbox, shot):
    client = Handraise()
    with FakeInbox(["1 500", "3 March 2027", "0", SECRET, attach(shot), attach(shot, reply=deny("see"))]) as fake:
        assert client.ask("Budget?", type="integer", min=1, initial=100, required=True).value == "1500"
        assert client.ask("When?", type="date", max=date(2027, 12, 31)).value == "2027-03-03"
        with pytest.raises(AssertionError, match="too small"):
            client.ask("Budget?", type="integer", min=1)
        with pytest.raises(BadCall, match="input.type"):
            client.ask("Budget?", min=1)
        assert client.ask("The API key?", secret=True).value == SECRET
        assert client.read(client.ask("What broke?").attachments[0]) == PICTURE
        decision = client.approve("Deploy?", attachments=[shot])
        assert not decision and decision.attachments[0].path in decision.next
    question = fake.requests[0]["request"]["questions"][0]
    assert question["required"] and question["input"] == {"type": "integer", "min": 1, "initial": "100"}


def test_a_graph_gets_a_secret_as_a_file_and_its_checkpoints_never_hold_it(inbox):
    graph = graph_of(lambda: ask("The API key?", secret=True).answers[0].file)
    with FakeInbox([SECRET]):
        (file,) = invoke(graph, [], THREAD)
        assert Path(file).read_text() == SECRET
    saved = repr([graph.checkpointer.storage, graph.checkpointer.writes, graph.checkpointer.blobs])
    assert file in saved and SECRET not in saved


def test_a_graph_gets_the_files_of_an_answer_or_a_warning_names_them(inbox, shot, caplog):
    with FakeInbox([attach(shot, reply="This"), attach(shot, reply=allow()), attach(shot, reply="B")]):
        assert invoke(graph_of(lambda: Handraise().read(ask("What broke?").attachments[0])), [], THREAD) == [PICTURE]
        assert not caplog.text
        assert invoke(graph_of(lambda: interrupt("Go?", response_schema=bool)), [], THREAD) == [True]
        assert re.search("no place for the files.*shot.png", caplog.text)
        assert invoke(graph_of(lambda: interrupt("Which?", response_schema=Literal["A", "B"])), [], THREAD) == ["B"]

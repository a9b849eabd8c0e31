"""After `handraise setup`, and with no permission flags, each host asks and gets its answer."""

import json

import pytest
from model import PATIENCE, QUESTION, until


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "opencode"])
def test_the_answer_reaches_the_model(machine, model, host):
    child = machine.start(machine.set_up(host))
    request = model.next()
    assert "# Handling Ambiguity" in request.everything
    request.call(request.ours("ask"), QUESTION)

    record = machine.pending()
    assert record["asker"]["agent"] == host
    assert record["asker"]["folder"] == str(machine.project)
    assert bool(record["asker"]["conversation"]) == (host in ["claude-code", "codex"])
    machine.handraise("answer", record["id"], "SQLite", "--note", "keep it under one megabyte")

    request = model.next()
    assert '"selected":["SQLite"]' in request.results[-1]
    assert "keep it under one megabyte" in request.results[-1]
    until(lambda: machine.record(record["id"])["collected"], "collection")

    # The other two tools need no permission either.
    request.call(request.ours("ask"), {**QUESTION, "wait": False})
    request = model.next()
    by_id = {"id": machine.pending()["id"]}
    request.call(request.ours("withdraw"), by_id)
    request = model.next()
    assert '"status":"withdrawn"' in request.results[-1]
    request.call(request.ours("wait"), by_id)
    request = model.next()
    assert '"status":"withdrawn"' in request.results[-1]

    request.say("Done.")
    assert child.wait(PATIENCE) == 0
    assert f"ok    {host}" in machine.handraise("doctor")
    assert len(json.loads(machine.handraise("list", "--all", "--json"))) == 2


def test_a_person_answers_in_the_dialog_of_codex(machine, model):
    terminal = machine.open_terminal(machine.set_up("codex")[:2])
    request = model.next()
    request.call(request.ours("ask"), QUESTION)
    terminal.shows("2. SQLite")
    terminal.read_it()
    for key, shown in [("2", "Field 2/3"), ("\r", "Field 3/3")]:
        terminal.type(key)
        terminal.shows(shown)
    terminal.type("\r")
    result = model.next().results[-1]
    assert '"selected":["SQLite"]' in result and '"via":"host"' in result


def ask_for(model, input):
    request = model.next()
    request.call(request.ours("ask"), {"questions": [{"question": "What value?", "required": True, "input": input}]})


def test_a_number_is_edited_in_the_dialog_of_claude_code(machine, model):
    terminal = machine.open_terminal([machine.set_up("claude-code")[0], "--permission-mode", "default"])
    ask_for(model, {"type": "integer", "min": "1", "max": "99", "initial": "4"})
    terminal.shows("(a whole number from 1 to 99)*: 4")
    terminal.read_it()
    terminal.type("2", "\r", "\r", "\r")
    assert '"text":"42"' in model.next().results[-1]


def test_the_dialog_of_codex_asks_again_for_a_date_that_is_too_early(machine, model):
    terminal = machine.open_terminal(machine.set_up("codex")[:2])
    ask_for(model, {"type": "date", "min": "2027-03-01", "initial": "2027-04-01"})
    for shown, typed in [("The agent suggests: 2027-04-01", "2027-02-01"), ("is too early", "2027-05-01")]:
        terminal.shows(shown)
        terminal.read_it()
        terminal.type(typed, "\r", "\r")
    assert '"text":"2027-05-01"' in model.next().results[-1]

"""Claude Code's hooks and dialogs."""

import json

import pytest
from model import PATIENCE, QUESTION, until

AHEAD = {"wait": False, "questions": [{**QUESTION["questions"][0], "assume": "Postgres"}]}
OWN_QUESTION = {
    "questions": [
        {
            "question": "Which database?",
            "header": "Database",
            "multiSelect": False,
            "options": [
                {"label": "Postgres, hosted (Recommended)", "description": "A server"},
                {"label": "SQLite", "description": "One file"},
            ],
        }
    ]
}
ESCAPE, DOWN, RIGHT = "\x1b", "\x1b[B", "\x1b[C"


@pytest.fixture
def terminal(machine):
    return machine.open_terminal(machine.set_up("claude-code")[:1])


def collects(model, id):
    """Checks that a hook has named the request and not its answer, then fetches the result."""
    request = model.next()
    assert f"`wait` tool with the id {id}" in request.everything
    assert "a word that only the person knows" not in request.everything
    request.call(request.ours("wait"), {"id": id})
    request = model.next()
    assert "a word that only the person knows" in request.results[-1]
    return request


def answer(machine, id):
    machine.handraise("answer", id, "SQLite", "--note", "a word that only the person knows")


def held_by_the_stop_hook(machine, id):
    def is_held(file):
        conversation = json.loads(file.read_text())
        return conversation["held_by"] and conversation["requests"].get(id, {}).get("pending")

    until(lambda: any(map(is_held, machine.home.glob(".handraise/hooks/*.json"))), "the Stop hook")


def test_an_answer_after_the_end_of_the_turn_wakes_the_model(machine, model):
    machine.write(".handraise/config.toml", '[mcp]\ntimeout = "1s"\n')
    child = machine.start(machine.set_up("claude-code"))
    request = model.next()
    request.call(request.ours("ask"), QUESTION)
    request = model.next()
    assert json.loads(request.results[-1])["status"] == "pending"
    request.say("I will wait for your answer.")

    id = machine.pending()["id"]
    held_by_the_stop_hook(machine, id)
    answer(machine, id)
    collects(model, id).say("Done.")
    assert child.wait(PATIENCE) == 0


def test_an_overturned_assumption_reaches_the_model_during_its_turn(machine, model):
    child = machine.start(machine.set_up("claude-code"))
    (machine.project / "notes.txt").write_text("work")
    request = model.next()
    request.call(request.ours("ask"), AHEAD)
    request = model.next()
    id = machine.pending()["id"]
    answer(machine, id)
    request.call("Read", {"file_path": str(machine.project / "notes.txt")})

    request = collects(model, id)
    assert '"assumption":"overturned"' in request.results[-1]
    request.say("Done.")
    assert child.wait(PATIENCE) == 0


def test_a_model_that_does_not_collect_can_still_stop(machine, model):
    child = machine.start(machine.set_up("claude-code"))
    request = model.next()
    request.call(request.ours("ask"), AHEAD)
    request = model.next()
    id = machine.pending()["id"]
    answer(machine, id)
    request.say("Done.")
    request = model.next()
    assert f"`wait` tool with the id {id}" in request.everything
    request.say("No.")
    assert child.wait(PATIENCE) == 0


def test_the_stop_hook_follows_a_cleared_session_and_makes_way_for_the_person(machine, model, terminal):
    model.next().say("Hello there.")
    terminal.shows("Hello there.")
    terminal.enter("/clear")
    terminal.hides("Hello there.")
    terminal.enter("go on")
    request = model.next()
    request.call(request.ours("ask"), AHEAD)
    model.next().say("I assumed Postgres.")
    id = machine.pending()["id"]
    held_by_the_stop_hook(machine, id)

    terminal.enter("one more thing")
    request = model.next()
    assert "one more thing" in request.everything
    request.say("Noted.")
    held_by_the_stop_hook(machine, id)
    answer(machine, id)
    assert '"assumption":"overturned"' in collects(model, id).results[-1]


def test_its_own_question_is_answered_in_either_place(machine, model, terminal):
    def ask(request):
        request.call("AskUserQuestion", OWN_QUESTION)
        id = machine.pending()["id"]
        terminal.shows("enter to select")
        return id

    def settled(id):
        until(lambda: machine.record(id)["collected"], "collection")
        return machine.record(id)

    id = ask(model.next())
    answer(machine, id)
    request = model.next()
    assert "SQLite" in request.results[-1] and "a word that only the person knows" in request.results[-1]
    terminal.hides("enter to select")
    assert settled(id)["by"]["via"] == "cli" and "supersededBy" not in settled(id)

    id = ask(request)
    terminal.read_it()
    terminal.type("\r")
    request = model.next()
    assert "Postgres, hosted" in request.results[-1]
    assert (settled(id)["by"]["via"], settled(id)["answers"][0]["selected"]) == ("host", ["Postgres, hosted"])
    terminal.hides("enter to select")

    id = ask(request)
    machine.handraise("decline", id, "--reason", "ask the team")
    request = model.next()
    assert settled(id)["next"] in request.results[-1]
    terminal.hides("enter to select")

    id = ask(request)
    terminal.read_it()
    terminal.type(ESCAPE)
    assert settled(id)["status"] == "withdrawn"


def test_its_own_dialog_works_when_the_hook_fails(machine, model, terminal):
    request = model.next()
    machine.write(".handraise/config.toml", "this is not TOML")
    request.call("AskUserQuestion", OWN_QUESTION)
    terminal.shows("enter to select")
    terminal.read_it()
    terminal.type("\r")
    assert "Postgres, hosted" in model.next().results[-1]


def test_a_person_answers_in_its_elicitation_dialog(machine, model, terminal):
    request = model.next()
    request.call(request.ours("ask"), QUESTION)
    terminal.shows("to expand")
    terminal.read_it()
    for key, shown in [
        (RIGHT, "❯ ◯ Postgres: A server"),
        (DOWN, "❯ ◯ SQLite: One file"),
        (" ", "▸ SQLite"),
        ("\r", "❯ Database, in your own words"),
        (DOWN, "❯ Note"),
        (DOWN, "❯ Accept"),
    ]:
        terminal.type(key)
        terminal.shows(shown)
    terminal.type("\r")
    result = model.next().results[-1]
    assert '"selected":["SQLite"]' in result and '"via":"host"' in result


def test_with_an_agent_token_its_own_dialog_withdraws_the_request(machine, model):
    command = machine.set_up("claude-code")
    machine.move_inbox_to_a_server()
    terminal = machine.open_terminal(command[:1])
    model.next().call("AskUserQuestion", OWN_QUESTION)
    id = machine.pending()["id"]
    terminal.shows("enter to select")
    terminal.read_it()
    terminal.type("\r")
    request = model.next()
    assert "Postgres, hosted" in request.results[-1]
    assert machine.record(id)["status"] == "withdrawn"

    request.call(request.ours("ask"), AHEAD)
    model.next().say("I assumed Postgres.")
    record = machine.pending()
    assert record["asker"]["agent"] == "laptop"
    held_by_the_stop_hook(machine, record["id"])
    answer(machine, record["id"])
    assert '"assumption":"overturned"' in collects(model, record["id"]).results[-1]

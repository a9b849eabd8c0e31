"""Ended turns while the person is away, and agents that an earlier question wakes."""

import pytest
from model import QUESTION, until
from seats import (
    ClaudeCode,
    ClaudeCodeHeadless,
    Codex,
    CodexHeadless,
    CodexWithoutServer,
    Gemini,
    GeminiHeadless,
    Opencode,
    OpencodeHeadless,
)

TERMINALS = [ClaudeCode, Codex, CodexWithoutServer, Opencode, Gemini]
HEADLESS = [ClaudeCodeHeadless, CodexHeadless, OpencodeHeadless, GeminiHeadless]


def ends_turn(seat, message):
    seat.say(message)
    record = seat.machine.pending()
    assert (record["request"]["kind"], record["request"]["context"]) == ("turn", message)
    assert record["asker"]["agent"] == seat.host
    return record["id"]


def is_woken_by_an_answer(seat):
    machine = seat.machine
    seat.call(seat.request.ours("ask"), {**QUESTION, "wait": False})
    seat.goes_on()
    id = machine.pending()["id"]
    if not seat.is_beside:
        machine.handraise("away")
    seat.say("I will wait for your answer.")
    until(lambda: machine.record(id)["presence"] == "waiting", "a hook that waits")
    machine.handraise("answer", id, "SQLite")
    assert f"`wait` tool with the id {id}" in seat.goes_on()
    return id


@pytest.mark.parametrize("kind", TERMINALS + HEADLESS)
def test_a_reply_makes_it_go_on_and_a_decline_lets_it_rest(machine, kind):
    seat = kind(machine).start()
    machine.handraise("away")
    for number in range(2):
        id = ends_turn(seat, f"Step {number} is done.")
        machine.handraise("answer", id, f"Now paint zebra {number}")
        assert f"Now paint zebra {number}" in seat.goes_on()
        machine.settled(id)

    id = ends_turn(seat, "All is done.")
    machine.handraise("decline", id)
    machine.settled(id)
    seat.rests()
    assert len(machine.all_requests()) == 3


@pytest.mark.parametrize("kind", TERMINALS + HEADLESS)
def test_coming_back_lets_it_rest(machine, kind):
    seat = kind(machine).start()
    machine.handraise("away")
    id = ends_turn(seat, "All is done.")
    machine.handraise("back")
    assert machine.settled(id)["status"] == "withdrawn"
    seat.rests()


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Opencode])
def test_typing_at_the_desk_takes_the_row_away(machine, kind):
    seat = kind(machine).start()
    machine.handraise("away")
    id = ends_turn(seat, "All is done.")
    seat.rests()
    assert machine.settled(id)["status"] == "withdrawn"


@pytest.mark.parametrize("kind", [Codex, CodexHeadless, Opencode, OpencodeHeadless, Gemini, GeminiHeadless])
def test_the_answer_to_an_earlier_question_wakes_it(machine, kind):
    seat = kind(machine).start()
    id = is_woken_by_an_answer(seat)
    seat.call(seat.request.ours("wait"), {"id": id})
    seat.goes_on()
    assert '"selected":["SQLite"]' in seat.request.results[-1]
    assert all(record["status"] != "pending" for record in machine.all_requests())


@pytest.mark.parametrize("kind", [CodexHeadless, GeminiHeadless])
def test_an_unattended_run_ends_though_its_question_is_open(machine, kind):
    seat = kind(machine).start()
    seat.call(seat.request.ours("ask"), {**QUESTION, "wait": False})
    seat.goes_on()
    seat.say("Done.")
    seat.rests()
    assert machine.pending()["presence"] == "stopped"


@pytest.mark.parametrize("kind", [ClaudeCode, ClaudeCodeHeadless])
def test_a_command_in_the_background_neither_hides_the_turn_nor_waits_for_the_reply(machine, kind):
    seat = kind(machine).start()
    machine.handraise("away")
    # The second round shows that the first one's end is not taken for its own.
    for name in ["first", "second"]:
        line = f"sh -c 'until [ -e {name} ]; do sleep 0.2; done'"
        seat.call("Bash", {"command": line, "run_in_background": True})
        machine.handraise("answer", machine.pending()["id"], "Allow")
        seat.goes_on()
        id = ends_turn(seat, f"The {name} server is up.")
        until(lambda id=id: machine.record(id)["presence"] == "waiting", "a hook that waits")
        (machine.project / name).touch()
        assert "task-notification" in seat.goes_on()
        assert machine.settled(id)["status"] == "withdrawn"


def test_opencode_goes_on_as_the_agent_that_it_was(machine):
    seat = OpencodeHeadless(machine).start("plan")
    machine.handraise("away")
    machine.handraise("answer", ends_turn(seat, "Here is my idea."), "Go on")
    seat.goes_on()
    assert {message["info"]["agent"] for message in seat.http(f"/session/{seat.session}/message")} == {"plan"}


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Opencode])
def test_nothing_keeps_running_after_the_terminal_is_closed(machine, kind):
    seat = kind(machine).start()
    machine.handraise("away")
    id = ends_turn(seat, "All is done.")
    assert list(machine.hook_processes())
    seat.terminal.child.close(force=True)
    # Codex's server keeps a conversation for a minute after its last client has gone.
    until(lambda: not list(machine.hook_processes()), "the hooks and the relay to end", seconds=180)
    assert machine.settled(id)["status"] == "withdrawn"

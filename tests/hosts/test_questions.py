"""Each host's own question tool: answered, declined with a reason, and won by the dialog."""

import pytest
from seats import (
    ClaudeCodeHeadless,
    Codex,
    CodexHeadless,
    CodexWithoutServer,
    Gemini,
    Opencode,
    OpencodeHeadless,
)


# `test_claude_code.py` has Claude Code in a terminal. Headless, Gemini CLI offers no such tool.
@pytest.mark.parametrize(
    "kind", [ClaudeCodeHeadless, Codex, CodexHeadless, CodexWithoutServer, Opencode, OpencodeHeadless, Gemini]
)
def test_its_own_question(machine, kind):
    seat = kind(machine)
    if not seat.is_beside:
        machine.handraise("away")
    seat.start_with_prompts("default") if kind is ClaudeCodeHeadless else seat.start()

    seat.ask()
    record = machine.pending()
    [question] = record["request"]["questions"]
    assert (record["request"]["kind"], question["question"]) == ("question", "Which database?")
    assert record["repairs"] == []
    machine.handraise("answer", record["id"], "SQLite", "--note", "keep it small")
    seat.goes_on()
    assert "SQLite" in seat.request.results[-1] and "keep it small" in seat.request.results[-1]
    assert machine.settled(record["id"])["status"] == "answered"

    seat.ask()
    machine.handraise("decline", machine.pending()["id"], "--reason", "ask the team")
    seat.goes_on()
    assert "chose not to answer (reason: ask the team)" in seat.request.results[-1]

    if seat.child:
        return
    seat.ask()
    id = machine.pending()["id"]
    machine.handraise("back")
    seat.press(seat.question_dialog, "\r")
    seat.goes_on()
    assert "Postgres" in seat.request.results[-1]
    assert machine.settled(id)["status"] == "withdrawn"

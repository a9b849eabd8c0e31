"""The check of each prompt, whose advice must reach the host's model."""

import json
import os

import pytest
from model import Model
from seats import ClaudeCode, Codex, Gemini, GeminiHeadless
from test_turns import is_woken_by_an_answer

OPEN, SPECIFIC = "Add notices", "Add a licence"
ADVICE = "leave an important choice open"
LEFT_OPEN = "which channel to use"
KEY = "dummy-key-for-the-judge"


@pytest.fixture
def judge(machine):
    def reply(sent):
        return f"feature: {LEFT_OPEN}" if OPEN in sent["messages"][-1]["text"] else "exact"

    judge = Model(os.environ["SCRIPTED_MODEL_BIN"], reply)
    config = f'[hosts]\ncheck = "openai/judge"\ncheck_timeout = "45s"\n[agent]\nbase_url = "{judge.url}/v1"\n'
    machine.write(".handraise/config.toml", config)
    machine.env["OPENAI_API_KEY"] = KEY
    yield judge
    judge.close()


def heard(judge, text):
    return [sent for sent in map(json.loads, judge.all_sent) if text in sent["messages"][-1]["text"]]


def prompt(seat, text):
    """Ends the turn and types `text`."""
    reply = f"Turn {len(seat.model.all_sent)} is over."
    seat.say(reply)
    seat.terminal.shows(reply)
    seat.terminal.enter(text)
    seat.goes_on()


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
def test_it_is_told_once_to_ask_on_an_open_task_and_not_on_a_specific_one(machine, judge, kind):
    seat = kind(machine).start()
    prompt(seat, SPECIFIC)
    assert len(heard(judge, SPECIFIC)) == 1
    assert ADVICE not in seat.request.everything

    prompt(seat, OPEN)
    [sent] = heard(judge, OPEN)
    assert sent["headers"]["authorization"] == f"Bearer {KEY}"
    assert seat.request.everything.count(ADVICE) == 1
    assert seat.request.everything.count(LEFT_OPEN) == 1


@pytest.mark.parametrize("kind", [Codex, Gemini])
def test_the_text_that_wakes_it_is_not_checked(machine, judge, kind):
    seat = kind(machine).start()
    checked = len(judge.all_sent)
    is_woken_by_an_answer(seat)
    assert len(judge.all_sent) == checked > 0


def test_the_end_of_claudes_background_command_is_not_checked(machine, judge):
    seat = ClaudeCode(machine).start()
    checked = len(judge.all_sent)
    seat.call("Bash", {"command": "sh -c 'until [ -e over ]; do sleep 0.2; done'", "run_in_background": True})
    machine.handraise("answer", machine.pending()["id"], "Allow")
    seat.goes_on()
    seat.say("It runs.")
    seat.terminal.shows("It runs.")
    (machine.project / "over").touch()
    assert "task-notification" in seat.goes_on()
    assert len(judge.all_sent) == checked > 0


def test_a_file_that_gemini_adds_to_the_prompt_is_not_sent_to_the_judge(machine, judge):
    (machine.project / "diary.txt").write_text("Paint all zebras.")
    seat = GeminiHeadless(machine)
    seat.command[-1] = f"{OPEN} to @diary.txt"
    request = seat.start().request
    assert "Paint all zebras." in request.everything and ADVICE in request.everything
    assert "Paint all zebras." not in "".join(judge.all_sent)

"""The Claude Agent SDK in both languages, with its real command-line program and the scripted model."""

import json
import os
import threading
from pathlib import Path

import pytest
from conftest import output_of

pytestmark = pytest.mark.parametrize("program", ["with_claude.js", "with_claude.py"])


@pytest.fixture
def claude(inbox, program):
    """Has the model call one tool, and then say what came back."""

    def start(name, arguments):
        model = inbox.start(os.environ["SCRIPTED_MODEL_BIN"])
        url = model.stdout.readline().split()[-1]

        def play():
            for sent in map(json.loads, model.stdout):
                results = [result["text"] for message in sent["messages"] for result in message["results"]]
                turn = {"calls": [{"name": name, "arguments": arguments}]}
                print(
                    json.dumps(turn if sent["tools"] and not results else {"text": str(results)}),
                    file=model.stdin,
                    flush=True,
                )

        threading.Thread(target=play, daemon=True).start()
        settings = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        process = inbox.run(Path(__file__).parent / "agents" / program, **settings)
        return process, inbox.waiting(process=process)[0]

    return start


def test_an_allowed_command_runs_as_edited(inbox, claude):
    process, record = claude("Bash", {"command": "touch proposed"})
    assert (record["request"]["action"]["tool"], record["asker"]["agent"]) == ("Bash", "claude-agent-sdk")
    inbox("answer", record["id"], "y", "--set", "command=touch edited")
    output_of(process)
    assert (inbox.folder / "edited").exists() and not (inbox.folder / "proposed").exists()


def test_a_denial_gives_the_model_its_reason(inbox, claude):
    process, record = claude("Bash", {"command": "touch proposed"})
    inbox("answer", record["id"], "not on a Friday")
    assert "not on a Friday" in output_of(process)
    assert not (inbox.folder / "proposed").exists()


@pytest.mark.parametrize(
    "verb, words, seen", [("answer", ["2"], '"Which database?"="SQLite"'), ("decline", [], "declined")]
)
def test_its_question_tool(inbox, claude, verb, words, seen):
    options = [{"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "One file"}]
    question = {"question": "Which database?", "header": "Database", "options": options, "multiSelect": False}
    process, record = claude("AskUserQuestion", {"questions": [question]})
    inbox(verb, record["id"], *words)
    assert seen in output_of(process)

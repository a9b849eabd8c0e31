"""The hosts' own limits on a call, in real time."""

import json
import time

import pytest
from model import QUESTION

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("host", "limit"), [("codex", 300), ("gemini", 600), ("opencode", 60)])
def test_after_setup_one_call_outlasts_the_limit(machine, model, host, limit):
    machine.start(machine.set_up(host))
    request = model.next()
    request.call(request.ours("ask"), QUESTION)
    id = machine.pending()["id"]
    time.sleep(limit + 30)
    machine.handraise("answer", id, "SQLite")
    assert '"selected":["SQLite"]' in model.next().results[-1]


def test_claude_code_gets_pending_before_it_moves_the_call_to_the_background(machine, model):
    machine.write(".handraise/config.toml", '[mcp]\ndialog = "off"\n')
    machine.open_terminal(machine.set_up("claude-code")[:1])
    request = model.next()
    request.call(request.ours("ask"), QUESTION)
    request = model.next(150)
    id = machine.pending()["id"]
    assert json.loads(request.results[-1])["status"] == "pending"

    request.call(request.ours("wait"), {"id": id})
    time.sleep(30)
    machine.handraise("answer", id, "SQLite")
    assert '"selected":["SQLite"]' in model.next().results[-1]

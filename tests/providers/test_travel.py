"""The travel example asks in rounds on the console, on each provider."""

import json
import os
import subprocess
from pathlib import Path

import pytest


def ask(question, labels, **more):
    options = [{"label": label} for label in labels]
    return {"calls": [{"name": "ask", "arguments": {"questions": [{"question": question, "options": options, **more}]}}]}


SCRIPT = [
    ask("What do you enjoy?", ["Food", "Beaches", "Hiking"], multiSelect=True),
    ask("Which season?", ["Spring", "Autumn"]),
    ask("What budget?", ["Low", "High"]),
    {"text": "Go to Kyushu."},
]


@pytest.mark.parametrize("provider, version", [("openai", "/v1"), ("anthropic", "/v1"), ("gemini", "/v1beta")])
def test_three_rounds_reach_the_model(tmp_path, provider, version):
    (tmp_path / "script").write_text("".join(json.dumps(turn) + "\n" for turn in SCRIPT))
    with open(tmp_path / "script") as script:
        server = subprocess.Popen([os.environ["SCRIPTED_MODEL_BIN"]], stdin=script, stdout=subprocess.PIPE, text=True)
    try:
        url = server.stdout.readline().split()[-1] + version
        example = Path(os.environ["HANDRAISE_BIN"]).parent / "examples" / "travel"
        chat = subprocess.Popen(
            [example, f"{provider}/model", "Plan a trip", url],
            env={f"{provider.upper()}_API_KEY": "dummy"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        chat.stdin.write("1,3\n2\nabout 900 euros\n")
        chat.stdin.close()
        last = [json.loads(server.stdout.readline()) for _ in SCRIPT][-1]
        assert "Go to Kyushu." in chat.stdout.read()
        assert chat.wait() == 0
    finally:
        server.kill()
    interests, season, budget = [result["text"] for message in last["messages"] for result in message["results"]]
    assert "Food" in interests and "Hiking" in interests and "Beaches" not in interests
    assert "Autumn" in season and "Spring" not in season
    assert "about 900 euros" in budget

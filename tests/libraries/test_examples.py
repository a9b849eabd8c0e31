"""The examples, as a reader would run them. Each is killed while it waits, and asks once."""

from pathlib import Path

from conftest import on, output_of

EXAMPLES = Path(__file__).parent.parent / "examples"


def restarted(inbox, *command, **variables):
    process = inbox.run(*command, **variables)
    (record,) = inbox.waiting(process=process)
    process.kill()
    process = inbox.run(*command, **variables)
    inbox("answer", record["id"], "2")
    output = output_of(process)
    assert len(inbox.records()) == 1
    return output


@on("local", "server")
def test_python(inbox):
    assert restarted(inbox, EXAMPLES / "python/ask.py") == "Using SQLite.\n"


@on("local", "server")
def test_the_vercel_ai_sdk(inbox, model):
    call = {"name": "askUser", "arguments": {"question": "Which cache?", "options": ["Memory", "Redis"]}}
    url, next_request = model({"calls": [call]}, {"text": "Done."})
    agent = EXAMPLES / "vercel-ai/agent.js"
    assert restarted(inbox, agent, "Add a cache", MODEL_URL=f"{url}/v1", MODEL="scripted") == "Done.\n"
    next_request()
    assert next_request()["messages"][-1]["results"][0]["text"] == "Redis"

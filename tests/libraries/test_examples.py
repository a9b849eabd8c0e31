"""The example project, as a reader would run it."""

from pathlib import Path

from conftest import on, output_of

AGENT = Path(__file__).parent.parent / "examples/vercel-ai/agent.js"


@on("local", "server")
def test_the_vercel_agent_asks_once_though_it_is_killed_while_it_waits(inbox, model):
    call = {"name": "askUser", "arguments": {"question": "Which cache?", "options": ["Memory", "Redis"]}}
    url, next_request = model({"calls": [call]}, {"text": "Done."})

    def start():
        return inbox.run(AGENT, "Add a cache", MODEL_URL=f"{url}/v1", MODEL="scripted")

    killed = start()
    (record,) = inbox.waiting(process=killed)
    killed.kill()
    restarted = start()
    inbox("answer", record["id"], "2")
    assert output_of(restarted) == "Done.\n"
    assert len(inbox.records()) == 1
    next_request()
    assert next_request()["messages"][-1]["results"][0]["text"] == "Redis"
